"""WikiTableQuestions' tables as askdf reads them, and its gold answers."""

import csv
import re
import tempfile
import unicodedata
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
from pandas.api import types

import askdf

from .script import Kind

ESCAPES = {"n": "\n", "p": "|", "\\": "\\"}
PUNCTUATION = str.maketrans("‘’´`“”‐‑‒–—−", "''''\"\"------")
# A rule fits a column when it fits this share of the cells; the rest are notes such as "Cancelled".
MOST = 0.7


@dataclass
class Column:
    name: str
    values: "pd.Series"

    @cached_property
    def kind(self) -> Kind:
        if types.is_bool_dtype(self.values):
            return Kind.YES_NO
        if types.is_datetime64_any_dtype(self.values):
            return Kind.DATE
        return Kind.NUMBER if types.is_numeric_dtype(self.values) else Kind.TEXT

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self.values.isna().any())

    @cached_property
    def cells(self) -> dict[str, str]:
        """Each distinct cell of a text column, with SQUALL's spelling of it."""
        return {cell: fold(cell) for cell in self.values.dropna()} if self.kind is Kind.TEXT else {}

    @cached_property
    def holds_dates(self) -> bool:
        try:
            return bool(askdf.to_date(self.values).count() > MOST * self.values.count())
        except ValueError:  # Day and month could be either way round.
            return False

    @cached_property
    def crosses_new_year(self) -> bool:
        """Whether these are dates without a year that run from one year into the next."""
        return (
            self.mostly(r"^Dec| Dec", 0)
            and not self.mostly(r"\d{4}")
            and not askdf.to_date(self.values).dropna().is_monotonic_increasing
        )

    def mostly(self, pattern: str, share: float = MOST) -> bool:
        return sum(bool(re.search(pattern, cell)) for cell in self.cells) > share * len(self.cells)


def read_columns(path: Path) -> list[Column]:
    """Empty where the reader refuses the table or changes its width, as SQUALL's column numbers then fail."""
    rows = [[unescape(field) for field in row] for row in read_rows(path)]
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / "table.csv"
        with plain.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
        try:
            # The options are those of `askdf dataset`, whose log also reports what the reader warns of.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                frame = askdf.read(plain, separator=",", header=1)
        except askdf.Error:
            return []
    return [Column(name, frame[name]) for name in frame.columns] if frame.shape[1] == len(rows[0]) else []


def read_gold(path: Path) -> dict[str, list[str]]:
    return {row[0]: [unescape(item) for item in row[3].split("|")] for row in read_rows(path)[1:]}


def read_rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text(encoding="utf-8").removesuffix("\n").split("\n")]


def unescape(field: str) -> str:
    return re.sub(r"\\([np\\])", lambda escape: ESCAPES[escape[1]], field)


def fold(text: str) -> str:
    """Lower case, without accents, with plain quotes, dashes and spaces."""
    letters = unicodedata.normalize("NFKD", text.translate(PUNCTUATION))
    return " ".join(
        "".join(letter for letter in letters if not unicodedata.combining(letter)).lower().split()
    )
