"""Columns of text."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from vinelang.data.reading.grid import Cells
from vinelang.data.reading.layout import is_value
from vinelang.data.reading.vocabulary import ALL_GAPS, FORMULA_START

_MOST_LEVELS = 500
_EXCEL_TEXT = re.compile(r'^="([^"]*)"$')  # how exporters keep a spreadsheet from dropping leading zeros
# An apostrophe stands in front of text that would be run or read as something else, and behind a last space.
_needs_guard = re.compile(rf"{FORMULA_START}|['\s]|.*\s'*\Z|(?i:true|false)\Z", re.DOTALL).match
_ends_in_space = re.compile(r"\s'*\Z").search


def guarded(text: str, *, anyway: bool = False) -> str:
    if not (anyway or _needs_guard(text)):
        return text
    return f"'{text}'" if _ends_in_space(text) else f"'{text}"


def unguarded(text: str) -> str:
    """Other apostrophes are part of the text, as in 's-Hertogenbosch."""
    inner = text[1:]
    if not text.startswith("'") or not (_needs_guard(inner) or is_value(inner) or inner in ALL_GAPS):
        return text
    return inner.removesuffix("'") if _ends_in_space(inner) else inner


def text_column(cells: Cells, gaps: tuple[str, ...], *, merge: bool, may_be_key: bool) -> tuple[Cells, dict[str, str]]:
    """The labels, and the odd spellings that were merged into commoner ones. Most columns need no change."""
    counted = pc.value_counts(cells) if len(pc.unique(cells[: 4 * _MOST_LEVELS])) <= _MOST_LEVELS else None
    distinct = cells if counted is None else counted.field("values")
    guards = pc.or_(pc.starts_with(distinct, "'"), pc.starts_with(distinct, '="'))
    changes: dict[str, str | None] = {
        text: unguarded(_EXCEL_TEXT.sub(r"\1", text)) for text in distinct.filter(guards).to_pylist()
    }
    if gaps:
        changes |= dict.fromkeys(pc.unique(distinct.filter(pc.is_in(distinct, pa.array(gaps)))).to_pylist())
    spellings = {}
    if merge and counted is not None and not (may_be_key and len(counted) == len(cells)):
        commonest = distinct.take(pc.array_sort_indices(counted.field("counts"), "descending"))[: 2 * _MOST_LEVELS]
        spellings = _other_spellings([text for text in commonest.drop_null().to_pylist() if text not in changes])
    if changes := {**changes, **spellings}:
        found = pc.index_in(cells, pa.array(changes.keys(), pa.string()))
        cells = pc.if_else(found.is_valid(), pc.take(pa.array(changes.values(), pa.string()), found), cells)
    return cells, spellings


def _other_spellings(commonest: list[str]) -> dict[str, str]:
    """Labels that differ from an earlier one only in letter case, spacing, accents' encoding or a last point."""
    groups: dict[str, list[str]] = {}
    for label in commonest:
        key = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")
        groups.setdefault(key, []).append(label)
    # Among many short codes, as in credit ratings, the case can carry meaning.
    merged = [group for key, group in groups.items() if len(key) > 3 or len(groups) <= 3 or not key.isascii()]
    return {label: group[0] for group in merged for label in group[1:]}
