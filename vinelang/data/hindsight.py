"""Finding the columns of a policy file that were filled in when the policy ended."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from vinelang.data.policy_years import Days, Policies
from vinelang.estimation.arrays import Flags

# For each derived column, every column that went into it.
Origins = Mapping[str, frozenset[str]]

SOURCE = "a source of `end` or `event`"
CONSTANT = "constant among the policies in force but not among the exits"
TIMED = "in step with the time of exit"
DERIVED = "made from a column known only at exit"

# End dates worked out from a rounded duration scatter over up to this many days around the day of the extract.
_SCATTERS = np.array([0, 7, 31, 62], dtype="timedelta64[D]")
# A pile of end dates holds at least this share of those without the event.
_PILE = 0.2
# A column is still constant with this share of strays, if they are this many times as common among the exits.
_STRAYS, _CONTRAST = 0.02, 20
# Fewer policies than this may agree by chance, so their agreement must be this unlikely.
_ENOUGH, _CHANCE = 30, 0.01
# The correlation from which a column counts as a duration or an exit date in other units.
_IN_STEP = 0.98


def never_ended(policies: Policies) -> Flags:
    """The policies in force when the file was made. Their end is empty, or else the day of the extract or later."""
    end, event = policies.end, policies.event
    unended = np.isnat(end)
    closing = _piled_up(end, ~event & ~unended)
    if event.any():
        closing |= end > end[event].max() + _SCATTERS[-1]
    return unended if unended.sum() > closing.sum() else unended | closing


def _piled_up(end: Days, among: Flags) -> Flags:
    """Those in the shortest span of days that holds nearly all of the densest pile, if there is one."""
    days = np.sort(end[among])
    counts = np.searchsorted(days, days + _SCATTERS[:, None], side="right") - np.arange(len(days))
    if not len(days) or counts.max() < _PILE * len(days):
        return np.zeros(len(end), dtype=bool)
    span = np.argmax(counts.max(axis=1) >= 0.8 * counts.max())
    first = days[counts[span].argmax()]
    return among & (end >= first) & (end <= first + _SCATTERS[span])


def set_at_exit(column: pd.Series, in_force: Flags) -> bool:
    """Whether the policies in force share one value, or one gap, that not all the exits have."""
    if (count := int(in_force.sum())) < 2 or in_force.all():
        return False
    # Most columns show too many strays in the first tenth of those policies.
    first = pd.factorize(column.array.take(np.flatnonzero(in_force)[: 1 + count // 10]))[0] + 1
    if (len(first) - np.bincount(first).max()) / count > _STRAYS:
        return False
    codes = pd.factorize(column)[0] + 1
    differs = codes != np.bincount(codes[in_force]).argmax()
    strays, among_exits = differs[in_force].mean(), differs[~in_force].mean()
    is_constant = strays <= _STRAYS and among_exits > _CONTRAST * strays
    return bool(is_constant and (count >= _ENOUGH or (1 - among_exits) ** count <= _CHANCE))


def times_the_exit(column: pd.Series, policies: Policies, exits: Flags) -> bool:
    """Whether, among the exits, the column follows the duration or the end date, and more closely than the start."""
    if column.dtype.kind not in "iufM":
        return False
    rows = exits & column.notna().to_numpy() & ~np.isnat(policies.end)
    if rows.sum() < _ENOUGH:
        return False
    values = np.asarray(column.array[rows].astype("int64" if column.dtype.kind == "M" else float), float)
    start, end = (days[rows].astype(float) for days in (policies.start, policies.end))
    with np.errstate(all="ignore"):
        with_start, *with_exit = np.nan_to_num(np.abs(np.corrcoef([values, start, end, end - start])[0, 1:]))
    return bool(max(with_exit) > max(_IN_STEP, with_start + 0.005))


def with_origins(names: Iterable[str], origins: Origins) -> frozenset[str]:
    return frozenset(source for name in names for source in (name, *origins.get(name, ())))


def known_at_exit(
    frame: pd.DataFrame, origins: Origins, starts: set[str], exits: set[str], policies: Policies
) -> dict[str, str]:
    """Each such column, and why. `starts` made the start date; `exits` made the end date and the event."""
    known = with_origins(starts, origins)
    if known & (exits - starts):  # the start was worked out back from the end
        known = frozenset(starts)
    sources = with_origins(exits, origins) - known
    others = [name for name in frame.columns if name not in known | sources]
    in_force = never_ended(policies)
    found = {name: TIMED for name in others if times_the_exit(frame[name], policies, ~in_force)}
    found |= {name: CONSTANT for name in others if set_at_exit(frame[name], in_force)}
    found |= dict.fromkeys(sources, SOURCE)
    reasons = {name: DERIVED for name in others if not found.keys().isdisjoint(origins.get(name, ()))} | found
    return {name: reasons[name] for name in frame.columns if name in reasons}
