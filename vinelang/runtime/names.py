"""What a bare name means: one of the slot's choices, a variable, a part of one, or a column."""

from typing import Any

from vinelang.errors import InputError, day, listing, nearest, spell_name, suggestion
from vinelang.runtime.frames import Frame, Stage
from vinelang.runtime.signatures import Slot
from vinelang.runtime.values import OPERANDS, Kind, Part, TableValue, Unknown, Value, Word, kind_of, plain
from vinelang.syntax import nodes
from vinelang.syntax.diagnostics import Span, VineError, fault

_LABELLED = (Kind.TABLE, Kind.RESULT_TABLE, Kind.COLUMN, Kind.NAMED_LIST, Kind.ASSETS, Kind.ANY)
_FOREIGN_CONSTANTS = {"true": "true", "false": "false", "none": "none", "null": "none", "na": "none"}


def resolve(node: nodes.Name, slot: Slot, frame: Frame) -> Any:
    """The value of a variable or its part; for any other name a `Word`, which the slot then interprets."""
    name = node.text
    word = Word(name, node.span, node.backticked)
    if node.backticked or slot.literal:
        return word
    table = frame.current.get(Kind.TABLE)
    names_columns = Kind.NAME in slot.kinds or Kind.SELECTION in slot.kinds
    wants_columns = names_columns or Kind.COLUMN in slot.kinds
    is_column = wants_columns and isinstance(table, TableValue) and name in table.names()
    might_be_column = wants_columns and isinstance(table, Unknown) and (frame.by_row or names_columns)
    binding = frame.variable(name)
    if binding is None:
        if is_column or "." not in name:
            return word
        return _variable_with_parts(word, node.span, frame, might_be_column)
    kind = kind_of(binding.value)
    if name in slot.choice_named:
        if slot.takes(kind) and binding.value != word:
            raise _ambiguous(node, f"a choice of `{slot.name}`", "rename the variable")
        return word
    # Whoever calls a def from another file cannot rename its variables, so they win over the caller's columns.
    is_private = frame.top is not frame.main and frame.scope is not frame.top and name in frame.scope.variables
    if is_column and not is_private:
        if not (slot.takes(kind) and kind in (*OPERANDS, Kind.NAME)) or binding.value is None:
            return word if kind is not Kind.ANY else binding.value
        if kind is not Kind.NAME or binding.value != word:
            raise _ambiguous(node, "a column", f"write `{name}` in backticks for the column, or rename the variable")
    elif might_be_column and kind is not Kind.ANY and not slot.takes(kind):
        return word
    frame.fits_read |= binding.fits_read
    return binding.value


def _ambiguous(node: nodes.Name, other: str, hint: str) -> VineError:
    return fault(node.span, f"`{node.text}` is both a variable and {other}", hint)


def _variable_with_parts(word: Word, span: Span, frame: Frame, might_be_column: bool) -> Any:
    owner = word.text
    while "." in owner:
        owner = owner.rpartition(".")[0]
        if binding := frame.variable(owner):
            if might_be_column:
                return Unknown()
            frame.fits_read |= binding.fits_read
            return take_part(binding.value, word.text[len(owner) + 1 :], span, frame)
    return word


def opened(value: Any, frame: Frame) -> Any:
    """A result table that waits for a fit, as its frame once fits may run. Any other value as it is."""
    if not (isinstance(value, Value) and value.kind is Kind.RESULT_TABLE):
        return value
    frame.fits_read |= value.fitted_to()
    return value.as_frame() if frame.run.stage is Stage.PERFORM else value.outline(Part("", value.kind, ""))


def take_part(owner: Any, path: str, span: Span, frame: Frame) -> Any:
    """Follow a dotted path. At each step the longest name that exists wins, since columns may hold dots."""
    while path:
        owner = opened(owner, frame)
        names = _part_names(owner, span)
        if names is None:
            return Unknown()
        name = path
        while name not in names and "." in name:
            name = name.rpartition(".")[0]
        if name not in names:
            at = span.start + max(0, span.text.rfind(path))
            place = Span(span.source, at, at + len(name))
            message = f"{kind_of(owner).value} has no part `{name}`"
            raise fault(place, message, suggestion(name, names, "parts"))
        owner, path = _one_part(owner, name, frame), path[len(name) + 1 :]
    return owner


def _part_names(owner: Any, span: Span) -> list[str] | None:
    kind = kind_of(owner)
    if isinstance(owner, Unknown):
        if owner.axes:
            return None if owner.axes[-1] is None else list(owner.axes[-1])
        if kind in _LABELLED or (owner.parts is None and kind not in OPERANDS):
            return None
        return [part.name for part in owner.parts or ()]
    if isinstance(owner, Value):
        return [*(owner.names() if isinstance(owner, TableValue) else ()), *(part.name for part in owner.parts)]
    return [str(key) for key in owner.keys()] if kind in _LABELLED else []  # noqa: SIM118


