from datetime import datetime

import pytest

import vinelang
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Source
from vinelang.syntax.parser import build_parser, parse


def statements(text):
    parsed = parse(Source(text)).statements
    assert [each.diagnostic for each in parsed if isinstance(each, nodes.Broken)] == []
    return parsed


def test_the_grammar_has_no_conflict():
    assert build_parser(strict=True).parse("show 1", start="statement").data == "command"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("", 0),
        ("# only a comment\n\n", 0),
        ("vine D\n  refine=false\nshow 1", 2),
        ("vine D\n  # why\n\n\trefine=false", 1),
        ("show [1,\n2]\nshow (1 +\n2)", 2),
        ("    show 1\n    show 2\n      + 3\n    show 4", 3),
        ("def f(a,\nb=1)\n{\n  show a\n}\nf 1", 2),
        ('show "# no comment"  # a comment', 1),
    ],
)
def test_where_statements_end(text, count, line_end):
    assert len(statements(text.replace("\n", line_end))) == count


def test_a_block_keeps_its_statements_apart():
    (loop,) = statements("for a in [1] {\n  vine D\n    refine=false\n  for b in [2] { show b }\n  show a\n}")
    assert [type(each) for each in loop.body] == [nodes.Command, nodes.For, nodes.Command]


def test_a_touching_bracket_calls_and_a_spaced_one_groups():
    (grouped,) = statements('classify (cause == "surrender") ~ . - a:b^2 - 1 using c45')
    assert isinstance(grouped.action.values[0], nodes.Formula)
    (cell,) = statements("fit.correlation[AAPL, `BRK-B`]")
    (listed,) = statements("backtest [a, b]")
    assert isinstance(cell.action, nodes.Cell)
    assert isinstance(listed.action.values[0], nodes.List)


def test_opening_words_are_names_elsewhere():
    (statement,) = statements("select return, use, for")
    assert [each.text for each in statement.action.values] == ["return", "use", "for"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("5%", 0.05),
        ("10bp", 0.001),
        ("1e-4", 0.0001),
        (".5", 0.5),
        (r'"C:\new\table.csv"', "C:\\new\\table.csv"),
        ("2020-1-31", datetime(2020, 1, 31)),
        ("none", None),
        ("[AAPL=5%, `BRK-B`=2%]", {"AAPL": 0.05, "BRK-B": 0.02}),
        ("1 + 2 * 3", 7),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2^-1", 0.5),
        ("8 / 4 / 2", 1),
        ("1 - 2 - 3", -4),
        ("(1 + 2) * 3", 9),
        ("not 1 > 2 and 2 in [1, 2] or false", True),
        ("3 not in [1, 2]", True),
        ("2020-03-01 - 2020-02-01", 29),
        ('"a" + "b"', "ab"),
        ("[1, 2] * 2", [2, 4]),
        ("seq(4, 6)[2]", 5),
    ],
)
def test_values(text, value):
    assert vinelang.run(f"let x = {text}") == value


def test_names_hold_dots_and_any_letters():
    assert vinelang.run("let âge.moyen = 2\nlet 年 = âge.moyen + 1") == 3


def test_a_long_sum_needs_no_deep_stack():
    assert vinelang.run("let x = " + " + ".join(["1"] * 3000)) == 3000
