"""A block's cells to typed columns. The columns of one file settle each other's date order and decimal mark."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vinelang.data.naming import asset_column, is_id_name, is_time_name
from vinelang.data.reading import dates, labels, numerals
from vinelang.data.reading.grid import Cells, flags, matches, sample, to_frame, without
from vinelang.data.reading.layout import Block
from vinelang.data.reading.options import Options, Remarks
from vinelang.data.reading.vocabulary import ALL_GAPS, ASSET_NAMES, GAPS, TICKER_NAMES, field_key
from vinelang.errors import InputError, listing, suggestion
from vinelang.parallel import parallel_map

_is_number = re.compile(numerals.NUMBER_SHAPE).fullmatch
_is_plain = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII).fullmatch
_MARK_NAMES = {".": "point", ",": "comma"}
_MOST_NUMBERED_LEVELS = 12
_ROWS_WORTH_THREADS = 20_000


def typed_frame(block: Block, options: Options, remarks: Remarks) -> pd.DataFrame:
    for name in options.text:
        if name not in block.names:
            raise InputError(f"there is no column `{name}`", suggestion(name, block.names, "columns"), about=name)
    return _Typist(block, options, remarks).frame()


def settled_dates(
    name: str, found: list[dates.Reading], orders: set[str], cells: Cells, place: Callable[[int], str]
) -> dates.Reading:
    """The one reading that agrees with `orders`, those of the file's other dates."""
    agreeing = [reading for reading in found if reading.order in orders]
    if len(found) == 1 or len(agreeing) == 1:
        return (agreeing or found)[0]
    first, second = found[:2]
    row = int((first.dates.notna() & (first.dates != second.dates)).argmax())
    raise InputError(
        f'the dates in `{name or "date"}` read both ways: "{cells[row]}" in {place(row)} is '
        f"{first.dates[row]:%d %B %Y} or {second.dates[row]:%d %B %Y}",
        f'say which, with `dates="{first.form}"` or `dates="{second.form}"`',
    )


def _are_flags(cells: Cells, some: list[str]) -> bool:
    if not {cell.lower() for cell in some} <= {"true", "false"}:
        return False
    return int(matches(cells, "(?i)true|false").sum()) == len(cells) - cells.null_count


