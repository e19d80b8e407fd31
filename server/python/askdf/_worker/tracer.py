"""Follows a running program from value to value, through the hooks that `instrument` put in it."""

import builtins
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from askdf._worker import rules
from askdf._worker.indexing import item
from askdf._worker.instrument import Node
from askdf._worker.origins import CONSTANT, PANDAS, Each, Trace, aligned, pooled
from askdf._worker.ties import Ties
from askdf._worker.values import ordered


class Tracer:
    slice = builtins.slice

    def __init__(
        self, nodes: list[Node], frame: pd.DataFrame, on_step: Callable[[int, Trace, int | None], None]
    ) -> None:
        self.nodes = nodes
        self.on_step = on_step
        self.table = Trace(frame, Each.of_table(len(frame)))
        self.variables: dict[str, Trace] = {}
        # The parts of the expression that is being evaluated, by node.
        self.pending: dict[int, Trace] = {}
        self.last = self.table
        self.returned: Trace | None = None
        self.rows_before: int | None = None
        self.ties = Ties()

    def enter(self, parameter: str) -> None:
        self.variables[parameter] = self.table

    def see(self, number: int, value: Any) -> Any:
        node = self.nodes[number]
        parts = [self.pending.pop(part) for part in node.parts if part in self.pending]
        keywords = {name: self.pending.pop(part) for name, part in node.keywords.items()}
        if node.kind == "call" and node.name == "list" and parts and isinstance(parts[0].value, set):
            # A set's order differs between processes, and the same program must give the same answer.
            value = ordered(parts[0].value)
        try:
            trace = self.trace(node, value, parts, keywords)
            self.ties.watch(node, trace, parts, keywords)
        except Exception:
            # Tracing repeats parts of pandas' work on stand-ins. If that fails, only the evidence is lost.
            trace = Trace(value)
        if value is None and node.kind in ("method", "call"):
            # It was called for its effect, as `sort` and `shuffle` are.
            _may_have_changed(parts)
        self.pending[number] = self.last = trace
        return value

    def trace(self, node: Node, value: Any, parts: list[Trace], keywords: dict[str, Trace]) -> Trace:
        match node.kind:
            case "name":
                trace = self.variable(node.name, value)
                if self.rows_before is None and isinstance(value, PANDAS):
                    self.rows_before = 1 if trace.is_row else len(value)
                return trace
            case "constant":
                return Trace(value, CONSTANT)
            case "collection":
                return Trace(value, pooled(parts, uneven=True))
            case "operator":
                return rules.operator(value, parts)
            case "attribute":
                return rules.attribute(value, parts[0], node.name)
            case "item":
                return item(value, parts[0], parts[1])
            case "method" if not isinstance(parts[0].value, ModuleType):
                return rules.method(value, parts[0], node.name, parts[1:], keywords)
            case "method":
                return rules.function(value, node.name, parts[1:], keywords)
            case "call" if node.name not in sys._getframe(2).f_locals:
                return rules.function(value, node.name, parts, keywords)
        return Trace(value)

    def variable(self, name: str, value: Any) -> Trace:
        known = self.variables.get(name)
        if known is not None and known.holds(value):
            return known
        return Trace(value, CONSTANT if isinstance(value, ModuleType | type) else None)

    def bind(self, name: str) -> None:
        """After `name = ...`."""
        self.variables[name] = self.last
        self.pending.clear()

    def store(self, name: str) -> None:
        """After `name[...] = ...`. A row of the table stays that row, whatever is put in it."""
        known = self.variables.get(name)
        if known and isinstance(known.value, pd.DataFrame) and isinstance(known.origin, Each):
            if known.origin.table is None and isinstance(self.last.value, pd.Series):
                known.origin = aligned(known.index, [known, self.last])
        elif known:
            known.origin = known.order = None
        self.pending.clear()

    def changed(self, name: str) -> None:
        """After `name.method(...)`, which is called for its effect."""
        known = self.variables.get(name)
        if known and self.last.value is known.value:
            # The rule for a method that works in place has traced the changed frame.
            self.bind(name)
        else:
            self.forget((), (name,))

    def forget(self, assigned: tuple[str, ...], mentioned: tuple[str, ...]) -> None:
        """After code that wasn't followed."""
        for name in assigned:
            self.variables.pop(name, None)
        _may_have_changed([self.variables[name] for name in mentioned if name in self.variables])
        self.pending.clear()

    def record(self, step: int, name: str) -> None:
        variables = sys._getframe(1).f_locals
        if name in variables:
            self.on_step(step, self.variable(name, variables[name]), self.rows_before)
        self.rows_before = None

    def leave(self, step: int | None, value: Any) -> Any:
        self.returned = self.last
        if step is not None:
            self.on_step(step, self.last, self.rows_before)
        return value


def _may_have_changed(traces: list[Trace]) -> None:
    """Frames and series are spared: `Trace.holds` notices when their rows change."""
    for trace in traces:
        if isinstance(trace.value, list | dict | set | np.ndarray):
            trace.origin = trace.order = None
