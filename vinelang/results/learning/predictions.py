"""A model's scores for a table: one row out for each row in."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from vinelang.data.naming import is_id_name
from vinelang.data.tidy import is_dated
from vinelang.display.summary import Grid, Summary
from vinelang.errors import counted, listing
from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning.models.cases import Target
from vinelang.results.learning.expressions import columns_in, inputs_from
from vinelang.results.learning.models import Model
from vinelang.results.result import ResultTable, once
from vinelang.runtime.calls import Invocation
from vinelang.runtime.table import Table
from vinelang.runtime.values import TableValue

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def score_names(target: Target | None) -> list[str]:
    if target is None:
        return ["prediction"]
    return [*(["probability"] if target.is_binary else [f"probability_{name}" for name in target.class_names]), "class"]


def score_columns(target: Target | None, scores: Floats, decisions: Integers) -> dict[str, Any]:
    columns = [scores[:, 0]] if target is None else [*scores.T[target.is_binary * 1 :], target.spelt(decisions)]
    return dict(zip(score_names(target), columns, strict=True))


class Predictions(ResultTable):
    def __init__(self, call: Invocation, model: Model, table: Table) -> None:
        super().__init__(call, table, [model])
        self._model, self._warn = model, call.warn
        self._inputs = inputs_from(model.card.sources, table)
        scores = score_names(model.target)
        used = {name for source in model.card.sources.values() for name in columns_in(source)}
        own_ids = (name for name in table.frame.columns if name not in used and is_id_name(name))
        ids = dict.fromkeys([*model.card.ids, *(table.roles.ids if table.roles else ()), *own_ids])
        self._ids = [name for name in ids if name in table.frame.columns and name not in scores]

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...]:
        return None, [*self._ids, *score_names(self._model.target)]

    def fitted_to(self) -> frozenset[TableValue]:
        return self._model.fitted_to()

    @once
    def _unknowns(self) -> tuple[list[str], list[str]]:
        """Notes on the empty cells, and on the values that count as empty."""
        gaps, unseen = self._model.fit().encoder.unknowns(self._inputs)
        empty = listing([f"{name} ({count:,})" for name, count in gaps.items()])
        return [f"Empty cells: {empty}"] if gaps else [], [
            f"`{name}` has a value unseen in training on {counted(counts.sum(), 'row')}, which counts as missing: "
            + listing([f"{value} ({count:,})" for value, count in counts.items()], 5)
            for name, counts in unseen.items()
        ]

    def build(self) -> pd.DataFrame:
        scores = self._model.fit().predict(self._inputs)
        empty, unseen = self._unknowns()
        for note in unseen:
            self._warn(note, "check its spelling, or fit the model to rows that have it")
        for note in empty:
            self._warn(f"{note[0].lower()}{note[1:]}", "those rows are scored from their other columns")
        return self.table.frame[self._ids].assign(**score_columns(self._model.target, scores, scores.argmax(axis=1)))

    def for_python(self) -> pd.DataFrame:
        scores, labels = super().for_python(), self.table.host_rows
        if labels is None or self.table.roles or is_dated(scores):
            return scores
        return scores.set_axis(labels[scores.index].set_names([None] * labels.nlevels))

    def report(self) -> Summary:
        scores, target = self.as_frame(), self._model.target
        lines = [f"For {self.table.describe()}", *(note for notes in self._unknowns() for note in notes)]
        span = " within one year" if self._model.card.exposure else ""
        if target is not None and target.is_binary:
            event, mean = f"{target.name} = {target.class_names[1]}", scores["probability"].mean()
            lines.append(f"The probability is that of {event}{span}; its mean is {mean:.1%}")
        elif span:
            lines.append(f"The {'probabilities are' if target else 'prediction is the rate'} for one year")
        formats = dict.fromkeys(score_names(target)[:-1], ".4f")
        return Summary(f"Predictions of {self._model.card.description}", [*lines, Grid(scores, formats, most_rows=10)])

    def draw_scores(self, figure: Figure) -> None:
        from vinelang.display.column_charts import distributions

        scores = self.as_frame()[score_names(self._model.target)]
        distributions(
            figure, scores, "Rows by prediction", f"{self._model.card.description}. For {self.table.describe()}"
        )
