"""The functions of expressions. Their work on columns is in `results.columnwise`."""

from collections.abc import Callable
from typing import Any

from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.expressions import MAX_LIST_ITEMS
from vinelang.runtime.operators import element_kind
from vinelang.runtime.signatures import Signature, Slot, number, positional
from vinelang.runtime.values import CURRENT_KINDS, OPERANDS, SCALARS, Kind, Unknown, is_known

_SEVERAL = (Kind.COLUMN, Kind.LIST, Kind.NAMED_LIST)


def _takes(name: str, doc: str, *kinds: Kind, **details: Any) -> Slot:
    return Slot(name, doc, (*kinds, *_SEVERAL), positional=True, items=OPERANDS, **details)


def _function(name: str, doc: str, example: str, *slots: Slot, **details: Any) -> Signature:
    def run(call: Invocation, **arguments: Any) -> Any:
        from vinelang.results import columnwise

        return columnwise.FUNCTIONS[name](call, **arguments)

    return Signature(name, doc, slots, f"show {example}", Kind.ANY, **{"run": run, **details})


def _needs_rows(call: Invocation, x: Any = None) -> None:
    if "x" not in call.given and Kind.TABLE not in call.current:
        raise InputError(f"`{call.signature.name}()` needs a table, and there is none yet", CURRENT_KINDS[Kind.TABLE])


def _sequence(call: Invocation, first: float, last: float, by: float) -> list[float]:
    if "by" not in call.given and last < first:
        by = -1
    if by == 0 or (last - first) / by < 0:
        raise InputError("these steps never reach the end", "change the sign or size of `by`", about="by")
    steps = (last - first) / by + 1e-9
    if steps >= MAX_LIST_ITEMS:
        raise InputError(f"this is more than the limit of {MAX_LIST_ITEMS:,} numbers", "take larger steps")
    return [round(first + step * by, 12) for step in range(int(steps) + 1)]


def _append(call: Invocation, items: list[Any], item: Any) -> list[Any]:
    return [*items, item]


def _choose(
    call: Invocation, condition: Callable[[], Any], then: Callable[[], Any], otherwise: Callable[[], Any]
) -> Any:
    test = condition()
    if element_kind(test) not in (Kind.TRUTH, Kind.ANY):
        raise InputError("the condition of `if` is not true or false", "write a comparison, such as `x > 0`")
    if isinstance(test, bool):
        return then() if test else otherwise()
    if not call.is_checking and isinstance(test, Unknown) and test.kind is not Kind.COLUMN:
        call.context.files.promise(None)
        return Unknown()  # the branch that is not taken may be at fault, and must not be tried
    branches = [then(), otherwise()]
    if not is_known([test, *branches]):
        return Unknown()
    from vinelang.results.columnwise import choose

    return choose(test, *branches)


_X = _takes("x", "Numbers.", Kind.NUMBER)
_SUMMED = _takes("x", "Numbers; true counts as 1.", Kind.NUMBER, Kind.TRUTH)
_DATES = _takes("date", "Dates.", Kind.DATE)
_EXTREMES = _takes(
    "values", "One column or list; or several values, to compare row by row.", *SCALARS, many=True, whole_lists=True
)
_BRANCH = (Kind.COLUMN, Kind.ANY)

FUNCTIONS = (
    _function("abs", "The size of a number.", "abs(-2)", _X),
    _function("log", "The natural logarithm; missing for a negative number.", "log(10)", _X),
    _function("exp", "e to the power of x.", "exp(1)", _X),
    _function("sqrt", "The square root; missing for a negative number.", "sqrt(52)", _X),
    _function("floor", "Round down.", "floor(2.7)", _X),
    _function(
        "round",
        "Round to the nearest, and a half to the even side.",
        "round(2.718, 2)",
        _X,
        positional(number("digits", "Decimals to keep.", 0, low=-20, high=20, whole=True)),
    ),
    _function("min", "The smallest.", "min(AAPL), min(AAPL, MSFT)", _EXTREMES),
    _function("max", "The largest.", "max(AAPL), max(AAPL, 0)", _EXTREMES),
    _function("sum", "The total of the values that are not missing.", "sum(AAPL > 0)", _SUMMED),
    _function("mean", "The mean of the values that are not missing.", "mean(AAPL)", _SUMMED),
    _function("median", "The median of the values that are not missing.", "median(AAPL)", _SUMMED),
    _function("sd", "The standard deviation of the values that are not missing.", "sd(AAPL)", _SUMMED),
    _function(
        "count",
        "How many rows, values that are not missing, or times that a condition is true.",
        "count(), count(AAPL > 0)",
        _takes(
            "x",
            "What to count; by default the rows of the current table.",
            Kind.TABLE,
            default=None,
            whole_lists=True,
        ),
        verify=_needs_rows,
        reads=(Kind.TABLE,),
    ),
    _function(
        "seq",
        "The numbers from `first` to `last`.",
        "seq(0, 1, 0.25)",
        positional(number("first", "The first.")),
        positional(number("last", "The last.")),
        positional(number("by", "The step.", 1)),
        run=_sequence,
    ),
    _function(
        "append",
        "A list with one more item, to gather results in a loop.",
        "append([1, 2], 3)",
        Slot("items", "The list.", (Kind.LIST,), positional=True),
        Slot("item", "What goes at its end.", (Kind.ANY,), positional=True),
        run=_append,
    ),
    _function(
        "if",
        "One value or the other; row by row if the condition is a column.",
        "if(AAPL > 0, AAPL, 0)",
        Slot("condition", "A comparison.", (Kind.TRUTH, Kind.COLUMN), positional=True),
        Slot("then", "The value where it is true.", _BRANCH, positional=True),
        Slot("otherwise", "The value where it is false. `none` leaves it missing.", _BRANCH, positional=True),
        run=_choose,
        lazy=True,
    ),
    _function(
        "is_missing",
        "Whether a value is missing.",
        "sum(is_missing(AAPL))",
        _takes("x", "Any values.", *SCALARS, Kind.NONE),
    ),
    _function(
        "row_number",
        "The number of each row of the current table, from 1.",
        "row_number()",
        verify=_needs_rows,
        reads=(Kind.TABLE,),
    ),
    _function("year", "The year of a date.", "year(2008-09-15)", _DATES),
    _function("month", "The month of a date, from 1 to 12.", "month(2008-09-15)", _DATES),
    _function(
        "add_months",
        "The same day so many months on, or the month's last day if it has no such day.",
        "add_months(2020-01-31, 1)",
        _DATES,
        _takes("months", "Whole months.", Kind.NUMBER),
    ),
)
