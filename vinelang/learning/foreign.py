"""A scikit-learn classifier that a host program passes in, as one of our learners."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats
from vinelang.estimation.foreign import fresh, refusals_of
from vinelang.learning.admission import admitted
from vinelang.learning.classifiers import Scorer
from vinelang.learning.dataset import Dataset, Vocabulary
from vinelang.learning.moments import mean_and_spread

_ROWS_FOR_IMPORTANCE = 500


@dataclass(frozen=True, eq=False)
class ForeignClassifier(Scorer):
    """It sees a frame of numbers: a column of 0 and 1 for each level, and `fillers` in the gaps."""

    estimator: Any
    vocabulary: Vocabulary
    fillers: Floats
    sample: Floats  # some of the training rows, in random order

    def frame(self, values: Floats) -> pd.DataFrame:
        columns = {}
        for name, levels, filler, column in zip(
            self.vocabulary.columns, self.vocabulary.levels, self.fillers, values.T, strict=True
        ):
            dummies = {f"{name}={level}": column == code for code, level in enumerate(levels)}
            columns.update(dummies or {name: np.where(np.isnan(column), filler, column)})
        return pd.DataFrame(columns, dtype=np.float64)

    def probabilities(self, values: Floats) -> Floats:
        found = np.zeros((len(values), len(self.vocabulary.classes)))
        with refusals_of(self.estimator):
            found[:, self.estimator.classes_] = self.estimator.predict_proba(self.frame(values))
        return found

    def importance(self) -> Floats:
        """How far the probabilities move when a column is shuffled."""
        usual, places = self.probabilities(self.sample), np.arange(self.sample.shape[1])
        shuffled = (np.where(places == place, np.roll(self.sample, 1, axis=0), self.sample) for place in places)
        return np.array([np.abs(self.probabilities(each) - usual).mean() for each in shuffled])


def fit_foreign(estimator: Any, dataset: Dataset, vocabulary: Vocabulary, seed: int) -> ForeignClassifier:
    dataset, estimator = admitted(dataset), fresh(estimator, seed)
    fillers = np.array([mean_and_spread(column, dataset.weights)[0] for column in dataset.values.T])
    if get_tags(estimator).input_tags.allow_nan:
        fillers[:] = np.nan
    sample = dataset.values[np.random.default_rng(seed).permutation(len(dataset.labels))[:_ROWS_FOR_IMPORTANCE]]
    classifier = ForeignClassifier(estimator, vocabulary, fillers, sample)
    weights = {} if np.ptp(dataset.weights) == 0 else {_weight_parameter(estimator): dataset.weights}
    with refusals_of(estimator):
        estimator.fit(classifier.frame(dataset.values), dataset.labels, **weights)
    return classifier


def _weight_parameter(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_parameter(last)}"
    if not has_fit_parameter(estimator, "sample_weight"):
        message = f"{type(estimator).__name__} takes no `sample_weight`, which weights and exposure need"
        raise InputError(message, "pass a classifier that does")
    return "sample_weight"
