"""The verb `plot`."""

from collections.abc import Iterable
from typing import Any

from vinelang.errors import InputError, listing
from vinelang.results.pictures import Drawn, own_pictures, picture_of
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Default, Signature, Slot
from vinelang.runtime.values import Kind, Unknown, kind_of
from vinelang.verbs.slots import TABLES

_TABLE_PICTURES = ("lines", "bars", "histograms")
_ENDINGS = (".png", ".svg", ".pdf")


def _verify(call: Invocation, value: Any, kind: Any, to: Any) -> None:
    if isinstance(value, Unknown) and value.pictures is None:
        return
    pictures = own_pictures(value) or (_TABLE_PICTURES if kind_of(value) in TABLES else ())
    if not pictures:
        raise InputError(f"{kind_of(value).value} of this sort has no picture", "plot one of its parts")
    if isinstance(kind, str) and kind not in pictures:
        raise InputError(f"this has no picture `{kind}`", f"its pictures are: {listing(pictures)}", about=kind)


def _plot(call: Invocation, value: Any, kind: str | None, to: str | None) -> Drawn | None:
    title = call.node.values[0].span.text if call.node.values else (value.label if own_pictures(value) else "Table")
    picture = picture_of(value, kind, title)
    # Drawn even if nobody looks, so that a script fails alike in every interface.
    content = picture.encoded("png" if to is None else to.rpartition(".")[2].lower())
    if to is not None:
        with call.context.files.writing(to) as stream:
            stream.write(content)
    call.context.output.draw(picture, to)
    return Drawn(picture) if to is None and call.context.output.hands_back(call.node) else None


def plot_verb(verbs: Iterable[Signature]) -> Signature:
    """`plot`, for the pictures that the results of `verbs` have."""
    drawn = [verb for verb in verbs if verb.pictures]
    kinds = tuple(dict.fromkeys([*TABLES, *(verb.gives for verb in drawn)]))
    pictures = tuple(dict.fromkeys([*(name for verb in drawn for name in verb.pictures), *_TABLE_PICTURES]))
    return Signature(
        "plot",
        "Draw the natural picture of a result.",
        (
            Slot("value", "What to draw.", kinds, default=Default.CURRENT, positional=True),
            Slot("kind", "Which picture; each verb's help lists those of its result.", choices=pictures, default=None),
            Slot(
                "to", "The file to write; with none, the picture is shown.", (Kind.TEXT,), default=None, writes=_ENDINGS
            ),
        ),
        example='plot portfolio(minvar) to="weights.png"',
        gives=Kind.NONE,
        run=_plot,
        verify=_verify,
        effect=True,
    )
