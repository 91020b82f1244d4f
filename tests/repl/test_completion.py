import pytest
from hypothesis import given
from hypothesis import strategies as st
from prompt_toolkit.document import Document

import vinelang
from vinelang.cli.repl.completion import offers
from vinelang.cli.repl.entries import is_unfinished, next_indent
from vinelang.cli.repl.highlighting import Highlighter
from vinelang.cli.repl.toolbar import toolbar
from vinelang.results.backtest import Backtest
from vinelang.results.risk import RiskModel
from vinelang.verbs import LIBRARY

SCRIPT = """
other = select KO on load("prices.csv")
derive only_here=KO on other
wider = derive only_here=KO on other
load "prices.csv"
assets "sectors.csv"
derive `BRK-B`=KO * AAPL `in`=XOM * MSFT
returns benchmark=SP500
fit = vine D
flags = outliers
p = portfolio minvar
let cap = 40%
def rule(level=1) { portfolio equal }
"""


@pytest.fixture
def completed(desk, monkeypatch):
    """The lines that Tab offers, with the cursor at `|` or at the end. Any fit fails the test."""
    session = vinelang.Session()
    session.run(SCRIPT)
    for recipe, work in ((RiskModel, "fit"), (Backtest, "compute")):
        monkeypatch.setattr(recipe, work, lambda _self: pytest.fail("completion started a fit"))

    def complete(text):
        before, _, after = text.partition("|")
        found = offers(before, after, session.library, session.scope)
        return [before[: len(before) - each.replaces] + each.text for each in found]

    return complete


CASES = {
    "back": ["backtest"],
    "x = ru": ["x = rule"],
    "rule le": ["rule level="],
    "for i in [1] {\n  front": ["for i in [1] {\n  frontier"],
    "vine D re": ["vine D refine="],
    "vine D refine=false re": [],
    "vine refine=f": ["vine refine=false"],
    "vine D\n  estimator=M": ["vine D\n  estimator=MM"],
    "vine estimator=l": ["vine estimator=LTS"],
    "vine estimator=LTS(b": ["vine estimator=LTS(breakdown="],
    "vine selected(search=be": ["vine selected(search=beam"],
    "vine D(order=sec": ["vine D(order=sector"],
    "vine D(order=[KO, X": ["vine D(order=[KO, XOM"],
    "vine window=20": [],
    "portfolio minvar us": ["portfolio minvar using "],
    "portfolio minvar using ": ["portfolio minvar using fit"],
    "portfolio(minvar, using=cov": ["portfolio(minvar, using=covariance("],
    "portfolio minvar max_weight=c": ["portfolio minvar max_weight=cap"],
    "portfolio minvar limits=[KO <= 5%,\nEner": ["portfolio minvar limits=[KO <= 5%,\nEnergy"],
    "classify KO ~ . using rot": ["classify KO ~ . using rotation_forest"],
    "classify KO ~ AAPL + spl": ["classify KO ~ AAPL + spline("],
    "fit.cov": ["fit.covariance"],
    "show fit.covariance.M": ["show fit.covariance.MSFT"],
    "show fit.correlation[KO, A": ["show fit.correlation[KO, AAPL"],
    "show flags.dis": ["show flags.distance"],
    "save p.wei": ["save p.weights"],
    "show portfolio(minvar).wei": ["show portfolio(minvar).weights"],
    "let x = sq": ["let x = sqrt("],
    "let fi": [],
    "select KO, -B": ["select KO, -`BRK-B`"],
    "select `B": ["select `BRK-B`"],
    "select in": ["select `in`"],
    "select only| on wider": ["select only_here"],
    "derive x=log(AA": ["derive x=log(AAPL"],
    "use alloc": ["use allocation"],
    "help ledo": ["help ledoit_wolf"],
    'load "pr': ['load "prices.csv"'],
    'load "pr|"': ['load "prices.csv'],
    'load "no/such/': [],
    "vine # est": [],
    ":va": [":vars"],
    ":save sec": [":save sectors.csv"],
}


def test_what_is_offered_where(completed):
    assert {typed: completed(typed) for typed in CASES} == CASES


def test_a_plot_is_offered_its_own_pictures(completed):
    assert completed("plot fit kind=") == [f"plot fit kind={name}" for name in LIBRARY.verbs["vine"].pictures]


def test_a_folder_is_left_open(completed, desk):
    (desk / "data").mkdir()
    (desk / "data" / "a b.csv").touch()
    assert completed('load "da') == ['load "data/']
    assert completed('load "data/') == ['load "data/a b.csv"']


def test_the_toolbar_marks_the_slot_of_the_innermost_call():
    fragments = toolbar("portfolio minvar using vine(D, refine=", LIBRARY, vinelang.Session().scope, 80)
    assert [text for style, text in fragments if style == "class:slot"] == ["refine=true"]
    assert max(map(len, "".join(text for _, text in fragments).splitlines())) <= 80


@pytest.mark.parametrize("text", ["show (1 +", "show [1,\n2", "def f(a)", "for i in x {\nshow $", "vine using", "x ="])
def test_unfinished_statements(text):
    assert is_unfinished(text)


@pytest.mark.parametrize("text", ["", "# (", 'show "("', "show (1]", "show 1)", 'show ("a', "def f() {\nshow 1\n}"])
def test_statements_that_no_further_line_would_change(text):
    assert not is_unfinished(text)


PIECES = [*'()[]{},=."`#~-\n\t :', "vine", "let", "def", "use", "on", "using", "x", "1", "help", "limits", "plot", "é"]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_the_editor_takes_any_text(text):
    scope = vinelang.Session().scope
    assert all(each.replaces <= len(text) for each in offers(text, "", LIBRARY, scope))
    assert toolbar(text, LIBRARY, scope, 80)
    assert not next_indent(text).strip()
    coloured = Highlighter(LIBRARY, scope).lex_document(Document(text))
    assert ["".join(part for _, part in coloured(row)) for row in range(text.count("\n") + 1)] == text.split("\n")
