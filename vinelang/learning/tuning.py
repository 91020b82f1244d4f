"""Choosing settings by cross-validation: the simplest whose loss is within a band of the best."""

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
Split = tuple[Flags, Flags]  # the rows to fit, and those to score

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


def stratified_splits(labels: Integers, groups: Integers | None, count: int, seed: int) -> list[Split]:
    folds = assign_folds(labels, groups, count, seed)
    return [(folds != fold, folds == fold) for fold in range(folds.max() + 1)]


def tune(
    candidates: Sequence[Settings],
    held_out: Callable[[Flags, Flags], Iterable[Floats]],
    labels: Integers,
    weights: Floats,
    splits: Sequence[Split],
    rule: Rule,
    jobs: int = 1,
) -> Tuning:
    """`held_out` fits each candidate to the first rows of a split, and gives its probabilities for the second."""
    usable = [
        (training, testing)
        for training, testing in splits
        if weights[testing].any() and np.count_nonzero(np.bincount(labels[training], weights[training])) > 1
    ]
    if len(usable) < 2:
        raise InputError("there are too few rows to choose settings by cross-validation", "give them as numbers")

    def losses(split: Split) -> list[float]:
        truth = labels[split[1]], weights[split[1]]
        return [getattr(Scored(each, *truth), rule.loss) for each in held_out(*split)]

    by_fold = np.array(list(parallel_map(losses, usable, jobs)))
    means, deviations = by_fold.mean(axis=0), by_fold.std(axis=0, ddof=1)
    spreads = {"sd": deviations, "se": deviations / np.sqrt(len(by_fold))}
    limit = means.min() + spreads[rule.within][means.argmin()]
    chosen = int(np.argmax(means <= limit))
    table = pd.DataFrame(candidates).assign(**{rule.loss: means}, **spreads, limit=limit)
    return Tuning(table.assign(chosen=table.index == chosen), chosen)
