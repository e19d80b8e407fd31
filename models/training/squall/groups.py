"""Queries with GROUP BY."""

from sqlglot import exp

from .conditions import SIZE_WORDS
from .queries import Translator
from .script import Term, Untranslatable
from .sql import AGGREGATES, COMPARISONS, Node, clause, limit, literal, sole

NAMES = {"sum": "totals", "mean": "means", "max": "highs", "min": "lows"}


def grouped(translator: Translator, query: exp.Select, counted: bool = False) -> tuple[str, str]:
    """The plan and the result. `counted` asks for the number of groups in place of their names."""
    group, order, having = sole(query, "group"), sole(query, "order"), clause(query, "having")
    field = translator.field(group) if group else None
    ranking = order or having
    if not field or not ranking or (order and having) or len(query.expressions) != 1:
        raise Untranslatable("groups that are neither ranked nor filtered")
    output = query.expressions[0]
    shown = translator.field(output)
    is_size = isinstance(output, exp.AggFunc) and type(output) is type(ranking.this)
    if not (counted or is_size or (shown and shown.column is field.column)):
        raise Untranslatable("a column other than the groups' key")

    rows, key = translator.filtered(query), field.key()
    name, words = per_group(translator, ranking.this, key, rows.name)
    if having:
        bar, mask = threshold(having, name, words)
        if counted or is_size:
            return f"Count {key.words} with {bar}{rows.among}", f"[({mask}).sum()]"
        return f"List {key.words} with {bar}{rows.among}", f"list({name}[{mask}].index)"

    is_top, count = bool(ranking.args.get("desc")), limit(query)
    if counted or not count:
        raise Untranslatable("ranked groups without a limit")
    if count > 1:
        plan = f"{'Top' if is_top else 'Bottom'} {count} {key.words} by {words}{rows.words}"
        return plan, f"list({name}.{'nlargest' if is_top else 'nsmallest'}({count}).index)"
    end, word = ("max", "highest") if is_top else ("min", "lowest")
    if is_size:
        return f"{word.capitalize()} {words} per {key.words}{rows.words}", f"[{name}.{end}()]"
    plan = f"{key.words} with {word} {words}"
    if words == "row count":
        plan = f"{'Most' if is_top else 'Least'} common {key.words}"
    return plan + rows.among, f"[{name}.idx{end}()]"


def per_group(translator: Translator, node: Node, key: Term, frame: str) -> tuple[str, str]:
    """The variable that holds each group's statistic, and the words for that."""
    is_distinct = isinstance(node.this, exp.Distinct)
    if isinstance(node, exp.Count) and not is_distinct:
        code = f"{key.on(frame)}.value_counts()"
        return translator.script.step("GROUP", f"rows per {key.words}", "counts", code), "row count"
    if key.code.endswith(".explode()") or not (isinstance(node, exp.Count) or type(node) in AGGREGATES):
        raise Untranslatable("a statistic that can't be grouped")
    method, word = AGGREGATES.get(type(node), ("nunique", "distinct"))
    term = translator.series(node.this.expressions[0] if is_distinct else node.this, is_distinct)
    if term.label:
        code = f"{frame}.groupby({key.label or key.on(frame)})[{term.label}].{method}()"
    else:
        code = f"{term.on(frame)}.groupby({key.on(frame)}).{method}()"
    name = translator.script.step("GROUP", f"{word} per {key.words}", NAMES.get(method, "counts"), code)
    return name, f"{word} {term.words}"


def threshold(having: Node, name: str, words: str) -> tuple[str, str]:
    """The words and the mask for a HAVING clause."""
    sign = COMPARISONS.get(type(having))
    if sign and (text := literal(having.expression)) and text.isdigit():
        return f"{words} {SIZE_WORDS[sign]} {text}", f"{name} {sign} {text}"
    inner = having.expression.this if isinstance(having.expression, exp.Subquery) else None
    if (
        sign == "=="
        and isinstance(inner, exp.Select)
        and sole(inner, "group")
        and (order := sole(inner, "order"))
    ):
        end, word = ("max", "highest") if order.args.get("desc") else ("min", "lowest")
        return f"the {word} {words}", f"{name} == {name}.{end}()"
    raise Untranslatable("a condition on groups")
