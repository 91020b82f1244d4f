import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import mahalanobis
from sklearn.covariance import LedoitWolf

from vinelang.data.benchmark_samples import contaminated
from vinelang.errors import InputError
from vinelang.estimation.distances import cutoff, distances
from vinelang.estimation.ewma import ewma
from vinelang.estimation.mcd import mcd
from vinelang.estimation.ogk import SCALES, ogk
from vinelang.estimation.scatter import Scatter, correlation_of, sample_covariance
from vinelang.estimation.shrinkage import ledoit_wolf


def slow_ewma(x, names=None):
    return ewma(x, 60, names)


NAMES = list("ABCDE")
robust = pytest.mark.parametrize("estimate", [mcd, ogk])
unshrunk = pytest.mark.parametrize("estimate", [mcd, ogk, slow_ewma, sample_covariance])
every = pytest.mark.parametrize("estimate", [mcd, ogk, slow_ewma, ledoit_wolf])


def sample(n=200, p=5, scenario="clean", seed=0):
    return contaminated(n, p, np.random.default_rng(seed), scenario)[0]


def log_determinant(rows):
    return np.linalg.slogdet(np.atleast_2d(np.cov(rows, rowvar=False))).logabsdet


@pytest.mark.parametrize("breakdown", [0.5, 0.25, 0])
@pytest.mark.parametrize(("n", "p"), [(9, 1), (12, 2), (13, 3)])
def test_mcd_equals_exhaustive_search(n, p, breakdown):
    x = sample(n, p, "t3", seed=n)
    fit = mcd(x, breakdown)
    best = min(log_determinant(x[list(rows)]) for rows in combinations(range(n), fit.h))
    assert fit.raw_logdet == pytest.approx(best)


def textbook_ogk_rows(x, scale):
    def locate(values):
        median, mad = np.median(values), stats.median_abs_deviation(values)
        if scale == "mad" or mad == 0:
            return median, mad
        if scale == "qn":
            half = len(values) // 2 + 1
            gaps = np.abs(values[:, None] - values)[np.triu_indices(len(values), 1)]
            return median, np.sort(gaps)[half * (half - 1) // 2 - 1]
        mean = np.average(values, weights=np.clip(1 - ((values - median) / (4.5 * mad)) ** 2, 0, 1) ** 2)
        return mean, np.sqrt(np.minimum((values - mean) ** 2, (3 * mad) ** 2).mean())

    p = x.shape[1]
    for _ in range(2):
        x = x / [locate(column)[1] for column in x.T]
        pairwise = [[(locate(a + b)[1] ** 2 - locate(a - b)[1] ** 2) / 4 for a in x.T] for b in x.T]
        x = x @ np.linalg.eigh(pairwise).eigenvectors
    centre, spread = np.transpose([locate(column) for column in x.T])
    squares = (((x - centre) / spread) ** 2).sum(axis=1)
    return squares <= np.median(squares) * stats.chi2.ppf(0.9, p) / stats.chi2.ppf(0.5, p)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("n", [41, 300])
def test_ogk_keeps_the_rows_of_its_definition(n, scale):
    x = sample(n, 4, "cells")
    assert (ogk(x, scale).row_weights > 0).tolist() == textbook_ogk_rows(x, scale).tolist()


@robust
@pytest.mark.parametrize("p", [2, 10])
def test_variances_are_unbiased_on_normal_data(estimate, p):
    variances = [np.diag(estimate(sample(1000, p, seed=seed)).covariance) for seed in range(40)]
    assert np.mean(variances) == pytest.approx(1, abs=0.03)


@robust
def test_the_estimate_is_that_of_the_rows_kept(estimate):
    x = sample(scenario="crash")
    fit = estimate(x)
    kept = x[fit.row_weights > 0]
    assert fit.location == pytest.approx(kept.mean(axis=0))
    assert correlation_of(fit.covariance) == pytest.approx(np.corrcoef(kept.T))


@pytest.mark.parametrize("tightness", [1, 0.01])
@pytest.mark.parametrize(("n", "p"), [(100, 5), (200, 20), (5000, 4)])
def test_mcd_stops_changing_as_40_percent_of_outliers_recede(n, p, tightness):
    for seed in range(3):
        x, bad = sample(n, p, seed=seed), np.arange(n)[:, None] < 0.4 * n
        direction = np.random.default_rng(seed).normal(size=p)
        near, *others = (mcd(np.where(bad, tightness * x + far * direction, x)) for far in (100, 1e4, 1e8))
        assert not near.row_weights[bad[:, 0]].any()
        for fit in others:
            assert fit.covariance == pytest.approx(near.covariance, abs=0.01)


@robust
def test_column_order_and_units_do_not_matter(estimate):
    x, order, units = sample(120, 12, "t3"), np.random.default_rng(1).permutation(12), np.logspace(-6, 6, 12)
    fit, moved = estimate(x), estimate((x[:, order] + 3) * units)
    assert moved.row_weights.tolist() == fit.row_weights.tolist()
    assert moved.covariance / np.outer(units, units) == pytest.approx(fit.covariance[np.ix_(order, order)])
    assert moved.location / units - 3 == pytest.approx(fit.location[order])


@pytest.mark.parametrize(("n", "p"), [(200, 5), (20, 60), (10, 1)])
def test_ledoit_wolf_is_scikit_learns(n, p):
    x = sample(n, p, "t3")
    fit = ledoit_wolf(x)
    assert fit.covariance == pytest.approx(LedoitWolf().fit(x).covariance_, rel=1e-10)
    assert np.linalg.eigvalsh(fit.covariance)[0] > 0
    assert correlation_of(ledoit_wolf(x / 100).covariance) == pytest.approx(correlation_of(fit.covariance))


def test_ewma_is_that_of_pandas():
    x = sample()
    fit, weighted = ewma(x, 12.5), pd.DataFrame(x).ewm(halflife=12.5)
    assert fit.location == pytest.approx(weighted.mean().to_numpy()[-1])
    assert fit.covariance == pytest.approx(weighted.cov().to_numpy()[-5:])


def test_distances_and_cutoffs_are_scipys():
    x = sample(20)
    fit = Scatter(x[0], np.cov(x.T))
    assert distances(x, fit) == pytest.approx([mahalanobis(a, x[0], np.linalg.inv(fit.covariance)) for a in x])
    assert cutoff(0.975, 5) == pytest.approx(stats.chi.ppf(0.975, 5))


def test_the_plain_functions_load_no_scikit_learn():
    modules = ", ".join(f"vinelang.estimation.{name}" for name in ["mcd", "ogk", "shrinkage", "ewma", "vine"])
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'sklearn' not in sys.modules"], check=True)


@every
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda x: 1.0, "every row of C"),
        (lambda x: np.where(np.arange(200) < 130, 0, x[:, 2]), r"most rows of C \(65%\)"),
        (lambda x: 100 * x[:, 0], "C duplicates A"),
        (lambda x: np.where(np.arange(200) == 7, np.nan, x[:, 2]), "missing or infinite in C"),
    ],
)
def test_a_bad_column_is_named(estimate, spoil, message):
    x = sample()
    x[:, 2] = spoil(x)
    with pytest.raises(InputError, match=message):
        estimate(x, names=NAMES)


