"""Pictures of how well classifiers do."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vinelang.display.style import COLOURS, GUIDE, labels, side_legend, titled

if TYPE_CHECKING:
    from vinelang.learning.metrics import Scored


def _in_percent(axes: Axes, which: str) -> None:
    for axis in which:
        getattr(axes, f"{axis}axis").set_major_formatter(ticker.PercentFormatter(1))


def lift_chart(figure: Figure, models: Mapping[str, Scored], subtitle: str) -> None:
    axes = titled(figure, "Lift", subtitle)
    shares = np.linspace(0.02, 1, 99)
    for scored in models.values():
        axes.plot(shares, np.mean([each.lift(shares) for each in scored.gains], axis=0))
    axes.axhline(1, **GUIDE)
    axes.set(xlim=(0, 1), xlabel="share of the rows, from the most likely", ylabel="rate of events, over the base rate")
    _in_percent(axes, "x")
    side_legend(axes, list(models), [f"  {each.measures()['lift']:.2f} at 10%" for each in models.values()])


def roc_chart(figure: Figure, models: Mapping[str, Scored], subtitle: str) -> None:
    axes = titled(figure, "ROC curve", subtitle)
    alarms = np.linspace(0, 1, 501)
    for scored in models.values():
        found = np.mean([np.interp(alarms, each.others, each.events) for each in scored.gains], axis=0)
        axes.plot([0, *alarms], [0, *found])
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlabel="false alarms, as a share of the other rows", ylabel="events found")
    axes.margins(0.01)
    _in_percent(axes, "xy")
    side_legend(axes, list(models), [f"  AUC {each.measures()['auc']:.3f}" for each in models.values()])


def calibration_chart(figure: Figure, models: Mapping[str, Scored], subtitle: str) -> None:
    axes = titled(figure, "Calibration", subtitle)
    for scored in models.values():
        table = scored.calibration()
        axes.plot(table["predicted"], table["observed"], marker="o", markersize=4)
    reach = max(axes.get_xlim()[1], axes.get_ylim()[1])
    axes.plot([0, reach], [0, reach], **GUIDE)
    axes.set(xlim=(0, reach), ylim=(0, reach), xlabel="mean probability, by tenth of the rows", ylabel="observed rate")
    _in_percent(axes, "xy")
    side_legend(axes, list(models))


CURVES: Mapping[str, Callable[[Figure, Mapping[str, Scored], str], None]] = {
    "lift": lift_chart,
    "roc": roc_chart,
    "calibration": calibration_chart,
}


def error_bars(figure: Figure, summary: pd.DataFrame, subtitle: str) -> None:
    """Zhu (2014), Figures 4.5.3 and 4.5.4."""
    ranked = summary.fillna({"error_sd": 0}).sort_values("error", ascending=False, kind="stable")
    figure.set_figheight(max(2.2, 1.1 + 0.32 * len(ranked)))
    axes = titled(figure, "Error rate, and its deviation over the folds", subtitle)
    best = ranked.iloc[-1]
    band = axes.axvspan(best["error"], best["error"] + best["error_sd"], color=COLOURS[0], alpha=0.12, linewidth=0)
    base = axes.axvline(best["base_error"], **GUIDE)
    axes.errorbar(ranked["error"], range(len(ranked)), xerr=ranked["error_sd"], fmt="o", capsize=3)
    axes.set_yticks(range(len(ranked)), labels(ranked.index))
    axes.set_ylim(-0.6, len(ranked) - 0.4)
    axes.grid(axis="y", visible=False)
    _in_percent(axes, "x")
    names = ["within one deviation of the best", "always the commonest class"]
    figure.legend([band, base], names, loc="outside lower center", ncols=2)


def error_by_fold(figure: Figure, folds: pd.DataFrame, subtitle: str) -> None:
    axes = titled(figure, "Error rate by fold", subtitle)
    for _, own in folds.groupby("model", sort=False):
        axes.plot(own["fold"], own["error"], marker="o", markersize=4)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(10, integer=True, min_n_ticks=1))
    axes.set_xlabel("fold")
    _in_percent(axes, "y")
    side_legend(axes, list(folds["model"].unique()))
