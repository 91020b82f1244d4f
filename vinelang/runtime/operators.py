"""Arithmetic, comparison and logic on single values, lists and columns. Missing values stay missing."""

import operator
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from vinelang.errors import InputError, listing
from vinelang.runtime.values import SCALARS, Kind, Unknown, is_known, kind_of, plain, spell

MAX_TEXT_LENGTH = 100_000

_NUMBER, _TEXT, _TRUTH, _DATE = SCALARS
_DAY = timedelta(days=1)
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "^": operator.pow}
_RULES: dict[tuple[str, Kind, Kind], tuple[Kind, Callable[[Any, Any], Any]]] = {
    **{(sign, _NUMBER, _NUMBER): (_NUMBER, apply) for sign, apply in ARITHMETIC.items()},
    ("+", _TEXT, _TEXT): (_TEXT, operator.add),
    ("+", _DATE, _NUMBER): (_DATE, lambda date, days: date + days * _DAY),
    ("+", _NUMBER, _DATE): (_DATE, lambda days, date: date + days * _DAY),
    ("-", _DATE, _NUMBER): (_DATE, lambda date, days: date - days * _DAY),
    ("-", _DATE, _DATE): (_NUMBER, lambda later, earlier: (later - earlier) / _DAY),
    ("and", _TRUTH, _TRUTH): (_TRUTH, operator.and_),
    ("or", _TRUTH, _TRUTH): (_TRUTH, operator.or_),
    **{(sign, kind, kind): (_TRUTH, compare) for sign, compare in _COMPARISONS.items() for kind in SCALARS},
}
_DTYPE_KINDS = {"b": _TRUTH, "i": _NUMBER, "u": _NUMBER, "f": _NUMBER, "M": _DATE}


def element_kind(value: Any) -> Kind:
    """The kind of a single value, or of each value in a column."""
    kind = kind_of(value)
    if isinstance(value, Unknown):
        return kind if kind in SCALARS else Kind.ANY
    return _DTYPE_KINDS.get(value.dtype.kind, _TEXT) if kind is Kind.COLUMN else kind


def binary(sign: str, left: Any, right: Any) -> Any:
    if Kind.RESULT_TABLE in (kind_of(left), kind_of(right)):
        return _on_matrix(sign, left, right)
    if sign == "in":
        return _among(left, right)
    if isinstance(left, list | dict) or isinstance(right, list | dict):
        return _on_lists(sign, left, right)
    kinds = element_kind(left), element_kind(right)
    if Kind.ANY in kinds:
        return Unknown()
    if Kind.NONE in kinds and sign in ("==", "!="):
        if _is_column(left) or _is_column(right):
            raise InputError("a column cannot be compared with `none`", "use `is_missing(column)`")
        return (kinds[0] is kinds[1]) == (sign == "==")
    if (sign, *kinds) not in _RULES and sign not in ("and", "or"):
        kinds = (_NUMBER if kinds[0] is _TRUTH else kinds[0], _NUMBER if kinds[1] is _TRUTH else kinds[1])
    if (sign, *kinds) not in _RULES:
        raise _mismatch(sign, element_kind(left), element_kind(right))
    gives, apply = _RULES[sign, *kinds]
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return Unknown(gives if {kind_of(left), kind_of(right)} <= {*SCALARS} else Kind.COLUMN)
    try:
        if _is_column(left) or _is_column(right):
            return _on_columns(sign, apply, left, right, kinds)
        return _on_scalars(sign, apply, left, right, kinds)
    except ZeroDivisionError:
        raise InputError("this divides by zero", "guard it with `if(divisor == 0, ..., ...)`") from None
    except (OverflowError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"the result of `{sign}` is out of range", "check the sizes and units") from None


def unary(sign: str, operand: Any) -> Any:
    kind = element_kind(operand)
    if sign == "-":
        if kind in (_TEXT, _DATE, Kind.NONE):
            raise InputError(f"cannot negate {kind.value}", "`-` goes before a number")
        return binary("-", 0, operand)
    if kind not in (_TRUTH, Kind.ANY):
        raise InputError(f"`not` takes true or false, not {kind.value}", "write a comparison, such as `x == 0`")
    return binary("==", operand, False)


def _on_scalars(sign: str, apply: Callable[[Any, Any], Any], left: Any, right: Any, kinds: tuple[Kind, Kind]) -> Any:
    if kinds == (_NUMBER, _NUMBER):
        left, right = float(left), float(right)
    result = plain(apply(left, right))
    if isinstance(result, complex):
        raise InputError("a negative number has no fractional power", "take `abs` of it first")
    if isinstance(result, str) and len(result) > MAX_TEXT_LENGTH:
        raise InputError(f"this text is past the limit of {MAX_TEXT_LENGTH:,} characters", "make it shorter")
    return result


