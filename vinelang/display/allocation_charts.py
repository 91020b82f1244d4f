"""Pictures of portfolios: where the weight and the risk sit, and the efficient frontier."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colors, ticker
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from vinelang.display.point_names import name_points
from vinelang.display.style import COLOURS, FAINT, GREY, MUTED, heading, labels, titled

_MOST_BARS = 30
_MOST_NAMED_POINTS = 30
_MOST_PANELS = 8
_MOST_STEPS = 600
# The house colours, and then a pale shade of each.
_BANDS = (*COLOURS, *(colors.to_hex(0.55 + 0.45 * np.array(colors.to_rgb(each))) for each in COLOURS))


def risk_shares(figure: Figure, weights: pd.Series, shares: pd.Series, subtitle: str) -> None:
    """Each asset's share of the risk, beside its share of the money."""
    shown = shares.loc[shares.fillna(0).abs().nlargest(_MOST_BARS).index].sort_values()
    title = "Risk contributions" + f" (the {len(shown)} largest of {len(shares)})" * (len(shown) < len(shares))
    figure.set_figheight(max(2.0, 0.6 + 0.27 * len(shown)))
    axes = titled(figure, title, subtitle)
    places = np.arange(len(shown))
    drawn = axes.barh(places + 0.17, shown.to_numpy(), 0.46, label="share of variance")
    axes.barh(places - 0.23, weights[shown.index].to_numpy(), 0.3, color=GREY, label="weight")
    axes.bar_label(drawn, fmt="{:.1%}", padding=3, fontsize=8, color=MUTED)
    axes.set_yticks(places, labels(shown.index))
    axes.grid(axis="y", visible=False)
    axes.margins(x=0.08, y=0.01)
    axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def frontier(figure: Figure, curve: pd.DataFrame, assets: pd.DataFrame, risk: str, subtitle: str) -> None:
    """`curve` holds the mean, the risk over all rows and the risk in the model; `assets` a mean and a risk each."""
    figure.set_figheight(5.6)
    axes = titled(figure, "Efficient frontier", subtitle)
    mean, over_all_rows, in_model = curve.to_numpy().T
    axes.plot(over_all_rows, mean, marker="o", markersize=3, label="frontier, risk over all rows")
    axes.plot(in_model, mean, linestyle="--", label="the same portfolios, risk in the model")
    is_few = len(assets) <= _MOST_NAMED_POINTS
    axes.scatter(assets["risk"], assets["mean"], s=14 if is_few else 5, color=MUTED, alpha=0.7, label="single assets")
    axes.set(xlabel=f"yearly {risk}", ylabel="yearly expected return")
    axes.set_xlim(left=0)
    if is_few:
        name_points(axes, assets.index, assets["risk"], assets["mean"])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(ticker.PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=3)


def stacked_weights(figure: Figure, books: Mapping[str, pd.DataFrame], title: str, subtitle: str) -> None:
    """A panel for each book, whose rows are dates or mean returns. Short positions hang below zero."""
    shown = dict(list(books.items())[:_MOST_PANELS])
    sizes = pd.concat([book.abs().mean() for book in shown.values()], axis="columns").sum(axis="columns")
    named = list(sizes[sizes > 0].nlargest(len(_BANDS)).index)
    figure.set_figheight(max(4.7, 0.4 + 1.6 * len(shown)))
    heading(figure, title + f" (the first {len(shown)} of {len(books)})" * (len(shown) < len(books)), subtitle)
    panels = figure.subplots(len(shown), sharex=True, squeeze=False)[:, 0]
    for axes, (label, book) in zip(panels, shown.items(), strict=True):
        by_mean = book.index.dtype.kind == "f"
        book = book.iloc[:: -(-len(book) // _MOST_STEPS)]
        for side in (book.clip(lower=0), book.clip(upper=0))[: 1 + (book < 0).any(axis=None)]:
            bands = [*side[named].to_numpy().T, side.drop(columns=named).sum(axis="columns").to_numpy()]
            palette = [*_BANDS[: len(named)], FAINT]
            step: Any = None if by_mean else "post"
            axes.stackplot(book.index, bands, colors=palette, linewidth=0, step=step, rasterized=len(book) > 100)
        axes.margins(0)
        axes.grid(visible=False)
        axes.set_title(labels([label], 80)[0])
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
        if by_mean:
            axes.set_xlabel("yearly expected return")
            axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))
    patches, names = [Patch(color=colour) for colour in _BANDS[: len(named)]], labels(named)
    if others := np.count_nonzero(sizes) - len(named):
        patches, names = [*patches, Patch(color=FAINT)], [*names, f"{others} more"]
    figure.legend(patches[::-1], names[::-1], loc="outside right center")
