"""A table of the language: a frame, and what is known about the numbers in it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from uuid import UUID, uuid4

import pandas as pd

from vinelang.data import calendar
from vinelang.data.attributes import Attributes
from vinelang.data.exposure_roles import ExposureRoles
from vinelang.data.hindsight import Origins, with_origins
from vinelang.data.tidy import is_dated, names_of, numeric_values
from vinelang.display.summary import Grid, Summary
from vinelang.errors import InputError, counted, day, listing
from vinelang.runtime.values import CURRENT_KINDS, Kind, Part, TableValue, Value

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from vinelang.data.grouping import Groups

_HOLDINGS = {"simple": "simple returns", "log": "log returns", "change": "changes"}
_PARTS = (
    Part("benchmark", Kind.COLUMN, "The benchmark's returns."),
    Part("truth", Kind.RESULT_TABLE, "What simulated data was drawn from."),
    Part("assets", Kind.ASSETS, "The sectors of a simulated market."),
)


@dataclass(frozen=True, eq=False)
class Table(TableValue):
    """`holds` is the kind of return, once the table has come through `returns` or `simulate`."""

    frame: pd.DataFrame
    origin: str
    holds: str | None = None
    frequency: calendar.Frequency = calendar.UNKNOWN
    benchmark: pd.Series | None = None
    attributes: Attributes | None = None
    truth: pd.DataFrame | None = None
    oracle: Any = None  # the covariance of simulated rows before they were spoilt, if that is not `truth`
    altered: bool = False  # its returns were rewritten by `derive`, `transform` or `join`
    groups: Groups | None = None  # inside `summarize`
    roles: ExposureRoles | None = None  # from `expose`
    origins: Origins = field(default_factory=dict)
    fits: frozenset[TableValue] = frozenset()  # the tables whose fits went into this one
    host_rows: pd.Index | None = None  # a host's own labels of the rows, where they could not stay the index
    notes: tuple[str, ...] = ()
    lineage: UUID = field(default_factory=uuid4)  # shared by all tables made from the same data

    @property
    def parts(self) -> Sequence[Part]:
        return [part for part in _PARTS if getattr(self, part.name) is not None]

    @property
    def assets(self) -> Assets | None:
        return None if self.attributes is None else Assets(self.attributes, self.origin)

    @cached_property
    def columns(self) -> list[str]:
        """Without the dates and the benchmark."""
        return names_of(self.frame)

    @cached_property
    def _names(self) -> list[str]:
        date = ["date"] if is_dated(self.frame) else []
        return [*date, *self.columns, *([] if self.benchmark is None else [self.benchmark.name])]

    def names(self) -> Sequence[str]:
        return self._names

    def column(self, name: str) -> pd.Series:
        if name in self.frame.columns:
            return self.frame[name]
        return self.frame.index.to_series() if name == "date" else self.benchmark

    @cached_property
    def numbers(self) -> pd.DataFrame:
        """The frame as floats; an error if it holds anything else."""
        if self is BLANK:
            raise InputError("this model was written without a table", CURRENT_KINDS[Kind.TABLE])
        return numeric_values(self.frame)

    def fits_read(self) -> frozenset[TableValue]:
        return self.fits

    def having_read(self, fits: frozenset[TableValue]) -> Table:
        return self if fits <= self.fits else replace(self, fits=self.fits | fits)

    def changed(self, frame: pd.DataFrame, *notes: str, **details: Any) -> Table:
        return replace(self, frame=frame, notes=notes, **details)

    def reworked(self, other: Table, verb: str) -> Table:
        """What a host's verb made of this table. On an unbroken run of its dates, it holds the same kind of return."""
        frame = other.frame
        is_series = is_dated(frame) and is_dated(self.frame)
        if not (is_series and self.frame.loc[frame.index[0] : frame.index[-1]].index.equals(frame.index)):
            return replace(other, origin=f"{verb} of {self.origin}", lineage=self.lineage, fits=self.fits)
        benchmark = None if self.benchmark is None else self.benchmark.loc[frame.index]
        return self.changed(frame, altered=self.holds is not None, truth=None, benchmark=benchmark)

    def traced(self, name: str, sources: Collection[str]) -> Table:
        """This table, remembering that its column `name` was computed from `sources`."""
        origins = {**self.origins, name: with_origins(sources, self.origins)}
        return replace(self, origins=origins, roles=self.roles and self.roles.derived(name, sources))

    def describe(self, frame: pd.DataFrame | None = None) -> str:
        """One phrase for the table, or for the piece `frame` of it."""
        frame = self.frame if frame is None else frame
        unit = self.frequency.unit if self.holds else "row"
        size = f"{counted(len(frame), unit)} by {counted(frame.shape[1], 'asset' if self.holds else 'column')}"
        dates = f", {day(frame.index[0])} to {day(frame.index[-1])}" if is_dated(frame) and len(frame) else ""
        return f"{_HOLDINGS[self.holds] + ' of ' if self.holds else ''}{self.origin}: {size}{dates}"

    def report(self) -> Summary:
        notes = list(self.notes)
        if self.roles and (at_exit := self.roles.explained(self.names())):
            notes.append(f"Known only at exit, so left out of `.`: {at_exit}")
        if self.benchmark is not None:
            notes.append(f"Benchmark: {self.benchmark.name}")
        if (gaps := self.frame.isna().sum()).any():
            worst = gaps[gaps > 0].sort_values(ascending=False, kind="stable")
            notes.append(f"Gaps: {listing([f'{name} ({count:,})' for name, count in worst.items()], 5)}")
        return Summary(f"Table of {self.describe()}", [*notes, Grid(self.frame, most_rows=4, most_columns=6)])

    def for_python(self) -> pd.DataFrame:
        return self.frame.copy(deep=False)


@dataclass(frozen=True, eq=False)
class Summarised(TableValue):
    """Among the fits that were read: a plain statistic of some `rows`, taken while `table` was current."""

    table: Table
    rows: pd.Index


BLANK = Table(pd.DataFrame(), "no table")


@dataclass(frozen=True, eq=False)
class Assets(Value):
    """The current asset attributes."""

    kind = Kind.ASSETS
    pictures = ("histograms",)

    attributes: Attributes
    origin: str
    notes: tuple[str, ...] = ()

    @property
    def parts(self) -> Sequence[Part]:
        return [Part(name, Kind.COLUMN, "An attribute.") for name in self.attributes.frame.columns]

    def part(self, name: str) -> pd.Series:
        return self.attributes.frame[name]

    def report(self) -> Summary:
        frame = self.attributes.frame
        distinct = [f"{name} ({counted(count, 'value')})" for name, count in frame.nunique().items()]
        return Summary(
            f"Attributes of {counted(len(frame), 'asset')} from {self.origin}: {listing(distinct)}", self.notes
        )

    def draw_histograms(self, figure: Figure) -> None:
        from vinelang.display.column_charts import distributions

        frame = self.attributes.frame
        distributions(figure, frame, "Assets by attribute", f"{counted(len(frame), 'asset')} from {self.origin}")

    def for_python(self) -> pd.DataFrame:
        return self.attributes.frame.copy(deep=False)


def attributes_for(table: Table, assets: Assets | None) -> Attributes | None:
    """The current attributes, unless the table has its own and they are about other assets."""
    if assets is None or (table.attributes and not assets.attributes.frame.index.isin(table.frame.columns).any()):
        return table.attributes
    return assets.attributes
