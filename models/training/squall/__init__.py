"""Commented pandas programs translated by rule from SQUALL's SQL for WikiTableQuestions.

Nothing is executed here: `askdf dataset` keeps the programs that reach the gold answer.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .answers import translate
from .script import Untranslatable
from .tables import read_columns, read_gold

__all__ = ["cases"]


def cases(squall_file: Path, wikitq_folder: Path, held_out: set[str]) -> Iterator[dict[str, Any]]:
    """Lines for `askdf dataset`, less the tables in `held_out` and the SQL that no rule covers."""
    gold = read_gold(wikitq_folder / "data" / "training.tsv")
    by_table: dict[str, list[dict[str, str]]] = defaultdict(list)
    with squall_file.open(encoding="utf-8") as lines:
        for entry in map(json.loads, lines):
            if entry["csv"] not in held_out:
                by_table[entry["csv"]].append(entry)
    for name, entries in by_table.items():
        table = (wikitq_folder / name).absolute()
        columns = read_columns(table.with_suffix(".tsv"))
        for entry in entries:
            question, answer = entry["question"], gold[entry["id"]]
            try:
                program = translate(entry["sql"], columns, question, answer)
            except Untranslatable:
                continue
            case = {"id": entry["id"], "table": str(table), "question": question, "answer": answer}
            yield {**case, "wikitq": True, "program": program}
