"""Verbs that learn from a formula: `regress`, `classify`, `validate` and `predict`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from vinelang.errors import InputError
from vinelang.results.learning.formula_syntax import check_formula
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Bounds, Default, Slot, number, verb
from vinelang.runtime.values import CURRENT_KINDS, Formula, Kind, Method, Part, spell
from vinelang.verbs.estimation import REBUILD_ON, REGRESSIONS
from vinelang.verbs.learning_methods import GROUP_LASSO, LEARNERS, grid_of
from vinelang.verbs.slots import ON, SEED, chosen_seed

if TYPE_CHECKING:
    from vinelang.results.learning.models import Model
    from vinelang.results.learning.predictions import Predictions
    from vinelang.results.learning.training import Training
    from vinelang.results.learning.validation import Validation
    from vinelang.runtime.table import Table

_FORMULA = Slot("formula", "`response ~ terms`, as in R; `.` is every other column.", (Kind.FORMULA,), positional=True)
_IMPORTANCE = Part("importance", Kind.COLUMN, "Each term's share in what the model has learned.")
_CURVES = ("lift", "roc", "calibration")


def _columns(name: str, doc: str) -> Slot:
    return Slot(name, doc, (Kind.NAME, Kind.LIST), default=None, items=(Kind.NAME,))


_ID = _columns("id", "Columns that name a row. They are no predictors, and `predict` carries them along.")


def _names(given: Any) -> tuple[str, ...]:
    if isinstance(given, list):
        return tuple(name for each in given for name in _names(each))
    return () if given is None else (given,)


def _verify_formula(call: Invocation, formula: Any, **_others: Any) -> None:
    if isinstance(formula, Formula):
        check_formula(formula, list(call.context.library.functions), call.is_checking)


def _written(call: Invocation, option: str, method: Method) -> str:
    """A method as the script wrote it, if that says more than its name."""
    texts = [" ".join(each.value.span.text.split()) for each in call.node.options if each.key.text == option]
    return texts[0] if texts and texts[0].startswith(method.name) else spell(method) if texts else method.name


@verb(
    "A linear regression, by least squares or robustly. Rows with a gap are left out.",
    _FORMULA,
    Slot("using", "The estimator.", choices=REGRESSIONS, default="OLS"),
    _ID,
    SEED,
    ON,
    verify=_verify_formula,
    gives=Kind.MODEL,
    parts=(
        Part("coefficients", Kind.RESULT_TABLE, "term, estimate, std_error, t, p_value, and the 95% interval."),
        Part("scale", Kind.NUMBER, "The spread of the residuals."),
        Part("residuals", Kind.COLUMN, "By date, or by row from 1."),
        Part("outliers", Kind.RESULT_TABLE, "The flagged rows: fitted, residual, standardised."),
        Part(
            "objective",
            Kind.NUMBER,
            "The sum of squared residuals (LTS: the h smallest raw ones; MM: the scale).",
        ),
        _IMPORTANCE,
    ),
    pictures=("residuals", "importance"),
    exports=(".vmodel",),
    example="regress AAPL ~ SP500 + KO using MM",
)
def regress(call: Invocation, formula: Formula, using: Method, id: Any, seed: int | None, on: Table) -> Model:
    from vinelang.estimation import settings
    from vinelang.learning.models.recipes import RegressionRecipe
    from vinelang.results.learning.models import WrittenModel
    from vinelang.results.learning.training import Roles

    def recipe(training: Training) -> RegressionRecipe:
        return RegressionRecipe(
            training.terms, getattr(settings, using.name)(**using.settings), chosen_seed(call, seed)
        )

    return WrittenModel(call, on, formula, Roles(_names(id)), _written(call, "using", using), recipe)


@verb(
    "A classifier (Zhu 2014, chapter 4).",
    _FORMULA,
    Slot("using", "The method. Any of its settings may be `tune(...)`.", choices=LEARNERS, default="group_lasso"),
    Slot(
        "event",
        "The class to predict; by default the yes-like one, else the rarer. Among many, it stands against the rest.",
        (Kind.NAME, Kind.NUMBER, Kind.TRUTH),
        default=None,
    ),
    Slot("weights", "How much each row counts. Only their ratios matter.", (Kind.NAME, Kind.COLUMN), default=None),
    _ID,
    Slot("screen", "Pass on only the terms that a group lasso keeps.", choices=(GROUP_LASSO,), default=None),
    Slot("loss", "What tuning minimises. The thesis uses `error`.", choices=("log_loss", "error"), default="log_loss"),
    Slot(
        "within",
        "Tuning takes the simplest setting within one standard error of the best, or as in the thesis one deviation.",
        choices=("se", "sd"),
        default="se",
    ),
    number("folds", "How many folds tuning uses.", 10, low=2, high=100, whole=True),
    SEED,
    ON,
    verify=_verify_formula,
    gives=Kind.MODEL,
    parts=(
        _IMPORTANCE,
        Part("coefficients", Kind.RESULT_TABLE, "Of `logistic` and `group_lasso`: term, estimate, odds_ratio, ..."),
        Part("selected", Kind.COLUMN, "The terms that the group lasso or the screen keeps."),
        Part("dropped", Kind.COLUMN, "Those that it drops."),
        Part("path", Kind.RESULT_TABLE, "Of `group_lasso`: each term's spread in log odds, at each lambda."),
        Part("rules", Kind.RESULT_TABLE, "Of `cart` and `c45`: a row per leaf."),
        Part("edges", Kind.RESULT_TABLE, "Of `tan`: which term depends on which."),
        Part("tables", Kind.RESULT_TABLE, "Of `naive_bayes` and `tan`: each term's distribution in each class."),
        Part("tuning", Kind.RESULT_TABLE, "The cross-validated loss of each setting tried, and which was chosen."),
    ),
    pictures=("importance", *_CURVES, "tuning", "path", "graph"),
    exports=(".vmodel",),
    example="simulate annuities(600)\nclassify lapse ~ . using c45",
)
def classify(
    call: Invocation,
    formula: Formula,
    using: Method,
    event: Any,
    weights: Any,
    id: Any,
    screen: Method | None,
    seed: int | None,
    on: Table,
    **rule: Any,
) -> Model:
    from vinelang.learning.models.recipes import ClassifierRecipe, Learner
    from vinelang.learning.tuning import Rule
    from vinelang.results.learning.models import WrittenModel
    from vinelang.results.learning.training import Roles

    def recipe(training: Training) -> ClassifierRecipe:
        assert training.target is not None
        learner = Learner(using.name, grid_of(using))
        first = None if screen is None else Learner(screen.name, grid_of(screen))
        return ClassifierRecipe(training.terms, training.target, learner, first, Rule(**rule), chosen_seed(call, seed))

    method = _written(call, "using", using) + (f" screen={_written(call, 'screen', screen)}" if screen else "")
    return WrittenModel(call, on, formula, Roles(_names(id), weights, event), method, recipe)


@verb(
    "Compare classifiers on the same stratified folds. Each recipe is fitted anew in each fold, tuning included.",
    Slot("models", "The classifiers.", (Kind.MODEL,), default=Default.CURRENT, positional=True, many=True),
    number("folds", "How many folds.", 10, low=2, high=1000, whole=True),
    _columns("by", "Rows that agree in these columns stay in one fold; by default, in the models' `id`."),
    Slot(
        "costs",
        "What a missed event costs if a false alarm costs 1; or `[missed=5, false_alarm=2]`; or a cost by true class.",
        (Kind.NUMBER, Kind.NAMED_LIST),
        default=None,
        bounds=Bounds(0),
    ),
    SEED,
    REBUILD_ON,
    gives=Kind.VALIDATION,
    parts=(
        Part(
            "summary", Kind.RESULT_TABLE, "By model: error, error_sd, auc, log_loss, brier, lift, folds_won, near_best."
        ),
        Part("folds", Kind.RESULT_TABLE, "The measures for each model and fold."),
        Part("predictions", Kind.RESULT_TABLE, "Held out: model, row, fold, actual, probability, class."),
        Part("calibration", Kind.RESULT_TABLE, "Predicted and observed rates, in tenths of the rows."),
    ),
    pictures=("errors", "folds", *_CURVES),
    eager=True,
    example="simulate annuities(600)\nvalidate classify(lapse ~ ., using=c45), classify(lapse ~ ., using=tan) folds=5",
)
def validate(
    call: Invocation, models: list[Model], folds: int, by: Any, costs: Any, seed: int | None, on: Table | None
) -> Validation:
    from vinelang.results.learning.validation import Validation

    if not models:
        raise InputError("the list of models is empty", "name at least one")
    if on is not None and "on" in call.given:
        models = [each.on(on) for each in models]
    elif "models" not in call.given:
        models[0].refuse_if_stale(on)
    return Validation(call, models, folds, _names(by), costs, chosen_seed(call, seed))


def _verify_predict(call: Invocation, model: Any, using: Any, **_others: Any) -> None:
    if {"model", "using"} <= call.given:
        raise InputError("the model is given twice", "remove one of the two", about="using")
    if model is None and using is None:
        raise InputError("`predict` needs a model, and there is none yet", CURRENT_KINDS[Kind.MODEL])


@verb(
    "Score a table, a row out for each row in: the ids, `probability` and `class`, or a regression's `prediction`.",
    Slot(
        "model",
        "The model; by default the current one.",
        (Kind.MODEL,),
        default=Default.CURRENT_IF_ANY,
        positional=True,
    ),
    Slot("using", "Another way to name the model.", (Kind.MODEL,), default=None),
    replace(REBUILD_ON, doc="The table to score; by default the model's own, and for a saved model the current one."),
    verify=_verify_predict,
    gives=Kind.RESULT_TABLE,
    example="simulate annuities(600)\nclassify lapse ~ . using c45\npredict on simulate(annuities(50), seed=2)",
)
def predict(call: Invocation, model: Model, using: Model | None, on: Table | None) -> Predictions:
    from vinelang.results.learning.models import WrittenModel
    from vinelang.results.learning.predictions import Predictions

    model = using or model
    if "on" not in call.given and isinstance(model, WrittenModel):
        if not call.given:
            model.refuse_if_stale(on)
        on = model.table
    if on is None:
        raise InputError("there is no table to score", 'write `predict model on load("file.csv")`')
    return Predictions(call, model, on)


VERBS = (regress, classify, validate, predict)
