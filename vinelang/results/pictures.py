"""Which picture a value has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vinelang.display.picture import Picture
from vinelang.errors import InputError
from vinelang.runtime.values import Kind, Value, kind_of

_FEW_ROWS = 60  # as many as `show` prints


def own_pictures(value: Any) -> Sequence[str]:
    """A result's pictures. A plain table has none of its own, whatever its columns are called."""
    return () if hasattr(value, "ndim") else getattr(value, "pictures", ())


def picture_of(value: Any, kind: str | None, title: str) -> Picture:
    """The picture of that kind, or else the natural one. `title` is what the script calls the value."""
    if pictures := own_pictures(value):
        value.compute()
        kind = kind or pictures[0]
        return Picture(getattr(value, f"draw_{kind}"), f"{kind} of {title}", value if kind == pictures[0] else None)
    from vinelang.results.table_pictures import table_drawer

    return Picture(table_drawer(value, kind, title), f"chart of {title}", None if kind else value)


def unasked_picture(value: Any, title: str) -> Picture | None:
    """The picture that goes with a value's summary, if any."""
    if not own_pictures(value) and not _is_fit_to_draw(value):
        return None
    try:
        return picture_of(value, None, title)
    except InputError:
        return None


def _is_fit_to_draw(value: Any) -> bool:
    """A series in time, or a table of results. A picture of records could name people whom no summary does."""
    kind = kind_of(value)
    if kind not in (Kind.TABLE, Kind.RESULT_TABLE, Kind.COLUMN):
        return False
    rows = (value.as_frame() if isinstance(value, Value) else value).index
    if rows.dtype.kind == "M" and rows.is_unique:
        return True
    return kind is not Kind.TABLE and (len(rows) <= _FEW_ROWS or (rows.dtype.kind == "O" and rows.name == "asset"))


@dataclass(frozen=True)
class Drawn(Value):
    """What `plot` gives: none to a script, the picture to a host."""

    kind = Kind.NONE

    picture: Picture

    def for_python(self) -> Picture:
        return self.picture
