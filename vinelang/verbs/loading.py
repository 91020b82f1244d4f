"""Verbs that read files: `load` and `assets`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Slot, verb
from vinelang.runtime.values import Kind, Unknown, Value

if TYPE_CHECKING:
    from vinelang.runtime.table import Assets, Table

_SOURCE = Slot("file", "A CSV file, which may be compressed, or a table.", (Kind.TEXT, Kind.TABLE), positional=True)


def _loaded_kind(file: Any, **_options: Any) -> Kind:
    if isinstance(file, str) and file.lower().endswith(".vmodel"):
        return Kind.MODEL
    return Kind.ANY if isinstance(file, Unknown) and file.kind is not Kind.TABLE else Kind.TABLE


@verb("Read a table, or a saved model.", _SOURCE, gives=Kind.TABLE, foresee=_loaded_kind, example='load "prices.csv"')
def load(call: Invocation, file: str | Table) -> Value:
    if isinstance(file, str) and _loaded_kind(file) is Kind.MODEL:
        from vinelang.results.saved_models import load_model

        return load_model(call, call.context.files.to_read(file))
    from vinelang.data.reading import read_table
    from vinelang.runtime.table import Table

    return Table(read_table(call.context.files.to_read(file)), file) if isinstance(file, str) else file


@verb(
    "Read the attributes of assets, such as their sectors. The first column names the asset.",
    _SOURCE,
    Slot("missing", "The group of any asset that lacks an attribute.", (Kind.TEXT,), default=None),
    gives=Kind.ASSETS,
    example='assets "sectors.csv"',
)
def assets(call: Invocation, file: str | Table, missing: str | None) -> Assets:
    from vinelang.data.attributes import Attributes
    from vinelang.data.reading import read_table
    from vinelang.runtime.table import Assets

    if isinstance(file, str):
        frame = read_table(call.context.files.to_read(file), find_dates=False)
        return Assets(Attributes.from_table(frame, missing), file)
    return Assets(Attributes.from_table(file.frame, missing), file.origin)


VERBS = (load, assets)
