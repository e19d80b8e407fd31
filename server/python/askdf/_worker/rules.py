"""Where the result of an operator, an attribute, a function or a method came from.

Only what is listed here is traced. Anything else, such as `merge` or `shift`, gives no origin, since no
evidence is better than wrong evidence.
"""

from typing import Any

import numpy as np
import pandas as pd

from askdf._worker.grouping import counted, grouped
from askdf._worker.indexing import BY_LABEL, BY_POSITION, item
from askdf._worker.origins import PANDAS, Each, Origin, Pool, Trace, aligned, by_label, pooled


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Each entry stays in its place, under its label.
ELEMENTWISE = _names(
    "abs assign astype between clip convert_dtypes copy cummax cummin cumprod cumsum diff duplicated eval "
    "fillna infer_objects isin isna isnull map mask notna notnull pct_change rank replace round "
    "select_dtypes to_frame where"
)
# Each entry stays in its place, under another label or none.
RELABELLING = _names(
    "droplevel get_level_values rename rename_axis reset_index set_axis set_index swaplevel to_list "
    "to_numpy to_series tolist"
)
ARITHMETIC = _names("add div divide eq floordiv ge gt le lt mod mul multiply ne pow sub subtract truediv")
# Entries are dropped, repeated or reordered, and keep their labels.
SELECTING = _names(
    "drop drop_duplicates dropna explode filter head nlargest nsmallest query sample sort_index sort_values "
    "tail take"
)
# Of those, the ones that choose the same entries whatever their labels are.
REPEATABLE = SELECTING - {"drop", "filter", "query", "sample", "sort_index"}
REDUCING = _names(
    "all any corr count cov describe idxmax idxmin item kurt max mean median min nunique prod quantile sem "
    "skew std sum var"
)
RESHAPING = _names("agg aggregate items pivot pivot_table to_dict transpose unstack")
ELEMENTWISE_FUNCTIONS = _names(
    "abs ceil cut exp floor isna isnan log log10 log2 notna qcut round sqrt to_date to_datetime to_number "
    "to_numeric to_seconds to_timedelta"
)
WHOLE_FUNCTIONS = _names(
    "Timedelta Timestamp all any average bool crosstab dict float int len max mean median min percentile "
    "pivot_table set sorted std str sum zip"
)


def operator(value: Any, operands: list[Trace]) -> Trace:
    if isinstance(value, PANDAS):
        return Trace(value, aligned(value.index, operands))
    return Trace(value, pooled(operands, uneven=pd.api.types.is_list_like(value)))


def attribute(value: Any, owner: Trace, name: str) -> Trace:
    if name in (*BY_LABEL, *BY_POSITION, "str", "dt", "cat") and not owner.via:
        return Trace(value, owner.origin, name, owner)
    if owner.via == "groupby":
        return Trace(value, owner.origin, owner.via, owner.owner) if name in owner.value.obj else Trace(value)
    source = owner.owner or owner
    if name in ("categories", "columns", "dtype", "dtypes", "name") or source.origin is None:
        return Trace(value)
    if isinstance(source.origin, Pool):
        is_part = source.origin.uneven and name not in ("T", "index", "shape", "size", "values")
        return Trace(value, None if is_part else source.origin)
    if name == "T":
        return Trace(value, pooled([source], uneven=True))
    if name in ("empty", "is_unique", "shape", "size") or name.startswith("is_monotonic"):
        return Trace(value, pooled([source]))
    if isinstance(value, pd.Series) or (isinstance(value, np.ndarray | pd.Index) and source.index is None):
        return Trace(value, source.origin)
    if name in ("index", "values", "array"):
        return _relabelled(value, source)
    return Trace(value)


def function(value: Any, name: str, arguments: list[Trace], keywords: dict[str, Trace]) -> Trace:
    if not arguments:
        return Trace(value)
    first = arguments[0]
    if name in ("list", "tuple", "array") and not isinstance(first.value, pd.DataFrame) and not first.via:
        return _relabelled(value, first)
    if name in ELEMENTWISE_FUNCTIONS and isinstance(first.origin, Each):
        return Trace(value, first.origin)
    if name in ELEMENTWISE_FUNCTIONS | WHOLE_FUNCTIONS:
        parts = [*arguments, *keywords.values()]
        return Trace(value, pooled(parts, uneven=pd.api.types.is_list_like(value)))
    return Trace(value)


