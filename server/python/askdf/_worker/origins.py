"""Which of the table's rows a value came from. An origin of None means that they can't be traced."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
PANDAS = (pd.DataFrame, pd.Series)


@dataclass
class Pool:
    """The rows behind a value as a whole. `rows` is None for a constant, which has none."""

    rows: Mask | None
    # Parts of the value come from different rows, so a part picked out of it can't be traced.
    uneven: bool = False

    def where(self, _chosen: Mask) -> "Pool | None":
        return None if self.uneven else self


@dataclass
class Each:
    """The rows behind each entry of a frame, a series or a list."""

    size: int
    # From a mask of entries to a mask of the table's rows.
    behind: Callable[[Mask], Mask]
    # The table's own origin, while the value's index still holds the table's row numbers.
    table: "Each | None" = None

    @staticmethod
    def of_table(rows: int) -> "Each":
        origin = Each(rows, lambda chosen: chosen)
        origin.table = origin
        return origin

    @cached_property
    def rows(self) -> Mask:
        return self.behind(np.ones(self.size, dtype=bool))

    def where(self, chosen: Mask) -> Pool:
        return Pool(self.behind(chosen))

    def at(self, position: int) -> Pool:
        chosen = np.zeros(self.size, dtype=bool)
        chosen[position] = True
        return self.where(chosen)

    def take(self, positions: NDArray[Any]) -> "Each":
        """Entry i of the new value is entry `positions[i]` of this one."""

        def behind(chosen: Mask) -> Mask:
            mask = np.zeros(self.size, dtype=bool)
            mask[positions if chosen.all() else positions[chosen]] = True
            return self.behind(mask)

        return Each(len(positions), behind)

    def group(self, codes: NDArray[Any], size: int) -> "Each":
        """Entry i of this value goes into entry `codes[i]` of the new one, or nowhere if that is -1."""

        def behind(chosen: Mask) -> Mask:
            if chosen.all():
                return self.behind(codes >= 0)
            (picked,) = chosen.nonzero()
            return self.behind(codes == picked[0] if len(picked) == 1 else np.append(chosen, False)[codes])

        return Each(size, behind)

    def relabelled(self) -> "Each":
        return Each(self.size, self.behind)


Origin = Pool | Each
CONSTANT = Pool(None)


@dataclass
class Trace:
    """A value, and what is known about it."""

    value: Any
    origin: Origin | None = None
    # For an accessor (`.loc`, `.str`) or a groupby: its name, and the frame or series that it belongs to.
    via: str = ""
    owner: "Trace | None" = None
    # If the entries are sorted, the keys that they were sorted by, in the same order.
    order: Any = None
    # A series that is one row of a frame.
    is_row: bool = False

    def __post_init__(self) -> None:
        # Changing a frame's rows in place replaces its index, which is how that gets noticed.
        self.index: Any = self.value.index if isinstance(self.value, PANDAS) else None
        if isinstance(self.origin, Each) and not self.via and self.origin.size != len(self.value):
            self.origin = None

    def holds(self, value: Any) -> bool:
        """Whether this still describes the value of a variable."""
        if value is not self.value:
            return False
        if self.index is not None:
            return bool(value.index.is_(self.index))
        return bool(self.via) or not isinstance(self.origin, Each) or self.origin.size == len(value)

    @property
    def is_mask(self) -> bool:
        return isinstance(self.value, pd.Series) and self.value.dtype.kind == "b"


def pooled(parts: Sequence[Trace], uneven: bool = False) -> Pool | None:
    """All the rows behind all of the parts."""
    if any(part.origin is None for part in parts):
        return None
    masks = [part.origin.rows for part in parts if part.origin and part.origin.rows is not None]
    return Pool(reduce(np.logical_or, masks), uneven) if masks else CONSTANT


def by_label(source: Trace, index: "pd.Index[Any]") -> Each | None:
    """The origin of entries that kept the labels which they had in `source`."""
    origin = source.origin
    if not isinstance(origin, Each) or source.index is None:
        return None
    if index.is_(source.index):
        return origin
    if origin.table is not None and index.dtype.kind == "i":
        taken = origin.table.take(index.to_numpy())
        taken.table = origin.table
        return taken
    if not source.index.is_unique or source.index.nlevels != index.nlevels:
        return None
    positions = source.index.get_indexer(index)
    return origin.take(positions) if (positions >= 0).all() else None


def aligned(index: "pd.Index[Any]", operands: Sequence[Trace]) -> Origin | None:
    """The origin of entries computed label by label. Scalars among the operands don't widen it."""
    operands = [operand for operand in operands if isinstance(operand.value, (*PANDAS, np.ndarray, pd.Index))]
    if all(isinstance(operand.origin, Pool) for operand in operands):
        return pooled(operands, any(getattr(operand.origin, "uneven", False) for operand in operands))
    origins: list[Each] = []
    for operand in operands:
        origin = operand.origin
        if not isinstance(origin, Each):
            return None
        if operand.index is None and origin.size == len(index):
            origin = origin.relabelled()
        elif operand.index is None:
            return None
        elif not operand.index.equals(index):
            if not (index.is_unique and index.nlevels == operand.index.nlevels):
                return None
            origin = origin.group(index.get_indexer(operand.index), len(index))
        if not any(origin is known for known in origins):
            origins.append(origin)
    if len(origins) == 1 or all(origin.table for origin in origins):
        return origins[0]
    return Each(len(index), lambda chosen: reduce(np.logical_or, (o.behind(chosen) for o in origins)))
