"""Pictures of risk models: the vine's trees, correlations, distances, and a study's box plots."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from vinelang.display.point_names import name_points
from vinelang.display.style import COLOURS, INK, MOST_VECTOR_POINTS, MUTED, heading, labels, titled

_MOST_TICK_LABELS = 50
_MOST_ANNOTATED_CELLS = 12


def heat_map(figure: Figure, matrix: pd.DataFrame, title: str, subtitle: str) -> None:
    """Correlations are coloured from -1 to 1, and any other matrix by the size of its entries off the diagonal."""
    if len(matrix) > _MOST_TICK_LABELS:
        matrix = _clustered(matrix)
    values, count = matrix.to_numpy(float), len(matrix)
    is_annotated = count <= _MOST_ANNOTATED_CELLS
    figure.set_size_inches(9, min(7.5, 3.5 + 0.4 * count))
    axes = titled(figure, title, subtitle)
    reach = 1.0 if np.allclose(np.diag(values), 1) else _reach(values, is_annotated)
    image = axes.imshow(values, cmap="RdBu", vmin=-reach, vmax=reach, interpolation="none")
    extend = "both" if (np.abs(values) > 1.001 * reach).any() else "neither"
    figure.colorbar(image, axes.inset_axes((1.04, 0.2, 0.03, 0.6)), extend=extend).outline.set_visible(False)
    ticks = range(0, count, -(-count // _MOST_TICK_LABELS))
    names = labels(matrix.index[ticks], 24)
    size = 9 if count <= 30 else 7
    axes.set_xticks(ticks, names, rotation=90 * (count * max(map(len, names)) > 40), fontsize=size)
    axes.set_yticks(ticks, names, fontsize=size)
    if len(ticks) < count:
        axes.set_xlabel(f"{count:,} names, ordered so that like ones stand together; one in {ticks.step} is shown")
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    for (row, column), value in np.ndenumerate(values) if is_annotated else ():
        text, size = (f"{value:.2f}", 10) if reach == 1 else (f"{value:.3g}", 9 if count <= 6 else 6)
        colour = "white" if abs(value) > 0.6 * reach else INK
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=size, in_layout=False)


def _clustered(matrix: pd.DataFrame) -> pd.DataFrame:
    from scipy.cluster.hierarchy import leaves_list, linkage

    values = np.nan_to_num(matrix.to_numpy(float))
    scales = np.sqrt(np.abs(np.diag(values)))
    scales[scales == 0] = 1
    distances = 1 - np.abs(values / scales / scales[:, None]).clip(max=1)
    order = leaves_list(linkage(distances[np.triu_indices(len(values), 1)], "ward"))
    return matrix.iloc[order, order]


def _reach(values: Any, with_diagonal: bool) -> float:
    sizes = np.abs(values if with_diagonal else np.triu(values, 1) + np.tril(values, -1))
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return float(np.percentile(sizes, 100 if with_diagonal else 99)) if sizes.size else 1.0


def distance_chart(figure: Figure, distances: pd.Series, cutoff: float, title: str, subtitle: str) -> None:
    axes = titled(figure, title, subtitle)
    for shown, colour, marker, name in (
        (distances[distances <= cutoff], COLOURS[0], ".", "within the cutoff"),
        (distances[distances > cutoff], COLOURS[1], "x", "outlier"),
    ):
        is_dense = len(shown) > MOST_VECTOR_POINTS
        axes.plot(shown.index, shown.to_numpy(), marker, color=colour, markersize=4, label=name, rasterized=is_dense)
    axes.axhline(cutoff, color=MUTED, linestyle="--", linewidth=1, label=f"cutoff {cutoff:.2f}")
    axes.set_ylim(bottom=0)
    furthest = distances[distances > cutoff].nlargest(3)
    name_points(axes, furthest.index, furthest.index, furthest)
    axes.set(xlabel="row" * (distances.index.dtype.kind != "M"), ylabel="distance from the centre")
    figure.legend(loc="outside lower center", ncols=3)


def box_plots(figure: Figure, runs: pd.DataFrame, measures: Sequence[str], title: str, subtitle: str) -> None:
    """A panel per measure, and in it a box per model."""
    models = list(runs["model"].unique())
    figure.set_size_inches(11, max(2.2, 0.8 + 0.45 * len(models)))
    heading(figure, title, subtitle)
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
            axes.xaxis.set_major_locator(ticker.LogLocator(numticks=4))
        else:
            axes.locator_params("x", nbins=3)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(ticker.NullLocator())
        axes.tick_params("x", labelsize=8)
        axes.set_yticks(range(1, len(models) + 1), labels(models))
        axes.set_ylim(len(models) + 0.6, 0.4)
        axes.set_title(measure)
        axes.grid(axis="y", visible=False)
