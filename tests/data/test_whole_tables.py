"""Verbs that work on all columns at once, against plain pandas."""

import numpy as np
import pandas as pd
import pyarrow as pa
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


@pytest.mark.parametrize("kind", [object, "category", "string", pd.ArrowDtype(pa.string())])
def test_text_of_every_type_is_compared_and_summarised(kind):
    table = pd.DataFrame({"plan": pd.Series(["b", None, "a", "c"], dtype=kind), "age": [1, 2, 3, 4]})
    assert vinelang.run('filter plan != "a"', t=table)["age"].tolist() == [1, 4]
    assert vinelang.run('filter plan > "b"', t=table)["age"].tolist() == [4]
    assert vinelang.run("summarize first=min(plan)", t=table)["first"].tolist() == ["a"]


def test_ordered_labels_keep_their_order(fault):
    table = pd.DataFrame({"risk": pd.Categorical(["high", "low", "mid"], ["low", "mid", "high"], ordered=True)})
    assert vinelang.run('filter risk > "low"', t=table)["risk"].tolist() == ["high", "mid"]
    assert "cannot combine" in fault('filter risk > "none"', t=table)


def test_dates_with_a_zone_are_compared_in_local_time():
    issued = pd.to_datetime(["2019-12-31 23:00", "2020-01-01 01:00"]).tz_localize("Asia/Tokyo")
    table = pd.DataFrame({"policy": [1, 2], "issued": issued})
    assert vinelang.run("filter issued >= 2020-01-01", t=table)["policy"].tolist() == [2]


def test_keys_of_mixed_types_are_grouped():
    found = vinelang.run("summarize n=count() by=plan", t=pd.DataFrame({"plan": ["x", None, 1, "x"]}))
    assert found["plan"][:2].tolist() == [1, "x"]
    assert found["n"].tolist() == [1, 2, 1]


def test_a_sum_of_whole_numbers_does_not_wrap_round():
    table = pd.DataFrame({"size": [2**62] * 4})
    assert vinelang.run("summarize total=sum(size)", t=table)["total"][0] == 2.0**64


def test_transform_leaves_durations_alone():
    table = pd.DataFrame({"wait": pd.to_timedelta([1, 2], "D"), "size": [1.0, 3.0]})
    pd.testing.assert_frame_equal(vinelang.run("transform it - mean(it)", t=table), table.assign(size=[-1.0, 1.0]))


def test_a_mean_in_transform_looks_ahead_even_if_the_first_asset_ends_early(fault):
    prices = WHOLE.assign(A=WHOLE["A"].iloc[:50])
    script = "returns\ntransform it - mean(it)\nbacktest portfolio(minvar) window=100"
    assert "look ahead" in fault(script, t=prices)


@pytest.mark.filterwarnings("error")
def test_a_wide_frame_from_a_host_raises_no_warning():
    prices = pd.DataFrame(np.tile(WHOLE, 40), DATES).add_prefix("S")
    assert vinelang.run("returns", t=prices).shape == (299, 160)


def test_a_selection_from_a_long_table_shares_no_changes_with_it():
    table = pd.DataFrame(RNG.normal(size=(60_000, 5)), columns=list("ABCDE"))
    session = vinelang.Session(t=table)
    kept = session.run("select D:E, A:B")
    pd.testing.assert_frame_equal(kept, table[list("DEAB")])
    kept.iloc[0] = 0
    pd.testing.assert_frame_equal(session["t"], table)
