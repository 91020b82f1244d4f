"""What goes back to a host lines up with what it passed in."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import vinelang

SCORING = "m = classify lapse ~ moneyness + duration using logistic on book\npredict m on {}"


@pytest.fixture(scope="module")
def book():
    return vinelang.run("simulate annuities(300)")


@pytest.mark.parametrize(
    "relabelled",
    [
        lambda frame: frame,
        lambda frame: frame.rename_axis("key"),
        lambda frame: frame.set_axis([f"P{each}" for each in frame.index]),
        lambda frame: frame.set_axis(frame.index // 2),
    ],
    ids=["shuffled", "named", "text", "repeating"],
)
def test_scores_keep_the_hosts_index(book, relabelled):
    expected = vinelang.run(SCORING.format("book"), book=book).probability
    shuffled = book.assign(expected=expected).sample(120, random_state=1)
    mine = relabelled(shuffled)
    mine["score"] = vinelang.run(SCORING.format("mine"), book=book, mine=mine).probability
    np.testing.assert_allclose(mine.score, mine.expected)
    some = vinelang.run(SCORING.format("filter(duration > 3, on=mine)"), book=book, mine=mine)
    assert list(some.index) == list(mine.index[mine.duration > 3])


def test_a_derived_column_lines_up(book):
    mine = book.sample(50, random_state=2)
    pd.testing.assert_series_equal(vinelang.run("derive d=duration", mine=mine).d, mine.duration.rename("d"))


def test_scores_carry_an_id_that_the_training_table_lacked(book):
    new = book.head(3).assign(policy_id=["a", "b", "c"])
    assert list(vinelang.run(SCORING.format("new"), book=book, new=new).policy_id) == ["a", "b", "c"]


def test_decimals_are_numbers():
    frame = pl.DataFrame({"amount": [Decimal("1.25"), Decimal("2.50"), None]})
    assert vinelang.run("let total = sum(amount)", frame=frame) == 3.75
