import numpy as np
import pandas as pd
import pytest

import vinelang

DATES = pd.bdate_range("2021-01-04", periods=260, name="date", unit="us")
RETURNS = pd.DataFrame(np.random.default_rng(1).normal(0.0003, 0.012, (260, 3)), DATES, ["A", "B", "C"])
PRICES = 50 * (1 + RETURNS).cumprod()


def close(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_the_three_kinds():
    close(vinelang.run("returns", t=PRICES), RETURNS[1:])
    close(vinelang.run("returns kind=log", t=PRICES), np.log1p(RETURNS[1:]))
    close(vinelang.run("returns kind=change", t=PRICES - 50), PRICES.diff()[1:])


def test_percent_fractions_and_logs_agree():
    for given, table in (("simple", RETURNS), ("percent", 100 * RETURNS), ("log", np.log1p(RETURNS))):
        close(vinelang.run(f"returns given={given}", t=table), RETURNS)


@pytest.mark.parametrize(("every", "rule"), [("week", "W"), ("month", "ME"), ("quarter", "QE")])
def test_resampling_takes_the_last_price_or_compounds(every, rule):
    expected = PRICES.resample(rule).last().pct_change()[1:]
    close(vinelang.run(f"returns every={every}", t=PRICES), expected)
    close(vinelang.run(f"returns given=percent every={every}", t=100 * RETURNS)[1:], expected)
    close(vinelang.run(f"returns kind=log\nreturns every={every}", t=PRICES)[1:], expected)


@pytest.mark.parametrize(
    ("table", "script", "fix"),
    [
        (RETURNS, "returns", "given=simple"),
        (100 * RETURNS, "returns", "given=percent"),
        (RETURNS, "returns kind=change", "given=simple"),
        (1 + RETURNS, "returns", "transform it - 1"),
        (PRICES, "returns given=simple", "given=prices"),
        (PRICES, "returns given=percent", "given=prices"),
        (PRICES / 20, "returns given=percent", "kind=change"),
        (PRICES - 52, "returns", "kind=change"),
        (100 * RETURNS, "returns given=simple", "given=percent"),
        (20 * RETURNS, "returns given=simple", "given=percent"),
        (RETURNS, "returns given=percent", "given=simple"),
        (PRICES, "covariance sample", "returns"),
        (RETURNS, "portfolio minvar", "returns"),
        (PRICES[::21], "returns every=week", "too few"),
        (pd.DataFrame({"year": [2020, 2021, 2022], "A": [5, 6, 7]}), "returns", "select -year"),
    ],
)
def test_a_table_of_the_wrong_kind_stops_with_the_fix(fault, table, script, fix):
    assert fix in fault(script, t=table)


def test_the_small_drifting_returns_of_a_bill_are_returns():
    table = (RETURNS * 400).assign(bill=np.linspace(0.1, 0.6, 260))
    table.index = pd.date_range("1990-01-31", periods=260, freq="ME")
    close(vinelang.run("returns given=percent", t=table), table / 100)


def test_gaps_and_late_listings_are_never_zero():
    prices = PRICES.copy()
    prices.iloc[:10, 0] = prices.iloc[100, 1] = np.nan
    assert vinelang.run("returns", t=prices).isna().sum().tolist() == [10, 2, 0]
    monthly = vinelang.run("returns\nreturns every=month", t=prices)
    assert monthly.isna().sum().tolist() == [1, 1, 0]


def test_a_fit_names_the_asset_that_costs_it_rows(fault):
    late = PRICES.assign(B=PRICES["B"][200:])
    message = fault("returns\ncovariance sample", t=late)
    assert "B (200)" in message
    assert "window=" in message


@pytest.mark.parametrize("every", ["", "every=week", "every=month"])
def test_the_return_across_a_hole_is_missing(every):
    found = vinelang.run(f"filter date < 2021-04-14 or date > 2021-08-10\nreturns {every}", t=PRICES)
    whole = vinelang.run(f"returns {every}", t=PRICES)
    assert found.isna().all(axis="columns").sum() == 1
    assert found[:"2021-08-10"].notna().all(axis=None)
    close(found["2021-09-01":], whole["2021-09-01":])


def test_months_that_a_filter_cut_are_not_compounded():
    script = "returns\nfilter date < {} or date > {}\nreturns every=month"
    cut = vinelang.run(script.format("2021-04-14", "2021-08-10"), t=PRICES)
    assert cut.index[cut["A"].isna()].month.tolist() == [4, 8]
    assert vinelang.run(script.format("2021-04-01", "2021-07-31"), t=PRICES).notna().all(axis=None)


def test_a_zero_price_and_a_bad_tick_are_named(fault):
    prices = PRICES.copy()
    prices.loc["2021-03-03", "B"] *= 100
    assert "B is multiplied by" in fault("returns", t=prices)
    assert "2021-03-03" in fault("returns every=month", t=prices)
    assert vinelang.run("returns jumps=missing", t=prices)["B"].isna().sum() == 2
    assert vinelang.run("returns jumps=keep", t=prices)["B"].max() > 90
    prices.loc["2021-03-03", "B"] = 0
    assert "B is 0 on 2021-03-03" in fault("returns", t=prices)


def test_a_dropped_return_is_not_compounded_as_zero():
    prices = PRICES[["A"]].copy()
    prices["2021-03-03":] /= 2
    assert vinelang.run("returns jumps=missing\nreturns every=month", t=prices)["A"].isna().sum() == 1


@pytest.mark.parametrize("ratio", [2, 3, 10, 0.2, 1.5])
@pytest.mark.parametrize("step", [1, 5])
def test_a_split_is_named_and_not_repaired(cli, ratio, step):
    prices = PRICES.copy()
    prices.loc["2021-06-07":, "C"] /= ratio
    prices[::step].to_csv("p.csv")
    _, out, errors = cli('p = load "p.csv"\nreturns')
    assert "on 2021-06-07" in (out if ratio == 1.5 else errors)
    close(vinelang.run("returns", t=prices), prices.pct_change()[1:])


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("file", "options", "unit"),
    [
        ("thesis20_weekly.csv", "benchmark=SP500", "weeks"),
        ("sp500_505_weekly.csv.gz", "", "weeks"),
        ("fx_per_usd_daily.csv.gz", "kind=log", "days"),
        ("edhec_monthly.csv", "given=simple", "months"),
        ("usd_swaps_daily.csv", "kind=change", "days"),
        ("treasury_zero_daily.csv.gz", "kind=change", "days"),
    ],
)
def test_real_data_raises_no_alarm(real_data, cli, file, options, unit):
    status, out, errors = cli(f't = load "{real_data / file}"\nreturns {options}')
    assert (status, errors) == (0, "")
    assert unit in out
    assert "hole" not in out
