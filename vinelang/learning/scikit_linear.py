"""The group lasso as a scikit-learn classifier: a thin wrapper over `fit_group_lasso`."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import check_cv
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.group_lasso import Problem, fit_group_lasso
from vinelang.learning.likelihoods import class_probabilities
from vinelang.learning.tuning import Split, stratified_splits


class GroupLassoLogistic(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Logistic regression for two classes that keeps or drops each group of columns as a whole.

    `groups` labels each column with its group; by default each column is its own. `alpha` is the penalty lambda.
    If it is None, `cv`, a count of folds or a splitter, chooses the largest within one standard error of the best.
    After `fit`: `coef_`, `intercept_`, `alpha_`, and `selected_`, the labels of the groups kept.
    """

    def __init__(
        self, groups: Any = None, alpha: float | None = None, *, cv: Any = 10, random_state: int | None = 0
    ) -> None:
        self.groups = groups
        self.alpha = alpha
        self.cv = cv
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`X` has shape (n, p), with categories already coded as columns."""
        x, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        groups = np.arange(x.shape[1]) if self.groups is None else np.asarray(self.groups)
        self._refuse_unfit(groups)
        weights = _check_sample_weight(sample_weight, x, dtype=np.float64, ensure_non_negative=True)
        names, sizes = np.unique(groups, return_counts=True)
        order, starts = np.argsort(groups, kind="stable"), np.cumsum([1, *sizes])
        centres = np.median(x, axis=0)  # which leaves a large number its digits
        matrix = np.vstack([np.ones(len(x)), (x - centres).T[order]]).T
        fit = fit_group_lasso(
            Problem(matrix, starts, labels, weights, np.zeros(len(x))),
            None if self.alpha is None else [self.alpha],
            splits=self._splits(x, labels) if self.alpha is None else (),
        )
        self.coef_ = fit.coefficients[None, 1:][:, np.argsort(order)]
        self.intercept_ = fit.coefficients[0] - self.coef_ @ centres
        self.alpha_, self.selected_ = fit.level, names[fit.kept(starts)]
        return self

    def _refuse_unfit(self, groups: Any) -> None:
        if len(self.classes_) > 2:
            raise InputError("Only binary classification is supported.", "wrap it in `OneVsRestClassifier`")
        if groups.shape != (self.n_features_in_,):
            raise InputError(f"`groups` has {groups.size} labels for {self.n_features_in_} columns", "give one each")
        if not (self.alpha is None or (isinstance(self.alpha, Real) and 0 <= float(self.alpha) < np.inf)):
            raise InputError(f"`alpha` cannot be {self.alpha!r}", "give a number from 0 up, or None")

    def _splits(self, x: Floats, labels: Integers) -> list[Split]:
        splitter = check_cv(self.cv, labels, classifier=True)
        if isinstance(self.cv, Integral):
            return stratified_splits(labels, None, int(self.cv), self.random_state or 0)
        rows = np.arange(len(x))
        return [(np.isin(rows, training), np.isin(rows, testing)) for training, testing in splitter.split(x, labels)]

    def decision_function(self, X: Any) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_[0] + self.intercept_[0]

    def predict_proba(self, X: Any) -> Floats:
        return class_probabilities(self.decision_function(X)[:, None])

    def predict(self, X: Any) -> Any:
        is_second = self.decision_function(X) > 0
        return self.classes_[is_second.astype(int)]
