"""Classifiers on the same folds. Each whole recipe is fitted anew inside each fold, tuning and screening included."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from vinelang.data.columns import require_column
from vinelang.display.long_names import with_short_labels
from vinelang.display.summary import Grid, Summary
from vinelang.errors import InputError, counted, listing, spell_name, suggestion
from vinelang.estimation.arrays import Floats, Integers
from vinelang.learning import validation
from vinelang.learning.metrics import Scored
from vinelang.learning.models.cases import Target
from vinelang.parallel import parallel_map
from vinelang.results.learning.folds import Entrant, HeldOut, Task, held_out, two_classes
from vinelang.results.learning.models import Model, WrittenModel
from vinelang.results.learning.predictions import score_columns
from vinelang.results.learning.reports import TO_KEEP_TERMS
from vinelang.results.learning.roles import assumed_rates, groups_of
from vinelang.results.learning.splits import out_of_time, stratified
from vinelang.results.result import Result, by_label, once, part
from vinelang.runtime.calls import Invocation
from vinelang.runtime.table import Table
from vinelang.runtime.values import Kind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUSPECT_AUC, _LEAST_GAIN, _RARE = 0.9, 0.001, 0.25
_BASE = "(base rate)"
_FORMATS = {"error": ".2%", "error_sd": ".2%", "auc": ".3f", "log_loss": ".4f", "brier": ".4f", "lift": ".2f"}
_FORMATS |= {"ae": ".3f"}


@dataclass(frozen=True)
class Plan:
    """How to hold rows out: in `folds` that keep `by` together, or if there are `cuts`, by `time`."""

    folds: int
    by: tuple[str, ...]
    seed: int
    cuts: Sequence[Any]
    time: str | None


class Validation(Result):
    """`assumptions` name columns of rates, which are scored as they stand."""

    kind = Kind.VALIDATION

    def __init__(
        self, call: Invocation, models: Sequence[Model], assumptions: Sequence[str], plan: Plan, costs: Any
    ) -> None:
        super().__init__(call, models[0].table, models)
        labelled = by_label(models, _BASE, *assumptions)
        self._models = {label: _classifier(label, model) for label, model in labelled.items()}
        self._first = next(iter(self._models.values()))
        targets = (model.target for model in self._models.values() if model.target)
        self._target, self._cases = next(targets, Target("event", (False, True))), self._first.training.cases
        self._labels = self._cases.response.astype(np.int64)
        for label, model in self._models.items():
            self._refuse_unfit(label, model)
        self._assumed = {name: self._assumption(name, call.current.get(Kind.TABLE)) for name in assumptions}
        self._groups = self._grouping(plan.by)
        self._costs = None if costs is None else _costs_by_class(costs, self._target)
        if plan.cuts:
            self._splits = out_of_time(self.table, self._cases, plan.cuts, plan.time)
        else:
            unit = listing(plan.by) or ("policy" if self.table.roles else "id")
            self._splits = stratified(self._labels, self._groups, unit, plan.folds, plan.seed)
        self._folds = self._splits.folds[self._splits.tested]
        self._weights, exposure = self._cases.weights, self._cases.exposure
        if not all(np.array_equal(self._weights, each.training.cases.weights) for each in self._models.values()):
            self._weights = np.ones(len(self._labels)) if exposure is None else exposure
        if exposure is not None:  # yearly rates seldom pass a half, so the models' errors tie
            self.pictures = list(dict.fromkeys(["calibration", *self.pictures]))
        elif self._target.is_binary and self._labels.mean() < _RARE:  # as do those of a rare event
            self.pictures = list(dict.fromkeys(["lift", *self.pictures]))

    def _assumption(self, name: str, current: Table | None) -> Floats:
        """It may have been joined to the models' table since they were written."""
        table = self.table
        is_later = current and current.lineage == table.lineage and current.frame.index.equals(table.frame.index)
        if current and is_later and name not in table.names():
            table = current
        if name not in table.names():
            hint = suggestion(name, [*self._models, *table.names()], "models and columns")
            raise InputError(f"there is no model `{name}`, and the models' table has no such column", hint, about=name)
        if not self._target.is_binary:
            raise InputError("a column of assumed rates serves two classes", "choose one with `event=`", about=name)
        scored = table.changed(table.frame[[name]].iloc[self._cases.rows]) if name in table.frame.columns else table
        return two_classes(assumed_rates(name, scored, name, are_chances=True))

    def _refuse_unfit(self, label: str, model: WrittenModel) -> None:
        first, cases = next(iter(self._models)), model.training.cases
        if model.table is not self.table:
            message = f"`{label}` is built on another table than `{first}`"
            raise InputError(message, "rebuild them all on one table with `on`", about=label)
        if not (np.array_equal(cases.rows, self._cases.rows) and np.array_equal(cases.response, self._cases.response)):
            message = f"`{label}` has another outcome, event or set of rows than `{first}`"
            raise InputError(message, "validate them apart, or give them the same left side and `event`", about=label)
        if not np.array_equal(cases.exposure, self._cases.exposure):  # type: ignore[arg-type]
            message = f"`{label}` has another exposure than `{first}`"
            raise InputError(message, "give them the same `exposure`, or validate them apart", about=label)
        if any(isinstance(seen, Table) and seen.lineage == self.table.lineage for seen in model.fits_read()):
            message = f"`{label}` holds a value read from a fit to the same data, so it would look ahead"
            hint = "write that setting as a plain number, or let `tune(...)` choose it inside each fold"
            raise InputError(message, hint, about=label)

    def _grouping(self, by: tuple[str, ...]) -> Integers | None:
        for name in by:
            require_column(name, self.table.names())
        if by:
            groups = groups_of([self.table.column(name) for name in by])
            return None if groups is None else groups[self._cases.rows]
        own = (model.training.cases.groups for model in self._models.values())
        return next((groups for groups in own if groups is not None), None)

    @once
    def _held_out(self) -> dict[str, HeldOut]:
        if any(each.recipe.uses_kernels for each in self._models.values()):
            self._output.expect_kernels()
        entrants = {
            label: Entrant(each.recipe, replace(each.training.cases, groups=self._groups), each.training.sources)
            for label, each in self._models.items()
        }

        def run(work: Callable[[Task], Any], tasks: list[Task], name: str) -> Iterator[Any]:
            return self._output.progress(parallel_map(work, tasks, self._workers), len(tasks), name)

        return held_out(entrants, self._splits, len(self._target.classes), run)

    @once
    def _scored(self) -> dict[str, Scored]:
        fitted = {label: each.probabilities for label, each in self._held_out().items()}
        return {label: self._tested(each) for label, each in (fitted | self._assumed).items()}

    def _tested(self, probabilities: Floats) -> Scored:
        return Scored(probabilities, self._labels, self._weights).rows(self._splits.tested)

    def _compared(self, models: Mapping[str, Scored], folds: pd.DataFrame) -> pd.DataFrame:
        table = validation.comparison(models, folds, self._costs)
        if self._target.is_binary and (self._cases.exposure is not None or self._splits.out_of_time or self._assumed):
            table["ae"] = [each.actual_to_expected for each in models.values()]
        return table

    def compute(self) -> None:
        self._scored()

    @once
    def _base(self) -> pd.DataFrame:
        """What knowing only the shares of the classes in the training rows achieves."""
        trainings, classes = map(self._splits.training, range(self._splits.count)), len(self._target.classes)
        totals = np.array([np.bincount(self._labels, self._weights * rows, classes) for rows in trainings])
        base = {_BASE: self._tested((totals / totals.sum(axis=1, keepdims=True))[self._splits.folds])}
        return self._compared(base, validation.by_fold(base, self._folds, self._costs)).assign(auc=0.5, lift=1.0)

    @part
    def folds(self) -> pd.DataFrame:
        return validation.by_fold(self._scored(), self._folds, self._costs)

    @part
    def summary(self) -> pd.DataFrame:
        base = self._base().iloc[0]
        table = self._compared(self._scored(), self.folds)
        return table.assign(base_error=base["error"], base_log_loss=base["log_loss"])

    @part
    def predictions(self) -> pd.DataFrame:
        shared = {
            "row": self._cases.rows[self._splits.tested] + 1,
            "fold": self._folds + 1,
            "actual": self._target.spelt(self._labels[self._splits.tested]),
        }
        if self._cases.exposure is not None:
            shared["exposure"] = self._cases.exposure[self._splits.tested]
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
        return ([*self._models, *self._assumed], None) if part == "summary" else None

    def as_frame(self) -> pd.DataFrame:
        return self.summary

    def _basis(self) -> str:
        return f"{self._splits.description} {self.table.describe()}"

    def report(self) -> Summary:
        summary = self.summary
        shown = pd.concat([summary, self._base()])[[name for name in (*_FORMATS, "cost") if name in summary]]
        shown = shown.drop(columns="error_sd") if self._splits.count == 1 else shown
        shown = with_short_labels(shown.rename_axis("model"), 28)
        notes = dict.fromkeys(note for model in self._models.values() for note in model.training.notes)
        body: list[str | Grid] = [self._basis(), *self._first.outcome_lines(), *notes, Grid(shown, _FORMATS)]
        if self._groups is None and not (self._splits.out_of_time or self.table.roles):
            repeating = [
                name for name in self._first.training.ids if self.table.column(name).dropna().duplicated().any()
            ]
            body += [f"`{name}` repeats: `by={spell_name(name)}` would keep its rows in one fold" for name in repeating]
        body += self._termless_notes()
        if summary["auc"].max() > _SUSPECT_AUC and self._target.is_binary:
            body.append(
                f"An AUC above {_SUSPECT_AUC} is rare for lapses. See in each model's `importance` that no term is "
                "known only after the outcome, such as a cause or a duration at exit; `expose` finds those"
            )
        if (summary["log_loss"] > (1 - _LEAST_GAIN) * summary["base_log_loss"]).all():
            body.append("No model's log loss is clearly below the base rate's: none has learned much, or it overfits")
        elif len(summary) > 1 and (self._cases.exposure is not None or self._splits.count == 1):
            body.append(f"Lowest log loss: {summary['log_loss'].idxmin()}")
        elif len(summary) > 1:
            is_best = summary["error"] <= summary["error"].min() + 1e-12
            best, near = (listing(list(summary.index[each]), 20) for each in (is_best, summary["near_best"] & ~is_best))
            won = listing([f"{label} {count}" for label, count in summary["folds_won"].items() if count], 20)
            body += [
                f"Lowest log loss: {summary['log_loss'].idxmin()}. Lowest error: {best}",
                f"Within one deviation of that error: {near or 'no other'}",
                f"Folds won on error: {won or 'none, for all are ties'}",
            ]
        return Summary("Validation", body)

    def _termless_notes(self) -> list[str]:
        by_count: dict[int, list[str]] = {}
        for label, each in self._held_out().items():
            if each.termless:
                by_count.setdefault(each.termless, []).append(label)
        return [
            f"The group lasso kept no term in {count} of {counted(self._splits.count, 'fold')}, where it leaves only "
            f"the base rate to {listing(labels, 20)}. {TO_KEEP_TERMS}"
            for count, labels in by_count.items()
        ]

    def draw_errors(self, figure: Figure) -> None:
        from vinelang.display.validation_charts import error_bars

        error_bars(figure, self.summary, self._basis())

    def draw_folds(self, figure: Figure) -> None:
        from vinelang.display.validation_charts import error_by_fold

        error_by_fold(figure, self.folds, self._basis())

    def _draw_curve(self, figure: Figure, picture: str) -> None:
        from vinelang.display.validation_charts import CURVES

        CURVES[picture](figure, self._scored(), f"Held-out rows. {self._basis()}")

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
    if model.target is None and not (model.card.gives_rates and np.isin(model.training.cases.response, (0, 1)).all()):
        hint = "`validate` compares models from `classify`, and `poisson` models of an outcome that is 0 or 1"
        raise InputError(f"`{label}` is a regression", hint, about=label)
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
