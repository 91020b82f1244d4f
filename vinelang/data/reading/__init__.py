"""Files as people save them, to tables.

Bytes (`unpacking`) become a grid of text (`delimited`, `workbooks`), in which `layout` finds the table. `series`
chooses a market file's price field, and `columns` gives each column its type.
"""

import os
from pathlib import Path

import pandas as pd
import pyarrow as pa

from vinelang.data.naming import hints_at_dates, is_time_name
from vinelang.data.reading import dates, delimited, large_files, series, typed_files, unpacking, workbooks
from vinelang.data.reading.columns import settled_dates, typed_frame
from vinelang.data.reading.grid import Grid, sample
from vinelang.data.reading.layout import Block, find_block
from vinelang.data.reading.options import EVERY_FIELD, Options, Remarks
from vinelang.data.tidy import is_dated, names_of, tidy
from vinelang.errors import InputError, counted, listing

__all__ = ["Options", "Remarks", "read_table", "read_tables"]

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def read_tables(paths: list[Path], options: Options, remarks: Remarks) -> pd.DataFrame:
    """Dated files, joined on their dates."""
    frames = {str(path): read_table(path, options, remarks) for path in paths}
    remarks.notes.insert(0, f"Joined {counted(len(frames), 'file')} on date")
    return series.joined(frames, [unpacking.plain_name(Path(name)).stem for name in frames])


def read_table(path: Path, options: Options, remarks: Remarks) -> pd.DataFrame:
    try:
        source, is_ours = _source(path, options, remarks)
        if isinstance(source, pd.DataFrame) and source.empty:
            raise InputError("it is empty", "export it again")
        if is_ours:
            return tidy(source, find_dates=not options.of_assets)
        return _table(source, unpacking.plain_name(path).stem, options, remarks)
    except InputError as error:
        raise InputError(f'cannot read "{path}": {error.message}', *error.hints, about=error.about) from None


def _source(path: Path, options: Options, remarks: Remarks) -> tuple[Block | pd.DataFrame, bool]:
    """The file's cells, and whether they are just as `save` left them. The content tells the format."""
    if block := large_files.clean_block(path, options):
        return block, False
    if options.sheet is None and typed_files.is_parquet(path):
        return typed_files.read_parquet(pa.OSFile(os.fsencode(path)))
    content = unpacking.unpacked(path)
    if content.startswith((unpacking.ZIP, _OLD_EXCEL)):
        sheet = workbooks.read_sheet(content, options.sheet, remarks)
        return (find_block(sheet, options.table, remarks), False) if isinstance(sheet, Grid) else (sheet, True)
    if options.sheet is not None:
        raise InputError("it is no workbook, so it has no sheets", "drop `sheet=`", about="sheet")
    if content.startswith(typed_files.PARQUET):
        return typed_files.read_parquet(pa.BufferReader(content))
    if unpacking.plain_name(path).suffix.lower() == ".json":
        return typed_files.read_json(content), False
    grid = delimited.read_grid(delimited.as_utf8(content, options.encoding, remarks), remarks)
    return find_block(grid, options.table, remarks), False


def _table(source: Block | pd.DataFrame, stem: str, options: Options, remarks: Remarks) -> pd.DataFrame:
    if isinstance(source, Block) and source.has_dates_across and not options.of_assets and options.field != EVERY_FIELD:
        remarks.notes.append("One column per date, turned into a row per date")
        source = source.transposed()
    names, assets = (source.names, source.assets) if isinstance(source, Block) else (names_of(source), None)
    if assets is None and not options.of_assets and options.field != EVERY_FIELD:
        names, assets = series.levels_in_names(names)
    if assets is None:
        _refuse_repeated(names)
    choice = None if options.of_assets else series.choose_fields(names, assets, options.field, stem, remarks)
    choice = choice or series.Choice(list(range(len(names))), names)
    _refuse_repeated(choice.names)
    if isinstance(source, Block):
        frame = typed_frame(source.keeping(choice.positions, choice.names), options, remarks)
    else:
        frame = _with_dates(source.iloc[:, choice.positions].set_axis(choice.names, axis="columns"), options, remarks)
    frame = _all_named(frame, remarks)
    if options.of_assets:
        return tidy(frame, find_dates=False)
    if choice.is_long:
        frame = series.widened(frame, remarks)
    _refuse_repeated(names_of(frame))
    place = source.place if isinstance(source, Block) else _row
    if options.field == EVERY_FIELD:
        return tidy(frame)
    frame = tidy(series.one_row_per_date(frame, place, remarks))
    return series.without_gap_codes(frame, remarks) if is_dated(frame) else frame


def _row(position: int) -> str:
    return f"row {position + 1}"


def _refuse_repeated(names: list[str]) -> None:
    first: dict[str, int] = {}
    for position, name in enumerate(names, 1):
        if name and first.setdefault(name, position) != position:
            message = f"more than one column is named {name}: columns {first[name]} and {position}"
            raise InputError(message, "give each column its own name, or remove one")


def _all_named(frame: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
    """An unnamed first column holds the dates, or the row numbers that R and pandas write."""
    first = frame.iloc[:, 0]
    if not first.name and first.dtype.kind == "i" and frame.shape[1] > 1 and first.is_unique and first.min() in (0, 1):
        remarks.notes.append("Left out the unnamed column of row numbers")
        frame = frame.iloc[:, 1:]
    if "" not in frame.columns:
        return frame
    names = [name or f"column{position}" for position, name in enumerate(frame.columns, 1)]
    if not frame.columns[0] and first.dtype.kind == "M" and "date" not in names:
        names[0] = "date"
    elif unnamed := [new for new, old in zip(names, frame.columns, strict=True) if not old]:
        remarks.notes.append(f"Without a name in the file: {listing(unnamed)}")
    return frame.set_axis(names, axis="columns")


def _with_dates(frame: pd.DataFrame, options: Options, remarks: Remarks) -> pd.DataFrame:
    """In a file with types, dates may still be text or digits."""
    frame = frame.copy(deep=False)
    for position, (name, dtype) in enumerate(zip(names_of(frame), frame.dtypes.tolist(), strict=True)):
        is_digits = dtype.kind == "i" and (is_time_name(name) or hints_at_dates(name))
        if name in options.text or not (is_digits or (dtype.kind == "O" and dtype == "str")):
            continue
        column = frame.iloc[:, position]
        cells = pa.table({name: column}).column(0).cast(pa.string())
        found = dates.readings(name, cells, sample(cells), is_first=position == 0, form=options.dates)
        if found and found[0].dates.count() == column.count():
            reading = settled_dates(name, found, set(), cells, _row)
            frame.isetitem(position, reading.dates)
            remarks.notes.append(f"Dates in {name} read as {reading.form}")
    return frame
