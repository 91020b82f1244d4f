"""The house style, in which every picture is drawn."""

import textwrap
import threading
import warnings
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any, BinaryIO

import matplotlib
import numpy as np
import pandas as pd
from cycler import cycler
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from vinelang.display.long_names import shortened
from vinelang.errors import day, printable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6A3D9A", "#8C6D31")
INK, MUTED, FAINT = "#222222", "#6B6B6B", "#E4E4E4"
GREY = "#B5B5B5"
MOST_VECTOR_POINTS = 5_000  # more are drawn as pixels, or an SVG or PDF file would be huge

# The lines of links, told apart by style as well as by colour.
POSITIVE: dict[str, Any] = {"color": "#1B9E4B", "linestyle": "-"}
NEGATIVE: dict[str, Any] = {"color": "#D7301F", "linestyle": "--"}
GUIDE: dict[str, Any] = {"color": MUTED, "linestyle": ":", "linewidth": 1}

_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.labelcolor": MUTED,
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "date.converter": "concise",
    "font.size": 10,
    "grid.color": FAINT,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "legend.title_fontsize": 9,
    "lines.linewidth": 1.5,
    "svg.hashsalt": "vinelang",
    "text.color": INK,
    "text.parse_math": False,  # a `$` in a name is not TeX
    "text.usetex": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}
_MOST_PIXELS_ACROSS = 2200
_FORMATS: dict[str, Any] = {
    "png": {"pil_kwargs": {"compress_type": zlib.Z_RLE}},  # twice as fast on flat colours, and little larger
    "svg": {"metadata": {"Date": None}},  # undated, so that a run repeats
    "pdf": {"metadata": {"CreationDate": None}},
}

# Matplotlib's settings are global, so sessions in threads take turns.
_DRAWING = threading.Lock()


def write_picture(draw: Callable[[Figure], None], stream: BinaryIO, file_format: str) -> None:
    with _DRAWING, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(9, 4.7), layout="constrained")
        draw(figure)
        dots = min(150, _MOST_PIXELS_ACROSS / figure.get_figwidth())
        figure.savefig(stream, format=file_format, dpi=dots, **_FORMATS[file_format])


def heading(figure: Figure, title: str, subtitle: str) -> None:
    """A title, and a line that says what the picture was built on. The figure grows by the room that they take."""
    width, height = figure.get_size_inches()
    scale, depth = max(1.0, width / 11), 6.0  # in points
    for text, size, letter, weight, colour in (
        (title, 13 * scale, 0.64, "bold", INK),
        (subtitle, 9 * scale, 0.56, "normal", MUTED),
    ):
        if lines := textwrap.wrap(printable(text), int(70 * width / (letter * size)), max_lines=3, placeholder="..."):
            place = offset_copy(figure.transFigure, figure, 6, -depth, "points")
            figure.text(0, 1, "\n".join(lines), transform=place, va="top", fontsize=size, weight=weight, color=colour)
            depth += 1.25 * size * len(lines) + 2
    figure.set_figheight(height + depth / 72)
    figure.set_layout_engine("constrained", rect=(0, 0, 1, height / figure.get_figheight()))


def titled(figure: Figure, title: str, subtitle: str) -> Axes:
    """The figure's one set of axes, under its heading."""
    heading(figure, title, subtitle)
    return figure.subplots()


def panels(
    figure: Figure,
    names: Sequence[Any],
    title: str,
    subtitle: str,
    *,
    across: int,
    height: float = 1.75,
    **shared: Any,
) -> list[Axes]:
    """Small axes in rows, one for each name."""
    shown = labels(names, 110 // across)
    rows = -(-len(shown) // across)
    figure.set_size_inches(9 if across < 4 else 11, max(1.2, height * rows))
    heading(figure, title, subtitle)
    grid = list(figure.subplots(rows, across, squeeze=False, **shared).flat)
    for axes, name in zip(grid, shown, strict=False):
        axes.set_title(name, y=1)  # a fixed place spares Matplotlib a slow search for one
        axes.tick_params(labelsize=8)
    for at in range(len(shown), len(grid)):
        grid[at].remove()
        grid[at - across].tick_params(labelbottom=True)
    return grid[: len(shown)]


def side_legend(axes: Axes, names: Iterable[Any], notes: Sequence[str] | None = None) -> None:
    """For the first lines drawn."""
    texts = labels(names)
    texts = [name + note for name, note in zip(texts, notes or [""] * len(texts), strict=True)]
    size = 9 if len(texts) <= 21 else 7
    axes.legend(axes.get_lines()[: len(texts)], texts, loc="upper left", bbox_to_anchor=(1, 1), fontsize=size)


def log_scale(axes: Axes, which: str) -> None:
    """With plain numbers, since the house style reads no TeX."""
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    axes.autoscale_view()
    low, high = axis.get_view_interval()
    steps = (1, 2, 5) if high < 200 * low else (1, 3) if high < 2000 * low else (1,)
    axis.set_major_locator(ticker.LogLocator(subs=steps) if high > 6 * low else ticker.MaxNLocator("auto"))
    axis.set_major_formatter("{x:,g}")
    axis.set_minor_locator(ticker.NullLocator())


def compact_ticks(axis: Axis) -> None:
    """Such as 200k and 1.5M, where Matplotlib would put a factor in the corner."""
    is_large = np.abs(axis.get_view_interval()).max() >= 1e5
    axis.set_major_formatter(ticker.EngFormatter(sep="") if is_large else ticker.StrMethodFormatter("{x:.6g}"))


def labels(names: Iterable[Any], longest: int = 40) -> list[str]:
    """Names, or the values in cells, as short plain text."""
    return shortened((printable(cell_text(name)) for name in names), longest)


def cell_text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(filter(None, map(cell_text, value)))
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return "(missing)" if pd.isna(value) else f"{value:.10g}" if isinstance(value, float) else day(value)


def short_number(value: float) -> str:
    return "-" if pd.isna(value) else f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"
