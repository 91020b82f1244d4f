"""Classifiers and regressions: what all have in common, and those written in a script."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pandas as pd

from vinelang.data.tidy import is_dated
from vinelang.display.summary import Summary
from vinelang.errors import counted, listing
from vinelang.learning.metrics import Scored
from vinelang.learning.models.fitted import Fitted
from vinelang.learning.models.recipes import ClassifierRecipe, PoissonRecipe, Recipe, one_sided_levels
from vinelang.results.learning import reports
from vinelang.results.learning.expressions import Expression, columns_in
from vinelang.results.learning.roles import Roles
from vinelang.results.learning.training import Training, prepare
from vinelang.results.result import Result, once
from vinelang.runtime.calls import Invocation
from vinelang.runtime.host import to_python
from vinelang.runtime.table import Table
from vinelang.runtime.values import Formula, Kind, Part

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from vinelang.learning.models.cases import Target

_OWN_PARTS = {
    "logistic": ("coefficients",),
    "group_lasso": ("coefficients", "selected", "dropped", "path"),
    "naive_bayes": ("tables",),
    "tan": ("edges", "tables"),
    "cart": ("rules",),
    "c45": ("rules",),
}
_PICTURE_OF_PART = {"edges": "graph"} | {name: name for name in ("importance", "coefficients", "tuning", "path")}


@dataclass(frozen=True)
class Card:
    """What is known of a model before its fit. `sources` compute its inputs from a table; `ids` go with its scores.

    With an `exposure`, which is its column's name, the scores are for one year. `gives_rates` marks a Poisson model.
    """

    description: str
    basis: Sequence[str]
    sources: dict[str, Expression]
    ids: Sequence[str]
    parts: Sequence[str]
    exposure: str | None = None
    gives_rates: bool = False


class _OwnPart:
    """A part that only some methods have."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: Model | None, owner: type) -> Any:
        if model is not None and self._name not in model.card.parts:
            raise AttributeError(f"this model has no part {self._name!r}; it has {', '.join(model.card.parts)}")
        return self if model is None else model.part(self._name)


class Model(Result):
    kind = Kind.MODEL

    importance, coefficients, tuning = _OwnPart(), _OwnPart(), _OwnPart()
    selected, dropped, path = _OwnPart(), _OwnPart(), _OwnPart()
    rules, edges, tables = _OwnPart(), _OwnPart(), _OwnPart()
    scale, residuals, outliers, objective = _OwnPart(), _OwnPart(), _OwnPart(), _OwnPart()

    card: Card
    target: Target | None

    def fit(self) -> Fitted:
        raise NotImplementedError

    def compute(self) -> None:
        self.fit()

    def notes(self) -> list[str]:
        """What the fit found that a reader should know."""
        return list(self.fit().notes)

    def _describe(self, card: Card, known: Sequence[Part], *more_pictures: str) -> None:
        self.card, self._parts = card, tuple(part for part in known if part.name in card.parts)
        self.pictures = [*(picture for part, picture in _PICTURE_OF_PART.items() if part in card.parts), *more_pictures]

    def part(self, name: str) -> Any:
        fitted = self.fit()
        if name in fitted.figures:
            return fitted.figures[name]
        if name in ("residuals", "outliers"):
            rows = fitted.table("rows")
            if is_dated(self.table.frame):
                rows = rows.set_axis(self.table.frame.index[rows.index - 1])
            return rows["residual"] if name == "residuals" else rows[rows["outlier"]].drop(columns="outlier")
        table = fitted.table(name)
        if name == "importance":
            return table.set_index("term")["importance"]
        return to_python(table["term"] if name in ("selected", "dropped") else table)

    def as_frame(self) -> pd.DataFrame:
        main = next(name for name in ("coefficients", "rules", "importance") if name in self.card.parts)
        return self.fit().table(main)

    def report(self) -> Summary:
        title = f"{'Regression' if self.target is None else 'Classifier'}: {self.card.description}"
        return Summary(title, [*self.card.basis, *self.notes(), *reports.findings(self.fit(), self.card.parts)])

    def write_vmodel(self, stream: BinaryIO) -> None:
        from vinelang.results.saved_models import save_model

        save_model(stream, self)

    def _headings(self, title: str) -> tuple[str, str]:
        return title, f"{self.card.description}. {self.card.basis[0]}"

    def draw_importance(self, figure: Figure) -> None:
        from vinelang.display.charts import bars

        bars(figure, self.part("importance"), *self._headings("Importance by term"), percent=True)

    def draw_coefficients(self, figure: Figure) -> None:
        from vinelang.display.model_charts import coefficient_chart

        coefficient_chart(figure, reports.readable_coefficients(self.fit()), *self._headings("Coefficients"))

    def draw_tuning(self, figure: Figure) -> None:
        from vinelang.display.model_charts import tuning_curve

        tuning_curve(figure, self.part("tuning"), *self._headings("Cross-validated choice of settings"))

    def draw_path(self, figure: Figure) -> None:
        from vinelang.display.model_charts import lasso_path

        lasso_path(figure, self.part("path"), self.fit().settings["lambda"], *self._headings("Group lasso path"))

    def draw_graph(self, figure: Figure) -> None:
        from vinelang.display.model_charts import parent_tree

        assert self.target is not None
        title = f"Tree-augmented naive Bayes: every term also depends on {self.target.name}"
        terms = [factor.name for factor in self.fit().encoder.terms.factors]
        parent_tree(figure, terms, self.part("edges"), *self._headings(title))


