"""How near a warm question comes to the engine's own speed, and what askdf adds to it."""

import dataclasses
import importlib
import json
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

from cases import Case, Tables
from interfaces import ROOT, evaluation, run
from trials import Trial

ROWS, QUESTIONS = 10_000, 8


def floor(tables: Tables, warm: list[Trial], folder: Path) -> None:
    """Each question's token counts at the rates that the engine alone reaches on the same tables."""
    prompts = folder / "prompts.jsonl"
    shown = (run("ask", cases[0]["table"], cases[0]["question"], "--show-prompt")[0] for cases in tables)
    prompts.write_text("".join(json.dumps({"prompt": prompt.rstrip("\n")}) + "\n" for prompt in shown))
    rates = json.loads(subprocess.check_output([_build_example("rates"), prompts]))
    print("engine:", ", ".join(f"{name} {value:.2f}" for name, value in rates.items()))
    least = [
        t.cost["read"] / rates["tokens read a second"]
        + t.cost["generated"] / rates["tokens written a second"]
        for t in warm
    ]
    ratios = [trial.seconds / seconds for trial, seconds in zip(warm, least, strict=True)]
    inside = [trial.cost["seconds"] / trial.seconds for trial in warm]
    print(f"warm question over its floor: median {statistics.median(ratios):.2f} times")
    print(f"share of a warm question spent in the engine: median {statistics.median(inside):.1%}", flush=True)


def own_work(folder: Path) -> None:
    """Development questions on one of the invented tables, drawn long."""
    training = ROOT / "models" / "training"
    sys.path.append(str(training))
    business: Any = importlib.import_module("business_tables")
    table = next(table for table in business.TABLES if table.stem == "ev_charging")
    path = business.write(dataclasses.replace(table, rows=ROWS), folder)
    written = importlib.import_module("written").read_cases(
        training / "development" / "ev_charging.txt", path
    )
    cases: list[Case] = [{**case, "earlier": [], "answer": None} for case in written][:QUESTIONS]
    own = [1000 * (trial.seconds - trial.cost["seconds"]) for trial in evaluation([cases], folder)[1:]]
    print(
        f"outside the model, on {ROWS:,} rows: median {statistics.median(own):.0f} ms, most {max(own):.0f} ms"
    )


def _build_example(name: str) -> str:
    # `cargo run` takes one package, whose other features would compile the inference library again.
    command = ["cargo", "build", "--release", "--workspace", "--example", name, "--message-format=json"]
    messages = map(json.loads, subprocess.check_output(command, cwd=ROOT).splitlines())
    return str(next(message["executable"] for message in messages if message.get("executable")))
