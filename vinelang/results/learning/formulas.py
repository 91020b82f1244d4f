"""From a formula as written to plain terms, by R's rules."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product
from typing import Any

from vinelang.data.columns import require_column
from vinelang.errors import InputError, listing
from vinelang.learning.formula import Factor, Term, Terms
from vinelang.learning.linear_design import MAX_COLUMNS
from vinelang.results.learning.expressions import ROW_FUNCTIONS, Expression, columns_in, constant
from vinelang.results.learning.formula_syntax import CODINGS, EXPONENT, SIZES
from vinelang.runtime.signatures import OPERAND
from vinelang.runtime.table import Table
from vinelang.runtime.values import SCALARS, Formula, Kind, kind_of, spell
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import fault


@dataclass(frozen=True)
class Compiled:
    """`sources` say how to compute each factor's input. `unnamed` are the columns that only `.` brought in."""

    terms: Terms
    sources: dict[str, Expression]
    unnamed: tuple[str, ...]


class Compiler:
    """Reads one formula against one table."""

    def __init__(self, formula: Formula, table: Table) -> None:
        self._formula, self._table = formula, table
        self._columns = list(table.names())
        self._sources: dict[str, Expression] = {}
        self._offsets: list[Factor] = []
        self._intercept = True
        self._rest: Sequence[str] = ()
        self.response_name = self._source(formula.node.response)
        self.response = self._sources[self.response_name]
        written = list(formula.node.terms.walk())
        self.named = {each.text for each in written if isinstance(each, nodes.Name)}
        self.has_rest = any(isinstance(each, nodes.Rest) for each in written)

    def compile(self, rest: Sequence[str]) -> Compiled:
        """`rest` are the columns that `.` stands for."""
        self._rest = rest
        found = sorted(self._expand(self._formula.node.terms), key=len)
        terms = Terms(tuple(found), self._intercept, tuple(dict.fromkeys(self._offsets)))
        if not found and not terms.intercept:
            raise InputError("the formula has no term and no intercept", "add a term, or remove `- 1`")
        sources = {factor.source: self._sources[factor.source] for factor in terms.factors}
        if self.response_name in sources:
            message = f"`{self.response_name}` stands on both sides of the formula"
            raise InputError(message, "remove it from the right", about=self.response_name)
        return Compiled(terms, sources, tuple(name for name in rest if name in sources and name not in self.named))

    def _expand(self, node: nodes.Node) -> list[Term]:
        match node:
            case nodes.Rest():
                self._sources |= {name: ["column", name] for name in self._rest}
                return [(Factor(name, name),) for name in self._rest]
            case nodes.Literal() | nodes.Unary():
                return self._sum(["+"], [node])
            case nodes.Chain(operators=("+" | "-", *_)):
                return self._sum(["+", *node.operators], node.operands)
            case nodes.Chain(operators=("^",)):
                terms = base = self._expand(node.operands[0])
                power = self._formula.evaluate(node.operands[1], EXPONENT)
                if len(base) == 1:
                    hint = "for a power, write `I(x^2)`"
                    raise fault(node.span, "in a formula, `^` crosses terms, and one term has none to cross", hint)
                for _ in range(power - 1):
                    terms = _distinct([*terms, *_crossed(terms, base)])
                return terms
            case nodes.Chain():
                return self._product(node)
            case nodes.Call(callee=nodes.Name(text="offset")):
                self._offsets.append(Factor(_text(node), self._source(node.values[0])))
                return []
        return [(self._factor(node),)]

    def _sum(self, signs: Sequence[str], operands: Sequence[nodes.Node]) -> list[Term]:
        terms: list[Term] = []
        for sign, operand in zip(signs, operands, strict=True):
            adds = sign == "+"
            while isinstance(operand, nodes.Unary):
                adds, operand = not adds, operand.operand
            if isinstance(operand, nodes.Literal):
                self._intercept = adds == (operand.value == 1)
            elif adds:
                terms += self._expand(operand)
            else:
                removed = {frozenset(term) for term in self._expand(operand)}
                terms = [term for term in terms if frozenset(term) not in removed]
        return _distinct(terms)

    def _product(self, node: nodes.Chain) -> list[Term]:
        terms = self._expand(node.operands[0])
        for sign, operand in zip(node.operators, node.operands[1:], strict=True):
            others = self._expand(operand)
            if sign == "/":
                whole = tuple(dict.fromkeys(factor for term in terms for factor in term))
                terms = _distinct([*terms, *_crossed([whole], others)])
            else:
                terms = _distinct([*(terms + others if sign == "*" else []), *_crossed(terms, others)])
        return terms

    def _factor(self, node: nodes.Node) -> Factor:
        if not (isinstance(node, nodes.Call) and node.callee.text in CODINGS):
            source = self._source(node)
            return Factor(source, source)
        coding, source = node.callee.text, self._source(node.values[0])
        if coding == "factor":
            return Factor(f"factor({source})", source, coding)
        setting = self._formula.evaluate(node.values[1], SIZES[coding])
        name = f"{coding}({source}, {spell(setting)})"
        if not isinstance(setting, list):
            return Factor(name, source, coding, size=setting)
        if not setting or any(isinstance(each, list) for each in setting):
            raise fault(node.values[1].span, "this is no list of edges", "list them as in `bins(age, [60, 65, 70])`")
        return Factor(name, source, coding, edges=tuple(sorted(set(map(_as_number, setting)))))

    def _source(self, node: nodes.Node) -> str:
        if isinstance(node, nodes.Name):
            require_column(node.text, self._columns)
            self._sources[node.text] = ["column", node.text]
            return node.text
        expression = self._sources[_text(node)] = self._expression(node)
        if not any(columns_in(expression)):
            raise fault(node.span, "this is the same on every row", "a formula's terms are made of columns")
        inner = node.values[0] if isinstance(node, nodes.Call) and node.callee.text == "I" else node
        self._formula.evaluate(inner, OPERAND, self._table)  # its faults get their own places in the script
        return _text(node)

    def _expression(self, node: nodes.Node) -> Expression:
        if isinstance(node, nodes.Call) and node.callee.text == "I" and len(node.values) == 1:
            return self._expression(node.values[0])
        if not self._uses_columns(node):
            value = self._formula.evaluate(node, OPERAND, self._table)
            if kind_of(value) in (*SCALARS, Kind.LIST, Kind.NONE):
                return constant(value)
        match node:
            case nodes.Name() if node.text in self._columns:
                return ["column", node.text]
            case nodes.Unary():
                return ["unary", node.operator, self._expression(node.operand)]
            case nodes.Chain():
                return ["chain", list(node.operators), *map(self._expression, node.operands)]
            case nodes.Call(callee=nodes.Name(text=name)) if _is_by_row(node) and self._uses_columns(node):
                return ["call", name, *map(self._expression, (*node.values, *(each.value for each in node.options)))]
        raise fault(
            node.span,
            "this cannot be worked out from one row alone, so it could not be replayed on new rows",
            f"compute it first with `let` or `derive`; a formula may use {listing(ROW_FUNCTIONS, 20)}",
        )

    def _uses_columns(self, node: nodes.Node) -> bool:
        below = list(node.walk())
        not_values = {each.callee for each in below if isinstance(each, nodes.Call)}
        not_values |= {each.key for each in below if isinstance(each, nodes.Pair)}
        return any(
            isinstance(each, nodes.Name) and each.text in self._columns and each not in not_values for each in below
        )


def _is_by_row(call: nodes.Call) -> bool:
    name = call.callee.text
    if name in ("min", "max"):
        return len(call.values) > 1
    return name in ROW_FUNCTIONS and len(call.options) <= 1


def _text(node: nodes.Node) -> str:
    return " ".join(node.span.text.split())


def _as_number(edge: Any) -> float:
    return (edge - datetime(1970, 1, 1)) / timedelta(days=1) if isinstance(edge, datetime) else float(edge)


def _crossed(left: Sequence[Term], right: Sequence[Term]) -> list[Term]:
    _limit(len(left) * len(right) // 8)  # most of the pairs may be repeats
    return [tuple(dict.fromkeys(one + other)) for one, other in product(left, right)]


def _distinct(terms: Iterable[Term]) -> list[Term]:
    first: dict[frozenset[Factor], Term] = {}
    for term in terms:
        first.setdefault(frozenset(term), term)
    _limit(len(first))
    return list(first.values())


def _limit(terms: int) -> None:
    if terms > MAX_COLUMNS:
        raise InputError(f"the formula has more than {MAX_COLUMNS:,} terms", "use fewer columns or interactions")
