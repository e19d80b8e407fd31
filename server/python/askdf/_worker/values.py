"""The one way in which a program's result becomes plain values: a flat answer, and a grid with labels."""

import datetime
import decimal
import math
import numbers
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy, Resampler, SeriesGroupBy

from askdf._frames import EXACT_FLOAT

Cell = str | int | float | bool | None
GROUPED = (DataFrameGroupBy, SeriesGroupBy, Resampler)
SEVERAL = (list, tuple, set, frozenset, np.ndarray, pd.Index, pd.Series, pd.api.extensions.ExtensionArray)

ANSWER_CELLS = 200_000
CELL_ITEMS = 1000
PREVIEW_ROWS = 10
PREVIEW_COLUMNS = 40
PREVIEW_TEXT = 200


class Grid(TypedDict):
    columns: list[str]
    rows: list[list[Cell]]
    total_rows: int
    labels: int


class Flat(NamedTuple):
    answer: list[Cell]
    table: Grid | None
    notes: list[str]


def flatten(result: object) -> Flat:
    """A Series gives its values and a DataFrame its cells row by row; both also give a table."""
    frame = as_frame(result)
    if frame is not None:
        table = grid(frame, max(1, ANSWER_CELLS // max(1, frame.shape[1])))
        answer = [value for row in table["rows"] for value in row[table["labels"] :]]
        kept, total = len(table["rows"]), len(frame)
        notes = [f"Shortened to the first {kept:,} of {total:,} rows."] if kept < total else []
        return Flat(answer, table, notes)
    answer = [cell(value) for value in islice(_leaves(result), ANSWER_CELLS + 1)]
    notes = [f"Shortened to the first {ANSWER_CELLS:,} values."] if len(answer) > ANSWER_CELLS else []
    return Flat(answer[:ANSWER_CELLS], None, notes)


def as_frame(value: Any) -> pd.DataFrame | None:
    """The value as a table, if it has labels or columns that a flat list would lose."""
    if isinstance(value, list | tuple) and len(value) == 1:
        value = value[0]
    if isinstance(value, pd.Series):
        return value.to_frame("" if value.name is None else value.name)
    if isinstance(value, Mapping) and not any(map(pd.api.types.is_list_like, value.values())):
        keys = pd.Index(list(value), dtype=object, tupleize_cols=False)
        return pd.DataFrame({"": list(value.values())}, index=keys, dtype=object)
    return value if isinstance(value, pd.DataFrame) else None


def grid(frame: pd.DataFrame, max_rows: int) -> Grid:
    head = frame.iloc[:max_rows] if len(frame) > max_rows else frame
    index = head.index
    # Integers without a name are row numbers, which say nothing, unless they are what was counted.
    numbered = index.names == [None] and index.dtype.kind == "i"
    labels = 0 if numbered and frame.columns.tolist() not in (["count"], ["proportion"]) else index.nlevels
    levels = [index.get_level_values(level) for level in range(labels)]
    columns = [_items(values) for values in chain(levels, (column for _, column in head.items()))]
    return {
        "columns": [_heading(name) for name in chain(index.names[:labels], frame.columns)],
        "rows": [[cell(value) for value in row] for row in zip(*columns, strict=True)],
        "total_rows": len(frame),
        "labels": labels,
    }


def preview(value: Any) -> Grid:
    """The first rows of any value that a step may leave. An iterator is left unread."""
    frame = as_frame(value.size() if isinstance(value, GROUPED) else value)
    if frame is None:
        many = isinstance(value, list | tuple | set | frozenset | range) or getattr(value, "ndim", 0) > 0
        items = ordered(value) if many else [value]
        rows = [[cell(item)] for item in _items(items[:PREVIEW_ROWS])]
        shown: Grid = {"columns": [""], "rows": rows, "total_rows": len(items), "labels": 0}
    elif (hidden := frame.shape[1] - PREVIEW_COLUMNS) > 1:
        # A computed column is among the last, so those stay.
        last = PREVIEW_COLUMNS // 4
        shown = grid(frame.take([*range(PREVIEW_COLUMNS - last), *range(-last, 0)], axis=1), PREVIEW_ROWS)
        shown["columns"].insert(-last, f"({hidden:,} more columns)")
        for row in shown["rows"]:
            row.insert(-last, "…")
    else:
        shown = grid(frame, PREVIEW_ROWS)
    shown["rows"] = [[_clip(item) for item in row] for row in shown["rows"]]
    return shown


def cell(value: Any) -> Cell:
    """One value as JSON holds it. A missing value is None, and what JSON lacks becomes text."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, float):
        return _number(float(value))
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return _duration(pd.Timedelta(value))
    if isinstance(value, int | np.integer):
        return int(value) if -(2**63) <= int(value) < 2**64 else str(value)
    if isinstance(value, np.floating):
        # By way of its digits, a narrow float's 0.1 stays 0.1.
        return _number(float(str(value)))
    if isinstance(value, numbers.Real | decimal.Decimal):
        return _number(float(value))
    if isinstance(value, np.datetime64):
        return cell(pd.Timestamp(value))
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, SEVERAL):
        items = value.flat if isinstance(value, np.ndarray) else ordered(value)
        shown = [cell(item) for item in islice(items, CELL_ITEMS + 1)]
        shown[CELL_ITEMS:] = ["…"] if len(shown) > CELL_ITEMS else []
        return ", ".join(str(item) for item in shown if item is not None)
    return str(value)


def _number(value: float) -> Cell:
    if not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return int(value) if value.is_integer() and abs(value) <= EXACT_FLOAT else value


def _duration(value: Any) -> str | None:
    if value is pd.NaT:
        return None
    days, _, time = str(abs(value)).partition(" days ")
    whole = "1 day" if days == "1" else f"{days} days"
    text = whole if time == "00:00:00" else time if days == "0" else f"{whole} {time}"
    return f"-{text}" if value < pd.Timedelta(0) else text


def _leaves(value: Any) -> Iterator[object]:
    if isinstance(value, str | bytes | float | int):
        yield value
    elif isinstance(value, GROUPED):
        raise TypeError("the result is still in groups; aggregate it, for example with .sum()")
    elif isinstance(value, pd.DataFrame):
        yield from chain.from_iterable(value.itertuples(index=False, name=None))
    elif isinstance(value, np.ndarray):
        yield from chain.from_iterable(map(_leaves, value.flat))
    elif isinstance(value, Iterable):
        items = value.values() if isinstance(value, Mapping) else ordered(value)
        yield from chain.from_iterable(map(_leaves, items))
    elif callable(value):
        name = getattr(value, "__name__", "it")
        raise TypeError(f"the result holds a function, not a value; call {name} with ()")
    else:
        yield value


def ordered(items: Any) -> Any:
    """A set's own order differs from one process to the next."""
    if not isinstance(items, set | frozenset):
        return items
    try:
        return sorted(items)
    except TypeError:
        return sorted(items, key=str)


def _items(values: Any) -> list[Any]:
    if isinstance(values, pd.Series | pd.Index):
        return list(values.to_numpy()) if values.dtype == np.float32 else values.tolist()
    return list(values)


def _heading(name: object) -> str:
    parts = name if isinstance(name, tuple) else (name,)
    return " ".join(str(part) for part in map(cell, parts) if part not in (None, ""))


def _clip(value: Cell) -> Cell:
    return f"{value[:PREVIEW_TEXT]}…" if isinstance(value, str) and len(value) > PREVIEW_TEXT else value
