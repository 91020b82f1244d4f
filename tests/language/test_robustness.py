"""Random and damaged scripts: nothing but a VineError ever comes out."""

import random
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vinelang
from vinelang.runtime.output import Output
from vinelang.verbs import LIBRARY

SCRIPT = """param n = 30
def f(a, b=1) { return if(a > b, a, b) }
t = simulate market(3, 40)
for s in [D, C(order=[ENE1, FIN1, HEA1])] { v = vine s estimator=OLS refine=false window=n }
p = portfolio minvar target=equal using covariance(sample)
bt = backtest p window=20 every=f(5)
show v.correlation[ENE1, FIN1], bt.summary.sd, [a=5%, b=10bp], 2008-09-15 + 1
derive x=ENE1^2 y=year(date)
summarize m=mean(x) by=[y]
assert count() > 1 and not "a" in ["b"]
"""
ATOMS = [
    *("0", "1", "-1", "2.5", "1e300", '"a"', '""', "true", "none", "2020-02-29", "0001-01-01", "9999-12-31"),
    *("number", "text", "day", "flag", "gap", "`number`", "table", "table.number", "series", "word", "OLS()"),
    *("[]", "[1, 2]", '["a", 1]', "[[1], [2]]", "[a=1, b=2]", '[a="x"]', "[a=[1]]", "[none]", "[number, text]"),
    *("number ~ .", "summarize(n=count())", "covariance(on=select(number))", "log(0)", "log(-1)"),
]
OPERATORS = ["+", "-", "*", "/", "^", "==", "<", "!=", "and", "or", "in", ":"]
TABLE = pd.DataFrame(
    {
        "number": [1.0, -2.0, 0.0],
        "text": ["a", None, "c"],
        "day": pd.to_datetime(["2020-01-31", None, "2021-01-01"]),
        "flag": [True, False, True],
        "gap": [float("nan")] * 3,
    }
)


class Rendering(Output):
    shows_summaries = True

    def show(self, summary, value=None):
        from vinelang.display.text import render

        render(summary)


def survives(script, *, run=True, **values):
    session = vinelang.Session(files=False, jobs=1, output=Rendering(), **values)
    try:
        (session.run if run else session.check)(script)
    except vinelang.VineError as error:
        assert all(each.span and each.hints for each in error.diagnostics), f"{script}\n{error}"
        assert "error: " in str(error)
        return False
    except Exception as error:
        error.add_note(script)
        raise
    return True


@settings(max_examples=200)
@given(st.text() | st.text('ab1 \n\t"`#()[]{}=,.~-+:%'))
def test_any_text(text):
    survives(text, run=False)


def test_damaged_scripts():
    rng = random.Random(0)
    tokens = re.findall(r'"[^"]*"|[\w.%]+|\s+|.', SCRIPT)
    outcomes = []
    for _ in range(400):
        damaged = list(tokens)
        at = rng.randrange(len(damaged))
        damaged[at : at + rng.randrange(3)] = rng.sample(tokens + ATOMS, rng.randrange(2))
        outcomes.append(survives("".join(damaged)))
    assert survives(SCRIPT)
    assert 0 < sum(outcomes) < len(outcomes)


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice(ATOMS)
    a, b, c = (f"({random_expression(rng, rng.randrange(depth))})" for _ in range(3))
    function = rng.choice(list(LIBRARY.functions))
    return rng.choice(
        [
            f"{a} {rng.choice(OPERATORS)} {b}",
            f"{a} {rng.choice(OPERATORS)} {b}",
            f"{rng.choice(['-', 'not '])}{a}",
            f"{function}({a})",
            f"{function}({a}, {b})",
            f"if({rng.choice(['flag', 'number > 0', a])}, {b}, {c})",
            f"{rng.choice(['table', 'series', 'number', 'seq(1, 2)'])}[{rng.choice([a, f'{a}, {b}'])}]",
        ]
    )


@pytest.mark.parametrize(
    "form",
    [
        "show {}",
        "derive x={}",
        "filter {}",
        "assert {}",
        "summarize x={} by=flag",
        "transform {}",
        "for i in {} {{ show i }}",
    ],
)
def test_random_expressions(form):
    rng = random.Random(form)
    series = pd.Series({"a": 1.0, "b": 2.0})
    outcomes = [survives(form.format(random_expression(rng, 2)), table=TABLE, series=series) for _ in range(300)]
    assert not all(outcomes)


@pytest.mark.parametrize("verb", LIBRARY.verbs)
def test_any_value_in_any_slot(verb):
    rng = random.Random(verb)
    series = pd.Series({"a": 1.0, "b": 2.0})
    for slot in LIBRARY.verbs[verb].slots:
        for atom in rng.sample(ATOMS, 8):
            survives(f"let made = {verb}({slot.name}={atom})", table=TABLE, series=series)
    assert not survives(f"{verb} no_such_option=(")
