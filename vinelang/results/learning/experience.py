"""An experience table: what happened in each segment, beside what a model or an assumption expected."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from vinelang.data.grouping import Groups
from vinelang.display.summary import Grid, Summary
from vinelang.errors import InputError, counted, spell_name
from vinelang.estimation.arrays import Floats
from vinelang.learning.encoder import Variable
from vinelang.learning.experience import EXPECTED_COLUMNS, RATE_COLUMNS, Observed, segments_of
from vinelang.learning.formula import Factor
from vinelang.learning.inputs import Column, Picked
from vinelang.learning.models.cases import classes_of
from vinelang.results.learning.expressions import columns_in, inputs_from
from vinelang.results.learning.formulas import Compiler
from vinelang.results.learning.models import Model
from vinelang.results.learning.predictions import Predictions
from vinelang.results.learning.roles import Roles, assumed_rates
from vinelang.results.learning.training import counted_in_full, hindsight_notes, refuse_unfit
from vinelang.results.result import ResultTable, once
from vinelang.runtime.calls import Invocation
from vinelang.runtime.table import Table
from vinelang.runtime.values import Formula, TableValue

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = dict.fromkeys(("rate", "low", "high", "expected_rate"), ".2%") | {"events": ",d", "actual": ",.0f"}
_FORMATS |= dict.fromkeys(("ae", "ae_low", "ae_high"), ".2f") | dict.fromkeys(("exposure", "expected"), ",.1f")


class Experience(ResultTable):
    def __init__(
        self,
        call: Invocation,
        table: Table,
        formula: Formula,
        roles: Roles,
        model: Model | None,
        expected: Any,
        level: float,
    ) -> None:
        super().__init__(call, table, [] if model is None else [model])
        self._model, self._level, self._notes = model, level, list[str]()
        self._formula = " ".join(formula.node.span.text.split())
        self._scores = None if model is None else Predictions(call, _of_rates(model), table)
        if model and roles.finds_exposure and not table.roles and model.card.exposure in table.names():
            roles = replace(roles, exposure=model.card.exposure)
        self._roles, self._exposure_name = roles, roles.exposure_name(table)
        compiler = Compiler(formula, table)
        if compiler.has_rest:
            raise InputError("`.` would make a segment of nearly every row", "name the segments: `~ policy_year + a`")
        self._observe(compiler)
        self._segment(compiler)
        self._assumed, self._against = None, None if model is None else model.card.description
        if expected is not None:
            given = expected if isinstance(expected, str | pd.Series) else pd.Series(expected, table.frame.index)
            rates = assumed_rates(given, table, "expected", are_chances=self._observed.is_binomial)
            self._assumed = rates[self._rows]
            self._against = next(each.value.span.text for each in call.node.options if each.key.text == "expected")
        self.pictures = self.pictures if self._against else self.pictures[:1]

    def _observe(self, compiler: Compiler) -> None:
        name, table = compiler.response_name, self.table
        if table.roles:
            table.roles.refuse_as_target(list(columns_in(compiler.response)))
        outcome = inputs_from({name: compiler.response}, table)[name]
        if (gaps := outcome.gap_count) == len(outcome):
            raise InputError(f"`{name}` is empty on every row", "name the column of the outcome", about=name)
        self._rows = ~outcome.gaps if gaps else slice(None)
        self._notes += [f"Left out {counted(gaps, 'row')} for gaps in {name}"] * bool(gaps)
        events, exposure = self._events(name, outcome[self._rows]), self._roles.exposure_in(table)
        exposure = np.ones(len(events)) if exposure is None else exposure[self._rows]
        if self._model and self._model.target and self._roles.exposure is not None:
            exposure = counted_in_full(exposure, events > 0, self._notes)
        self._observed = Observed(events, exposure, self._roles.weights_in(table)[self._rows])
        if not self._observed.amounts @ exposure > 0:
            raise InputError("no row has both exposure and weight", "check the columns in `exposure=` and `weights=`")

    def _events(self, name: str, outcome: Column) -> Floats:
        event, target = self._roles.event, self._model and self._model.target
        if event is None and target and target.name == name:
            event = target.classes[1]
            if len(seen := outcome.distinct()) == 1:  # too few classes for `classes_of`
                return np.full(len(outcome), float(seen[0] == event))
        if event is None and outcome.kind in "iufb":
            counts = outcome.numbers
            if not ((counts >= 0) & (counts < 1e12) & (counts == np.floor(counts))).all():
                hint = "give the event on the left, and for rates by amount add `weights=`"
                raise InputError(f"`{name}` is no count of events", hint, about=name)
            return counts
        found, labels = classes_of(name, outcome, event)
        if not found.is_binary:
            raise InputError(f"`{name}` has {len(found.classes)} classes", "say which one with `event=`", about=name)
        self._notes.append(f"Event: {name} = {found.class_names[1]}")
        return labels.astype(float)

    def _segment(self, compiler: Compiler) -> None:
        compiled = compiler.compile(())
        inputs = inputs_from(compiled.sources, self.table)
        refuse_unfit(compiled.terms, inputs, self._rows)
        self._notes += hindsight_notes(self.table, compiled.sources, ())
        self._keys: dict[str, pd.Series] = {}
        for factor in compiled.terms.factors:
            if factor.coding == "spline" or factor in compiled.terms.offsets:
                raise InputError(f"`{factor.name}` makes no segments", "group a number with `bins(x, 5)`")
            label = factor.name if factor.source in self._keys else factor.source
            if label in (*RATE_COLUMNS, *EXPECTED_COLUMNS):
                hint = f"write `I({spell_name(label)})`, or `derive` it under another name"
                raise InputError(f"`{label}` is also a column of the result", hint, about=label)
            self._keys[label] = _segment_key(factor, inputs[factor.source], self._rows)

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...]:
        return None, [*self._keys, *RATE_COLUMNS, *(EXPECTED_COLUMNS if self._against else ())]

    def fitted_to(self) -> frozenset[TableValue]:
        return super().fitted_to() | (self._model.fitted_to() if self._model else frozenset())

    @once
    def _expected_rates(self) -> Floats | None:
        if self._model is None or self._scores is None:
            return self._assumed
        rates = self._scores.as_frame()["probability" if self._model.target else "prediction"].to_numpy()[self._rows]
        offsets = (self._model.card.sources[each.source] for each in self._model.fit().encoder.terms.offsets)
        if any(self._exposure_name in set(columns_in(each)) for each in offsets):  # it predicts the row's whole count
            exposure = self._observed.exposure
            return np.divide(rates, exposure, out=np.zeros(len(rates)), where=exposure > 0)
        return rates

    def build(self) -> pd.DataFrame:
        # Sorting one row of each segment is several times as fast as sorting all.
        segments, examples = segments_of(self._keys.values(), len(self._observed.events))
        groups = Groups({name: key.iloc[examples] for name, key in self._keys.items()}, len(examples))
        figures = self._observed.by_segment(groups.codes[segments], self._expected_rates(), self._level)
        keys = groups.figures()
        keys = keys.astype({name: "str" for name in keys if isinstance(keys[name].dtype, pd.CategoricalDtype)})
        return pd.concat([keys, figures], axis="columns") if self._keys else figures

    def _basis(self) -> str:
        weights = self._roles.weights
        measure = "count" if weights is None else f"amount ({weights})" if isinstance(weights, str) else "amount"
        rates = "Yearly rates" if self._exposure_name else "Rates"
        against = f", against {self._against}" if self._against else ""
        return f"{rates} by {measure}, with {100 * self._level:g}% intervals{against}"

    def report(self) -> Summary:
        everything = np.zeros(len(self._observed.events), dtype=np.int64)
        total = self._observed.by_segment(everything, self._expected_rates(), self._level).iloc[0]
        line = f"In all: {counted(int(total['events']), 'event')}, a rate of "
        line += "{rate:.2%} ({low:.2%} to {high:.2%})".format_map(total)
        if self._against:
            line += "; actual-to-expected {ae:.3f} ({ae_low:.3f} to {ae_high:.3f})".format_map(total)
        shown = self.as_frame()
        if self._roles.weights is None:
            shown = shown.drop(columns="actual")
        if self._against:  # one interval is enough, and keeps the table in one piece
            interval = [f"{low:.2f}-{high:.2f}" for low, high in zip(shown["ae_low"], shown["ae_high"], strict=True)]
            shown = shown.drop(columns=["low", "high", "expected", "ae_low", "ae_high"])
            shown.insert(
                shown.shape[1], "interval", pd.Series(interval).where(shown["ae"].notna()), allow_duplicates=True
            )
        if self._keys:
            shown = shown.set_index(next(iter(self._keys)))
        body = [f"On {self.table.describe()}", self._basis(), *self._notes]
        return Summary(f"Experience: {self._formula}", [*body, Grid(shown, _FORMATS, most_rows=60), line])

    def _draw(self, figure: Figure, measure: str, title: str) -> None:
        from vinelang.display.experience_charts import experience_chart

        subtitle = f"{self._basis()}. On {self.table.describe()}"
        experience_chart(figure, self.as_frame(), list(self._keys), measure, f"{title}: {self._formula}", subtitle)

    def draw_rates(self, figure: Figure) -> None:
        self._draw(figure, "rate", "Experience")

    def draw_ae(self, figure: Figure) -> None:
        self._draw(figure, "ae", "Actual to expected")


def _of_rates(model: Model) -> Model:
    if not (model.target.is_binary if model.target else model.card.gives_rates):
        hint = "use a classifier of two classes, or `regress ... using poisson`"
        raise InputError(f"`{model.label}` predicts no rate of one event", hint, about="using")
    return model


def _segment_key(factor: Factor, column: Column, rows: Picked) -> pd.Series:
    if factor.coding != "bins":
        return pd.Series(column.cells[rows], dtype=None if column.kind in "iufMb" else "category", copy=False)
    column = column[rows]
    variable = Variable.learn(factor, column)
    codes = np.nan_to_num(variable.values(column), nan=-1).astype(np.int64)
    return pd.Series(pd.Categorical.from_codes(codes, list(variable.levels)))
