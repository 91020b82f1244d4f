"""What a user may say about a file, and what the reader says back."""

from dataclasses import dataclass, field

EVERY_FIELD = "all"


@dataclass(frozen=True)
class Options:
    sheet: str | int | None = None
    table: int = 1
    field: str | None = None
    dates: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    of_assets: bool = False  # a row per asset, so no time axis
    jobs: int = 1  # threads for a large file


@dataclass
class Remarks:
    """`notes` say how a file was read. A doubt is a warning, with its fix."""

    notes: list[str] = field(default_factory=list)
    doubts: list[tuple[str, str]] = field(default_factory=list)
