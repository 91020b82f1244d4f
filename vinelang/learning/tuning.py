"""Choosing settings by cross-validation: the simplest whose loss is within a band of the best."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from vinelang.errors import InputError
from vinelang.estimation.arrays import Flags, Floats, Integers
from vinelang.learning.metrics import Scored
from vinelang.learning.validation import assign_folds
from vinelang.parallel import parallel_map

Settings = Mapping[str, Any]

_LARGER_IS_SIMPLER = ("k", "min_leaf", "lambda")
_SCORES_FROM_SIMPLEST = ("mdl", "aic", "entropy")


@dataclass(frozen=True)
class Rule:
    """`loss` is "log_loss" or "error". The band is `within` one "se" or one "sd" of the best setting's fold losses."""

    loss: str = "log_loss"
    within: str = "se"
    folds: int = 10


@dataclass(frozen=True, eq=False)
class Tuning:
    """`table` has a row per candidate, from the simplest; `chosen` is a position in it."""

    table: pd.DataFrame
    chosen: int


def candidates_of(grid: Mapping[str, Sequence[Any]]) -> list[Settings]:
    """Every combination of the settings' values, from the simplest."""

    def from_simplest(name: str) -> list[Any]:
        key = _SCORES_FROM_SIMPLEST.index if name == "score" else None
        return sorted(set(grid[name]), key=key, reverse=name in _LARGER_IS_SIMPLER)

    return [dict(zip(grid, values, strict=True)) for values in product(*map(from_simplest, grid))]


def tune(
    candidates: Sequence[Settings],
    held_out: Callable[[Flags], Iterable[Floats]],
    labels: Integers,
    weights: Floats,
    groups: Integers | None,
    rule: Rule,
    seed: int,
    jobs: int,
) -> Tuning:
    """`held_out` fits each candidate to the rows marked for it, and gives its probabilities for the others."""
    folds = assign_folds(labels, groups, rule.folds, seed)
    trainings = [folds != fold for fold in np.unique(folds[weights > 0])]
    trainings = [rows for rows in trainings if np.count_nonzero(np.bincount(labels[rows], weights[rows])) > 1]
    if len(trainings) < 2:
        raise InputError(
            "there are too few rows to choose settings by cross-validation", "give the settings as numbers"
        )

    def losses(training: Flags) -> list[float]:
        truth = labels[~training], weights[~training]
        return [getattr(Scored(each, *truth), rule.loss) for each in held_out(training)]

    by_fold = np.array(list(parallel_map(losses, trainings, jobs)))
    means, deviations = by_fold.mean(axis=0), by_fold.std(axis=0, ddof=1)
    spreads = {"sd": deviations, "se": deviations / np.sqrt(len(by_fold))}
    limit = means.min() + spreads[rule.within][means.argmin()]
    chosen = int(np.argmax(means <= limit))
    table = pd.DataFrame(candidates).assign(**{rule.loss: means}, **spreads, limit=limit)
    return Tuning(table.assign(chosen=table.index == chosen), chosen)
