"""What can be checked of a formula without data. It imports no backend."""

from vinelang.errors import suggestion
from vinelang.runtime.signatures import OPERAND, Bounds, Slot, number
from vinelang.runtime.values import Formula, Kind
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import fault

CODINGS = ("factor", "bins", "spline")
EXPONENT = number("power", "The highest order of interaction.", low=1, high=10, whole=True)
SIZES = {
    "bins": Slot(
        "bins",
        "How many bins of equal counts, or their edges.",
        (Kind.NUMBER, Kind.LIST),
        bounds=Bounds(2, 1000, whole=True),
        items=(Kind.NUMBER, Kind.DATE),
    ),
    "spline": number("spline", "Its degrees of freedom.", low=1, high=50, whole=True),
}

_FORMS = {"I": "I(x^2)", "factor": "factor(x)", "offset": "offset(x)", "bins": "bins(x, 8)", "spline": "spline(x, 4)"}


def check_formula(formula: Formula, functions: list[str], is_checking: bool) -> None:
    """`functions` are the names of the language's functions."""

    def check_source(node: nodes.Node) -> None:
        if isinstance(node, nodes.Call) and node.callee.text == "I" and len(node.values) == 1:
            node = node.values[0]
        if is_checking and not isinstance(node, nodes.Name):
            formula.evaluate(node, OPERAND)

    def check_call(node: nodes.Call) -> None:
        name = node.callee.text
        if name in functions:
            return check_source(node)
        if name not in _FORMS:
            hint = suggestion(name, [*_FORMS, *functions], "functions")
            raise fault(node.callee.span, f"a formula has no function `{name}`", hint)
        if node.options or len(node.values) != 1 + (name in SIZES):
            raise fault(
                node.span, f"`{name}` takes {'two values' if name in SIZES else 'one value'}", f"write `{_FORMS[name]}`"
            )
        if name in SIZES:
            formula.evaluate(node.values[1], SIZES[name])
        return check_source(node.values[0])

    def check_terms(node: nodes.Node, in_sum: bool) -> None:
        match node:
            case nodes.Name() | nodes.Rest():
                pass
            case nodes.Literal(value=0 | 1) if in_sum:
                pass
            case nodes.Unary(operator="-") if in_sum:
                check_terms(node.operand, in_sum)
            case nodes.Chain(operators=("^",)):
                check_terms(node.operands[0], False)
                formula.evaluate(node.operands[1], EXPONENT)
            case nodes.Chain(operators=("+" | "-" | "*" | "/" | ":" as sign, *_)):
                for operand in node.operands:
                    check_terms(operand, sign in "+-")
            case nodes.Call():
                check_call(node)
            case nodes.Literal(value=str() as text):
                raise fault(node.span, "text is no term of a formula", f"put a column's name in backticks: `{text}`")
            case _:
                hint = "terms are columns; put arithmetic and conditions inside `I( )`, as in `I(age > 60)`"
                raise fault(node.span, "this is no term of a formula", hint)

    check_source(formula.node.response)
    check_terms(formula.node.terms, True)
