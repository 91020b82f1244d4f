"""What can be typed at the cursor. Nothing here fits a model or reads a file's content."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from vinelang.cli.repl.commands import COMMANDS
from vinelang.cli.repl.contents import axes_of, labels_of, parts_of, value_at
from vinelang.cli.repl.cursor import Cursor, Level, cursor_after, signatures
from vinelang.errors import spell_name
from vinelang.runtime.frames import Scope
from vinelang.runtime.manual import KEYWORDS, gist, topics_of
from vinelang.runtime.modules import standard_modules
from vinelang.runtime.signatures import OPEN, Library, Signature, Slot
from vinelang.runtime.values import Kind, TableValue, kind_of
from vinelang.syntax.mistakes import RESERVED

_FORMULA_TERMS = ("I", "factor", "bins", "spline", "offset")
_NAMING_COLUMNS = frozenset({Kind.COLUMN, Kind.NAME, Kind.SELECTION, Kind.FORMULA, Kind.NAMED_LIST, Kind.ANY})
_ON = re.compile(r"\bon[\s=]+([\w.]+)")


class Offer(NamedTuple):
    """`text` takes the place of the `replaces` characters before the cursor."""

    text: str
    replaces: int
    shown: str
    note: str


class _Word(NamedTuple):
    name: str
    note: str
    written: str = ""  # if not just as its name


def offers(before: str, after: str, library: Library, scope: Scope) -> list[Offer]:
    """The completions between the texts `before` and `after` the cursor."""
    if before.startswith(":") and "\n" not in before:
        return _command_offers(before, after)
    cursor = cursor_after(before, library, scope)
    if cursor is None:
        return []
    words = _Vocabulary(cursor, library, scope, after.partition("\n")[0])
    if cursor.quote == '"':
        return _path_offers(cursor.word, "" if after.startswith('"') else '"')
    if cursor.quote:
        closer = "" if after.startswith("`") else "`"
        quoted = (_Word(each.name, each.note, each.name + closer) for each in words.labels())
        return _matching(cursor.word, quoted)
    # The first tier with a match is the whole offer, so that likely words are not lost among possible ones.
    return next(filter(None, (_matching(cursor.word, tier) for tier in words.tiers())), [])


def _matching(typed: str, words: Iterable[_Word]) -> list[Offer]:
    """The words that start as typed; failing those, the ones that do in another letter case."""
    alike = [word for word in words if word.name.lower().startswith(typed.lower())]
    chosen = [word for word in alike if word.name.startswith(typed)] or alike
    texts = {word.written or word.name: word.note for word in chosen}
    return [Offer(text, len(typed), text.strip(), note) for text, note in texts.items()]


def _command_offers(before: str, after: str) -> list[Offer]:
    name, space, path = before.partition(" ")
    if not space:
        return _matching(name, (_Word(f":{name}", command.doc) for name, command in COMMANDS.items()))
    path = path.lstrip()
    return _path_offers(path.removeprefix('"'), '"' * (path.startswith('"') and not after))


def _path_offers(typed: str, closer: str) -> list[Offer]:
    folder, start = os.path.split(typed)
    words = []
    with suppress(OSError, ValueError, RuntimeError):
        for path in sorted(Path(folder).expanduser().iterdir()):
            if (start or not path.name.startswith(".")) and not re.search(r'["\r\n]', path.name):
                words.append(_Word(path.name, "", path.name + ("/" if path.is_dir() else closer)))
    return [offer._replace(shown=offer.text.removesuffix('"')) for offer in _matching(start, words)]


def _calls(callables: Iterable[Signature]) -> list[_Word]:
    return [_Word(each.name, gist(each.doc), f"{each.name}(") for each in callables]


class _Vocabulary:
    """The words that make sense at one cursor."""

    def __init__(self, cursor: Cursor, library: Library, scope: Scope, rest_of_line: str) -> None:
        self._cursor, self._library, self._scope = cursor, library, scope
        self._level = cursor.levels[-1]
        self._verbs = signatures(library, scope)
        named = [value_at(name, scope) for name in _ON.findall(" ".join([*cursor.before, rest_of_line]))]
        self._table: Any = next((each for each in named if isinstance(each, TableValue)), scope.current.get(Kind.TABLE))

    def tiers(self) -> Iterator[Iterable[_Word]]:
        cursor, level = self._cursor, self._level
        opening = cursor.before[0].type if cursor.before else ""
        if opening == "USE":
            yield (_Word(name, "standard library") for name in standard_modules() if len(cursor.before) == 1)
        elif opening in ("LET", "PARAM", "FOR", "DEF") and len(cursor.before) < 3:
            return
        elif cursor.word.startswith("."):
            parts = cursor.closed.signature.parts if cursor.closed and cursor.closed.signature else ()
            yield (_Word(f".{part.name}", gist(part.doc)) for part in parts)
        elif cursor.wants_verb:
            yield self._parts() or self._openings()
        elif cursor.follows_value:
            yield self._options() if not level.opener else ()
        elif level.opener == "_CELL":
            yield self.labels()
        else:
            yield from self._value_tiers(level.slot)

    def _openings(self) -> list[_Word]:
        words = [_Word(name, gist(verb.doc)) for name, verb in self._verbs.items()]
        if not self._cursor.before:
            words += [_Word(name, gist(each.doc), f"{name} ") for name, each in KEYWORDS.items()]
        return [*self._variables(OPEN), *words]

    def _value_tiers(self, slot: Slot | None) -> Iterator[list[_Word]]:
        level, previous = self._level, self._cursor.before[-1]
        starts_argument = level.key is None and (
            previous.type in ("NAME", "_CALL") or (level.opener and previous == ",")
        )
        options = self._options() if starts_argument else []
        if slot is None:
            yield options
            yield [*self.labels(), *self._variables(OPEN)] if level.signature is None else []
        elif slot.literal and level.signature and level.signature.name == "help":
            yield [_Word(name, gist(each.doc)) for name, each in topics_of(self._library, self._verbs).items()]
        else:
            yield [*self._parts(), *self._choices(slot), *self._variables(slot), *self._names(slot), *options]
            makers = (verb for verb in self._verbs.values() if verb.gives in slot.kinds and verb.gives is not Kind.ANY)
            terms = [_Word(name, "formula term", f"{name}(") for name in _FORMULA_TERMS if Kind.FORMULA in slot.kinds]
            yield [*_calls(makers), *terms]
            if self._cursor.word:
                yield [*self._variables(OPEN), *_calls(self._library.functions.values())]
                yield _calls(self._verbs.values())

    def _options(self) -> list[_Word]:
        level = self._level
        slots = level.signature.slots if level.signature else ()
        return [
            _Word(slot.name, gist(slot.doc), slot.name + (" " if _is_keyword(slot, level) else "="))
            for slot in slots
            if slot.name not in level.given and not _is_given_in_place(slot, level)
        ]

    def _choices(self, slot: Slot) -> list[_Word]:
        choices = slot.choice_named
        if self._level.signature and self._level.signature.name == "plot" and slot.name == "kind":
            drawn = value_at(self._level.first_name or "", self._scope)
            own = () if hasattr(drawn, "ndim") else getattr(drawn, "pictures", None)
            choices = {name: name for name in own or choices}
        words = [_Word(name, "" if isinstance(each, str) else gist(each.doc)) for name, each in choices.items()]
        if Kind.TRUTH in slot.kinds and Kind.COLUMN not in slot.kinds:
            words += [_Word("true", ""), _Word("false", "")]
        return words

    def _variables(self, slot: Slot) -> list[_Word]:
        kinds = {name: kind_of(binding.value) for name, binding in self._scope.variables.items()}
        return [_Word(name, kind.noun) for name, kind in kinds.items() if slot.takes(kind)]

    def _parts(self) -> list[_Word]:
        path = self._cursor.word.rpartition(".")[0]
        parts = parts_of(value_at(path, self._scope)) if path else {}
        return [_Word(f"{path}.{name}", gist(doc)) for name, doc in parts.items() if spell_name(name) == name]

    def _names(self, slot: Slot) -> list[_Word]:
        outermost = next((level.signature for level in self._cursor.levels if level.signature), None)
        reads_a_file = outermost is not None and "file" in outermost.slot_named
        if reads_a_file or not (slot.deferred or _NAMING_COLUMNS & {*slot.kinds, *slot.items}):
            return []
        words = self.labels()
        if slot.name != "limits":
            return words
        held = [word for word in words if word.note != "column" or word.name in self._table.frame.columns]
        return [*held, _Word("each", "every group of an attribute", "each(")]

    def labels(self) -> list[_Word]:
        """The columns, attributes and groups that may be meant, in backticks where they need them."""
        level = self._level
        if level.opener == "_CELL":
            axes = axes_of(value_at(level.owner, self._scope))
            notes = dict.fromkeys(labels_of(axes[level.position]) if level.position < len(axes) else (), "")
        else:
            notes = dict.fromkeys(self._table.names() if self._table else (), "column") | self._attributes()
        taken = frozenset(map(str.lower, RESERVED)).union(
            () if level.opener == "_CELL" else self._scope.variables, (level.slot or OPEN).choice_named
        )
        return [
            _Word(name, note, f"`{name}`" if name in taken else spell_name(name))
            for name, note in notes.items()
            if not re.search(r"[`\r\n]", name)
        ]

    def _attributes(self) -> dict[str, str]:
        slots = {level.slot.name for level in self._cursor.levels if level.slot}
        holder = self._scope.current.get(Kind.ASSETS) or self._table
        attributes = getattr(holder, "attributes", None)
        if attributes is None or not slots & {"order", "limits", "attribute", "colour"}:
            return {}
        frame = attributes.frame
        found = dict.fromkeys(frame.columns, "attribute")
        if "limits" in slots:
            found |= {group: name for name in frame.columns for group in labels_of(frame[name].unique())}
        return found


def _is_keyword(slot: Slot, level: Level) -> bool:
    return slot.name in ("using", "on") and not level.opener


def _is_given_in_place(slot: Slot, level: Level) -> bool:
    """Whether a value without a name is in this slot, or nobody would write its name."""
    if not slot.positional or level.signature is None:
        return False
    before_it = [each for each in level.signature.slots if each.positional].index(slot)
    return not (level.opener or slot.is_open) or before_it < level.position - len(level.given) or slot.many
