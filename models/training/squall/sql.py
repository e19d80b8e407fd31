"""Reading SQUALL's dialect of SQL."""

import re
from typing import TypeAlias

import sqlglot
from sqlglot import exp

from .script import Untranslatable

Node: TypeAlias = exp.Expr

COMPARISONS: dict[type[Node], str] = {
    exp.EQ: "==",
    exp.NEQ: "!=",
    exp.GT: ">",
    exp.LT: "<",
    exp.GTE: ">=",
    exp.LTE: "<=",
}
OPERATORS: dict[type[Node], tuple[str, str]] = {
    exp.Add: ("+", "plus"),
    exp.Sub: ("-", "minus"),
    exp.Div: ("/", "divided by"),
}
# The pandas method and its word in a plan.
AGGREGATES: dict[type[Node], tuple[str, str]] = {
    exp.Sum: ("sum", "total"),
    exp.Avg: ("mean", "mean"),
    exp.Max: ("max", "highest"),
    exp.Min: ("min", "lowest"),
}


def parse(sql: str) -> exp.Select:
    try:
        query = sqlglot.parse_one(sql.replace("\\'", "''"), read="sqlite")
    except sqlglot.errors.SqlglotError as error:
        raise Untranslatable("invalid SQL") from error
    if not isinstance(query, exp.Select):
        raise Untranslatable("a set operation")
    if "present_ref" in sql:
        raise Untranslatable("an answer that changes with today's date")
    return query


def clause(query: exp.Select, name: str) -> Node | None:
    """The expression in a WHERE, HAVING or FROM clause."""
    found = query.args.get(name)
    return found.this if found else None


def sole(query: exp.Select, name: str) -> Node | None:
    """The one key of an ORDER BY or GROUP BY clause."""
    keys: list[Node] = query.args[name].expressions if query.args.get(name) else []
    if len(keys) > 1:
        raise Untranslatable("several keys")
    return keys[0] if keys else None


def limit(query: exp.Select) -> int | None:
    if query.args.get("offset"):
        raise Untranslatable("an offset")
    return int(query.args["limit"].expression.name) if query.args.get("limit") else None


def conjuncts(node: Node) -> list[Node]:
    node = node.unnest()
    return [*conjuncts(node.this), *conjuncts(node.expression)] if isinstance(node, exp.And) else [node]


def literal(node: Node) -> str | None:
    """A constant's text. SQUALL leaves some words unquoted, or in double quotes."""
    if isinstance(node, exp.Neg) and isinstance(node.this, exp.Literal):
        return f"-{node.this.name}"
    is_word = isinstance(node, exp.Column) and not re.fullmatch(r"id|agg|c\d+(_\w+)?", node.name)
    return node.name if is_word or isinstance(node, exp.Literal) else None


def own(node: Node, *kinds: type[Node]) -> list[Node]:
    """The nodes of these kinds that are not inside a subquery."""
    inside = node.walk(prune=lambda inner: isinstance(inner, exp.Subquery))
    return [inner for inner in inside if isinstance(inner, kinds)]
