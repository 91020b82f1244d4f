from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import brentq, minimize

from vinelang.errors import InputError
from vinelang.estimation.batches import Regressor, robust_regressions
from vinelang.estimation.marginals import standardise
from vinelang.estimation.regression import fit_lts, fit_mm
from vinelang.estimation.settings import LTS, MM

either_fit = pytest.mark.parametrize("fit_to", [fit_lts, fit_mm])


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
        assert not robust_regressions(variables, np.arange(20)[None], LTS(), seed).last_weights[:80].any()


def test_scales_are_near_the_noise_on_normal_data():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(3000, 2))
    fit = fit_lts(x, x @ [1, -2] + rng.normal(0, 3, 3000))
    assert fit.raw_scale == pytest.approx(3, rel=0.05)
    assert fit.scale == pytest.approx(3, rel=0.05)


@either_fit
def test_an_exact_fit_flags_just_the_other_rows(fit_to):
    x = np.arange(30.0)[:, None]
    y = 2 + 3 * x[:, 0]
    y[::5] += 7
    fit = fit_to(x, y)
    assert fit.coefficients == pytest.approx([2, 3])
    assert np.flatnonzero(fit.flagged).tolist() == list(range(0, 30, 5))


@either_fit
def test_too_few_rows_are_refused(fit_to):
    with pytest.raises(InputError, match="at least 7 rows"):
        fit_to(np.eye(6)[:, :2], np.arange(6.0))


def linear_sample(n, predictors, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, predictors))
    return x, x.sum(axis=1) + rng.normal(0, 0.3, n)


def s_scale(x, y, coefficients):
    residuals = y - with_intercept(x) @ coefficients

    def excess(scale):
        losses = 1 - (1 - np.minimum((residuals / (1.54764 * scale)) ** 2, 1)) ** 3
        return losses.sum() - (len(y) - len(coefficients)) / 2

    return brentq(excess, 1e-6, 1e6)


def test_the_s_estimate_has_the_least_scale():
    rng = np.random.default_rng(2)
    x, y = rng.standard_t(3, (15, 1)), rng.standard_t(2, 15)
    fit = fit_mm(x, y)
    lines = [least_squares(x[list(rows)], y[list(rows)]) for rows in combinations(range(15), 2)]
    starts = sorted(lines, key=lambda line: s_scale(x, y, line))[:5]
    best = min(minimize(lambda line: s_scale(x, y, line), start).fun for start in starts)
    assert fit.scale == pytest.approx(best)
    assert fit.scale == pytest.approx(s_scale(x, y, fit.raw_coefficients))


# The reaches of the bisquare are those tabulated by Maronna, Martin and Yohai.
@pytest.mark.parametrize(("efficiency", "reach"), [(0.95, 4.685), (0.85, 3.444)])
def test_mm_solves_its_estimating_equations(efficiency, reach):
    x, y = linear_sample(200, 3)
    y[:30] += np.linspace(0, 5, 30)
    fit = fit_mm(x, y, MM(efficiency))
    assert fit.residuals == pytest.approx(y - with_intercept(x) @ fit.coefficients)
    weights = np.maximum(1 - (fit.residuals / (reach * fit.scale)) ** 2, 0) ** 2
    assert fit.weights == pytest.approx(weights, abs=1e-3)
    assert (fit.weights * fit.residuals) @ with_intercept(x) == pytest.approx(np.zeros(4), abs=1e-5)


def test_an_mm_edge_is_the_lone_fit_whatever_the_threads():
    x, y = linear_sample(150, 3)
    y[:20] += 5
    variables, problems = standardise(np.vstack([x.T, y]))[0], np.array([[0, 1, 2, 3], [3, 1, 2, 0]])
    one, two = (Regressor(MM(), jobs=jobs).coefficients(variables, problems) for jobs in (1, 2))
    assert one.tolist() == two.tolist()
    assert one[0] == pytest.approx(fit_mm(variables[:3].T, variables[3]).coefficients, abs=1e-3)


@either_fit
@pytest.mark.parametrize("leverage", [0, 1])
@pytest.mark.parametrize(("n", "p"), [(100, 5), (200, 20), (5000, 4)])
def test_a_fit_stops_changing_as_40_percent_of_outliers_recede(fit_to, n, p, leverage):
    for seed in range(3):
        (x, y), bad = linear_sample(n, p - 1, seed), np.arange(n) < 0.4 * n
        near, *others = (fit_to(x + far * leverage * bad[:, None], y - far * bad) for far in (100, 1e4, 1e8))
        assert near.flagged[bad].all()
        for fit in others:
            assert fit.coefficients == pytest.approx(near.coefficients, abs=1e-4)


@either_fit
def test_column_order_and_units_do_not_matter(fit_to):
    (x, y), order, units = linear_sample(90, 9), np.random.default_rng(1).permutation(9), np.logspace(-4, 4, 9)
    fit, moved = fit_to(x, y), fit_to((x[:, order] + 5) * units, 100 * y)
    assert moved.residuals / 100 == pytest.approx(fit.residuals, abs=1e-6)
    assert moved.coefficients[1:] * units / 100 == pytest.approx(fit.coefficients[1:][order], abs=1e-6)


@either_fit
@pytest.mark.parametrize("n", [300, 20_000])
def test_rare_levels_get_their_effects(fit_to, n):
    x, y = linear_sample(n, 2)
    levels = np.arange(n)[:, None] // 5 == np.arange(6)
    fit = fit_to(np.column_stack([x, levels]), y + 50 * levels.any(axis=1))
    assert fit.coefficients[3:] == pytest.approx(np.full(6, 50), abs=1)


@either_fit
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: 2.0, "every row of c"),
        (lambda x: -3 * x[:, 0], "c duplicates a"),
        (lambda x: x[:, 0] + x[:, 1], "c is a combination of a, b"),
        (lambda x: np.inf, "infinite in c"),
    ],
)
def test_a_bad_predictor_is_named(fit_to, spoil, message):
    x, y = linear_sample(50, 3)
    x[:, 2] = spoil(x)
    with pytest.raises(InputError, match=message):
        fit_to(x, y, names=["a", "b", "c"])


def test_an_efficiency_out_of_range_is_refused():
    with pytest.raises(InputError, match="efficiency of 95"):
        MM(95)


@pytest.mark.realdata
@pytest.mark.parametrize("dataset", ["hbk", "starsCYG", "wood", "stackloss"])
def test_mm_matches_robustbase(robustbase, dataset):
    table, reference = robustbase(dataset, "lmrob")
    fit = fit_mm(table[:, :-1], table[:, -1])
    assert fit.scale <= reference["scale"][0] * (1 + 1e-7)  # The reference is rounded.
    assert fit.coefficients == pytest.approx(reference["coef"], rel=2e-3)
    assert (np.flatnonzero(fit.flagged) + 1).tolist() == reference["rows_weight_below_0.01"].tolist()


@pytest.mark.realdata
@pytest.mark.parametrize("dataset", ["hbk", "starsCYG", "wood", "stackloss"])
def test_lts_matches_robustbase(robustbase, dataset):
    table, reference = robustbase(dataset, "ltsReg")
    x, y = table[:, :-1], table[:, -1]
    fit = fit_lts(x, y)
    assert fit.h == reference["h"][0]
    assert fit.coefficients == pytest.approx(reference["coef"], rel=1e-6)
    assert (np.flatnonzero(fit.flagged) + 1).tolist() == reference["rows_raw_weight_0"].tolist()
    assert fit.objective <= trimmed_squares(x, y, reference["raw_coef"], fit.h) * (1 + 1e-12)
