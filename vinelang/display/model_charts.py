"""Pictures of what one model has learned."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vinelang.display.style import COLOURS, FAINT, MUTED, labels, titled
from vinelang.display.validation_charts import GUIDE, side_legend

_MOST_PATHS = 16
_MOST_TICKS = 12
_MOST_MARKED_ROWS = 20


def _log_scale(axes: Axes) -> None:
    """With plain numbers, since the house style reads no TeX."""
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(ticker.NullFormatter())


def tuning_curve(figure: Figure, tuning: pd.DataFrame, title: str, subtitle: str) -> None:
    """Zhu (2014), Figures 4.4.1 and 4.5.2."""
    axes = titled(figure, title, subtitle)
    *settings, loss = tuning.columns[: tuning.columns.get_loc("sd")]
    places = tuning[settings[0]].to_numpy()
    if len(settings) > 1 or places.dtype.kind == "O":
        places = np.arange(len(tuning))
        ticks = np.array(labels(tuning[settings].astype(str).agg(", ".join, axis="columns")))
        shown = places[:: -(-len(places) // _MOST_TICKS)]
        axes.set_xticks(shown, ticks[shown])
    elif 0 < 50 * places.min() < places.max():
        _log_scale(axes)
    axes.plot(places, tuning[loss], marker="o", markersize=3)
    band = axes.axhspan(tuning[loss].min(), tuning["limit"].iloc[0], color=COLOURS[0], alpha=0.12, linewidth=0)
    chosen = tuning["chosen"].to_numpy()
    mark = axes.scatter(
        places[chosen], tuning[loss][chosen], s=90, facecolors="none", edgecolors=COLOURS[1], linewidths=2
    )
    axes.set(xlabel=", ".join(settings), ylabel=f"cross-validated {loss.replace('_', ' ')}")
    names = ["as good as the best, within its band", "the simplest such setting"]
    figure.legend([band, mark], names, loc="outside lower center", ncols=2, fontsize=9)


def lasso_path(figure: Figure, path: pd.DataFrame, chosen: float, title: str, subtitle: str) -> None:
    axes = titled(figure, title, subtitle)
    path = path[path.index > 0]
    ranked = path[(path > 0).sum().sort_values(ascending=False, kind="stable").index]
    axes.plot(ranked.index, ranked.to_numpy())
    for line in axes.get_lines()[_MOST_PATHS:]:
        line.set(color=FAINT, linestyle="-", zorder=1)
    if chosen > 0:
        axes.axvline(chosen, **GUIDE)
    _log_scale(axes)
    axes.set(xlabel="lambda (dotted: the model's)", ylabel="standard deviation of the term, in log odds")
    side_legend(axes, list(ranked.columns[:_MOST_PATHS]))


def parent_tree(figure: Figure, terms: Sequence[str], edges: pd.DataFrame, title: str, subtitle: str) -> None:
    """As an outline: a line for each term, indented under the term that it depends on."""
    children = edges.groupby("parent", sort=False)["child"].agg(list).to_dict()
    strengths = dict(zip(edges["child"], edges["information"], strict=True))
    roots = sorted((term for term in terms if term not in strengths), key=lambda term: term not in children)
    figure.set_figheight(min(max(3.0, 1.3 + 0.28 * len(terms)), 60))
    axes = titled(figure, title, subtitle)
    waiting, line, deepest = [(root, 0, 0) for root in reversed(roots)], 0, 0
    while waiting:
        term, depth, parent_line = waiting.pop()
        if depth:
            width = 0.6 + 2.4 * strengths[term] / (max(strengths.values()) or 1)
            corners = [depth - 1, depth - 1, depth], [parent_line, line, line]
            axes.plot(*corners, color=MUTED, linestyle="-", linewidth=width, solid_joinstyle="miter")
        axes.scatter(depth, line, color=COLOURS[0], zorder=3)
        axes.annotate(labels([term])[0], (depth, line), (8, 0), textcoords="offset points", va="center")
        waiting += [(child, depth + 1, line) for child in reversed(children.get(term, []))]
        line, deepest = line + 1, max(deepest, depth)
    axes.set(xlim=(-0.3, max(1.4 * deepest, deepest + 3, 8)), ylim=(line, -1))
    axes.set_axis_off()


def residual_chart(figure: Figure, rows: pd.DataFrame, title: str, subtitle: str) -> None:
    axes = titled(figure, title, subtitle)
    flagged, others = rows[rows["outlier"]], rows[~rows["outlier"]]
    axes.axhline(0, **GUIDE)
    axes.scatter(others["fitted"], others["residual"], s=12, alpha=0.7, linewidths=0, rasterized=len(rows) > 5000)
    axes.scatter(flagged["fitted"], flagged["residual"], s=24, color=COLOURS[1], marker="x", label="flagged rows")
    for row in flagged["residual"].abs().nlargest(_MOST_MARKED_ROWS).index:
        place = flagged.at[row, "fitted"], flagged.at[row, "residual"]
        axes.annotate(str(row), place, (5, 2), textcoords="offset points", fontsize=8, color=MUTED)
    axes.set(xlabel="fitted value", ylabel="residual")
    figure.legend(loc="outside lower center", fontsize=9)
