"""SQUALL's parsed parts of a column (`c3_first_number`) as pandas expressions."""

import calendar
import re
from dataclasses import dataclass, replace
from statistics import mode

from .script import FRAME, POSITION, Kind, Term, Untranslatable
from .tables import Column, fold

YEAR = r"(?<!\d)[12]\d{3}(?!\d)"
NUMBER = r"\d[\d,]*(?:\.\d+)?"
MONTH = rf"(?i)\b(?:{'|'.join(calendar.month_abbr[1:])})"
CLOCK = r"\d:\d\d"
TIME_UNITS = {"hour": ("hours", "// 3600"), "min": ("minutes", "// 60"), "sec": ("seconds", "% 60")}
MEASURES = {
    "number",
    "number1",
    "number2",
    "number3",
    "parsed",
    "year",
    "month",
    "day",
    "length",
    *TIME_UNITS,
}
AWAY = ("at ", "@ ")


@dataclass(frozen=True)
class Field:
    column: Column
    parts: tuple[str, ...]

    @property
    def last(self) -> str:
        return self.parts[-1] if self.parts else ""

    @property
    def whole(self) -> Term:
        return Term(f"{FRAME}[{self.column.name!r}]", self.column.name, self.column.kind)

    def value(self) -> Term:
        """For testing equality: text stays whole."""
        return self.measure() if self.last in MEASURES else self.whole

    def measure(self) -> Term:
        """For ordering and arithmetic."""
        column = self.column
        if self.last == "length":
            if column.kind is not Kind.TEXT:
                raise Untranslatable("a count of items in a typed column")
            items = self.whole.then(f".str.count({self.separator() or ', '!r}) + 1", Kind.NUMBER)
            return replace(items, words=f"number of {column.name}", loose=True)
        if self.parts == ("second", "year") and column.kind is Kind.TEXT:
            return self.number()
        if self.last in ("year", "month", "day", "parsed") and column.kind is not Kind.NUMBER:
            return self.calendar()
        if column.kind is not Kind.TEXT:
            return self.whole
        if self.last in TIME_UNITS:
            unit, division = TIME_UNITS[self.last]
            return Term(f"to_seconds({self.whole.code}) {division}", f"{column.name} {unit}", loose=True)
        if self.last in ("", "number", "first") and column.mostly(CLOCK, 0.5):
            return self.parsed("to_seconds")
        if self.last not in MEASURES and column.mostly(MONTH):
            return self.calendar()
        return self.number() if self.last in MEASURES or column.mostly(r"\d", 0.5) else self.whole

    def shown(self, gold: list[str]) -> Term:
        """For the result: the whole cell where that is what the answer quotes."""
        cells = {bare(cell) for cell in self.column.cells.values()}
        answers = [bare(fold(item)) for item in gold]
        if self.last == "raw" and not answers[0].startswith((*AWAY, "vs")):
            return self.key()
        if not self.parts or all(answer in cells for answer in answers):
            return self.whole
        if self.last == "address" and self.separator():
            is_first = any(cell.startswith(answers[0]) for cell in cells)
            return self.whole.then(f".str.split(', ').str[{0 if is_first else -1}]")
        return self.whole if self.last == "parsed" else self.key()

    def key(self) -> Term:
        """For grouping and counting distinct values."""
        column, whole = self.column, self.whole
        if self.last == "month":
            if column.kind is Kind.DATE or column.holds_dates:
                return replace(self.date().then(".dt.month_name()"), words=f"month of {column.name}")
            if not column.mostly(MONTH):
                raise Untranslatable("months without names")
            place = 0 if column.mostly(r"^\D") else 1
            return replace(whole.then(f".str.split().str[{place}]"), words=f"month of {column.name}")
        if self.last == "raw":
            used = [start for start in (*AWAY, "vs. ", "vs ") if column.mostly(f"^{re.escape(start)}", 0)]
            return whole.then("".join(f".str.removeprefix({start!r})" for start in used))
        if self.last == "second" and column.mostly(r"\(", 0):
            return whole.then(".str.split('(').str[1].str.strip(')')")
        if self.last == "result" and column.mostly(r"\d"):
            return whole.then(".str.split().str[0]")
        if self.last in ("list", "address") and (separator := self.separator()):
            return whole.then(f".str.split({separator!r}).explode()")
        value = self.value()
        return whole if value is POSITION else value

    def separator(self) -> str | None:
        marks = ("\n", ", ", " / ", "/", "; ", " & ", " and ")
        counts = {mark: sum(mark in cell for cell in self.column.cells) for mark in marks}
        return max(marks, key=counts.__getitem__) if any(counts.values()) else None

    def parsed(self, helper: str, kind: Kind = Kind.NUMBER) -> Term:
        return Term(f"{helper}({self.whole.code})", self.column.name, kind)

    def date(self) -> Term:
        return self.whole if self.column.kind is Kind.DATE else self.parsed("to_date", Kind.DATE)

    def number(self) -> Term:
        name = self.column.name
        if "maximum" in self.parts and self.column.mostly(YEAR):
            return self.year()
        nth = {"number2": 1, "number3": 2}.get(self.last, 0)
        words = f"{('first', 'second', 'third')[nth]} {name} number" if self.last[-1:].isdigit() else name
        if "second" in self.parts:
            openings = [cell.partition("(")[0] for cell in self.column.cells if "(" in cell]
            nth += mode([len(re.findall(NUMBER, opening)) for opening in openings] or [0])
        elif "maximum" in self.parts and self.column.mostly(r"\d\D+\d", 0.3):
            nth, words = -1, f"end of {name}"
        return (
            Term(f"to_number({self.whole.code}, {nth})", words)
            if nth
            else replace(self.parsed("to_number"), words=words)
        )

    def calendar(self) -> Term:
        column = self.column
        is_date = column.kind is Kind.DATE or ("maximum" not in self.parts and column.holds_dates)
        if self.last == "year" and column.kind is Kind.TEXT and column.mostly(rf"^{YEAR}", 0.9):
            return self.year()
        if self.last in ("year", "month", "day") and is_date:
            return replace(
                self.date().then(f".dt.{self.last}", Kind.NUMBER), words=f"{column.name} {self.last}"
            )
        if is_date:
            return POSITION if column.crosses_new_year else self.date()
        if self.last == "year" or (self.last == "parsed" and column.mostly(YEAR)):
            return self.year()
        if self.last == "day":
            return replace(self.parsed("to_number"), words=f"{column.name} day")
        if self.last == "month":
            raise Untranslatable("arithmetic on months that have no year")
        # Dates that can't be read are mostly a season's fixtures, which are listed in order.
        return POSITION

    def year(self) -> Term:
        column, code = self.column, self.whole.code
        if "maximum" in self.parts and column.mostly(f"{YEAR}.+{YEAR}", 0.1):
            if column.mostly(rf"{YEAR}\D*$", 0.9):
                return Term(f"to_number({code}, -1)", f"end of {column.name}")
            return Term(f"to_number({code}.str.findall(r'\\d{{4}}').str[-1])", f"end of {column.name}")
        if column.mostly(rf"^\D*{YEAR}", 0.9) or not column.mostly(YEAR, 0.5):
            return self.parsed("to_number")
        return Term(f"to_number({code}.str.findall(r'\\d{{4}}').str[0])", f"{column.name} year")


def field(name: str, columns: list[Column]) -> Field | None:
    """None unless `name` has the form of one of SQUALL's columns."""
    found = re.fullmatch(r"c(\d+)((?:_\w+)?)", name)
    if not found:
        return None
    if int(found[1]) > len(columns):
        raise Untranslatable("a column that the table lacks")
    return Field(columns[int(found[1]) - 1], tuple(found[2].split("_")[1:]))


def bare(text: str) -> str:
    """Without the trailing remarks and the quotes that the data set's metric ignores."""
    return re.sub(r"( \(.*\)|\[.*\]|[*†‡#+.])+$", "", text).strip('"')
