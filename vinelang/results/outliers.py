"""The distance of each row from a risk model's centre."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from vinelang.data.tidy import is_dated, numeric_values
from vinelang.display.summary import Grid, Summary
from vinelang.errors import InputError, listing
from vinelang.estimation.distances import cutoff, distances
from vinelang.results.result import ResultTable
from vinelang.results.risk import RiskModel
from vinelang.runtime.calls import Invocation
from vinelang.runtime.table import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Outliers(ResultTable):
    """A row out for each row in. One with a gap has a missing distance."""

    def __init__(self, call: Invocation, model: RiskModel, scored: Table | None, level: float) -> None:
        super().__init__(call, scored or model.table, [model])
        self._model, self._level = model, level
        assets = model.assets()
        columns = self.table.columns
        if absent := sorted(set(assets) - set(columns), key=assets.index):
            raise InputError(f"the table to score lacks {listing(absent)}", "it needs every column of the model")
        if self.table.holds != model.table.holds:
            hint = "put both tables through the same `returns` statement"
            raise InputError("the table to score does not hold the same kind of values as the model's", hint)
        if scored is None and (model.spec.window or model.spec.end):
            self._rows = model.sample().frame
        else:
            self._rows = self.table.numbers if columns == assets else numeric_values(self.table.frame[assets])
        if not is_dated(self._rows):
            self._rows = self._rows.set_axis(pd.Index(self._rows.index + 1, name="row"))
        self._cutoff = cutoff(level, len(assets))

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...]:
        return None, ["distance", "outlier"]

    def build(self) -> pd.DataFrame:
        distance = distances(self._rows.to_numpy(), self._model.fit())
        flag, missing = distance > self._cutoff, np.isnan(distance)
        outlier = pd.arrays.BooleanArray(flag, missing) if missing.any() else flag
        return pd.DataFrame({"distance": distance, "outlier": outlier}, self._rows.index, copy=False)

    def _basis(self) -> str:
        return f"On {self.table.describe(self._rows)}"

    def report(self) -> Summary:
        scores = self.as_frame()
        count, rows = scores["outlier"].sum(), scores["distance"].count()
        found = f"{count:,} of {rows:,} rows lie beyond the {100 * self._level:g}% cutoff, {self._cutoff:.2f}"
        furthest = scores.nlargest(min(10, count), "distance")[["distance"]]
        body: list[str | Grid] = [f"{found}. The furthest:", Grid(furthest)] if count else [found]
        if self.table is not self._model.table:
            body.insert(0, f"Fitted to {self._model.table.describe(self._model.sample().frame)}")
        return Summary(f"Outliers under {self._model.spec.description}", [self._basis(), *body])

    def draw_distances(self, figure: Figure) -> None:
        from vinelang.display.risk_charts import distance_chart

        title = f"Distances under {self._model.spec.description}"
        distance_chart(figure, self.as_frame()["distance"], self._cutoff, title, self._basis())
