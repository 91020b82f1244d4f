"""The trees against brute force, scikit-learn and Quinlan's book."""

from dataclasses import replace
from itertools import product
from statistics import NormalDist

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from vinelang.learning.classifiers import fit_classifier
from vinelang.learning.trees.grower import Grower
from vinelang.learning.trees.layout import Growth
from vinelang.learning.trees.raising import leaf_errors
from vinelang.learning.trees.splits import x_log_x
from vinelang.learning.trees.tree import counts_by_node, pruned


def impurity(data, rows, gini):
    counts = data.rows(rows).class_weights()
    return counts.sum() - (counts**2).sum() / counts.sum() if gini else counts.sum() * entropy(counts)


def gain(data, left, right, gini):
    return impurity(data, left | right, gini) - impurity(data, left, gini) - impurity(data, right, gini)


def test_the_vector_logarithm_is_accurate():
    x = np.geomspace(1e-30, 1e30, 1001)
    np.testing.assert_allclose([x_log_x(value) for value in x], x * np.log(x), rtol=1e-12, atol=1e-14)


@pytest.mark.parametrize(("gini", "classes"), list(product([False, True], [2, 4])))
def test_a_numeric_split_is_the_best_of_all_cuts(gini, classes, dataset):
    for seed in range(25):
        random = np.random.default_rng(seed)
        labels, least = random.integers(classes, size=40), float(random.integers(1, 12))
        x = np.where(random.random(40) < 0.1, np.nan, (labels + random.normal(size=40)).round(seed % 3))
        data = dataset([x], labels, weights=random.uniform(0.2, 2, 40))
        sides = [(x <= cut, x > cut) for cut in np.unique(x)]
        allowed = [pair for pair in sides if min(data.weights[side].sum() for side in pair) >= least]
        tree = Grower.of(data).grow(data.weights, Growth(gini=gini, min_leaf=least, depth=1))
        assert tree.gain[0] == pytest.approx(max((gain(data, *pair, gini) for pair in allowed), default=0))


@pytest.mark.parametrize("seed", range(5))
def test_a_subset_split_is_the_best_of_all_subsets(seed, dataset):
    random = np.random.default_rng(seed)
    x = random.integers(7, size=200)
    data = dataset([x], random.random(200) < random.random(7)[x], (7,), random.uniform(0.2, 2, 200))
    subsets = [np.array(member)[x] for member in product([False, True], repeat=7)][1:-1]
    tree = Grower.of(data).grow(data.weights, Growth(gini=True, subsets=True, depth=1))
    assert tree.gain[0] == pytest.approx(max(gain(data, left, ~left, True) for left in subsets))


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_a_whole_tree_is_scikit_learns(criterion, dataset):
    random = np.random.default_rng(0)
    x = random.normal(size=(4, 3000)).astype(np.float32)
    labels = np.digitize(x[0] * x[1] + x[2] + random.normal(size=3000), [-1, 1])
    data = dataset(x, labels, weights=random.uniform(0.5, 2, 3000))
    peer = DecisionTreeClassifier(criterion=criterion, min_weight_fraction_leaf=60 / data.weights.sum())
    peer.fit(data.values, labels, data.weights)
    data = replace(data, values=data.values.astype(float))
    for grower in (Grower.of(data), Grower.of_singles(x.view(np.int32).astype(np.int64), data.labels, 3)):
        tree = grower.grow(data.weights, Growth(gini=criterion == "gini", min_leaf=60.0))
        np.testing.assert_allclose(np.sort(tree.table.sum(axis=1)), np.sort(peer.tree_.weighted_n_node_samples))
        np.testing.assert_allclose(
            np.sort(tree.threshold[tree.branches > 0]), np.sort(peer.tree_.threshold[peer.tree_.feature >= 0])
        )


def test_a_large_tree_with_gaps_shares_out_every_row(mixed):
    data = mixed(6000, gaps=0.4)
    grower = Grower.of(data)
    tree = grower.grow(data.weights, Growth(min_leaf=1.0))
    assert len(tree.column) > 2048
    np.testing.assert_allclose(tree.table[tree.branches == 0].sum(axis=0), data.class_weights())
    np.testing.assert_allclose(counts_by_node(tree, grower.sample, data.weights), tree.table, atol=1e-9)


def test_pruning_keeps_the_subtree_that_scikit_learn_keeps(dataset):
    random = np.random.default_rng(1)
    x = random.normal(size=(3, 1000)).astype(np.float32)
    data = dataset(x, x[0] * x[1] + random.normal(size=1000) > 0)
    grower = Grower.of(data)
    tree = grower.grow(data.weights, Growth(gini=True, min_leaf=10.0))
    sizes = tree.table.sum(axis=1)
    kept = pruned(tree, grower.sample.levels, sizes - (tree.table**2).sum(axis=1) / sizes + 3.0)
    peer = DecisionTreeClassifier(min_samples_leaf=10, ccp_alpha=3.0 / 1000).fit(data.values, data.labels)
    assert 1 < len(kept.column) == peer.tree_.node_count < len(tree.column)


