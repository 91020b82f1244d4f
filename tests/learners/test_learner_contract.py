"""What holds for every learner."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import log_loss

from vinelang.errors import InputError
from vinelang.learning.classifiers import LEARNERS, fit_classifier, restore_classifier

FEW_TREES = {"bagging": 8, "boosting": 30, "random_forest": 12, "rotation_forest": 5, "gradient_boosting": 15}
every_learner = pytest.mark.parametrize("name", LEARNERS)


def fit(name, data, **settings):
    return fit_classifier(name, data, seed=1, **({"trees": FEW_TREES[name]} if name in FEW_TREES else {}), **settings)


def are_probabilities(found):
    return (found > 0).all() and np.allclose(found.sum(axis=1), 1)


@every_learner
@pytest.mark.parametrize("classes", [2, 3])
def test_learns_from_mixed_columns_with_gaps(name, classes, mixed):
    model, fresh = fit(name, mixed(classes=classes)), mixed(1000, classes, seed=1)
    found, importance = model.probabilities(fresh.values), model.importance()
    assert are_probabilities(found)
    assert np.mean(found.argmax(axis=1) == fresh.labels) > 0.78
    assert log_loss(fresh.labels, found) < 0.6 * np.log(classes)
    assert importance.min() >= 0
    assert importance.argmax() in (0, 1)
    assert importance[5] == 0


@every_learner
def test_an_unseen_level_is_missing_and_not_the_baseline(name, mixed):
    model, rows = fit(name, mixed()), mixed(50, seed=1).values

    def with_level(code):
        rows[:, 1] = code
        return model.probabilities(rows)

    np.testing.assert_allclose(with_level(3), with_level(np.nan))
    np.testing.assert_allclose(with_level(99), with_level(np.nan))
    assert not np.allclose(with_level(3), with_level(0))


@every_learner
def test_an_absent_class_keeps_its_column(name, mixed):
    data = mixed()
    found = fit(name, data.rows(data.labels != 1)).probabilities(data.values)
    assert are_probabilities(found)
    assert set(found.argmax(axis=1)) == {0, 2}


@every_learner
def test_weights_move_the_rate_and_zero_removes_a_row(name, dataset, mixed):
    labels = np.arange(400) % 2
    uninformed = dataset([np.ones(400)], labels, weights=np.where(labels, 1.6, 0.4))
    assert fit(name, uninformed).probabilities(np.ones((1, 1)))[0, 1] == pytest.approx(0.8, abs=0.03)
    data = mixed()
    weighted, halved = fit(name, replace(data, weights=labels * 1.0)), fit(name, data.rows(labels == 1))
    np.testing.assert_array_equal(weighted.probabilities(data.values), halved.probabilities(data.values))


@pytest.mark.parametrize("name", ["c45", "tan", "naive_bayes", "boosting"])
def test_a_weight_counts_as_repeats(name, mixed):
    data, repeats = mixed(), np.arange(400) % 3 + 1
    weighted = fit(name, replace(data, weights=repeats * 1.0))
    repeated = fit(name, data.rows(np.repeat(np.arange(400), repeats)))
    np.testing.assert_allclose(weighted.probabilities(data.values), repeated.probabilities(data.values), atol=1e-8)


@every_learner
def test_jobs_and_units_change_nothing(name, mixed):
    data = mixed()
    expected = fit(name, data).probabilities(data.values)
    np.testing.assert_array_equal(fit(name, data, jobs=3).probabilities(data.values), expected)
    rescaled = replace(data, values=data.values * [2.0**40, 1, 2.0**-40, 1, 1, 1])
    np.testing.assert_allclose(fit(name, rescaled).probabilities(rescaled.values), expected, atol=1e-6)


@every_learner
def test_the_smallest_and_oddest_data_give_probabilities(name, dataset, mixed):
    data = mixed()
    for train in (
        data.rows(slice(1)),
        data.rows(slice(3)),
        data.rows(data.labels == 1),
        dataset([], data.labels),
        dataset([data.labels * np.nan], data.labels, (3,)),
        dataset([data.labels, np.arange(400)], data.labels, (0, 400)),
        replace(data, weights=np.geomspace(1e-12, 1e6, 400)),
    ):
        model = restore_classifier(name, fit(name, train).arrays())
        extremes = np.outer([np.nan, np.inf, -1e300, 0], np.ones(len(train.levels)))
        assert are_probabilities(model.probabilities(np.vstack([train.values, extremes])))
        assert model.probabilities(extremes[:0]).shape == (0, train.classes)
        assert model.importance().shape == (len(train.levels),)


@every_learner
def test_random_labels_leave_the_probabilities_near_the_base_rate(name, dataset):
    random = np.random.default_rng(0)
    data = dataset([*random.normal(size=(3, 6000)), random.integers(31, size=6000)], random.random(6000) < 0.15)
    train, test = replace(data, levels=(0, 0, 0, 31)).rows(slice(3000)), data.rows(slice(3000, None))
    base = log_loss(test.labels, np.full(3000, train.labels.mean()))
    assert log_loss(test.labels, fit(name, train).probabilities(test.values)) < 1.05 * base


@every_learner
def test_arrays_restore_the_model(name, mixed, vocabulary):
    data = mixed()
    model = fit(name, data)
    restored = restore_classifier(name, model.arrays())
    assert all(array.dtype.kind in "if" for array in model.arrays().values())
    np.testing.assert_array_equal(restored.probabilities(data.values), model.probabilities(data.values))
    np.testing.assert_array_equal(restored.importance(), model.importance())
    for part, table in model.tables(vocabulary(data)).items():
        assert table.equals(restored.tables(vocabulary(data))[part])


@every_learner
def test_damaged_arrays_are_refused_or_harmless(name, mixed):
    data, random = mixed(120), np.random.default_rng(0)
    arrays = fit(name, data).arrays()
    for key, array in arrays.items():
        for broken in ({}, {key: array[None]}, {key: array.astype(str)}):
            with pytest.raises(InputError, match="damaged"):
                restore_classifier(name, {other: arrays[other] for other in arrays if other != key} | broken)
        changes = [array[:-1]]
        for value in (-2, -1, 0, 1, 7, 10**9) if array.size else ():
            changes.append(array.copy())
            changes[-1].flat[random.integers(array.size)] = value
        for changed in changes:
            try:
                found = restore_classifier(name, arrays | {key: changed}).probabilities(data.values)
            except InputError:
                continue
            assert are_probabilities(found), key


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [
        ("knn", "k", 0),
        ("bagging", "trees", 2.5),
        ("c45", "confidence", 0.9),
        ("tan", "score", "bic"),
        ("cart", "folds", 1),
    ],
)
def test_a_bad_setting_is_named(name, setting, value, mixed):
    with pytest.raises(InputError) as caught:
        fit_classifier(name, mixed(), seed=0, **{setting: value})
    assert caught.value.about == setting


def test_data_that_a_kernel_could_not_take_is_refused(dataset):
    for data, cause in (
        (dataset([[0, 5]], [0, 1], (2,)), "codes of predictor 1"),
        (dataset([[0, np.inf]], [0, 1]), "beyond"),
        (dataset([[0, 1]], [0, 2], classes=2), "labels"),
        (dataset([[0, 1]], [0, 1], weights=[1, -1]), "negative"),
        (dataset([[0, 1]], [0, 1], weights=[0, 0]), "no row"),
    ):
        with pytest.raises(InputError, match=cause):
            fit("c45", data)


def test_the_interface_loads_no_heavy_library():
    code = "import sys, vinelang.learning.classifiers; print({'numba', 'sklearn', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
