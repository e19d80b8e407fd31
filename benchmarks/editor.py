"""Times the language server as an editor sees it.

    python benchmarks/editor.py [--embedded]

Generation comes from a scripted endpoint, or with --embedded from the configured model, which then
keeps every core busy.
"""

import argparse
import importlib
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

# The tests' stand-in editor and endpoint, which have no types.
sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
client: Any = importlib.import_module("lsp_client")
fixtures: Any = importlib.import_module("lsp_fixtures")
scripted: Any = importlib.import_module("scripted")

REQUESTS = 300
CELLS = 20


def write_table(path: Path, rows: int) -> Path:
    chance = random.Random(1)
    with path.open("w") as file:
        file.write("Order,Date,Region,Customer,Quantity,Sales,Note\n")
        for row in range(rows):
            day = f"2023-{row % 12 + 1:02}-{row % 28 + 1:02}"
            region = chance.choice(["North", "East", "South", "West"])
            sale = f"{row % 9 + 1},{chance.random() * 999:.2f}"
            customer, note = f"Customer {chance.randrange(5000)}", f"checked and sent with parcel {row:07}"
            file.write(f"{row},{day},{region},{customer},{sale},{note}\n")
    return path


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def report(name: str, times: list[float]) -> None:
    worst = sorted(times)[min(len(times) - 1, len(times) * 99 // 100)]
    print(
        f"{name:52} median {statistics.median(times):6.1f} ms   p99 {worst:6.1f} ms   n={len(times)}",
        flush=True,
    )


@contextmanager
def editing(table: Path, env: dict[str, str]) -> Iterator[tuple[Any, Path]]:
    cells = [fixtures.cell(f"Question {number}?", fixtures.WEST, 0) for number in range(CELLS)]
    editor = client.Editor(table.parent, env)
    editor.open(table)
    notebook = editor.open(fixtures.write_notebook(table, "".join(cells)))
    editor.diagnostics(table)
    try:
        yield editor, notebook
    finally:
        editor.close()


def time_requests(editor: Any, table: Path, notebook: Path, condition: str) -> None:
    rows, chance = editor.texts[table].count("\n"), random.Random(2)

    def in_table() -> dict[str, Any]:
        position = {"line": chance.randrange(rows), "character": chance.randrange(50)}
        return {"textDocument": {"uri": table.as_uri()}, "position": position}

    def as_action(place: dict[str, Any]) -> dict[str, Any]:
        span = {"start": place["position"], "end": place["position"]}
        return {"textDocument": place["textDocument"], "range": span, "context": {"diagnostics": []}}

    step, question = editor.place(notebook, "# FIL"), editor.place(notebook, "# %% Qu")
    requests: dict[str, tuple[str, Callable[[], dict[str, Any]]]] = {
        "hover, table": ("hover", in_table),
        "code actions, table": ("codeAction", lambda: as_action(in_table())),
        "hover, notebook": ("hover", lambda: step),
        "code actions, notebook": ("codeAction", lambda: as_action(step)),
        "completion, notebook": ("completion", lambda: question),
    }
    for name, (method, params) in requests.items():
        times = []
        for _ in range(REQUESTS):
            times.append(timed(partial(editor.request, f"textDocument/{method}", **params())))
            time.sleep(0.002)
        report(f"{name}, {condition}", times)


def time_runs(editor: Any, notebook: Path) -> None:
    def edit_and_run(limit: int) -> None:
        edits = len(editor.got("workspace/applyEdit"))
        editor.replace(notebook, f"rows.head({limit - 1})", f"rows.head({limit})")
        jobs.append(editor.start("run", notebook, line=7))
        editor.wait(lambda: len(editor.got("workspace/applyEdit")) > edits)

    jobs: list[int] = []
    editor.replace(notebook, "len(rows)", "len(rows.head(0))")
    times = []
    for limit in range(1, 52):
        editor.received.clear()
        times.append(timed(partial(edit_and_run, limit)))
        editor.finish(jobs[-1])
        time.sleep(0.1)
    report("edit to new answer, first run, 10,000 rows", times[:1])
    report("edit to new answer, 10,000 rows", times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description="Times the language server as an editor sees it.")
    parser.add_argument("--embedded", action="store_true", help="generate with the configured model")
    embedded = parser.parse_args().embedded
    endpoint = scripted.Endpoint()
    endpoint.script({"text": "def solution(df):\n" + "    # word\n" * 500, "delay": 0.04})
    env = {} if embedded else endpoint.env

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        started: list[Any] = []
        times = []
        for _ in range(10):
            times.append(timed(lambda: started.append(client.Editor(folder, env))))
            started.pop().close()
        report("start to initialize", times)

        with editing(write_table(folder / "small.csv", 10_000), env) as (editor, notebook):
            time_runs(editor, notebook)

        table = write_table(folder / "large.csv", 500_000)
        size = f"{table.stat().st_size / 1e6:.0f} MB"
        with editing(table, env) as (editor, notebook):
            editor.finish(editor.start("run", notebook, line=7))
            time_requests(editor, table, notebook, size)
            asked = [
                "Which customer spent most in each region?",
                "What is the mean sale by month?",
                "Who ordered most?",
            ]
            jobs = [editor.start("ask", notebook, question=question) for question in asked]
            editor.wait(lambda: any(state["text"] for state in editor.states(jobs[0])))
            time_requests(editor, table, notebook, f"{size}, generating")
            assert editor.states(jobs[-1])[-1]["state"] == "running", "generation ended too early"
    endpoint.close()


if __name__ == "__main__":
    main()
