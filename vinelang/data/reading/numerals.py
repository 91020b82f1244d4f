"""Numbers as people write them: with thousands marks, decimal commas, currency signs, percent and brackets."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from vinelang.data.reading.grid import Cells, byte_ranges, flags, matches, without
from vinelang.data.reading.vocabulary import CURRENCY

_SPACE = " \xa0\u2009\u202f"
_GROUPING = f"{_SPACE}'\u2019"
_MINUS = "\\-\u2212\u2013"
_EXPONENT = r"(?:[eE][-+]?[0-9]+)?"
_BEFORE = rf"[(+{_MINUS}]?[{_SPACE}]*(?:(?:{CURRENCY})[{_SPACE}]*[(+{_MINUS}]?)?"
_AFTER = rf"[{_SPACE}]*(?:%|{CURRENCY})?[){_MINUS}]?"
NUMBER_SHAPE = rf"{_BEFORE}[.,]?[0-9](?:[0-9.,{_GROUPING}]*[0-9])?\.?{_EXPONENT}{_AFTER}|[-+]?[iI]nf(?:inity)?"

_THOUSANDS = rf"(?:,\d\d)*,\d{{3}}|[{_GROUPING}]\d{{3}}"  # India writes 1,00,000
_STYLES = {
    ".": rf"(?:(?:\d+|[1-9]\d{{0,2}}(?:{_THOUSANDS})+)(?:\.\d*)?|\.\d+){_EXPONENT}|inf",
    ",": rf"(?:\d+|[1-9]\d{{0,2}}(?:[.{_GROUPING}]\d{{3}})+)(?:,\d+)?{_EXPONENT}|,\d+|inf",
}
_EITHER_WAY = r"[-+]?(?:\d+|[1-9]\d{0,2}\.\d{3})"
_is_either_way = re.compile(_EITHER_WAY).fullmatch

Marks = NDArray[np.bool_]


@dataclass(frozen=True)
class Numerals:
    """A column's cells without their signs and units, and which of them each decimal mark can read."""

    digits: Cells
    scale: NDArray[np.float64]
    fits: dict[str, Marks]
    units: Cells | None

    @property
    def own_mark(self) -> str | None:
        """The decimal mark that reads more of the cells."""
        point, comma = self.fits["."].sum(), self.fits[","].sum()
        return None if point == comma else "." if point > comma else ","

    def undecided(self) -> Marks:
        """Cells such as 1,234, whose value depends on the decimal mark."""
        return self.fits["."] & self.fits[","] & matches(self.digits, ".*[.,].*")

    def values(self, mark: str) -> NDArray[np.float64]:
        digits = pc.replace_substring_regex(self.digits, f"[{_GROUPING}{',' if mark == '.' else '.'}]", "")
        digits = without(pc.replace_substring(digits, ",", "."), pa.array(~self.fits[mark]))
        return digits.cast(pa.float64()).to_numpy() / self.scale


def plain_numbers(cells: Cells) -> Cells | None:
    """The quick way, for cells that a program wrote."""
    with suppress(pa.ArrowInvalid):
        return cells.cast(pa.float64())
    return None


def may_be_thousands(cells: Cells, some: list[str]) -> bool:
    """Whether every point in plain numbers could also stand between thousands."""
    if not all(map(_is_either_way, some)) or not pc.any(pc.match_substring(cells, ".")).as_py():
        return False
    return int(matches(cells, _EITHER_WAY).sum()) == len(cells) - cells.null_count


def numerals(cells: Cells) -> Numerals:
    scale = np.ones(len(cells))
    units = None
    if (matches(cells, r"-?[0-9.,]+") | flags(cells.is_null())).all():
        scale[flags(pc.starts_with(cells, "-"))] = -1
        digits = pc.utf8_ltrim(cells, "-")
    else:
        cells = without(cells, pa.array(~matches(cells, NUMBER_SHAPE)))
        scale[matches(cells, rf"[^0-9]*[{_MINUS}].*|.*[{_MINUS}]|.*\(.*\)")] = -1
        scale[flags(pc.match_substring(cells, "%"))] *= 100
        units = pc.struct_field(pc.extract_regex(cells, f"(?P<unit>%|{CURRENCY})"), "unit")
        digits = pc.replace_substring_regex(cells, f"^{_BEFORE}|{_AFTER}$", "")
        digits = pc.replace_substring_regex(digits, "^[iI]nf.*", "inf")
    return Numerals(digits, scale, {mark: matches(digits, style) for mark, style in _STYLES.items()}, units)


def proves_point(cell: str) -> bool:
    return "." in cell and not _is_either_way(cell)


def has_leading_zero(cells: Cells) -> bool:
    return any(
        ((content.take(offsets[:-1], mode="clip") == ord("0")) & (np.diff(offsets) > 1)).any()
        for content, offsets in byte_ranges(cells)
    )


def whole_numbers(cells: Cells) -> Cells | None:
    """Integers, or the cells themselves where a number would lose digits: leading zeros, or more than 15."""
    if not has_leading_zero(cells):
        with suppress(pa.ArrowInvalid):
            whole = cells.cast(pa.int64())
            if all(abs(end.as_py() or 0) < 1e15 for end in pc.min_max(whole).values()):
                return whole
    digits = pc.utf8_ltrim(cells, "-") if (pc.max(pc.binary_length(cells)).as_py() or 0) > 15 else cells
    return cells if pc.all(pc.ascii_is_decimal(digits)).as_py() else None
