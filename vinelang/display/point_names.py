"""Names beside the points of a chart."""

from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from vinelang.display.style import MUTED, labels

_SIZE = 8
# To the right or left, and above or below.
_CORNERS = ((1, 1), (1, -1), (-1, 1), (-1, -1))


def name_points(axes: Axes, names: Iterable[Any], xs: Iterable[Any], ys: Iterable[Any]) -> None:
    """Each name goes in the first free corner of its point, and is left out if there is none."""
    axes.autoscale_view()
    per_pixel = 72 / axes.figure.dpi
    frame = Bbox(axes.bbox.get_points() * per_pixel).padded(1.5 * _SIZE)
    points = list(zip(xs, ys, strict=True))
    places = [axes.transData.transform((axes.convert_xunits(x), y)) * per_pixel for x, y in points]
    taken = [Bbox([place, place]) for place in places]
    for name, (x, y), (across, up) in zip(labels(names, 24), points, places, strict=True):
        for right, above in _CORNERS:
            far = across + right * (3 + 0.62 * _SIZE * len(name)), up + above * (1 + _SIZE)
            room = Bbox([(across + right, up + above), far])
            if frame.contains(*far) and not any(room.overlaps(other) for other in taken):
                taken.append(room)
                side: Any = {"ha": "left" if right > 0 else "right", "va": "bottom" if above > 0 else "top"}
                axes.annotate(
                    name, (x, y), (3 * right, above), textcoords="offset points", size=_SIZE, color=MUTED, **side
                )
                break
