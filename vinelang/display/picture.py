"""A picture that is ready to be drawn, apart from where that happens."""

from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from typing import TYPE_CHECKING, Any

from vinelang.display.html import image_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Picture:
    """`natural_of` is the value of which this is the default picture, if it is."""

    draw: Callable[[Figure], None]
    description: str = "a picture"
    natural_of: Any = None
    _encodings: dict[str, bytes] = field(default_factory=dict, init=False)

    def encoded(self, file_format: str = "png") -> bytes:
        """The picture as "png", "svg" or "pdf"."""
        if file_format not in self._encodings:
            self._encodings[file_format] = _encoded(self.draw, file_format)
        return self._encodings[file_format]

    def figure(self) -> Figure:
        """A new Matplotlib figure of it, to change or save. It is not registered with pyplot."""
        figures = []

        def draw_and_keep(figure: Figure) -> None:
            self.draw(figure)
            figures.append(figure)

        _encoded(draw_and_keep, "png")  # ticks take the house style only once they are rendered
        return figures[0]

    def html(self) -> str:
        return image_html(self.encoded(), self.description)

    def _repr_png_(self) -> bytes:
        return self.encoded()

    def __repr__(self) -> str:
        return f"<picture: {self.description}>"


def _encoded(draw: Callable[[Figure], None], file_format: str) -> bytes:
    from vinelang.display.style import write_picture

    stream = BytesIO()
    write_picture(draw, stream, file_format)
    return stream.getvalue()
