"""What a backtest may and may not depend on."""

from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import vinelang

EXAMPLES = Path(__file__).parents[2] / "examples"
ROBUST = "p = portfolio minvar target=equal using vine()\nbacktest p window=100 every=10 cost=10bp"


def held(backtest, portfolio="p"):
    return backtest.weights.query("portfolio == @portfolio").pivot(index="date", columns="asset", values="weight")


@pytest.mark.realdata
def test_the_thesis_figures(real_data):
    # The example's own statements, but for the slow vine strategies and the files that it writes.
    script = (EXAMPLES / "allocation.vine").read_text().partition("show bt")[0].replace("dvine, paper, capm", "capm")
    session = vinelang.Session(prices=real_data / "thesis20_weekly.csv", sectors=real_data / "thesis20_sectors.csv")
    backtest = session.run(script)
    percent = 100 * backtest.summary
    assert len(backtest.returns) == 783
    assert percent.loc["SP500", "sd"] == pytest.approx(2.6736, abs=5e-5)
    assert percent.loc["naive", ["mean", "sd"]].tolist() == pytest.approx([0.1972, 2.4127], abs=5e-5)
    assert percent.loc["naive", "ir"] == pytest.approx(15.86, abs=5e-3)


def test_later_data_cannot_change_earlier_weights(run, market):
    changed = market.copy()
    changed.iloc[130:] = market.iloc[130:, ::-1].to_numpy() * -2
    changed.iloc[135:, 0] = np.nan
    before, after = held(run(ROBUST)), held(run(ROBUST, changed))
    assert_frame_equal(before.iloc[:31], after.iloc[:31], check_exact=True)
    assert not np.allclose(before.iloc[31], after.iloc[31])


def test_jobs_change_nothing(run):
    one, three = run(ROBUST), run(ROBUST, jobs=3)
    assert_frame_equal(one.weights, three.weights, check_exact=True)
    assert_frame_equal(one.summary, three.summary, check_exact=True)


def test_column_order_changes_nothing(run, market):
    assert_frame_equal(held(run(ROBUST)), held(run(ROBUST, market.iloc[:, ::-1])), atol=1e-8)


def test_percent_and_fractions_give_the_same_weights(run, market):
    in_percent = vinelang.run(f"returns given=percent\n{ROBUST}", data=100 * market)
    assert_frame_equal(held(run(ROBUST)), held(in_percent), atol=1e-8)


@pytest.mark.parametrize("model", ["vine(", "covariance(ledoit_wolf, "])
def test_a_window_is_a_lone_fit_on_its_rows(run, market, model):
    backtest = run(f"p = portfolio minvar target=equal using {model}seed=1)\nbacktest p window=100 every=20")
    lone = run(f"portfolio minvar target=equal using {model}seed=1, window=100, end={market.index[119].date()})")
    np.testing.assert_allclose(held(backtest).loc[market.index[120]], lone.weights, atol=1e-12)


@pytest.mark.parametrize(
    "recipe",
    ["p = portfolio minvar target=first.expected_return", "let x = first.volatility\np = portfolio max_weight=4*x"],
)
def test_a_recipe_that_looks_ahead_is_refused(refusal, recipe):
    assert "look ahead" in refusal(f"fit = covariance\nfirst = portfolio\n{recipe}\nbacktest p window=100")


def test_a_fit_to_earlier_rows_is_no_look_ahead(run):
    early = "first = portfolio on filter(date < 2011-06-01)\n"
    backtest = run(f"{early}p = portfolio max_weight=4*first.volatility\nbacktest p window=100")
    assert len(backtest.returns) == 60


def test_minimum_variance_meets_the_optimality_conditions(run, market):
    weights = run("portfolio minvar max_weight=30%").weights
    slopes = market.cov() @ weights
    at_zero, at_cap = weights == 0, weights > 0.3 - 1e-9
    level = slopes[~at_zero & ~at_cap]
    assert at_zero.any() and at_cap.any() and weights.sum() == pytest.approx(1, abs=1e-12)
    assert np.ptp(level) < 1e-12
    assert slopes[at_cap].max() < level.mean() < slopes[at_zero].min()


def test_target_equal_matches_the_location_of_equal_weights(run):
    location, weights = run("vine").location, run("vine\nportfolio minvar target=equal").weights
    assert weights @ location == pytest.approx(location.mean(), abs=1e-12)


