"""A whole query as a program: what it returns, and the plan that says so."""

import re

from sqlglot import exp

from .conditions import SIZE_WORDS, TIME_WORDS, is_time
from .groups import grouped
from .queries import Translator, after, extreme
from .script import FRAME, Kind, Term, Untranslatable
from .sql import COMPARISONS, Node, clause, limit, own, parse, sole
from .tables import Column

# Questions that offer two words want one of them back. The word for the greater value comes first.
CHOICES = [
    ("more", "less"),
    ("more", "fewer"),
    ("above", "below"),
    ("after", "before"),
    ("higher", "lower"),
    ("greater", "less"),
    ("larger", "smaller"),
    ("longer", "shorter"),
    ("taller", "shorter"),
    ("over", "under"),
]
ASKS_FOR_ONE = re.compile(r"\b(name|list|tell me|give me|what is|what's|who is|which is) (an?|one|another)\b")


def translate(sql: str, columns: list[Column], question: str, gold: list[str]) -> str:
    """`gold` only settles the result's form, such as a whole cell or a part of it."""
    query, translator = as_asked(parse(sql), question), Translator(columns)
    source, output = clause(query, "from_"), query.expressions[0]
    if isinstance(source, exp.Subquery):
        if (
            not isinstance(output, exp.Count)
            or clause(query, "where")
            or not isinstance(source.this, exp.Select)
        ):
            raise Untranslatable("a query on a subquery")
        plan, result = grouped(translator, source.this, counted=True)
    elif sole(query, "group"):
        plan, result = grouped(translator, query)
    elif own(output, exp.AggFunc) or not own(output, exp.Column):
        plan, result = single_value(translator, query, question)
    else:
        plan, result = from_rows(translator, query, question, gold)
    starts_with_column = any(plan.startswith(column.name) for column in columns)
    return translator.script.finish(plan if starts_with_column else plan[0].upper() + plan[1:], result)


def as_asked(query: exp.Select, question: str) -> exp.Select:
    """The SQL omits DISTINCT and ABS where its own table needs neither, but the next table may."""
    output = query.expressions[0]
    counts_column = isinstance(output, exp.Count) and isinstance(output.this, exp.Column)
    if counts_column and re.search(r"\b(different|distinct|unique)\b", question) and not sole(query, "group"):
        output.set("this", exp.Distinct(expressions=[output.this]))
    is_between_rows = isinstance(output, exp.Sub) and len(own(output, exp.Subquery)) == 2
    if is_between_rows and "difference" in question and not output.find(exp.Max, exp.Min, exp.Order):
        query.set("expressions", [exp.Abs(this=output)])
    return query


def single_value(translator: Translator, query: exp.Select, question: str) -> tuple[str, str]:
    output = query.expressions[0]
    if not output.find(exp.Column, exp.Star):
        raise Untranslatable("an answer that ignores the table")
    rows = translator.filtered(query)
    if len(own(output, exp.Subquery)) > 1:
        translator.wishes = ["first", "second", "third", "fourth"]
    if type(output) in COMPARISONS:
        term = verdict(translator, output, rows.name, question)
        return term.words + rows.words, f"[{term.code}]"
    terms = [translator.term(node, True, rows.name) for node in query.expressions]
    if any(FRAME in term.code or term.kind is Kind.POSITION for term in terms):
        raise Untranslatable("a statistic beside a column")
    plan = re.sub(r"^count of (?!.* minus )", "count ", listed(terms))
    return plan + rows.words, f"[{', '.join(term.code for term in terms)}]"


def verdict(translator: Translator, node: Node, frame: str, question: str) -> Term:
    sign = COMPARISONS[type(node)]
    left, right = (
        translator.term(side, sign in ("==", "!="), frame) for side in (node.this, node.expression)
    )
    if left.kind is not right.kind:
        raise Untranslatable("a comparison of unlike things")
    code = f"{left.code} {sign} {right.code}"
    relation = (TIME_WORDS if is_time(left) and len(sign) == 1 else SIZE_WORDS)[sign]
    asked = set(re.findall(r"\w+", question))
    for high, low in CHOICES:
        if {high, low} <= asked and sign not in ("==", "!="):
            # To be listed or ranked above another is to have the smaller number.
            is_rank = bool(re.match(r"(?i)pos|rank|place", left.words))
            is_high = (">" in sign) != (is_rank and high in ("above", "higher"))
            yes, no = (high, low) if is_high else (low, high)
            code = f"{yes!r} if {code} else {no!r}"
            break
    return Term(code, f"Whether {left.words} is {relation} {after(left, right)}")


def from_rows(translator: Translator, query: exp.Select, question: str, gold: list[str]) -> tuple[str, str]:
    terms = [shown(translator, node, question, gold) for node in query.expressions]
    what, term = listed(terms), terms[0]
    if row := translator.row(query, "row"):
        values = ", ".join(term.on_row(row.name) for term in terms)
        return what + row.words, values if term.code.endswith(".explode()") else f"[{values}]"

    rows, order, count = translator.filtered(query), sole(query, "order"), limit(query)
    frame, words = rows.name, rows.words
    if count:
        key = translator.series(order.this) if order else None
        is_top = bool(order and order.args.get("desc"))
        if key and key.label and key.kind is not Kind.TEXT:
            call, which = "nlargest" if is_top else "nsmallest", f"{count} {extreme(key, is_top)} {key.words}"
            translator.script.step("SORT", which, "rows", f"{frame}.{call}({count}, {key.label})")
        elif not key or key.kind is Kind.POSITION:
            call, which = ("tail", f"last {count} rows") if is_top else ("head", f"first {count} rows")
            translator.script.step("SELECT", which, "rows", f"{frame}.{call}({count})")
        else:
            raise Untranslatable("several rows ranked by a parsed column")
        frame, words = "rows", f" of the {which}{words}"
    if len(terms) > 1:
        return what + words, f"[{', '.join(f'{term.on(frame)}.iloc[0]' for term in terms)}]"
    if ASKS_FOR_ONE.search(question) and len(gold) == 1:
        return f"One {what}{words}", f"[{term.on(frame)}.iloc[0]]"
    if query.args.get("distinct"):
        return f"Distinct {what}{words}", f"list({term.on(frame)}.unique())"
    return what + words, f"list({term.code.replace(FRAME, frame)})"


def shown(translator: Translator, node: Node, question: str, gold: list[str]) -> Term:
    if type(node) in COMPARISONS:
        return verdict(translator, node, "df", question)
    field = translator.field(node)
    term = field.shown(gold) if field else translator.term(node)
    if term.kind is Kind.POSITION or f"{FRAME}.index" in term.code:
        raise Untranslatable("a row's number as the answer")
    return term


def listed(terms: list[Term]) -> str:
    return " and ".join(term.words for term in terms)
