"""Finds the cells that an export's helpers would misread. It runs programs, so it runs in the sandbox."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from askdf import helpers
from askdf._export import plain
from askdf._worker.values import flatten

# Each helper, with the default of its second argument.
HELPERS = {"to_number": 0, "to_date": None, "to_seconds": None}


def exceptions(df: pd.DataFrame, programs: list[str]) -> str:
    """The items of `plain.EXCEPTIONS` that give these programs the same answers, as JSON."""
    expected = [_answer(program, df, {name: _recording(name) for name in HELPERS}) for program in programs]
    if [
        _answer(program, df, {name: getattr(plain, name) for name in HELPERS}) for program in programs
    ] != expected:
        raise ValueError("the same text stands for two values")
    return json.dumps(list(plain.EXCEPTIONS.items()))


def _answer(program: str, df: pd.DataFrame, functions: dict[str, Any]) -> object:
    scope = {"pd": pd, "np": np, **functions}
    exec(program, scope)
    return flatten(scope["solution"](df.copy())).answer


def _recording(name: str) -> Callable[..., Any]:
    def helper(x: Any, *args: Any, **keywords: Any) -> Any:
        if isinstance(x, pd.DataFrame):
            return x.apply(lambda column: helper(column, *args, **keywords))
        right = getattr(helpers, name)(x, *args, **keywords)
        cells, wanted, got = map(_series, (x, right, getattr(plain, name)(x, *args, **keywords)))
        differs = (wanted.to_numpy() != got.to_numpy()) & (wanted.notna() | got.notna()).to_numpy()
        argument = [*args, *keywords.values(), HELPERS[name]][0]
        for cell, value in zip(cells[differs], wanted[differs], strict=True):
            plain.EXCEPTIONS[name, argument, str(cells.name), str(cell)] = _literal(value)
        return right

    return helper


def _series(x: Any) -> "pd.Series[Any]":
    series: pd.Series[Any] = pd.Series(x if pd.api.types.is_list_like(x) else [x])
    return series.reset_index(drop=True)


def _literal(value: Any) -> str | float | None:
    if pd.isna(value):
        return None
    if isinstance(value, pd.Timestamp):
        return value.isoformat()
    # NumPy reads "inf", for which Python has no literal.
    return float(value) if np.isfinite(value) else str(value)
