"""Each mistake is reported at its place, with a fix, and before any fit or write."""

import pytest

import vinelang
from vinelang.results.risk import RiskModel

START = 'load "prices.csv"\nassets "sectors.csv"\nreturns benchmark=SP500\nfit = vine D\nsave fit to="early.csv"\n'

# The last line of a script, the text under the carets, and words from the message or its hint.
WITHOUT_DATA = [
    ("portfolo minvar", "portfolo", "did you mean `portfolio`?"),
    ("portfolio minvr", "minvr", "did you mean `minvar`?"),
    ("portfolio minvar targt=equal", "targt", "did you mean `target`?"),
    ("portfolio minvar target=8", "8", "write `8%`"),
    ("portfolio equal target=5%", "target=5%", "use `minvar`"),
    ("portfolio using fitt", "fitt", "did you mean `fit`?"),
    ("vine estimator=LTS(0.7)", "0.7", "from 0 to 0.5"),
    ("vine estimator=LST(0.5)", "LST", "did you mean `LTS`?"),
    ("vine estimator=D()", "D()", "`LTS`"),
    ("vine truncate=2.5", "2.5", "whole number"),
    ("vine refine=TRUE", "TRUE", "did you mean `true`?"),
    ("vine D order=GICS", "order", "write `D(order=GICS)`"),
    ("vine D, LTS", "LTS", "write `estimator=LTS`"),
    ("vine D, estimator=LTS", "=", "no commas"),
    ("vine D(order=GICS estimator=LTS(0.5)", "(", "add the matching `)`"),
    ("vine(D) refine=false", "refine", "inside them"),
    ("let v = vine D", "D", "takes brackets"),
    ("vine D)", ")", "closes nothing"),
    ("vine scale=qn scale=mad", "scale", "twice"),
    ("backtest fit", "fit", "give a portfolio"),
    ('vine end="2008-09-15"', '"2008-09-15"', "without quotes"),
    ("vine end=2008-02-30", "2008-02-30", "not a date"),
    ("show fit.covarince", "covarince", "did you mean `covariance`?"),
    ("show men(KO)", "men", "did you mean `mean`?"),
    ('show 1 + "a"', '1 + "a"', "cannot combine a number with text"),
    ("show 1 +", "+", "ends too soon"),
    ("x = 5", "5", "let x = 5"),
    ("x = mean(KO)", "mean(KO)", "let x = mean(KO)"),
    ("fit.condition - 1", "fit.condition - 1", "show fit.condition - 1"),
    ("x <- 5", "<", "assign with `=`"),
    ("load 'a.csv'", "'", "double quotes"),
    ('load("a.csv)', '"', "end the text"),
    ("load prices.csv", "prices.csv", '"prices.csv"'),
    ("filter KO = 1", "KO", "=="),
    ('save fit to="fit.doc"', '"fit.doc"', ".csv"),
    ('plot fit kind=wealth to="a.png"', "wealth", "trees"),
    ("help vin", "vin", "did you mean `vine`?"),
    ("use alocation", "alocation", "did you mean `allocation`?"),
    ("return 1", "return 1", "outside"),
    ("def never_called() { vine refin=false }", "refin", "did you mean `refine`?"),
    ("for b in [0.1, 0.9] { vine estimator=LTS(b) }", "b", "0.9 is out of range"),
]
WITH_DATA = [
    ('load "price.csv"', '"price.csv"', 'did you mean "prices.csv"?'),
    ('save fit to="nowhere/fit.csv"', '"nowhere/fit.csv"', "no folder"),
    ("select APPL", "APPL", "did you mean `AAPL`?"),
    ("filter MSTF > 0", "MSTF", "did you mean `MSFT`?"),
    ("filter KO > 10", "filter KO > 10", "no row"),
    ("derive x=KO y=xx * 2", "xx", "did you mean `x`?"),
    ("vine D(order=[AAPL, MSFT, KO, XON])", "XON", "did you mean `XOM`?"),
    ("vine D(order=[AAPL, MSFT])", "order=[AAPL, MSFT]", "leaves out KO, XOM"),
    ("vine D(order=sectr)", "sectr", "did you mean `sector`?"),
    ("vine window=5000", "window=5000", "shorten"),
    ("show fit.correlation[AAPL, MSTF]", "MSTF", "did you mean `MSFT`?"),
    ("show backtest(portfolio(equal)).summary.shrpe", "shrpe", "did you mean `sharpe`?"),
    ("show outliers().distanse", "distanse", "did you mean `distance`?"),
    ("backtest portfolio(equal) start=1995-01-06", "start=1995-01-06", "earliest start"),
    ('vine on load("prices.csv")', 'vine on load("prices.csv")', "put `returns` before"),
]


