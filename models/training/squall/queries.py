"""The steps that filter rows, pick one, and look values up."""

from dataclasses import dataclass, replace

from sqlglot import exp

from .cells import Test, constant
from .conditions import condition, is_time
from .fields import Field, field
from .script import FRAME, POSITION, Kind, Script, Term, Untranslatable
from .sql import AGGREGATES, OPERATORS, Node, clause, limit, literal, own, sole
from .tables import Column

DERIVED_NAMES: dict[type[Node], str] = {exp.Add: "combined", exp.Div: "ratio", exp.Abs: "gap"}


@dataclass(frozen=True)
class Rows:
    """A variable that holds rows, and the words that say which, to follow the thing read from them."""

    name: str
    words: str = ""
    brief: str = ""

    @property
    def among(self) -> str:
        """The words, to follow a ranking that has its own "with"."""
        return f" among rows{self.words}" if self.words.startswith(" with ") else self.words


class Translator:
    def __init__(self, columns: list[Column]) -> None:
        self.columns = columns
        self.script = Script()
        # Names for the next values looked up, where their columns' names would not tell them apart.
        self.wishes: list[str] = []
        self.derived: dict[str, Term] = {}

    def field(self, node: Node) -> Field | None:
        return field(node.name, self.columns) if isinstance(node, exp.Column) else None

    def term(self, node: Node, as_is: bool = False, frame: str = "df") -> Term:
        """`as_is` leaves text unparsed. Aggregates are taken over `frame`."""
        node = node.this if isinstance(node, exp.Paren) else node
        if isinstance(node, exp.Subquery):
            return self.lookup(node.this, as_is)
        if found := self.field(node):
            return found.value() if as_is else found.measure()
        if isinstance(node, exp.Column) and node.name == "id":
            return POSITION
        if isinstance(node, exp.Literal) and node.is_number:
            return Term(node.name, node.name)
        if isinstance(node, exp.Count) or type(node) in AGGREGATES:
            return self.aggregate(node, frame)
        if isinstance(node, exp.Length) and (found := self.field(node.this)) and found.column.cells:
            return replace(
                found.whole.then(".str.len()", Kind.NUMBER), words=f"length of {found.column.name}"
            )
        if isinstance(node, exp.Anonymous) and node.name == "julianday":
            return self.term(node.expressions[0], frame=frame)
        if isinstance(node, exp.Abs):
            inner = self.term(node.this, frame=frame)
            return Term(f"abs({inner.code})", "gap between " + inner.words.replace(" minus ", " and ", 1))
        if type(node) in OPERATORS:
            return self.arithmetic(node, frame)
        raise Untranslatable(f"the expression {node.key}")

    def arithmetic(self, node: Node, frame: str) -> Term:
        sign, word = OPERATORS[type(node)]
        left, right = self.term(node.this, frame=frame), self.term(node.expression, frame=frame)
        if left.code == right.code:
            raise Untranslatable("two parts of a cell that can't be told apart")
        words = f"{left.words} {word} {after(left, right)}"
        if left.kind is right.kind is Kind.DATE and sign == "-":
            days = ".dt.days" if FRAME in left.code + right.code else ".days"
            return Term(f"({left.code} - {right.code}){days}", f"{words} in days")
        if not {left.kind, right.kind} <= {Kind.NUMBER, Kind.POSITION}:
            raise Untranslatable("arithmetic on text or dates")
        code = f"{left.operand if sign == '/' else left.code} {sign} {right.operand}"
        if literal(node.expression) is not None:
            return replace(left, code=code, words=words, loose=True)
        return Term(code, words, loose=True)

    def series(self, node: Node, as_is: bool = False) -> Term:
        """Like `term`, but arithmetic on several columns becomes a column of its own."""
        term = self.term(node, as_is)
        if term.code.count(FRAME) < 2:
            return term
        if term.code not in self.derived:
            wish = DERIVED_NAMES.get(type(node), "difference")
            taken = {column.name for column in self.columns}
            name = self.script.name(*(name for name in (wish, "margin") if name not in taken))
            self.script.step("COMPUTE", name, f"df[{name!r}]", term.code.replace(FRAME, "df"))
            self.derived[term.code] = Term(f"{FRAME}[{name!r}]", term.words)
        return self.derived[term.code]

    def aggregate(self, node: Node, frame: str) -> Term:
        """`frame` is a variable, or `df[mask]`."""

        def read(term: Term) -> str:
            return term.within(frame[3:-1]) if frame.startswith("df[") else term.on(frame)

        if isinstance(node.this, exp.Distinct):
            found = self.field(node.this.expressions[0])
            if not found or not isinstance(node, exp.Count):
                raise Untranslatable("distinct values of an expression")
            return Term(f"{read(found.key())}.nunique()", f"count of distinct {found.key().words}")
        if isinstance(node, exp.Count):
            found = self.field(node.this)
            if found and found.last == "list" and found.key() != found.whole:
                return Term(f"{read(found.key())}.count()", f"count of {found.column.name} items")
            if found and found.column.has_gaps and frame == "df":
                return Term(f"{read(found.whole)}.count()", f"count of {found.column.name} values")
            return Term(f"len({frame})", "count of rows")
        method, word = AGGREGATES[type(node)]
        term = self.series(node.this)
        if term.kind is Kind.TEXT or (term.kind is not Kind.NUMBER and method in ("sum", "mean")):
            raise Untranslatable("a statistic of text")
        word = extreme(term, method == "max") if method in ("max", "min") else word
        word = "sum of" if term.words.lower().startswith(word) and method == "sum" else word
        kind = Kind.NUMBER if term.kind is Kind.YES_NO else term.kind
        return Term(f"{read(term)}.{method}()", f"{word} {term.words}", kind, subject=term.words)

    def test(self, query: exp.Select) -> Test | None:
        where = clause(query, "where")
        return condition(self, where) if where else None

    def filtered(self, query: exp.Select) -> Rows:
        # Derived columns must exist before rows are taken from the frame.
        for part in (*query.expressions, *filter(None, [sole(query, "order")])):
            for node in own(part, exp.Ordered, *AGGREGATES):
                if not own(node.this, exp.AggFunc):
                    self.series(node.this)
        test = self.test(query)
        if not test:
            return Rows("df")
        self.script.step("FILTER", test.comment, "rows", f"df[{test.code}]")
        return Rows("rows", f" {test.link} {test.words}", test.brief)

    def row(self, query: exp.Select, name: str) -> Rows | None:
        """The one row that the query picks by position or by order, if it does."""
        where, order = clause(query, "where"), sole(query, "order")
        if isinstance(where, exp.EQ) and where.this.name == "id":
            return self.positioned(where.expression, name)
        if limit(query) != 1:
            return None
        rows = self.filtered(query)
        term = self.series(order.this) if order else POSITION
        is_last = bool(order and order.args.get("desc"))
        word, place = extreme(term, is_last), -1 if is_last else 0
        if term.kind is Kind.POSITION:
            self.script.step("SELECT", f"{word} row", name, f"{rows.name}.iloc[{place}]")
            return Rows(name, f" in the {word} row{rows.words}", f"the {word} {rows.brief or 'row'}")
        if term.kind is Kind.TEXT:
            code = f"{rows.name}.sort_values({term.label}).iloc[{place}]"
        else:
            code = f"{rows.name}.loc[{term.on(rows.name)}.{'idxmax' if is_last else 'idxmin'}()]"
        words = f"{word} {term.words}"
        self.script.step("SORT", f"{word} {short(term)}", name, code)
        return Rows(
            name,
            f" with {words}{rows.among}",
            f"{rows.brief} at its {words}" if rows.brief else f"the {words}",
        )

    def positioned(self, node: Node, name: str) -> Rows:
        if (text := literal(node)) and text.isdigit():
            words = "first row" if text == "1" else f"row {text}"
            self.script.step("SELECT", words, name, f"df.iloc[{int(text) - 1}]")
            return Rows(name, f" in {'the ' * (text == '1')}{words}", words)
        position = self.term(node)
        if position.kind is not Kind.POSITION:
            raise Untranslatable("a row picked by a value")
        side, comment = ("after", "next row") if isinstance(node, exp.Add) else ("before", "previous row")
        words = f"the row {side} {position.owner}"
        if not position.loose:
            words, comment = f"the row of {position.owner or position.words}", "that row"
        elif (distance := literal(node.expression)) != "1":
            words, comment = f"the row {distance} {side} {position.owner}", f"{distance} rows {side}"
        self.script.step("SELECT", comment, name, f"df.loc[{position.code}]")
        return Rows(name, f" in {words}", words)

    def lookup(self, query: Node, as_is: bool) -> Term:
        """A subquery's single value."""
        if not isinstance(query, exp.Select) or len(query.expressions) != 1 or sole(query, "group"):
            raise Untranslatable("a subquery that is not one value")
        wishes = [self.wishes.pop(0)] if self.wishes else []
        output = query.expressions[0]
        if own(output, exp.AggFunc):
            return self.summary(query, wishes)
        term = self.series(output, as_is)
        where = clause(query, "where")
        if sole(query, "order") or (isinstance(where, exp.EQ) and where.this.name == "id"):
            row = self.row(query, self.script.name(*wishes, "reference", "other"))
            if not row:
                raise Untranslatable("a subquery of several rows")
            code = term.on_row(row.name)
            return Term(code, term.words + row.words, term.kind, term.words, row.brief, term.loose)
        if isinstance(where, exp.EQ) and term.label and term.kind is not Kind.TEXT:
            tested, text = self.field(where.this), literal(where.expression)
            if tested and text and tested.value() == term:  # The date of the row with this date.
                return constant(term, text)
        test = self.test(query)
        if not test or FRAME not in term.code:
            raise Untranslatable("a subquery that names no row")
        name = self.script.name(*wishes, term.words, "value", "other")
        first = "[0]" if term.kind is Kind.POSITION else ".iloc[0]"
        self.script.step("SELECT", test.comment, name, term.within(test.code) + first)
        return Term(name, f"{term.words} of {test.brief}", term.kind, term.words, test.brief)

    def summary(self, query: exp.Select, wishes: list[str]) -> Term:
        output = query.expressions[0]
        if not isinstance(output, exp.AggFunc):
            raise Untranslatable("arithmetic on a subquery's statistics")
        test = self.test(query)
        term = self.aggregate(output, f"df[{test.code}]" if test else "df")
        name = self.script.name(*wishes, term.words.split()[0], "other")
        self.script.step("AGGREGATE", test.comment if test else term.words, name, term.code)
        if not test:
            return replace(term, code=name)
        owner = f"the {term.words} for {test.brief}"
        return replace(term, code=name, words=f"{term.words} {test.link} {test.words}", owner=owner)


def after(left: Term, right: Term) -> str:
    """The words for `right`, not repeating what `left` has said."""
    for link, short_form in ((" for ", "that for "), (" with ", "that with "), (" of ", "that of ")):
        start = left.words.rpartition(link)[0] + link
        if start != link and right.words.startswith(start):
            return short_form + right.words.removeprefix(start)
    return right.words


def extreme(term: Term, is_top: bool) -> str:
    if term.kind in (Kind.POSITION, Kind.TEXT):
        return "last" if is_top else "first"
    if is_time(term):
        return "latest" if is_top else "earliest"
    return "highest" if is_top else "lowest"


def short(term: Term) -> str:
    """A derived column goes by its name in a comment, and by its formula in the plan."""
    return term.label[1:-1] if term.label else term.words
