"""A host's Python functions as verbs."""

from typing import Literal

import numpy as np
import pandas as pd
import pytest

import vinelang


def winsorize(on: pd.DataFrame, share: float = 0.01, *, side: Literal["both", "low"] = "both") -> pd.DataFrame:
    """Clip each column at its quantiles."""
    return on.clip(on.quantile(share), on.quantile(1 - share) if side == "both" else None, axis="columns")


@pytest.fixture
def session(prices):
    session = vinelang.Session(prices=prices)
    session.verb(winsorize)
    session.run("r = returns kind=log benchmark=SP500")
    return session


def test_a_table_that_it_gives_is_current_and_still_holds_returns(session):
    fit = session.run("winsorize 5% side=low\ncovariance sample")
    pd.testing.assert_frame_equal(fit.covariance, winsorize(session["r"], 0.05, side="low").cov(), check_names=False)
    tested = session.run("backtest portfolio(equal) window=1000")
    assert "SP500" in tested.summary.index
    expected = np.expm1(winsorize(session["r"], 0.05, side="low").iloc[1000:]).mean(axis="columns")
    np.testing.assert_allclose(tested.returns.iloc[:, 0], expected)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("winsorize shar=1%", "did you mean `share`"),
        ('winsorize "much"', "give a number"),
        ("winsorize side=high", "not a choice of `side`"),
        ("winsorise", "did you mean `winsorize`"),
    ],
)
def test_scripts_are_checked_against_its_parameters(session, script, cause):
    with pytest.raises(vinelang.VineError, match=cause):
        session.check(script)


def test_it_runs_once_in_its_turn_and_never_for_a_faulty_script(session):
    sent = []

    @session.verb
    def send(value) -> None:
        sent.append(value)

    session.run("for x in [1, 2] { send x }\nsend mean(KO)")
    with pytest.raises(vinelang.VineError):
        session.run("send 3\nselect nothing")
    assert sent == [1, 2, pytest.approx(session["r"].KO.mean())]


def test_it_is_a_function_too_and_takes_the_current_model(session):
    @session.verb
    def ranked(values: pd.Series) -> pd.Series:
        return values.rank()

    @session.verb
    def trace(using) -> float:
        return np.trace(using.covariance)

    assert session.run("derive place=ranked(KO) on r").place.equals(session["r"].KO.rank().rename("place"))
    assert session.run("covariance sample on r\nlet t = trace() * 2") == pytest.approx(2 * session["r"].var().sum())


def test_it_cannot_change_the_sessions_table(session):
    @session.verb
    def spoil(on) -> None:
        on.iloc[:] = 0

    before = session["r"].copy()
    session.run("spoil")
    pd.testing.assert_frame_equal(session["r"], before)


def test_a_value_error_is_the_scripts_fault_and_any_other_the_hosts(session):
    session.verb(lambda x: int(x), name="whole")
    with pytest.raises(vinelang.VineError, match="`whole` failed: invalid literal"):
        session.run('whole "x"')
    with pytest.raises(TypeError):
        session.run("whole [1]")


def test_it_belongs_to_one_session(session):
    assert "Clip each column" in session.library.verbs["winsorize"].doc
    with pytest.raises(vinelang.VineError, match="no verb or variable `winsorize`"):
        vinelang.Session().check("winsorize")


@pytest.mark.parametrize(("function", "name"), [(abs, "load"), (lambda: 1, None), (lambda *x: 1, "f"), (dir, "on")])
def test_what_cannot_be_a_verb(session, function, name):
    with pytest.raises(ValueError, match="name"):
        session.verb(function, name)


@pytest.mark.parametrize("function", [lambda using: using.location * 52, lambda on: on.mean() * 52])
def test_a_backtest_refuses_what_it_read_from_the_whole_table(session, function):
    session.verb(function, name="forecast")
    session.run("covariance sample\np = portfolio max_sharpe expected=forecast()")
    with pytest.raises(vinelang.VineError, match="look ahead"):
        session.run("backtest p every=year")


def test_fewer_dates_are_no_longer_the_same_returns(session):
    session.verb(lambda on: on.rolling(4).sum().iloc[3::4], name="coarser")
    with pytest.raises(vinelang.VineError, match="needs a table of returns"):
        session.run("coarser\nportfolio equal")
    session.run("coarser on r\nreturns given=log")
    coarse = np.expm1(session["r"].rolling(4).sum().iloc[3::4]).mean(axis="columns")
    assert session.run("portfolio(equal).volatility") == pytest.approx(coarse.std() * 13**0.5, rel=0.01)


def test_an_annotation_may_name_what_only_a_type_checker_imports(session):
    @session.verb
    def twice(value: Unimported, times: int = 2) -> float:  # noqa: F821
        return value * times

    assert session.run("twice 4") == 8