@pytest.fixture
def no_fits(monkeypatch):
    monkeypatch.setattr(RiskModel, "fit", lambda self: pytest.fail("a fit started"))


def assert_reported(outcome, line, marked, words):
    status, out, err = outcome
    heading, shown, carets, *hints = err.splitlines()
    assert (status, out) == (1, "")
    assert heading.startswith("job.vine:6:")
    assert shown.endswith(line)
    assert "".join(letter for letter, mark in zip(shown, carets, strict=False) if mark == "^") == marked
    assert hints and all(hint.startswith("  hint: ") for hint in hints)
    assert words in err


@pytest.mark.parametrize(("line", "marked", "words"), WITHOUT_DATA)
def test_check_needs_no_data(cli, line, marked, words):
    assert_reported(cli(START + line, command="check"), line, marked, words)


@pytest.mark.parametrize(("line", "marked", "words"), WITH_DATA)
def test_run_resolves_names_before_any_fit_or_write(cli, desk, no_fits, line, marked, words):
    assert cli(START + line, command="check")[0] == 0
    assert_reported(cli(START + line), line, marked, words)
    assert not (desk / "early.csv").exists()


def test_all_mistakes_come_at_once_and_none_causes_another():
    script = 'lod "a.csv"\nv = vine D(\np = portfolio minvar targt=equal max_weight=-1 using v\nbacktest p, q windw=3'
    with pytest.raises(vinelang.VineError) as caught:
        vinelang.Session().check(script)
    assert [each.span.text for each in caught.value.diagnostics] == ["lod", "(", "targt", "-1", "q", "windw"]


def test_a_verb_without_a_table(fault):
    assert "needs a table" in fault("vine")
    assert "needs a table" in fault("portfolio")


def test_an_indented_statement_is_explained(fault):
    assert "continues the statement above" in fault("simulate market\nreturns\n  vine")


def test_a_fault_in_a_def_names_the_call(fault):
    message = fault("def f(b) { vine estimator=LTS(b) }\nsimulate market\nf 0.9")
    assert "<script>:1:31" in message
    assert "called at <script>:3:1" in message


def test_a_fault_of_a_lazy_fit_points_at_its_recipe():
    session = vinelang.Session()
    fit = session.run("simulate market(3, 50)\nderive twin=ENE1\nfit = covariance sample")
    with pytest.raises(vinelang.VineError, match=r"(?s):3:7.*twin duplicates ENE1"):
        _ = fit.covariance


def test_assert_stops_with_the_values(fault, prices):
    assert "x * 2 is 6" in fault("let x = 3\nassert x * 2 < 5")
    message = fault('assert KO > 1000, "too low"', prices=prices)
    assert "too low" in message
    assert f"at 1994-01-07: KO is {prices.KO.iloc[0]:.10g}" in message
    assert vinelang.run("assert KO > 0\nlet reached = true", prices=prices)


def test_control_characters_never_reach_the_terminal(cli, folder):
    (folder / "odd.csv").write_text("a\x1b[2Jb,c\nx\x1b]0;t,2\n")
    _, out, _ = cli('load "odd.csv"')
    _, _, err = cli('load "odd.csv"\nselect nothing  # \x1b[2J')
    assert "a\\x1b[2Jb" in out
    assert "a\\x1b[2Jb" in err
    assert "\x1b" not in out + err


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("show " + "(" * 60 + "1" + ")" * 60, "nested more than 50"),
        ("let x = " + "- " * 5000 + "1", "nested too deeply"),
        ("def f(n) { f n + 1 }\nf 1", "nested more than 50"),
        ("show seq(1, 1e9)", "limit of 100,000 numbers"),
        ("for i in seq(1, 1000) { for j in seq(1, 1001) { show j } }", "limit of 100,000 rounds"),
        ("#" * 1_000_001, "limit of 1,000,000 characters"),
        ('let t = "ab"\nfor i in seq(1, 40) { let t = t + t }', "limit of 100,000 characters"),
        ("let t = [1]\nfor i in seq(1, 40) { let t = [t, t] }\nshow t", "limit of 100,000 items"),
    ],
    ids=lambda value: value[:20],
)
def test_limits(fault, script, words):
    assert words in fault(script)
