"""Recipes: plain data that any worker can fit to any rows. All that is learned, is learned in `fit`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from vinelang.errors import InputError, counted, listing
from vinelang.estimation.arrays import Flags, Floats
from vinelang.estimation.settings import OLS, Estimator
from vinelang.learning.classifiers import Scorer, fit_classifier, trial_probabilities
from vinelang.learning.dataset import Dataset
from vinelang.learning.encoder import Encoder
from vinelang.learning.formula import Terms
from vinelang.learning.models import linear
from vinelang.learning.models.cases import Cases, Target
from vinelang.learning.models.fitted import WITHOUT_KERNELS, Fitted, at_least_one_column, vocabulary_of
from vinelang.learning.probability import balancing_shift
from vinelang.learning.tuning import Rule, candidates_of, stratified_splits, tune

LINEAR_METHODS = ("logistic", "group_lasso")

_MOST_ROWS_FOR_NEIGHBOURS = 20_000  # since scoring each one reads them all


@dataclass(frozen=True)
class Learner:
    """A method by name. `grid` lists the values to try for each setting; one value fixes it.

    With an `estimator`, the method is that scikit-learn classifier.
    """

    name: str
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    estimator: Any = None

    @property
    def is_tuned(self) -> bool:
        if self.name == "group_lasso" and "lambda" not in self.grid:
            return True
        return any(len(set(values)) > 1 for values in self.grid.values())


@dataclass(frozen=True)
class ClassifierRecipe:
    terms: Terms
    target: Target
    learner: Learner
    screen: Learner | None = None
    rule: Rule = field(default_factory=Rule)
    seed: int = 0

    @property
    def uses_kernels(self) -> bool:
        return self.screen is not None or self.learner.name not in WITHOUT_KERNELS

    def check(self) -> None:
        name, classes = self.learner.name, len(self.target.classes)
        if name == "group_lasso" and classes > 2:
            raise InputError(
                f"`group_lasso` takes two classes, and `{self.target.name}` has {classes}",
                "write `using logistic` or a tree, or set one class against the rest with `event=`",
            )
        if self.terms.offsets and (name not in LINEAR_METHODS or classes > 2):
            raise InputError("an offset needs `logistic` or `group_lasso`, and two classes", "make it an ordinary term")
        if not self.terms.intercept and (name == "group_lasso" or self.screen):
            raise InputError("the group lasso always has an intercept", "remove `- 1` from the formula")

    def fit(self, cases: Cases, jobs: int = 1) -> Fitted:
        if self.screen is None:
            return self._fit_terms(self.terms, cases, jobs)
        return self.fit_kept(self.screened(cases, jobs), cases, jobs)

    def screened(self, cases: Cases, jobs: int = 1) -> list[str]:
        """The terms that the screen keeps. With more than two classes, those that any class keeps against the rest."""
        from vinelang.learning.models import selection  # which loads Numba

        assert self.screen is not None
        encoded, levels = linear.Encoded(self.terms, cases), self.screen.grid.get("lambda")
        events = [1] if self.target.is_binary else np.flatnonzero(np.bincount(cases.response) > 1).tolist()
        fits = (selection.group_lasso_of(encoded, levels, self.rule, self.seed, jobs, event) for event in events)
        return [name for fit in fits for name in selection.kept_terms(encoded, fit)]

    def fit_kept(self, kept: Sequence[str], cases: Cases, jobs: int = 1) -> Fitted:
        """The rest of the fit, after the screen."""
        from vinelang.learning.models.selection import selection_tables

        fitted = self._fit_terms(self.terms.only(kept), cases, jobs)
        if "selected" in fitted.tables:  # a group lasso may drop more
            kept = fitted.table("selected")["term"].tolist()
        return replace(fitted, tables={**fitted.tables, **selection_tables(self.terms, kept)})

    def _fit_terms(self, terms: Terms, cases: Cases, jobs: int) -> Fitted:
        if self.learner.name not in LINEAR_METHODS:
            return self._fit_learner(terms, cases, jobs)
        if self.learner.name == "logistic":
            return linear.logistic_model(terms, cases, self.target)
        from vinelang.learning.models import selection

        encoded = linear.Encoded(terms, cases)
        fit = selection.group_lasso_of(encoded, self.learner.grid.get("lambda"), self.rule, self.seed, jobs)
        return selection.group_lasso_model(encoded, self.target, fit)

    def _fit_learner(self, terms: Terms, cases: Cases, jobs: int) -> Fitted:
        """These learners find interactions and curves themselves, so they see each factor once."""
        name, encoder = self.learner.name, Encoder.learn(terms, cases.inputs)
        levels = tuple(len(each.levels) for each in encoder.variables) or (0,)
        values = at_least_one_column(encoder.values(cases.inputs))
        dataset = Dataset(values, levels, cases.response, len(self.target.classes), cases.weights, cases.groups)
        candidates, tables, chosen = candidates_of(self.learner.grid), {}, 0

        def held_out(training: Flags, testing: Flags) -> Iterable[Floats]:
            return trial_probabilities(name, dataset.rows(training), values[testing], candidates, self.seed)

        if self.learner.is_tuned:
            splits = stratified_splits(cases.response, cases.groups, self.rule.folds, self.seed)
            tuning = tune(candidates, held_out, cases.response, cases.weights, splits, self.rule, jobs)
            fixed = [setting for setting, tried in self.learner.grid.items() if len(set(tried)) == 1]
            tables["tuning"], chosen = tuning.table.drop(columns=fixed), tuning.chosen
        if self.learner.estimator is None:
            classifier: Scorer = fit_classifier(name, dataset, seed=self.seed, jobs=jobs, **candidates[chosen])
        else:
            from vinelang.learning.foreign import fit_foreign

            classifier = fit_foreign(self.learner.estimator, dataset, vocabulary_of(encoder, self.target), self.seed)
        fitted = Fitted(name, candidates[chosen], encoder, classifier, self.target, tables)
        return _balanced(fitted, cases) if cases.exposure is not None and self.target.is_binary else fitted


def _balanced(fitted: Fitted, cases: Cases) -> Fitted:
    """A model of yearly rates must expect as many events as it saw. The linear ones do so by themselves."""
    rows = np.arange(len(cases.rows))
    if fitted.method == "knn":
        rows = np.random.default_rng(0).permutation(rows)[:_MOST_ROWS_FOR_NEIGHBOURS]
    chances = fitted.predict(cases.inputs.rows(rows))[:, 1]
    rate = float(np.average(cases.response, weights=cases.weights))
    return replace(fitted, shift=balancing_shift(chances, cases.weights[rows], rate))


@dataclass(frozen=True)
class RegressionRecipe:
    terms: Terms
    estimator: Estimator
    seed: int = 0

    @property
    def uses_kernels(self) -> bool:
        return not isinstance(self.estimator, OLS)

    def check(self) -> None:
        if not self.terms.intercept and not isinstance(self.estimator, OLS):
            raise InputError(f"`{type(self.estimator).__name__}` always has an intercept", "remove `- 1`, or use `OLS`")
        if not self.terms.terms and not isinstance(self.estimator, OLS):
            raise InputError(f"`{type(self.estimator).__name__}` needs a term", "add one, or use `OLS`")

    def fit(self, cases: Cases, jobs: int = 1) -> Fitted:
        return linear.regression_model(self.terms, cases, self.estimator, self.seed)


@dataclass(frozen=True)
class PoissonRecipe:
    terms: Terms

    uses_kernels = False

    def check(self) -> None:
        """Any terms will do."""

    def fit(self, cases: Cases, jobs: int = 1) -> Fitted:
        return linear.poisson_model(self.terms, cases)


Recipe = ClassifierRecipe | RegressionRecipe | PoissonRecipe


def one_sided_levels(encoder: Encoder, cases: Cases, target: Target) -> list[str]:
    """A note that names the levels in which only one class occurs."""
    found = []
    for variable in (each for each in encoder.variables if each.levels):
        codes = variable.values(cases.inputs[variable.factor.source])
        known, classes = ~np.isnan(codes), len(target.classes)
        cells = codes[known].astype(int) * classes + cases.response[known]
        counts = np.bincount(cells, minlength=len(variable.levels) * classes).reshape(-1, classes)
        found += [
            f"{variable.factor.name}[{level}] ({counted(sum(row), 'row')}, all {target.class_names[row.argmax()]})"
            for level, row in zip(variable.levels, counts, strict=True)
            if np.count_nonzero(row) == 1
        ]
    return [f"Levels with only one class, whose estimates are rough: {listing(found)}"] if found else []
