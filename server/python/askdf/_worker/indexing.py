"""Where the result of `x[key]`, `x.loc[key]` and `x.iloc[key]` came from."""

from typing import Any

import numpy as np
import pandas as pd

from askdf._worker.origins import CONSTANT, PANDAS, Each, Pool, Trace, by_label, pooled

BY_LABEL = ("loc", "at")
BY_POSITION = ("iloc", "iat")


def item(value: Any, owner: Trace, key: Trace) -> Trace:
    if owner.via == "groupby":
        return Trace(value, owner.origin, owner.via, owner.owner)
    source = owner.owner or owner
    origin = source.origin
    if origin is CONSTANT:
        return Trace(value, pooled([key]))
    if owner.via == "str" or (not owner.via and picks_columns(source.value, key.value)):
        return Trace(value, origin if _same_entries(value, source) else None)
    if isinstance(origin, Pool):
        return Trace(value, None if origin.uneven else origin)
    if origin is None:
        return Trace(value)
    rows = row_key(source, owner.via, key.value)
    is_frame = isinstance(source.value, pd.DataFrame)
    if source.index is not None and _is_condition(rows) and (kept := by_label(source, value.index)):
        return Trace(value, kept)
    positions = _positions(source, owner.via, rows)
    if np.ndim(positions) == 0:
        return Trace(value, origin.at(int(positions)), is_row=is_frame and isinstance(value, pd.Series))
    taken = origin.take(np.asarray(positions))
    if origin.table and isinstance(value, PANDAS):
        taken.table = origin.table
    return Trace(value, taken)


def row_key(source: Trace, via: str, key: Any) -> Any:
    """The part of a key that picks rows."""
    if not isinstance(key, tuple) or getattr(source.value, "ndim", 1) == 1:
        return key
    if via in BY_LABEL and source.index.nlevels > 1 and all(map(pd.api.types.is_scalar, key)):
        # pandas tries such a tuple as one label first, and then as a row and a column.
        return key if key in source.index else key[0]
    return key[0]


def picks_columns(value: Any, key: Any) -> bool:
    return isinstance(value, pd.DataFrame) and not isinstance(key, slice) and not _is_condition(key)


def _same_entries(value: Any, source: Trace) -> bool:
    if not isinstance(source.origin, Each):
        # One column of an uneven table holds only some of its rows.
        return source.origin is not None and not source.origin.uneven
    return source.index is None or bool(value.index.equals(source.index))


def _is_condition(key: Any) -> bool:
    if isinstance(key, list):
        return bool(key) and isinstance(key[0], bool | np.bool_)
    if not isinstance(key, pd.Series | np.ndarray | pd.Index | pd.api.extensions.ExtensionArray):
        return False
    return key.dtype.kind == "b" or (key.dtype == object and pd.api.types.infer_dtype(key) == "boolean")


def _positions(source: Trace, via: str, rows: Any) -> Any:
    """Applies the key to a stand-in whose values are positions, so that pandas' own rules decide."""
    if callable(rows):
        raise TypeError("a function can't be applied to the stand-in")
    size = len(source.value)
    if source.index is None or via in BY_POSITION:
        return range(size)[rows] if isinstance(rows, int | np.integer) else np.arange(size)[rows]
    stand_in = pd.Series(np.arange(size), index=source.index, copy=False)
    return stand_in.loc[rows] if via else stand_in[rows]
