"""The picture of a network."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from vinelang.display.network_layout import Floats, layout
from vinelang.display.style import COLOURS, INK, MUTED, NEGATIVE, POSITIVE, labels, titled

_MOST_EDGES = 2500
_MOST_NAMES = 700
_PALETTE = (*COLOURS, "#F0E442", "#00CED1", "#B2182B", "#A6D854")
_UNKNOWN = "#BBBBBB"


def draw_network(figure: Figure, links: pd.DataFrame, groups: pd.Series | None, title: str, subtitle: str) -> None:
    """`links` is symmetric and zero off the edges. Without `groups`, the colours are clusters of the graph itself."""
    values, p = links.to_numpy(), len(links)
    side = float(np.clip(5 + 0.5 * p**0.5, 7, 16))
    font = 9 if p <= 40 else 7 if p <= 150 else 5.5
    # Short names go inside their nodes. Lengths are in points.
    names = labels(links.index)
    inside = max(map(len, names)) <= 6
    diameter = font * (2.9 if p > 40 or max(map(len, names)) <= 4 else 4.3) if inside else 1.8 * font
    diameter = diameter if p <= _MOST_NAMES else 7
    spacing = min((1.25 if inside and p > 40 else 1.7 if inside else 3.4) * diameter / (64 * side), 0.75 / p**0.5)
    places = layout(values, spacing)
    width, height = np.ptp(places, axis=0) + 3 * spacing
    figure.set_size_inches(side + 2.5, 0.4 + side * float(np.clip(height / width, 0.45, 1.2)))
    axes = titled(figure, title, subtitle)
    key = _draw_edges(axes, values, places)
    colours, entries = _node_colours(axes, values, groups)
    pale = [0.45 + 0.55 * np.array(to_rgb(colour)) for colour in colours]
    axes.scatter(places[:, 0], places[:, 1], s=diameter**2, c=pale, edgecolors=colours, linewidths=0.9, zorder=2)
    below: dict[str, Any] = {"va": "top", "bbox": {"facecolor": "white", "edgecolor": "none", "alpha": 0.75, "pad": 1}}
    for name, place in zip(names, places, strict=True) if p <= _MOST_NAMES else ():
        offset, style = ((0, 0), {"va": "center_baseline"}) if inside else ((0, -0.7 * diameter), below)
        axes.annotate(
            name,
            place,
            offset,
            textcoords="offset points",
            ha="center",
            fontsize=font,
            color=INK,
            in_layout=False,
            **style,
        )
    axes.legend(handles=[*key, *entries], loc="upper left", bbox_to_anchor=(1, 1), fontsize=9 if p <= 150 else 12)
    low, high = places.min(0) - spacing, places.max(0) + spacing
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    axes.set_axis_off()


def _draw_edges(axes: Axes, links: Floats, places: Floats) -> list[Line2D]:
    """Draws the strongest edges, and returns their key."""
    first, second = np.nonzero(np.triu(links))
    if not (count := len(first)):
        return []
    shown = np.argsort(np.abs(links[first, second]), kind="stable")[-_MOST_EDGES:]
    first, second = first[shown], second[shown]
    values = links[first, second]
    largest = np.abs(values).max()
    strength = np.abs(values) / largest
    # Slightly bent, so that an edge does not run through the nodes between its ends.
    along = np.linspace(0, 1, 13)[:, None]
    start, chord = places[first, None], (places[second] - places[first])[:, None]
    arcs = start + along * chord + 0.4 * along * (1 - along) * chord[..., ::-1] * [-1, 1]
    widest, faintest = (6, 0.22) if count <= 500 else (4.5, 0.16)
    key = []
    for name, style, own in (("positive", POSITIVE, values > 0), ("negative", NEGATIVE, values < 0)):
        if own.any():
            widths, alphas = 0.25 + widest * strength[own], np.minimum(0.9, faintest + 1.5 * strength[own])
            axes.add_collection(LineCollection(list(arcs[own]), linewidths=widths, alpha=alphas, zorder=1, **style))
            key.append(Line2D([], [], linewidth=2, label=name, **style))
    key.append(Line2D([], [], linewidth=0.25 + widest, color=MUTED, label=f"strength {largest:.2f}"))
    if count > _MOST_EDGES:
        key.append(Line2D([], [], linestyle="", label=f"the {_MOST_EDGES:,} strongest\nedges are drawn"))
    return key


def _node_colours(axes: Axes, links: Floats, groups: pd.Series | None) -> tuple[list[Any], list[Line2D]]:
    if groups is None:
        groups = _clusters(links)
    elif groups.dtype.kind in "if" and groups.nunique() > len(_PALETTE) // 2:
        scale = ScalarMappable(Normalize(groups.min(), groups.max()), colormaps["viridis"].with_extremes(bad=_UNKNOWN))
        axes.figure.colorbar(scale, ax=axes, location="bottom", shrink=0.3, label=labels([groups.name])[0])
        return list(scale.to_rgba(groups.to_numpy(float))), []
    commonest = groups.value_counts(sort=False).nlargest(len(_PALETTE)).index
    colour_of = dict(zip(sorted(commonest, key=str), _PALETTE, strict=False))
    colours = [colour_of.get(group, _UNKNOWN) for group in groups]
    entries = [*colour_of.items(), *([("other", _UNKNOWN)] if colour_of and _UNKNOWN in colours else [])]
    return colours, [
        Line2D([], [], linestyle="", marker="o", markersize=9, color=colour, label=f" {labels([group])[0]}")
        for group, colour in entries
    ]


def _clusters(links: Floats) -> pd.Series:
    """Communities of the positive edges, the largest first."""
    import networkx as nx

    found = nx.community.louvain_communities(nx.from_numpy_array(np.maximum(links, 0)), seed=0) if links.max() else []
    largest = sorted((members for members in found if len(members) > 1), key=lambda members: -len(members))
    name_of = {
        node: f"cluster {at:0{len(str(len(largest)))}}" for at, members in enumerate(largest, 1) for node in members
    }
    return pd.Series([name_of.get(node) for node in range(len(links))], dtype=object)
