"""The verb `aggregate`."""

from typing import TYPE_CHECKING

from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Slot, verb
from vinelang.runtime.values import CURRENT_KINDS, Kind, spell
from vinelang.verbs.slots import ON

if TYPE_CHECKING:
    from vinelang.runtime.table import Table


@verb(
    "Equal-weight returns for each value of an asset attribute, over the assets that trade in each period.",
    Slot("attribute", "Such as `sector`.", (Kind.NAME,), positional=True),
    ON,
    gives=Kind.TABLE,
    reads=(Kind.ASSETS,),
    example="aggregate sector",
)
def aggregate(call: Invocation, attribute: str, on: Table) -> Table:
    import numpy as np

    from vinelang.data.attributes import Attributes
    from vinelang.data.grouping import means_across
    from vinelang.runtime.table import attributes_for

    if on.holds is None:
        raise InputError("`aggregate` needs a table of returns", "put `returns` before this statement")
    attributes = attributes_for(on, call.current.get(Kind.ASSETS))
    if attributes is None:
        raise InputError("`aggregate` needs asset attributes", CURRENT_KINDS[Kind.ASSETS])
    values = attributes.attribute(attribute).values(on.columns)
    groups = [value if isinstance(value, str) else spell(value) for value in values]
    # A group's return is the mean of simple returns, not of their logarithms.
    simple = np.expm1(on.numbers) if on.holds == "log" else on.numbers
    means = means_across(simple, groups)
    note = f"Equal-weight groups of {len(groups)} assets by {attribute}"
    own = Attributes(means.columns.to_frame(name=attributes.attribute(attribute).name))  # each group is its own
    return on.changed(np.log1p(means) if on.holds == "log" else means, note, attributes=own, truth=None)


VERBS = (aggregate,)
