"""Lark's parse tree to our nodes. Each method builds the grammar rule of its name."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from lark import Token, Tree

from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Source, Span, fault

_CONSTANTS = {"true": True, "false": False, "none": None}
_UNITS = {"%": 100, "bp": 10_000}


def token_span(source: Source, token: Token) -> Span:
    return Span(source, token.start_pos or 0, token.end_pos or 0)


class Builder:
    def __init__(self, source: Source) -> None:
        self._source = source

    def build(self, tree: Tree[Token]) -> nodes.Node:
        built: dict[int, Any] = {}
        for branch in tree.iter_subtrees():  # leaves first, without recursion
            children = [built.get(id(child), child) for child in branch.children]
            span = Span(self._source, 0, 0)
            if not branch.meta.empty:
                span = Span(self._source, branch.meta.start_pos, branch.meta.end_pos)
            built[id(branch)] = getattr(self, branch.data)(span, *children)
        return built[id(tree)]

    def command(self, span: Span, action: nodes.Node) -> nodes.Node:
        return nodes.Command(span, None, action)

    def named_command(self, span: Span, target: Token, action: nodes.Node) -> nodes.Node:
        return nodes.Command(span, str(target), action)

    def let(self, span: Span, word: Token, target: Token, value: nodes.Node) -> nodes.Node:
        return nodes.Let(span, str(target), value, overridable=word == "param")

    def use(self, span: Span, _word: Token, module: Token) -> nodes.Node:
        build = self.name if module.type == "NAME" else self.text
        return nodes.Use(span, build(token_span(self._source, module), module))

    def definition(self, span: Span, _word: Token, name: Token, parameters: Any, body: Any) -> nodes.Node:
        return nodes.Def(span, str(name), parameters or (), body)

    def parameters(self, _span: Span, *given: nodes.Parameter | None) -> tuple[nodes.Parameter, ...]:
        parameters = tuple(filter(None, given))
        _refuse_repeats([(each.name, each.span) for each in parameters])
        return parameters

    def parameter(self, span: Span, name: Token, default: nodes.Node | None) -> nodes.Node:
        return nodes.Parameter(span, str(name), default)

    def loop(self, span: Span, _word: Token, target: Token, items: nodes.Node, body: Any) -> nodes.Node:
        return nodes.For(span, str(target), items, body)

    def return_(self, span: Span, _word: Token, value: nodes.Node) -> nodes.Node:
        return nodes.Return(span, value)

    def values(self, _span: Span, *items: nodes.Node) -> tuple[nodes.Node, ...]:
        return items

    block = values

    def invocation(self, span: Span, callee: nodes.Name, *rest: Any) -> nodes.Node:
        items = (*rest[0], *rest[1:]) if isinstance(rest[0], tuple) else rest
        return self.call(span, callee, *items)

    def call(self, span: Span, callee: nodes.Name, *items: nodes.Node) -> nodes.Node:
        values = tuple(item for item in items if not isinstance(item, nodes.Pair))
        return nodes.Call(span, callee, values, _pairs(items))

    def pair(self, span: Span, key: Token, value: nodes.Node) -> nodes.Node:
        quoted = key.type in ("COLUMN", "TEXT")
        name = nodes.Name(token_span(self._source, key), key[1:-1] if quoted else str(key), quoted)
        return nodes.Pair(span, name, value)

    def list(self, span: Span, *items: nodes.Node) -> nodes.Node:
        if 0 < len(_pairs(items)) < len(items):
            raise fault(span, "only some items of this list have names", "name all of them or none")
        return nodes.List(span, items)

    def cell(self, span: Span, owner: nodes.Node, keys: tuple[nodes.Node, ...]) -> nodes.Node:
        return nodes.Cell(span, owner, keys)

    def part(self, span: Span, owner: nodes.Node, path: Token) -> nodes.Node:
        return nodes.Part(span, owner, path[1:])

    def formula(self, span: Span, response: nodes.Node, terms: nodes.Node) -> nodes.Node:
        return nodes.Formula(span, response, terms)

    def sum(self, span: Span, *items: Any) -> nodes.Node:
        return nodes.Chain(span, tuple(map(str, items[1::2])), items[::2])

    either = both = comparison = product = cross = power = sum

    def not_in(self, span: Span, item: nodes.Node, _not: Token, _in: Token, among: nodes.Node) -> nodes.Node:
        return nodes.Unary(span, "not", nodes.Chain(span, ("in",), (item, among)))

    def unary(self, span: Span, operator: Token, operand: nodes.Node) -> nodes.Node:
        return nodes.Unary(span, str(operator), operand)

    def group(self, span: Span, inner: nodes.Node) -> nodes.Node:
        return replace(inner, span=span)

    def name(self, span: Span, token: Token) -> nodes.Name:
        return nodes.Name(span, str(token))

    def column(self, span: Span, token: Token) -> nodes.Node:
        return nodes.Name(span, token[1:-1], backticked=True)

    def rest(self, span: Span) -> nodes.Node:
        return nodes.Rest(span)

    def text(self, span: Span, token: Token) -> nodes.Literal:
        return nodes.Literal(span, token[1:-1])

    def constant(self, span: Span, token: Token) -> nodes.Node:
        return nodes.Literal(span, _CONSTANTS[token])

    def number(self, span: Span, token: Token) -> nodes.Node:
        digits = token.rstrip("%bp")
        value = float(digits) / _UNITS.get(token[len(digits) :], 1)
        if math.isinf(value):
            raise fault(span, "this number is too large", "numbers go up to 1e308")
        return nodes.Literal(span, int(value) if token.isdigit() and value < 2**53 else value)

    def date(self, span: Span, token: Token) -> nodes.Node:
        year, month, day = map(int, token.split("-"))
        try:
            return nodes.Literal(span, datetime(year, month, day))
        except ValueError as error:
            hint = "write dates as year-month-day; to subtract, put spaces around `-`"
            raise fault(span, f"{token} is not a date: {error}", hint) from None


def _pairs(items: Sequence[nodes.Node]) -> tuple[nodes.Pair, ...]:
    pairs = tuple(item for item in items if isinstance(item, nodes.Pair))
    _refuse_repeats([(pair.key.text, pair.key.span) for pair in pairs])
    return pairs


def _refuse_repeats(names: Sequence[tuple[str, Span]]) -> None:
    seen = set()
    for name, span in names:
        if name in seen:
            raise fault(span, f"`{name}` is given twice", "remove one of the two")
        seen.add(name)
