"""Where the tables of a grid are, among titles, several header rows, units, totals and footers."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, takewhile

import numpy as np
import pyarrow as pa

from vinelang.data.naming import is_time_name
from vinelang.data.reading.dates import DATE_SHAPE
from vinelang.data.reading.grid import LONGEST_VALUE, Cells, Grid, Integers, flags, matches
from vinelang.data.reading.numerals import NUMBER_SHAPE
from vinelang.data.reading.options import Remarks
from vinelang.data.reading.vocabulary import ALL_GAPS, FIELDS, TOTAL, UNIT, field_key
from vinelang.errors import InputError, counted, listing

_HEAD_ROWS, _FOOT_ROWS, _COLUMNS_JUDGED, _MOST_TABLES = 80, 40, 24, 100
VALUE_SHAPE = f"{NUMBER_SHAPE}|{DATE_SHAPE}"
_has_value_shape = re.compile(VALUE_SHAPE).fullmatch
_is_date = re.compile(rf"{DATE_SHAPE}|(?:19|20)\d\d[01]\d(?:[0-3]\d)?").fullmatch
_is_prose = re.compile(r"[#*`(©=-].*|.*:( .*)?|(\S+ +){2}.*|end", re.IGNORECASE | re.DOTALL).fullmatch

Row = list[str]


@dataclass(frozen=True)
class Block:
    """One table, still as text. `assets` stands beside `names` if the header has a row of each."""

    names: list[str]
    columns: list[Cells]
    rows: Integers
    grid: Grid
    assets: list[str] | None = None

    def place(self, position: int) -> str:
        return self.grid.place(int(self.rows[position]))

    @property
    def has_dates_across(self) -> bool:
        first = self.columns[0]
        return (
            len(self.names) > 3
            and all(map(_is_date, self.names[1:]))
            and not matches(first.cast(pa.string()), DATE_SHAPE).any()
        )

    def transposed(self) -> Block:
        cells = [
            [name, *column.cast(pa.string()).to_pylist()] for name, column in zip(self.names, self.columns, strict=True)
        ]
        grid = Grid.of_rows(cells)
        names = ["date", *(name or "" for name in cells[0][1:])]
        return Block(
            names, [column[1:] for column in grid.columns], np.arange(1, len(cells)), replace(grid, across=True)
        )

    def keeping(self, positions: list[int], names: list[str]) -> Block:
        return replace(self, names=names, columns=[self.columns[each] for each in positions], assets=None)


@dataclass(frozen=True)
class _Head:
    """The top of a table. `header` and `body` count the filled rows from where the search began."""

    names: Row
    assets: Row | None
    header: int
    body: int
    title: str
    valued: list[int]  # columns of numbers or dates
    dated: int | None


def is_value(cell: str) -> bool:
    """Whether it is spelt like a number or a date."""
    return len(cell) <= LONGEST_VALUE and bool(_has_value_shape(cell))


def find_block(grid: Grid, wanted: int, remarks: Remarks) -> Block:
    rows = np.flatnonzero(grid.filled)
    if not len(rows):
        raise InputError("it is empty", "export it again")
    tables: list[tuple[_Head, Integers]] = []
    while len(rows) and len(tables) < _MOST_TABLES:
        head = _head(grid, rows, is_first=not tables)
        end = _next_table(grid, rows, head)
        tables.append((head, rows[:end]))
        rows = rows[end:]
    if wanted > len(tables):
        raise InputError(f"it holds only {counted(len(tables), 'table')}", "lower `table=`", about="table")
    if len(tables) > 1:
        titles = [f'"{head.title}"' if head.title else f"from {grid.place(own[head.header])}" for head, own in tables]
        others = [f"`table={number}` is {title}" for number, title in enumerate(titles, 1) if number != wanted]
        remarks.notes.append(f"Table {wanted} of {len(tables)}, {titles[wanted - 1]}; {listing(others, 10)}")
    return _block(grid, *tables[wanted - 1], remarks)


def _block(grid: Grid, head: _Head, rows: Integers, remarks: Remarks) -> Block:
    body = rows[head.body :]
    if not len(body):
        raise InputError(f"there are no rows below the header in {grid.place(rows[head.header])}", "export it again")
    body = body[: len(body) - _footer_length(grid, body, head)]
    if head.header or head.body > 1:
        remarks.notes.append(f"Names from {grid.place(rows[head.header])}, data from {grid.place(body[0])}")
    if len(footer := rows[head.body + len(body) :]):
        opening = next(filter(None, grid.rows(footer[:1])[0]))
        remarks.notes.append(f'Left out {counted(len(footer), "row")} below the data: "{opening[:40]}"')
    is_run = body[-1] - body[0] + 1 == len(body)
    columns = [each.slice(body[0], len(body)) if is_run else each.take(pa.array(body)) for each in grid.columns]
    _check_widths(grid, body, columns, head.names, int(rows[head.header]))
    kept = [position for position, each in enumerate(columns) if head.names[position] or each.null_count < len(body)]
    assets = head.assets and [head.assets[position] for position in kept]
    return Block([head.names[each] for each in kept], [columns[each] for each in kept], body, grid, assets)


def _check_widths(grid: Grid, body: Integers, columns: list[Cells], names: Row, header: int) -> None:
    """A cell too many or too few would move the values after it into other columns."""
    if grid.widths is None:
        return
    widths, named = grid.widths[body], _extent(names)
    wrong = (widths < named) & (grid.filled[body] > 1)
    for column in columns[max(named, grid.widths[header]) :]:
        wrong |= flags(column.is_valid())
    if wrong.any():
        row = int(body[wrong.argmax()])
        raise InputError(
            f"{grid.place(row)} has {counted(int(grid.widths[row]), 'cell')}, and the header has {named}",
            "give every line one cell per name, and put quotes round a cell that holds the separator",
        )


def _extent(row: Row) -> int:
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell), 0)


def _filled(row: Row) -> Row:
    return [cell for cell in row if cell]


def _has_values(row: Row) -> bool:
    return any(map(is_value, _filled(row)[:_COLUMNS_JUDGED]))


def _is_units(row: Row) -> bool:
    return all(map(UNIT.fullmatch, _filled(row)))


def _names_time(row: Row) -> bool:
    return len(_filled(row)) > 1 and any(map(is_time_name, (row[0], row[_extent(row) - 1], *row[1:4])))


def _head(grid: Grid, numbers: Integers, *, is_first: bool) -> _Head:
    numbers = numbers[: _HEAD_ROWS if len(grid.columns) < 1000 else 12]
    rows = grid.rows(numbers)
    first = _first_wide_row(rows)
    valued, dated = _value_columns(rows[first + 1 :])
    telling = valued if dated is None else [dated]
    is_data = is_value if dated is None else _is_date
    data = next((at for at in range(first, len(rows)) if _starts_data(rows, at, telling, is_data)), first + 1)
    if data == first and _is_headless(rows, first, valued, dated):
        if first == 0 or len(_filled(rows[first - 1])) < 2:
            if is_first:
                message = f"{grid.place(numbers[first])} holds values where the names of the columns should be"
                raise InputError(message, "add a first line that names each column")
        else:
            first -= 1
    data = max(data, first + 1)
    header = first
    for at in range(first + 1, data if valued else min(first + 2, len(rows))):
        if _is_better_header(rows[at], rows[header], bool(valued) and numbers[at] - numbers[at - 1] > 1):
            header = at
    body = header + 1
    while body < len(rows) - 1 and valued and _is_below_header(rows[body], dated == 0 and body < data):
        body += 1
    names, assets = _two_levels(rows[max(0, header - 2) : body]) or (rows[header], None)
    if any(is_time_name(row[0]) for row in rows[header + 1 : body]):
        names = ["date", *names[1:]]
    title = " ".join(_filled(rows[header - 1]))[:60] if header else ""
    return _Head(names, assets, header, body, title, valued, dated)


def _first_wide_row(rows: list[Row]) -> int:
    """Titles and export details are narrower than the table below them."""
    extents = [_extent(row) for row in rows]
    weights = Counter(extent for extent in extents if extent > 1)
    if not weights or (extents[0] == 1 and weights.total() < min(2, len(rows) - 1)):
        return 0
    width = max(weights, key=lambda extent: weights[extent] * extent)
    first = next(at for at, extent in enumerate(extents) if extent >= width)
    # A sentence with commas in it can be as wide as a narrow table.
    sentences = (at for at in range(first, len(rows) - 2) if not _is_sentence(rows[at], rows[at + 1]))
    return next((at for at in range(next(sentences, first), len(rows)) if extents[at] >= width), first)


def _is_sentence(row: Row, following: Row) -> bool:
    text = " ".join(_filled(row))
    return (text.startswith("# ") and ":" in text) or (text.count(" ") > 5 and _extent(following) == 1)


def _value_columns(rows: list[Row]) -> tuple[list[int], int | None]:
    """The columns that mostly hold values, and the first that is full of dates."""
    rows = [row for row in rows if _extent(row) > 1] or rows
    rows = rows[len(rows) // 3 :]
    used = [at for at in range(len(rows[0])) if any(row[at] for row in rows)] if rows else []
    valued, dated = [], []
    for at in dict.fromkeys(used[:_COLUMNS_JUDGED] + used[-2:]):
        cells = [row[at] for row in rows if row[at] and row[at] not in ALL_GAPS]
        if cells and 2 * sum(is_value(cell) for cell in cells) >= len(cells):
            valued.append(at)
            if 2 * sum(bool(_is_date(cell)) for cell in cells) >= len(rows):
                dated.append(at)
    return valued, next(iter(dated), None)


def _starts_data(rows: list[Row], at: int, telling: list[int], is_data: Callable[[str], object]) -> bool:
    """Export details such as `As of, 2024-01-31` hold values too, but a row of names follows them."""
    if not any(is_data(rows[at][column]) for column in telling):
        return False
    is_detail = len(_filled(rows[at])) == 2 and not is_value(_filled(rows[at])[0])
    return not (is_detail and any(_names_time(row) and not _has_values(row) for row in rows[at + 1 : at + 20]))


def _is_headless(rows: list[Row], first: int, valued: list[int], dated: int | None) -> bool:
    """Numbers can be names: maturities, years and Asian tickers. Those differ in kind from what is below."""
    row = rows[first]
    if dated is not None:
        return True
    if _names_time(row) or not row[0] or not all(is_value(row[at]) for at in valued):
        return False
    if len(valued) > 2 and all(a.isdigit() and (len(a), a) < (len(b), b) for a, b in pairwise(row[1 : _extent(row)])):
        return False
    return any("." in row[at] for at in valued) or not any("." in rows[first + 1][at] for at in valued)


def _is_better_header(row: Row, current: Row, after_blank: bool) -> bool:
    if _names_time(row) or _names_time(current):
        return _names_time(row) and not (_names_time(current) and _is_units(row[1:]))
    if _has_values(row) or _is_units(row) or len(set(_filled(row))) < max(2, len(_filled(current))):
        return False
    # A row of group names has gaps or repeats.
    is_partial = len(set(_filled(current[1:]))) < len(_filled(row[1:]))
    return is_partial or _has_values(current) or (after_blank and not ALL_GAPS.intersection(row))


def _is_below_header(row: Row, before_first_date: bool) -> bool:
    return not _has_values(row) and (before_first_date or _is_units(row))


def _two_levels(rows: list[Row]) -> tuple[Row, Row] | None:
    """Fields and assets, from a row of each in either order. A merged cell names all the columns under it."""
    for upper, lower in pairwise(rows):
        for fields, assets in ((upper, lower), (lower, upper)):
            named = _filled(fields[1:])
            if not _filled(assets[1:]) or 2 * sum(field_key(name) in FIELDS for name in named) <= len(named):
                continue
            if len(set(named)) < len(named) or field_key(assets[0]) in ("ticker", "symbols") or "" in fields[1:-1]:
                return ["date", *_spread(fields[1:], assets[1:])], ["", *_spread(assets[1:], fields[1:])]
    return None


def _spread(row: Row, other: Row) -> Row:
    carried: Iterable[str] = accumulate(row, lambda last, cell: cell or last)
    return [cell if own or beside else "" for cell, own, beside in zip(carried, row, other, strict=True)]


def _next_table(grid: Grid, rows: Integers, head: _Head) -> int:
    """Where the titles of another table begin: after a break comes a row of names, and then values again."""
    breaks = (np.diff(rows) > 1) | (grid.filled[rows[:-1]] == 1)
    starts = np.flatnonzero(breaks[:-1]) + 1
    starts = starts[starts > head.body]
    if not len(starts) or not head.valued:
        return len(rows)
    valued = np.zeros((2, len(starts)), dtype=bool)
    named = np.zeros(len(starts), dtype=bool)
    for at in head.valued:
        cells, below = (grid.columns[at].take(pa.array(rows[starts + step])) for step in (0, 1))
        valued |= [matches(cells, VALUE_SHAPE), matches(below, VALUE_SHAPE)]
        named |= matches(cells, r".*\pL.*") & ~matches(cells, "(?i)n/?a|null|nan|#.*") & (at > 0)
    headers = starts[named & ~valued[0] & valued[1]]
    if not len(headers):
        return len(rows)
    above = grid.rows(rows[max(head.body, headers[0] - _FOOT_ROWS) : headers[0]])[:0:-1]
    titles = takewhile(lambda row: len(_filled(row)) == 1 and not _has_values(row), above)
    return int(headers[0]) - len(list(titles))


def _footer_length(grid: Grid, body: Integers, head: _Head) -> int:
    if len(_filled(head.names)) < 2 and head.dated is None:
        return 0
    numbers = body[-_FOOT_ROWS if len(grid.columns) < 1000 else -6 :]
    rows = grid.rows(numbers)
    after_blanks = np.flatnonzero(np.diff(numbers) > 1) + 1
    end = len(rows)
    while end > 1:
        row = rows[end - 1]
        cells = _filled(row)
        group = after_blanks[after_blanks < end].max(initial=0)
        apart = bool(group) and not any(map(_has_values, rows[group:end]))
        if head.dated == 0 and not _is_date(row[0]) and not is_value(row[0]):
            is_footer = not _has_values(row) or bool(TOTAL.fullmatch(cells[0])) or row[0].endswith(":")
        elif len(cells) == 1 or not _has_values(row):
            is_lone = len(cells) == 1 and not is_value(cells[0])
            is_footer = (is_lone and bool(_is_prose(cells[0][:200]))) or (apart and (is_lone or bool(head.valued)))
            is_footer = is_footer or (is_lone and cells[0] == "Total")
        else:
            is_footer = _is_total(grid, row, body[: len(body) - len(rows) + end - 1], head)
        if not is_footer:
            break
        end -= 1
    return len(rows) - end


def _is_total(grid: Grid, row: Row, above: Integers, head: _Head) -> bool:
    """TOTAL and SUM are tickers too, so the row must also lack cells that others have, or add up."""
    label = next((cell for cell in row if cell and not is_value(cell)), "")
    if not TOTAL.fullmatch(label):
        return False
    if any(not cell and grid.columns[at].take(pa.array(above)).null_count == 0 for at, cell in enumerate(row)):
        return True
    for at in head.valued:
        try:
            total = np.nansum(grid.columns[at].take(pa.array(above)).cast(pa.float64()).to_numpy())
            if len(above) > 1 and np.isclose(total, float(row[at]), rtol=1e-3):
                return True
        except ValueError:
            if label.casefold().removeprefix("grand ") == "total" and not label.isupper():
                return True
    return False
