import numpy as np
import pytest

from vinelang.estimation.batches import Regressor, robust_regressions, spread_rows
from vinelang.estimation.cells import fill_cells
from vinelang.estimation.concentration import keep_nearest
from vinelang.estimation.least_squares import new_regression, pose, solve
from vinelang.estimation.marginals import standardise
from vinelang.estimation.regression import fit_lts, fit_mm
from vinelang.estimation.settings import LTS, MM, OLS
from vinelang.estimation.vine import fit_vine


def least_squares(variables, rows=slice(None)):
    design = np.vstack([np.ones(variables.shape[1]), variables[:-1]])
    return np.linalg.lstsq(design.T[rows], variables[-1, rows])[0]


@pytest.mark.parametrize("spoil", ["nothing", "ties", "zeros", "magnitudes"])
def test_the_nearest_rows_are_those_of_a_stable_sort(spoil):
    rng = np.random.default_rng(0)
    for n in rng.integers(3, 400, 50).tolist():
        residuals = rng.standard_t(2, n)
        residuals = {
            "ties": residuals.round(),
            "zeros": residuals * (rng.random(n) < 0.3),
            "magnitudes": residuals * 10 ** rng.uniform(-9, 140, n),
        }.get(spoil, residuals)
        regression, h = new_regression(2, n), int(rng.integers(1, n + 1))
        regression.residuals[:], regression.weights[:] = residuals, rng.random(n) < 0.5
        nearest = np.argsort(abs(residuals), kind="stable")[:h]
        assert keep_nearest(regression, h) == pytest.approx((residuals[nearest] ** 2).sum())
        assert np.flatnonzero(regression.weights).tolist() == sorted(nearest)


def test_updated_fits_stay_exact_when_a_wild_row_comes_and_goes():
    rng = np.random.default_rng(0)
    variables, regression = rng.normal(size=(6, 300)), new_regression(7, 300)
    variables[2, 0] = 1e9
    pose(regression, variables, np.arange(6))
    for step in range(40):
        regression.weights[rng.integers(300, size=10)] = rng.integers(2, size=10)
        regression.weights[0] = step % 5 == 0
        solve(regression)
        if step % 5:
            assert regression.coefficients == pytest.approx(least_squares(variables, regression.weights > 0), abs=1e-12)


def test_ols_batches_equal_least_squares():
    variables, problems = np.random.default_rng(0).normal(1, 1, (5, 80)), np.array([[0, 1, 2], [4, 2, 0]])
    expected = np.array([least_squares(variables[problem]) for problem in problems])
    assert Regressor(OLS()).coefficients(variables, problems) == pytest.approx(expected)


@pytest.mark.parametrize(("n", "k"), [(700, 3), (2000, 12), (12_000, 6)])
@pytest.mark.parametrize("estimator", [LTS(), LTS(0.1), LTS(0), MM()])
def test_a_long_edge_reaches_the_objective_of_a_lone_search(n, k, estimator):
    ratios = []
    for seed in range(4):
        variables = standardise(np.random.default_rng(seed).standard_t(4, (k, n)).cumsum(axis=0))[0]
        x, y = variables[:-1].T, variables[-1]
        alone = fit_mm(x, y).scale if estimator == MM() else fit_lts(x, y, estimator).objective
        ratios.append(robust_regressions(variables, np.arange(k)[None], estimator, 0).objectives[0] / alone)
    assert np.mean(ratios) < 1.003


# At 45%, the least S-scale belongs to a fit through the cluster.
@pytest.mark.parametrize(("estimator", "twentieths"), [(LTS(), 9), (MM(), 8)])
@pytest.mark.parametrize("layout", ["spell", "periodic", "scattered"])
def test_a_long_edge_withstands_a_large_cluster_of_leverage_outliers(layout, estimator, twentieths):
    for seed in range(6):
        rng, n = np.random.default_rng(seed), 2000
        groups = {"spell": np.arange(n) // 100, "periodic": np.arange(n) % 20, "scattered": rng.permutation(n) % 20}
        bad = groups[layout] < twentieths
        x = rng.normal(size=(9, n))
        variables = standardise(np.vstack([x + 1000 * bad, x.sum(axis=0) + rng.normal(size=n)]))[0]
        assert not robust_regressions(variables, np.arange(10)[None], estimator, seed).last_weights[bad].any()


def test_spread_rows_give_far_rows_their_share():
    rng = np.random.default_rng(0)
    far = rng.permutation(1003) < 401
    rows = spread_rows(rng.normal(size=(3, 1003)) + 50 * far, 100, 0)
    assert len(set(rows)) == 100
    assert abs(far[rows].sum() - 40) <= 1


@pytest.mark.parametrize("refine", [False, True])
def test_a_long_vine_depends_on_neither_order_nor_units_nor_threads(refine):
    x = np.random.default_rng(0).standard_t(4, (7000, 4)).cumsum(axis=1)
    order, units = np.array([2, 0, 3, 1]), np.array([1e-3, 7, 1, 1e5])
    other = fit_vine(x[:, order] * units, refine=refine, jobs=2).covariance / np.outer(units, units)
    assert other == pytest.approx(fit_vine(x, refine=refine).covariance[np.ix_(order, order)])


def test_a_long_vine_weighs_all_rows_though_it_starts_from_some():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20_000, 4)).cumsum(axis=1)
    sound = np.cov(x[4000:].T)
    x[:4000] = rng.normal([6, -6, 6, -6], 0.3, (4000, 4))
    fit = fit_vine(x)
    assert not fit.row_weights[:4000].any()
    assert fit.covariance == pytest.approx(sound, rel=0.03)


def test_a_bad_cell_is_filled_one_standard_error_from_its_conditional_mean():
    rng = np.random.default_rng(0)
    variables, centre, covariance = rng.normal(size=(5, 30)), rng.normal(size=5), np.cov(rng.normal(size=(5, 9)))
    bad, filled = rng.random((5, 30)) < 0.3, variables.copy()
    fill_cells(filled, variables, bad, centre, np.linalg.inv(np.linalg.cholesky(covariance)))
    errors = np.linalg.inv(covariance).diagonal() ** -0.5
    for row, done, blank in zip(variables.T, filled.T, bad.T, strict=True):
        slopes = np.linalg.solve(covariance[np.ix_(~blank, ~blank)], covariance[np.ix_(~blank, blank)])
        assert abs(done[blank] - centre[blank] - (row - centre)[~blank] @ slopes) == pytest.approx(errors[blank])
        assert done[~blank].tolist() == row[~blank].tolist()
