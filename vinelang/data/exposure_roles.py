"""What a table of policy years remembers of its columns."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from vinelang.data.hindsight import CONSTANT, DERIVED, set_at_exit
from vinelang.errors import InputError, listing

EVENT, EXPOSURE, PERIOD_START, PERIOD_END = "event", "exposure", "period_start", "period_end"


@dataclass(frozen=True, eq=False)
class ExposureRoles:
    """`made` has the ids and the columns that `expose` made, so that their roles outlast a `select`.

    `labels` are other columns that name a policy. `at_exit` says why each of its columns is known only then.
    `outcomes` are the event, the exposure and what is derived from them: fit to be targets, but no predictors.
    `in_force` marks the rows of the policies that never ended.
    """

    ids: tuple[str, ...]
    made: pd.DataFrame
    labels: tuple[str, ...] = ()
    at_exit: Mapping[str, str] = field(default_factory=dict)
    outcomes: frozenset[str] = frozenset()
    in_force: pd.Series | None = None

    @property
    def has_exposure(self) -> bool:
        return EXPOSURE in self.made.columns

    @property
    def reserved(self) -> set[str]:
        """The columns that `.` leaves out."""
        return {*self.ids, *self.labels, PERIOD_START, PERIOD_END, *self.outcomes, *self.at_exit}

    def column(self, name: str, frame: pd.DataFrame) -> pd.Series:
        return frame[name] if name in frame.columns else self.made[name].reindex(frame.index)

    def derived(self, name: str, sources: Collection[str]) -> ExposureRoles:
        """The roles once `name` has been computed from `sources`."""
        at_exit = {other: why for other, why in self.at_exit.items() if other != name}
        if not self.at_exit.keys().isdisjoint(sources):
            at_exit[name] = self.at_exit.get(name, DERIVED)
        is_outcome = not self.outcomes.isdisjoint(sources) or (self.has_exposure and name in (EVENT, EXPOSURE))
        return replace(self, at_exit=at_exit, outcomes=self.outcomes | {name} if is_outcome else self.outcomes - {name})

    def joined(self, added: pd.DataFrame, keys: Collection[str]) -> ExposureRoles:
        """Columns from another file may have been filled in at exit too."""
        roles = self
        for name in added.columns:
            roles = roles.derived(name, keys)
        if self.in_force is None or self.at_exit.keys() & keys or set(self.ids).isdisjoint(keys):
            return roles
        in_force = self.in_force.reindex(added.index).to_numpy(bool)
        found = [name for name in added.columns if set_at_exit(added[name], in_force)]
        return replace(roles, at_exit={**roles.at_exit, **dict.fromkeys(found, CONSTANT)})

    def explained(self, names: Collection[str]) -> str:
        """Those of `names` that are known only at exit, with the reasons."""
        by_reason: dict[str, list[str]] = {}
        for name, why in self.at_exit.items():
            if name in names:
                by_reason.setdefault(why, []).append(name)
        return "; ".join(f"{listing(found, 30)} ({why})" for why, found in by_reason.items())

    def refuse_as_target(self, names: Collection[str]) -> None:
        if found := [name for name in names if name in self.at_exit]:
            raise InputError(
                f"`{found[0]}` is known only at exit, and stands on every year of a policy, so it cannot be the target",
                "write `event ~ ...`; to study another kind of exit, change `event=` in `expose`",
                about=found[0],
            )
