"""A fitted model: all that is needed to score new rows, and to tell a reader what was learned."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from vinelang.estimation.arrays import Floats
from vinelang.learning.classifiers import Scorer
from vinelang.learning.dataset import Vocabulary
from vinelang.learning.encoder import Encoder
from vinelang.learning.inputs import Inputs
from vinelang.learning.likelihoods import class_probabilities, rates_of
from vinelang.learning.linear_design import Design
from vinelang.learning.models.cases import Target
from vinelang.learning.probability import shifted

# Loading Numba takes longer than these methods do.
WITHOUT_KERNELS = ("logistic", "naive_bayes", "tan", "foreign")
_ROWS_AT_ONCE = 65_536

Tables = Mapping[str, pd.DataFrame | Callable[[], pd.DataFrame]]


@dataclass(frozen=True, eq=False)
class Linear:
    """`coefficients` have a column for each class but the first, or one for a regression."""

    design: Design
    coefficients: Floats

    def scores(self, values: Floats) -> Floats:
        return self.design.scores(values, self.coefficients)

    def probabilities(self, values: Floats) -> Floats:
        return class_probabilities(self.scores(values))


@dataclass(frozen=True, eq=False)
class Fitted:
    """A regression has no `target`. `settings` are those after tuning; `tables` and `figures` go by a part's name.

    A table may wait as a function, since a fold reads none. `shift` is added to a learner's log odds of the event.
    """

    method: str
    settings: Mapping[str, Any]
    encoder: Encoder
    predictor: Linear | Scorer
    target: Target | None
    tables: Tables = field(default_factory=dict)
    figures: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    shift: float = 0.0

    def predict(self, inputs: Inputs) -> Floats:
        """A column of probabilities for each class, or a regression's one column."""
        starts = range(0, inputs.size, _ROWS_AT_ONCE)
        return np.vstack(
            [self._predict(self.encoder.values(inputs.rows(slice(at, at + _ROWS_AT_ONCE)))) for at in starts]
        )

    def _predict(self, values: Floats) -> Floats:
        if not isinstance(self.predictor, Linear):
            probabilities = self.predictor.probabilities(at_least_one_column(values))
            return shifted(probabilities, self.shift) if self.shift else probabilities
        if self.method == "poisson":
            return rates_of(self.predictor.scores(values))
        return self.predictor.scores(values) if self.target is None else self.predictor.probabilities(values)

    def table(self, name: str) -> pd.DataFrame:
        if name in self.tables:
            table = self.tables[name]
            return table if isinstance(table, pd.DataFrame) else table()
        assert isinstance(self.predictor, Scorer) and self.target is not None
        if name == "importance":
            terms = [factor.name for factor in self.encoder.terms.factors]
            return importance_table(terms, self.predictor.importance()[: len(terms)])
        return self.predictor.tables(vocabulary_of(self.encoder, self.target))[name]


def vocabulary_of(encoder: Encoder, target: Target) -> Vocabulary:
    columns = tuple(each.factor.name for each in encoder.variables) or ("(no term)",)
    return Vocabulary(columns, tuple(each.levels for each in encoder.variables) or ((),), target.class_names)


def at_least_one_column(values: Floats) -> Floats:
    """A screen may keep no term. A learner then gets a constant, and learns the base rate."""
    return values if values.shape[1] else np.zeros((len(values), 1))


def importance_table(terms: list[str], sizes: Floats) -> pd.DataFrame:
    order = np.argsort(-sizes, kind="stable")
    return pd.DataFrame({"term": [terms[each] for each in order], "importance": sizes[order] / (sizes.sum() or 1)})