def test_c45_finds_the_golf_tree(dataset, vocabulary):
    outlook = [0, 0, 1, 2, 2, 2, 1, 0, 0, 2, 0, 1, 1, 2]
    temperature = [85, 80, 83, 70, 68, 65, 64, 72, 69, 75, 75, 72, 81, 71]
    humidity = [85, 90, 86, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 91]
    windy = [0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1]
    data = dataset([outlook, temperature, humidity, windy], [0, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0], (3, 0, 0, 2))
    rules = fit_classifier("c45", data, seed=0).tables(vocabulary(data))["rules"]
    assert dict(zip(rules["rule"], rules["rows"], strict=True)) == {
        "x0 = a and x2 <= 77.5": 2,
        "x0 = a and x2 > 77.5": 3,
        "x0 = b": 4,
        "x0 = c and x3 = a": 3,
        "x0 = c and x3 = b": 2,
    }
    assert "".join(rules["class"]) == "BABBA"


@pytest.mark.parametrize(("size", "limit"), [(6, 0.206), (9, 0.143), (1, 0.75)])
def test_the_limit_for_a_faultless_leaf_is_binomial(size, limit):
    errors = leaf_errors(np.array([size, 0.0]), 0.25, NormalDist().inv_cdf(0.75))
    assert errors / size == pytest.approx(limit, abs=5e-4)


def test_c45_raises_a_subtree_over_a_needless_split(dataset, vocabulary):
    """A few rows make the first column's gain ratio the best, but the second column explains them too."""
    rare = np.arange(200) < 4
    level = np.where(rare, 0, np.arange(200) % 8)
    labels = (level == 0) & (rare | (np.arange(200) % 5 > 0))
    # Idle columns lower the average gain, which a split must reach.
    data = dataset([rare, level, *[np.arange(200) // 8 % 2] * 10], labels, (2, 8) + (2,) * 10)
    assert Grower.of(data).grow(data.weights, Growth(gain_ratio=True)).column[0] == 0
    rules = fit_classifier("c45", data, seed=0).tables(vocabulary(data))["rules"]
    assert list(rules["rule"]) == [f"x1 = {name}" for name in "abcdefgh"]
    assert list(rules["rows"]) == list(np.bincount(level))


def test_cart_keeps_a_split_that_changes_the_rate_but_not_the_class(dataset, vocabulary):
    random = np.random.default_rng(0)
    level = random.integers(4, size=4000)
    data = dataset([level, random.normal(size=4000)], random.random(4000) < np.where(level % 2, 0.3, 0.05), (4, 0))
    rules = fit_classifier("cart", data, seed=0).tables(vocabulary(data))["rules"].set_index("rule")
    assert rules["p(B)"].to_dict() == pytest.approx({"x0 in {a, c}": 0.05, "x0 in {b, d}": 0.3}, abs=0.02)


def test_boosting_votes_as_scikit_learns_adaboost(dataset):
    random = np.random.default_rng(0)
    labels = np.arange(3000) % 3
    data = dataset((random.normal(size=(3, 3000)) + np.eye(3)[:, labels]).astype(np.float32), labels)
    peer = AdaBoostClassifier(DecisionTreeClassifier(criterion="entropy", max_depth=1), n_estimators=5)
    stumps = fit_classifier("boosting", data, seed=0, trees=5).trees[1:]
    votes = peer.fit(data.values, labels).estimator_weights_
    np.testing.assert_allclose([stump.table.max() for stump in stumps], votes, atol=5e-3)


@pytest.mark.parametrize("classes", [2, 3])
@threadpool_limits.wrap(1)
def test_the_copied_boosted_trees_predict_as_scikit_learn(classes, mixed):
    data, fresh = mixed(classes=classes), mixed(classes=classes, gaps=0.3, seed=1)
    peer = HistGradientBoostingClassifier(max_iter=10, categorical_features=[1, 3]).fit(data.values[:, :5], data.labels)
    found = fit_classifier("gradient_boosting", data, seed=0, trees=10).probabilities(fresh.values)
    np.testing.assert_allclose(found, peer.predict_proba(fresh.values[:, :5]), atol=1e-7)


def test_rotations_are_orthonormal_within_groups_and_find_a_slanted_boundary(dataset):
    x = np.random.default_rng(0).normal(size=(6, 2300))
    data = dataset(x, x.sum(axis=0) > 0)
    train, test = data.rows(slice(300)), data.rows(slice(300, None))
    rotated, plain = (fit_classifier(name, train, seed=0, trees=30) for name in ("rotation_forest", "bagging"))
    for rotation in rotated.rotations:
        matrix = rotation.matrix(6)
        np.testing.assert_allclose(matrix @ matrix.T, np.eye(6), atol=1e-12)
        assert (np.count_nonzero(matrix, axis=1) == 3).all()
    errors = [np.mean(model.probabilities(test.values).argmax(axis=1) != test.labels) for model in (rotated, plain)]
    assert errors[0] < 0.7 * errors[1]
