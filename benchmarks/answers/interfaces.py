"""Asks askdf through each of its interfaces. Every one starts with no model loaded."""

import importlib
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from cases import Tables, is_right
from trials import Trial, peak_memory, timed

import askdf

ROOT = Path(__file__).parents[2]
TYPING_SECONDS = 10


def run(*arguments: object) -> tuple[str, float]:
    """What the command prints, and its peak memory."""
    command = [sys.executable, "-m", "askdf", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit(f"This failed: {command}")
    return output, usage.ru_maxrss * 1024 / 1e9


def command_line(tables: Tables) -> list[Trial]:
    trials = []
    for case, *_ in tables:
        seconds, (output, memory) = timed(run, "ask", case["table"], case["question"], "--json")
        trials.append(Trial(seconds, is_right(case, json.loads(output)["answer"]), memory))
    return trials


def evaluation(tables: Tables, folder: Path) -> list[Trial]:
    """One `askdf eval` over all questions, which also says what the model did for each."""
    questions, results = folder / "questions.jsonl", folder / "results.jsonl"
    results.unlink(missing_ok=True)
    questions.write_text("".join(json.dumps(case) + "\n" for cases in tables for case in cases))
    _, memory = run("eval", questions, "--out", results)
    firsts = {cases[0]["id"] for cases in tables}
    return [
        Trial(line["seconds"], line["correct"], memory, line["id"] in firsts, line["evidence"]["cost"])
        for line in map(json.loads, results.read_text(encoding="utf-8").split("\n")[:-1])
    ]


def python(tables: Tables) -> list[Trial]:
    with ProcessPoolExecutor(1) as process:
        return process.submit(_python, tables).result()


def _python(tables: Tables) -> list[Trial]:
    trials = []
    for cases in tables:
        for case in cases:
            seconds, answer = timed(askdf.ask, case["table"], case["question"])
            trials.append(
                Trial(seconds, is_right(case, answer.answer), peak_memory(os.getpid()), case is cases[0])
            )
    return trials


def editor(tables: Tables, folder: Path) -> list[Trial]:
    """The first question on a table comes after some typing, during which the server prepares."""
    # The tests' stand-in editor, which has no types.
    sys.path.append(str(ROOT / "tests"))
    client: Any = importlib.import_module("lsp_client").Editor(folder)
    trials = []
    for cases in tables:
        table = client.open(Path(cases[0]["table"]))
        client.start("warm", table)
        time.sleep(TYPING_SECONDS)
        for case in cases:
            seconds, state = timed(client.ask, table, case["question"])
            # An editor shows only a summary, so the program that it was given is run again to score it.
            answer = answer_of(table, client.texts[Path(f"{table}.ask.py")].rpartition("# %%")[2])
            is_shown = not state["summary"].startswith("no answer")
            verdict = is_shown and is_right(case, answer)
            trials.append(Trial(seconds, verdict, peak_memory(client.process.pid), case is cases[0]))
    client.close()
    return trials


def answer_of(table: Path, text: str) -> object:
    """What the function in `text` gives, in askdf's sandbox."""
    _, opening, rest = text.partition("def solution")
    if not opening:
        return None
    program = table.with_suffix(".py")
    program.write_text(opening + rest.partition("\naskdf.show")[0], encoding="utf-8")
    command = [sys.executable, "-m", "askdf", "run", str(table), str(program), "--json"]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    return json.loads(output)["answer"] if output else None
