"""The verb `save`."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from vinelang.errors import InputError, listing
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Default, Signature, Slot
from vinelang.runtime.values import Kind, Unknown, Value
from vinelang.verbs.slots import TABLES

TABLE_FORMATS = (".csv", ".xlsx", ".parquet", ".json")


def _ending(to: str) -> str:
    return f".{to.rpartition('.')[2].lower()}"


def _export_ending(to: str) -> str | None:
    return None if _ending(to) in TABLE_FORMATS else _ending(to)


def _verify(call: Invocation, value: Any, to: Any) -> None:
    exports = value.exports if isinstance(value, Unknown | Value) else ()
    if isinstance(to, str) and exports is not None and _export_ending(to) not in (None, *exports):
        hint = f"end the name in {listing([*exports, *TABLE_FORMATS], 12)}"
        raise InputError(f"this cannot be saved as {_export_ending(to)}", hint, about=to)


def _save(call: Invocation, value: Any, to: str) -> None:
    if ending := _export_ending(to):
        value.compute()
        write = getattr(value, f"write_{ending[1:]}")
    else:
        from vinelang.data.writing import write_table

        frame = value.as_frame() if isinstance(value, Value) else value
        frame = frame.to_frame(frame.name or "value") if frame.ndim == 1 else frame
        write = partial(write_table, frame, _ending(to))
    with call.context.files.writing(to) as stream:
        write(stream)


def save_verb(verbs: Iterable[Signature]) -> Signature:
    """`save`, for the results of `verbs`."""
    results = [verb for verb in verbs if verb.parts]
    kinds = tuple(dict.fromkeys([*TABLES, Kind.ASSETS, *(verb.gives for verb in results)]))
    endings = tuple(dict.fromkeys([*TABLE_FORMATS, *(ending for verb in results for ending in verb.exports)]))
    return Signature(
        "save",
        "Write a table or a part at full precision, with its labels in the first column. The old file is "
        "replaced only once the new one is whole.",
        (
            Slot(
                "value",
                "What to write. A result gives its main table: a covariance, weights or a summary.",
                kinds,
                default=Default.CURRENT,
                positional=True,
            ),
            Slot("to", "The file to write.", (Kind.TEXT,), writes=endings),
        ),
        example='save portfolio(minvar).weights to="weights.csv"',
        gives=Kind.NONE,
        run=_save,
        verify=_verify,
        effect=True,
    )
