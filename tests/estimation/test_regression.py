import csv
from itertools import combinations

import numpy as np
import pytest

from vinelang.errors import InputError
from vinelang.estimation.marginals import standardise
from vinelang.estimation.regression import fit_lts, lts_regressions
from vinelang.estimation.settings import LTS


def with_intercept(x):
    return np.column_stack([np.ones(len(x)), x])


def trimmed_squares(x, y, coefficients, h):
    return np.sort((y - with_intercept(x) @ coefficients) ** 2)[:h].sum()


def least_squares(x, y):
    return np.linalg.lstsq(with_intercept(x), y)[0]


@pytest.mark.parametrize("breakdown", [0.5, 0.25, 0])
@pytest.mark.parametrize(("n", "predictors"), [(9, 1), (12, 1), (12, 2), (13, 3)])
def test_lts_equals_exhaustive_search(n, predictors, breakdown):
    rng = np.random.default_rng([n, predictors])
    x, y = rng.standard_t(3, (n, predictors)), rng.standard_t(2, n)
    fit = fit_lts(x, y, LTS(breakdown))
    subsets = map(list, combinations(range(n), fit.h))
    best = min(trimmed_squares(x, y, least_squares(x[rows], y[rows]), fit.h) for rows in subsets)
    assert fit.objective == pytest.approx(best)
    assert trimmed_squares(x, y, fit.raw_coefficients, fit.h) == pytest.approx(best)
    assert fit.coefficients == pytest.approx(least_squares(x[~fit.flagged], y[~fit.flagged]))


@pytest.mark.parametrize(("breakdown", "h"), [(0.5, 52), (0.25, 76), (0, 100)])
def test_breakdown_sets_the_subset_size(breakdown, h):
    rng = np.random.default_rng(0)
    assert fit_lts(rng.normal(size=(100, 3)), rng.normal(size=100), LTS(breakdown)).h == h


@pytest.mark.parametrize("distance", [10, 1e3, 1e8])
def test_an_edge_regression_withstands_40_percent_of_leverage_outliers(distance):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(200, 19))
        y = x.sum(axis=1) + rng.normal(size=200)
        x[:80] += distance
        variables = standardise(np.vstack([x.T, y]))[0]
        assert not lts_regressions(variables, np.arange(20)[None], LTS(), seed).last_weights[:80].any()


def test_scales_are_near_the_noise_on_normal_data():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(3000, 2))
    fit = fit_lts(x, x @ [1, -2] + rng.normal(0, 3, 3000))
    assert fit.raw_scale == pytest.approx(3, rel=0.05)
    assert fit.scale == pytest.approx(3, rel=0.05)


def test_an_exact_fit_flags_just_the_other_rows():
    x = np.arange(30.0)[:, None]
    y = 2 + 3 * x[:, 0]
    y[::5] += 7
    fit = fit_lts(x, y)
    assert fit.coefficients == pytest.approx([2, 3])
    assert np.flatnonzero(fit.flagged).tolist() == list(range(0, 30, 5))


def test_too_few_rows_are_refused():
    with pytest.raises(InputError, match="at least 7 rows"):
        fit_lts(np.eye(6)[:, :2], np.arange(6.0))


@pytest.mark.realdata
@pytest.mark.parametrize("dataset", ["hbk", "starsCYG", "wood", "stackloss"])
def test_lts_matches_robustbase(real_data, dataset):
    with (real_data.parent / "reference" / "robustbase.csv").open() as file:
        reference = {
            row["quantity"]: np.array(row["value"].split(), dtype=float)
            for row in csv.DictReader(file)
            if (row["dataset"], row["method"]) == (dataset, "ltsReg")
        }
    table = np.loadtxt(real_data / "robust" / f"{dataset}.csv", delimiter=",", skiprows=1)
    x, y = table[:, :-1], table[:, -1]
    fit = fit_lts(x, y)
    assert fit.h == reference["h"][0]
    assert fit.coefficients == pytest.approx(reference["coef"], rel=1e-6)
    assert (np.flatnonzero(fit.flagged) + 1).tolist() == reference["rows_raw_weight_0"].tolist()
    assert fit.objective <= trimmed_squares(x, y, reference["raw_coef"], fit.h) * (1 + 1e-12)
