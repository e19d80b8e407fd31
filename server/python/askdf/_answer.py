"""An answer as Python objects."""

import os
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from askdf import _html, _native
from askdf._worker.values import Cell, Grid


@dataclass(frozen=True, eq=False)
class Step:
    """What one tagged step of the program did."""

    tag: str
    comment: str
    rows: int | None
    """Rows after the step; None for a single value."""
    rows_before: int | None
    preview: pd.DataFrame = field(repr=False)
    """The first rows of the step's value."""


@dataclass(frozen=True, eq=False, repr=False)
class Answer:
    question: str
    answer: list[Cell] | None
    """A flat list, as with `--json`. None is "no answer", and then `reason` says why."""
    reason: str | None
    source: Literal["code", "model"]
    confidence: Literal["high", "low"]
    program: str | None
    steps: list[Step]
    table: pd.DataFrame | None
    """The result with its labels, if it is a Series or a DataFrame."""
    notes: list[str]
    other: "Answer | None"
    """A differing answer, from the other route or from another program."""
    seconds: float
    _reply: dict[str, Any]
    _conversation: list[dict[str, str]]
    _path: str | None

    @property
    def value(self) -> Cell | list[Cell]:
        """The only item of `answer`, or else the list itself."""
        return self.answer[0] if self.answer is not None and len(self.answer) == 1 else self.answer

    def to_csv(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Saves the result so that its text stays text in a spreadsheet."""
        text = self._reply["csv"]
        if not isinstance(text, str):
            raise _native.Error(text["error"])
        _native.save(os.path.expanduser(path), text, self._path, overwrite)

    def __repr__(self) -> str:
        return str(self._reply["text"])

    def _repr_html_(self) -> str:
        return _html.answer(self._reply)

    @classmethod
    def _from_reply(
        cls, reply: dict[str, Any], question: str, earlier: list[dict[str, str]], path: str | None
    ) -> "Answer":
        answered = reply["answer"] is not None and reply["program"] is not None
        steps = [
            Step(step["tag"], step["comment"], step["rows"], step["rows_before"], _frame(step["preview"]))
            for step in reply["steps"]
        ]
        return cls(
            question=question,
            steps=steps,
            table=_frame(reply["table"]) if "table" in reply else None,
            other=reply["other"] and cls._from_reply(reply["other"], question, earlier, path),
            _reply=reply,
            _conversation=[*earlier, {"question": question, "program": reply["program"]}]
            if answered
            else earlier,
            _path=path,
            **{
                key: reply[key]
                for key in ("answer", "reason", "source", "confidence", "program", "notes", "seconds")
            },
        )


def _frame(grid: Grid) -> pd.DataFrame:
    labels, names = grid["labels"], grid["columns"]
    frame = pd.DataFrame({at: _column([row[at] for row in grid["rows"]]) for at in range(len(names))})
    if labels:
        frame = frame.set_index(list(range(labels))).rename_axis([name or None for name in names[:labels]])
    return frame.set_axis(names[labels:], axis="columns")


def _column(cells: list[Cell]) -> "pd.Series[Any]":
    # Beside a gap or a fraction, pandas would round a long integer to a float.
    is_long = any(isinstance(cell, int) and float(cell) != cell for cell in cells)
    return pd.Series(cells, dtype=object if is_long else None)
