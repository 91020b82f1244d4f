"""Pictures about networks: the path of rho, and how well a study's models find the true edges."""

import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vinelang.display.style import COLOURS, INK, MUTED, heading, labels, log_scale, titled

_NAMED_TRACES = 6


def path_chart(
    figure: Figure, traces: pd.DataFrame, figures: pd.DataFrame, chosen: float, title: str, subtitle: str
) -> None:
    """Both frames have a row per rho. `traces` has a column per pair, the strongest first."""
    figure.set_size_inches(11, 5.2)
    heading(figure, title, subtitle)
    panels = figure.subplot_mosaic([["traces", name] for name in figures], width_ratios=(3, 2), sharex=True)
    axes = panels["traces"]
    axes.plot(traces.index, traces.to_numpy()[:, _NAMED_TRACES:], "-", color=MUTED, linewidth=0.5, alpha=0.4)
    named = traces.iloc[:, :_NAMED_TRACES]
    lines = [axes.plot(trace, "-", color=colour)[0] for (_, trace), colour in zip(named.items(), COLOURS, strict=False)]
    figure.legend(lines, labels(named.columns, 50), loc="outside lower center", ncols=3)
    axes.set_title(f"Partial correlations of the strongest pairs; rho = {chosen:.3g} is marked")
    for name, values in figures.items():
        panels[name].plot(values.index, values.to_numpy(), marker=".")
        panels[name].set_title(str(name))
    for axes in panels.values():
        if chosen > 0:
            axes.axvline(chosen, color=INK, linestyle=":", linewidth=1.2)
        log_scale(axes, "x")
    for name in ("traces", figures.columns[-1]):
        panels[name].set_xlabel("rho")


def roc_chart(figure: Figure, curves: pd.DataFrame, areas: pd.Series, subtitle: str) -> None:
    """`curves` has a row per false positive rate. Its columns, like the labels of `areas`, are (n, model)."""
    sizes = curves.columns.unique(0)
    columns = min(len(sizes), 3)
    rows = -(-len(sizes) // columns)
    figure.set_size_inches(max(7.5, 4.2 * columns), 6 if len(sizes) == 1 else 4 * rows)
    heading(figure, "ROC curves: finding the true edges", subtitle)
    for at, size in enumerate(sizes, 1):
        axes = figure.add_subplot(rows, columns, at)
        lines = axes.plot([0, *curves.index], [[0] * curves[size].shape[1], *curves[size].to_numpy()])
        axes.plot([0, 1], [0, 1], color=MUTED, linestyle=":", linewidth=1)
        names = [f"{labels([model])[0]}: AUC {areas[size, model]:.3f}" for model in curves[size]]
        axes.legend(lines, names, loc="lower right", fontsize=8)
        axes.set(xlim=(-0.01, 1), ylim=(0, 1.01), xlabel="false positive rate", ylabel="true positive rate")
        axes.set_title(f"{size:,} rows")


def auc_chart(figure: Figure, runs: pd.DataFrame, subtitle: str) -> None:
    """`runs` has the columns model, n and auc."""
    axes: Axes = titled(figure, "Area under the ROC curve, by sample size", f"{subtitle}; medians and quartiles")
    by_model, lines = runs.groupby("model", sort=False), []
    for _, own in by_model:
        quartiles = own.groupby("n")["auc"].quantile([0.25, 0.5, 0.75]).unstack()
        lines += axes.plot(quartiles.index, quartiles[0.5], marker="o")
        axes.fill_between(quartiles.index, quartiles[0.25], quartiles[0.75], color=lines[-1].get_color(), alpha=0.12)
    axes.set_xscale("log")
    axes.set_xticks(sizes := sorted(runs["n"].unique()), [f"{size:,}" for size in sizes])
    axes.xaxis.set_minor_locator(ticker.NullLocator())
    axes.set(xlabel="rows", ylabel="AUC")
    axes.legend(lines, labels(runs["model"].unique()), loc="lower right", fontsize=9)
