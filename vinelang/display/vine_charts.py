"""The picture of a vine: its first trees."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from vinelang.display.network_layout import tree_layout
from vinelang.display.style import MUTED, NEGATIVE, POSITIVE, heading, labels

_MOST_COLUMNS_FOR_HIGHER_TREES = 25
_MOST_NODES_FOR_FIGURES = 40
_LONGEST_SHORT_NAME = 8
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}


def vine_trees(figure: Figure, edges: Sequence[Any], names: Sequence[str], title: str, subtitle: str) -> None:
    """An edge is (tree, first, second, given, partial); a node is an edge of the tree before."""
    names = labels(names, 28)
    are_short = max(map(len, names)) <= _LONGEST_SHORT_NAME
    most = 4 if len(names) <= 8 and are_short else 2 if len(names) <= _MOST_COLUMNS_FOR_HIGHER_TREES else 1
    count = min(max((edge.tree for edge in edges), default=1), most)
    side = float(np.clip((0.75 if are_short else 1.1) * len(names) ** 0.5 + 2.5, 4.5, 15))
    rows, columns = -(-count // 2), min(count, 2)
    figure.set_size_inches(max(9, side * columns), side * rows * (0.55 if len(names) <= 6 else 0.9))
    heading(figure, title, f"{subtitle}. Dashed red edges are negative")
    nodes = {frozenset([column]): textwrap.fill(name, 14) for column, name in enumerate(names)}
    for tree in range(1, count + 1):
        axes = figure.add_subplot(rows, columns, tree)
        axes.set_title(f"Tree {tree}")
        own = [edge for edge in edges if edge.tree == tree]
        at = {node: position for position, node in enumerate(nodes)}
        ends = [(at[frozenset([e.first, *e.given])], at[frozenset([e.second, *e.given])]) for e in own]
        _draw_tree(axes, list(nodes.values()), ends, np.array([edge.partial for edge in own]))
        nodes = {
            frozenset([e.first, e.second, *e.given]): f"{names[e.first]},\n{names[e.second]}"
            + ("\n| " + ", ".join(names[each] for each in e.given) if e.given else "")
            for e in own
        }


def _draw_tree(axes: Axes, names: list[str], ends: list[tuple[int, int]], partials: Any) -> None:
    places = tree_layout(len(names), ends)
    lines = places[np.array(ends, int).reshape(-1, 2)]
    is_small = len(names) <= _MOST_NODES_FOR_FIGURES
    widths = (0.5 + 3 * np.abs(partials)) * (1 if is_small else 0.5)
    for style, own in ((POSITIVE, partials >= 0), (NEGATIVE, partials < 0)):
        axes.add_collection(LineCollection(list(lines[own]), linewidths=widths[own], **style))
    box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none"}
    for (x, y), partial in zip(lines.mean(axis=1), partials, strict=True) if is_small else ():
        axes.text(x, y, f"{partial:.2f}", fontsize=7, color=MUTED, bbox=box, **_CENTRED)
    size = 8 if is_small else 7 if len(names) <= 150 else 6
    for (x, y), name in zip(places, names, strict=True):
        axes.text(x, y, name, fontsize=size, bbox=box | {"facecolor": "#DCECF6"}, **_CENTRED)
    low, high = places.min(axis=0), places.max(axis=0)
    margin = np.where(high > low, high - low, 1) * (0.17 if len(names) <= 16 else 0.1 if is_small else 0.03)
    axes.set(xlim=(low[0] - margin[0], high[0] + margin[0]), ylim=(low[1] - margin[1], high[1] + margin[1]))
    axes.set_axis_off()
