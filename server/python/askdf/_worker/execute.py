"""Runs one program and gathers the reply: a record of each step, and the result or the failure."""

import ast
import base64
import contextlib
import json
from collections.abc import Sized
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from askdf import helpers
from askdf._worker import failures, values
from askdf._worker.instrument import HOOKS, instrument
from askdf._worker.origins import Origin, Trace
from askdf._worker.tracer import Tracer


class StepLines(TypedDict):
    tag: str
    lines: tuple[int, int]


def execute(program: str, steps: list[StepLines], frame: pd.DataFrame, memory: int) -> dict[str, Any]:
    """The reply has the shape of the `runner` crate's `Run`. `memory` is the limit, for its message."""
    recorder = Recorder([step["tag"] for step in steps])
    result: dict[str, Any]
    try:
        result = {"Ok": _run(program, steps, frame, recorder)}
    except BaseException as error:
        result = {"Err": failures.describe(error, memory)}
    return {"steps": recorder.records, "result": result}


def encode(reply: dict[str, Any]) -> bytes:
    """One JSON line. The server's `record` module says why fractions and rows are sent as they are."""

    def exact(cells: list[values.Cell]) -> list[object]:
        return [[repr(cell)] if isinstance(cell, float) else cell for cell in cells]

    def bits(mask: Any) -> str:
        return base64.b64encode(np.packbits(mask, bitorder="little").tobytes()).decode()

    output = reply["result"].get("Ok", {})
    for grid in [step.get("preview") for step in reply["steps"]] + [output.get("table")]:
        if grid:
            grid["rows"] = [exact(row) for row in grid["rows"]]
    if output:
        output["answer"] = exact(output["answer"])
    return json.dumps(reply, ensure_ascii=False, default=bits).encode(errors="replace") + b"\n"


def _run(program: str, steps: list[StepLines], frame: pd.DataFrame, recorder: "Recorder") -> dict[str, Any]:
    tree = ast.parse(program, failures.PROGRAM)
    nodes = instrument(tree, [range(*step["lines"]) for step in steps])
    # The caller's frame stays as it is when a program adds a column or sorts in place.
    frame = frame.copy(deep=False)
    tracer = Tracer(nodes, frame, recorder.record)
    scope: dict[str, Any] = {"__name__": "program", "pd": pd, "np": np, HOOKS: tracer}
    scope.update(to_number=helpers.to_number, to_date=helpers.to_date, to_seconds=helpers.to_seconds)
    helpers.unread.clear()
    np.random.seed(0)
    exec(compile(tree, failures.PROGRAM, "exec"), scope)
    if "solution" not in scope:
        raise NameError("the program defines no function solution(df)")
    result = scope["solution"](frame)
    flat = values.flatten(result)
    origin = tracer.returned.origin if tracer.returned and tracer.returned.value is result else None
    if flat.table is None:
        tracer.ties.settle(flat.answer)
    return {
        "answer": flat.answer,
        "table": flat.table,
        "source_rows": _source_rows(origin),
        "notes": helpers.unread.notes() + tracer.ties.notes() + flat.notes,
        "tied": bool(tracer.ties.notes()),
    }


class Recorder:
    def __init__(self, tags: list[str]) -> None:
        self.tags = tags
        self.records: list[dict[str, Any]] = []
        self.unread = 0

    def record(self, step: int, trace: Trace, rows_before: int | None) -> None:
        unread = helpers.unread.counts.total()
        # A step that the program skipped keeps its place with an empty record, and so does one whose value
        # can't be described: looking on must never fail a program.
        self.records += [{} for _ in range(step + 1 - len(self.records))]
        with contextlib.suppress(Exception):
            counts = {"rows_before": rows_before, "unreadable": unread - self.unread}
            self.records[step] = counts | self.describe(step, trace)
        self.unread = unread

    def describe(self, step: int, trace: Trace) -> dict[str, Any]:
        value, origin = trace.value, trace.origin
        rows = _count(value)
        if trace.is_row:
            value, rows = value.to_frame().T, 1
        elif self.tags[step] == "FILTER" and trace.is_mask:
            # A condition stands for the rows that meet it.
            chosen = value.to_numpy(dtype=bool, na_value=False)
            rows, origin = int(chosen.sum()), origin and origin.where(chosen)
        return {"rows": rows, "preview": values.preview(value), "source_rows": _source_rows(origin)}


def _count(value: Any) -> int | None:
    if isinstance(value, list | tuple) and len(value) == 1:
        return _count(value[0])
    if isinstance(value, values.GROUPED):
        return int(value.ngroups)
    scalar = isinstance(value, str | bytes | type) or getattr(value, "ndim", 1) == 0
    return len(value) if isinstance(value, Sized) and not scalar else None


def _source_rows(origin: Origin | None) -> Any:
    with contextlib.suppress(Exception):
        return None if origin is None else origin.rows
    return None
