"""A WHERE clause as one mask over `df`."""

from typing import TYPE_CHECKING

from sqlglot import exp

from .cells import Test, constant, is_missing, one_of
from .script import FRAME, Kind, Term, Untranslatable
from .sql import COMPARISONS, Node, conjuncts, literal

if TYPE_CHECKING:
    from .queries import Translator

SIZE_WORDS = {
    ">": "above",
    "<": "below",
    ">=": "at least",
    "<=": "at most",
    "==": "equal to",
    "!=": "other than",
}
TIME_WORDS = {**SIZE_WORDS, ">": "after", "<": "before", ">=": "from", "<=": "up to"}
# For a step's comment, when the other side was looked up by the step before.
RELATIVE = {">": "higher", "<": "lower", ">=": "no lower", "<=": "no higher", "==": "same", "!=": "another"}
RELATIVE_TIME = {**RELATIVE, ">": "later", "<": "earlier", ">=": "no earlier", "<=": "no later"}


def condition(translator: "Translator", node: Node) -> Test:
    nodes = conjuncts(node)
    tests = []
    while nodes:
        first = nodes.pop(0)
        upper = next((other for other in nodes if is_range(first, other)), None)
        if upper and (test := between(translator, first, upper)):
            nodes.remove(upper)
            tests.append(test)
        else:
            tests.append(single(translator, first))
    return joined(tests, " & ", " and ", ", ")


def joined(tests: list[Test], operator: str, word: str, brief_word: str) -> Test:
    if len(tests) == 1:
        return tests[0]
    code = operator.join(test.operand for test in tests)
    words, brief = word.join(test.words for test in tests), brief_word.join(test.brief for test in tests)
    return Test(code, words, brief, link=tests[0].link)


def is_range(lower: Node, upper: Node) -> bool:
    is_pair = isinstance(lower, exp.GTE) and isinstance(upper, exp.LTE) and lower.this == upper.this
    return is_pair and all(literal(bound.expression) is not None for bound in (lower, upper))


def between(translator: "Translator", lower: Node, upper: Node) -> Test | None:
    term = translator.series(lower.this)
    if term.kind is Kind.POSITION:
        return None
    low, high = (constant(term, literal(bound.expression) or "") for bound in (lower, upper))
    words = f"{term.words} {low.words} to {high.words}"
    return Test(f"{term.on('df')}.between({low.code}, {high.code})", words, words, loose=False)


def single(translator: "Translator", node: Node) -> Test:
    if isinstance(node, exp.Or):
        return joined(
            [condition(translator, side) for side in (node.this, node.expression)], " | ", " or ", " or "
        )
    negated = isinstance(node, exp.Not)
    node = node.this.unnest() if negated else node
    field = translator.field(node.this) if isinstance(node.this, exp.Column) else None
    if field and isinstance(node, exp.Is):
        return is_missing(field, negated)
    if field and isinstance(node, exp.In | exp.EQ | exp.NEQ):
        options = node.expressions if isinstance(node, exp.In) else [node.expression]
        literals = [text for option in options if (text := literal(option)) is not None]
        if literals and len(literals) == len(options):
            return one_of(field, literals, negated != isinstance(node, exp.NEQ))
    if negated or type(node) not in COMPARISONS:
        raise Untranslatable(f"the condition {node.key}")
    return comparison(translator, node)


def comparison(translator: "Translator", node: Node) -> Test:
    sign = COMPARISONS[type(node)]
    is_equality = sign in ("==", "!=") and not isinstance(node.expression, exp.Add | exp.Sub)
    left = translator.series(node.this, is_equality)
    if FRAME not in left.code:
        raise Untranslatable("a condition that starts with a value")
    text = literal(node.expression)
    if text is not None and left.kind is Kind.POSITION:
        return among_first(node, sign, text)
    right = constant(left, text) if text is not None else translator.term(node.expression, is_equality)
    if left.kind is not right.kind:
        raise Untranslatable("a comparison of unlike things")
    code = f"{left.code} {sign} {right.code}".replace(FRAME, "df")
    in_time = is_time(left)
    relation = (TIME_WORDS if in_time else SIZE_WORDS)[sign]
    words = f"{left.words} {relation} {right.words}"
    if right.subject != left.words:
        return Test(code, words, words)
    relative = (RELATIVE_TIME if in_time else RELATIVE)[sign]
    if left.kind is Kind.POSITION and not right.loose:
        return Test(code, f"those {relation} {right.owner}", f"{relative} rows", link="for")
    if right.loose:
        offset = right.words.removeprefix(f"{right.subject} of ")
        return Test(
            code, f"{left.words} {relation} that of {offset}", offset_words(node.expression, left) or words
        )
    if not right.owner:
        return Test(code, right.words, right.words) if sign == "==" else Test(code, words, words)
    brief = f"{relative} {left.words}"
    return Test(code, f"{brief} {'as' if sign == '==' else 'than'} {right.owner}", brief)


def offset_words(node: Node, term: Term) -> str | None:
    if isinstance(node, exp.Add | exp.Sub) and literal(node.expression) == "1":
        return f"{'next' if isinstance(node, exp.Add) else 'previous'} {term.words}"
    return None


def among_first(node: Node, sign: str, text: str) -> Test:
    """SQUALL numbers rows from 1."""
    if node.this.name != "id" or not text.isdigit() or sign in ("==", "!="):
        raise Untranslatable("a position compared with a value")
    count = int(text) - (sign in ("<", ">="))
    words = f"the first {count} rows" if "<" in sign else f"rows after the first {count}"
    return Test(
        f"df.index {'<' if '<' in sign else '>='} {count}", words, words.removeprefix("the "), link="for"
    )


def is_time(term: Term) -> bool:
    is_calendar = any(word in term.words.lower().split() for word in ("year", "season", "date"))
    return term.kind in (Kind.DATE, Kind.POSITION) or is_calendar
