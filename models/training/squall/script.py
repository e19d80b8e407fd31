"""A program under construction, and the pieces of code and wording that go into it."""

import builtins
import keyword
import re
from dataclasses import dataclass, replace
from enum import Enum, auto

# Stands for the frame or row that a term is read from. `repr` never writes it, so no literal holds one.
FRAME = "\0"
RESERVED = {"df", "pd", "np", "row", "rows", "solution", *keyword.kwlist, *vars(builtins)}


class Untranslatable(Exception):
    """No rule covers this SQL on this table."""


class Kind(Enum):
    NUMBER = auto()
    TEXT = auto()
    DATE = auto()
    YES_NO = auto()
    POSITION = auto()


@dataclass(frozen=True)
class Term:
    """An expression, with the words for it in a plan."""

    code: str
    words: str
    kind: Kind = Kind.NUMBER
    # For a value looked up in the table: what was read, and in which row.
    subject: str = ""
    owner: str = ""
    # Ends in an operator, so needs brackets as an operand.
    loose: bool = False

    @property
    def operand(self) -> str:
        return f"({self.code})" if self.loose else self.code

    @property
    def label(self) -> str | None:
        """The quoted name, if this is just a column."""
        found = re.fullmatch(rf"""{FRAME}\[('[^']*'|"[^"]*")\]""", self.code)
        return found[1] if found else None

    def on(self, frame: str) -> str:
        return self.operand.replace(FRAME, frame)

    def on_row(self, row: str) -> str:
        if self.kind is Kind.POSITION:
            return f"{row}.name"
        code = self.code.removesuffix(".explode()").replace(".str[", "[")
        return code.replace(".str.", ".").replace(".dt.", ".").replace(FRAME, row)

    def within(self, mask: str) -> str:
        if self.kind is Kind.POSITION:
            return f"df.index[{mask}]"
        return self.operand.replace(f"{FRAME}[", f"df.loc[{mask}, ")

    def then(self, calls: str, kind: Kind = Kind.TEXT) -> "Term":
        return replace(self, code=self.operand + calls, kind=kind, loose=False)


POSITION = Term(f"{FRAME}.index", "position", Kind.POSITION)


class Script:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.names: set[str] = set()

    def step(self, tag: str, comment: str, target: str, code: str) -> str:
        self.lines += [f"# {tag}: {one_line(comment)}", f"{target} = {code}"]
        return target

    def name(self, *wishes: str) -> str:
        """The first of `wishes` that makes a short, unused variable name."""
        for wish in wishes:
            name = wish.lower().rstrip(".").replace(" ", "_")
            is_plain = re.fullmatch(r"[a-z]{3,12}(_[a-z]{2,10})?", name)
            if is_plain and name not in RESERVED and name not in self.names:
                self.names.add(name)
                return name
        raise Untranslatable("more values than good names")

    def finish(self, plan: str, result: str) -> str:
        lines = [f"# PLAN: {one_line(plan).removesuffix('.')}.", *self.lines, "# ANSWER", f"return {result}"]
        return "def solution(df):\n" + "".join(f"    {line}\n" for line in lines)


def one_line(text: str) -> str:
    return " ".join(text.split())
