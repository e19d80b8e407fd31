"""Programs for orders.csv, and notebooks made of them, that several test files use."""

import csv
from collections import Counter

from conftest import TABLES

WEST = """def solution(df):
    # PLAN: Keep the West, count the orders.
    # FILTER: orders from the West
    rows = df[df['Region'] == 'West']
    # ANSWER
    return [len(rows)]
"""
WEST_QUESTION = "How many orders came from the West?"

BY_REGION = """def solution(df):
    # PLAN: Total the quantity of each region.
    # AGGREGATE: quantity per region
    totals = df.groupby('Region')['Quantity'].sum()
    # ANSWER
    return totals
"""
BY_REGION_QUESTION = "Total quantity by region"

# The expected values come from the file by another route than askdf's.
with (TABLES / "orders.csv").open() as file:
    ROWS = list(csv.DictReader(file))
WEST_COUNT = sum(row["Region"] == "West" for row in ROWS)
QUANTITIES = Counter()
for row in sorted(ROWS, key=lambda row: row["Region"]):
    QUANTITIES[row["Region"]] += int(row["Quantity"])

ANOTHER_WEST_ORDER = "2000,2024-01-05,West,Acme Ltd,Chair,1,89.50,no\n"
IMPORTS = """import numpy as np
import pandas as pd
import askdf
from askdf import to_date, to_number, to_seconds
"""


def returning(expression):
    return f"def solution(df):\n    # PLAN: Compute it.\n    # ANSWER\n    return {expression}\n"


def write_notebook(table, *cells, read=None, header=""):
    """Each cell is a question, a program and a stored answer."""
    path = table.with_name(table.name + ".ask.py")
    text = f"{IMPORTS}\ndf = askdf.read({read or repr(table.name)})\n{header}"
    for question, program, answer in cells:
        text += f"\n# %% {question}\n{program}\naskdf.show(solution, df)\n# => {answer}\n"
    path.write_text(text)
    return path


def stored_answers(notebook):
    return [line[5:] for line in notebook.read_text().splitlines() if line.startswith("# => ")]
