"""Finding the columns of a policy file that were filled in when the policy ended."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from vinelang.data.policy_years import Policies
from vinelang.estimation.arrays import Flags

# For each derived column, every column that went into it.
Origins = Mapping[str, frozenset[str]]

SOURCE = "a source of `end` or `event`"
CONSTANT = "constant among the policies in force but not among the exits"
DERIVED = "made from such a column"

# End dates worked out from a rounded duration scatter this far around the day of the extract.
_SCATTER = np.timedelta64(31, "D")
# A column is still constant with this share of strays, if they are this many times as common among the exits.
_STRAYS, _CONTRAST = 0.01, 20
# Fewer policies than this may agree by chance, so their agreement must be this unlikely.
_ENOUGH, _CHANCE = 30, 0.01


def never_ended(policies: Policies) -> Flags:
    """The policies in force when the file was made. Their end is empty, or else the day of the extract or later."""
    unended = np.isnat(policies.end)
    if not policies.event.any():
        return unended
    closing = ~policies.event & (policies.end >= policies.end[policies.event].max() - _SCATTER)
    return unended if unended.sum() >= closing.sum() else unended | closing


def set_at_exit(column: pd.Series, in_force: Flags) -> bool:
    """Whether the policies in force share one value, or one gap, that not all the exits have."""
    if (count := int(in_force.sum())) < 2 or in_force.all():
        return False
    codes = pd.factorize(column)[0] + 1
    differs = codes != np.bincount(codes[in_force]).argmax()
    strays, among_exits = differs[in_force].mean(), differs[~in_force].mean()
    is_constant = strays <= _STRAYS and among_exits > _CONTRAST * strays
    return bool(is_constant and (count >= _ENOUGH or (1 - among_exits) ** count <= _CHANCE))


def with_origins(names: Iterable[str], origins: Origins) -> frozenset[str]:
    return frozenset(source for name in names for source in (name, *origins.get(name, ())))


def known_at_exit(
    frame: pd.DataFrame, origins: Origins, starts: set[str], exits: set[str], in_force: Flags
) -> dict[str, str]:
    """Each such column, and why. `starts` made the start date; `exits` made the end date and the event."""
    known = with_origins(starts, origins)
    if known & (exits - starts):  # the start was worked out back from the end
        known = frozenset(starts)
    sources = with_origins(exits, origins) - known
    others = [name for name in frame.columns if name not in known | sources]
    constant = {name for name in others if set_at_exit(frame[name], in_force)}
    derived = {name for name in others if origins.get(name, frozenset()) & (sources | constant)}
    reasons = dict.fromkeys(derived, DERIVED) | dict.fromkeys(constant, CONSTANT) | dict.fromkeys(sources, SOURCE)
    return {name: reasons[name] for name in frame.columns if name in reasons}
