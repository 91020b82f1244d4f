"""Pictures of columns along dates, or along another ordered label."""

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vinelang.display.style import COLOURS, INK, compact_ticks, labels, log_scale, panels, side_legend, titled

_MOST_LINES = 24
_MOST_PANELS = 8
_MOST_POINTS = 4_000
_BANDS = {"all": (0, 100), "middle 90%": (5, 95), "middle half": (25, 75)}


def lines(figure: Figure, frame: pd.DataFrame, title: str, subtitle: str) -> None:
    """A few columns of unlike size get a panel each."""
    low, high = pd.Series(frame.to_numpy(float).ravel()).quantile([0.05, 0.95])
    is_wide = frame.min(axis=None) > 0 and high > 20 * low
    sizes = frame.abs().mean()
    if frame.shape[1] <= _MOST_PANELS and sizes.max() > 30 * sizes[sizes > 0].min():
        _line_panels(figure, frame, title, subtitle)
        return
    axes = titled(figure, title, subtitle)
    _draw_columns(axes, frame)
    if is_wide:
        log_scale(axes, "y")
        axes.set_ylabel("log scale")


def _line_panels(figure: Figure, frame: pd.DataFrame, title: str, subtitle: str) -> None:
    grid = panels(figure, frame.columns, title, subtitle, across=1 if frame.shape[1] <= 3 else 2, sharex=True)
    for axes, (_, column) in zip(grid, frame.items(), strict=False):
        _draw_line(axes, column)
        compact_ticks(axes.yaxis)
        _label_steps(axes, frame.index)


def growth(figure: Figure, log_returns: pd.DataFrame, subtitle: str) -> None:
    axes = titled(figure, "Growth of 1, from each first return", subtitle)
    wealth = np.exp(log_returns.cumsum())
    _draw_columns(axes, wealth.where((wealth > 0) & np.isfinite(wealth)))
    log_scale(axes, "y")
    axes.set_ylabel("wealth (log scale)")


def _draw_columns(axes: Axes, frame: pd.DataFrame) -> None:
    if frame.shape[1] > _MOST_LINES:
        _draw_bands(axes, frame)
    else:
        for _, column in frame.items():
            _draw_line(axes, column)
        side_legend(axes, list(frame.columns))
    _label_steps(axes, frame.index)


def _draw_line(axes: Axes, column: pd.Series) -> None:
    known = column.dropna()
    if len(column) > _MOST_POINTS:
        # The lowest and highest of each stretch look the same as all of it, and no spike is lost.
        stretches = known.reset_index(drop=True).groupby(np.arange(len(known)) * (_MOST_POINTS // 2) // len(known))
        column = known.iloc[np.union1d(stretches.idxmin(), stretches.idxmax()).astype(int)]
    marker = "o" if len(known) <= 40 else ""
    axes.plot(column.index, column.to_numpy(float), linewidth=1, marker=marker, markersize=3)


def _draw_bands(axes: Axes, frame: pd.DataFrame) -> None:
    """Too many columns to tell apart, as their spread at each step."""
    frame = frame.iloc[:: -(-len(frame) // _MOST_POINTS)].dropna(how="all")
    values = frame.to_numpy(float)
    for name, ends in _BANDS.items():
        low, high = np.nanpercentile(values, ends, axis=1).reshape(2, -1)
        axes.fill_between(frame.index, low, high, color=COLOURS[0], alpha=0.08 + ends[0] / 80, linewidth=0, label=name)
    axes.plot(frame.index, np.nanmedian(values, axis=1), color=INK, linewidth=1, label="median")
    axes.legend(title=f"of {frame.shape[1]:,} columns", loc="upper left", bbox_to_anchor=(1, 1))


def _label_steps(axes: Axes, steps: pd.Index) -> None:
    axes.margins(x=0.01)
    if steps.dtype.kind != "M" and steps.name and axes.xaxis.get_tick_params()["labelbottom"]:
        axes.set_xlabel(labels([steps.name])[0])
    if steps.dtype.kind == "i":
        axes.xaxis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
