"""The learners by name, and what each fitted one can do. A learner's module loads on first use."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from vinelang.errors import InputError, suggestion
from vinelang.learning.admission import admitted, check_settings
from vinelang.learning.dataset import Dataset, Vocabulary

if TYPE_CHECKING:
    import pandas as pd

Arrays = Mapping[str, NDArray[Any]]

# Name -> module, fitting function, class of the fitted model.
_LEARNERS = {
    "naive_bayes": ("bayes.naive", "fit_naive_bayes", "NaiveBayes"),
    "tan": ("bayes.tan", "fit_tan", "TreeAugmentedBayes"),
    "cart": ("trees.cart", "fit_cart", "SingleTree"),
    "c45": ("trees.c45", "fit_c45", "SingleTree"),
    "knn": ("neighbours", "fit_knn", "Neighbours"),
    "bagging": ("trees.bagging", "fit_bagging", "Committee"),
    "boosting": ("trees.boosting", "fit_boosting", "AdditiveTrees"),
    "random_forest": ("trees.bagging", "fit_random_forest", "Committee"),
    "rotation_forest": ("trees.rotation", "fit_rotation_forest", "RotatedTrees"),
    "gradient_boosting": ("trees.gradient", "fit_gradient_boosting", "AdditiveTrees"),
}
LEARNERS = tuple(_LEARNERS)


class Scorer(ABC):
    @abstractmethod
    def probabilities(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """(m, classes) for (m, k) values, coded as in `Dataset`."""

    @abstractmethod
    def importance(self) -> NDArray[np.float64]:
        """(k,), none negative. Only their ratios mean anything."""

    def tables(self, vocabulary: Vocabulary) -> dict[str, pd.DataFrame]:
        """What a user reads, by the name of the part."""
        return {}


class Classifier(Scorer):
    """One of our own, which can be saved."""

    @abstractmethod
    def arrays(self) -> dict[str, NDArray[Any]]:
        """All that the model knows, as numeric arrays."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        """The model that `arrays()` describes. Arrays that describe none raise `InputError`."""


def fit_classifier(name: str, dataset: Dataset, *, seed: int, jobs: int = 1, **settings: Any) -> Classifier:
    module, fit, _ = _find(name)
    check_settings(settings)
    return getattr(module, fit)(admitted(dataset), seed=seed, jobs=jobs, **settings)


def trial_probabilities(
    name: str, dataset: Dataset, values: NDArray[np.float64], candidates: Sequence[Mapping[str, Any]], seed: int
) -> Iterable[NDArray[np.float64]]:
    """For `values`, from a fit with each candidate's settings. A learner's module may know a way to share the work."""
    if shared := getattr(_find(name)[0], "trial_probabilities", None):
        return shared(admitted(dataset), values, candidates)
    return (fit_classifier(name, dataset, seed=seed, **each).probabilities(values) for each in candidates)


def restore_classifier(name: str, arrays: Arrays) -> Classifier:
    module, _, model = _find(name)
    return getattr(module, model).from_arrays(arrays)


def _find(name: str) -> tuple[object, str, str]:
    if name not in _LEARNERS:
        raise InputError(f"there is no learner called {name!r}", suggestion(name, _LEARNERS, "learners"))
    module, fit, model = _LEARNERS[name]
    return import_module(f"vinelang.learning.{module}"), fit, model
