"""Tests of a column against SQUALL's lower-cased literals, in the table's own spelling."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

import askdf

from .fields import AWAY, MEASURES, MONTH, YEAR, Field
from .script import Kind, Term, Untranslatable
from .tables import Column, fold

BLANKS = {"", "-", "--", "?", "n/a", "na", "none", "unknown", "tba", "tbd"}
# The prompt cuts longer cells, so the model could not copy them.
LONGEST_SHOWN = 60


@dataclass(frozen=True)
class Test:
    """A mask over `df`, with its words in the plan and its shorter ones in a step's comment."""

    code: str
    words: str
    brief: str
    loose: bool = True
    # Plans say "for West" but "with Sales above 5".
    link: str = "with"

    @property
    def comment(self) -> str:
        """Long values are left to the plan and the code."""
        columns = dict.fromkeys(re.findall(r"df\['([^']*)'\]", self.code))
        by_column = f"by {' and '.join(columns)}"
        is_long = len(self.brief.split()) > 5 and columns and len(by_column) < len(self.brief)
        return by_column if is_long else self.brief

    @property
    def operand(self) -> str:
        return f"({self.code})" if self.loose else self.code


def one_of(field: Field, literals: list[str], negated: bool) -> Test:
    column = field.column
    if column.has_gaps and all(fold(text) in BLANKS - {*column.cells.values()} for text in literals):
        return is_missing(field, negated)
    if column.kind is Kind.YES_NO:
        is_yes = (literals[0] in ("yes", "y", "true")) != negated
        words = column.name if is_yes else f"not {column.name}"
        return Test(("" if is_yes else "~") + field.whole.on("df"), words, words, loose=False)
    if column.kind is Kind.TEXT and (test := text_test(field, literals, negated)):
        return test
    term = field.value()
    values = [constant(term, text) for text in literals]
    names = [value.words for value in values]
    if field.last == "month":
        names = [month_name(text) for text in literals]
        return equals(replace(term, words=column.name), [value.code for value in values], names, negated)
    test = equals(term, [value.code for value in values], names, negated)
    return replace(test, brief=test.words)


def is_missing(field: Field, negated: bool) -> Test:
    column = field.column
    blanks = [cell for cell, folded in column.cells.items() if folded in BLANKS]
    if blanks and not column.has_gaps:
        test = spelt(field, blanks, negated)
        return replace(test, brief=test.words)
    term = field.value()
    words = f"{column.name} {'present' if negated else 'missing'}"
    code = (field.whole if term.kind is Kind.POSITION else term).on("df")
    return Test(f"{code}.{'notna' if negated else 'isna'}()", words, words, loose=False)


def constant(term: Term, text: str) -> Term:
    """A literal in the form that `term` can be compared with."""
    if term.kind is Kind.DATE:
        try:
            date = askdf.to_date(text)
        except ValueError as error:
            raise Untranslatable("an ambiguous date") from error
        if pd.isna(date):
            raise Untranslatable("a date that can't be read")
        return Term(f"'{date:%Y-%m-%d}'", f"{date:%Y-%m-%d}", Kind.DATE)
    if term.code.startswith("to_seconds") and ":" in text:
        return Term(f"to_seconds({text!r})", text)
    number = askdf.to_number(text)
    if term.kind is not Kind.NUMBER or pd.isna(number):
        raise Untranslatable("a value that the column lacks")
    return Term(f"{number:.15g}", f"{number:.15g}")


def text_test(field: Field, literals: list[str], negated: bool) -> Test | None:
    """None where the column is better parsed and compared as numbers."""
    column = field.column
    if field.last == "home":
        starts = [start for start in AWAY if column.mostly(f"^{start}", 0)]
        if len(starts) != 1 or len(literals) != 1:
            raise Untranslatable("no single mark for away games")
        is_away = (literals[0] == "away") != negated
        words = "away games" if is_away else "home games"
        code = f"{'' if is_away else '~'}{field.whole.on('df')}.str.startswith({starts[0]!r})"
        return Test(code, words, words, loose=False, link="for")
    if field.last == "month" and column.mostly(MONTH):
        names = [month_name(text) for text in literals]
        is_short = not all(column.mostly(name, 0) for name in names)
        return searched(field, [name[:3] if is_short else name for name in names], None, negated)
    if field.last == "year" and not column.mostly(f"{YEAR}.+\\d", 0):
        return searched(field, literals, None, negated)
    if field.last in MEASURES:
        cells = numbered(field, literals)
        if not cells:
            return None
        test = spelt(field, cells, negated)
        return replace(test, brief=test.words) if cells[0].isdigit() else test

    found = [holders(field, fold(text)) for text in literals]
    if not all(found):
        raise Untranslatable("a value that the column lacks")
    cells = list(dict.fromkeys(cell for holding in found for cell in holding))
    is_whole = all(column.cells[cell] in map(fold, literals) for cell in cells)
    is_copyable = all(len(cell) <= LONGEST_SHOWN for cell in cells)
    if is_copyable and (is_whole or (len(cells) == len(literals) and field.parts in ((), ("first",)))):
        return spelt(field, cells, negated)
    pieces = [spelling(holding[0], fold(text)) for text, holding in zip(literals, found, strict=True)]
    return searched(field, pieces, set(cells), negated)


