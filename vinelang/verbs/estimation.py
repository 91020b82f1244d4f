"""The verb `vine`, and what all verbs that make or take a risk model share."""

from typing import TYPE_CHECKING, Any

from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Bounds, Default, Signature, Slot, number, positional, verb
from vinelang.runtime.values import CURRENT_KINDS, Kind, Method, Part
from vinelang.verbs.slots import ON, SEED, chosen_seed, description

if TYPE_CHECKING:
    from vinelang.results.risk import RiskModel
    from vinelang.runtime.table import Table

RISK_PARTS = (
    Part("location", Kind.COLUMN, "The centre of each column, per period."),
    Part("covariance", Kind.RESULT_TABLE, "Per period, and always positive definite."),
    Part("correlation", Kind.RESULT_TABLE, "The covariance, scaled to a unit diagonal."),
    Part("precision", Kind.RESULT_TABLE, "The inverse of the covariance."),
    Part("condition", Kind.NUMBER, "The covariance's largest eigenvalue over its smallest."),
    Part("logdet", Kind.NUMBER, "The logarithm of the covariance's determinant."),
    Part("rows", Kind.NUMBER, "How many rows were used."),
)
ROW_SLOTS = (
    number("window", "Use only this many last rows, and the assets that have them all.", None, low=2, whole=True),
    Slot("end", "Use no row after this date.", (Kind.DATE,), default=None),
)
BREAKDOWN = positional(number("breakdown", "The share of bad rows that it withstands.", 0.5, low=0, high=0.5))

_ORDER = Slot(
    "order",
    "An asset attribute to sort by, such as `GICS`, or a list of all assets. By default, the column order.",
    (Kind.NAME, Kind.LIST),
    default=None,
    positional=True,
    items=(Kind.NAME,),
)
_MATRIX = Slot(
    "matrix",
    "The rows of a lower-triangular regular-vine matrix, as column names or numbers from 1.",
    (Kind.LIST, Kind.TABLE),
    positional=True,
    items=(Kind.NAME, Kind.NUMBER),
)
_SEARCHES = (
    Signature(
        "greedy",
        "Each tree is a maximum spanning tree of the absolute partial correlations.",
        example="vine selected(search=greedy)",
    ),
    Signature(
        "beam",
        "Follow several of the best partial vines at once.",
        (positional(number("width", "How many.", 100, low=1, high=10_000, whole=True)),),
        example="vine selected(search=beam(20)) refine=false",
    ),
    Signature(
        "exact",
        "The vine of smallest determinant among all; for a few columns only.",
        example="vine selected(search=exact)",
    ),
)
STRUCTURES = (
    Signature(
        "selected",
        "The structure is chosen from the data, to make the determinant small.",
        (Slot("search", "How to look for it.", choices=_SEARCHES, default="greedy", positional=True),),
        example="vine selected",
    ),
    Signature("D", "Every tree is a path.", (_ORDER,), example="vine D(order=GICS)"),
    Signature("C", "Every tree is a star.", (_ORDER,), example="vine C"),
    Signature(
        "R", "Any regular vine.", (_MATRIX,), example="vine R([[3], [1, 2], [2, 1, 1]]) on select(AAPL, MSFT, KO)"
    ),
)
REGRESSIONS = (
    Signature("LTS", "Reweighted least trimmed squares.", (BREAKDOWN,), example="vine estimator=LTS(0.25)"),
    Signature(
        "MM",
        "An S-estimate of 50% breakdown, then an efficient bisquare step.",
        (positional(number("efficiency", "Its efficiency on normal data.", 0.95, low=0.5, high=0.999)),),
        example="vine estimator=MM",
    ),
    Signature("OLS", "Ordinary least squares.", example="vine estimator=OLS"),
)


@verb(
    "A robust covariance, from robust partial correlations on the edges of a vine (Zhu 2014).",
    Slot(
        "structure", "Which partial correlations to estimate.", choices=STRUCTURES, default="selected", positional=True
    ),
    Slot("estimator", "The regression on each edge.", choices=REGRESSIONS, default="LTS"),
    Slot("refine", "Screen and reweight the rows. `false` is the estimator as published.", (Kind.TRUTH,), default=True),
    Slot("truncate", "How many trees to fit.", (Kind.NUMBER,), ("auto",), "auto", Bounds(0, whole=True)),
    Slot("scale", "The measure of each column's spread.", choices=("qn", "mad", "sd"), default="qn"),
    Slot("location", "The measure of each column's centre.", choices=("median", "mean"), default="median"),
    *ROW_SLOTS,
    SEED,
    ON,
    gives=Kind.RISK_MODEL,
    reads=(Kind.ASSETS,),
    parts=(
        *RISK_PARTS,
        Part("edges", Kind.RESULT_TABLE, "A row per edge: tree, first, second, given, partial."),
        Part("matrix", Kind.RESULT_TABLE, "The structure, in the form that `R` takes."),
    ),
    pictures=("trees", "correlation"),
    exports=(".graphml",),
    example="vine D(order=GICS) estimator=LTS(0.5)",
)
def vine(
    call: Invocation,
    structure: Method,
    estimator: Method,
    truncate: int | str,
    seed: int | None,
    on: Table,
    **options: Any,
) -> RiskModel:
    from vinelang.results.vine import VineModel, VineSpec, estimator_from, structure_from
    from vinelang.runtime.table import attributes_for

    spec = VineSpec(
        description=f"vine {description(call, structure, estimator=estimator, truncate=truncate, **options)}",
        structure=structure_from(structure, on, attributes_for(on, call.current.get(Kind.ASSETS))),
        estimator=estimator_from(estimator),
        truncate=None if isinstance(truncate, str) else truncate,
        seed=chosen_seed(call, seed),
        **options,
    )
    return VineModel(call, on, spec)


USING_MODEL = Slot(
    "using",
    "The risk model; by default the current one, or else `vine()`.",
    (Kind.RISK_MODEL, Kind.NETWORK),
    default=Default.CURRENT_IF_ANY,
)
REBUILD_ON = Slot("on", "A table to rebuild the whole recipe on.", (Kind.TABLE,), default=Default.CURRENT_IF_ANY)


def require_model_or_table(call: Invocation, using: Any, on: Any, **_others: Any) -> None:
    if using is None and on is None:
        raise InputError(f"`{call.signature.name}` needs a table, and there is none yet", CURRENT_KINDS[Kind.TABLE])


def chosen_model(call: Invocation, using: RiskModel | None, on: Table, default: Signature = vine) -> RiskModel:
    """The risk model that `using` and `on` amount to, where either may have been left to the current one."""
    if using is None:
        return call.run(default)
    if "on" in call.given:
        return using.on(on)
    if "using" not in call.given:
        using.refuse_if_stale(on, "a model goes after `using`; `using vine()` fits a new one")
    return using


VERBS = (vine,)
