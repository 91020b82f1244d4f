"""One signature for each verb, function and method. It drives checking, binding, help and the reference."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from vinelang.runtime.values import OPERANDS, Kind, Part, spell


class Default:
    """Defaults that are not values."""

    REQUIRED = object()
    CURRENT = object()  # the current value of the slot's first kind
    CURRENT_IF_ANY = object()  # the same, or none


@dataclass(frozen=True)
class Bounds:
    low: float = float("-inf")
    high: float = float("inf")
    whole: bool = False

    def admit(self, number: float) -> bool:
        return self.low <= number <= self.high and abs(number) < 1e300 and not (self.whole and number % 1)

    def __str__(self) -> str:
        noun = "a whole number" if self.whole else "a number"
        if self.high < float("inf"):
            return f"{noun} from {spell(self.low)} to {spell(self.high)}"
        return f"{noun} from {spell(self.low)} up" if self.low > float("-inf") else noun


@dataclass(frozen=True)
class Slot:
    """A value that a verb or method takes. A choice is a plain word, or a method with its own settings."""

    name: str
    doc: str
    kinds: tuple[Kind, ...] = ()
    choices: tuple[str | Signature, ...] = ()
    default: Any = Default.REQUIRED
    bounds: Bounds = Bounds()
    positional: bool = False
    many: bool = False  # all the remaining values, or lists of them
    whole_lists: bool = False  # a list is one value, and stays as it is
    deferred: bool = False  # the verb gets a `Deferred`, and evaluates it as it sees fit
    scored: bool = False  # an `on` whose table is only scored, so that models written beside it are not built on it
    literal: bool = False  # a bare name is itself, even if a variable has that name
    items: tuple[Kind, ...] = ()  # the kinds inside a list, if they are fixed
    as_table: Callable[[Any], Any] | None = None  # makes of its value the other slots' current table
    writes: tuple[str, ...] = ()  # a file to write, by its possible endings

    @cached_property
    def choice_named(self) -> Mapping[str, str | Signature]:
        return {choice if isinstance(choice, str) else choice.name: choice for choice in self.choices}

    @cached_property
    def methods(self) -> tuple[Signature, ...]:
        """The choices that are not plain words."""
        return tuple(choice for choice in self.choices if isinstance(choice, Signature))

    @cached_property
    def item_slot(self) -> Slot:
        if self.many and not self.whole_lists:
            return self
        if self.whole_lists and not self.many:
            return OPEN
        return (
            Slot(self.name, self.doc, (*self.items, Kind.LIST), items=self.items)
            if self.items
            else self
            if self.many
            else OPEN
        )

    @property
    def is_open(self) -> bool:
        return Kind.ANY in self.kinds

    def takes(self, kind: Kind) -> bool:
        if kind in self.kinds or self.is_open:
            return True
        if kind is Kind.NONE:
            return self.default is None
        if kind is Kind.LIST:
            return self.many
        if kind is Kind.RESULT_TABLE:
            return Kind.TABLE in self.kinds
        if kind in (Kind.TEXT, Kind.NAME):
            return bool(self.choices) or Kind.NAME in self.kinds or Kind.SELECTION in self.kinds
        return kind is Kind.METHOD and bool(self.methods)

    def expectation(self) -> str:
        """What the slot takes, in words."""
        nouns = [str(self.bounds) if kind is Kind.NUMBER else kind.value for kind in self.kinds]
        words = [f"`{name}`" for name in self.choice_named] + nouns
        *others, last = words
        return f"{', '.join(others)} or {last}" if others else last


OPEN = Slot("value", "Any value; a bare name waits for the slot that it ends up in.", (Kind.ANY,))
OPERAND = Slot("value", "What an operator or function works on.", OPERANDS, items=OPERANDS)


@dataclass(frozen=True, eq=False)
class Signature:
    """A verb or function, if it has `run`; otherwise a method.

    `run` gets the `Invocation`, then each slot by name. `verify` gets the same slots at every stage, some
    perhaps `Unknown`, and raises `InputError` if they do not go together.
    """

    name: str
    doc: str
    slots: tuple[Slot, ...] = ()
    example: str = ""
    gives: Kind = Kind.METHOD
    parts: tuple[Part, ...] = ()
    pictures: tuple[str, ...] = ()  # the natural one first; the result draws `name` in its `draw_name`
    exports: tuple[str, ...] = ()  # file endings besides a table's; it writes ".x" in its `write_x`
    run: Callable[..., Any] | None = None
    build: Callable[..., Any] | None = None  # of a method: from its settings to the backend's own form
    foresee: Callable[..., Kind] | None = None  # the kind that it gives, if that depends on its slots
    verify: Callable[..., None] | None = None
    extra: Slot | None = None  # options of any name; `run` gets them as `extras`, a `Deferred` for each name
    reads: tuple[Kind, ...] = ()  # the current values that it uses besides its slots
    effect: bool = False  # prints or writes, and so waits for the last stage
    eager: bool = False  # computed at its own statement, not when first read
    by_row: bool = False  # its expressions are mainly about columns
    lazy: bool = False  # gets its slots as functions, and evaluates only those that it needs

    @cached_property
    def slot_named(self) -> Mapping[str, Slot]:
        return {slot.name: slot for slot in self.slots}

    @cached_property
    def slots_in_order(self) -> list[Slot]:
        """First those that set the current table for the others."""
        return sorted(self.slots, key=lambda slot: slot.name != "on" and not slot.as_table)


def verb(doc: str, *slots: Slot, **details: Any) -> Callable[[Callable[..., Any]], Signature]:
    """Make a Python function into a verb of the same name, less any trailing underscore."""
    details.setdefault("gives", Kind.NONE)
    return lambda run: Signature(run.__name__.rstrip("_"), doc, slots, run=run, **details)


def method(doc: str, *slots: Slot, example: str = "") -> Callable[[Callable[..., Any]], Signature]:
    """Make a Python function into a method of the same name. `Method.build` calls it with the settings."""

    def signature_of(build: Callable[..., Any]) -> Signature:
        build.__qualname__ += ".build"  # the signature takes its name, so this is where pickle finds it
        return Signature(build.__name__.rstrip("_"), doc, slots, example, build=build)

    return signature_of


def number(name: str, doc: str, default: Any = Default.REQUIRED, **bounds: Any) -> Slot:
    return Slot(name, doc, (Kind.NUMBER,), default=default, bounds=Bounds(**bounds))


def positional(slot: Slot) -> Slot:
    return replace(slot, positional=True)


@dataclass(frozen=True)
class Library:
    """The verbs and functions that a session knows."""

    verbs: Mapping[str, Signature]
    functions: Mapping[str, Signature]
    methods: Mapping[str, Signature] = field(default_factory=dict)

    @classmethod
    def of(cls, verbs: Iterable[Signature], functions: Iterable[Signature]) -> Library:
        by_name = {verb.name: verb for verb in verbs}
        methods: dict[str, Signature] = {}
        waiting = list(by_name.values())
        while waiting:
            for slot in waiting.pop(0).slots:
                methods.update((each.name, each) for each in slot.methods)
                waiting += slot.methods
        return cls(by_name, {function.name: function for function in functions}, methods)

    @cached_property
    def choices(self) -> frozenset[str]:
        """Every name that is a choice of some slot."""
        signatures = [*self.verbs.values(), *self.methods.values()]
        return frozenset(name for each in signatures for slot in each.slots for name in slot.choice_named)

    @cached_property
    def table_suppliers(self) -> list[str]:
        """The verbs that give their models a table of their own."""
        return [name for name, verb in self.verbs.items() if any(slot.as_table for slot in verb.slots)]
