"""Pictures of risk models: the vine's trees, correlations, distances, and a study's box plots."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vinelang.display.style import COLOURS, INK, MUTED, NEGATIVE, POSITIVE, heading, labels, titled
from vinelang.errors import day

_MOST_TICK_LABELS = 60
_MOST_ANNOTATED_CELLS = 12
_MOST_COLUMNS_FOR_HIGHER_TREES = 25


def heat_map(figure: Figure, correlation: pd.DataFrame, title: str, subtitle: str) -> None:
    figure.set_size_inches(9, 8)
    axes = titled(figure, title, subtitle)
    values, count = correlation.to_numpy(), len(correlation)
    image = axes.imshow(values, cmap="RdBu", vmin=-1, vmax=1, interpolation="nearest")
    figure.colorbar(image, shrink=0.6).outline.set_visible(False)
    ticks = range(0, count, -(-count // _MOST_TICK_LABELS))
    names = labels(correlation.index[ticks])
    size = 9 if count <= 30 else 6
    axes.set_xticks(ticks, names, rotation=90, fontsize=size)
    axes.set_yticks(ticks, names, fontsize=size)
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    if count <= _MOST_ANNOTATED_CELLS:
        for (row, column), value in np.ndenumerate(values):
            axes.text(column, row, f"{value:.2f}", ha="center", va="center", color="white" if abs(value) > 0.6 else INK)


def distance_chart(figure: Figure, distances: pd.Series, cutoff: float, title: str, subtitle: str) -> None:
    axes = titled(figure, title, subtitle)
    for shown, colour, marker, name in (
        (distances[distances <= cutoff], COLOURS[0], ".", "within the cutoff"),
        (distances[distances > cutoff], COLOURS[1], "x", "outlier"),
    ):
        axes.plot(shown.index, shown.to_numpy(), marker, color=colour, markersize=4, linestyle="", label=name)
    axes.axhline(cutoff, color=MUTED, linestyle="--", linewidth=1, label=f"cutoff {cutoff:.2f}")
    for label, distance in distances[distances > cutoff].nlargest(3).items():
        text = day(label)
        axes.annotate(text, (label, distance), xytext=(5, -3), textcoords="offset points", fontsize=8, color=MUTED)
    axes.set_ylim(bottom=0)
    axes.set_ylabel("robust distance")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)


def box_plots(figure: Figure, runs: pd.DataFrame, measures: Sequence[str], title: str) -> None:
    """A panel per measure, and in it a box per model."""
    models = list(runs["model"].unique())
    figure.set_size_inches(11, max(3.0, 1.4 + 0.45 * len(models)))
    heading(figure, title)
    for axes, measure in zip(figure.subplots(1, len(measures), sharey=True), measures, strict=True):
        values = [runs.loc[runs["model"] == model, measure].dropna().to_numpy() for model in models]
        axes.boxplot(
            values,
            orientation="horizontal",
            widths=0.55,
            patch_artist=True,
            boxprops={"facecolor": "#CFE5F3", "edgecolor": COLOURS[0]},
            medianprops={"color": COLOURS[1], "linewidth": 2},
            flierprops={"markersize": 3, "markeredgecolor": MUTED},
        )
        positive = runs.loc[runs[measure] > 1e-5, measure]
        if len(positive) and positive.max() > 30 * positive.min():
            axes.set_xscale("log")
            axes.set_xlim(positive.min() / 1.5, positive.max() * 1.5)
            axes.xaxis.set_major_formatter("{x:g}")
        axes.set_yticks(range(1, len(models) + 1), labels(models))
        axes.set_ylim(len(models) + 0.6, 0.4)
        axes.set_title(measure, fontsize=10)
        axes.grid(axis="y", visible=False)


def vine_trees(figure: Figure, edges: Sequence[Any], names: Sequence[str], title: str, subtitle: str) -> None:
    """The first trees. An edge is (tree, first, second, given, partial); a node is an edge of the tree before."""
    names = labels(names)
    highest = max((edge.tree for edge in edges), default=1)
    count = min(highest, 4 if len(names) <= 8 else 2 if len(names) <= _MOST_COLUMNS_FOR_HIGHER_TREES else 1)
    side = float(np.clip(0.8 * len(names) ** 0.5 + 3, 5, 18))
    rows, columns = -(-count // 2), min(count, 2)
    figure.set_size_inches(max(9, side * columns), side * rows)
    heading(figure, title)
    figure.supxlabel(f"{labels([subtitle])[0]}. Dashed red edges are negative.", fontsize=9, color=MUTED)
    node_names = {frozenset([column]): name for column, name in enumerate(names)}
    for tree in range(1, count + 1):
        axes = figure.add_subplot(rows, columns, tree)
        axes.set_title(f"Tree {tree}", fontsize=10)
        own = [edge for edge in edges if edge.tree == tree]
        links = [(frozenset([e.first, *e.given]), frozenset([e.second, *e.given]), e.partial) for e in own]
        _draw_tree(axes, node_names, links)
        node_names = {
            frozenset([e.first, e.second, *e.given]): f"{names[e.first]},{names[e.second]}"
            + ("|" + ",".join(names[each] for each in e.given) if e.given else "")
            for e in own
        }


def _draw_tree(axes: Axes, names: dict[Any, str], links: list[tuple[Any, Any, float]]) -> None:
    import networkx as nx

    graph = nx.Graph()
    graph.add_nodes_from(names)
    graph.add_edges_from((first, second) for first, second, _ in links)
    place = nx.kamada_kawai_layout(graph, pos=_radial(graph)) if len(names) > 2 else _radial(graph)
    small = len(names) <= 40
    box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": "none"}
    for first, second, partial in links:
        ends = np.array([place[first], place[second]])
        style = POSITIVE if partial >= 0 else NEGATIVE
        axes.plot(*ends.T, linewidth=0.5 + 3 * abs(partial), **style)
        if small:
            x, y = ends.mean(axis=0)
            axes.text(x, y, f"{partial:.2f}", fontsize=6, color=MUTED, ha="center", va="center", bbox=box)
    box = {**box, "facecolor": "#EAF3F9"}
    for node, name in names.items():
        x, y = place[node]
        axes.text(x, y, name, fontsize=8 if small else 5, ha="center", va="center", bbox=box)
    axes.margins(0.08)
    axes.set_axis_off()


def _radial(tree: Any) -> dict[Any, Any]:
    """A start without crossings: each subtree gets its own wedge around the centre."""
    import networkx as nx

    root = nx.center(tree)[0]
    depth = nx.shortest_path_length(tree, root)
    angle: dict[Any, float] = {}
    leaves, step = 0, 2 * np.pi / max(1, sum(degree == 1 for _, degree in tree.degree))
    for node in nx.dfs_postorder_nodes(tree, root):
        below = [angle[other] for other in tree[node] if other in angle]
        angle[node] = float(np.mean(below)) if below else step * leaves
        leaves += not below
    return {node: depth[node] * np.array([np.cos(at), np.sin(at)]) for node, at in angle.items()}
