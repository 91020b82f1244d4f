"""Slots that several verbs share."""

from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Default, Slot, number, positional
from vinelang.runtime.values import Kind, spell

CALENDAR_UNITS = ("day", "week", "month", "quarter", "year")

TABLES = (Kind.TABLE, Kind.RESULT_TABLE, Kind.COLUMN)

ON = Slot("on", "The table to work on.", (Kind.TABLE,), default=Default.CURRENT)
SEED = number(
    "seed", "Seeds the random draws; by default, the session's seed.", None, low=0, high=2**32 - 1, whole=True
)


def chosen_seed(call: Invocation, seed: int | None) -> int:
    return call.context.seed if seed is None else seed


def description(call: Invocation, main: object, **options: object) -> str:
    """The statement in short: its main value, and the options that were given a value."""
    written = [f"{name}={spell(value)}" for name, value in options.items() if name in call.given and value is not None]
    return " ".join([spell(main), *written]).replace('"', "")


def sample_size(n: int, p: int) -> tuple[Slot, Slot]:
    """The size of a simulated sample, with these defaults."""
    return (
        positional(number("n", "How many rows.", n, low=3, high=10_000_000, whole=True)),
        positional(number("p", "How many columns.", p, low=2, high=5_000, whole=True)),
    )
