"""Times a grouped total over a large CSV file with askdf, pandas and DuckDB, and measures their memory.

    python benchmarks/reading.py FOLDER [--rows N] [--runs N] [--only NAME ...]

The file is written to FOLDER once. Needs Linux, psutil and duckdb.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

ASKDF = str(Path(sys.executable).with_name("askdf"))
REGIONS = ["East", "North", "South", "West"]
BLOCK = 250_000
FURTHER = 20
NAMES = ["askdf", "askdf-all-columns", "pandas", "duckdb", "askdf-further"]

TOTAL = """def solution(df):
    # PLAN: Total the sales of each region.
    # AGGREGATE: sales per region
    totals = df.groupby('region')['sales'].sum()
    # ANSWER
    return totals
"""
# `dropna` looks at every column, so none can be left unloaded.
TOTAL_OF_WHOLE_ROWS = TOTAL.replace("df.groupby", "df.dropna().groupby")
PANDAS = "import sys, pandas; print(pandas.read_csv(sys.argv[1]).groupby('region')['sales'].sum().tolist())"
DUCKDB = """import sys, duckdb
duckdb.execute('set enable_progress_bar = false')
query = 'select sum(sales) from read_csv(?) group by region order by region'
print([total for total, in duckdb.execute(query, [sys.argv[1]]).fetchall()])"""


def write_orders(path: Path, rows: int) -> None:
    random = np.random.default_rng(0)
    days = pd.date_range("2019-01-01", "2024-12-31").strftime("%Y-%m-%d")
    products = [f"{size} {thing}" for size in ("Small", "Medium", "Large") for thing in ("desk", "lamp, LED")]
    block = pd.DataFrame(
        {
            "order": np.arange(BLOCK) + 10_000_000,
            "date": random.choice(days, BLOCK),
            "region": random.choice(REGIONS, BLOCK),
            "customer": np.char.add("Customer ", random.integers(100_000, 999_999, BLOCK).astype(str)),
            "segment": random.choice(["Consumer", "Corporate", "Home office"], BLOCK),
            "product": random.choice(products, BLOCK),
            "units": random.integers(1, 50, BLOCK),
            "price": random.uniform(1, 900, BLOCK).round(2),
            "discount": random.choice([0, 0.05, 0.1, 0.25], BLOCK),
            "sales": random.uniform(1, 20_000, BLOCK).round(2),
            "paid": random.choice(["yes", "no"], BLOCK),
            "remark": random.choice(["Leave at the front desk, please", "Call before the delivery"], BLOCK),
        }
    )
    header, *lines = block.to_csv(index=False).splitlines(keepends=True)
    partial = path.with_suffix(".partial")
    with partial.open("w", newline="") as file:
        file.write(header)
        for start in range(0, rows, BLOCK):
            file.writelines(lines[: rows - start])
    partial.rename(path)


def timed(command: list[str]) -> tuple[float, list[float]]:
    start = time.perf_counter()
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    seconds = time.perf_counter() - start
    reply = json.loads(output)
    return seconds, reply["answer"] if isinstance(reply, dict) else reply


def peak_megabytes(command: list[str]) -> float:
    """The greatest sum over the process and its children, with shared pages counted once.

    Sampling takes processor time, so this is a run of its own.
    """
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            except psutil.Error:
                continue
    return peak / 1e6


def further_program(table: Path, runs: int) -> float:
    """Seconds for one more program on an open table: a notebook of many cells, less a notebook of one."""

    def refresh(cells: int) -> float:
        notebook = table.with_name(f"{table.name}.ask.py")
        cell = f"# %% Sales by region\n{TOTAL}\naskdf.show(solution, df)\n\n"
        notebook.write_text(f'import askdf\n\ndf = askdf.read("{table.name}")\n\n' + cell * cells)
        start = time.perf_counter()
        subprocess.run([ASKDF, "refresh", notebook], check=True, capture_output=True)
        return time.perf_counter() - start

    return statistics.median((refresh(1 + FURTHER) - refresh(1)) / FURTHER for _ in range(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
    arguments = parser.parse_args()

    arguments.folder.mkdir(parents=True, exist_ok=True)
    table = arguments.folder / f"orders-{arguments.rows}.csv"
    if not table.exists():
        write_orders(table, arguments.rows)
    commands = {}
    for name, text in [("askdf", TOTAL), ("askdf-all-columns", TOTAL_OF_WHOLE_ROWS)]:
        program = arguments.folder / f"{name}.py"
        program.write_text(text)
        commands[name] = [ASKDF, "run", str(table), str(program), "--json"]
    commands["pandas"] = [sys.executable, "-c", PANDAS, str(table)]
    commands["duckdb"] = [sys.executable, "-c", DUCKDB, str(table)]

    print(f"{arguments.rows:,} rows, {table.stat().st_size / 1e6:.0f} MB; median of {arguments.runs} runs")
    expected: list[float] = []
    for name in arguments.only:
        if name == "askdf-further":
            print(f"{name:18} {further_program(table, arguments.runs):6.2f} s", flush=True)
            continue
        megabytes = peak_megabytes(commands[name])
        runs = [timed(commands[name]) for _ in range(arguments.runs)]
        totals = runs[0][1]
        expected = expected or totals
        if not all(math.isclose(a, b, rel_tol=1e-9) for a, b in zip(totals, expected, strict=True)):
            sys.exit(f"{name} gave {totals}, not {expected}")
        median = statistics.median(seconds for seconds, _ in runs)
        print(f"{name:18} {median:6.2f} s {megabytes:7.0f} MB", flush=True)


if __name__ == "__main__":
    main()
