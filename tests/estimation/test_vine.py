import numpy as np
import pytest

from vinelang.data.benchmark_samples import barrow_wheel, contaminated
from vinelang.estimation.accuracy import shape_error, thin_angle
from vinelang.estimation.marginals import SCALES
from vinelang.estimation.scatter import correlation_of
from vinelang.estimation.settings import LTS, OLS, CVine, DVine, Selected
from vinelang.estimation.vine import fit_vine

either_way = pytest.mark.parametrize("refine", [False, True])


def sample(n, p, scenario="t3", seed=0):
    return contaminated(n, p, np.random.default_rng(seed), scenario)[0]


def assert_definite(fit):
    assert np.array_equal(fit.covariance, fit.covariance.T)
    assert np.linalg.eigvalsh(correlation_of(fit.covariance))[0] > 1e-12


@either_way
@pytest.mark.parametrize("estimator", [LTS(), LTS(0.2), OLS()])
@pytest.mark.parametrize(("n", "p", "trees"), [(5, 1, 0), (5, 2, 1), (12, 3, 2), (50, 10, 9), (30, 45, 5)])
def test_every_shape_gives_a_definite_matrix(n, p, trees, estimator, refine):
    fit = fit_vine(sample(n, p), estimator=estimator, refine=refine)
    assert_definite(fit)
    assert (fit.trees, fit.location.shape, fit.row_weights.shape) == (trees, (p,), (n,))


@either_way
@pytest.mark.parametrize("noise", [1e-4, 0])
def test_nearly_dependent_columns_give_a_definite_matrix(noise, refine):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(150, 3)) @ rng.normal(size=(3, 12)) + rng.normal(0, noise, (150, 12))
    assert_definite(fit_vine(x, refine=refine))


@either_way
@pytest.mark.parametrize("kind", [DVine, CVine, Selected])
@pytest.mark.parametrize(("n", "p"), [(120, 9), (30, 16)])
def test_column_order_units_and_jobs_do_not_matter(n, p, kind, refine):
    rng = np.random.default_rng(1)
    x, shuffle, units = sample(n, p), rng.permutation(p), 10 ** rng.uniform(-4, 4, p)
    fit = fit_vine(x, kind(), refine=refine)

    structure = kind() if kind is Selected else kind(tuple(np.argsort(shuffle)))
    shuffled = fit_vine(x[:, shuffle], structure, refine=refine)
    assert np.array_equal(shuffled.covariance, fit.covariance[np.ix_(shuffle, shuffle)])
    rescaled = fit_vine((x + 3) * units, kind(), refine=refine)
    np.testing.assert_allclose(rescaled.covariance / np.outer(units, units), fit.covariance, atol=1e-9)
    np.testing.assert_allclose(rescaled.location / units - 3, fit.location, atol=1e-9)
    assert np.array_equal(fit_vine(x, kind(), refine=refine, jobs=3).covariance, fit.covariance)


def test_on_the_barrow_wheel_the_published_vine_is_thin_and_the_default_is_right():
    rng = np.random.default_rng(0)
    wheels = [barrow_wheel(100, 5, rng) for _ in range(50)]
    assert np.median([np.linalg.cond(fit_vine(x, DVine(), refine=False).covariance) for x, _ in wheels]) > 200
    for structure in DVine(), Selected():
        assert np.median([thin_angle(fit_vine(x, structure).covariance, truth) for x, truth in wheels]) < 2


@pytest.mark.parametrize(
    ("scenario", "bound"), [("clean", 1.45), ("t3", 2.49), ("point", 2), ("crash", 1.57), ("cells", 6.4)]
)
def test_the_default_recovers_the_shape(scenario, bound):
    """Each bound is the error of the better of R's covMcd and CovOgk, but for `point`, which breaks both."""
    rng = np.random.default_rng(0)
    samples = [contaminated(200, 20, rng, scenario) for _ in range(9)]
    assert np.median([shape_error(fit_vine(x).covariance, truth) for x, truth in samples]) < bound


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("p", [1, 2, 8])
def test_variances_are_unbiased_on_normal_data(p, scale):
    fits = [fit_vine(sample(1000, p, "clean", seed), DVine(), scale=scale) for seed in range(80 // p)]
    assert np.mean([np.diag(fit.covariance) for fit in fits]) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("distance", [30, 1e4, 1e9])
@pytest.mark.parametrize(("n", "p"), [(100, 5), (200, 20)])
def test_40_percent_of_outliers_are_set_aside(n, p, distance):
    x, bad = sample(n, p, "clean"), 2 * n // 5
    x[:bad] += distance * np.random.default_rng(1).normal(size=p)
    fit = fit_vine(x)
    assert not fit.row_weights[:bad].any()
    assert shape_error(fit.covariance, np.cov(x[bad:].T)) < 0.02 * p
    np.testing.assert_allclose(fit.location, np.median(x[fit.row_weights > 0], axis=0))


@either_way
@pytest.mark.parametrize("p", [1, 2, 6])
@pytest.mark.parametrize("stale", [slice(1), slice(None)])
def test_stale_columns_keep_their_variance(stale, p, refine):
    x = sample(400, p, "clean")
    x[:180, stale] = 0
    assert np.diag(fit_vine(x, refine=refine).covariance) == pytest.approx(x.var(axis=0), rel=0.4)


@pytest.mark.realdata
def test_real_weeks_keep_most_rows_and_resemble_the_sample(real_data):
    prices = np.loadtxt(real_data / "thesis20_weekly.csv", delimiter=",", skiprows=1, usecols=range(1, 21))
    returns = np.diff(np.log(prices), axis=0)
    for end in range(200, len(returns), 100):
        x = returns[end - 200 : end]
        fit = fit_vine(x)
        assert_definite(fit)
        assert (fit.row_weights > 0).mean() > 0.75
        assert np.abs(correlation_of(fit.covariance) - np.corrcoef(x.T)).mean() < 0.15
