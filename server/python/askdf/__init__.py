"""Ask questions about tables, and get commented pandas programs with their answers."""

# Every name loads on first use, because the command and the worker import this package and must start fast.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from askdf._answer import Answer, Step
    from askdf._api import ask, read, show
    from askdf._magic import load_ipython_extension
    from askdf._native import Error, __version__
    from askdf.helpers import to_date, to_number, to_seconds
else:
    _HOMES = {
        "Answer": "_answer",
        "Step": "_answer",
        "ask": "_api",
        "read": "_api",
        "show": "_api",
        "load_ipython_extension": "_magic",
        "Error": "_native",
        "__version__": "_native",
        "to_date": "helpers",
        "to_number": "helpers",
        "to_seconds": "helpers",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'askdf' has no attribute {name!r}")
        from importlib import import_module

        from askdf._processor import require_vector_instructions

        require_vector_instructions()
        value = globals()[name] = getattr(import_module(f"askdf.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted(_HOMES)


__all__ = [
    "Answer",
    "Error",
    "Step",
    "__version__",
    "ask",
    "load_ipython_extension",
    "read",
    "show",
    "to_date",
    "to_number",
    "to_seconds",
]
