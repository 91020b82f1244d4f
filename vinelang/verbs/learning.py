"""Verbs that learn from a formula: `regress`, `classify`, `validate` and `predict`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from vinelang.errors import InputError
from vinelang.results.learning.formula_syntax import check_formula
from vinelang.runtime.calls import Invocation
from vinelang.runtime.expressions import flattened
from vinelang.runtime.signatures import OPEN, Bounds, Default, Signature, Slot, number, verb
from vinelang.runtime.values import CURRENT_KINDS, Formula, HostEstimator, Kind, Method, Part, kind_of, spell
from vinelang.syntax import nodes
from vinelang.verbs.estimation import REBUILD_ON, REGRESSIONS
from vinelang.verbs.learning_methods import GROUP_LASSO, LEARNERS, grid_of
from vinelang.verbs.slots import ON, SEED, chosen_seed

if TYPE_CHECKING:
    from vinelang.learning.models.recipes import Recipe
    from vinelang.results.learning.models import Model
    from vinelang.results.learning.predictions import Predictions
    from vinelang.results.learning.training import Training
    from vinelang.results.learning.validation import Validation
    from vinelang.runtime.table import Table

FORMULA = Slot("formula", "`response ~ terms`, as in R; `.` is every other column.", (Kind.FORMULA,), positional=True)
_IMPORTANCE = Part("importance", Kind.COLUMN, "Each term's share in what the model has learned.")
_MOST_FOLDS = 1000
_CURVES = ("lift", "roc", "calibration")


def _columns(name: str, doc: str) -> Slot:
    return Slot(name, doc, (Kind.NAME, Kind.LIST), default=None, items=(Kind.NAME,))


ID = _columns("id", "Columns that name a row. They are no predictors, and `predict` carries them along.")
EVENT_CLASS = Slot(
    "event",
    "The class to predict; by default the yes-like one, else the rarer. Among many, it stands against the rest.",
    (Kind.NAME, Kind.NUMBER, Kind.TRUTH),
    default=None,
)
WEIGHTS = Slot("weights", "How much each row counts. Only their ratios matter.", (Kind.NAME, Kind.COLUMN), default=None)
EXPOSURE = Slot(
    "exposure",
    "The years that each row was observed, so that rates are for one year. After `expose`, its column unless `none`.",
    (Kind.NAME, Kind.COLUMN),
    default=None,
)
_POISSON = Signature(
    "poisson",
    "Counts of events over their exposure, with a log link. It predicts the yearly rate.",
    example='simulate annuities(600)\nregress (lapse == "Y") ~ moneyness using poisson',
)


def names_in(given: Any) -> tuple[str, ...]:
    if isinstance(given, list):
        return tuple(name for each in given for name in names_in(each))
    return () if given is None else (given,)


def verify_formula(call: Invocation, formula: Any, **_others: Any) -> None:
    if isinstance(formula, Formula):
        check_formula(formula, list(call.context.library.functions), call.is_checking)


def _written(call: Invocation, option: str, method: Method | HostEstimator) -> str:
    """A method as the script wrote it, if that says more than its name."""
    texts = [" ".join(each.value.span.text.split()) for each in call.node.options if each.key.text == option]
    return texts[0] if texts and texts[0].startswith(method.name) else spell(method) if texts else method.name


def _verify_regress(call: Invocation, formula: Any, using: Any, exposure: Any, **_others: Any) -> None:
    verify_formula(call, formula)
    if exposure is not None and isinstance(using, Method) and using.name != "poisson":
        raise InputError(f"`{using.name}` takes no exposure", "for rates, write `using poisson`", about="exposure")


@verb(
    "A linear regression, by least squares or robustly, or a Poisson regression. Rows with a gap are left out.",
    FORMULA,
    Slot("using", "The estimator.", choices=(*REGRESSIONS, _POISSON), default="OLS"),
    EXPOSURE,
    ID,
    SEED,
    ON,
    verify=_verify_regress,
    gives=Kind.MODEL,
    parts=(
        Part("coefficients", Kind.RESULT_TABLE, "term, estimate, std_error, t, p_value, and the 95% interval."),
        Part("scale", Kind.NUMBER, "The spread of the residuals."),
        Part("residuals", Kind.COLUMN, "By date, or by row from 1."),
        Part("outliers", Kind.RESULT_TABLE, "The flagged rows: fitted, residual, standardised."),
        Part(
            "objective",
            Kind.NUMBER,
            "The sum of squared residuals (LTS: the h smallest raw ones; MM: the scale; poisson: the deviance).",
        ),
        _IMPORTANCE,
    ),
    pictures=("residuals", "importance", "coefficients"),
    exports=(".vmodel",),
    example="regress AAPL ~ SP500 + KO using MM",
)
def regress(
    call: Invocation, formula: Formula, using: Method, exposure: Any, id: Any, seed: int | None, on: Table
) -> Model:
    from vinelang.estimation import settings
    from vinelang.learning.models.recipes import PoissonRecipe, RegressionRecipe
    from vinelang.results.learning.models import WrittenModel
    from vinelang.results.learning.roles import Roles

    own_seed = chosen_seed(call, seed)  # the recipe outlives the call, and must not hold its current values

    def recipe(training: Training) -> Recipe:
        if using.name != "poisson":
            estimator = getattr(settings, using.name)(**using.settings)
            return RegressionRecipe(training.terms, estimator, own_seed)
        if training.cases.response.min() < 0 or not training.cases.response.any():
            raise InputError("`poisson` needs counts of events: none negative, and not all 0", "check the left side")
        return PoissonRecipe(training.terms)

    finds_exposure = using.name == "poisson" and "exposure" not in call.given
    roles = Roles(names_in(id), exposure=exposure, finds_exposure=finds_exposure)
    return WrittenModel(call, on, formula, roles, _written(call, "using", using), recipe)


@verb(
    "A classifier (Zhu 2014, chapter 4).",
    FORMULA,
    Slot(
        "using", "The method. Any of its settings may be `tune(...)`.", (Kind.HOST_CLASSIFIER,), LEARNERS, "group_lasso"
    ),
    EVENT_CLASS,
    WEIGHTS,
    EXPOSURE,
    ID,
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
    verify=verify_formula,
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
    pictures=("importance", "coefficients", *_CURVES, "tuning", "path", "graph"),
    exports=(".vmodel",),
    example="simulate annuities(600)\nclassify lapse ~ . using c45",
)
def classify(
    call: Invocation,
    formula: Formula,
    using: Method | HostEstimator,
    event: Any,
    weights: Any,
    exposure: Any,
    id: Any,
    screen: Method | None,
    seed: int | None,
    on: Table,
    **rule: Any,
) -> Model:
    from vinelang.learning.models.recipes import ClassifierRecipe, Learner
    from vinelang.learning.tuning import Rule
    from vinelang.results.learning.models import WrittenModel
    from vinelang.results.learning.roles import Roles

    own_seed = chosen_seed(call, seed)

    def recipe(training: Training) -> ClassifierRecipe:
        assert training.target is not None
        if isinstance(using, HostEstimator):
            learner = Learner("foreign", estimator=using.estimator)
        else:
            learner = Learner(using.name, grid_of(using))
        first = None if screen is None else Learner(screen.name, grid_of(screen))
        return ClassifierRecipe(training.terms, training.target, learner, first, Rule(**rule), own_seed)

    method = _written(call, "using", using) + (f" screen={_written(call, 'screen', screen)}" if screen else "")
    roles = Roles(names_in(id), weights, event, exposure, finds_exposure="exposure" not in call.given)
    return WrittenModel(call, on, formula, roles, method, recipe)


def _verify_validate(call: Invocation, split: Any, time: Any, **_others: Any) -> None:
    if split is None and time is not None:
        raise InputError("`time` needs a date to split at", "add `split=2005-01-01`, or a list of dates", about="time")
    if split is not None and "folds" in call.given:
        raise InputError("`split` makes no random folds", "remove `folds`; list dates for more splits", about="folds")
    if isinstance(split, list) and not 0 < len(split) <= _MOST_FOLDS:
        raise InputError(f"`split` takes from 1 to {_MOST_FOLDS:,} dates", "list them in `[ ]`", about="split")


def _model_or_column(call: Invocation, given: Model | str) -> Model | str:
    """A model may be named after a column, such as its own target. Backticks still mean the column."""
    for node in (each for value in call.node.values for each in value.walk()):
        if isinstance(node, nodes.Name) and node.text == given and kind_of(call.evaluate(node, OPEN)) is Kind.MODEL:
            return call.evaluate(node, OPEN)
    return given


@verb(
    "Compare classifiers on the same stratified folds, or out of time. Each recipe is fitted anew in each fold, "
    "tuning included.",
    Slot(
        "models",
        "The classifiers or Poisson models, and any columns of assumed rates to set beside them.",
        (Kind.MODEL, Kind.NAME),
        default=Default.CURRENT,
        positional=True,
        many=True,
    ),
    number("folds", "How many folds.", 10, low=2, high=_MOST_FOLDS, whole=True),
    Slot(
        "split",
        "Train on what had ended by this date, and test on the rest. With a list, each tests up to the next.",
        (Kind.DATE, Kind.NUMBER, Kind.LIST),
        default=None,
        items=(Kind.DATE, Kind.NUMBER),
    ),
    Slot("time", "The column that `split` cuts; by default `period_end`, or `date`.", (Kind.NAME,), default=None),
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
    verify=_verify_validate,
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
    call: Invocation,
    models: list[Model | str],
    folds: int,
    split: Any,
    time: str | None,
    by: Any,
    costs: Any,
    seed: int | None,
    on: Table | None,
) -> Validation:
    from vinelang.results.learning.validation import Plan, Validation

    given = [_model_or_column(call, each) for each in models]
    recipes, columns = [each for each in given if not isinstance(each, str)], [x for x in given if isinstance(x, str)]
    if columns and not recipes:
        hint = "a column of assumed rates stands beside a model from `classify`; alone, use `experience`"
        raise InputError(f"there is no model `{columns[0]}`", hint, about=columns[0])
    if not recipes:
        raise InputError("the list of models is empty", "name at least one")
    if on is not None and "on" in call.given:
        recipes = [each.on(on) for each in recipes]
    elif "models" not in call.given:
        recipes[0].refuse_if_stale(on)
    plan = Plan(folds, names_in(by), chosen_seed(call, seed), [] if split is None else flattened([split]), time)
    return Validation(call, recipes, columns, plan, costs)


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
    replace(
        REBUILD_ON,
        doc="The table to score; by default the model's own, and for a saved model the current one.",
        scored=True,
    ),
    verify=_verify_predict,
    gives=Kind.RESULT_TABLE,
    pictures=("scores",),
    example="simulate annuities(600)\nclassify lapse ~ . using c45\npredict on simulate(annuities(50), seed=2)",
)
def predict(call: Invocation, model: Model, using: Model | None, on: Table | None) -> Predictions:
    from vinelang.results.learning.predictions import Predictions

    if not call.given:
        model.refuse_if_stale(on)
    return Predictions(call, using or model, table_to_score(call, using or model, on))


def table_to_score(call: Invocation, model: Model | None, on: Table | None) -> Table:
    """The one after `on`, else the model's own, else the current one."""
    from vinelang.results.learning.models import WrittenModel

    if "on" not in call.given and isinstance(model, WrittenModel):
        return model.table
    if on is None:
        raise InputError("there is no table to score", 'name one, as in `on load("file.csv")`')
    return on


VERBS = (regress, classify, validate, predict)
