"""The functions that an export carries. They are copied as source, so they use only what it imports."""

import re
from typing import Any

import numpy as np
import pandas as pd

EXCEPTIONS: dict[Any, Any] = {}


def parse_cells(x: Any, key: tuple[str, Any], rule: Any, dtype: str) -> Any:
    """Applies a rule to the text of one value, or of each cell of a column or a frame."""
    if isinstance(x, pd.DataFrame):
        return x.apply(lambda column: parse_cells(column, key, rule, dtype))
    cells = pd.Series(x if pd.api.types.is_list_like(x) else [x])
    codes, distinct = cells.factorize()
    places = [(*key, str(cells.name), str(cell)) for cell in distinct]
    values = [EXCEPTIONS[place] if place in EXCEPTIONS else rule(place[-1]) for place in places]
    parsed = pd.Series(np.array([*values, None], dtype=dtype)[codes], index=cells.index, name=cells.name)
    if isinstance(x, pd.Index):
        return pd.Index(parsed)
    return parsed if pd.api.types.is_list_like(x) else parsed.iloc[0]


def to_number(x: Any, n: int = 0) -> Any:
    """The number in each text; `n` picks a later one."""

    def rule(text: str) -> Any:
        found = re.findall(r"(?:(?<!\w)-)?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?", text.replace("−", "-"))
        return float(found[n].replace(",", "")) if -len(found) <= n < len(found) else None

    if n == 0 and (pd.api.types.is_number(x) or pd.api.types.is_numeric_dtype(getattr(x, "dtype", object))):
        return x
    return parse_cells(x, ("to_number", n), rule, "float64")


def to_date(x: Any, format: str | None = None) -> Any:
    """The date in each text."""

    def rule(text: str) -> Any:
        date = pd.to_datetime(text, format=format or "mixed", errors="coerce")
        return None if pd.isna(date) else date.tz_localize(None).isoformat()

    if pd.api.types.is_datetime64_any_dtype(getattr(x, "dtype", object)):
        return x
    return parse_cells(x, ("to_date", format), rule, "datetime64[us]")


def to_seconds(x: Any) -> Any:
    """The length in seconds of each duration, such as 1:02:03.5."""

    def rule(text: str) -> Any:
        found = re.search(r"[0-9]+(?::[0-9]+)*(?:\.[0-9]+)?", text)
        return found and sum(float(part) * 60**at for at, part in enumerate(reversed(found[0].split(":"))))

    if isinstance(x, pd.Timedelta) or pd.api.types.is_timedelta64_dtype(getattr(x, "dtype", object)):
        return x / pd.Timedelta(seconds=1)
    if pd.api.types.is_number(x) or pd.api.types.is_numeric_dtype(getattr(x, "dtype", object)):
        return x
    return parse_cells(x, ("to_seconds", None), rule, "float64")


def show(solution: Any, df: pd.DataFrame) -> None:
    """Runs a program on a copy of the table, and prints its answer."""

    def text(value: Any) -> str:
        if isinstance(value, pd.Series | pd.DataFrame):
            return str(value.to_string())
        if pd.api.types.is_list_like(value) and not isinstance(value, dict):
            return ", ".join(map(text, value))
        if isinstance(value, float):
            return f"{value:.6f}".rstrip("0").rstrip(".") if abs(value) >= 1 else f"{value:.6g}"
        return value.isoformat().removesuffix("T00:00:00") if isinstance(value, pd.Timestamp) else str(value)

    print(text(solution(df.copy())))
