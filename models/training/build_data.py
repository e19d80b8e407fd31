"""Builds all training and development data, through askdf's own reader, prompts, checker and runner."""

import argparse
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import business_tables
import squall
import written

HERE = Path(__file__).parent
REPLAYED_QUESTIONS = 3000
LONGEST_REPLAYED_PROMPT = 1000
Case = dict[str, Any]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, required=True, help="folder of the FiveThirtyEight tables")
    parser.add_argument("--wikitq", type=Path, help="WikiTableQuestions 1.0.2, as published")
    parser.add_argument("--squall", type=Path, help="SQUALL as JSON Lines; needs --wikitq")
    parser.add_argument("--replay", type=Path, help="programs that the adapter to continue was tuned on")
    parser.add_argument("--out", type=Path, required=True)
    options = parser.parse_args()
    if (options.squall or options.replay) and not options.wikitq:
        parser.error("--squall and --replay need --wikitq")

    out, tables = options.out, options.out / "tables"
    shutil.copytree(options.tables, tables, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for table in business_tables.TABLES:
        business_tables.write(table, tables)
    build_written(out, "analyst", HERE / "questions")
    build_development(out)
    if options.squall:
        build(out, "squall", squall.cases(options.squall, options.wikitq, held_out_tables(options.wikitq)))
    if options.replay:
        build_replay(out, replay_cases(options.replay, options.wikitq))


def build_written(out: Path, name: str, folder: Path) -> None:
    build(out, name, written_cases(folder))
    # A follow-up that askdf took for a whole question would teach the model to invent the missing part.
    keep_examples(out, name, lambda one: not one["id"].endswith("+") or len(one["messages"]) > 2)


def keep_examples(out: Path, name: str, is_wanted: Callable[[Case], bool]) -> None:
    path = out / f"{name}.jsonl"
    write_lines(path, filter(is_wanted, read_lines(path)))


def written_cases(folder: Path) -> list[Case]:
    files = sorted(folder.glob("*.txt"))
    return [case for file in files for case in written.read_cases(file, Path(f"tables/{file.stem}.csv"))]


def held_out_tables(wikitq: Path) -> set[str]:
    """The tables of the data set's own first development split."""
    lines = (wikitq / "data/random-split-1-dev.tsv").read_text("utf-8").splitlines()[1:]
    return {line.split("\t")[2] for line in lines}


def replay_cases(programs: Path, wikitq: Path) -> list[Case]:
    rows = (line.split("\t") for line in (wikitq / "data/training.tsv").read_text("utf-8").splitlines())
    gold = {row[0]: row[3].split("|") for row in rows}
    return [
        {**case, "table": str(wikitq.resolve() / case["table"]), "answer": gold[case["id"]], "wikitq": True}
        for case in sorted(read_lines(programs), key=lambda case: case["table"])
    ]


def build_replay(out: Path, cases: list[Case]) -> None:
    """Old examples that keep old skills alive. Short ones do that as well as long ones, for less."""
    build(out, "replay", cases[:REPLAYED_QUESTIONS])
    keep_examples(out, "replay", lambda one: len(one["messages"][0]["content"]) <= LONGEST_REPLAYED_PROMPT)


def build_development(out: Path) -> None:
    """Questions for `askdf eval`, whose answers are what the written programs give."""
    cases = [{**case, "earlier": []} for case in written_cases(HERE / "development")]
    answers = {
        line["id"]: line["answer"] for line in build(out, "development-examples", cases) if "answer" in line
    }
    kept = (case for case in cases if case["id"] in answers)
    write_lines(out / "development.jsonl", ({**case, "answer": answers[case["id"]]} for case in kept))


def build(out: Path, name: str, cases: Iterable[Case]) -> list[Case]:
    """Writes `name`.jsonl, and returns what each case gave."""
    questions, examples, log = (out / f"{name}{end}" for end in (".cases.jsonl", ".jsonl", ".jsonl.log"))
    write_lines(questions, cases)
    for stale in (examples, log):
        stale.unlink(missing_ok=True)
    subprocess.run([sys.executable, "-m", "askdf", "dataset", questions, "--out", examples], check=True)
    return read_lines(log)


def read_lines(path: Path) -> list[Case]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def write_lines(path: Path, cases: Iterable[Case]) -> None:
    path.write_text("".join(json.dumps(case) + "\n" for case in cases), encoding="utf-8")


if __name__ == "__main__":
    main()
