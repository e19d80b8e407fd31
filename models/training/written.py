"""The files of written questions: `? question`, or `?+ follow-up`, then a plan or a program's body."""

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HEADING = re.compile(r"^\?(\+?) +(.+)\n", re.MULTILINE)


def read_cases(path: Path, table: Path) -> Iterator[dict[str, Any]]:
    """Lines for `askdf dataset`. A follow-up's id ends in `+`."""
    parts = HEADING.split(path.read_text(encoding="utf-8"))[1:]
    previous: list[dict[str, str]] = []
    for number, (mark, question, body) in enumerate(
        zip(parts[::3], parts[1::3], parts[2::3], strict=True), 1
    ):
        body = body.strip() if body.startswith("# PLAN:") else f"# PLAN: {body.strip()}"
        turn = {"question": question, "program": f"def solution(df):\n{textwrap.indent(body, '    ')}\n"}
        # As in a real conversation, askdf decides whether the model sees the previous turn, so the model
        # also learns to ignore one that is shown needlessly.
        yield {"id": f"{path.stem}-{number}{mark}", "table": str(table), "earlier": previous, **turn}
        previous = [turn]
