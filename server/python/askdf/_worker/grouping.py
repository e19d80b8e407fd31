"""Where the entries of a grouped or counted result came from."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import Resampler

from askdf._worker.origins import PANDAS, Each, Origin, Trace, by_label, pooled

# One entry for each group.
AGGREGATING = frozenset(
    {"agg", "aggregate", "all", "any", "apply", "count", "describe", "first", "idxmax", "idxmin", "last"}
    | {"max", "mean", "median", "min", "nunique", "prod", "quantile", "sem", "size", "skew", "std", "sum"}
    | {"unique", "var"}
)
# Entries of the frame itself, under their own labels.
KEEPING = frozenset(
    {"cumcount", "cummax", "cummin", "cumsum", "diff", "filter", "head", "nth", "pct_change", "rank"}
    | {"tail", "transform"}
)


def grouped(value: Any, groups: Any, source: Trace, name: str) -> Origin | None:
    """The origin of `groups.name(...)`, where `source` is what was grouped."""
    origin = source.origin
    if not isinstance(origin, Each) or not isinstance(value, PANDAS):
        return None
    if name in KEEPING:
        return by_label(source, value.index)
    if name not in AGGREGATING:
        return pooled([source], uneven=True) if name == "value_counts" else None
    if isinstance(groups, Resampler) or _has_time_bins(groups):
        # Binning by time sorts the frame first, and pandas' group numbers then don't follow the rows.
        return None if name == "apply" else pooled([source], uneven=True)
    numbers = groups.ngroup()
    codes = (numbers.fillna(-1) if numbers.dtype.kind == "f" else numbers).to_numpy(dtype=np.intp)
    if name != "apply" and len(value) == groups.ngroups == codes.max(initial=-1) + 1:
        return origin.group(codes, len(value))
    # The result may have empty groups, which the numbers skip, or not be one entry a group at all.
    sizes = groups.size()
    if not isinstance(sizes, pd.Series) or sizes.index.names != value.index.names:
        return None
    counts = np.bincount(codes[codes >= 0])
    (filled,) = sizes.to_numpy().nonzero()
    if not sizes.index.equals(value.index) or not np.array_equal(counts[counts > 0], sizes.iloc[filled]):
        return None
    places = np.full(len(counts) + 1, -1)
    places[counts.nonzero()] = filled
    return origin.group(places[codes], len(value))


def counted(value: Any, series: "pd.Series[Any]", origin: Each, name: str) -> Each | None:
    """The origin of `value_counts()`, `unique()` or `mode()`: for each value, the entries that hold it."""
    codes, distinct = series.factorize(use_na_sentinel=False)
    if name == "unique":
        return origin.group(codes, len(distinct))
    labels = value.index if name == "value_counts" else pd.Index(value)
    return origin.group(labels.get_indexer(distinct)[codes], len(labels))


def _has_time_bins(groups: Any) -> bool:
    keys = groups.keys if isinstance(groups.keys, list | tuple) else [groups.keys]
    return any(isinstance(key, pd.Grouper) for key in keys)
