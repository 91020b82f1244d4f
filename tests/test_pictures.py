"""Every result has pictures that show its data, and a summary that fits a narrow terminal."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import vinelang
from vinelang.display.long_names import shortened
from vinelang.display.style import write_picture
from vinelang.display.text import render
from vinelang.errors import InputError
from vinelang.results.pictures import own_pictures, picture_of
from vinelang.runtime.host import summary_of
from vinelang.runtime.output import Output
from vinelang.runtime.values import Kind
from vinelang.verbs import LIBRARY

PRICES = 'load "prices.csv"\nassets "sectors.csv"\n'
RETURNS = PRICES + "returns benchmark=SP500\n"
EXAMPLES = {
    verb.name: (PRICES if verb.name == "returns" else RETURNS) + verb.example
    for verb in LIBRARY.verbs.values()
    if verb.gives is not Kind.NONE
}
# For the pictures that only some methods have.
EXAMPLES |= {
    "tan": "simulate annuities(300)\nclassify lapse ~ cliff + duration + moneyness using tan",
    "lasso": "simulate annuities(300)\nclassify lapse ~ cliff + duration + moneyness folds=2",
    "recovery": "study network() data=sparse_gaussian(p=6) sizes=[20, 40] runs=2",
}


class LastValue(Output):
    def end(self, statement, value):
        self.value = value


def result_of(code, **values):
    """The last statement's value, as the interpreter holds it."""
    output = LastValue()
    vinelang.Session(output=output, **values).run(code)
    return output.value


def drawn(value, kind=None):
    figure = Figure(layout="constrained")
    picture_of(value, kind, "x").draw(figure)
    return figure


def points_in(figure):
    """How many finite points or cells the figure's lines, marks, bars and images hold."""
    count = 0
    for axes in figure.axes:
        shapes = [line.get_xydata() for line in axes.lines if line.get_transform() is axes.transData]
        shapes += [patch.get_path().vertices for patch in axes.patches]
        shapes += [path.vertices for each in axes.collections for path in each.get_paths()]
        count += sum(np.isfinite(shape).all(axis=1).sum() for shape in shapes)
        count += sum(image.get_array().count() for image in axes.images)
    return count


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_result_has_pictures_with_data_and_a_narrow_summary(desk, name):
    result = result_of(EXAMPLES[name])
    assert max(map(len, render(summary_of(result), 80).splitlines())) <= 80
    for kind in own_pictures(result) or [None]:
        figure = drawn(result, kind)
        assert figure.texts and points_in(figure) >= 2, kind
    assert picture_of(result, None, name).encoded("png").startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["vine", "network", "portfolio", "backtest", "lasso", "validate"])
def test_the_parts_of_a_result_have_pictures(desk, name):
    result = result_of(EXAMPLES[name])
    for part in result.parts:
        if part.kind in (Kind.COLUMN, Kind.RESULT_TABLE) and part.name != "matrix" and len(result.part(part.name)):
            assert points_in(drawn(result.part(part.name))) >= 2, part.name


def test_returns_are_drawn_as_their_growth(desk, prices):
    for kind in ("simple", "log"):
        line = drawn(result_of(f"{PRICES}returns kind={kind}")).axes[0].lines[0]
        assert line.get_ydata()[-1] == pytest.approx(prices["AAPL"].iloc[-1] / prices["AAPL"].iloc[0])


def test_a_long_series_is_thinned_but_keeps_its_spikes():
    series = pd.Series(np.sin(np.arange(50_000.0)), pd.date_range("2000", periods=50_000, freq="h"), name="x")
    series.iloc[[12_345, 40_001]] = 9, -7
    heights = drawn(series).axes[0].lines[0].get_ydata()
    assert len(heights) <= 4_000 and (heights.min(), heights.max()) == (-7, 9)


def test_records_are_counted_in_full():
    records = pd.DataFrame({"age": np.arange(100) % 50, "region": [*"abcdefghijklmnopqrs", None] * 5})
    ages, regions = drawn(result_of("select age, region", records=records)).axes
    assert ages.patches[0].get_data().values.sum() == 100
    assert sum(bar.get_width() for bar in regions.patches) == 100


def test_a_large_matrix_is_ordered_into_its_blocks():
    group = np.arange(60) % 3
    names = [f"g{each}_{at}" for at, each in enumerate(group)]
    matrix = pd.DataFrame(np.where(group == group[:, None], 2.0, 0.1) + np.eye(60), names, names)
    cells = drawn(matrix).axes[0].images[0].get_array()
    assert (np.diag(cells, 1) == 2).sum() == 57


@pytest.mark.parametrize(
    "column",
    [[np.nan] * 3, [np.inf, 1, 2, 3], [5.0], [True, False], pd.array([1, None, 3, 4], "Int64"), [0, 1e300, -1e300]],
    ids=["gaps", "endless", "one", "truths", "nullable", "vast"],
)
@pytest.mark.parametrize("kind", [None, "lines", "bars"])
def test_an_odd_column_is_drawn_or_refused(column, kind):
    frame = pd.DataFrame({"x": column})
    try:
        picture = picture_of(frame, kind, "x")
    except InputError as error:
        assert "no numbers" in error.message
    else:
        write_picture(picture.draw, stream := BytesIO(), "svg")
        assert b"<svg" in stream.getvalue()


def test_experience_runs_its_longest_term_along_the_bottom_in_order():
    rows = pd.DataFrame([(sex, year, lapse) for sex in "fm" for year in range(1, 13) for lapse in (0, 1)])
    rows = rows.set_axis(["sex", "year", "lapse"], axis="columns").drop([2, 3, 40, 41])
    axes = drawn(result_of("experience lapse ~ sex + year", rows=rows)).axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == [str(year) for year in range(1, 13)]


def test_short_names_still_differ():
    names = [f"portfolio(minvar, max_weight={cap}%, using=covariance(ledoit_wolf))" for cap in (10, 20, 25)]
    short = shortened([*names, "equal"], 24)
    assert len(set(short)) == 4 and max(map(len, short)) <= 24 and short[-1] == "equal"
