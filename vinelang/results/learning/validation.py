"""Classifiers on the same folds. Each whole recipe is fitted anew inside each fold, tuning and screening included."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from vinelang.data.columns import require_column
from vinelang.display.long_names import shortened
from vinelang.display.summary import Grid, Summary
from vinelang.errors import InputError, listing, spell_name, suggestion
from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning import validation
from vinelang.learning.metrics import Scored
from vinelang.learning.models.cases import Cases, Target
from vinelang.learning.models.recipes import ClassifierRecipe, RegressionRecipe
from vinelang.parallel import parallel_map
from vinelang.results.learning.models import Model, WrittenModel
from vinelang.results.learning.predictions import score_columns
from vinelang.results.learning.training import groups_of
from vinelang.results.result import Result, by_label, once, part
from vinelang.runtime.calls import Invocation
from vinelang.runtime.table import Table
from vinelang.runtime.values import Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BASE = "(base rate)"
_FORMATS = {"error": ".2%", "error_sd": ".2%", "auc": ".3f", "log_loss": ".4f", "brier": ".4f", "lift": ".2f"}


@dataclass(frozen=True, eq=False)
class FoldFitter:
    """The work of one model on one fold, as plain data for the parallel map."""

    models: Mapping[str, tuple[ClassifierRecipe | RegressionRecipe, Cases]]
    folds: Integers

    def __call__(self, task: tuple[str, int]) -> Floats:
        label, fold = task
        recipe, cases = self.models[label]
        try:
            return recipe.fit(cases.only(self.folds != fold)).predict(cases.inputs[self.folds == fold])
        except InputError as error:
            raise InputError(
                f"`{label}` fails in fold {fold + 1}: {error.message}", *error.hints, about=label
            ) from None


class Validation(Result):
    kind = Kind.VALIDATION

    def __init__(
        self, call: Invocation, models: Sequence[Model], folds: int, by: tuple[str, ...], costs: Any, seed: int
    ) -> None:
        super().__init__(call, models[0].table, models)
        labelled = by_label(models, _BASE)
        self._models = {label: _classifier(label, model) for label, model in labelled.items()}
        self._first = next(iter(self._models.values()))
        assert self._first.target is not None
        self._target, self._cases = self._first.target, self._first.training.cases
        for label, model in self._models.items():
            self._refuse_unfit(label, model)
        self._by, self._groups = by, self._grouping(by)
        self._costs = None if costs is None else _costs_by_class(costs, self._target)
        self._folds = self._assign(folds, seed)
        every = [model.training.cases.weights for model in self._models.values()]
        self._weights = every[0] if all(np.array_equal(every[0], each) for each in every) else np.ones(len(every[0]))

    def _refuse_unfit(self, label: str, model: WrittenModel) -> None:
        first, cases = next(iter(self._models)), model.training.cases
        if model.table is not self.table:
            message = f"`{label}` is built on another table than `{first}`"
            raise InputError(message, "rebuild them all on one table with `on`", about=label)
        if not (np.array_equal(cases.rows, self._cases.rows) and np.array_equal(cases.response, self._cases.response)):
            message = f"`{label}` has another outcome, event or set of rows than `{first}`"
            raise InputError(message, "validate them apart, or give them the same left side and `event`", about=label)
        if any(isinstance(seen, Table) and seen.lineage == self.table.lineage for seen in model.fits_read()):
            message = f"`{label}` holds a value read from a fit to the same data, so it would look ahead"
            hint = "write that setting as a plain number, or let `tune(...)` choose it inside each fold"
            raise InputError(message, hint, about=label)

    def _grouping(self, by: tuple[str, ...]) -> Integers | None:
        for name in by:
            require_column(name, self.table.names())
        if by:
            groups = groups_of(self.table, by)
            return None if groups is None else groups[self._cases.rows]
        own = (model.training.cases.groups for model in self._models.values())
        return next((groups for groups in own if groups is not None), None)

    def _assign(self, count: int, seed: int) -> Integers:
        labels = self._cases.response
        units = len(labels) if self._groups is None else len(np.unique(self._groups))
        if count > units:
            message = (
                f"{count} folds need as many {'rows' if self._groups is None else 'groups'}, and there are {units}"
            )
            raise InputError(message, "use fewer folds", about="folds")
        folds = validation.assign_folds(labels, self._groups, count, seed)
        if any(np.ptp(labels[folds != fold]) == 0 for fold in range(count)):
            raise InputError(
                "holding out one fold leaves only one class to learn from", "it needs more rows of the rarer class"
            )
        return folds

    @once
    def _scored(self) -> dict[str, Scored]:
        self._output.expect_kernels()
        work = {
            label: (each.recipe, replace(each.training.cases, groups=self._groups))
            for label, each in self._models.items()
        }
        tasks = list(product(work, range(self._folds.max() + 1)))
        outcomes = self._output.progress(
            parallel_map(FoldFitter(work, self._folds), tasks, self._jobs), len(tasks), "folds"
        )
        held_out = {label: np.empty((len(self._folds), len(self._target.classes))) for label in work}
        for (label, fold), probabilities in zip(tasks, outcomes, strict=True):
            held_out[label][self._folds == fold] = probabilities
        return {label: Scored(each, self._cases.response, self._weights) for label, each in held_out.items()}

    def compute(self) -> None:
        self._scored()

    @once
    def _base(self) -> pd.DataFrame:
        base = {
            _BASE: validation.base_rates(self._cases.response, len(self._target.classes), self._weights, self._folds)
        }
        table = validation.comparison(base, validation.by_fold(base, self._folds, self._costs), self._costs)
        return table.assign(auc=0.5, lift=1.0)

    @part
    def folds(self) -> pd.DataFrame:
        return validation.by_fold(self._scored(), self._folds, self._costs)

    @part
    def summary(self) -> pd.DataFrame:
        base = self._base().iloc[0]
        table = validation.comparison(self._scored(), self.folds, self._costs)
        return table.assign(base_error=base["error"], base_log_loss=base["log_loss"])

    @part
    def predictions(self) -> pd.DataFrame:
        shared = {
            "row": self._cases.rows + 1,
            "fold": self._folds + 1,
            "actual": self._target.spelt(self._cases.response),
        }
        pieces = []
        for label, scored in self._scored().items():
            decisions = (scored.probabilities * (1 if self._costs is None else self._costs)).argmax(axis=1)
            pieces.append(
                pd.DataFrame({"model": label, **shared, **score_columns(self._target, scored.probabilities, decisions)})
            )
        return pd.concat(pieces, ignore_index=True)

    @part
    def calibration(self) -> pd.DataFrame:
        tables = {label: scored.calibration() for label, scored in self._scored().items()}
        return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)

    def axes(self, part: str) -> tuple[Sequence[str] | None, ...] | None:
        return (list(self._models), None) if part == "summary" else None

    def as_frame(self) -> pd.DataFrame:
        return self.summary

    def _basis(self) -> str:
        together = "" if self._groups is None else f", each {listing(self._by) or 'id'} in one fold,"
        return f"{self._folds.max() + 1} stratified folds{together} of {self.table.describe()}"

    def report(self) -> Summary:
        summary = self.summary
        shown = pd.concat([summary, self._base()])[[name for name in (*_FORMATS, "cost") if name in summary]]
        shown.index = pd.Index(shortened(shown.index), name="model")
        notes = dict.fromkeys(note for model in self._models.values() for note in model.training.notes)
        body: list[str | Grid] = [self._basis(), *self._first.outcome_lines(), *notes, Grid(shown, _FORMATS)]
        if self._groups is None:
            repeating = [
                name for name in self._first.training.ids if self.table.column(name).dropna().duplicated().any()
            ]
            body += [f"`{name}` repeats: `by={spell_name(name)}` would keep its rows in one fold" for name in repeating]
        if len(summary) > 1:
            is_best = summary["error"] <= summary["error"].min() + 1e-12
            best, near = (listing(list(summary.index[each]), 20) for each in (is_best, summary["near_best"] & ~is_best))
            won = listing([f"{label} {count}" for label, count in summary["folds_won"].items() if count], 20)
            body += [
                f"Lowest log loss: {summary['log_loss'].idxmin()}. Lowest error: {best}",
                f"Within one deviation of that error: {near or 'no other'}",
                f"Folds won on error: {won or 'none, for all are ties'}",
            ]
        return Summary("Validation", body)

    def draw_errors(self, figure: Figure) -> None:
        from vinelang.display.validation_charts import error_bars

        error_bars(figure, self.summary, self._basis())

    def draw_folds(self, figure: Figure) -> None:
        from vinelang.display.validation_charts import error_by_fold

        error_by_fold(figure, self.folds, self._basis())

    def _draw_curve(self, figure: Figure, picture: str) -> None:
        from vinelang.display.validation_charts import CURVES

        CURVES[picture](figure, self._scored(), f"Held-out rows, in {self._basis()}")

    def draw_lift(self, figure: Figure) -> None:
        self._draw_curve(figure, "lift")

    def draw_roc(self, figure: Figure) -> None:
        self._draw_curve(figure, "roc")

    def draw_calibration(self, figure: Figure) -> None:
        self._draw_curve(figure, "calibration")


def _classifier(label: str, model: Model) -> WrittenModel:
    if not isinstance(model, WrittenModel):
        message = f"`{label}` is a saved model, which cannot be fitted again on each fold"
        raise InputError(message, "validate the `classify` statement that made it", about=label)
    if model.target is None:
        raise InputError(f"`{label}` is a regression", "`validate` compares models from `classify`", about=label)
    return model


def _costs_by_class(costs: float | Mapping[str, float], target: Target) -> Floats:
    """What it costs to mistake a row of each class."""
    names = list(target.class_names)
    positions = ({"false_alarm": 0, "missed": 1} if target.is_binary else {}) | {
        name: at for at, name in enumerate(names)
    }
    if not isinstance(costs, Mapping):
        if not target.is_binary:
            raise InputError(
                "one cost serves only two classes", f"name them, as in `costs=[{names[0]}=5]`", about="costs"
            )
        costs = {names[1]: costs}
    by_class = np.ones(len(names))
    for name, cost in costs.items():
        if name not in positions:
            raise InputError(
                f"`{name}` is no class of `{target.name}`", suggestion(name, positions, "names"), about=name
            )
        if isinstance(cost, bool) or not isinstance(cost, int | float) or not 0 < cost < np.inf:
            raise InputError(f"the cost of `{name}` is not a positive number", "give one above 0", about=name)
        by_class[positions[name]] = cost
    return by_class
