"""Verbs that work on all columns at once, against plain pandas."""

import numpy as np
import pandas as pd
import pytest

import vinelang
from vinelang.data.plausibility import wandering_columns

RNG = np.random.default_rng(0)
DATES = pd.DatetimeIndex(pd.bdate_range("2020-01-01", periods=300, name="date", unit="us"), freq=None)
WHOLE = pd.DataFrame(50 * np.exp(RNG.normal(0, 0.01, (300, 4)).cumsum(axis=0)), DATES, list("ABCD"))
PRICES = WHOLE.mask(RNG.random(WHOLE.shape) < [0, 0.1, 0.4, 0])
POLICIES = pd.DataFrame(
    {
        "plan": pd.array(RNG.choice(["b", "a", None], 200), "str"),
        "band": RNG.choice([3, 1, np.nan], 200),
        "policy": RNG.integers(150, size=200),
        "premium": RNG.normal(size=200),
        "issued": RNG.choice(DATES, 200),
    }
)


@pytest.mark.parametrize("prices", [WHOLE, PRICES])
def test_returns(prices):
    pd.testing.assert_frame_equal(vinelang.run("returns kind=log", t=prices), np.log(prices).diff().iloc[1:])
    weekly = prices.resample("W").last().pct_change().iloc[1:]
    np.testing.assert_allclose(vinelang.run("returns every=week", t=prices), weekly, atol=1e-14)


def test_a_bad_tick_is_found_across_a_gap(fault):
    prices = WHOLE.copy()
    prices.iloc[100:103, 2] = np.nan
    prices.iloc[103:, 2] *= 100
    assert "the price of C is multiplied by" in fault("returns", t=prices)


def test_wandering_columns_with_and_without_gaps():
    table = PRICES.assign(A=PRICES["A"].diff(), D=RNG.normal(size=300), E=PRICES["A"].iloc[:19], F=WHOLE["A"])
    assert wandering_columns(table) == ["B", "C", "F"]


@pytest.mark.parametrize(
    ("expression", "truth"),
    [
        ("(it - median(it)) / sd(it)", (PRICES - PRICES.median()) / PRICES.std()),
        ("-it ^ 2 / sum(it) + mean(B)", -(PRICES**2) / PRICES.sum() + PRICES["B"].mean()),
        ("log(it / previous) * position", np.log(PRICES / PRICES.shift(axis="columns")) * [1, 2, 3, 4]),
        ("it - B", PRICES.sub(PRICES["B"], axis="index")),
        ("max(it, 50)", PRICES.clip(lower=50)),
    ],
)
def test_transform(expression, truth):
    pd.testing.assert_frame_equal(vinelang.run(f"transform {expression}", t=PRICES), truth)


def test_transform_names_a_division_by_zero_in_a_later_column(fault):
    assert "divides by zero" in fault("transform it * (1 / (position - 3))", t=PRICES)


@pytest.mark.parametrize("keys", [["plan"], ["band", "plan"], ["policy", "issued", "plan"]])
def test_summarize(keys):
    found = vinelang.run(f"summarize m=mean(premium) n=count() twice=2 * m by=[{', '.join(keys)}]", t=POLICIES)
    truth = POLICIES.groupby(keys, dropna=False)["premium"].agg(m="mean", n="size").reset_index()
    pd.testing.assert_frame_equal(found, truth.assign(twice=2 * truth["m"]))


def test_summarize_by_parts_of_a_date(fault):
    found = vinelang.run("summarize n=count() by=[year(issued), plan, month(issued)]", t=POLICIES)
    keys = [POLICIES["issued"].dt.year.rename("year"), "plan", POLICIES["issued"].dt.month.rename("month")]
    pd.testing.assert_frame_equal(found, POLICIES.groupby(keys, dropna=False).size().reset_index(name="n"))
    assert "two keys" in fault("summarize n=count() by=[year(issued), year(issued + 1)]", t=POLICIES)


@pytest.mark.parametrize("prices", [WHOLE, PRICES])
def test_aggregate(prices):
    sectors = pd.DataFrame({"asset": list("ABCD"), "sector": list("yxxy")})
    truth = prices.pct_change().iloc[1:].T.groupby(sectors["sector"].to_numpy()).mean().T
    pd.testing.assert_frame_equal(vinelang.run("assets s\nreturns on t\naggregate sector", t=prices, s=sectors), truth)


def test_a_selection_from_a_long_table_shares_no_changes_with_it():
    table = pd.DataFrame(RNG.normal(size=(60_000, 5)), columns=list("ABCDE"))
    session = vinelang.Session(t=table)
    kept = session.run("select D:E, A:B")
    pd.testing.assert_frame_equal(kept, table[list("DEAB")])
    kept.iloc[0] = 0
    pd.testing.assert_frame_equal(session["t"], table)
