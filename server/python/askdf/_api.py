"""`askdf.read`, `askdf.ask` and `askdf.show`."""

import json
import os
import sys
import warnings
from collections.abc import Callable, Mapping
from types import CodeType
from typing import Any

import pandas as pd

from askdf import _native, helpers
from askdf._answer import Answer
from askdf._frames import from_arrow
from askdf._sources import Table, source
from askdf._worker.values import flatten

# The key in `DataFrame.attrs` for columns that the reader could not decide, with the reason for each.
AMBIGUOUS = "askdf_ambiguous"


def read(table: Table, /, **options: Any) -> pd.DataFrame:
    """The table as programs see it, with typed columns.

    The keywords override the reader's guesses, as in `separator=";"`. In a notebook (`*.ask.py`) a path is
    relative to the notebook. Lines that were set aside and columns that stay ambiguous give warnings.
    """
    arrow, notes = _native.read(source(table), _json(options))
    frame = from_arrow(arrow)
    for note in json.loads(notes):
        if note["kind"] == "ambiguous" and note["column"] is None:
            raise _native.Error(note["message"])
        if note["kind"] == "ambiguous":
            frame.attrs.setdefault(AMBIGUOUS, {})[note["column"]] = note["message"]
        if note["kind"] != "guess":
            warnings.warn(note["message"], stacklevel=2)
    return frame


def ask(
    table: Table,
    question: str,
    *,
    after: Answer | None = None,
    read: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Answer:
    """Answers a question about a file, or a pandas or polars DataFrame.

    `after` is the answer that this question follows up. `read` holds keywords of `askdf.read`. Other
    keywords are settings, such as `model=` and `effort=`. The model stays loaded for the next question.
    """
    if not isinstance(question, str):
        raise _native.Error("The question is not text; call askdf.ask(table, question).")
    given, earlier = source(table), after._conversation if after else []
    request = {"question": question, "earlier": earlier, "settings": settings}
    reply = _native.ask(sys.executable, given, _json(dict(read or {})), _json(request), _User())
    return Answer._from_reply(json.loads(reply), question, earlier, given if isinstance(given, str) else None)


def show(solution: Callable[[pd.DataFrame], object], df: pd.DataFrame) -> None:
    """Runs the function on a copy of the table, in this process, and prints its answer."""
    mentioned = _words(getattr(solution, "__code__", None))
    for column, reason in df.attrs.get(AMBIGUOUS, {}).items():
        if column in mentioned and column in df and pd.api.types.is_string_dtype(df[column].dtype):
            return _show_no_answer(reason)
    helpers.unread.clear()
    try:
        flat = flatten(solution(df.copy()))
    except Exception as error:
        # A notebook keeps its failed cells, and the cells below them must still run.
        return _show_no_answer(f"{type(error).__name__}: {error}")
    result = [
        flat.answer,
        flat.table,
        helpers.unread.notes() + flat.notes,
        "The result is empty or wholly missing.",
    ]
    print(*_native.lines(_json(result)), sep="\n")


def _show_no_answer(reason: str) -> None:
    print(*_native.lines(_json([[], None, [], reason])), sep="\n")


class _User:
    def say(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    def approves(self, program: str) -> bool:
        print(program, flush=True)
        try:
            return input("Run this program? [y/N] ").strip().lower() in ("y", "yes")
        except EOFError:
            return False


def _words(code: object) -> set[str]:
    """The attribute names and texts in compiled code. A function's source is not always at hand."""
    if isinstance(code, CodeType):
        return _words(code.co_consts) | set(code.co_names)
    if isinstance(code, tuple | frozenset):
        return {word for part in code for word in _words(part)}
    return {code} if isinstance(code, str) else set()


def _json(value: object) -> str:
    return json.dumps(value, default=os.fspath)
