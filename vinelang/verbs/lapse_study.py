"""The verbs of a lapse study: `expose` and `experience`."""

from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from vinelang.errors import InputError, listing
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Bounds, Slot, number, verb
from vinelang.runtime.values import CURRENT_KINDS, Formula, Kind
from vinelang.verbs.estimation import REBUILD_ON
from vinelang.verbs.learning import (
    EVENT_CLASS,
    EXPOSURE,
    FORMULA,
    ID,
    WEIGHTS,
    names_in,
    table_to_score,
    verify_formula,
)
from vinelang.verbs.reshaping import as_column, columns_read
from vinelang.verbs.slots import ON

if TYPE_CHECKING:
    from vinelang.results.learning.experience import Experience
    from vinelang.results.learning.models import Model
    from vinelang.runtime.table import Table

_EXPOSED = (
    'simulate annuities(600)\nderive issued=2015-01-01 + row_number() ended=if(lapse == "Y", issued + 500, none)\n'
    'expose start=issued end=ended event=(lapse == "Y") until=2019-12-31'
)


def _verify_expose(call: Invocation, at: Any, **slots: Any) -> None:
    if at is None and (absent := [f"`{name}`" for name in ("end", "event", "until") if slots[name] is None]):
        hint = f"for example: {_EXPOSED.splitlines()[-1]}"
        raise InputError(f"`expose` needs {listing(absent)}", hint, "for the policies in force, give `at=DATE`")


@verb(
    "One row for each policy year, with `policy_year`, `period_start`, `period_end`, `exposure` and `event`. Later "
    "verbs use these by default, and keep the columns that are known only at exit out of `.`.",
    Slot("start", "The date of issue.", (Kind.COLUMN,)),
    Slot("end", "The date of exit; empty for a policy in force.", (Kind.COLUMN,), default=None),
    Slot("event", "Whether the exit is the one studied. Its year counts in full.", (Kind.COLUMN,), default=None),
    Slot("until", "The study's last day. Later exits are censored.", (Kind.DATE,), default=None),
    replace(ID, doc="The columns that name a policy; by default one that looks like an id, else a new `policy_row`."),
    Slot("at", "Instead, one row to score for each policy in force on this date.", (Kind.DATE,), default=None),
    ON,
    verify=_verify_expose,
    gives=Kind.TABLE,
    by_row=True,
    example=_EXPOSED,
)
def expose(call: Invocation, until: datetime, id: Any, at: datetime | None, on: Table, **given: Any) -> Table:
    from vinelang.results.exposure import PolicyFile

    written = {option.key.text: option.value for option in call.node.options}
    sources = {name: columns_read(written[name], on, given[name]) if name in written else set() for name in given}
    file = PolicyFile(on, {name: as_column(value, on) for name, value in given.items()}, sources, names_in(id))
    if at is not None:
        return file.in_force(at)
    years = file.exposed(until)
    if not years.frame["event"].any():
        call.warn("no event falls within the study", "check the spelling in `event=`, and the date in `until=`")
    return years


def _verify_experience(call: Invocation, formula: Any, using: Any, expected: Any, on: Any, **_others: Any) -> None:
    verify_formula(call, formula)
    if using is not None and expected is not None:
        raise InputError("both `using` and `expected` say what to expect", "remove one of the two", about="expected")
    if using is None and on is None:
        raise InputError("`experience` needs a table, and there is none yet", CURRENT_KINDS[Kind.TABLE])


@verb(
    "Actual rates for each combination of the terms: `events`, `exposure`, `actual`, `rate`, `low` and `high`. Against "
    "a model or an assumption, also `expected`, `expected_rate`, and actual-to-expected as `ae`, `ae_low`, `ae_high`.",
    replace(FORMULA, doc="`outcome ~ segments`. `bins` groups a number, and `~ 1` gives the total."),
    Slot("using", "A classifier or Poisson regression that gives the expected rates.", (Kind.MODEL,), default=None),
    Slot(
        "expected",
        "An assumption: each row's yearly rate, or one rate for all.",
        (Kind.NAME, Kind.COLUMN, Kind.NUMBER),
        default=None,
        bounds=Bounds(0),
    ),
    EXPOSURE,
    replace(WEIGHTS, doc="An amount, such as the sum assured, for rates by amount."),
    EVENT_CLASS,
    number("level", "The confidence of the intervals.", 0.95, low=0.5, high=0.9999),
    replace(REBUILD_ON, doc="The table to study; by default the model's own, else the current one.", scored=True),
    verify=_verify_experience,
    gives=Kind.RESULT_TABLE,
    pictures=("rates", "ae"),
    example=f"{_EXPOSED}\nexperience event ~ policy_year expected=4%",
)
def experience(
    call: Invocation, formula: Formula, using: Model | None, expected: Any, level: float, on: Table | None, **given: Any
) -> Experience:
    from vinelang.results.learning.experience import Experience
    from vinelang.results.learning.roles import Roles

    table = table_to_score(call, using, on)
    if on is not None and (later := sorted(columns_read(formula.node, on) - set(table.names()))):
        hint = "to study the current table, name it and write `on name`; or make the column before the model"
        raise InputError(f"`{later[0]}` is in the current table, but not in the model's", hint, about=later[0])
    roles = Roles(**given, finds_exposure="exposure" not in call.given)
    return Experience(call, table, formula, roles, using, expected, level)


VERBS = (expose, experience)
