"""Notices when a program picks among equals, so that the answer can say so."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from askdf._worker.indexing import BY_POSITION, picks_columns, row_key
from askdf._worker.instrument import Node
from askdf._worker.origins import PANDAS, Trace
from askdf._worker.rules import ELEMENTWISE, ELEMENTWISE_FUNCTIONS, RELABELLING
from askdf._worker.values import Cell, cell

IN_ORDER = ELEMENTWISE | ELEMENTWISE_FUNCTIONS | RELABELLING | {"list"}
LISTS = (list, np.ndarray, pd.api.extensions.ExtensionArray)
NAMED = 5
# More picks than this are a listing, which nobody compares with the keys that they were picked by.
COMPARED = 1000


@dataclass
class Tie:
    note: str
    # The keys of the entries that were picked. They are the same whichever of the equals were taken.
    keys: list[Cell] | None = None


class Ties:
    def __init__(self) -> None:
        self.found: list[Tie] = []

    def notes(self) -> list[str]:
        return list(dict.fromkeys(tie.note for tie in self.found))

    def settle(self, used: list[Cell]) -> None:
        """Forgets the ties that make no difference, because only the equal values were used."""
        self.found = [tie for tie in self.found if tie.keys != used]

    def watch(self, node: Node, result: Trace, parts: list[Trace], keywords: dict[str, Trace]) -> None:
        """Looks at one operation. If it sorts, its keys go into `result.order`."""
        source = (parts[0].owner or parts[0]) if parts else result
        if source.order is not None and result is not source and not result.via:
            result.order = _kept_order(node, result, source, parts)
        if node.kind == "item":
            self.item(result, parts[0], parts[1].value)
        elif node.kind == "method":
            given = [part.value for part in parts[1:]]
            options = {name: option.value for name, option in keywords.items()}
            if parts[0].via == "groupby":
                self.grouped(result.value, parts[0].value, node.name)
            elif isinstance(parts[0].value, PANDAS) and options.get("axis") not in (1, "columns"):
                self.method(result, parts[0], node.name, given, options)

    def item(self, result: Trace, owner: Trace, key: Any) -> None:
        source = owner.owner or owner
        if source.order is None or owner.via in ("str", "groupby"):
            return
        rows = row_key(source, owner.via, key)
        if isinstance(rows, pd.Series) and rows.dtype == bool and rows.index.equals(source.index):
            result.order = source.order[rows.to_numpy()]
        # After a sort, labels are positions only if the index was reset.
        elif (
            owner.via in BY_POSITION
            or source.index is None
            or (isinstance(rows, slice) and not owner.via)
            or (isinstance(rows, int) and source.index.equals(pd.RangeIndex(len(source.index))))
        ):
            self.pick(result, source.order, rows)

    def method(
        self, result: Trace, source: Trace, name: str, given: list[Any], options: dict[str, Any]
    ) -> None:
        value, data = result.value, source.value
        is_series = isinstance(data, pd.Series)
        if name in ("idxmax", "idxmin", "argmax", "argmin") and is_series:
            best = int(data.argmax() if name.endswith("max") else data.argmin())
            self.compare(data.to_frame(), data.iloc[[best]].to_frame())
        elif name in ("nlargest", "nsmallest"):
            by = None if is_series else options.get("columns", given[-1] if given else None)
            result.order = _keys(value, by)
            self.compare(_keys(data, by), result.order)
        elif name == "sort_values" and "key" not in options:
            result.order = _keys(value, None if is_series else options.get("by", given[0] if given else None))
        elif name == "value_counts" and options.get("sort", True):
            result.order = _keys(value, None)
        elif name == "mode" and is_series and len(value) > 1:
            counts = np.full(len(value), (data == value.iloc[0]).sum())
            result.order = pd.DataFrame({"count": counts}, index=pd.Index(value, name="mode"))
        elif name in ("head", "tail") and source.order is not None:
            count = len(value)
            self.pick(
                result, source.order, slice(count) if name == "head" else slice(len(data) - count, None)
            )
        elif name in ("sum", "mean", "median", "min", "max") and is_series and len(data) <= COMPARED:
            self.settle([cell(key) for key in data] if self.found else [])

    def grouped(self, value: Any, groups: Any, name: str) -> None:
        if name not in ("idxmax", "idxmin") or not isinstance(value, pd.Series):
            return
        extra = int((groups.obj == groups.transform(name[3:])).sum()) - int(value.count())
        if extra > 0:
            rows = "1 more row ties" if extra == 1 else f"{extra:,} more rows tie"
            self.found.append(
                Tie(f"{rows} on {groups.obj.name} within a group; each group's first was taken.")
            )

    def pick(self, result: Trace, order: pd.DataFrame, rows: Any) -> None:
        """Sorted entries were picked by position."""
        if isinstance(rows, int | np.integer):
            picked = order.iloc[[int(rows)]]
        elif isinstance(rows, slice):
            picked = result.order = order.iloc[rows]
        else:
            return
        if len(picked) < len(order):
            self.compare(order, picked)
            if len(picked) > 1:
                self.compare(order, picked, edge=0)

    def compare(self, keys: pd.DataFrame, picked: pd.DataFrame, edge: int = -1) -> None:
        """Notes a tie if the picked key at `edge` also belongs to an entry that was not picked."""
        if picked.empty:
            return
        last = [column.iloc[edge] for _, column in picked.items()]
        equal, taken = _equal(keys, last), _equal(picked, last)
        if equal.sum() <= taken.sum():
            return
        if keys.index.names == [None] and keys.index.dtype.kind == "i":
            who, which = f"{equal.sum():,} rows", f"{taken.sum():,}"
        else:
            who, which = _listed(keys.index[equal]), _listed(picked.index[taken])
        on = ", ".join(map(_described, keys.columns, last))
        note = f"{who} tie {on}; only {which} {'was' if taken.sum() == 1 else 'were'} taken."
        shown = [cell(key) for key in picked.iloc[:COMPARED, 0]]
        self.found.append(Tie(note, shown))


def _kept_order(node: Node, result: Trace, source: Trace, parts: list[Trace]) -> Any:
    """The sort keys of a sorted value, carried over an operation that leaves its entries in order."""
    order, via = source.order, parts[0].via
    if via == "groupby" or not isinstance(result.value, (*PANDAS, pd.Index, *LISTS)):
        return None
    if node.name in ("dropna", "drop_duplicates") and not node.keywords.keys() & {"ignore_index"}:
        by_label = order.index.is_unique and order.index.equals(source.index)
        return order.loc[result.index] if by_label else None
    if node.kind == "item":
        in_order = via == "str" or (not via and picks_columns(source.value, parts[1].value))
    else:
        in_order = node.kind == "attribute" or bool(via) or node.name in IN_ORDER
    return order if in_order and len(result.value) == len(order) else None


def _keys(data: Any, by: Any) -> pd.DataFrame:
    if by is None:
        frame: pd.DataFrame = data.to_frame()
        return frame
    names = by if isinstance(by, list) else [by]
    return pd.DataFrame({name: _column(data, name) for name in names}, index=data.index, copy=False)


def _column(frame: pd.DataFrame, name: Any) -> Any:
    return (frame[name] if name in frame.columns else frame.index.get_level_values(name)).array


def _equal(keys: pd.DataFrame, wanted: list[Any]) -> Any:
    columns = [column == value for (_, column), value in zip(keys.items(), wanted, strict=True)]
    return np.logical_and.reduce([column.to_numpy(dtype=bool, na_value=False) for column in columns])


def _described(name: object, value: object) -> str:
    plain = cell(value)
    text = f"{plain:.10g}" if isinstance(plain, float) else str(plain)
    return f"on {name} ({text})" if isinstance(name, str) else f"at {text}"


def _listed(labels: "pd.Index[Any]") -> str:
    names = [str(cell(label)) for label in labels[:NAMED]]
    if len(labels) > NAMED:
        names.append(f"{len(labels) - NAMED:,} more")
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
