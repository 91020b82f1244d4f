"""The scripts that redo the thesis's experiments, in small."""

from datetime import date
from pathlib import Path

import numpy as np
import pytest

import vinelang

EXAMPLES = Path(__file__).parents[1] / "examples"


def ran(script, **params):
    session = vinelang.Session(**params)
    session.run(EXAMPLES / script)
    return session


def test_the_barrow_wheel(folder):
    summary = ran("thesis/barrow_wheel.vine")["result"].summary
    assert summary.condition["d_lts"] > 200
    assert summary.angle["default"] < 2 < summary.angle["d_lts"]
    assert (folder / "barrow_wheel.png").exists()


def test_time_against_n():
    seconds = ran("thesis/time_against_n.vine", sizes=[100, 300], runs=2)["timed"].summary["seconds"].dropna()
    assert list(seconds.index) == ["d_lts n=100", "mcd n=100", "d_lts n=300", "mcd n=300"]


def test_no_search_beats_the_exact_one():
    session = ran("thesis/optimality_gap.vine", runs=4)
    assert min(session["beam_gaps"] + session["greedy_gaps"]) > -1e-12
    assert sum(session["beam_gaps"]) <= sum(session["greedy_gaps"])


def test_the_wrong_vine_must_guess_the_sign():
    found = ran("thesis/choice_of_vine.vine", runs=12)["found"]
    assert min(found["optimal"] + found["selected"]) > 0.5
    assert np.std(found["incorrect"]) > 5 * np.std(found["optimal"])


@pytest.mark.parametrize(("script", "count"), [("allocation.vine", 4), ("thesis/allocation_rules.vine", 7)])
def test_the_allocation_scripts(desk, script, count):
    assert ran(script, start=date(2013, 5, 3))["bt"].returns.shape == (10, count)


def test_the_industries(desk):
    assert len(ran("thesis/industries.vine", industries=["Energy", "Staples", "Technology"])["best"].edges) == 3


@pytest.mark.realdata
def test_the_six_industries_on_real_prices(folder, real_data):
    files = {"prices": real_data / "thesis20_weekly.csv", "sectors": real_data / "thesis20_sectors.csv"}
    best = ran("thesis/industries.vine", **files)["best"]
    assert (len(best.edges), best.rows) == (15, 261)