def method(value: Any, owner: Trace, name: str, arguments: list[Trace], keywords: dict[str, Trace]) -> Trace:
    given = [argument.value for argument in arguments]
    options = {key: option.value for key, option in keywords.items()}
    source = owner.owner or owner
    if owner.via == "groupby":
        return Trace(value, grouped(value, owner.value, source, name))
    if options.get("inplace") and isinstance(source.value, PANDAS):
        return _in_place(source, name, options)
    if name in ("groupby", "resample") and isinstance(source.value, PANDAS):
        return Trace(value, source.origin, "groupby", source)
    if source.origin is None:
        return Trace(value)
    if isinstance(source.origin, Pool):
        return Trace(value, _of_pool(value, source, name, arguments))
    across = options.get("axis") in (1, "columns")
    if owner.via or name in ELEMENTWISE or (name == "apply" and (across or source.value.ndim == 1)):
        return _in_step(value, source)
    if name in RELABELLING:
        return _relabelled(value, source)
    if name in ARITHMETIC:
        return Trace(value, aligned(value.index, [source, *arguments[:1]]))
    if name in SELECTING:
        return Trace(value, _selected(value, source, name, given, options))
    if name == "get" and isinstance(source.value, pd.Series):
        return item(value, source, arguments[0])
    if name in ("value_counts", "unique", "mode") and isinstance(source.value, pd.Series):
        return Trace(value, counted(value, source.value, source.origin, name))
    if name in REDUCING and across:
        return _in_step(value, source)
    # A frame's first argument would be the axis.
    if name in REDUCING and not (given and isinstance(source.value, pd.DataFrame)):
        return Trace(value, _reduced(value, source, source.origin, name, arguments))
    return Trace(value, pooled([source], uneven=True) if name in RESHAPING else None)


def _of_pool(value: Any, source: Trace, name: str, arguments: list[Trace]) -> Origin | None:
    """A method of a scalar, of a row, or of a table whose entries aren't traced one by one."""
    if isinstance(source.origin, Pool) and source.origin.uneven:
        whole = ELEMENTWISE | RELABELLING | RESHAPING | {"mean", "sort_index", "sort_values", "sum"}
        return source.origin if name in whole else None
    varied = any(isinstance(argument.origin, Each) for argument in arguments)
    return pooled([source, *arguments], uneven=varied and pd.api.types.is_list_like(value))


def _in_step(value: Any, source: Trace) -> Trace:
    if not pd.api.types.is_list_like(value):
        return Trace(value, pooled([source]))
    if source.index is not None and not value.index.equals(source.index):
        return Trace(value)
    return Trace(value, source.origin)


def _relabelled(value: Any, source: Trace) -> Trace:
    origin = source.origin
    if isinstance(origin, Each) and not (isinstance(value, PANDAS) and value.index.is_(source.index)):
        origin = origin.relabelled()
    return Trace(value, origin)


def _in_place(source: Trace, name: str, options: dict[str, Any]) -> Trace:
    """`source` still has the index from before the change."""
    value = source.value
    if name in SELECTING and not options.get("ignore_index"):
        return Trace(value, by_label(source, value.index))
    return _relabelled(value, source) if name in RELABELLING | ELEMENTWISE else Trace(value)


def _selected(value: Any, source: Trace, name: str, given: list[Any], options: dict[str, Any]) -> Each | None:
    if not options.get("ignore_index") and (origin := by_label(source, value.index)):
        return origin
    if name not in REPEATABLE or not isinstance(source.origin, Each):
        return None
    # The labels were dropped or they repeat, so choose again with positions for labels.
    options = {key: option for key, option in options.items() if key != "ignore_index"}
    again = getattr(source.value.reset_index(drop=True), name)(*given, **options)
    return source.origin.take(again.index.to_numpy())


def _reduced(value: Any, source: Trace, origin: Each, name: str, arguments: list[Trace]) -> Pool | None:
    """A count of true entries comes from those, and an extreme from the entries that hold it."""
    series = source.value
    if isinstance(series, pd.Series):
        if source.is_mask and (name == "sum" or (name == "any" and value)):
            return origin.where(series.to_numpy(dtype=bool, na_value=False))
        if name in ("idxmax", "idxmin"):
            return origin.at(int(series.argmax() if name == "idxmax" else series.argmin()))
        if name in ("max", "min"):
            return origin.where((series == value).to_numpy(dtype=bool, na_value=False))
    return pooled([source, *arguments])
