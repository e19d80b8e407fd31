"""The one conversion from the reader's Arrow file to a pandas frame."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

# The largest integer up to which a float holds every one.
EXACT_FLOAT = 2**53


def from_arrow(buffer: Any) -> pd.DataFrame:
    """Reads an Arrow IPC file from a bytes-like object. Text columns keep pointing into it."""
    options = pa.ipc.IpcReadOptions(use_threads=False)
    table = pa.ipc.open_file(pa.py_buffer(buffer), options=options).read_all()
    columns = {name: _column(column) for name, column in zip(table.column_names, table.columns, strict=True)}
    return pd.DataFrame(columns, index=pd.RangeIndex(table.num_rows), copy=False)


def text_array(cells: Any) -> Any:
    """Arrow text with NaN for a gap, so that comparisons give plain booleans. It is pandas 3's default."""
    cells = cells.cast(pa.large_string())
    if pd.__version__.startswith("2.2."):
        from askdf._text22 import TextArray

        return TextArray(cells)
    return pd.array(cells, dtype=pd.StringDtype("pyarrow", na_value=np.nan))


def _column(column: Any) -> Any:
    kind = column.type
    if not pa.types.is_primitive(kind):
        return text_array(column)
    if pa.types.is_date(kind):
        column = column.cast(pa.timestamp("us"))
    if column.null_count and pa.types.is_boolean(kind):
        return pd.arrays.BooleanArray(_array(column.fill_null(False)), _array(column.is_null()))
    if column.null_count and pa.types.is_integer(kind):
        filled = _array(column.fill_null(0))
        if int(filled.max()) > EXACT_FLOAT or int(filled.min()) < -EXACT_FLOAT:
            return pd.arrays.IntegerArray(filled, _array(column.is_null()))
    return _array(column)


def _array(column: Any) -> Any:
    # A view of Arrow's memory is read-only, and programs assign to cells.
    return np.require(column.to_numpy(), requirements="W")
