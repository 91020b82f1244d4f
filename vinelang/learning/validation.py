"""Folds, and the comparison of models over them (Zhu 2014, section 4.5)."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.metrics import Scored


def assign_folds(labels: Integers, groups: Integers | None, count: int, seed: int) -> Integers:
    """Each row's fold, from 0. Classes are spread evenly, and rows with the same number in `groups` stay together."""
    members = np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(members)
    mean_labels = np.bincount(members, labels) / sizes
    order = np.empty(len(sizes), dtype=np.int64)
    order[np.random.default_rng(seed).permutation(len(sizes))] = np.arange(len(sizes))
    order = order[np.lexsort((sizes[order], mean_labels[order]))]
    folds = np.empty(len(sizes), dtype=np.int64)
    folds[order] = np.arange(len(sizes)) % count
    return folds[members]


def by_fold(models: Mapping[str, Scored], folds: Integers, costs: Floats | None) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "model": name,
            "fold": fold + 1,
            "rows": int((folds == fold).sum()),
            **scored.rows(folds == fold).measures(costs),
        }
        for name, scored in models.items()
        for fold in range(folds.max() + 1)
    )


def comparison(models: Mapping[str, Scored], folds: pd.DataFrame, costs: Floats | None) -> pd.DataFrame:
    """A row per model. The error is a mean over `folds`; the other measures pool the held-out rows.

    A fold is won by having its lowest error alone. `near_best` is within one deviation of the lowest mean error.
    """
    summary = pd.DataFrame([each.measures(costs) for each in models.values()], pd.Index(models, name="model"))
    errors = folds.pivot(index="fold", columns="model", values="error")
    summary["error"] = errors.mean()
    summary.insert(1, "error_sd", errors.std())
    lowest = errors.le(errors.min(axis="columns") + 1e-12, axis="index")
    summary["folds_won"] = lowest[lowest.sum(axis="columns") == 1].sum()
    best = summary.loc[summary["error"].idxmin()]
    summary["near_best"] = summary["error"] <= best["error"] + np.nan_to_num(best["error_sd"]) + 1e-12
    return summary