@dataclass
class _Typist:
    """Sorts the columns by what they seem to hold, then finishes each kind. Columns go by their position."""

    block: Block
    options: Options
    remarks: Remarks
    cells: dict[int, Cells] = field(default_factory=dict)  # without their gaps
    done: dict[int, object] = field(default_factory=dict)
    dated: dict[int, list[dates.Reading]] = field(default_factory=dict)
    written: dict[int, numerals.Numerals] = field(default_factory=dict)
    marks: set[str] = field(default_factory=set)  # decimal marks that some column proves

    def frame(self) -> pd.DataFrame:
        positions = range(len(self.block.columns))
        for at in positions:
            self._sort(at)
        self._finish_dates()
        self._finish_numbers()
        self._finish_text([at for at in positions if at not in self.done])
        return to_frame([self.done[at] for at in positions], [labels.unguarded(name) for name in self.block.names])

    def _is_label(self, at: int) -> bool:
        name = self.block.names[at]
        is_asset = self.options.of_assets and name == asset_column(self.block.names)
        return is_asset or field_key(name) in TICKER_NAMES[:2] or name in self.options.text

    def _sort(self, at: int) -> None:
        name, cells = self.block.names[at], self.block.columns[at]
        if cells.type != pa.string():  # typed as it was read
            self.cells[at] = self.done[at] = cells
            if pa.types.is_floating(cells.type):
                self.marks.add(".")
            elif pa.types.is_timestamp(cells.type):
                self.dated[at] = [dates.Reading(dates.ISO, pd.Series())]
            return
        if self._is_label(at):
            return
        if self.options.missing:
            cells = without(cells, pc.is_in(cells, pa.array(self.options.missing)))
        some = sample(cells)
        if not ALL_GAPS.isdisjoint(some):
            if at == 0 and ALL_GAPS.issuperset(some) and not is_time_name(name):
                return
            cells, some = self._without_gaps(cells)
        self.cells[at] = cells
        if found := dates.readings(name, cells, some, is_first=at == 0, form=self.options.dates):
            self.dated[at] = found
        elif all(map(_is_plain, some)) and self._take_plain(at, some):
            return
        elif _are_flags(cells, some):
            self.done[at] = pc.equal(pc.ascii_lower(cells), "true")
        elif not is_id_name(name) and 2 * sum(bool(_is_number(cell)) for cell in some) >= len(some):
            self.cells[at] = self._without_gaps(cells)[0]
            self.written[at] = numerals.numerals(self.cells[at])

    def _without_gaps(self, cells: Cells) -> tuple[Cells, list[str]]:
        cells = without(cells, pc.is_in(cells, pa.array(ALL_GAPS, pa.string())))
        return cells, sample(cells)

    def _take_plain(self, at: int, some: list[str]) -> bool:
        cells = self.cells[at]
        is_whole = all(cell.lstrip("-").isdigit() for cell in some)
        if some and is_whole and (whole := numerals.whole_numbers(cells)) is not None:
            self.done[at] = whole
            return True
        plain = numerals.plain_numbers(cells)
        if plain is None:
            self.cells[at], some = self._without_gaps(cells)
            return self.cells[at].null_count > cells.null_count and self._take_plain(at, some)
        if is_id_name(self.block.names[at]) and matches(cells, ".*[eE].*").any():
            return False
        if numerals.may_be_thousands(cells, some):
            self.written[at] = numerals.numerals(cells)
        elif self.options.decimal == "," and pc.any(pc.match_substring(cells, ".")).as_py():
            return False
        else:
            self.done[at] = plain
            if any(map(numerals.proves_point, some)):
                self.marks.add(".")
        return True

    def _finish_dates(self) -> None:
        orders = {found[0].order for found in self.dated.values() if len(found) == 1}
        forms: dict[str, list[str]] = {}
        for at, found in self.dated.items():
            name, cells = self.block.names[at] or "date", self.cells[at]
            if at in self.done:
                forms.setdefault(found[0].form, []).append(name)
                continue
            unread = found[0].dates.isna().to_numpy()
            if unread.sum() > cells.null_count:
                cells = self._without_gaps(cells)[0]
            unread = unread & flags(cells.is_valid())
            if unread.any():
                raise InputError(
                    f"{self._cell(at, unread)} is not a date like the others ({found[0].form})",
                    f"correct it, give the format with `dates=`, or {self._as_gap_or_text(at, unread)}",
                )
            reading = settled_dates(name, found, orders, cells, self.block.place)
            self.done[at] = reading.dates
            years = f", {reading.dates.min().year} to {reading.dates.max().year}" if "%y" in reading.form else ""
            zone = ", in local time as written" * dates.has_zone(sample(cells, 4))
            forms.setdefault(reading.form + years + zone, []).append(name)
        self.remarks.notes += [f"Dates in {listing(names)} read as {form}" for form, names in forms.items()]

    def _finish_numbers(self) -> None:
        numeric = {at: written for at, written in self.written.items() if self._holds_numbers(at, written)}
        self.marks.update(mark for written in numeric.values() if (mark := written.own_mark))
        used, percent = set(), []
        for at, written in numeric.items():
            mark = self.options.decimal or written.own_mark or self._file_mark(at, written)
            stray = flags(self.cells[at].is_valid()) & ~written.fits[mark]
            if stray.any():
                raise InputError(
                    f"{self._cell(at, stray)} is not a number like the others (decimal {_MARK_NAMES[mark]})",
                    f"correct it, or {self._as_gap_or_text(at, stray)}",
                )
            values = written.values(mark)
            if self._unit(at, written, values) == "%":
                percent.append(self.block.names[at])
            is_whole = (np.abs(values) < 1e15).all() and not (values % 1).any()
            has_decimals = pc.any(pc.match_substring(written.digits, mark)).as_py()
            self.done[at] = values.astype(np.int64) if is_whole and not has_decimals else values
            if pc.any(pc.match_substring(written.digits, ",")).as_py() or mark == ",":
                used.add("Decimal commas" if mark == "," else "Commas between thousands")
        self.remarks.notes += sorted(used)
        if percent:
            self.remarks.notes.append(f"Percent signs in {listing(percent)}: 5% is read as 0.05")

    def _holds_numbers(self, at: int, written: numerals.Numerals) -> bool:
        """Numbers with a stray word, or labels of which some are numbers, such as 1, 2, 3+?"""
        cells, fits = self.cells[at], written.fits["."] | written.fits[","]
        words = flags(cells.is_valid()) & ~fits
        if not words.any():
            return True
        if words.sum() > fits.sum():
            return False
        numbers = cells.filter(pa.array(fits))
        is_series = any(at == 0 or is_time_name(self.block.names[at]) for at in self.dated) and all(
            other in self.done or other in self.written for other in range(len(self.block.columns))
        )
        many = len(pc.unique(numbers)) > max(_MOST_NUMBERED_LEVELS, 4 * len(pc.unique(cells.filter(pa.array(words)))))
        if is_series or many or matches(numbers, r".*[.,]\d.*").any():
            return True
        if fits.sum() >= 2 * words.sum():
            fix = f"if it should hold numbers, correct that cell; else {self._as_gap_or_text(at, words)}"
            self.remarks.doubts.append((f"{self._cell(at, words)} is no number, so the column is read as text", fix))
        return False

    def _file_mark(self, at: int, written: numerals.Numerals) -> str:
        undecided = written.undecided()
        if len(self.marks) == 1:
            return next(iter(self.marks))
        has_comma = pc.any(pc.match_substring(written.digits, ",")).as_py()
        separator = self.block.grid.separator
        if not undecided.any() or (not self.marks and (separator == "," or not (has_comma or separator == ";"))):
            return "."
        raise InputError(
            f"{self._cell(at, undecided)} reads both ways, with decimals or with thousands",
            'give the decimal mark, with `decimal="."` or `decimal=","`',
        )

    def _unit(self, at: int, written: numerals.Numerals, values: np.ndarray) -> str | None:
        if written.units is None or not (units := pc.unique(written.units.drop_null()).to_pylist()):
            return None
        odd = flags(pc.not_equal(written.units, units[0]))
        if units[0] == "%":
            odd = odd | (flags(written.units.is_null()) & (np.abs(values) > 0))
        if odd.any():
            hint = "give the whole column in one unit"
            raise InputError(f"{self._cell(at, odd)} is not in {units[0]}, as others there are", hint)
        return units[0]

    def _finish_text(self, positions: list[int]) -> None:
        work = partial(self._text, self._gaps_among_numbers() if positions and not self.options.of_assets else ())
        jobs = self.options.jobs if len(self.block.rows) > _ROWS_WORTH_THREADS else 1
        for at, (text, spellings) in zip(positions, parallel_map(work, positions, jobs), strict=True):
            self.done[at] = text
            if spellings:
                pairs = listing([f'"{odd}" as "{usual}"' for odd, usual in spellings.items()], 4)
                self.remarks.notes.append(f"In {self.block.names[at]}, read {pairs}; `text=` keeps a column as written")

    def _text(self, among_numbers: tuple[str, ...], at: int) -> tuple[Cells, dict[str, str]]:
        name, gaps = self.block.names[at], self.options.missing
        if at > 0 and not self._is_label(at):
            gaps += GAPS + among_numbers
        is_key = self._is_label(at) or is_id_name(name) or field_key(name) in ASSET_NAMES
        return labels.text_column(self.block.columns[at], gaps, merge=not is_key, may_be_key=at == 0)

    def _gaps_among_numbers(self) -> tuple[str, ...]:
        """`NA` among labels is a gap only in a file that writes the gaps in its numbers so."""
        gaps = set()
        for at in self.done:
            written, cells = self.block.columns[at], self.cells[at]
            if cells.null_count > written.null_count:
                gaps.update(pc.unique(written.filter(cells.is_null())).to_pylist())
        return tuple(gap for gap in gaps if gap and gap.lower() != "none")

    def _cell(self, at: int, marks: np.ndarray) -> str:
        row = int(marks.argmax())
        return (
            f'"{str(self.cells[at][row])[:40]}" in {self.block.place(row)}, column `{self.block.names[at] or at + 1}`,'
        )

    def _as_gap_or_text(self, at: int, marks: np.ndarray) -> str:
        cell, name = str(self.cells[at][int(marks.argmax())])[:40], self.block.names[at]
        return f'write `missing="{cell}"` if it is a gap' + f', or `text="{name}"` if the column is text' * bool(name)
