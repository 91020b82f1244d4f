"""A picture that is ready to be drawn, apart from where that happens."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO

from matplotlib.figure import Figure

from vinelang.display.style import write_picture


@dataclass(frozen=True)
class Picture:
    draw: Callable[[Figure], None]

    def encoded(self, file_format: str) -> bytes:
        """The picture as "png", "svg" or "pdf"."""
        stream = BytesIO()
        write_picture(self.draw, stream, file_format)
        return stream.getvalue()
