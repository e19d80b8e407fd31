"""Seeded questions with known answers, on copies of their tables."""

import json
import random
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

from askdf import _native

# A line of a questions.jsonl.
Case = dict[str, Any]
# The questions on each table.
Tables = list[list[Case]]


def sample(path: Path, tables: int, each: int, folder: Path) -> Tables:
    """The tables are copied to `folder`, since an editor writes a notebook beside each."""
    lines = path.read_text(encoding="utf-8").split("\n")[:-1]
    is_wikitq = path.suffix == ".tsv"
    by_table = defaultdict(list)
    for case in map(_wikitq_case, lines[1:]) if is_wikitq else map(json.loads, lines):
        if case["answer"] is not None:
            by_table[(path.parent.parent if is_wikitq else path.parent) / case["table"]].append(case)
    chance, chosen = random.Random(0), []
    for table in chance.sample(sorted(t for t in by_table if len(by_table[t]) >= each), tables):
        copy = str(shutil.copyfile(table, folder / f"{table.parent.name}-{table.name}"))
        chosen.append([{**case, "table": copy} for case in chance.sample(by_table[table], each)])
    return chosen


def is_right(case: Case, answer: object) -> bool:
    return _native.is_right(json.dumps(case), json.dumps(answer))


def _wikitq_case(line: str) -> Case:
    name, question, table, answer = line.split("\t")
    table = str(Path(table).with_suffix(".tsv"))
    return {"id": name, "table": table, "question": question, "answer": answer.split("|"), "wikitq": True}
