"""The demos, and the example scripts that no other file runs without real data."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vinelang
from vinelang.cli.main import main

ROOT = Path(__file__).parents[1]
RUN_BY = {
    "allocation": "test_thesis.py::test_the_allocation_scripts",
    "crisis_risk": "allocation/test_examples.py::test_crisis_risk",
    "index_tracking": "allocation/test_examples.py::test_index_tracking",
    "lapse_scoring": "test_examples.py::test_a_lapse_study_and_its_scores",
    "lapse_study": "test_examples.py::test_a_lapse_study_and_its_scores",
    "lapse_thesis": "learning/test_validation.py::test_the_thesis_example",
    "lapses": "learning/test_validation.py::test_the_scoring_example",
    "network_currencies": "test_examples.py::test_currencies",
    "network_hedge_funds": "test_examples.py::test_hedge_funds",
    "network_rates": "test_examples.py::test_rates",
    "network_recovery": "network/test_scripts.py::test_examples",
    "network_stocks": "test_examples.py::test_stocks",
    "sector_caps": "allocation/test_examples.py::test_sector_caps",
    "trades": "allocation/test_examples.py::test_trades",
    "thesis/allocation_rules": "test_thesis.py::test_the_allocation_scripts",
    "thesis/barrow_wheel": "test_thesis.py::test_the_barrow_wheel",
    "thesis/choice_of_vine": "test_thesis.py::test_the_wrong_vine_must_guess_the_sign",
    "thesis/industries": "test_thesis.py::test_the_industries",
    "thesis/optimality_gap": "test_thesis.py::test_no_search_beats_the_exact_one",
    "thesis/time_against_n": "test_thesis.py::test_time_against_n",
}


def test_every_example_has_a_test_that_runs_it():
    scripts = (path.relative_to(ROOT / "examples") for path in (ROOT / "examples").rglob("*.vine"))
    assert {script.with_suffix("").as_posix() for script in scripts} == set(RUN_BY)
    for place in RUN_BY.values():
        file, test = place.split("::")
        assert f"def {test}(" in (ROOT / "tests" / file).read_text("utf-8")


def ran(script, **params):
    session = vinelang.Session(**params)
    session.run(ROOT / "examples" / f"{script}.vine")
    return session


def chain(names, rows=400):
    """Simulated weekly steps, in which each column depends on the one before it alone."""
    steps = np.random.default_rng(5).normal(0, 0.01, (rows, len(names)))
    for column in range(1, len(names)):
        steps[:, column] += 0.6 * steps[:, column - 1]
    return pd.DataFrame(steps, pd.date_range("2000-01-07", periods=rows, freq="W-FRI", name="date"), names)


def is_the_chain(network, names):
    strongest = network.edges.head(len(names) - 1)
    return (strongest["first"].map(names.index) - strongest["second"].map(names.index)).abs().eq(1).all()


def test_currencies(folder):
    floating = ["EUR", "GBP", "JPY", "AUD"]
    np.exp(chain(floating).cumsum()).assign(CNY=8.28, HKD=7.8, MYR=3.8).to_csv("fx.csv")
    assert is_the_chain(ran("network_currencies")["net"], floating)


def test_hedge_funds(folder):
    names = ["macro", "trend", "credit", "merger", "neutral"]
    chain(names).to_csv("strategies.csv")
    network = ran("network_hedge_funds")["net"]
    assert network.edges["frequency"].max() > 0.5
    assert len(pd.read_csv("hedge_fund_edges.csv")) == len(network.edges)


def test_rates(folder):
    tenors = [f"{years}y" for years in range(1, 21)]
    forwards = 3 + chain(tenors).cumsum()
    forwards[tenors[:6]].to_csv("swaps.csv")
    (forwards.cumsum(axis="columns") / np.arange(1, 21)).to_csv("zeros.csv")
    session = ran("network_rates")
    assert is_the_chain(session["chain"], tenors[:6]) and is_the_chain(session["forwards"], tenors)


def test_stocks(folder):
    market = vinelang.run('market = simulate market(15, 300)\nsave market.assets to="sectors.csv"\nmarket')
    (1 + market).cumprod().to_csv("prices.csv")
    strongest = ran("network_stocks")["net"].edges.head(3)
    assert (strongest["first"].str[:3] == strongest["second"].str[:3]).tolist() == [True] * 3


def test_a_lapse_study_and_its_scores(folder):
    """On simulated policies in the form of uslapseagent. Smokers surrender at 12% a year, and the others at 4%."""
    rng, rows = np.random.default_rng(2), 600
    issued = pd.Timestamp("1995-01-01") + pd.to_timedelta(rng.integers(0, 4000, rows), "D")
    smokes, seen = rng.random(rows) < 0.4, (pd.Timestamp("2010-05-12") - issued).days / 91
    quarters = 0.1 + rng.exponential(4 / np.where(smokes, 0.12, 0.04))
    policies = {
        "issue.date": issued,
        "duration": np.minimum(quarters, seen).round(2),
        "risk.state": np.where(smokes, "Smoker", "NonSmoker"),
        "termination.cause": np.where(quarters < seen, "surrender", "in-force"),
    }
    pd.DataFrame(policies).to_csv("policies.csv", index=False)
    study = ran("lapse_study", policies="policies.csv")
    assert "duration" not in study["everything"].importance.index
    scores = ran("lapse_scoring", policies="policies.csv")["scores"]
    means = scores["probability"].groupby(smokes[scores["policy"].astype(int) - 1]).mean()
    assert len(scores) == (quarters >= seen).sum()
    assert means.tolist() == pytest.approx([0.04, 0.115], rel=0.35)


STORIES = {
    "allocation": r"\nnaive .* \+\d\.\d+% \(.*\) \*\n",  # equal weights are riskier, beyond noise
    "network": r"(?s)\n[45]\d edges of 66.*\n1[1-4] edges of 66",  # the true chain has 11
    "lapse": r"Dropped 2 terms: company, plan_type",  # the two that have no effect
}


@pytest.mark.parametrize("job", sorted(path.stem for path in (ROOT / "vinelang/cli/demos").glob("*.vine")))
def test_a_demo_tells_its_story_in_80_columns_without_files(folder, capsys, monkeypatch, job):
    monkeypatch.setenv("COLUMNS", "80")
    assert main(["demo", job]) == 0
    out = capsys.readouterr().out
    assert re.search(STORIES[job], out)
    assert "simulated" in out[:100].lower()
    assert max(map(len, out.splitlines())) <= 80
    assert list(folder.iterdir()) == []
