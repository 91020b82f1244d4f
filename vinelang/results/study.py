"""A study: risk models fitted to repeated simulated samples, and scored against the truth."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from vinelang.display.summary import Grid, Summary
from vinelang.errors import InputError, counted
from vinelang.estimation.accuracy import shape_error, thin_angle
from vinelang.estimation.arrays import Floats
from vinelang.parallel import parallel_map
from vinelang.results.result import Result, by_label, once, part
from vinelang.results.risk import RiskModel, RiskSpec
from vinelang.runtime.calls import Invocation
from vinelang.runtime.values import Kind, Method, spell

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ORACLE = "oracle"
_FORMATS = {"condition": ",.1f", "angle": ".2f", "error": ".3f", "logdet": ".2f", "seconds": ".4f"}


def _scores(covariance: Floats, truth: Floats) -> dict[str, float]:
    return {
        "condition": np.linalg.cond(covariance),
        "angle": thin_angle(covariance, truth),
        "error": max(0.0, shape_error(covariance, truth)),
        "logdet": np.linalg.slogdet(covariance).logabsdet,
    }


@dataclass(frozen=True, eq=False)
class Trial:
    """The work of one run, as plain data for the parallel map."""

    data: Method
    specs: dict[str, RiskSpec]

    def __call__(self, sample_seed: int) -> list[dict[str, Any]]:
        table = self.data.build(np.random.default_rng(sample_seed))
        values, truth = table.frame.to_numpy(), table.truth.to_numpy()
        rows = []
        for label, spec in self.specs.items():
            started = time.thread_time()  # the wall clock would count the other threads' turns
            try:
                fit = spec.fit(values[-spec.window :] if spec.window else values, list(table.frame.columns))
            except InputError as error:
                raise InputError(f"`{label}` cannot be fitted: {error.message}", *error.hints, about=label) from None
            seconds = time.thread_time() - started
            rows.append({"model": label, **_scores(fit.covariance, truth), "seconds": seconds})
        if len(values) > len(truth):  # with fewer rows, even the oracle's covariance is singular
            rows.append({"model": _ORACLE, **_scores(truth if table.oracle is None else table.oracle, truth)})
        return rows


class Study(Result):
    kind = Kind.STUDY

    def __init__(self, call: Invocation, models: Sequence[RiskModel], data: Method, runs: int, seed: int) -> None:
        super().__init__(call, call.current[Kind.TABLE])
        self._data = data
        self._specs = {label: model.on(self.table).spec for label, model in by_label(models, _ORACLE).items()}
        self._sample_seeds = np.random.default_rng(seed).integers(2**63, size=runs).tolist()

    @once
    def _runs(self) -> pd.DataFrame:
        trial = Trial(self._data, self._specs)
        if any(spec.compiled for spec in self._specs.values()):
            self._output.expect_kernels()
        trial(self._sample_seeds[0])  # so that no run's time includes loading the kernels
        trials = parallel_map(trial, self._sample_seeds, self._jobs)
        finished = self._output.progress(trials, len(self._sample_seeds), "study")
        return pd.DataFrame([{"run": run, **row} for run, rows in enumerate(finished, 1) for row in rows])

    def compute(self) -> None:
        self._runs()

    @part
    def runs(self) -> pd.DataFrame:
        return self._runs()

    @part
    def summary(self) -> pd.DataFrame:
        return self._runs().drop(columns="run").groupby("model", sort=False).median()

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...]:
        if part == "summary":
            return [*self._specs, _ORACLE], list(_FORMATS)
        return None, ["run", "model", *_FORMATS]

    def as_frame(self) -> pd.DataFrame:
        return self.summary

    def _basis(self) -> str:
        return f"{counted(len(self._sample_seeds), 'simulated sample')} of {spell(self._data)}"

    def report(self) -> Summary:
        key = (
            "angle: degrees between the thinnest direction and the true one. error: the distance of the matrix's "
            "shape from the truth. The oracle knows which rows are good."
        )
        return Summary(f"Study: medians over {self._basis()}", [Grid(self.summary, _FORMATS), key])

    def draw_boxes(self, figure: Figure) -> None:
        from vinelang.display.risk_charts import box_plots

        box_plots(figure, self._runs(), ["condition", "angle", "error", "seconds"], f"Study: {self._basis()}")