@unshrunk
@pytest.mark.parametrize(("noise", "words"), [(0, "a"), (1e-4, "all but a")])
def test_a_combination_of_columns_is_named(estimate, noise, words):
    x = sample()
    x[:, 3] = x[:, 0] - x[:, 1] + noise * x[:, 3]
    with pytest.raises(InputError, match=f"D is {words} combination of A, B"):
        estimate(x, names=NAMES)


@unshrunk
def test_more_columns_than_rows_are_refused(estimate):
    with pytest.raises(InputError, match=r"needs at least \d+ rows, and there are 4.*vine"):
        estimate(sample(4))


@robust
def test_a_relation_that_most_rows_obey_is_refused(estimate):
    x = sample()
    x[:180, 2] = x[:180, 0]
    with pytest.raises(InputError, match=r"C (duplicates|is all but a combination of) A"):
        estimate(x, names=NAMES)


@robust
@pytest.mark.parametrize("ties", [20, 40, 60, 80, 90, 99])
def test_ties_never_pass_for_a_low_variance(estimate, ties):
    x = sample()
    x[:ties, 1] = 0
    try:
        assert estimate(x, names=NAMES).covariance[1, 1] > 0.3 * x[:, 1].var()
    except InputError as error:
        assert ties > 40
        assert "B stood still" in str(error)


def test_ewma_refuses_a_price_that_lately_stopped():
    x = sample()
    x[-40:, 1] = 0
    with pytest.raises(InputError, match="B stood still"):
        ewma(x, 10, NAMES)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: mcd(x, 0.6), "breakdown of 0.6"),
        (lambda x: ogk(x, "tao"), "did you mean `tau`"),
        (lambda x: ewma(x, 0), "half-life of 0"),
        (lambda x: ewma(x, 0.15), "too few rows that count"),
        (lambda x: cutoff(97.5, 3), "level of 97.5"),
    ],
)
def test_bad_settings_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(sample())


@pytest.mark.realdata
@pytest.mark.parametrize("dataset", ["hbk", "starsCYG", "wood", "stackloss", "bushfire"])
def test_mcd_matches_robustbase(robustbase, dataset):
    table, reference = robustbase(dataset, "covMcd")
    fit = mcd(table if dataset in ("starsCYG", "bushfire") else table[:, :-1])
    assert fit.raw_logdet <= reference["raw_logdet"][0] + 1e-6  # The reference is rounded.
    assert (np.flatnonzero(fit.row_weights == 0) + 1).tolist() == reference["rows_weight_0"].tolist()


@pytest.mark.realdata
@unshrunk
def test_a_fitted_yield_curve_is_refused_unless_shrunk(real_data, estimate):
    changes = pd.read_csv(real_data / "treasury_zero_daily.csv.gz", index_col=0).diff().dropna()
    with pytest.raises(InputError, match="30y is all but a combination"):
        estimate(changes.to_numpy(), names=list(changes))
    assert np.linalg.eigvalsh(correlation_of(ledoit_wolf(changes.to_numpy()).covariance))[0] > 1e-4


@pytest.mark.realdata
@every
def test_a_pegged_currency_is_named(real_data, estimate):
    rates = pd.read_csv(real_data / "fx_per_usd_daily.csv.gz", index_col=0).dropna()
    returns = np.log(rates.loc[:"2004-12-31"]).diff().dropna()
    with pytest.raises(InputError, match="MYR"):
        estimate(returns.to_numpy(), names=list(returns))
