"""Writes a notebook as a script or an .ipynb that needs only pandas."""

import inspect
import json
import os
from typing import Any

import pandas as pd

from askdf._export import plain
from askdf._export.compare import HELPERS
from askdf._export.reading import reading_code
from askdf._frames import from_arrow

INTRODUCTION = '"""Questions about a table, and the pandas programs that answer them."""'
IMPORTS = (
    "import re\nfrom pathlib import Path\nfrom typing import Any\n\nimport numpy as np\nimport pandas as pd"
)


def export(request_json: str, arrow: bytes) -> tuple[str, str | None]:
    """The file's text, and a warning if there is one. The `export` command builds the request."""
    request = json.loads(request_json)
    is_script = request["format"] == "py"
    reading, warning = reading_code(
        request["table"], request["options"], request["first_line"], from_arrow(arrow)
    )
    # A kernel starts in its notebook's folder.
    folder = "Path(__file__).resolve().parent" if is_script else "Path()"
    relative = os.path.relpath(os.path.realpath(request["table"]), os.path.realpath(request["folder"]))
    header = [
        f"{INTRODUCTION}\n\n{IMPORTS}",
        *_definitions(request),
        f"path = {folder} / {relative!r}\n{reading}",
        *_text_repair(),
    ]
    cells = ["\n\n\n".join(header), *map(_cell, request["cells"])]
    if is_script:
        return "\n\n\n".join([cells[0], *(f"# %%{cell[1:]}" for cell in cells[1:])]) + "\n", warning
    return json.dumps(_ipynb(cells), indent=1, ensure_ascii=False) + "\n", warning


def _definitions(request: dict[str, Any]) -> list[str]:
    if request["exceptions"] is None:
        return [_source("show")]
    code = "".join(cell["program"] for cell in request["cells"] if cell["works"])
    names = ["parse_cells", *(name for name in HELPERS if name in code), "show"]
    pairs = "".join(f"\n    {tuple(key)!r}: {value!r}," for key, value in json.loads(request["exceptions"]))
    exceptions = (
        "# Cells that the rules below would misread, as (helper, argument, column, cell): value.\n"
        f"EXCEPTIONS: dict[Any, Any] = {{{pairs}\n}}"
    )
    return [exceptions, *map(_source, names)]


def _text_repair() -> list[str]:
    """pandas 2.2 cannot filter by `.str.contains` on a column with gaps, so askdf's remedy goes along."""
    if not pd.__version__.startswith("2.2."):
        return []
    from askdf import _text22

    use = "    df[name] = TextArray(df[name].array.__arrow_array__())"
    return [
        inspect.getsource(_text22).partition("import pandas as pd")[2].strip(),
        f"for name in df.columns[df.dtypes == DTYPE]:\n{use}",
    ]


def _source(name: str) -> str:
    return inspect.getsource(getattr(plain, name)).rstrip()


def _cell(cell: dict[str, Any]) -> str:
    lines = [_comment(cell["question"])]
    if cell["works"]:
        lines += [cell["program"].replace("\r\n", "\n"), "\n\nshow(solution, df)"]
    else:
        lines += map(_comment, (cell["program"] or "").splitlines())
    return "\n".join(lines + [_comment(f"=> {line}") for line in cell["answer"]])


def _comment(text: str) -> str:
    return f"# {' '.join(text.splitlines())}".rstrip()


def _ipynb(cells: list[str]) -> dict[str, Any]:
    empty: dict[str, Any] = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    return {
        "cells": [
            {**empty, "id": f"cell-{at}", "source": cell.splitlines(keepends=True)}
            for at, cell in enumerate(cells)
        ],
        "metadata": {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
