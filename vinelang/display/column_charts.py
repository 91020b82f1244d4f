"""Pictures with a panel for each column of a table."""

import numpy as np
import pandas as pd
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vinelang.display.style import COLOURS, GREY, MUTED, compact_ticks, labels, panels, short_number
from vinelang.errors import listing

_MOST_LEVELS = 6
_MOST_LEVELS_WITH_ROOM = 15
_MOST_PANELS = 20
_MOST_BAR_PANELS = 8
_BINS = 40


def distributions(figure: Figure, frame: pd.DataFrame, title: str, subtitle: str) -> None:
    """Counts of rows: a histogram of numbers or dates, and bars for the commonest values of anything else."""
    are_names = np.array([_is_all_names(column) for _, column in frame.items()])
    if are_names.any() and not are_names.all():
        subtitle += f". Too many values to count: {listing(list(frame.columns[are_names]), 4)}"
        frame = frame.loc[:, ~are_names]
    if frame.shape[1] > _MOST_PANELS:  # new columns, and an outcome, tend to come last
        title += f" (the first and last {_MOST_PANELS // 2} of {frame.shape[1]:,} columns)"
        frame = frame.iloc[:, np.r_[: _MOST_PANELS // 2, -_MOST_PANELS // 2 : 0]]
    count = frame.shape[1]
    across = count if count <= 2 else 2 if count == 4 else 3 if count <= 9 else 4
    grid = panels(figure, frame.columns, title, subtitle, across=across, height=3.8 if count <= 2 else 1.75)
    for axes, (_, column) in zip(grid, frame.items(), strict=False):
        known = column[np.isfinite(column.astype(float))] if column.dtype.kind == "f" else column.dropna()
        if column.dtype.kind in "iufM" and (known.head(100).nunique() > 2 or known.nunique() > 2):
            _histogram(axes, known)
        else:
            _levels(axes, column, _MOST_LEVELS_WITH_ROOM if count <= 2 else _MOST_LEVELS, 40 if count <= 2 else 16)


def _is_all_names(column: pd.Series) -> bool:
    """Names and ids, whose commonest few say nothing of the table."""
    first = column.head(5_000)
    return column.dtype.kind == "O" and first.nunique() > np.clip(len(first) // 2, _MOST_LEVELS_WITH_ROOM, 300)


def _histogram(axes: Axes, column: pd.Series) -> None:
    is_dates = column.dtype.kind == "M"
    values = dates.date2num(column) if is_dates else column.to_numpy(float)
    low, high = np.percentile(values, [0.5, 99.5])
    inside = (values >= 2 * low - high) & (values <= 2 * high - low)
    if high > low and not inside.all():  # a far tail would squeeze all else into one bar
        values = values[inside]
        axes.set_xlabel(f"and {(~inside).sum():,} far outside", fontsize=8, loc="right")
    low, high = values.min(), values.max()
    if not is_dates and high - low < 1e9 and (values == values.round()).all():
        step = -(-(high - low + 1) // _BINS)  # so that every bar spans as many whole numbers
        edges = np.arange(low - 0.5, high + step, step)
    else:
        edges = np.linspace(low, high, min(_BINS, 5 + len(values) // 5))
    axes.stairs(*np.histogram(values, edges), fill=True, color=COLOURS[0])
    if is_dates:
        axes.xaxis_date()
        axes.xaxis.set_major_locator(steps := dates.AutoDateLocator(minticks=2, maxticks=5))
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(steps))
    else:
        axes.locator_params("x", nbins=4)
        compact_ticks(axes.xaxis)
    axes.yaxis.set_major_locator(ticker.MaxNLocator(3, integer=True))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.grid(axis="x", visible=False)


def _levels(axes: Axes, column: pd.Series, most: int, longest: int) -> None:
    counts = column.value_counts(dropna=False)
    counts = counts[counts > 0]
    shown = counts.iloc[: most if len(counts) <= most else most - 1]
    names, sizes = labels(shown.index, longest), shown.tolist()
    colours = [COLOURS[0]] * len(shown)
    if rest := len(counts) - len(shown):
        names, sizes, colours = [*names, f"{rest:,} others"], [*sizes, len(column) - sum(sizes)], [*colours, GREY]
    drawn = axes.barh(range(len(sizes)), sizes, 0.7, color=colours, tick_label=names)
    axes.bar_label(drawn, fmt="{:,.0f}", padding=3, fontsize=8, color=MUTED)
    axes.set(ylim=(max(len(sizes), 3) - 0.4, -0.6), xlim=(0, 1.35 * max(sizes, default=1)), xticks=[])
    axes.spines["bottom"].set_visible(False)
    axes.grid(visible=False)


def bar_panels(figure: Figure, frame: pd.DataFrame, title: str, subtitle: str) -> None:
    """A bar for each row, in the table's order."""
    if frame.shape[1] > _MOST_BAR_PANELS:
        title += f" (the first {_MOST_BAR_PANELS} of {frame.shape[1]:,} columns)"
        frame = frame.iloc[:, :_MOST_BAR_PANELS]
    across = frame.shape[1] if frame.shape[1] <= 5 else -(-frame.shape[1] // 2)
    height = 0.7 + 0.22 * len(frame)
    grid = panels(figure, frame.columns, title, subtitle, across=across, height=height, sharey=True)
    for axes, (_, column) in zip(grid, frame.items(), strict=False):
        values = column.to_numpy(float, na_value=np.nan)
        lengths = np.where(np.isfinite(values), values, 0)
        axes.barh(range(len(values)), lengths, 0.7, color=[COLOURS[int(each < 0)] for each in values])
        for row, (value, length) in enumerate(zip(values, lengths, strict=True)):
            place = max(length, 0), row
            axes.annotate(
                short_number(value), place, (3, 0), textcoords="offset points", va="center", size=8, color=MUTED
            )
        low, high = min(lengths.min(), 0), max(lengths.max(), 0)
        axes.set(xlim=(low, high + 0.15 * across * (high - low or 1)), xticks=[])
        axes.axvline(0, color=MUTED, linewidth=0.8)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        axes.grid(visible=False)
    grid[0].set_yticks(range(len(frame)), labels(frame.index, 30))
    grid[0].set_ylim(len(frame) - 0.4, -0.6)
