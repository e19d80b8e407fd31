"""Parsing helpers for programs. They follow the table reader's rules, and count what they can't read."""

import datetime
import numbers
from collections import Counter
from collections.abc import Callable
from typing import Any, overload

import numpy as np
import pandas as pd

from askdf import _native
from askdf._worker.values import cell

Parser = Callable[[list[str | None]], tuple[list[Any], int]]


class AmbiguousError(ValueError):
    """The cells can be read in more than one way."""


class Unread:
    """Counts of the cells that the helpers could not read, by what was wanted and by column."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str | None]] = Counter()

    def clear(self) -> None:
        self.counts.clear()

    def notes(self) -> list[str]:
        notes = []
        for (wanted, column), count in (+self.counts).items():
            cells, verb = ("1 cell", "counts") if count == 1 else (f"{count:,} cells", "count")
            where = "" if column is None else f" of {column}"
            notes.append(f"{cells}{where} could not be read as {wanted} and {verb} as missing.")
        return notes


unread = Unread()


@overload
def to_number(x: "pd.Series[Any]", n: int = 0) -> "pd.Series[Any]": ...
@overload
def to_number(x: object, n: int = 0) -> Any: ...
def to_number(x: object, n: int = 0) -> Any:
    """The number in each text, such as `$1,200` or `12 km`; `n` picks a later one, counting from 0."""
    if n in (0, -1) and _is_numeric(x):
        return x
    return _parse(x, "a number", lambda cells: _native.to_number(cells, n), _floats)


@overload
def to_date(x: "pd.Series[Any]", format: str | None = None) -> "pd.Series[Any]": ...
@overload
def to_date(x: object, format: str | None = None) -> Any: ...
def to_date(x: object, format: str | None = None) -> Any:
    """The date in each text. If every one fits both day and month first, give a `format` like `%d/%m/%Y`."""
    if isinstance(x, pd.Series | pd.Index) and x.dtype.kind == "M":
        return x
    if isinstance(x, datetime.date):
        return pd.Timestamp(x)
    return _parse(x, "a date", lambda cells: _native.to_date(cells, format), _dates)


@overload
def to_seconds(x: "pd.Series[Any]") -> "pd.Series[Any]": ...
@overload
def to_seconds(x: object) -> Any: ...
def to_seconds(x: object) -> Any:
    """The length in seconds of each duration, such as `1:02:03.5`."""
    if _is_numeric(x):
        return x
    if isinstance(x, datetime.timedelta) or (isinstance(x, pd.Series) and x.dtype.kind == "m"):
        return x.dt.total_seconds() if isinstance(x, pd.Series) else x.total_seconds()
    return _parse(x, "a duration", _native.to_seconds, _floats)


def _is_numeric(x: object) -> bool:
    return x.dtype.kind in "biuf" if isinstance(x, pd.Series | pd.Index) else isinstance(x, numbers.Real)


def _floats(values: list[Any]) -> Any:
    return np.array(values, dtype=float)


def _dates(microseconds: list[Any]) -> Any:
    return np.array(microseconds, dtype="datetime64[us]")


def _parse(x: Any, wanted: str, parser: Parser, pack: Callable[[list[Any]], Any]) -> Any:
    if isinstance(x, pd.DataFrame):
        return x.apply(lambda column: _parse(column, wanted, parser, pack))
    if not pd.api.types.is_list_like(x):
        values, failed = _call(parser, [_text(x)])
        unread.counts[wanted, None] += failed
        value = pack(values)[0]
        return pd.Timestamp(value) if pack is _dates else float(value)
    series = x if isinstance(x, pd.Series) else pd.Series(x)
    # Long columns repeat themselves, so each distinct text is parsed once. A gap has the code -1.
    codes, distinct = series.factorize()
    texts = [*map(_text, distinct.tolist()), None]
    values, failed = _call(parser, texts)
    if failed and len(distinct) < len(series):
        # The parser counts a word but not a mark like "n/a", and only it can tell the two apart.
        _, failed = _call(parser, np.array(texts, dtype=object)[codes].tolist())
    # Parsing a column twice doesn't make more of its cells unreadable.
    key = wanted, None if series.name is None else str(series.name)
    unread.counts[key] = max(unread.counts[key], failed)
    result = pd.Series(pack(values)[codes], index=series.index, name=series.name, copy=False)
    return pd.Index(result) if isinstance(x, pd.Index) else result


def _call(parser: Parser, texts: list[str | None]) -> tuple[list[Any], int]:
    try:
        return parser(texts)
    except ValueError as error:
        raise AmbiguousError(str(error)) from None


def _text(value: object) -> str | None:
    plain = cell(value)
    return None if plain is None else str(plain)
