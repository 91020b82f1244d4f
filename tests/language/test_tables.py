"""Expressions and the reshaping verbs, against pandas."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import vinelang


@pytest.fixture
def policies():
    return pd.DataFrame(
        {
            "id": ["007", "008", "009", "010"],
            "issue.date": pd.to_datetime(["2020-01-31", "2020-02-29", "2019-12-15", None]),
            "Sum Assured": [100.0, 250.0, np.nan, 40.0],
            "age": [30, 41, 52, 63],
            "region": ["north", "south", "north", None],
        }
    )


def values(column):
    return [None if pd.isna(each) else each for each in column]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("`Sum Assured` / 10 + age", [40, 66, None, 67]),
        ("age^-1 * age", pytest.approx([1, 1, 1, 1])),
        ("`Sum Assured` != 100", [False, True, None, True]),
        ("not `Sum Assured` > 100 or age == 52", [True, False, True, True]),
        ('region in ["north"]', [True, False, True, None]),
        ("(age > 40) * 2", [0, 2, 2, 2]),
        ('if(`Sum Assured` > 90, "big", "small")', ["big", "big", None, "small"]),
        ("if(age > 45, none, age)", [30, 41, None, None]),
        ("if(age > 45, 1.5, age)", [30, 41, 1.5, 1.5]),
        ('if(is_missing(region), "none", region)', ["north", "south", "north", "none"]),
        ("if(age < 35, issue.date, none)", [datetime(2020, 1, 31), None, None, None]),
        ("min(age, 45)", [30, 41, 45, 45]),
        ("max(`Sum Assured`, age)", [100, 250, None, 63]),
        ("max(issue.date, 2020-02-01)", [datetime(2020, 2, 1), datetime(2020, 2, 29), datetime(2020, 2, 1), None]),
        ("age - mean(age)", [-16.5, -5.5, 5.5, 16.5]),
        ("floor(age / 10) + round(0.26, 1) * 10", [6, 7, 8, 9]),
        ("round(exp(log(sqrt(abs(-age))))^2)", [30, 41, 52, 63]),
        ("row_number()", [1, 2, 3, 4]),
        ("year(issue.date) * 100 + month(issue.date)", [202001, 202002, 201912, None]),
        ("2020-03-01 - issue.date", [30, 1, 77, None]),
        ("issue.date + 1", [datetime(2020, 2, 1), datetime(2020, 3, 1), datetime(2019, 12, 16), None]),
        (
            "add_months(issue.date, 12 * (age > 35) + (age < 35))",
            [datetime(2020, 2, 29), datetime(2021, 2, 28), datetime(2020, 12, 15), None],
        ),
        ("count() + count(region) * 10 + count(age > 60) * 100", [134] * 4),
        ("sum(`Sum Assured`)", [390] * 4),
    ],
)
def test_expressions_on_columns(policies, expression, expected):
    assert values(vinelang.run(f"derive new={expression}", policies=policies)["new"]) == expected


def test_add_months_agrees_with_pandas():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"n": rng.integers(-300, 300, 300), "issued": pd.date_range("1969-11-25", periods=300)})
    expected = [day + pd.DateOffset(months=int(n)) for n, day in zip(table.n, table.issued, strict=True)]
    assert list(vinelang.run("derive later=add_months(issued, n)", table=table).later) == expected


@pytest.mark.parametrize(
    ("picks", "expected"),
    [
        ("age, id", ["age", "id"]),
        ("issue.date:age", ["issue.date", "Sum Assured", "age"]),
        ("-id, -`Sum Assured`:age", ["issue.date", "region"]),
        ('id:age, -"Sum Assured"', ["id", "issue.date", "age"]),
        ("-[id, age]", ["issue.date", "Sum Assured", "region"]),
    ],
)
def test_select(policies, picks, expected):
    assert list(vinelang.run(f"select {picks}", policies=policies).columns) == expected


def test_filter_drops_rows_where_the_condition_is_missing(policies):
    assert list(vinelang.run("filter `Sum Assured` != 100", policies=policies).id) == ["008", "010"]


def test_a_dated_table_has_a_date_column_and_keeps_its_benchmark_aligned(prices):
    session = vinelang.Session(prices=prices)
    table = session.run("returns benchmark=SP500\nt = filter year(date) == 2008 and SP500 < 0")
    expected = prices.pct_change().query("date.dt.year == 2008 and SP500 < 0")
    np.testing.assert_allclose(table, expected.drop(columns="SP500"))
    np.testing.assert_allclose(session.run("t.benchmark"), expected.SP500)


def test_columns_are_matched_by_name(prices, fault):
    first, second = pd.Series({"a": 1.0, "b": 2.0}), pd.Series({"b": 20.0, "a": 10.0})
    assert vinelang.run("let x = first + second", first=first, second=second).to_dict() == {"a": 11, "b": 22}
    assert "only one has b, c" in fault("let x = first + [a=1, c=2]", first=first)


def test_transform_reads_the_old_columns():
    curve = pd.DataFrame({"name": ["x", "y"], "1y": [1.0, 2.0], "2y": [2.0, 2.0], "3y": [4.0, 3.0]})
    forwards = vinelang.run("transform if(position == 1, it, position * it - (position - 1) * previous)", curve=curve)
    assert forwards.to_dict("list") == {"name": ["x", "y"], "1y": [1, 2], "2y": [3, 2], "3y": [8, 5]}
    assert list(vinelang.run("transform it / `1y`", curve=curve)["3y"]) == [4, 1.5]


@pytest.mark.realdata
def test_forward_rates_and_euro_crosses_take_one_line(real_data):
    zeros = pd.read_csv(real_data / "treasury_zero_daily.csv.gz", index_col=0)
    forwards = vinelang.run(
        "load file\ntransform if(position == 1, it, position * it - (position - 1) * previous)",
        file=real_data / "treasury_zero_daily.csv.gz",
    )
    np.testing.assert_allclose(forwards.mean(axis="columns"), zeros["30y"])
    rates = pd.read_csv(real_data / "fx_per_usd_daily.csv.gz", index_col=0).dropna()
    crosses = vinelang.run("load file\ntransform it / EUR", file=real_data / "fx_per_usd_daily.csv.gz").dropna()
    np.testing.assert_allclose(crosses, rates.div(rates.EUR, axis="index"))


def test_join_keeps_every_row_and_reports_those_without_a_match(policies):
    rates = pd.DataFrame({"region": ["south", "east", None], "rate": [0.2, 0.3, 0.9]})
    session = vinelang.Session(policies=policies, rates=rates)
    joined = session.run("join rates by=[region] on policies")
    assert list(joined.id) == list(policies.id)
    assert values(joined.rate) == [None, 0.2, None, None]
    assert "3 of 4 rows have no match in rates: north, (missing)" in session.warnings[0].message


def test_join_agrees_with_pandas_on_several_keys():
    rng = np.random.default_rng(1)
    left = pd.DataFrame({"a": rng.integers(0, 6, 200), "b": rng.choice(list("xyz"), 200)})
    right = left.drop_duplicates().iloc[3:].astype({"a": float}).assign(c=lambda frame: rng.random(len(frame)))
    joined = vinelang.run("join right on left", left=left, right=right)
    np.testing.assert_array_equal(joined.c, left.merge(right, how="left").c)


@pytest.mark.parametrize(
    ("other", "words"),
    [
        ({"id": ["007", "007"], "x": [1, 2]}, "several different rows for 007"),
        ({"id": [7, 8], "x": [1, 2]}, "holds text here but numbers"),
        ({"id": ["007"], "age": [1]}, "both tables have age"),
        ({"id": ["1"], "x": [1]}, "no row has a match"),
    ],
)
def test_join_refuses_what_would_go_wrong_silently(policies, fault, other, words):
    assert words in fault("join other by=id on policies", policies=policies, other=pd.DataFrame(other))


def test_summarize(policies, fault):
    table = vinelang.run("summarize age=mean(age) oldest=max(age) n=count() twice=2 * n by=region", policies=policies)
    assert values(table.region) == ["north", "south", None]
    assert table.drop(columns="region").to_dict("list") == {
        "age": [41, 41, 63],
        "oldest": [52, 41, 63],
        "n": [2, 1, 1],
        "twice": [4, 2, 2],
    }
    assert vinelang.run("summarize spread=sd(age)", policies=policies).spread[0] == pytest.approx(policies.age.std())
    assert "more than one value" in fault("summarize x=age by=region", policies=policies)


def test_aggregate_averages_simple_returns(desk, prices):
    groups = vinelang.run('load "prices.csv"\nassets "sectors.csv"\nreturns kind=log benchmark=SP500\naggregate sector')
    simple = prices.pct_change().iloc[1:]
    assert list(groups.columns) == ["Energy", "Staples", "Technology"]
    np.testing.assert_allclose(np.expm1(groups.Technology), (simple.AAPL + simple.MSFT) / 2, atol=1e-14)


def test_groups_are_assets_after_aggregate(desk):
    start = 'load "prices.csv"\nassets "sectors.csv"\nreturns benchmark=SP500\naggregate sector\n'
    weights = vinelang.run(start + "portfolio limits=[10% <= Staples and Staples <= 20%]").weights
    assert weights["Staples"] == pytest.approx(0.2)


def test_a_stale_price_at_a_periods_end_is_named(cli, folder, prices):
    gappy = prices.iloc[:30].copy()
    gappy.loc["1994-03-10":"1994-03-31", "KO"] = np.nan
    gappy.to_csv(folder / "gappy.csv")
    assert "KO (1994-03-25)" in cli('p = load "gappy.csv"\nreturns every=month')[1]


def test_transform_takes_the_benchmark_along(prices):
    benchmark = vinelang.run("returns benchmark=SP500\nt = transform it - 1%\nt.benchmark", prices=prices)
    np.testing.assert_allclose(benchmark, prices.SP500.pct_change().iloc[1:] - 0.01)
