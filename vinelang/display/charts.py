"""Pictures of series and of weights."""

from collections.abc import Callable

import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vinelang.display.style import COLOURS, MUTED, labels, log_scale, short_number, side_legend, titled

_MOST_LEGEND_ENTRIES = 26
_MOST_BARS = 30


def wealth(figure: Figure, paths: pd.DataFrame, benchmark: pd.Series | None, subtitle: str) -> None:
    """On a log scale, where equal slopes are equal returns."""
    axes = titled(figure, "Growth of 1", subtitle)
    _paths(axes, paths, benchmark, lambda path: f"{path.iloc[-1]:.2f}")
    log_scale(axes, "y")
    axes.set_ylabel("wealth (log scale)")


def drawdown(figure: Figure, paths: pd.DataFrame, benchmark: pd.Series | None, subtitle: str) -> None:
    """How far each path of wealth stands below its peak so far. The legend gives the deepest fall."""
    axes = titled(figure, "Drawdown", subtitle)
    index = None if benchmark is None else benchmark / benchmark.cummax() - 1
    _paths(axes, paths / paths.cummax() - 1, index, lambda path: f"{path.min():.1%}")
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.set_ylabel("below the peak")


def _paths(axes: Axes, paths: pd.DataFrame, benchmark: pd.Series | None, note: Callable[[pd.Series], str]) -> None:
    axes.plot(paths.index, paths.to_numpy(), linewidth=1.5 if paths.shape[1] <= 4 else 1)
    named = dict(paths.items())
    if benchmark is not None:
        axes.plot(benchmark.index, benchmark.to_numpy(), color=MUTED, linestyle="--", linewidth=1.2)
        named[benchmark.name] = benchmark
    axes.margins(x=0.005)
    if len(named) <= _MOST_LEGEND_ENTRIES:
        side_legend(axes, named, [f"  {note(path)}" for path in named.values()])


def bars(figure: Figure, values: pd.Series, title: str, subtitle: str, *, percent: bool = False) -> None:
    """The largest values, biggest on top."""
    shown = values.iloc[values.abs().reset_index(drop=True).nlargest(_MOST_BARS).index[::-1]].sort_values(kind="stable")
    if len(shown) < len(values):
        title += f" (the {len(shown)} largest of {len(values):,})"
    figure.set_figheight(max(1.6, 0.6 + 0.21 * len(shown)))
    axes = titled(figure, title, subtitle)
    colours = [COLOURS[int(value < 0)] for value in shown]
    drawn = axes.barh(range(len(shown)), shown.to_numpy(), color=colours, tick_label=labels(shown.index))
    axes.bar_label(drawn, fmt="{:.1%}" if percent else short_number, padding=3, fontsize=8, color=MUTED)
    axes.grid(axis="y", visible=False)
    axes.margins(x=0.08, y=0.01)
    if percent:
        axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
