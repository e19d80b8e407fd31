"""Turns what a program raised into one sentence and a line."""

import errno
import sys
import traceback
from typing import Any

from askdf.helpers import AmbiguousError

PROGRAM = "<program>"
MESSAGE_LENGTH = 400

# Python's audit events, by prefix. They only word the message: the kernel does the refusing.
ATTEMPTS = {
    ("socket.",): "use the network",
    ("subprocess.", "os.system", "os.fork", "os.exec", "os.posix_spawn", "os.spawn"): "start a process",
    ("os.kill", "signal."): "send a signal",
    ("os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.truncate", "os.chmod", "os.link", "os.symlink"): (
        "change a file"
    ),
}
_attempted: list[str] = []


def watch_attempts() -> None:
    """Notes what a program tries, since the kernel's refusal says only "not permitted"."""
    watched = tuple(prefix for prefixes in ATTEMPTS for prefix in prefixes)

    def hook(event: str, _arguments: tuple[Any, ...]) -> None:
        if event.startswith(watched):
            _attempted[:] = [act for prefixes, act in ATTEMPTS.items() if event.startswith(prefixes)]
            if event == "os.system":
                # This one would report the refusal as an exit status that nobody looks at.
                raise PermissionError(errno.EPERM, "Operation not permitted")

    sys.addaudithook(hook)


def describe(error: BaseException, memory: int) -> dict[str, object]:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if _is_program(frame)]
    if isinstance(error, SyntaxError) and error.filename == PROGRAM and error.lineno:
        lines = [error.lineno]
    kind, message = _explain(error, memory)
    if len(message) > MESSAGE_LENGTH:
        message = f"{message[:MESSAGE_LENGTH]}…"
    return {"kind": kind, "message": message, "line": lines[-1] - 1 if lines and lines[-1] else None}


def _is_program(frame: Any) -> bool:
    return bool(frame.f_code.co_filename == PROGRAM)


def _explain(error: BaseException, memory: int) -> tuple[str, str]:
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        limit = f"{memory / 2**30:.1f} GB"
        return "limit", f"The program was stopped at its memory limit of {limit}; have it build less."
    if isinstance(error, AmbiguousError):
        return "ambiguous", str(error)
    if act := _refused(error):
        return "blocked", f"The sandbox does not let a program {act}; work only with df."
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    return "exception", f"{type(error).__name__}: {' '.join(text.split())}".removesuffix(": ")


def _refused(error: BaseException) -> str | None:
    if isinstance(error, OSError) and _attempted:
        return _attempted[0]
    if not isinstance(error, PermissionError):
        return None
    if error.filename is None:
        return "reach outside itself"
    # Landlock refuses with EACCES; seccomp, which sees the wish to write, refuses first with EPERM.
    return f"{'read' if error.errno == errno.EACCES else 'write'} the file {error.filename}"
