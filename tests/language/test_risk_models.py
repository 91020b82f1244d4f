"""The verbs `vine`, `covariance`, `outliers` and `study`, as a script meets them."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

import vinelang

MODELS = [
    "vine(selected)",
    "vine(D(order=[KO, AAPL, XOM, MSFT]), refine=false)",
    "vine(C(order=[KO, AAPL, XOM, MSFT]), estimator=MM)",
    "vine(selected(exact), refine=false)",
    "vine(selected(beam(5)), truncate=2)",
    *(f"covariance({method})" for method in ("sample", "ledoit_wolf", "ewma(30)", "mcd", "ogk")),
]


@pytest.fixture(scope="module")
def returns(prices):
    return prices.drop(columns="SP500").pct_change().iloc[1:201]


@pytest.mark.parametrize("model", MODELS)
def test_every_risk_model_keeps_the_contract(returns, model):
    fit = vinelang.run(model, returns=returns)
    assert np.linalg.eigvalsh(fit.covariance).min() > 0
    np.testing.assert_allclose(fit.precision @ fit.covariance, np.eye(4), atol=1e-10)
    assert fit.logdet == pytest.approx(np.linalg.slogdet(fit.covariance)[1])
    assert (fit.rows, list(fit.location.index)) == (200, list(returns.columns))
    other = vinelang.run(model, returns=100 * returns[returns.columns[::-1]], jobs=1)
    np.testing.assert_allclose(other.covariance.loc[returns.columns, returns.columns], 1e4 * fit.covariance, rtol=1e-6)


@pytest.mark.parametrize("model", ["vine()", "covariance(sample)", "covariance(mcd)", "covariance(ogk)"])
def test_constant_and_duplicated_columns_are_named(returns, fault, model):
    assert "select -PEG" in fault(model, returns=returns.assign(PEG=0.0))
    assert "TWIN" in fault(model, returns=returns.assign(TWIN=returns.KO))


def test_the_determinant_is_the_product_over_the_edges(returns):
    fit = vinelang.run("vine", returns=returns)
    assert np.prod(1 - fit.edges.partial**2) == pytest.approx(np.linalg.det(fit.correlation))


def test_a_vines_matrix_gives_the_same_vine_again(returns, fault):
    session = vinelang.Session(returns=returns)
    first = session.run("v = vine selected refine=false")
    pd.testing.assert_frame_equal(session.run("vine R(v.matrix) refine=false").covariance, first.covariance)
    by_number = session.run("vine R([[4], [1, 3], [2, 1, 2], [3, 2, 1, 1]]) refine=false")
    pd.testing.assert_frame_equal(by_number.covariance, session.run("vine D refine=false").covariance)
    assert "lacks AAPL" in fault("vine R([[4], [4, 3], [2, 1, 2], [3, 2, 1, 1]])", returns=returns)


def test_an_asset_without_a_sector_stops_with_near_matches(returns, fault):
    sectors = pd.DataFrame({"ticker": ["AAPL", "MSFT", "KO", "BRK.B"], "sector": list("aabc")})
    table = returns.rename(columns={"XOM": "BRK-B"})
    message = fault("assets sectors\nvine D(order=GICS) on table", table=table, sectors=sectors)
    assert "BRK-B (BRK.B there)" in message
    assert 'missing="Unknown"' in message
    script = 'assets sectors missing="Unknown"\nvine D(order=GICS) on table'
    assert vinelang.run(script, table=table, sectors=sectors).rows == 200


def test_gaps_are_never_filled(returns, fault):
    late = returns.copy()
    late.iloc[:30, 1] = np.nan
    fit = vinelang.run("covariance", returns=late)
    pd.testing.assert_frame_equal(fit.covariance, late.dropna().cov(), check_names=False)
    assert "30 rows for gaps in MSFT" in str(fit)
    late.iloc[:150, 1] = np.nan
    assert "window=" in fault("covariance", returns=late)
    fit = vinelang.run(f"covariance window=60 end={late.index[179]:%F}", returns=late)
    pd.testing.assert_frame_equal(fit.covariance, late.iloc[120:180].drop(columns="MSFT").cov(), check_names=False)


def test_outliers_are_mahalanobis_distances_beyond_the_chi_square_point(returns):
    spoilt = returns.copy()
    spoilt.iloc[10] = [0.2, -0.2, 0.2, -0.2]
    session = vinelang.Session(spoilt=spoilt)
    fit, scores = session.run("fit = vine"), session.run("outliers level=99%")
    centred = spoilt - fit.location
    squares = (centred @ fit.precision * centred).sum(axis="columns")
    np.testing.assert_allclose(scores.distance**2, squares)
    assert list(scores.outlier) == list(squares > chi2.ppf(0.99, 4))
    assert scores.distance.idxmax() == spoilt.index[10]
    session["later"] = spoilt.iloc[:20, ::-1]
    np.testing.assert_allclose(session.run("outliers on later").distance, scores.distance[:20])


def test_outliers_only_score_the_table_after_on(returns):
    session = vinelang.Session(returns=returns)
    session["few"] = returns.iloc[:3]
    whole = session.run("outliers using covariance(sample)").distance
    np.testing.assert_allclose(session.run("outliers using covariance(sample) on few").distance, whole[:3])


def test_a_matrix_can_be_scaled_and_drawn(returns, folder, fault):
    session = vinelang.Session(returns=returns)
    yearly = session.run('c = covariance\nplot c.correlation to="c.png"\nlet yearly = -(c.covariance * -52)')
    np.testing.assert_allclose(yearly, 52 * returns.cov())
    assert (folder / "c.png").exists()
    assert "covariance(ledoit_wolf)" in fault("outliers using ledoit_wolf", returns=returns)


def test_models_named_for_a_study_need_no_table(fault):
    script = "a = vine D(order=[x3, x1, x2])\nb = covariance\nstudy a, b data=barrow_wheel(60, 3) runs=2"
    assert list(vinelang.run(script).summary.index) == ["a", "b", "oracle"]
    assert "without a table" in fault(script + "\nshow a.covariance")


def test_a_study_needs_no_table_and_does_not_depend_on_jobs():
    script = "study vine(), covariance(sample) data=contaminated(crash, 100, 5) runs=8"
    one, two = (vinelang.run(script, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.runs.drop(columns="seconds"), two.runs.drop(columns="seconds"))
    error = one.summary.error
    assert error["oracle"] < error["vine()"] * 1.5 < error["covariance(sample)"]
