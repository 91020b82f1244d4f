"""The verb `returns`."""

from dataclasses import replace
from typing import TYPE_CHECKING

from vinelang.errors import InputError, listing
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Slot, number, verb
from vinelang.runtime.values import Kind
from vinelang.verbs.slots import CALENDAR_UNITS, ON

if TYPE_CHECKING:
    from vinelang.runtime.table import Table


@verb(
    "Turn prices into returns, or say what kind of returns a table already holds.",
    Slot(
        "kind", "`change` is the plain difference, for yields.", choices=("simple", "log", "change"), default="simple"
    ),
    Slot("given", "What the table holds now.", choices=("prices", "simple", "log", "percent"), default="prices"),
    Slot(
        "every",
        "Take the last price of each such period, or compound its returns.",
        choices=CALENDAR_UNITS,
        default=None,
    ),
    Slot("benchmark", "A column to set aside and compare with; it is not investable.", (Kind.NAME,), default=None),
    Slot(
        "jumps",
        "A price that moves 30-fold stops the script, and a likely split is warned of. `missing` drops the "
        "returns of both; `keep` takes them as real.",
        choices=("stop", "missing", "keep"),
        default="stop",
    ),
    number("per_year", "Periods in a year, if the dates do not say.", None, low=0.01),
    ON,
    gives=Kind.TABLE,
    example="returns kind=log every=week benchmark=SP500",
)
def returns(
    call: Invocation,
    kind: str,
    given: str,
    every: str | None,
    benchmark: str | None,
    jumps: str,
    per_year: float | None,
    on: Table,
) -> Table:
    from vinelang.data.columns import require_column
    from vinelang.data.returns import to_returns

    frame = on.frame
    if on.holds is not None:
        if on.holds == "change" or ("given" in call.given and given != on.holds):
            raise InputError(f"the table already holds {on.describe()}", "apply `returns` to the prices, with `on`")
        given = on.holds
        if on.benchmark is not None:
            frame, benchmark = frame.join(on.benchmark), benchmark or on.benchmark.name
            if benchmark != on.benchmark.name:
                frame = frame.drop(columns=on.benchmark.name)
    if benchmark is not None:
        require_column(benchmark, list(frame.columns), "with no index among them, leave out `benchmark=`")
        if frame.shape[1] == 1:
            raise InputError("the benchmark is the only column", "keep at least one asset", about=benchmark)
    made = to_returns(
        frame, kind=kind, given=given, every=every, jumps=jumps, trusted=on.holds is not None and not on.altered
    )
    if made.splits:
        call.warn(
            f"these moves look like unadjusted splits or wrong prices: {listing(made.splits)}",
            "use adjusted prices; `jumps=missing` drops these returns, and `jumps=keep` accepts them",
        )
    frequency = on.frequency if on.holds and every is None else made.frequency
    return on.changed(
        made.frame if benchmark is None else made.frame.drop(columns=benchmark),
        *made.notes,
        holds=kind,
        frequency=replace(frequency, per_year=per_year or frequency.per_year),
        benchmark=None if benchmark is None else made.frame[benchmark],
        truth=on.truth if every is None else None,
    )


VERBS = (returns,)
