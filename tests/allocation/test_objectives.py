"""Each objective against the same problem stated for cvxpy, or against its optimality conditions."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

HELD = np.array([0.3, 0, 0, 0.1, 0, 0.2, 0, 0.4])
HOLDINGS = "holdings=[HHH=400, AAA=300, FFF=200, DDD=100]"
BETAS = np.linspace(0.4, 1.6, 8)

# The options, and the same for weights `w` that sum to `k`, given the yearly means and a root of the covariance.
MANDATES = {
    "": lambda w, k, means, root: [w >= 0],
    "min_weight=2% max_weight=25%": lambda w, k, means, root: [w >= 0.02 * k, w <= 0.25 * k],
    "min_weight=-10% max_weight=50%": lambda w, k, means, root: [w >= -0.1 * k, w <= 0.5 * k],
    "limits=[AAA + BBB <= 30%, Tech >= 20%, each(sector) <= 45%, beta >= 0.95, CCC == 2 * DDD]": (
        lambda w, k, means, root: [
            w >= 0,
            cp.sum(w[:2]) <= 0.3 * k,
            cp.sum(w[2:5]) <= 0.45 * k,
            cp.sum(w[5:]) <= 0.45 * k,
            cp.sum(w[5:]) >= 0.2 * k,
            BETAS @ w >= 0.95 * k,
            w[2] == 2 * w[3],
        ]
    ),
    "min_return=15%": lambda w, k, means, root: [w >= 0, means @ w >= 0.15 * k],
    f"{HOLDINGS} max_turnover=15%": lambda w, k, means, root: [w >= 0, cp.norm1(w - HELD * k) / 2 <= 0.15 * k],
    "risk=11%": lambda w, k, means, root: [w >= 0, cp.norm(root @ w) <= 0.11 * k],
}


@pytest.fixture
def market(market):
    return market - market.mean() + np.array([5, 8, 6, 14, 9, 20, 12, 25]) / 100 / 52


def solved(objective, mandate, market):
    means, root = 52 * market.mean().to_numpy(), np.linalg.cholesky(52 * market.cov()).T
    w, k, threshold = cp.Variable(8), cp.Variable(), cp.Variable()
    variance = cp.sum_squares(root @ w)
    cost, scale = {
        "minvar": (variance, [k == 1]),
        "max_sharpe": (variance, [(means - 0.02) @ w == 0.1]),
        "max_return": (-means @ w, [k == 1]),
        "min_cvar(90%)": (threshold + cp.sum(cp.pos(-market.to_numpy() @ w - threshold)) / 16, [k == 1]),
        "risk_parity": (cp.norm(root @ w), [cp.geo_mean(w) >= 0.1]),
    }[objective]
    problem = cp.Problem(cp.Minimize(100 * cost), [cp.sum(w) == k, *scale, *mandate(w, k, means, root)])
    problem.solve(solver=cp.CLARABEL, tol_gap_abs=1e-9, tol_gap_rel=1e-9)
    return w.value / k.value


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("options", MANDATES)
@pytest.mark.parametrize("objective", ["minvar", "max_sharpe", "max_return", "min_cvar(90%)", "risk_parity"])
def test_weights_agree_with_cvxpy(run, market, objective, options):
    weights = run(f"portfolio {objective} riskfree=2% {options}").weights
    np.testing.assert_allclose(weights, solved(objective, MANDATES[options], market), atol=5e-5)
    assert weights.sum() == pytest.approx(1, abs=1e-12)
    assert not ((weights != 0) & (weights.abs() < 1e-7)).any()


def test_risk_parity_shares_the_risk_equally(run):
    np.testing.assert_allclose(run("portfolio risk_parity using vine()").risk_contributions, 1 / 8, atol=1e-12)


def test_a_yearly_target_is_the_mean_of_simple_returns_even_in_a_table_of_logs(run, market):
    portfolio = run("portfolio minvar target=12%", returns="kind=log")
    assert 52 * market.mean() @ portfolio.weights == pytest.approx(0.12) == portfolio.expected_return


def test_the_risk_limit_counts_the_crisis_that_the_model_sets_aside(run, market):
    market.iloc[40:48] -= 0.09
    portfolio = run("portfolio max_return risk=19% using vine()")
    volatility = (market @ portfolio.weights).std() * 52**0.5
    assert 0.18999 < volatility <= 0.19
    assert portfolio.volatility == pytest.approx(volatility)
    assert portfolio.model_volatility < 0.9 * volatility


def test_expected_returns_are_matched_by_name(run, market):
    views = pd.Series(np.linspace(0.12, 0.02, 8), market.columns)
    tangent = np.linalg.solve(market.cov(), views)
    table = views[::-1].rename_axis("ticker").reset_index(name="view")
    for given in (views[::-1], views[::-1].to_dict(), table):
        portfolio = run("portfolio max_sharpe expected=views min_weight=-5 max_weight=5", views=given)
        np.testing.assert_allclose(portfolio.weights, tangent / tangent.sum(), atol=1e-9)
        assert portfolio.expected_return == pytest.approx(views @ portfolio.weights)


def test_trades_lead_from_the_holdings_to_the_weights(run):
    portfolio = run(f"portfolio minvar {HOLDINGS} max_turnover=10%")
    np.testing.assert_allclose(portfolio.trades, portfolio.weights - HELD, atol=1e-12)
    assert portfolio.turnover == pytest.approx(0.1) == portfolio.trades.abs().sum() / 2
    assert portfolio.orders["amount"].clip(lower=0).sum() == pytest.approx(100)
    assert "DDD" not in portfolio.orders.index
    assert "one-way turnover 10.00%" in str(portfolio)


def test_a_holding_that_the_window_lacks_is_sold_and_counts_as_turnover(run, market):
    market.loc[market.index[-3:], "DDD"] = np.nan
    portfolio = run(f"portfolio {HOLDINGS} max_turnover=15% using covariance(window=100)", market)
    assert portfolio.trades["DDD"] == pytest.approx(-0.1)
    assert portfolio.trades.abs().sum() / 2 == pytest.approx(0.15)


def test_fixed_takes_amounts_lots_and_short_positions(run):
    lots = pd.DataFrame({"asset": ["CCC", "AAA", "CCC"], "value": [100, -50, 150]})
    assert run("portfolio fixed(lots)", lots=lots).weights.tolist() == [-0.25, 0, 1.25, 0, 0, 0, 0, 0]
    np.testing.assert_allclose(run(f"portfolio fixed {HOLDINGS}").weights, HELD)


def test_relative_gives_the_least_tracking_error(run, market):
    portfolio = run("portfolio minvar relative=true", returns="benchmark=DDD")
    active = market.drop(columns="DDD").sub(market["DDD"], axis="index")
    w = cp.Variable(7, nonneg=True)
    cp.Problem(cp.Minimize(cp.quad_form(w, 1e4 * active.cov().to_numpy())), [cp.sum(w) == 1]).solve(cp.CLARABEL)
    np.testing.assert_allclose(portfolio.weights, w.value, atol=1e-5)
    assert portfolio.tracking_error == pytest.approx((active @ portfolio.weights).std() * 52**0.5)
    capped = run("portfolio max_return relative=true risk=18%", returns="benchmark=DDD")
    assert capped.tracking_error == pytest.approx(0.18, abs=1e-5)


def test_an_index_of_the_assets_is_replicated(run, market):
    portfolio = run("portfolio relative=true", market.assign(index=market @ HELD), returns="benchmark=index")
    np.testing.assert_allclose(portfolio.weights, HELD, atol=1e-5)


def test_the_frontier_runs_from_minvar_to_max_return(run):
    options = "max_weight=40% limits=[Tech <= 50%]"
    frontier = run(f"frontier points=7 {options}")
    means = frontier.summary["expected_return"]
    np.testing.assert_allclose(np.diff(means, 2), 0, atol=1e-8)
    assert frontier.summary["volatility"].is_monotonic_increasing
    for point, objective in ((1, "minvar"), (4, f"minvar target={means[4]}"), (7, "max_return")):
        np.testing.assert_allclose(
            frontier.weights.loc[point], run(f"portfolio {objective} {options}").weights, atol=1e-6
        )


def test_a_frontier_ends_at_its_risk_limit(run):
    assert run("frontier points=4 risk=13%").summary["volatility"].max() == pytest.approx(0.13, abs=1e-6)


def test_a_given_mix_shows_its_risk_under_a_model_that_is_named(run, market):
    text = " ".join(str(run(f"portfolio fixed {HOLDINGS} using sample_model")).split())
    shares = HELD * (market.cov() @ HELD)
    assert f"{(52 * shares.sum()) ** 0.5:.2%} in the model" in text and f"{shares['HHH'] / shares.sum():.2%}" in text
    assert "model" not in str(run(f"portfolio fixed {HOLDINGS}"))


def test_assets_of_equal_promise_share_the_highest_return(run, market):
    views = pd.Series([0.1, 0.05, 0.1, 0, 0, 0, 0, 0], market.columns)
    weights = run("portfolio max_return expected=views max_weight=80%", views=views).weights
    np.testing.assert_allclose(weights, [0.5, 0, 0.5, 0, 0, 0, 0, 0], atol=1e-7)