def _on_columns(sign: str, apply: Callable[[Any, Any], Any], left: Any, right: Any, kinds: tuple[Kind, Kind]) -> Any:
    import numpy as np
    import pandas as pd

    from vinelang.data.tidy import plainly_typed

    operands = aligned(left, right)
    columns = [each for each in operands if _is_column(each)]
    if sign in ("and", "or"):
        result = apply(*(pd.array(each, "boolean", copy=False) if _is_column(each) else each for each in operands))
    elif kinds[0] is kinds[1] and kinds[0] in (_NUMBER, _TRUTH):
        left, right = (each.to_numpy(float) if _is_column(each) else float(each) for each in operands)
        with np.errstate(all="ignore"):
            result = apply(left, right)
    else:
        left, right = (
            (each.astype(float) if kind is _NUMBER else plainly_typed(each)) if _is_column(each) else each
            for each, kind in zip(operands, kinds, strict=True)
        )
        try:
            result = apply(left, right).array
        except TypeError as error:  # a host's ordered labels, periods or durations
            raise InputError(f"`{sign}` cannot combine these values ({error})", "convert them in Python") from None
    if sign in _COMPARISONS:
        result = pd.arrays.BooleanArray(
            np.asarray(result, bool), np.asarray(pd.isna(left)) | np.asarray(pd.isna(right))
        )
    name = columns[0].name if columns[0].name == columns[-1].name else None
    return pd.Series(result, columns[0].index, name=name, copy=False)


def aligned(*values: Any) -> list[Any]:
    """The values, with their columns in the same order of labels. Labels that differ are an error."""
    first = next((value for value in values if _is_column(value)), None)
    return [in_order_of(first.index, value) if first is not None and _is_column(value) else value for value in values]


def in_order_of(index: Any, column: Any) -> Any:
    if column.index.equals(index):
        return column
    odd = {*column.index} ^ {*index}
    if odd or not (column.index.is_unique and index.is_unique):
        labels = sorted(f"row {label + 1}" if isinstance(label, int) else spell(label).strip('"') for label in odd)
        message = f"these columns have different rows: only one has {listing(labels, 4)}"
        raise InputError(message, "take both from the same table")
    return column.reindex(index)


def _on_matrix(sign: str, left: Any, right: Any) -> Any:
    """A table of numbers with one number, as in `fit.covariance * 52`."""
    matrix, number = (left, right) if kind_of(left) is Kind.RESULT_TABLE else (right, left)
    if sign not in ARITHMETIC or kind_of(number) not in (_NUMBER, Kind.ANY):
        raise InputError("a result table takes only arithmetic with one number", "take one of its columns with a dot")
    if not is_known([matrix, number]):
        return Unknown(Kind.RESULT_TABLE)
    if any(dtype.kind not in "iuf" for dtype in matrix.dtypes):
        raise InputError("this table does not hold only numbers", "take one of its columns with a dot")
    apply, matrix = ARITHMETIC[sign], matrix.astype(float)
    return apply(matrix, number) if kind_of(left) is Kind.RESULT_TABLE else apply(number, matrix)


def _on_lists(sign: str, left: Any, right: Any) -> Any:
    if isinstance(left, Unknown) or isinstance(right, Unknown):
        return Unknown()
    if isinstance(left, dict) or isinstance(right, dict):
        import pandas as pd

        if not is_known([left, right]):
            return Unknown()
        for each in (left, right):
            if isinstance(each, dict) and {kind_of(item) for item in each.values()} not in ({kind} for kind in SCALARS):
                raise InputError("this named list mixes kinds of value", "list only numbers, only dates or only text")
        return binary(sign, *(pd.Series(each) if isinstance(each, dict) else each for each in (left, right)))
    if _is_column(left) or _is_column(right):
        raise InputError(f"`{sign}` cannot pair a list with a column", "to test membership, use `in`")
    size = len(left if isinstance(left, list) else right)
    left, right = (each if isinstance(each, list) else [each] * size for each in (left, right))
    if len(left) != len(right):
        raise InputError(f"these lists have {len(left)} and {len(right)} items", "give them the same length")
    return [binary(sign, one, other) for one, other in zip(left, right, strict=True)]


def _among(item: Any, options: Any) -> Any:
    if kind_of(options) in (*SCALARS, Kind.NONE):
        raise InputError(f"`in` needs a list, not {kind_of(options).value}", "put the values in `[ ]`")
    if not is_known([item, options]):
        return Unknown()
    if isinstance(item, list):
        return [_among(each, options) for each in item]
    candidates = [plain(each) for each in options]
    kind = element_kind(item)
    if kind not in SCALARS or any(kind_of(each) not in (*SCALARS, Kind.NONE) for each in candidates):
        raise InputError("`in` looks for a value or a column among single values", "put text in double quotes")
    for other in {kind_of(each) for each in candidates if each is not None and each == each} - {kind}:
        raise _mismatch("in", kind, other)
    return item.isin(candidates).astype("boolean").mask(item.isna()) if _is_column(item) else item in candidates


def _is_column(value: Any) -> bool:
    return kind_of(value) is Kind.COLUMN


def _mismatch(sign: str, left: Kind, right: Kind) -> InputError:
    hint = "give both sides the same kind"
    if sign in ("and", "or"):
        hint = "put a comparison on each side"
    elif _DATE in (left, right):
        hint = "write a date in full and without quotes (2008-09-15), or use `year(date)`"
    elif _TEXT in (left, right):
        hint = "text goes in double quotes and numbers without; `show` a table to see which columns hold text"
    return InputError(f"`{sign}` cannot combine {left.value} with {right.value}", hint)
