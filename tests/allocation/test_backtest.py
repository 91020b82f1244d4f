"""The walk through time, against plain loops over amounts of money."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from vinelang.allocation import bootstrap


def held(backtest):
    return backtest.weights.pivot(index="date", columns="asset", values="weight")


def least_variance(rows):
    direction = np.linalg.solve(rows.cov(), np.ones(rows.shape[1]))
    return pd.Series(direction / direction.sum(), rows.columns)


def plain_loop(market, window, cost, lag, expanding):
    """Wealth under monthly unconstrained minimum variance, counted in money."""
    money, cash, wealth = pd.Series(0.0, market.columns), 1.0, []
    for row in range(window + lag, len(market)):
        if not wealth or market.index[row].month != market.index[row - 1].month:
            known = market.iloc[: row - lag]
            eligible = known.columns[known.iloc[-window:].notna().all()]
            rows = known[eligible].dropna() if expanding else known[eligible].iloc[-window:]
            weights = least_variance(rows).reindex(market.columns, fill_value=0)
            total = money.sum() + cash
            money, cash = weights * (total - cost * (weights * total - money).abs().sum()), 0.0
        cash += money[market.iloc[row].isna()].sum()
        money = (money * (1 + market.iloc[row])).fillna(0)
        wealth.append(money.sum() + cash)
    return wealth


@pytest.mark.parametrize("lag, expanding", [(0, False), (2, False), (1, True)])
def test_wealth_agrees_with_a_plain_loop_through_listings_and_delistings(run, market, lag, expanding):
    market.iloc[:50, 1] = np.nan
    market.iloc[101:, 0] = np.nan
    options = f"window=40 every=month cost=25bp lag={lag} expanding={str(expanding).lower()}"
    backtest = run(f"p = portfolio min_weight=-9 max_weight=9\nbacktest p {options}")
    np.testing.assert_allclose(backtest.wealth["p"], plain_loop(market, 40, 0.0025, lag, expanding), rtol=1e-10)
    assert backtest.events[["date", "asset", "event"]].to_numpy().tolist() == [[market.index[101], "AAA", "stopped"]]
    assert not held(backtest).loc[: market.index[89], "BBB"].any()


def test_wealth_compounds_simple_returns_in_a_table_of_logs(run):
    script = "p = portfolio equal\nbacktest p window=10 every=quarter"
    assert_frame_equal(run(script, returns="kind=log").wealth, run(script).wealth)


def test_turnover_and_costs_count_from_the_drifted_weights(run, market):
    data = market.iloc[:4, :2].copy()
    data.iloc[2:] = [[0.1, -0.1], [0, 0]]
    backtest = run("p = portfolio equal\nbacktest p window=2 cost=1%", data)
    assert backtest.turnover["p"].tolist() == pytest.approx([0, 0.05])
    assert backtest.returns["p"].tolist() == pytest.approx([-0.01, -0.001])


def test_a_failed_window_keeps_the_holdings(run, market):
    market.iloc[60:80] -= 0.03
    backtest = run("p = portfolio max_sharpe\nbacktest p window=30 every=10")
    hopeless = [row for row in range(30, 160, 10) if market.iloc[row - 30 : row].mean().max() <= 0]
    assert backtest.events["date"].tolist() == market.index[hopeless].tolist() != []
    assert backtest.summary.loc["p", "failed"] == len(hopeless)
    assert f"{len(hopeless)} failed windows" in str(backtest)
    grown = held(backtest).loc[market.index[hopeless[0] - 1]] * (1 + market.iloc[hopeless[0] - 1])
    np.testing.assert_allclose(held(backtest).loc[market.index[hopeless[0]]], grown / grown.sum())


def test_failing_in_every_window_is_an_error(refusal):
    assert "fails in every window" in refusal("p = portfolio min_return=290%\nbacktest p window=100 every=30")


def test_max_turnover_counts_from_the_backtests_own_holdings(run, market):
    script = "p = portfolio max_turnover=3% holdings=[HHH=1]\nbacktest p window=100 every=1"
    backtest = run(script, jobs=2)
    weights = held(backtest)
    grown = (weights * (1 + market.loc[weights.index])).shift()
    moved = (weights - grown.div(grown.sum(axis=1), axis=0)).abs().sum(axis=1) / 2
    assert weights["HHH"].iloc[0] == pytest.approx(0.97)
    assert moved.max() == pytest.approx(0.03) and backtest.events.empty
    assert_frame_equal(backtest.weights, run(script).weights, check_exact=True)


def test_a_delisting_does_not_trap_a_turnover_limit(run, market):
    market.iloc[115:, 0] = np.nan
    backtest = run("p = portfolio max_turnover=1%\nbacktest p window=100 every=10")
    assert backtest.summary.loc["p", "failed"] == 0
    assert held(backtest).iloc[20].sum() == pytest.approx(1)


def test_limits_follow_a_changing_universe(run, market, sectors):
    market.iloc[:70, :2] = np.nan
    weights = held(run("p = portfolio limits=[each(sector) >= 30%]\nbacktest p window=50 every=10")).iloc[::10]
    by_sector = weights.T.groupby(sectors["sector"].to_numpy()).sum().T
    assert by_sector["Energy"].eq(0).tolist() == [True] * 7 + [False] * 4
    assert by_sector[by_sector > 0].min(axis=None) == pytest.approx(0.3)


def test_a_stale_asset_is_left_out_while_it_is_stale(run, market):
    market.iloc[:60, 2] = 0.0
    backtest = run("p = portfolio\nbacktest p window=60 every=20")
    assert backtest.events[["asset", "event"]].to_numpy().tolist() == [["CCC", "excluded"]] * 2
    assert not held(backtest)["CCC"].iloc[:40].any()
    assert "p left out CCC in 2 windows" in str(backtest)


def test_a_fixed_mix_is_spread_over_what_trades(run, market):
    market.iloc[:30, 0] = np.nan
    weights = held(run("p = portfolio fixed([AAA=50, BBB=30, CCC=20])\nbacktest p window=20"))
    np.testing.assert_allclose(weights.iloc[[0, 11], :3], [[0, 0.6, 0.4], [0.5, 0.3, 0.2]])


def test_ruin_ends_the_account(run, market):
    market.iloc[30, :2] = [-0.3, 0.3]
    backtest = run("p = portfolio fixed([AAA=3, BBB=-2])\nbacktest p window=20")
    assert (backtest.wealth["p"].iloc[10:] == 0).all() and "lost everything" in str(backtest)


def test_a_limit_read_from_a_fit_looks_ahead(refusal):
    for options in ("limits=[AAA <= first.weights[AAA]]", "max_sharpe expected=fit.location"):
        assert "look ahead" in refusal(
            f"fit = covariance\nfirst = portfolio\np = portfolio {options}\nbacktest p window=99"
        )


def test_the_summary_and_its_tables(run, market):
    script = "a = portfolio equal\nb = portfolio\nbacktest a, b window=50 riskfree=3%"
    backtest = run(script, returns="benchmark=HHH")
    returns, index, row = backtest.returns["b"], market["HHH"].iloc[50:], backtest.summary.loc["b"]
    wealth = backtest.wealth["b"]
    falls = 1 - wealth / wealth.cummax().clip(lower=1)
    assert row["sharpe"] == pytest.approx((52 * returns.mean() - 0.03) / returns.std() / 52**0.5)
    assert row["annual_return"] == pytest.approx(wealth.iloc[-1] ** (52 / 110) - 1)
    assert row["beta"] == pytest.approx(np.polyfit(index, returns, 1)[0])
    assert row["tracking_error"] == pytest.approx((returns - index).std() * 52**0.5)
    assert row["sharpe_gap"] == pytest.approx(row["sharpe"] - backtest.summary.loc["a", "sharpe"])
    assert row["sharpe_gap_low"] < row["sharpe_gap"] < row["sharpe_gap_high"]
    assert row["volatility_gap_low"] < row["volatility_gap"] < row["volatility_gap_high"] < 0
    assert backtest.yearly.loc[2011, "b"] == pytest.approx((1 + returns["2011"]).prod() - 1)
    deepest = backtest.drawdowns.query("portfolio == 'b'").iloc[0]
    assert deepest["trough"] == falls.idxmax() and deepest["peak"] == wealth[: falls.idxmax()].idxmax()
    end = market.index[-1] if pd.isna(deepest["recovery"]) else deepest["recovery"]
    assert deepest["periods"] == (end - deepest["peak"]).days / 7
    assert deepest["depth"] == pytest.approx(falls.max()) == row["max_drawdown"]


def test_the_intervals_cover_the_truth_when_volatility_clusters():
    rng = np.random.default_rng(0)
    covered = []
    for seed in range(150):
        spells = np.repeat(rng.choice([0.5, 1.75**0.5], 40), 10)[:, None]  # their mean square is 1
        noise = spells * (rng.normal(size=(400, 1)) * 0.8 + rng.normal(size=(400, 2)) * 0.6)
        sharpe, volatility = bootstrap.gap_intervals([0.002, 0.003] + noise * [0.02, 0.015], seed)
        covered.append([sharpe[0, 0] < 0.1 < sharpe[1, 0], volatility[0, 0] < -0.005 < volatility[1, 0]])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.04)


def test_a_table_without_dates(run, market):
    backtest = run("a = portfolio\nbacktest a window=100 every=5", market.reset_index(drop=True))
    np.testing.assert_allclose(backtest.wealth, run("a = portfolio\nbacktest a window=100 every=5").wealth)
    assert backtest.drawdowns["trough"].between(101, 160).all() and "Refitted every 5 periods" in str(backtest)


def test_a_gap_in_a_holding_is_told_from_a_delisting(run, market):
    market.iloc[110:112, 0] = market.iloc[120:, 1] = np.nan
    backtest = run("p = portfolio equal\nbacktest p window=100")
    assert ["comes back" in detail for detail in backtest.events["detail"]] == [True, False]
    assert "prices of AAA come back later" in " ".join(str(backtest).split())
