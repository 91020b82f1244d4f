"""The picture of an experience table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from vinelang.display.style import COLOURS, GUIDE, MUTED, cell_text, labels, titled
from vinelang.errors import InputError

MAX_SEGMENTS = 2_000

_MOST_TICKS = 25
_INTERVALS = {"rate": ["low", "high"], "ae": ["ae_low", "ae_high"]}


def experience_chart(
    figure: Figure, table: pd.DataFrame, keys: Sequence[str], measure: str, title: str, subtitle: str
) -> None:
    """A key runs along the bottom: the first, unless the others would need too many colours."""
    if _names(table, keys[1:]).nunique() > len(COLOURS):
        keys = sorted(keys, key=lambda key: -table[key].nunique())
        # Bins have no order but that of the rows, so the colour that has most of them comes first.
        others = _names(table, keys[1:])
        table = table.iloc[np.argsort(-others.map(others.value_counts()).to_numpy(), kind="stable")]
        if table[keys[0]].dtype.kind != "O":
            table = table.sort_values(keys[0], kind="stable")
    places, ticks = pd.factorize(_names(table, keys[:1]))
    series, names = pd.factorize(_names(table, keys[1:]))
    if len(names) > len(COLOURS) or len(table) > MAX_SEGMENTS:
        message = f"a picture holds {MAX_SEGMENTS:,} segments in {len(COLOURS)} colours"
        hint = "group numbers with `bins`, or use fewer terms"
        raise InputError(f"{message}, and this has {len(table):,} in {len(names):,}", hint)
    axes = titled(figure, title, subtitle)
    places = places + (series - (len(names) - 1) / 2) * 0.6 / len(names)
    marks: list[Any] = []
    texts = labels(names) if len(keys) > 1 else ["actual"]
    for number, colour in enumerate(COLOURS[: len(names)]):
        own, at = table[series == number], places[series == number]
        reach = np.abs(own[_INTERVALS[measure]].to_numpy().T - own[measure].to_numpy())
        marks.append(axes.errorbar(at, own[measure], reach, fmt="o", color=colour, markersize=4, linewidth=1.2))
    if measure == "ae":
        axes.axhline(1, **GUIDE | {"linewidth": 1.5})
    elif "expected_rate" in table:
        half = 0.3 / len(names)
        marks.append(axes.hlines(table["expected_rate"], places - half, places + half, color=MUTED, linewidth=2))
        texts = [*texts, "expected"]
    shown = np.arange(len(ticks))[:: -(-len(ticks) // _MOST_TICKS)]
    words = labels(ticks[shown])
    is_crowded = len(words) * max(map(len, words)) > 80
    axes.set_xticks(shown, words, rotation=35 * is_crowded, ha="right" if is_crowded else "center")
    axes.set(xlim=(-0.6, len(ticks) - 0.4), xlabel="".join(labels(keys[:1])))
    axes.set_ylabel("rate" if measure == "rate" else "actual over expected")
    # A thin segment's interval may be so long that it would flatten all the others.
    highs = table[_INTERVALS[measure][1]]
    needed = table[[name for name in (measure, f"expected_{measure}") if name in table]].max(axis=None)
    top = np.fmax(np.fmin(highs.max(), np.fmax(2 * highs.median(), 1.2 * needed)), measure == "ae")
    axes.set_ylim(0, 1.05 * top if top > 0 else 1)
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.grid(axis="x", visible=False)
    if len(marks) > 1:
        heading = ", ".join(labels(keys[1:]))
        axes.legend(marks, texts, title=heading, loc="upper left", bbox_to_anchor=(1, 1))


def _names(table: pd.DataFrame, keys: Sequence[str]) -> pd.Series:
    if not keys:
        return pd.Series("all", table.index)
    rows = table[list(keys)].itertuples(index=False)
    return pd.Series([cell_text(row) for row in rows])
