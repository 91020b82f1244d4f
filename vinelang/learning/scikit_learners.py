"""Rotation forest, C4.5 and TAN as scikit-learn classifiers."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from vinelang.estimation.arrays import Floats
from vinelang.learning.classifiers import fit_classifier
from vinelang.learning.dataset import Dataset, Vocabulary
from vinelang.parallel import available_cores

_NUMBERS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class _Learner(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A DataFrame's categorical, text and boolean columns are categories, and all else is numeric. NaN is missing."""

    _name: ClassVar[str]

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self.categories_ = _categories(X)
        values, target = validate_data(self, self._coded(X), y, **_NUMBERS)
        check_classification_targets(target)
        self.classes_, labels = np.unique(target, return_inverse=True)
        levels = tuple(len(self.categories_.get(column, ())) for column in range(values.shape[1]))
        weights = _check_sample_weight(sample_weight, values, dtype=np.float64, ensure_non_negative=True)
        dataset = _merged(Dataset(values, levels, labels, len(self.classes_), weights))
        settings = self.get_params()
        seed = check_random_state(settings.pop("random_state", 0)).randint(2**31 - 1)
        jobs = settings.pop("n_jobs", None) or 1
        if jobs < 0:
            jobs = max(1, available_cores() + 1 + jobs)
        if "criterion" in settings:
            # In scikit-learn, `score` is a method.
            settings["score"] = settings.pop("criterion")
        self.model_ = fit_classifier(self._name, dataset, seed=seed, jobs=jobs, **settings)
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self, "model_")
        return self.model_.probabilities(validate_data(self, self._coded(X), reset=False, **_NUMBERS))

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def feature_importances_(self) -> Floats:
        """They sum to 1, unless no column is used."""
        check_is_fitted(self, "model_")
        importance = self.model_.importance()
        return importance / (importance.sum() or 1.0)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _coded(self, X: Any) -> Any:
        if not self.categories_:
            return X
        table = pd.DataFrame(X).copy()
        for column, levels in self.categories_.items():
            if column < table.shape[1]:
                codes = levels.get_indexer(table.iloc[:, column].astype(object))
                table.isetitem(column, np.where(codes < 0, np.nan, codes))
        return table

    def _table(self, part: str) -> pd.DataFrame:
        check_is_fitted(self, "model_")
        places = range(self.n_features_in_)
        names = getattr(self, "feature_names_in_", [f"x{place}" for place in places])
        levels = tuple(tuple(map(str, self.categories_.get(place, ()))) for place in places)
        return self.model_.tables(Vocabulary(tuple(names), levels, tuple(map(str, self.classes_))))[part]


class C45(_Learner):
    """Quinlan's C4.5. A lower `confidence` prunes more; at least two branches of a split hold `min_leaf` rows."""

    _name = "c45"

    def __init__(self, confidence: float = 0.25, min_leaf: int = 2) -> None:
        self.confidence = confidence
        self.min_leaf = min_leaf

    @property
    def rules_(self) -> pd.DataFrame:
        return self._table("rules")


class TAN(_Learner):
    """Tree-augmented naive Bayes. `criterion` ("aic", "mdl" or "entropy") decides which links are worth their cost."""

    _name = "tan"

    def __init__(self, criterion: str = "aic") -> None:
        self.criterion = criterion

    @property
    def edges_(self) -> pd.DataFrame:
        return self._table("edges")

    @property
    def tables_(self) -> pd.DataFrame:
        return self._table("tables")


class RotationForest(_Learner):
    """Each of the `trees` sees the principal components of random groups of `group` columns."""

    _name = "rotation_forest"

    def __init__(self, trees: int = 50, group: int = 3, random_state: Any = None, n_jobs: int | None = None) -> None:
        self.trees = trees
        self.group = group
        self.random_state = random_state
        self.n_jobs = n_jobs


def _categories(X: Any) -> dict[int, pd.Index]:
    if not isinstance(X, pd.DataFrame):
        return {}
    kinds = X.infer_objects().dtypes
    places = [place for place, kind in enumerate(kinds) if kind.kind in "ObUS"]
    return {place: pd.Categorical(X.iloc[:, place]).categories.astype(object) for place in places}


def _merged(dataset: Dataset) -> Dataset:
    """Equal rows become one, in a fixed order. So even a random model takes a weight of 2 as it takes a repeat."""
    rows = np.ascontiguousarray(np.column_stack([dataset.values, dataset.labels]))
    _, first, places = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True, return_inverse=True)
    weights = np.bincount(places, dataset.weights).astype(np.float64)
    return Dataset(dataset.values[first], dataset.levels, dataset.labels[first], dataset.classes, weights)
