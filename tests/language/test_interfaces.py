"""The command line and `Session`."""

import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

import vinelang
from vinelang.cli.main import main


def test_unnamed_statements_print_and_named_ones_do_not(cli):
    status, out, err = cli("m = simulate market(3, 50)\ndef f() { covariance }\nc = f\ncovariance\nshow 1 + 1")
    assert (status, err) == (0, "")
    assert out.startswith("Risk model: covariance sample\nOn simple returns of a simulated market: 50 weeks")
    assert out.count("Risk model") == 1
    assert cli("simulate market\nshow 1 + 1", "--quiet") == (0, "2\n", "")


@pytest.mark.parametrize(
    ("default", "typed", "shown"),
    [
        ('"a.csv"', "data/my prices.csv", "data/my prices.csv"),
        ('"a.csv"', "2020", "2020"),
        ("1", "-5%", "-0.05"),
        ("2000-01-01", "2008-09-15", "2008-09-15"),
        ("none", "BRK-B", "BRK-B"),
        ("[1]", "[2, 3]", "[2, 3]"),
        ("OLS()", "LTS(0.25)", "LTS(0.25)"),
    ],
)
def test_set_overrides_a_param(cli, default, typed, shown):
    assert cli(f"param x = {default}\nshow x", "--set", f"x={typed}") == (0, shown + "\n", "")


@pytest.mark.parametrize("arguments", [["--set", "y=1"], ["--set", "x"], ["--jobs", "0"], ["--seed", "-1"], ["--no"]])
def test_a_bad_command_line_exits_with_2(cli, arguments):
    with pytest.raises(SystemExit) as stop:
        cli("param x = 1", *arguments)
    assert stop.value.code == 2


def test_a_script_on_standard_input(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbfshow 6 * 7\r\n")))
    assert main(["run", "-"]) == 0
    assert capsys.readouterr().out == "42\n"


def test_a_missing_or_undecodable_script(folder, capsys):
    (folder / "old.vine").write_bytes("# é".encode("cp1252"))
    assert (main(["run", "absent.vine"]), main(["check", "old.vine"])) == (1, 1)
    err = capsys.readouterr().err
    assert 'no file "absent.vine"' in err
    assert "UTF-8" in err


def test_the_demo_runs_without_files(folder, capsys):
    assert main(["demo"]) == 0
    assert "Backtest of 3 portfolios" in capsys.readouterr().out
    assert list(folder.iterdir()) == []


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        (
            "from vinelang.cli.main import main; assert main(['check', 'job.vine']) == 0",
            {"numpy", "pandas", "numba", "rich"},
        ),
        ("import vinelang.estimation.vine", {"lark", "pandas", "vinelang.runtime", "sklearn"}),
    ],
)
def test_only_what_is_needed_is_imported(folder, code, absent):
    (folder / "job.vine").write_text('load "a.csv"\nreturns\nfilter a > 1 + 2\nbacktest portfolio(using=vine(D))')
    listing = subprocess.check_output([sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True)
    assert absent.isdisjoint(listing.split())


def test_a_session_is_silent_and_leaves_the_hosts_frame_alone(prices, capsys):
    mine = prices.copy()
    session = vinelang.Session(prices=mine)
    session.run("derive KO=KO * 2\nreturns on prices\nshow 1")
    fit = session.run("vine D estimator=LTS(0.5)")
    pd.testing.assert_frame_equal(mine, prices)
    mine.iloc[0, 0] = -1
    taken, covariance = session["prices"], fit.covariance
    taken.iloc[1, 0] = covariance.iloc[0, 0] = -1
    pd.testing.assert_frame_equal(session["prices"], prices, check_freq=False)
    assert fit.covariance.loc["AAPL", "AAPL"] > 0
    assert capsys.readouterr() == ("", "")


def test_what_a_host_may_pass(prices, fault):
    expected = prices.pct_change().iloc[1:].to_numpy()
    for table in (pl.from_pandas(prices.reset_index()), prices.to_numpy(), prices.to_period("D"), prices.iloc[::-1]):
        np.testing.assert_allclose(vinelang.run("returns", table=table), expected)
    assert vinelang.run("let x = sum(a) + n + year(d)", a=np.arange(3), n=np.int64(1), d=date(2000, 1, 1)) == 2004
    assert "cannot use" in fault("show x", x=object())


def test_a_hosts_dates_may_be_objects_or_text(prices):
    expected = vinelang.run("returns", table=prices)
    as_text = prices.set_axis(prices.index.strftime("%F"))
    for table in (prices.set_axis(prices.index.date), as_text, as_text.reset_index()):
        found = vinelang.run("returns", table=table)
        assert (found.index == expected.index).all()
        np.testing.assert_array_equal(found, expected)


def test_a_host_overrides_a_param(prices):
    assert len(vinelang.run('param prices = "absent.csv"\nload prices', prices=prices)) == len(prices)


@pytest.mark.parametrize("script", ['load "prices.csv"', 'assets "sectors.csv"', 'save t to="a.csv"', 'use "a.vine"'])
def test_a_host_can_forbid_files(desk, fault, prices, script):
    assert "may not use files" in fault(script, files=False, t=prices)


def test_sessions_share_nothing():
    def job(seed):
        return vinelang.run("simulate market(4, 60)\nportfolio().weights", seed=seed).to_list()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(job, range(8))) == [job(seed) for seed in range(8)]


@pytest.mark.parametrize("ending", ["png", "svg", "pdf"])
def test_pictures_come_in_three_formats_and_names_stay_text(folder, prices, ending):
    odd = prices.iloc[:60].rename(columns={"KO": r"$\bad{$", "XOM": "<b>"})
    vinelang.run(f'plot to="a.{ending}"', prices=odd)
    assert (folder / f"a.{ending}").read_bytes()[:5] == {"png": b"\x89PNG\r", "svg": b"<?xml", "pdf": b"%PDF-"}[ending]
