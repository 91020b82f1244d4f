"""The arithmetic of `transform` on all columns at once. Any other expression goes column by column."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vinelang.data import gaps
from vinelang.estimation.arrays import Floats
from vinelang.results.columnwise import ELEMENTWISE, STATISTICS
from vinelang.runtime.operators import ARITHMETIC, element_kind
from vinelang.runtime.values import SCALARS, Kind, kind_of
from vinelang.syntax import nodes

_VARIABLES = ("it", "previous", "position")


class _NotArithmetic(Exception):
    pass


@dataclass(frozen=True)
class Block:
    """`shared` evaluates a piece that is the same for every column, and `redefined` names the verbs from `def`.

    `summarised` is told of the values that each statistic is taken of.
    """

    values: Floats
    shared: Callable[[nodes.Node], Any]
    redefined: Container[str]
    summarised: Callable[[Floats], None]

    def rewritten(self, expression: nodes.Node) -> Floats | None:
        """New values, if the expression is arithmetic."""
        try:
            with np.errstate(all="ignore"):
                result = self._value(expression)
        except _NotArithmetic:
            return None
        return (
            result if result.shape == self.values.shape and result is not self.values and _varies(expression) else None
        )

    def _value(self, node: nodes.Node) -> Floats:
        """Rows by columns, where either may be one for all."""
        if not _varies(node):
            return self._constant(self.shared(node))
        match node:
            case nodes.Name(text="it"):
                return self.values
            case nodes.Name(text="previous"):
                return np.vstack([np.full(len(self.values), np.nan), self.values.T[:-1]]).T
            case nodes.Name(text="position"):
                return np.arange(1.0, self.values.shape[1] + 1)[None]
            case nodes.Unary(operator="-"):
                return 0 - self._value(node.operand)
            case nodes.Chain() if ARITHMETIC.keys() >= set(node.operators):
                value = self._value(node.operands[0])
                for sign, operand in zip(node.operators, node.operands[1:], strict=True):
                    value = _unless_at_fault(ARITHMETIC[sign](value, self._value(operand)))
                return value
            case nodes.Call(callee=nodes.Name(text=name), values=(only,), options=()) if name not in self.redefined:
                if name in ELEMENTWISE:
                    return getattr(np, name)(self._value(only))
                if name in STATISTICS:
                    self.summarised(values := self._value(only))
                    return gaps.by_column(STATISTICS[name], values)[None]
        raise _NotArithmetic

    @staticmethod
    def _constant(value: Any) -> Floats:
        if kind_of(value) not in (*SCALARS, Kind.COLUMN) or element_kind(value) is not Kind.NUMBER:
            raise _NotArithmetic
        return (value.to_numpy(float) if isinstance(value, pd.Series) else np.array(value, float)).reshape(-1, 1)


def _varies(node: nodes.Node) -> bool:
    return any(isinstance(each, nodes.Name) and not each.backticked and each.text in _VARIABLES for each in node.walk())


def _unless_at_fault(value: Floats) -> Floats:
    """Between single values, dividing by zero is an error, which the column's own turn reports."""
    if len(value) == 1 and not np.isfinite(value).all():
        raise _NotArithmetic
    return value