def test_weights_drift(run, market):
    data = market.iloc[:4, :2].copy()
    data.iloc[2:] = [0.1, -0.1]
    backtest = run("p = portfolio equal\nbacktest p window=2 every=2", data)
    assert backtest.wealth["p"].tolist() == pytest.approx([1, 1.01])
    assert held(backtest).iloc[1].tolist() == pytest.approx([0.55, 0.45])


def test_no_portfolio_piles_into_a_peg(prices, fault):
    returns = prices.pct_change().iloc[1:151].rename(columns={"SP500": "HKD"})
    returns["HKD"] = np.random.default_rng(0).normal(0, 5e-4, 150)
    assert "select -HKD" in fault("returns given=simple\nportfolio minvar", table=returns)
    session = vinelang.Session(table=returns)
    backtest = session.run("returns given=simple\np = portfolio using covariance\nbacktest p window=100 every=25")
    assert (held(backtest)["HKD"] == 0).all()
    assert set(backtest.events["asset"]) == {"HKD"}
    assert session.run("portfolio keep_pegs=true").weights["HKD"] > 0.9


@pytest.mark.parametrize("change", ["transform it * 100", "derive year=year(date)"])
def test_a_table_that_no_longer_holds_returns_is_refused(prices, fault, change):
    assert "changed after `returns`" in fault(f"returns\n{change}\nportfolio equal", prices=prices)
    assert len(vinelang.run("returns\nderive pair=(KO + XOM) / 2\nportfolio equal", prices=prices).weights) == 6


def test_a_summary_says_where_the_test_is_not_what_it_seems(prices):
    late = prices.iloc[:200].copy()
    late.iloc[:150, -1] = np.nan
    session = vinelang.Session(prices=late)
    backtest = session.run(
        "returns benchmark=SP500\nfilter year(date) != 1996\n"
        "p = portfolio using covariance(window=30)\nbt = backtest p window=50"
    )
    text = " ".join(str(backtest).split())
    assert "SP500 has only 44 of these 97 weeks" in text
    assert "no rows just before 1997-01-03" in text
    assert "last 30 weeks of each window" in text
    assert session.run("bt.summary[p, sharpe]") == backtest.summary.loc["p", "sharpe"]
    session.run("portfolio fixed([AAPL=60%, KO=30%])")
    assert "add up to 90.00%" in session.warnings[0].message


def test_a_table_filtered_by_a_fit_cannot_be_backtested(prices, fault):
    script = "returns\nfilter not outliers(using=covariance).outlier\nbacktest portfolio(equal)"
    assert "look ahead" in fault(script, prices=prices)


def test_what_a_def_reads_from_a_fit_counts_only_where_it_goes(prices, fault):
    start = "returns\ndef mean_of(m) { return mean(m.location) * 52 }\n"
    assert "look ahead" in fault(start + "backtest portfolio(target=mean_of(covariance()))", prices=prices)
    harmless = "def test() {\n  show mean_of(covariance())\n  backtest portfolio(equal)\n}\ntest"
    assert len(vinelang.run(start + harmless, prices=prices).returns) == len(prices) - 201


@pytest.mark.parametrize(
    "recipe",
    [
        "p = portfolio max_return expected=[AAA=mean(AAA)*52, BBB=mean(BBB)*52]",
        "let cap = 30 * sd(AAA)\np = portfolio max_weight=min(1, cap + 0.5)",
        "filter AAA > -2 * sd(AAA)\np = portfolio equal",
        "transform it - mean(it)\np = portfolio equal",
    ],
)
def test_a_statistic_of_the_tested_periods_looks_ahead(refusal, market, recipe):
    script = f"select AAA, BBB\ncovariance\n{recipe}\nbacktest p window=100"
    assert "statistic of the tested periods" in refusal(script)
    assert "statistic of the tested periods" in refusal(script, data=market.reset_index(drop=True))


@pytest.mark.parametrize(
    "recipe",
    [
        "p = portfolio max_weight=0.5 + sd(AAA[date < 2011-06-01])",
        "p = portfolio max_weight=max(0.5, 1 / count(AAA), mean([0.1, 0.2]))",
        "filter date < max(date) and year(date) <= max(year(date))\np = portfolio equal",
        "let seen = mean(AAA)\np = portfolio equal",
    ],
)
def test_other_statistics_are_no_look_ahead(run, recipe):
    assert len(run(f"{recipe}\nbacktest p window=100 every=30 riskfree=abs(mean(AAA))").returns) >= 59