def holders(field: Field, literal: str) -> list[str]:
    """The cells that a literal stands for: itself, or those that hold it as the field's part."""
    cells = field.column.cells
    exact = [cell for cell, folded in cells.items() if folded == literal]
    if exact and not field.parts:
        return exact
    word = rf"(?<!\w){re.escape(literal)}(?!\w)"
    patterns = {"first": rf"^{word}\W*(\(|$)", "result": f"^{word}", "second": rf"\(.*{word}"}
    for pattern in (patterns.get("_".join(field.parts), word), word):
        if holding := [cell for cell, folded in cells.items() if re.search(pattern, folded)]:
            return holding
    squeezed = re.sub(r"\W", "", literal)
    return [cell for cell, folded in cells.items() if squeezed and re.sub(r"\W", "", folded) == squeezed]


def numbered(field: Field, literals: list[str]) -> list[str]:
    """The one cell, such as '1st', that spells each number; empty unless every number has just one."""
    if field.parts not in (("number",), ("first", "number")):
        return []
    cells = []
    for text in literals:
        holding = [
            cell for cell in field.column.cells if re.match(rf"\D*0*{re.escape(text)}(?![\d.,])", cell)
        ]
        if len(holding) != 1 or not re.fullmatch(r"[A-Za-z ]{0,12}[\d.]+[A-Za-z ]{0,8}", holding[0]):
            return []
        cells += holding
    return cells


def spelling(cell: str, literal: str) -> str:
    """The stretch of `cell` that folds to `literal`, cut to what the prompt shows."""
    for start in range(len(cell)):
        for end in range(start + 1, len(cell) + 1):
            folded = fold(cell[start:end])
            if folded == literal:
                piece = cell[start:end].strip()
                return piece if len(piece) <= LONGEST_SHOWN else " ".join(piece[:40].split(" ")[:-1])
            if not literal.startswith(folded):
                break
    raise Untranslatable("a value that the column spells otherwise")


def searched(field: Field, pieces: list[str], wanted: set[str] | None, negated: bool) -> Test:
    """The plainest search that finds just the `wanted` cells."""
    for call, found in searches(field.column, pieces):
        if wanted is None or found == wanted:
            code = f"{'~' if negated else ''}{field.whole.on('df')}.str.{call}"
            brief = ("not " if negated else "") + " or ".join(pieces)
            verb = "starting" if call.startswith("startswith") else "containing"
            words = f"{field.column.name} {'not ' if negated else ''}{verb} {' or '.join(pieces)}"
            return Test(code, words, brief, loose=False)
    if wanted and len(wanted) <= len(pieces) + 1:
        return spelt(field, [cell for cell in field.column.cells if cell in wanted], negated)
    raise Untranslatable("no short search finds just these cells")


def searches(column: Column, pieces: list[str]) -> Iterator[tuple[str, set[str]]]:
    def finds(pattern: str) -> set[str]:
        return {cell for cell in column.cells if re.search(pattern, cell)}

    pattern = "|".join(map(re.escape, pieces))
    is_plain = not re.search(r"[\\^$*+?()\[\]{}|]", "".join(pieces))
    if len(pieces) == 1 and len(pieces[0]) <= 2:
        yield f"startswith({pieces[0]!r})", finds(f"^{pattern}")
    if is_plain:
        either = "|".join(pieces)
        if not either.isdigit():
            yield f"contains({either!r}, case=False)", finds(f"(?i){either}")
        yield f"contains({either!r})", finds(either)
    if len(pieces) == 1:
        yield f"contains({pieces[0]!r}, regex=False)", finds(pattern)
        yield f"startswith({pieces[0]!r})", finds(f"^{pattern}")


def spelt(field: Field, cells: list[str], negated: bool) -> Test:
    return equals(field.whole, [repr(cell) for cell in cells], cells, negated)


def equals(term: Term, codes: list[str], names: list[str], negated: bool) -> Test:
    brief = ("not " if negated else "") + " or ".join({fold(name): name for name in names}.values())
    words = f"{term.words} {brief}"
    link = "with" if negated else "for"
    if len(codes) == 1:
        return Test(f"{term.on('df')} {'!=' if negated else '=='} {codes[0]}", words, brief, link=link)
    if term.kind is Kind.DATE:
        codes = [f"to_date({code})" for code in codes]
    return Test(
        f"{'~' if negated else ''}{term.on('df')}.isin([{', '.join(codes)}])", words, brief, False, link
    )


def month_name(number: str) -> str:
    if not number.isdigit() or not 1 <= int(number) <= 12:
        raise Untranslatable("not a month")
    return calendar.month_name[int(number)]