def _one_part(owner: Any, name: str, frame: Frame) -> Any:
    if isinstance(owner, TableValue) and name in owner.names():
        return owner.column(name)
    if isinstance(owner, Unknown) and owner.axes:
        return Unknown(Kind.COLUMN, axes=owner.axes[:1]) if len(owner.axes) == 2 else Unknown()
    if not isinstance(owner, Unknown | Value):
        return plain(next(owner[key] for key in owner.keys() if str(key) == name))  # noqa: SIM118
    part = next(part for part in owner.parts or () if part.name == name)
    if isinstance(owner, Unknown):
        return Unknown(part.kind)
    frame.fits_read |= owner.fitted_to()
    return owner.part(name) if frame.run.stage is Stage.PERFORM else owner.outline(part)


def column(word: Word, frame: Frame) -> Any:
    """The column of the current table that a word names."""
    table = frame.current.get(Kind.TABLE)
    if isinstance(table, Unknown):
        return Unknown(Kind.COLUMN)
    if table is None:
        raise unknown_name(word, frame)
    if word.text in table.names():
        return table.column(word.text)
    known = [*table.names(), *(() if word.backticked else frame.variable_names())]
    hint = _near_name(word, known) or f"the columns are: {listing([*map(spell_name, table.names())], 12)}"
    noun = "column" if word.backticked else "column or variable"
    raise fault(word.span, f"there is no {noun} `{word.text}`", hint)


def unknown_name(word: Word, frame: Frame, slot: Slot | None = None) -> VineError:
    """The fault for a word that can only be a variable, or one of the slot's choices."""
    choices = list(slot.choice_named) if slot else []
    hint = _near_name(word, [*choices, *frame.variable_names()])
    if slot and choices:
        message = f"`{word.text}` is not a choice of `{slot.name}`"
        return fault(word.span, message, hint or f"it takes {slot.expectation()}")
    verbs = frame.run.context.library.verbs.values()
    makers = [verb for verb in verbs if slot and verb.gives in slot.kinds and verb.slots]
    if word.text in frame.run.context.library.verbs:
        hint = f"to call the verb, write `{word.text}()`"
    elif maker := next((verb for verb in makers if word.text in verb.slots[0].choice_named), None):
        hint = f"write `{maker.name}({word.text})`"
    elif slot and Kind.TEXT in slot.kinds:
        hint = hint or f'put text in quotes: "{word.text}"'
    elif slot and not slot.is_open:
        hint = hint or f"`{slot.name}` takes {slot.expectation()}"
    hint = hint or f"define it first with `let {word.text} = ...`, or put text in quotes"
    return fault(word.span, f"there is no variable `{word.text}`", hint)


def _near_name(word: Word, known: list[str]) -> str | None:
    owner, dot, path = word.text.partition(".")
    match = _FOREIGN_CONSTANTS.get(word.text.lower()) or nearest(word.text, known)
    if dot and (match is None or "." not in match) and (near_owner := nearest(owner, known)):
        match = f"{near_owner}.{path}"
    return match and f"did you mean `{match}`?"


def take_cell(owner: Any, keys: list[Any]) -> Any:
    """`owner[keys]`: by label, or by position from 1 for a number."""
    kind = kind_of(owner)
    if kind not in (*_LABELLED, Kind.LIST):
        raise InputError(f"{kind.value} has no cells", "take cells of a table, a column or a list")
    if isinstance(owner, Unknown) or any(isinstance(key, Unknown) for key in keys):
        for key, labels in zip(keys, getattr(owner, "axes", None) or (), strict=False):
            if isinstance(key, str) and labels is not None and len(keys) == len(owner.axes):
                _position(key, labels)
        return Unknown()
    if isinstance(owner, Value):
        owner = owner.for_python()
    if any(kind_of(key) is Kind.COLUMN for key in keys):
        return _rows_where(owner, keys)
    axes = [range(len(owner))] if kind is Kind.LIST else [list(owner)] if isinstance(owner, dict) else owner.axes
    if len(keys) > len(axes):
        raise InputError(f"{kind.value} takes at most {len(axes)} in `[ ]`, not {len(keys)}", "remove the extra ones")
    if isinstance(owner, list | dict):
        return list(owner.values() if isinstance(owner, dict) else owner)[_position(keys[0], axes[0])]
    if len(keys) < len(axes) and isinstance(keys[0], str) and keys[0] not in axes[0]:
        return owner.iloc[:, _position(keys[0], axes[1])]
    return plain(
        owner.iloc[tuple(map(_position, keys, axes, strict=True)) if len(keys) > 1 else _position(keys[0], axes[0])]
    )


def _rows_where(owner: Any, keys: list[Any]) -> Any:
    if len(keys) > 1 or isinstance(owner, list | dict) or not owner.index.equals(keys[0].index):
        hint = "write it alone, on the same rows: `p.weights[p.weights > 0]`"
        raise InputError("this condition cannot pick rows here", hint)
    return owner[keys[0].fillna(False).to_numpy(bool)]


def _position(key: Any, labels: Any) -> int:
    if kind_of(key) is Kind.NUMBER:
        if not 1 <= key <= len(labels) or key % 1:
            raise InputError(f"there is no position {key:g}", f"positions run from 1 to {len(labels)}")
        return int(key) - 1
    try:
        return list(labels).index(key)
    except ValueError:
        name, *known = (day(label) for label in [key, *labels])
        raise InputError(f"nothing here is labelled `{name}`", suggestion(name, known, "labels"), about=name) from None
