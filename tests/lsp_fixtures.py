"""What the tests of the language server share."""

import pytest
from lsp_client import Editor

QUESTION = "How many orders came from the West?"
WEST = """\
def solution(df):
    # PLAN: Keep the orders from the West and count them.
    # FILTER: orders from the West
    rows = df[df['Region'] == 'West']
    # ANSWER
    return [len(rows)]
"""
BY_REGION = """\
def solution(df):
    # PLAN: Total the sales of each region.
    # AGGREGATE: sales per region
    totals = df.groupby('Region')['Sales'].sum()
    # ANSWER
    return totals
"""
HEADER = """\
import numpy as np
import pandas as pd
import askdf
from askdf import to_date, to_number, to_seconds

df = askdf.read("orders.csv")
"""


def cell(question, program, answer=None):
    return f"\n# %% {question}\n{program}\naskdf.show(solution, df)\n" + (
        f"# => {answer}\n" if answer else ""
    )


def notebook_of(table):
    return table.with_name(table.name + ".ask.py")


def write_notebook(table, body, header=HEADER, line_end="\n"):
    text = header.replace("orders.csv", table.name) + body
    notebook_of(table).write_bytes(text.replace("\n", line_end).encode())
    return notebook_of(table)


@pytest.fixture(name="start_editor")
def start_editor_fixture(tmp_path, endpoint):
    """Starts servers that use the scripted endpoint, and checks that each ends in good order."""
    started = []

    def start(**options):
        defaults = {"root": tmp_path, "env": {**endpoint.env, "ASKDF_EFFORT": "fast"}}
        started.append(Editor(**{**defaults, **options}))
        return started[-1]

    yield start
    for editor in started:
        abandoned = editor.process.stdin.closed
        assert editor.close() == (1 if abandoned else 0)


@pytest.fixture(name="editor")
def editor_fixture(start_editor):
    return start_editor()
