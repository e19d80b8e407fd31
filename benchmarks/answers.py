"""Times the wait from question to executed answer, through each interface.

    python benchmarks/answers.py QUESTIONS.jsonl [--peer URL]

`--peer` is a server with a model named askdf, as `askdf models export` writes it. It is asked the same
questions through the same prompts. Memory is that of askdf's process, so it leaves the peer out.
"""

import argparse
import importlib
import json
import math
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import askdf

# The tests' stand-in editor, which has no types.
sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
client: Any = importlib.import_module("lsp_client")

TYPING_SECONDS = 10
Questions = dict[Path, list[str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--tables", type=int, default=4)
    parser.add_argument("--each", type=int, default=4, help="questions on each table")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        questions = sample(options.questions, options.tables, options.each, Path(folder))
        time_command_line(questions)
        time_editor(questions, Path(folder))
        print(f"peak memory so far: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.1f} GB")
        time_python(questions, "Python")
        print(f"peak memory in Python: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
        if options.peer:
            time_python(questions, "peer", endpoint=options.peer, model="askdf")


def sample(path: Path, tables: int, each: int, folder: Path) -> Questions:
    """Seeded questions on copies of their tables, since the editor writes a notebook beside each."""
    by_table = defaultdict(list)
    for case in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        if case["answer"] is not None:
            by_table[path.parent / case["table"]].append(case["question"])
    chance = random.Random(0)
    chosen = chance.sample(sorted(by_table), tables)
    return {Path(shutil.copy(table, folder)): chance.sample(by_table[table], each) for table in chosen}


def time_command_line(questions: Questions) -> None:
    commands = ([sys.executable, "-m", "askdf", "ask", table, asked[0]] for table, asked in questions.items())
    report("command line, cold", [timed(partial(subprocess.run, c, capture_output=True)) for c in commands])


def time_editor(questions: Questions, folder: Path) -> None:
    editor = client.Editor(folder)

    def ask(table: Path, question: str) -> None:
        editor.finish(editor.start("ask", table, question=question))

    def type_first(table: Path) -> None:
        editor.open(table)
        editor.request(
            "workspace/executeCommand", command="askdf.server.warm", arguments=[{"uri": table.as_uri()}]
        )
        time.sleep(TYPING_SECONDS)

    time_conversations(questions, "language server", ask, type_first)
    editor.close()


def time_python(questions: Questions, name: str, **settings: Any) -> None:
    time_conversations(questions, name, partial(askdf.ask, **settings), lambda _: None)


def time_conversations(
    questions: Questions, name: str, ask: Callable[[Path, str], object], prepare: Callable[[Path], None]
) -> None:
    first, later = [], []
    for table, asked in questions.items():
        prepare(table)
        times = [timed(partial(ask, table, question)) for question in asked]
        first += times[:1]
        later += times[1:]
    report(f"{name}, first on a table", first)
    report(f"{name}, warm", later)


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def report(name: str, times: list[float]) -> None:
    slow = sorted(times)[math.ceil(len(times) * 0.95) - 1]
    print(
        f"{name:36} median {statistics.median(times):5.1f} s   p95 {slow:5.1f} s   n={len(times)}", flush=True
    )


if __name__ == "__main__":
    main()
