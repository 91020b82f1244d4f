"""scikit-learn's histogram gradient boosting, with the fitted trees copied into our own arrays."""

from typing import Any

import numpy as np

from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.dataset import Dataset
from vinelang.learning.moments import codes_of, commonest_levels, level_weights, mean_and_spread
from vinelang.learning.probability import class_prior
from vinelang.learning.trees.boosting import AdditiveTrees, constant_tree
from vinelang.learning.trees.layout import MISSING, Tree
from vinelang.learning.trees.tree import blank_tree, compacted

__all__ = ["AdditiveTrees", "fit_gradient_boosting"]

# scikit-learn's limit. Rarer levels count as missing.
_MOST_LEVELS = 255
_ABSENT_CLASS_SCORE = -1e6
_LEAST_ROWS_TO_STOP_EARLY = 20


def fit_gradient_boosting(
    dataset: Dataset, *, seed: int, jobs: int, trees: int = 100, rate: float = 0.1
) -> AdditiveTrees:
    # Loading a saved model must not wait for scikit-learn.
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import threadpool_limits

    levels, prior = np.array(dataset.levels, np.int64), class_prior(dataset)
    present, class_rows = np.unique(dataset.labels, return_counts=True)
    used, kept_levels, inputs = _inputs(dataset)
    if len(present) < 2 or not len(used):
        return AdditiveTrees(levels, prior, [constant_tree(np.log(prior), levels)])
    booster = HistGradientBoostingClassifier(
        learning_rate=rate,
        max_iter=trees,
        categorical_features=levels[used] > 0,
        early_stopping="auto" if class_rows.min() >= _LEAST_ROWS_TO_STOP_EARLY else False,
        random_state=seed % 2**32,
    )
    # More threads would reorder its sums.
    with threadpool_limits(1, "openmp"):
        booster.fit(inputs, dataset.labels, None if (dataset.weights == 1).all() else dataset.weights)
        expected = booster.predict_proba(inputs[:256])

    # With two classes only the second has trees.
    scored = present[-booster.n_trees_per_iteration_ :]
    start = np.full(dataset.classes, _ABSENT_CLASS_SCORE)
    start[present] = 0.0
    start[scored] = booster._baseline_prediction.ravel()
    copies = [constant_tree(start, levels)]
    for stage in booster._predictors:
        for label, predictor in zip(scored, stage, strict=True):
            copies.append(_copied(predictor, np.eye(dataset.classes)[label], levels, used, kept_levels))
    model = AdditiveTrees(levels, prior, copies)
    # The trees are private to scikit-learn, so a release may change them.
    if not np.allclose(model.probabilities(dataset.values[:256])[:, present], expected, atol=1e-6):
        raise RuntimeError("this release of scikit-learn stores its trees in a way that vinelang does not know")
    return model


def _inputs(dataset: Dataset) -> tuple[Integers, dict[int, Integers], Floats]:
    """The columns that vary, their levels in use, and their values.

    Categorical columns come first and their codes have no gaps, so scikit-learn's own recoding changes nothing.
    """
    coded, numeric, kept_levels = {}, {}, {}
    for column, levels in enumerate(dataset.levels):
        values = dataset.values[:, column]
        gaps = np.isnan(values)
        if gaps.all() or not (gaps.any() or mean_and_spread(values, dataset.weights)[1]):
            continue
        if levels:
            kept = kept_levels[column] = commonest_levels(level_weights(dataset, column), _MOST_LEVELS)
            recoded = np.full(levels + 1, np.nan)
            recoded[kept] = np.arange(len(kept))
            coded[column] = recoded[codes_of(values, levels)]
        else:
            numeric[column] = values
    columns = coded | numeric
    return np.array(list(columns), np.int64), kept_levels, np.array(list(columns.values())).T


def _copied(predictor: Any, output: Floats, levels: Integers, used: Integers, kept_levels: dict[int, Integers]) -> Tree:
    forks = np.flatnonzero(predictor.nodes["is_leaf"] == 0)
    # The root, and then each fork's two children.
    sources = np.append(0, np.column_stack([predictor.nodes[side][forks] for side in ("left", "right")]))
    nodes, places = predictor.nodes[sources], np.argsort(sources)[forks]
    splits, firsts = nodes[places], 1 + 2 * np.arange(len(forks))
    tree = blank_tree(len(nodes), len(output))
    tree.table[:] = np.outer(nodes["value"] * nodes["is_leaf"], output)
    tree.column[places], tree.gain[places] = used[splits["feature_idx"]], np.maximum(splits["gain"], 0.0)
    tree.branches[places], tree.first_child[places] = 2, firsts
    tree.share[0] = tree.share[firsts + (splits["missing_go_to_left"] == 0)] = 1.0
    # An infinite threshold parts the missing values from all others.
    tree.threshold[places] = np.where(
        splits["is_categorical"], 0, splits["num_threshold"].clip(max=np.finfo(float).max)
    )
    goes_left = np.unpackbits(predictor.raw_left_cat_bitsets.astype("<u4").view(np.uint8), axis=1, bitorder="little")
    routes = np.full((len(goes_left), levels.max()), MISSING, np.int32)
    for place in places[splits["is_categorical"] > 0]:
        kept, bitset = kept_levels[tree.column[place]], int(nodes["bitset_idx"][place])
        routes[bitset, kept], tree.first_route[place] = 1 - goes_left[bitset, : len(kept)], bitset * routes.shape[1]
    return compacted(tree._replace(routes=routes.ravel()), levels)
