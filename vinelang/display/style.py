"""The house style, in which every picture is drawn."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable
from typing import Any, BinaryIO

import matplotlib
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vinelang.errors import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6A3D9A", "#8C6D31")
INK, MUTED, FAINT = "#222222", "#6B6B6B", "#E4E4E4"

# The lines of links, told apart by style as well as by colour.
POSITIVE: dict[str, Any] = {"color": "#1B9E4B", "linestyle": "-"}
NEGATIVE: dict[str, Any] = {"color": "#D7301F", "linestyle": "--"}

_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.grid": True,
    "axes.labelcolor": MUTED,
    "axes.prop_cycle": cycler(linestyle=["-", "--", ":"]) * cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "date.converter": "concise",
    "font.size": 10,
    "grid.color": FAINT,
    "legend.frameon": False,
    "lines.linewidth": 1.5,
    "savefig.dpi": 150,
    "svg.hashsalt": "vinelang",
    "text.color": INK,
    "text.parse_math": False,  # a `$` in a name is not TeX
    "text.usetex": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}

# Matplotlib's settings are global, so sessions in threads take turns.
_DRAWING = threading.Lock()


def write_picture(draw: Callable[[Figure], None], stream: BinaryIO, file_format: str) -> None:
    with _DRAWING, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(9, 5.2), layout="constrained")
        draw(figure)
        figure.savefig(stream, format=file_format, metadata=_UNDATED.get(file_format))


def heading(figure: Figure, title: str) -> None:
    figure.suptitle(printable(title), x=0.01, ha="left", fontsize=13, fontweight="bold", wrap=True)


def titled(figure: Figure, title: str, subtitle: str) -> Axes:
    """The figure's one set of axes, under a title and a line that says what it was built on."""
    heading(figure, title)
    axes = figure.subplots()
    axes.set_title(printable(subtitle), fontsize=9, color=MUTED, wrap=True)
    return axes


def labels(names: Any) -> list[str]:
    return [printable(str(name)) for name in names]
