"""Verbs that read files: `load` and `assets`."""

from typing import TYPE_CHECKING, Any

from vinelang.errors import InputError, listing
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Bounds, Slot, number, verb
from vinelang.runtime.values import Kind, Unknown, Value, spell

if TYPE_CHECKING:
    from pathlib import Path

    import pandas as pd

    from vinelang.runtime.table import Assets, Table

_SHEET = Slot(
    "sheet",
    "A workbook's sheet, by name or number; by default, the first with a table.",
    (Kind.NAME, Kind.NUMBER),
    default=None,
    bounds=Bounds(low=1, whole=True),
)
_TABLE = number("table", "Which table, if the file holds several.", 1, low=1, whole=True)
_DATES = Slot(
    "dates", 'The format of the dates, such as "%d/%m/%Y", if they read both ways.', (Kind.TEXT,), default=None
)
_DECIMAL = Slot("decimal", 'The decimal mark, "." or ",", if the numbers read both ways.', (Kind.TEXT,), default=None)
_ENCODING = Slot("encoding", "The encoding, if not UTF-8, UTF-16 or Windows-1252.", (Kind.TEXT,), default=None)
_TEXT = Slot("text", "Columns to keep as written.", (Kind.NAME, Kind.LIST), default=None, items=(Kind.NAME,))


def _loaded_kind(file: Any, **_options: Any) -> Kind:
    if isinstance(file, str) and file.lower().endswith(".vmodel"):
        return Kind.MODEL
    return Kind.ANY if isinstance(file, Unknown) and file.kind not in (Kind.TABLE, Kind.LIST) else Kind.TABLE


def _verify(call: Invocation, file: Any, decimal: Any, dates: Any, **_options: Any) -> None:
    if isinstance(decimal, str) and decimal not in (".", ","):
        raise InputError(f'"{decimal}" is no decimal mark', 'write `decimal="."` or `decimal=","`', about="decimal")
    if isinstance(dates, str) and "%y" not in dates.lower():
        raise InputError(f'"{dates}" is no format for dates', 'write it like `dates="%d/%m/%Y"`', about="dates")
    if isinstance(file, list) and not (file and all(isinstance(name, str | Unknown) for name in file)):
        raise InputError("this is no list of files", 'write `load ["a.csv", "b.csv"]`')


def _texts(value: Any) -> tuple[str, ...]:
    values = [] if value is None else value if isinstance(value, list) else [value]
    return tuple(each if isinstance(each, str) else spell(each) for each in values)


def _read(
    call: Invocation, paths: list[Path], *, text: Any, missing: Any = None, **settings: Any
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    from vinelang.data.reading import Options, Remarks, read_table, read_tables

    options = Options(text=_texts(text), missing=_texts(missing), jobs=call.context.jobs, **settings)
    remarks = Remarks()
    frame = read_table(paths[0], options, remarks) if len(paths) == 1 else read_tables(paths, options, remarks)
    for doubt in remarks.doubts:
        call.warn(*doubt)
    return frame, tuple(dict.fromkeys(remarks.notes))


@verb(
    "Read a table as it was saved, or a saved model. The summary says how the file was read.",
    Slot(
        "file",
        "CSV or TSV (also compressed), Excel, Parquet or JSON. A list or a pattern such as "
        '"prices/*.csv" joins dated files on date.',
        (Kind.TEXT, Kind.TABLE, Kind.LIST),
        positional=True,
        items=(Kind.TEXT,),
    ),
    _SHEET,
    _TABLE,
    Slot(
        "field",
        "The price field; by default `Adj Close`, else `Close`. `all` keeps the file's columns as they are.",
        (Kind.NAME,),
        default=None,
    ),
    _DATES,
    _DECIMAL,
    _ENCODING,
    Slot(
        "missing",
        "What else the file writes for a gap.",
        (Kind.TEXT, Kind.NUMBER, Kind.LIST),
        default=None,
        items=(Kind.TEXT, Kind.NUMBER),
    ),
    _TEXT,
    gives=Kind.TABLE,
    foresee=_loaded_kind,
    verify=_verify,
    example='load "prices.csv"',
)
def load(call: Invocation, file: str | list[str] | Table, **options: Any) -> Value:
    if isinstance(file, str) and _loaded_kind(file) is Kind.MODEL:
        from vinelang.results.saved_models import load_model

        return load_model(call, call.context.files.to_read(file))
    if not isinstance(file, str | list):
        return file
    from vinelang.runtime.table import Table

    names = _texts(file)
    paths = list(dict.fromkeys(path for name in names for path in call.context.files.matching(name)))
    frame, notes = _read(call, paths, **options)
    return Table(frame, listing(names, 3), notes=notes)


@verb(
    "Read the attributes of assets, such as their sectors. The first column names the asset.",
    Slot("file", "A file in any form that `load` reads, or a table.", (Kind.TEXT, Kind.TABLE), positional=True),
    Slot("missing", "The group of any asset that lacks an attribute.", (Kind.TEXT,), default=None),
    _SHEET,
    _TABLE,
    _DATES,
    _DECIMAL,
    _ENCODING,
    _TEXT,
    gives=Kind.ASSETS,
    pictures=("histograms",),
    verify=_verify,
    example='assets "sectors.csv"',
)
def assets(call: Invocation, file: str | Table, missing: str | None, **options: Any) -> Assets:
    from vinelang.data.attributes import Attributes
    from vinelang.runtime.table import Assets

    if isinstance(file, str):
        frame, notes = _read(call, [call.context.files.to_read(file)], of_assets=True, **options)
        return Assets(Attributes.from_table(frame, missing), file, notes)
    return Assets(Attributes.from_table(file.frame, missing), file.origin)


VERBS = (load, assets)
