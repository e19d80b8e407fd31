"""Runs sample programs in idle moments, so that a real one doesn't pay for what happens only once."""

import functools
import gc

import pandas as pd
import pyarrow as pa

from askdf._frames import text_array
from askdf._worker.execute import StepLines, encode, execute

COMMON = """def solution(df):
    rows = df[(df['Date'].dt.year == 2023) & (df['Name'] != 'c')]
    totals = rows.groupby('Name')['Amount'].sum()
    return [totals.idxmax(), len(rows), rows['Amount'].mean()]
"""
RARER = """def solution(df):
    rows = df[df['Name'].str.contains('a', case=False) | df['Name'].isin(['b'])].sort_values('Amount')
    counts = rows['Name'].value_counts().nlargest(1), rows.loc[rows['Amount'].idxmax()], rows.duplicated()
    return df.groupby([df['Date'].dt.month_name(), df['Date'].dt.to_period('M')])['Amount'].agg(['mean'])
"""
STEPS: list[StepLines] = [{"tag": "COMPUTE", "lines": (line, line + 1)} for line in (1, 2, 3)]


def rehearse() -> None:
    """In the worker: has pandas import and cache what it loads lazily, for every fork to inherit."""
    for program in (COMMON, RARER):
        encode(execute(program, STEPS, _sample(), 0))
    gc.freeze()


def touch() -> None:
    """In a waiting fork: takes the page faults of its first writes to the memory that it inherited."""
    encode(execute(COMMON, STEPS, _sample(), 0))


@functools.cache
def _sample() -> pd.DataFrame:
    names = text_array(pa.array(["a", "b", "a"]))
    dates = pd.to_datetime(["2023-01-02", "2023-03-04", "2024-05-06"]).as_unit("us")
    return pd.DataFrame({"Name": names, "Date": dates, "Amount": [1.5, 2.0, 3.0], "Count": [1, 2, 3]})
