import numpy as np
import pandas as pd
import pytest
from sklearn.covariance import LedoitWolf

from vinelang.data.benchmark_samples import barrow_wheel, contaminated
from vinelang.errors import InputError
from vinelang.estimation.accuracy import shape_error, thin_angle
from vinelang.estimation.cells import bad_cells, fill_cells
from vinelang.estimation.checks import pegged_columns
from vinelang.estimation.correlation import vine_correlation
from vinelang.estimation.scatter import correlation_of
from vinelang.estimation.settings import DVine
from vinelang.estimation.trees import PartialVine
from vinelang.estimation.vine import fit_vine


def draw(n, p, scenario="clean", seed=0):
    return contaminated(n, p, np.random.default_rng(seed), scenario)


def least_eigenvalue(fit):
    return np.linalg.eigvalsh(correlation_of(fit.covariance))[0]


def test_a_lone_far_cell_is_bad_but_a_crash_is_not():
    variables = np.random.default_rng(0).normal(size=(10, 40))
    variables[3, 5], variables[:, 6] = 12, -12
    assert np.argwhere(bad_cells(variables)).tolist() == [[3, 5]]


def test_cells_are_filled_one_standard_error_from_their_conditional_mean():
    x, truth = draw(2, 5)
    bad, centre, filled = np.zeros((5, 2), bool), np.arange(5.0), x.T.copy()
    bad[[1, 3], 0] = True
    fill_cells(filled, x.T.copy(), bad, centre, np.linalg.inv(np.linalg.cholesky(truth)))
    lost, known = bad[:, 0], ~bad[:, 0]
    mean = centre[lost] + truth[lost][:, known] @ np.linalg.solve(truth[known][:, known], (x[0] - centre)[known])
    assert np.abs(filled[lost, 0] - mean) == pytest.approx(np.diag(np.linalg.inv(truth))[lost] ** -0.5)
    assert np.array_equal(filled[~bad], x.T[~bad])


@pytest.mark.parametrize("size", [8, 1e9])
def test_bad_cells_in_most_rows_cost_little(size):
    x, truth = draw(500, 30)
    spoilt = np.where(np.random.default_rng(1).random(x.shape) < 0.05, size, x)
    fit = fit_vine(spoilt, DVine(), scale="sd", location="mean")
    assert shape_error(fit.covariance, truth) < 2 * shape_error(np.cov(x.T), truth)
    assert np.diag(fit.covariance).mean() == pytest.approx(x.var(axis=0).mean(), rel=0.1)
    np.testing.assert_allclose(fit.location, x.mean(axis=0), atol=0.1)


@pytest.mark.parametrize(("n", "p"), [(100, 5), (200, 20)])
@pytest.mark.parametrize("columns", [slice(1), slice(None)])
def test_the_fit_stops_changing_as_40_percent_of_the_rows_recede(n, p, columns):
    x, truth = draw(n, p)
    shift = np.zeros((n, p))
    shift[: 2 * n // 5, columns] = np.random.default_rng(1).normal(size=p)[columns]
    far, further = (fit_vine(x + distance * shift).covariance for distance in (1e3, 1e7))
    np.testing.assert_allclose(far, further, atol=0.005)
    assert shape_error(far, truth) < 1.5 * shape_error(np.cov(x[2 * n // 5 :].T), truth)


@pytest.mark.parametrize("p", [2, 3, 15])
def test_a_stale_column_never_loses_its_variance(p):
    for seed in range(10):
        x = draw(400, p, seed=seed)[0]
        x[:180, 0] = 0
        assert fit_vine(x, DVine()).covariance[0, 0] == pytest.approx(x[:, 0].var(), rel=0.2)


def test_a_near_cluster_among_few_columns_is_set_aside():
    samples = [draw(100, 3, "point", seed) for seed in range(21)]
    assert np.median([shape_error(fit_vine(x).covariance, truth) for x, truth in samples]) < 0.2


@pytest.mark.parametrize(("n", "p"), [(150, 40), (40, 60)])
def test_with_few_rows_shrinking_the_higher_trees_beats_cutting_them(n, p):
    x, truth = draw(n, p)
    fit = fit_vine(x)
    error = shape_error(fit.covariance, truth)
    assert error < shape_error(fit_vine(x, truncate=fit.trees).covariance, truth)
    assert n < p or error < shape_error(np.cov(x.T), truth)
    whole = PartialVine(fit.matrix, fit.partials, p - 1)
    np.testing.assert_allclose(vine_correlation(whole), correlation_of(fit.covariance), atol=1e-9)


def test_with_few_rows_the_wheel_keeps_its_thin_direction():
    x, truth = barrow_wheel(150, 40, np.random.default_rng(0))
    assert thin_angle(fit_vine(x).covariance, truth) < 5


def test_more_columns_than_rows_ignore_order_and_units():
    rng = np.random.default_rng(0)
    x, shuffle, units = draw(25, 40, "t3")[0], rng.permutation(40), 10 ** rng.uniform(-3, 3, 40)
    moved = fit_vine(x[:, shuffle] * units).covariance / np.outer(units, units)
    np.testing.assert_allclose(moved, fit_vine(x).covariance[np.ix_(shuffle, shuffle)], atol=1e-8)


@pytest.mark.realdata
def test_pegs_are_named_and_no_currency_loses_its_variance(real_data):
    returns = pd.read_csv(real_data / "fx_per_usd_daily.csv.gz", index_col=0).dropna().pct_change().dropna()
    names = list(returns)
    with pytest.raises(InputError, match=r"most rows of MYR \(9.%\), as with a peg"):
        fit_vine(returns.loc["2001":"2004"].to_numpy(), names=names)
    x = returns.loc["2012":"2015"].to_numpy()
    assert pegged_columns(x, names) == ["HKD"]
    quartile_spreads = np.subtract(*np.percentile(x, [75, 25], axis=0)) / 1.349
    assert (np.sqrt(np.diag(fit_vine(x).covariance)) > 0.8 * quartile_spreads).all()


@pytest.mark.realdata
@pytest.mark.parametrize("days", [25, 100, 500])
def test_a_nearly_singular_yield_curve(real_data, days):
    x = pd.read_csv(real_data / "treasury_zero_daily.csv.gz", index_col=0).dropna().diff().to_numpy()[-days:]
    fit = fit_vine(x)
    assert least_eigenvalue(fit) > 1e-12
    assert np.sqrt(np.diag(fit.covariance)) == pytest.approx(x.std(axis=0), rel=0.3)
    assert np.abs(correlation_of(fit.covariance) - np.corrcoef(x.T)).mean() < 0.05


@pytest.mark.realdata
def test_minimum_variance_out_of_sample_is_as_calm_as_ledoit_wolfs(real_data):
    returns = pd.read_csv(real_data / "sp500_505_weekly.csv.gz", index_col=0).pct_change().loc["2000":]
    x = returns.dropna(axis=1).to_numpy()[:, ::6]
    earned = []
    for end in range(200, len(x), 80):
        window = x[end - 200 : end]
        estimates = [fit_vine(window).covariance, LedoitWolf().fit(window).covariance_]
        weights = np.linalg.inv(estimates).sum(axis=2).T
        earned.append(x[end : end + 80] @ weights / weights.sum(axis=0))
    vine, peer = np.vstack(earned).std(axis=0)
    assert vine < 1.02 * peer
