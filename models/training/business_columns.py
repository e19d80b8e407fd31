"""Kinds of column from which the generated business tables are declared.

A list of choices is one string separated by `|`; `form` is a `str.format` pattern for the cell.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import product
from random import Random
from typing import Any

DATE = "{:%Y-%m-%d}"
TIME = "{:%Y-%m-%d %H:%M:%S}"
DOLLARS = "${:,.2f}"
PERCENT = "{:.1f}%"
WHOLE = "{:.0f}"
TENTHS = "{:.1f}"
CENTS = "{:.2f}"

FIRST_NAMES = (
    "Aisha Ben Carla Dmitri Elena Farid Grace Hiro Ines Jamal Kira Liam Mei Noah Olga Pablo Quinn Rosa Sven "
    "Tara Umar Vera Wei Ximena Yusuf Zoe Anton Bianca Chidi Dana"
)
LAST_NAMES = (
    "Adler Brandt Costa Diaz Eriksen Fofana Gupta Haddad Ito Jensen Kowalski Lopez Moreau Novak Okafor Patel "
    "Rossi Silva Tanaka Ueda Vogel Walsh Xu Young Zhang Baker Nguyen Murphy"
)


@dataclass
class Row:
    """The row being drawn, with the unformatted values of the columns to the left."""

    random: Random
    number: int
    values: dict[str, Any] = field(default_factory=dict)

    def __getitem__(self, header: str) -> Any:
        return self.values[header]


@dataclass(frozen=True)
class Column:
    """A header, how to draw a value (None is a gap), how to spell it, and the share of blank cells."""

    header: str
    draw: Callable[[Row], Any]
    form: str = "{}"
    gaps: float = 0.0


def serial(header: str, form: str = "{}", start: int = 1001) -> Column:
    return Column(header, lambda row: start + row.number, form)


def pick(header: str, choices: str, gaps: float = 0.0) -> Column:
    """Earlier choices are more frequent, so that groups differ in size."""
    options = choices.split("|")
    weights = [1 / (rank + 3) for rank in range(len(options))]
    return Column(header, lambda row: row.random.choices(options, weights)[0], gaps=gaps)


def cycle(header: str, choices: str, every: int = 1) -> Column:
    """The choices in turn, each for `every` rows: one side of a panel."""
    options = choices.split("|")
    return Column(header, lambda row: options[row.number // every % len(options)])


def lookup(header: str, source: str, keys: str, choices: str) -> Column:
    """The choice in the same position as the source column's key."""
    mapping = dict(zip(keys.split("|"), choices.split("|"), strict=True))
    return Column(header, lambda row: mapping[row[source]])


def rival(header: str, source: str, choices: str) -> Column:
    """Any choice but the one in the source column."""
    options = choices.split("|")
    return Column(header, lambda row: row.random.choice([o for o in options if o != row[source]]))


def flag(header: str, chance: float, spelling: str = "yes|no") -> Column:
    yes, no = spelling.split("|")
    return Column(header, lambda row: yes if row.random.random() < chance else no)


def tags(header: str, choices: str, separator: str = ", ") -> Column:
    options = choices.split("|")
    return Column(header, lambda row: separator.join(row.random.sample(options, row.random.randint(1, 3))))


def phrase(header: str, *parts: str, gaps: float = 0.0) -> Column:
    """One choice from each part, joined by spaces."""
    options = [part.split("|") for part in parts]
    return Column(header, lambda row: " ".join(row.random.choice(part) for part in options), gaps=gaps)


def person(header: str, population: int = 0) -> Column:
    """One of `population` invented people, or by default a different one in each row."""
    names = [f"{first} {last}" for first in FIRST_NAMES.split() for last in LAST_NAMES.split()]
    Random(header).shuffle(names)
    return Column(header, lambda row: names[row.random.randrange(population) if population else row.number])


def title(header: str, *parts: str) -> Column:
    """A different combination of the parts in each row; a part may have an empty choice."""
    names = [" ".join(filter(None, words)) for words in product(*(part.split("|") for part in parts))]
    Random(header).shuffle(names)
    return Column(header, lambda row: names[row.number])


def whole(header: str, low: int, high: int, form: str = "{}", gaps: float = 0.0) -> Column:
    return Column(header, lambda row: row.random.randint(low, high), form, gaps)


def real(header: str, low: float, high: float, form: str = TENTHS, gaps: float = 0.0) -> Column:
    return Column(header, lambda row: row.random.triangular(low, high), form, gaps)


def skewed(header: str, median: float, form: str = CENTS, gaps: float = 0.0) -> Column:
    """Positive with a long upper tail, as amounts and durations are."""
    return Column(header, lambda row: median * row.random.lognormvariate(0, 0.7), form, gaps)


def scaled(header: str, source: str, low: float, high: float, form: str = CENTS, gaps: float = 0.0) -> Column:
    """The source column times a factor between `low` and `high`."""
    return Column(header, lambda row: row[source] * row.random.uniform(low, high), form, gaps)


def shifted(header: str, source: str, low: float, high: float, form: str = TENTHS) -> Column:
    return Column(header, lambda row: row[source] + row.random.uniform(low, high), form)


def when(header: str, start: str, days: int, form: str = DATE, gaps: float = 0.0) -> Column:
    first = datetime.fromisoformat(start)
    return Column(header, lambda row: first + timedelta(days=row.random.uniform(0, days)), form, gaps)


def after(header: str, source: str, days: float, form: str = DATE, gaps: float = 0.0) -> Column:
    """Up to `days` later than the source column."""
    return Column(header, lambda row: row[source] + timedelta(days=row.random.uniform(0, days)), form, gaps)


def regular(header: str, start: str, hours: int = 24, every: int = 1, form: str = DATE) -> Column:
    """A time series that advances by `hours` after each `every` rows."""
    first = datetime.fromisoformat(start)
    return Column(header, lambda row: first + timedelta(hours=hours * (row.number // every)), form)


def monthly(header: str, year: int, every: int, form: str = "{:%Y-%m}") -> Column:
    def draw(row: Row) -> datetime:
        years, month = divmod(row.number // every, 12)
        return datetime(year + years, month + 1, 1)

    return Column(header, draw, form)


def only(column: Column, source: str, choices: str) -> Column:
    """The column, left blank unless the source column holds one of the choices."""
    options = choices.split("|")
    return Column(
        column.header,
        lambda row: column.draw(row) if row[source] in options else None,
        column.form,
        column.gaps,
    )


@dataclass(frozen=True)
class Table:
    """`repeats` rows are written twice, on top of `rows`."""

    stem: str
    rows: int
    columns: list[Column]
    repeats: int = 0
