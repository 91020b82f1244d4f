"""Pictures of what one model has learned."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from vinelang.display.point_names import name_points
from vinelang.display.style import (
    COLOURS,
    FAINT,
    GUIDE,
    MOST_VECTOR_POINTS,
    MUTED,
    labels,
    log_scale,
    side_legend,
    titled,
)

_MOST_PATHS = 16
_MOST_TICKS = 12
_MOST_MARKED_ROWS = 20
_MOST_TERMS = 30
_LARGEST_LOG_RATIO = 20
_INTERVALS = {
    "odds_ratio": ("odds_low", "odds_high"),
    "rate_ratio": ("ratio_low", "ratio_high"),
    "estimate": ("low", "high"),
}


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
    axes.plot(places, tuning[loss], marker="o", markersize=3)
    if 0 < 50 * places.min() < places.max():
        log_scale(axes, "x")
    band = axes.axhspan(tuning[loss].min(), tuning["limit"].iloc[0], color=COLOURS[0], alpha=0.12, linewidth=0)
    chosen = tuning["chosen"].to_numpy()
    mark = axes.scatter(
        places[chosen], tuning[loss][chosen], s=90, facecolors="none", edgecolors=COLOURS[1], linewidths=2
    )
    axes.set(xlabel=", ".join(settings), ylabel=f"cross-validated {loss.replace('_', ' ')}")
    names = ["as good as the best, within its band", "the simplest such setting"]
    figure.legend([band, mark], names, loc="outside lower center", ncols=2)


def lasso_path(figure: Figure, path: pd.DataFrame, chosen: float, title: str, subtitle: str) -> None:
    axes = titled(figure, title, subtitle)
    path = path[path.index > 0]
    ranked = path[(path > 0).sum().sort_values(ascending=False, kind="stable").index]
    axes.plot(ranked.index, ranked.to_numpy())
    for line in axes.get_lines()[_MOST_PATHS:]:
        line.set(color=FAINT, linestyle="-", zorder=1)
    if chosen > 0:
        axes.axvline(chosen, **GUIDE)
    log_scale(axes, "x")
    axes.set(xlabel="lambda (dotted: the model's)", ylabel="standard deviation of the term, in log odds")
    side_legend(axes, list(ranked.columns[:_MOST_PATHS]))


def parent_tree(figure: Figure, terms: Sequence[str], edges: pd.DataFrame, title: str, subtitle: str) -> None:
    """As an outline: a line for each term, indented under the term that it depends on."""
    children = edges.groupby("parent", sort=False)["child"].agg(list).to_dict()
    strengths = dict(zip(edges["child"], edges["information"], strict=True))
    roots = sorted((term for term in terms if term not in strengths), key=lambda term: term not in children)
    figure.set_figheight(min(max(2.0, 0.5 + 0.28 * len(terms)), 60))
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
    style: dict[str, Any] = {"linestyle": "", "rasterized": len(rows) > MOST_VECTOR_POINTS}
    axes.axhline(0, **GUIDE)
    axes.plot(others["fitted"], others["residual"], marker=".", markeredgewidth=0, markersize=8, alpha=0.7, **style)
    axes.set(xlabel="fitted value", ylabel="residual")
    if len(flagged):
        axes.plot(flagged["fitted"], flagged["residual"], marker="x", markersize=5, label="flagged rows", **style)
        furthest = flagged.loc[flagged["residual"].abs().nlargest(_MOST_MARKED_ROWS).index]
        name_points(axes, furthest.index, furthest["fitted"], furthest["residual"])
        figure.legend(loc="outside lower center")


def coefficient_chart(figure: Figure, table: pd.DataFrame, title: str, subtitle: str) -> None:
    """Each estimate with its interval if it has one; as a ratio if the model has those."""
    slopes = table[(table["term"] != "(Intercept)") & (table["estimate"] != 0)]
    table = slopes if len(slopes) else table
    measure = next(name for name in _INTERVALS if name in table)
    if measure != "estimate" and table["estimate"].abs().max() > _LARGEST_LOG_RATIO:
        reach = 1.96 * table.get("std_error", np.nan)
        measure, table = "estimate", table.assign(low=table["estimate"] - reach, high=table["estimate"] + reach)
    ends = _INTERVALS[measure]
    if len(table) > _MOST_TERMS:
        clearness = (table["estimate"] / table.get("std_error", 1)).abs().fillna(0)
        title += f" (the {_MOST_TERMS} strongest of {len(table):,})"
        table = table.loc[clearness.nlargest(_MOST_TERMS).index.sort_values()]
    figure.set_figheight(max(1.8, 0.8 + 0.22 * len(table)))
    axes = titled(figure, title, subtitle)
    is_ratio, places = measure != "estimate", np.arange(len(table))
    axes.axvline(int(is_ratio), **GUIDE)
    axes.plot(table[measure], places, "o", markersize=5)
    has_intervals = ends[0] in table and bool(table[ends[0]].notna().any())
    if has_intervals:
        low, high = (table[end] for end in ends)
        if is_ratio:  # a level with no events has an endless interval
            low, high = low.clip(lower=table[measure].min() / 30), high.clip(upper=table[measure].max() * 30)
        axes.hlines(places, low, high, color=COLOURS[0])
    if is_ratio:
        log_scale(axes, "x")
    axes.set_yticks(places, labels(table.filter(["class", "term"]).astype(str).agg(": ".join, axis="columns")))
    axes.set_ylim(len(table) - 0.4, -0.6)
    axes.set_xlabel(measure.replace("_", " ") + " (log scale)" * is_ratio + ", with its 95% interval" * has_intervals)
    axes.grid(axis="y", visible=False)
