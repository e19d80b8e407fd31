"""From what a user passes as a table to what the native module reads: a path, or Arrow bytes."""

import io
import os
import sys
from typing import Any, Protocol, TypeAlias

import pandas as pd
import pyarrow as pa

from askdf._native import Error


class PolarsFrame(Protocol):
    def write_ipc(self, file: Any, /) -> Any: ...


Table: TypeAlias = "str | os.PathLike[str] | pd.DataFrame | PolarsFrame"


def source(table: Table) -> str | bytes:
    """Call it straight from a public function: a notebook's paths are relative to that function's caller."""
    if isinstance(table, str | os.PathLike):
        caller = str(sys._getframe(2).f_globals.get("__file__"))
        folder = os.path.dirname(caller) if caller.endswith(".ask.py") else os.getcwd()
        return os.path.join(folder, os.path.expanduser(table))
    file = io.BytesIO()
    if isinstance(table, pd.DataFrame):
        arrow = _from_pandas(table)
        with pa.ipc.new_file(file, arrow.schema) as writer:
            writer.write_table(arrow)
    elif hasattr(table, "write_ipc"):
        table.write_ipc(file)
    else:
        raise Error(f"A {type(table).__name__} is not a table; pass a path, or a pandas or polars DataFrame.")
    return file.getvalue()


def _from_pandas(frame: pd.DataFrame) -> Any:
    index = frame.index
    # Integers without a name are row numbers. Any other index is data, unless a column repeats it.
    levels = [] if index.names == [None] and index.dtype.kind in "iu" else range(index.nlevels)
    columns = [
        ("index" if index.names[at] is None else index.names[at], index.get_level_values(at)) for at in levels
    ]
    columns = [(name, values) for name, values in columns if not _repeats(frame, name, values)]
    named = [*columns, *frame.items()]
    if not named:
        raise Error("The DataFrame has no columns; pass one that holds data.")
    return pa.Table.from_arrays([_array(values) for _, values in named], [_name(name) for name, _ in named])


def _repeats(frame: pd.DataFrame, name: object, values: "pd.Index[Any]") -> bool:
    return any(label == name and pd.Index(column).equals(values) for label, column in frame.items())


def _name(label: object) -> str:
    return " ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)


def _array(values: Any) -> Any:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    try:
        array = pa.array(values, from_pandas=True)
        if not pa.types.is_nested(array.type) and not isinstance(array.type, pa.BaseExtensionType):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    # Mixed values, periods, intervals and lists have no column type but text.
    return pa.array(
        [None if gap else str(cell) for cell, gap in zip(values, values.isna(), strict=True)], pa.string()
    )
