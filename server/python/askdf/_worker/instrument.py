"""Rewrites `solution` so that the tracer sees each value as it is computed.

An expression `e` becomes `hooks.see(n, e)`, which gives `e` back. The program's own operations still run
in its own frame and order, so its result and the lines in its errors are unchanged. Loops, lambdas and
comprehensions are not entered: they stay fast, and what they compute is untraced.
"""

import ast
from dataclasses import dataclass, field
from typing import Any, Literal

HOOKS = "_askdf_"

Kind = Literal["name", "constant", "attribute", "item", "method", "call", "operator", "collection", "opaque"]


@dataclass
class Node:
    """One expression. Its parts are given by their numbers; a method's or an item's owner is the first."""

    kind: Kind
    name: str = ""
    parts: list[int] = field(default_factory=list)
    keywords: dict[str, int] = field(default_factory=dict)


def instrument(module: ast.Module, steps: list[range]) -> list[Node]:
    """Changes the tree in place. `steps` holds each step's 0-based lines."""
    rewriter = Rewriter(steps)
    for function in module.body:
        if isinstance(function, ast.FunctionDef) and function.name == "solution":
            parameters = [*function.args.posonlyargs, *function.args.args]
            opening = [_statement(_hook("enter", parameter.arg), function) for parameter in parameters[:1]]
            function.body = opening + rewriter.body(function.body)
    ast.fix_missing_locations(module)
    return rewriter.nodes


class Rewriter:
    def __init__(self, steps: list[range]) -> None:
        self.steps = steps
        self.nodes: list[Node] = []

    def body(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """The function's statements, with each step recorded after its last one."""
        steps = [self.step_of(statement) for statement in statements]
        rewritten: list[ast.stmt] = []
        subject = None
        for statement, step, following in zip(statements, steps, [*steps[1:], -1], strict=True):
            subject = _subject(statement) or subject
            rewritten += self.statement(statement)
            if step != following:
                if step is not None and subject:
                    rewritten.append(_statement(_hook("record", step, subject), statement))
                subject = None
        return rewritten

    def step_of(self, statement: ast.stmt) -> int | None:
        return next((at for at, lines in enumerate(self.steps) if statement.lineno - 1 in lines), None)

    def statement(self, statement: ast.stmt) -> list[ast.stmt]:
        after: ast.expr
        match statement:
            case ast.Return(value=ast.expr() as value):
                statement.value = _hook("leave", self.step_of(statement), self.expression(value))
                return [statement]
            case ast.If():
                statement.body = [new for old in statement.body for new in self.statement(old)]
                statement.orelse = [new for old in statement.orelse for new in self.statement(old)]
                return [_statement(_forget(statement.test), statement), statement]
            case ast.Assign(targets=[ast.Name(id=name)]):
                statement.value = self.expression(statement.value)
                after = _hook("bind", name)
            case ast.Assign(targets=[ast.Subscript(value=ast.Name(id=name))]):
                statement.value = self.expression(statement.value)
                after = _hook("store", name)
            case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id=name))) as call):
                statement.value = self.expression(call)
                after = _hook("changed", name)
            case _:
                after = _forget(statement)
        return [statement, _statement(after, statement)]

    def expression(self, expression: ast.expr) -> ast.expr:
        node = Node("opaque")

        def part(child: ast.expr) -> ast.expr:
            rewritten = self.expression(child)
            node.parts.append(len(self.nodes) - 1)
            return rewritten

        match expression:
            case ast.Name():
                node.kind, node.name = "name", expression.id
            case ast.Constant():
                node.kind = "constant"
            case ast.Attribute():
                node.kind, node.name = "attribute", expression.attr
                expression.value = part(expression.value)
            case ast.Subscript():
                node.kind = "item"
                expression.value, expression.slice = part(expression.value), part(expression.slice)
            case ast.Slice():
                node.kind = "collection"
                bounds = (expression.lower, expression.upper, expression.step)
                expression = _hook("slice", *(bound and part(bound) for bound in bounds))
            case ast.Call(func=ast.Name() | ast.Attribute() as function) if _is_plain(expression):
                if isinstance(function, ast.Attribute):
                    node.kind, node.name = "method", function.attr
                    function.value = part(function.value)
                else:
                    node.kind, node.name = "call", function.id
                expression.args = [part(argument) for argument in expression.args]
                for keyword in expression.keywords:
                    keyword.value = part(keyword.value)
                    node.keywords[str(keyword.arg)] = node.parts.pop()
            case ast.BinOp():
                node.kind = "operator"
                expression.left, expression.right = part(expression.left), part(expression.right)
            case ast.UnaryOp():
                node.kind = "operator"
                expression.operand = part(expression.operand)
            case ast.Compare():
                node.kind = "operator"
                expression.left = part(expression.left)
                expression.comparators = [part(other) for other in expression.comparators]
            case ast.BoolOp():
                node.kind = "operator"
                expression.values = [part(value) for value in expression.values]
            case ast.IfExp():
                node.kind = "operator"
                expression.test = part(expression.test)
                expression.body, expression.orelse = part(expression.body), part(expression.orelse)
            case ast.List() | ast.Tuple() | ast.Set() if not any(map(_is_starred, expression.elts)):
                node.kind = "collection"
                expression.elts = [part(element) for element in expression.elts]
            case ast.Dict() if None not in expression.keys:
                node.kind = "collection"
                expression.values = [part(value) for value in expression.values]
        self.nodes.append(node)
        seen = _hook("see", len(self.nodes) - 1, expression)
        return ast.copy_location(seen, expression) if hasattr(expression, "lineno") else seen


def _subject(statement: ast.stmt) -> str | None:
    """The variable that a statement sets or changes; in a block, the last such."""
    target: ast.expr | None = None
    match statement:
        case ast.Assign(targets=[*_, target]) | ast.AugAssign(target=target) | ast.AnnAssign(target=target):
            pass
        case ast.Expr(value=ast.Call(func=ast.Attribute() as target)):
            pass
        case ast.If() | ast.For() | ast.While() | ast.With() | ast.Try():
            return next(filter(None, map(_subject, reversed(statement.body))), None)
    if isinstance(target, ast.Tuple) and target.elts:
        target = target.elts[-1]
    while isinstance(target, ast.Subscript | ast.Attribute):
        target = target.value
    return target.id if isinstance(target, ast.Name) else None


def _is_plain(call: ast.Call) -> bool:
    return not any(map(_is_starred, call.args)) and all(keyword.arg for keyword in call.keywords)


def _is_starred(expression: ast.expr) -> bool:
    return isinstance(expression, ast.Starred)


def _forget(code: ast.AST) -> ast.expr:
    names = [node for node in ast.walk(code) if isinstance(node, ast.Name)]
    assigned = tuple({name.id for name in names if not isinstance(name.ctx, ast.Load)})
    return _hook("forget", assigned, tuple({name.id for name in names}))


def _hook(name: str, *arguments: Any) -> ast.expr:
    given = [value if isinstance(value, ast.expr) else ast.Constant(value) for value in arguments]
    return ast.Call(ast.Attribute(ast.Name(HOOKS, ast.Load()), name, ast.Load()), given, [])


def _statement(call: ast.expr, beside: ast.stmt) -> ast.stmt:
    return ast.copy_location(ast.Expr(call), beside)