class WrittenModel(Model):
    """`make_recipe` completes the recipe once the formula has been read against a table."""

    def __init__(
        self,
        call: Invocation,
        table: Table,
        formula: Formula,
        roles: Roles,
        method: str,
        make_recipe: Callable[[Training], Recipe],
    ) -> None:
        super().__init__(call, table)
        self._formula, self._roles, self._make_recipe = formula, roles, make_recipe
        self._description = f"{' '.join(formula.node.span.text.split())} using {method}"
        self._signature = call.signature
        self._rebuild()
        self._fits_read |= call.fits_read  # a setting inside the formula may have read a fit

    def _rebuild(self) -> None:
        self.training = prepare(self._formula, self.table, self._roles, classifies=self._signature.name == "classify")
        self.recipe, self.target = self._make_recipe(self.training), self.training.target
        self.recipe.check()
        if not isinstance(self.recipe, ClassifierRecipe):
            parts, pictures = [part.name for part in self._signature.parts], ["residuals"]
        else:
            parts = ["importance", *_OWN_PARTS.get(self.recipe.learner.name, ())]
            parts += ["selected", "dropped"] * bool(self.recipe.screen) + ["tuning"] * self.recipe.learner.is_tuned
            pictures = ["lift", "roc", "calibration"]
        basis = [f"On {self.table.describe()}", *self.outcome_lines(), *self.training.notes]
        if exposure := self._roles.exposure_name(self.table):
            needed = dict.fromkeys(name for each in self.training.sources.values() for name in columns_in(each))
            basis.append(f"To score a table, it needs: {listing(list(needed), 30) or 'no column'}")
        card = Card(
            self._description,
            basis,
            self.training.sources,
            self.training.ids,
            list(dict.fromkeys(parts)),
            exposure,
            isinstance(self.recipe, PoissonRecipe),
        )
        self._describe(card, self._signature.parts, *pictures)
        if self.target is None:  # the residuals of counts fall in stripes, which say little
            self.pictures = list(dict.fromkeys(["coefficients" if card.gives_rates else "residuals", *self.pictures]))

    def outcome_lines(self) -> list[str]:
        cases = self.training.cases
        years = None if cases.exposure is None else f"{cases.exposure.sum():,.1f} years of exposure"
        if self.target is None:
            return [f"{cases.response.sum():,.0f} events in {years}. Rates are for one year"] if years else []
        names, total = self.target.class_names, cases.weights.sum()
        by_weight = "" if self._roles.weights is None else " by weight"
        if self.target.is_binary:
            count, share = int(cases.response.sum()), cases.weights @ (cases.response == 1) / total
            event = f"Event: {self.target.name} = {names[1]}, on {counted(count, 'row')}"
            if years:
                return [f"{event} in {years} ({share:.1%} a year{by_weight}). Probabilities are for one year"]
            return [f"{event} ({share:.1%}{by_weight})"]
        shares = np.bincount(cases.response, cases.weights) / total
        return [
            f"Classes{by_weight}: "
            + ", ".join(f"{name} ({share:.1%})" for name, share in zip(names, shares, strict=True))
        ]

    @once
    def fit(self) -> Fitted:
        if self.recipe.uses_kernels:
            self._output.expect_kernels()
        return self.recipe.fit(self.training.cases, self._jobs)

    @once
    def notes(self) -> list[str]:
        fitted = self.fit()
        levels = one_sided_levels(fitted.encoder, self.training.cases, self.target) if self.target else []
        return [*levels, *fitted.notes]

    @once
    def _in_sample(self) -> dict[str, Scored]:
        cases = self.training.cases
        return {self.fit().method: Scored(self.fit().predict(cases.inputs), cases.response, cases.weights)}

    def _draw_in_sample(self, figure: Figure, picture: str) -> None:
        from vinelang.display.validation_charts import CURVES

        subtitle = f"{self.card.description}. On its own training rows, which flatter it: `validate` holds rows out"
        CURVES[picture](figure, self._in_sample(), subtitle)

    def draw_lift(self, figure: Figure) -> None:
        self._draw_in_sample(figure, "lift")

    def draw_roc(self, figure: Figure) -> None:
        self._draw_in_sample(figure, "roc")

    def draw_calibration(self, figure: Figure) -> None:
        self._draw_in_sample(figure, "calibration")

    def draw_residuals(self, figure: Figure) -> None:
        from vinelang.display.model_charts import residual_chart

        residual_chart(figure, self.fit().table("rows"), *self._headings("Residuals"))
