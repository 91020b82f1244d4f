"""The fits of a validation: each recipe on each fold, as plain data for the parallel map."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats
from vinelang.learning.models.cases import Cases
from vinelang.learning.models.recipes import ClassifierRecipe, PoissonRecipe, Recipe
from vinelang.results.learning.expressions import Expression
from vinelang.results.learning.splits import Splits

type Task = tuple[str, int]  # a model's label, and a fold
type Runner = Callable[[Callable[[Task], Any], list[Task], str], Iterator[Any]]  # the work, its tasks, their name


class Entrant(NamedTuple):
    """Those of one validation have the same table, rows and outcome."""

    recipe: Recipe
    cases: Cases
    sources: Mapping[str, Expression]


class HeldOut(NamedTuple):
    """`termless` counts the folds in which a group lasso kept no term."""

    probabilities: Floats
    termless: int


def held_out(entrants: Mapping[str, Entrant], splits: Splits, classes: int, run: Runner) -> dict[str, HeldOut]:
    """A screen often costs more than its learner, so models with the same one share it within each fold."""
    fitter = _Fitter({label: (each.recipe, each.cases) for label, each in entrants.items()}, splits, {})
    leaders = {
        label: next(other for other in entrants if _screen_alike(entrant, entrants[other]))
        for label, entrant in entrants.items()
        if _screening(entrant.recipe)
    }
    if tasks := list(product(dict.fromkeys(leaders.values()), range(splits.count))):
        kept = dict(zip(tasks, run(fitter.screen, tasks, "screens"), strict=True))
        shared = {(label, fold): kept[leaders[label], fold] for label, fold in product(leaders, range(splits.count))}
        fitter = replace(fitter, screened=shared)
    tasks = list(product(entrants, range(splits.count)))
    found = {label: np.empty((len(each.cases.rows), classes)) for label, each in entrants.items()}
    termless = dict.fromkeys(entrants, 0)
    for (label, fold), (probabilities, kept_none) in zip(tasks, run(fitter.score, tasks, "folds"), strict=True):
        found[label][splits.testing(fold)] = probabilities
        termless[label] += kept_none
    return {label: HeldOut(found[label], termless[label]) for label in entrants}


def two_classes(rates: Floats) -> Floats:
    """An event counts a full year of exposure, so its yearly rate is its probability."""
    chances = np.minimum(rates, 1)
    return np.column_stack([1 - chances, chances])


def _screening(recipe: Recipe) -> tuple[Any, ...]:
    """All that a recipe's screen depends on."""
    if not isinstance(recipe, ClassifierRecipe) or recipe.screen is None:
        return ()
    return recipe.terms, recipe.screen, recipe.rule, recipe.seed


def _screen_alike(one: Entrant, other: Entrant) -> bool:
    is_alike = _screening(one.recipe) == _screening(other.recipe) and one.sources == other.sources
    return is_alike and np.array_equal(one.cases.weights, other.cases.weights)


@dataclass(frozen=True, eq=False)
class _Fitter:
    """`screened` holds the terms that each screen kept."""

    models: Mapping[str, tuple[Recipe, Cases]]
    splits: Splits
    screened: Mapping[Task, list[str]]

    def screen(self, task: Task) -> list[str]:
        recipe, cases = self.models[task[0]]
        assert isinstance(recipe, ClassifierRecipe)
        with _blaming(*task):
            return recipe.screened(cases.only(self.splits.training(task[1])))

    def score(self, task: Task) -> tuple[Floats, bool]:
        """The probabilities of the fold's own rows, and whether a group lasso kept no term."""
        (recipe, cases), fold = self.models[task[0]], task[1]
        training = cases.only(self.splits.training(fold))
        with _blaming(*task):
            if isinstance(recipe, ClassifierRecipe) and recipe.screen:
                fitted = recipe.fit_kept(self.screened[task], training)
            else:
                fitted = recipe.fit(training)
            scores = fitted.predict(cases.inputs.rows(self.splits.testing(fold)))
        kept_none = "selected" in fitted.tables and fitted.table("selected").empty
        return two_classes(scores[:, 0]) if isinstance(recipe, PoissonRecipe) else scores, kept_none


@contextmanager
def _blaming(label: str, fold: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"`{label}` fails in fold {fold + 1}: {error.message}", *error.hints, about=label) from None
