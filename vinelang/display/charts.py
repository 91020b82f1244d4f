"""Pictures of series and of weights."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vinelang.display.style import COLOURS, MUTED, labels, titled

_MOST_LEGEND_ENTRIES = 24
_MOST_BARS = 40


def wealth(figure: Figure, paths: pd.DataFrame, benchmark: pd.Series | None, subtitle: str) -> None:
    """On a log scale, where equal slopes are equal returns."""
    axes = titled(figure, "Growth of 1", subtitle)
    _paths(axes, paths, benchmark, lambda path: f"{path.iloc[-1]:.2f}")
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    steps = (1, 1.5, 2, 3, 5, 7) if high < 100 * low else (1, 3)
    axes.yaxis.set_major_locator(ticker.LogLocator(subs=steps) if high > 4 * low else ticker.MaxNLocator(8))
    axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axes.yaxis.set_minor_locator(ticker.NullLocator())
    axes.set_ylabel("wealth (log scale)")


def drawdown(figure: Figure, paths: pd.DataFrame, benchmark: pd.Series | None, subtitle: str) -> None:
    """How far each path of wealth stands below its peak so far. The legend gives the deepest fall."""
    axes = titled(figure, "Drawdown", subtitle)
    index = None if benchmark is None else benchmark / benchmark.cummax() - 1
    _paths(axes, paths / paths.cummax() - 1, index, lambda path: f"{path.min():.1%}")
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.set_ylabel("below the peak")


def _paths(axes: Axes, paths: pd.DataFrame, benchmark: pd.Series | None, note: Callable[[pd.Series], str]) -> None:
    axes.plot(paths.index, paths.to_numpy())
    names = [f"{name}  {note(path)}" for name, path in paths.items()]
    if benchmark is not None:
        axes.plot(benchmark.index, benchmark.to_numpy(), color=MUTED, linestyle="--", linewidth=1.2)
        names.append(f"{benchmark.name}  {note(benchmark)}")
    _legend(axes, names)


def lines(figure: Figure, frame: pd.DataFrame, title: str, subtitle: str) -> None:
    axes = titled(figure, title, subtitle)
    dated = isinstance(frame.index, pd.DatetimeIndex)
    axes.plot(frame.index if dated else np.arange(1, len(frame) + 1), frame.to_numpy(float), linewidth=1)
    _legend(axes, list(frame.columns))


def bars(figure: Figure, values: pd.Series, title: str, subtitle: str, *, percent: bool = False) -> None:
    """The largest values, biggest on top."""
    shown = values.loc[values.abs().nlargest(_MOST_BARS).index].sort_values()
    if len(shown) < len(values):
        title += f" (the {len(shown)} largest of {len(values)})"
    figure.set_figheight(max(3.0, 1.3 + 0.22 * len(shown)))
    axes = titled(figure, title, subtitle)
    colours = [COLOURS[int(value < 0)] for value in shown]
    drawn = axes.barh(range(len(shown)), shown.to_numpy(), color=colours, tick_label=labels(shown.index))
    axes.bar_label(drawn, fmt="{:.1%}" if percent else "{:.4g}", padding=3, fontsize=8, color=MUTED)
    axes.grid(axis="y", visible=False)
    axes.margins(x=0.08, y=0.01)
    if percent:
        axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))


def _legend(axes: Axes, names: list[str]) -> None:
    axes.margins(x=0.005)
    if len(names) <= _MOST_LEGEND_ENTRIES:
        axes.legend(axes.get_lines(), labels(names), loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)
