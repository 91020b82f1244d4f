"""A study: risk models fitted to repeated simulated samples, and scored against the truth."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from vinelang.display.long_names import with_short_labels
from vinelang.display.summary import Grid, Summary
from vinelang.errors import InputError, counted
from vinelang.estimation.accuracy import shape_error, thin_angle
from vinelang.estimation.arrays import Flags, Floats
from vinelang.estimation.scatter import Scatter
from vinelang.estimation.sparse import recovery
from vinelang.parallel import parallel_map
from vinelang.results.result import Result, by_label, once, part
from vinelang.results.risk import RiskModel, RiskSpec
from vinelang.runtime.calls import Invocation
from vinelang.runtime.values import Kind, Method, spell

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ORACLE = "oracle"
_FORMATS = {"condition": ",.1f", "angle": ".2f", "error": ".3f", "logdet": ".2f", "seconds": ".4f"}
_GRAPH_FORMATS = {"auc": ".3f", "edges": ",.0f", "recall": ".1%", "false_share": ".1%"}


def _scores(covariance: Floats, truth: Floats) -> dict[str, float]:
    return {
        "condition": np.linalg.cond(covariance),
        "angle": thin_angle(covariance, truth),
        "error": max(0.0, shape_error(covariance, truth)),
        "logdet": np.linalg.slogdet(covariance).logabsdet,
    }


def _graph_scores(fit: Scatter, is_edge: Flags) -> dict[str, Any]:
    curve = recovery.roc(recovery.edge_ranking(fit), is_edge)
    return {"auc": curve.area, **recovery.edge_counts(fit, is_edge), "roc": curve.true_rates}


def _with_rows(data: Method, rows: int) -> Method:
    return replace(data, settings={**data.settings, "n" if "n" in data.settings else "periods": rows})


@dataclass(frozen=True, eq=False)
class Trial:
    """The work of one run, as plain data for the parallel map. `graphs` is whether to score the edges too."""

    specs: dict[str, RiskSpec]
    graphs: bool

    def __call__(self, task: tuple[Method, int]) -> list[dict[str, Any]]:
        data, sample_seed = task
        table = data.build(np.random.default_rng(sample_seed))
        values, truth = table.frame.to_numpy(), table.truth.to_numpy()
        is_edge = recovery.true_edges(truth) if self.graphs else None
        rows = []
        for label, spec in self.specs.items():
            started = time.thread_time()  # the wall clock would count the other threads' turns
            try:
                fit = spec.fit(values[-spec.window :] if spec.window else values, table.columns)
            except InputError as error:
                raise InputError(f"`{label}` cannot be fitted: {error.message}", *error.hints, about=label) from None
            seconds = time.thread_time() - started
            graph = {} if is_edge is None else _graph_scores(fit, is_edge)
            rows.append({"model": label, **graph, **_scores(fit.covariance, truth), "seconds": seconds})
        oracle = truth if table.oracle is None else table.oracle
        if len(values) > len(truth):  # with fewer rows, even the oracle's covariance is singular
            rows.append({"model": _ORACLE, **_scores(oracle, truth)})
        return [{"n": len(values), **row} for row in rows]


class Study(Result):
    """With `sizes`, every run is repeated at each count of rows, from the same truth."""

    kind = Kind.STUDY

    def __init__(
        self, call: Invocation, models: Sequence[RiskModel], data: Method, runs: int, seed: int, sizes: Sequence[int]
    ) -> None:
        super().__init__(call, call.current[Kind.TABLE])
        self._data, self._sizes = data, sorted(set(sizes))
        self._specs = {label: model.on(self.table).spec for label, model in by_label(models, _ORACLE).items()}
        self._sample_seeds = np.random.default_rng(seed).integers(2**63, size=runs).tolist()
        self._graphs = any(model.kind is Kind.NETWORK for model in models) and self._has_sparse_truth()
        self._formats = {**({"n": ",.0f"} if sizes else {}), **(_GRAPH_FORMATS if self._graphs else {}), **_FORMATS}
        self.pictures = ("boxes",)
        if self._graphs:
            self.pictures = ("auc", "roc", "boxes") if len(self._sizes) > 1 else ("roc", "auc", "boxes")

    def _has_sparse_truth(self) -> bool:
        is_edge = recovery.true_edges(np.asarray(self.table.truth))
        return bool(is_edge.any() and not is_edge.all())

    @once
    def _runs(self) -> pd.DataFrame:
        trial = Trial(self._specs, self._graphs)
        samples = [_with_rows(self._data, size) for size in self._sizes] or [self._data]
        tasks = [(data, seed) for data in samples for seed in self._sample_seeds]
        if any(spec.compiled for spec in self._specs.values()):
            self._output.expect_kernels()
        trial(tasks[0])  # so that no run's time includes loading the kernels
        finished = self._output.progress(parallel_map(trial, tasks, self._workers), len(tasks), "study")
        count = len(self._sample_seeds)
        return pd.DataFrame([{"run": at % count + 1, **row} for at, rows in enumerate(finished) for row in rows])

    def compute(self) -> None:
        self._runs()

    def _label(self, model: str, rows: int) -> str:
        return f"{model} n={rows}" if self._sizes else model

    def _labelled_runs(self) -> pd.DataFrame:
        runs = self._runs()
        return runs.assign(model=list(map(self._label, runs["model"], runs["n"], strict=True)))

    @part
    def runs(self) -> pd.DataFrame:
        return self._runs().reindex(columns=["run", "model", *self._formats])

    @part
    def summary(self) -> pd.DataFrame:
        return self._labelled_runs().reindex(columns=["model", *self._formats]).groupby("model", sort=False).median()

    def _ranked_runs(self) -> pd.DataFrame:
        if not self._graphs:
            hint = "study at least one network, with `data=sparse_gaussian()`"
            raise InputError("a ROC curve needs a network, and a truth with both edges and pairs without one", hint)
        return self._runs().dropna(subset="auc")

    @once
    def _curves(self) -> pd.DataFrame:
        by_model = self._ranked_runs().groupby(["n", "model"], sort=False)["roc"]
        means = {key: np.mean(curves.tolist(), axis=0) for key, curves in by_model}
        return pd.DataFrame(means, pd.Index(recovery.FALSE_RATES, name="false_rate"))

    @part
    def roc(self) -> pd.DataFrame:
        curves = self._curves()
        return curves.set_axis([self._label(model, rows) for rows, model in curves], axis="columns")

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...]:
        labels = [self._label(model, rows) for rows in self._sizes or [0] for model in [*self._specs, _ORACLE]]
        if part == "summary":
            return labels, list(self._formats)
        return None, ["run", "model", *self._formats] if part == "runs" else None

    def as_frame(self) -> pd.DataFrame:
        return self.summary

    def _basis(self) -> str:
        sizes = f", with the rows set to each of {spell(self._sizes)}" if self._sizes else ""
        return f"{counted(len(self._sample_seeds), 'simulated sample')} of {spell(self._data)}{sizes}"

    def report(self) -> Summary:
        keys = [
            "angle: degrees between the thinnest direction and the true one. error: the distance of the matrix's "
            "shape from the truth. The oracle knows which rows are good."
        ]
        if self._graphs:
            keys.append(
                "auc: the area under the ROC curve of the edges, as rho or the threshold falls. recall: the share of "
                "the true edges in the chosen graph. false_share: the share of its edges that are false."
            )
        shown = with_short_labels(self.summary.drop(columns="n", errors="ignore"), 32)
        return Summary(f"Study: medians over {self._basis()}", [Grid(shown, self._formats), *keys])

    def draw_boxes(self, figure: Figure) -> None:
        from vinelang.display.risk_charts import box_plots

        measures = ["auc" if self._graphs else "condition", "angle", "error", "seconds"]
        box_plots(figure, self._labelled_runs(), measures, "Study: each model against the truth", self._basis())

    def draw_roc(self, figure: Figure) -> None:
        from vinelang.display.network_charts import roc_chart

        areas = self._ranked_runs().groupby(["n", "model"])["auc"].mean()
        roc_chart(figure, self._curves(), areas, f"Means over {self._basis()}")

    def draw_auc(self, figure: Figure) -> None:
        from vinelang.display.network_charts import auc_chart

        auc_chart(figure, self._ranked_runs(), self._basis())
