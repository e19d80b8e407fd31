"""An answer in Jupyter. It is static HTML, and every text from a table or a model is escaped."""

from html import escape
from typing import Any

from askdf._worker.values import Cell, Grid

SHOWN_ROWS = 30
_LEFT = "text-align:left"
_FAINT = "opacity:.7"
# These classes keep MathJax from taking two dollar amounts for a formula.
_NO_MATH = "tex2jax_ignore mathjax_ignore"


def answer(reply: dict[str, Any]) -> str:
    parts = [_table(reply["table"], chart=True) if "table" in reply else _headline(reply["summary"])]
    remarks = [f"Note: {note}" for note in reply["notes"]]
    if reply["other"]:
        remarks.append(f"Other answer: {reply['other']['summary']}")
    if reply["answer"] is not None and reply["confidence"] == "low":
        remarks.append("Low confidence.")
    parts += [f'<div style="{_FAINT}">{escape(remark)}</div>' for remark in remarks]
    if reply["program"]:
        parts.append(
            f'<pre style="margin:.8em 0;padding:.6em;background:#8881">{escape(reply["program"])}</pre>'
        )
    parts += map(_step, reply["steps"])
    return f'<div class="{_NO_MATH}">{"".join(parts)}</div>'


def _headline(summary: str) -> str:
    return f'<div style="font-size:1.3em;font-weight:600">{escape(summary)}</div>'


def _step(step: dict[str, Any]) -> str:
    effect = f'<span style="{_FAINT}">{escape(step["effect"])}</span>'
    title = f"<b>{escape(step['tag'])}</b> {escape(step['comment'])} &nbsp;{effect}"
    return f'<details><summary style="display:list-item">{title}</summary>{_table(step["preview"])}</details>'


def _table(grid: Grid, chart: bool = False) -> str:
    rows = grid["rows"][:SHOWN_ROWS]
    bars = _bars(grid, rows) if chart else []
    head = "".join(f'<th style="{_LEFT}">{escape(name)}</th>' for name in grid["columns"])
    body = "".join(
        f"<tr>{''.join(map(_cell, row))}{bars[at] if bars else ''}</tr>" for at, row in enumerate(rows)
    )
    hidden = grid["total_rows"] - len(rows)
    more = f'<div style="{_FAINT}">… and {hidden:,} more</div>' if hidden else ""
    heading = f"<thead><tr>{head}</tr></thead>" if any(grid["columns"]) else ""
    return f'<table style="margin:.3em 0">{heading}<tbody>{body}</tbody></table>{more}'


def _cell(value: Cell) -> str:
    if value is None:
        return f'<td style="{_FAINT}">(missing)</td>'
    if isinstance(value, float):
        value = round(value, 6) if abs(value) >= 1 else float(f"{value:.6g}")
    return f'<td style="{_LEFT if isinstance(value, str) else "text-align:right"}">{escape(str(value))}</td>'


def _bars(grid: Grid, rows: list[list[Cell]]) -> list[str]:
    """One bar a row, from a common zero, if the grid is labels and one column of numbers."""
    if not grid["labels"] or len(grid["columns"]) != grid["labels"] + 1:
        return []
    numbers = [last or 0 for *_, last in rows if not isinstance(last, str | bool)]
    if len(numbers) < len(rows) or not any(numbers):
        return []
    low = min(0, *numbers)
    scale = 100 / (max(0, *numbers) - low)
    bar = '<td><div style="width:240px"><div class="askdf-bar" style="{}"></div></div></td>'
    style = "margin-left:{:.1f}%;width:{:.1f}%;height:1em;background:{}"
    return [
        bar.format(style.format((min(0, n) - low) * scale, abs(n) * scale, "#e45756" if n < 0 else "#4c78a8"))
        for n in numbers
    ]
