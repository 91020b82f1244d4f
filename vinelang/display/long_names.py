"""Names that are too long for a table or a legend."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def shortened(names: Iterable[str], longest: int = 40) -> list[str]:
    """The middle goes, since the end of a term names its level, and the end of a recipe its method.

    Names that would then look alike keep the place where they differ instead.
    """
    names, half = list(names), longest // 2
    alike = defaultdict(set)
    for name in names:
        alike[name if len(name) <= longest else f"{name[: half - 3]}...{name[-half:]}"].add(name)
    short: dict[str, str] = {}
    for text, group in alike.items():
        parting = next((at for at, letters in enumerate(zip(*group, strict=False)) if len(set(letters)) > 1), half)
        start = max(0, parting - half + 1)
        short |= {name: text if len(group) == 1 else f"...{name[start : start + longest - 6]}..." for name in group}
    return [short[name] for name in names]


def with_short_labels(frame: pd.DataFrame, longest: int = 26) -> pd.DataFrame:
    """Labels that leave room for the figures in 80 columns."""
    return frame.set_axis(shortened(frame.index, longest)).rename_axis(frame.index.name)
