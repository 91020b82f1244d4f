"""A host's Python function as a verb. Its annotations become slots, so scripts are checked against them."""

import inspect
import re
from annotationlib import Format
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, Union, get_args, get_origin

from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.host import from_python, to_python
from vinelang.runtime.signatures import Bounds, Default, Signature, Slot
from vinelang.runtime.values import Kind, TableValue, Value, kind_of

_KIND_OF_TYPE = {
    "int": Kind.NUMBER,
    "float": Kind.NUMBER,
    "str": Kind.TEXT,
    "bool": Kind.TRUTH,
    "date": Kind.DATE,
    "datetime": Kind.DATE,
    "list": Kind.LIST,
    "dict": Kind.NAMED_LIST,
    "Series": Kind.COLUMN,
    "DataFrame": Kind.TABLE,
    "NoneType": Kind.NONE,
}
_CURRENT_SLOTS = {
    "on": Slot("on", "The table to work on.", (Kind.TABLE,), default=Default.CURRENT),
    "using": Slot("using", "The risk model to work with.", (Kind.RISK_MODEL, Kind.NETWORK), default=Default.CURRENT),
}
_RESERVED = ("using", "on", "and", "or", "not", "in", "let", "param", "use", "def", "for", "return")


def host_verb(function: Callable[..., Any], name: str) -> Signature:
    if not re.fullmatch(r"[^\W\d]\w*", name) or name in _RESERVED:
        raise ValueError(f"{name!r} cannot be the name of a verb; give another with `name=`")
    try:
        declared = inspect.signature(function, eval_str=True)
    except NameError:  # a type that is imported only for the type checker
        declared = inspect.signature(function, annotation_format=Format.FORWARDREF)
    gives = _kinds(declared.return_annotation)

    def run(call: Invocation, /, **arguments: Any) -> Any:
        try:
            value = from_python(function(**to_python(arguments)), name)
        except InputError:
            raise
        except ValueError as error:
            raise InputError(f"`{name}` failed: {error}", f"see `help {name}`") from error
        if Kind.ANY not in gives and kind_of(value) not in gives:
            raise TypeError(f"the verb {name!r} returned {kind_of(value).value}, against its annotation")
        call.fits_read.update(_seen(list(arguments.values()), by_row=isinstance(value, TableValue)))
        is_reworked = isinstance(value, TableValue) and "on" in arguments
        return arguments["on"].reworked(value, name) if is_reworked else value

    return Signature(
        name,
        " ".join((inspect.getdoc(function) or "A verb of the host program.").split()),
        tuple(map(_slot, declared.parameters.values())),
        gives=gives[0] if len(gives) == 1 else Kind.ANY,
        run=run,
        effect=True,  # it may write or send, so it runs once, in its turn
    )


def _seen(given: Any, *, by_row: bool) -> frozenset[TableValue]:
    """The tables that a value computed from `given` may reveal, so that no backtest on them can hold it."""
    if isinstance(given, list | dict):
        items = given.values() if isinstance(given, dict) else given
        return frozenset().union(*(_seen(item, by_row=by_row) for item in items))
    if isinstance(given, TableValue):
        return given.fits_read() if by_row else given.fits_read() | {given}
    return given.fitted_to() if isinstance(given, Value) else frozenset()


def _slot(parameter: inspect.Parameter) -> Slot:
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
        raise ValueError(f"a verb gets its values by name, so it cannot have the parameter `{parameter}`")
    if any(getattr(each, "__module__", "").startswith("polars") for each in _alternatives(parameter.annotation)):
        raise ValueError(f"a verb gets pandas objects; name those for `{parameter.name}`, and use polars.from_pandas")
    if parameter.name in _CURRENT_SLOTS:
        return _CURRENT_SLOTS[parameter.name]
    slot = Slot(
        parameter.name,
        "",
        default=Default.REQUIRED if parameter.default is parameter.empty else parameter.default,
        positional=parameter.kind is parameter.POSITIONAL_OR_KEYWORD,
    )
    if get_origin(parameter.annotation) is Literal:
        return replace(slot, choices=tuple(map(str, get_args(parameter.annotation))))
    kinds, types = _kinds(parameter.annotation), _alternatives(parameter.annotation)
    is_whole = int in types and float not in types
    return replace(slot, kinds=(*kinds, Kind.COLUMN) if Kind.ANY in kinds else kinds, bounds=Bounds(whole=is_whole))


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    if get_origin(annotation) is Union:
        return get_args(annotation)
    return (type(None) if annotation is None else get_origin(annotation) or annotation,)


def _kinds(annotation: Any) -> tuple[Kind, ...]:
    kinds = [_KIND_OF_TYPE.get(getattr(each, "__name__", ""), Kind.ANY) for each in _alternatives(annotation)]
    return (Kind.ANY,) if Kind.ANY in kinds else tuple(dict.fromkeys(kinds))
