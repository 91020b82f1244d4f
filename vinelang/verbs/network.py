"""The verb `network`."""

from typing import TYPE_CHECKING, Any

from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Bounds, Signature, Slot, number, positional, verb
from vinelang.runtime.values import Kind, Method, Part, Unknown, spell
from vinelang.verbs.covariance import covariance
from vinelang.verbs.estimation import (
    REBUILD_ON,
    RISK_PARTS,
    ROW_SLOTS,
    USING_MODEL,
    chosen_model,
    require_model_or_table,
)
from vinelang.verbs.slots import SEED, chosen_seed

if TYPE_CHECKING:
    from datetime import datetime

    from vinelang.results.network import NetworkModel
    from vinelang.results.risk import RiskModel
    from vinelang.runtime.table import Table

_RULES = (
    Signature("aic", "The least AIC along the path.", example="network rho=aic"),
    Signature("bic", "The least BIC along the path.", example="network rho=bic"),
    Signature(
        "ebic",
        "The least extended BIC along the path, which asks more of an edge when there are many columns.",
        (positional(number("gamma", "The weight of the extension; 0 gives the BIC.", 0.5, low=0, high=1)),),
        example="network rho=ebic(0.25)",
    ),
    Signature(
        "cv",
        "The best held-out likelihood. It suits a risk model, and keeps many weak edges.",
        (positional(number("folds", "How many runs of consecutive rows.", 5, low=2, high=100, whole=True)),),
        example="network rho=cv",
    ),
    Signature(
        "stability",
        "The smallest rho at which subsamples agree on the edges. Each edge gets its `frequency`.",
        (
            Slot("by", "What to subsample.", choices=("rows", "variables"), default="rows", positional=True),
            number("samples", "How many subsamples.", 20, low=2, high=1000, whole=True),
            number(
                "limit", "The most that two subsamples may disagree, as a share of all pairs.", 0.05, low=0, high=0.5
            ),
        ),
        example="network rho=stability(samples=10)",
    ),
    Signature(
        "level",
        "The rho at which independent groups of normal columns are seldom joined.",
        (positional(number("alpha", "The most that the chance of it may be.", 0.05, low=1e-12, high=1)),),
        example="network rho=level(5%)",
    ),
)
_SOLVERS = (
    Signature("coordinate", "Dual block-coordinate descent.", example="network solver=coordinate"),
    Signature(
        "nesterov",
        "Nesterov's optimal first-order method.",
        (
            positional(number("iterations", "The most steps to take.", 20_000, low=1, high=10_000_000, whole=True)),
            Slot(
                "form",
                "`primal` smooths the penalty, as published, and is slow. `dual` is smooth as it stands.",
                choices=("dual", "primal"),
                default="dual",
            ),
        ),
        example="network rho=0.1 solver=nesterov tolerance=0.01",
    ),
)
_THRESHOLD = Signature(
    "threshold",
    "Keep the pairs whose correlation, or partial correlation, is larger in size than `beta`.",
    (
        positional(number("beta", "On the scale of correlations.", low=0, high=1)),
        Slot("of", "Which matrix to cut.", choices=("covariance", "precision"), default="covariance", positional=True),
    ),
    example="network threshold(0.1, of=precision)",
)
_PENALTY_OPTIONS = ("rho", "solver", "diagonal", "tolerance")


def _verify(call: Invocation, baseline: Any, zeros: Any, **others: Any) -> None:
    require_model_or_table(call, **others)
    if isinstance(baseline, Method) and (unused := [name for name in _PENALTY_OPTIONS if name in call.given]):
        raise InputError(f"`threshold` has no use for `{unused[0]}`", "remove one of the two", about=unused[0])
    for pair in zeros if isinstance(zeros, list) else ():
        if isinstance(pair, Unknown):
            continue
        names = [name for name in pair if isinstance(name, str | Unknown)] if isinstance(pair, list) else []
        if len(names) != 2 or len(pair) != 2 or (isinstance(names[0], str) and names[0] == names[1]):
            hint = "list pairs of two different columns: `zeros=[[AAPL, KO], [MSFT, XOM]]`"
            raise InputError(f"`zeros` cannot hold {spell(pair)}", hint, about="zeros")


@verb(
    "A sparse dependence network by covariance selection. It is also a risk model, through `using`.",
    Slot("baseline", "A threshold in the place of the penalty.", choices=(_THRESHOLD,), default=None, positional=True),
    Slot("rho", "The penalty, on the scale of correlations.", (Kind.NUMBER,), _RULES, "ebic", Bounds(0, 100)),
    Slot("solver", "The algorithm.", choices=_SOLVERS, default="coordinate"),
    Slot("diagonal", "Penalise the diagonal too, which inflates the variances.", (Kind.TRUTH,), default=False),
    number("tolerance", "The duality gap at which to stop.", 1e-4, low=1e-12, high=100),
    Slot("zeros", "Pairs of columns that get no edge.", (Kind.LIST,), default=None, items=(Kind.NAME,)),
    number("factors", "How many leading principal components to take out first.", 0, low=0, whole=True),
    Slot("colour", "The asset attribute that colours the picture; by default the sector.", (Kind.NAME,), default=None),
    *ROW_SLOTS,
    SEED,
    Slot(
        "using",
        "The risk model to start from; by default the current one, or else `covariance(sample)`.",
        USING_MODEL.kinds,
        default=USING_MODEL.default,
    ),
    REBUILD_ON,
    verify=_verify,
    gives=Kind.NETWORK,
    reads=(Kind.ASSETS,),
    parts=(
        *RISK_PARTS,
        Part("edges", Kind.RESULT_TABLE, "A row per edge, the strongest on top: first, second, partial."),
        Part("rho", Kind.NUMBER, "The penalty that was used."),
        Part("gap", Kind.NUMBER, "The duality gap: the objective is at most this far from the best."),
        Part("path", Kind.RESULT_TABLE, "A row per rho of the grid, with its count of edges and its criteria."),
        Part("components", Kind.COLUMN, "The connected component of each column, numbered from the largest."),
        Part("chordal", Kind.TRUTH, "Whether every cycle of four or more edges has a chord."),
        Part("equations", Kind.RESULT_TABLE, "A chordal graph's recursive linear model: response, term, estimate."),
    ),
    pictures=("graph", "path", "correlation"),
    exports=(".graphml",),
    example="network rho=ebic using vine(selected)",
)
def network(
    call: Invocation,
    colour: str | None,
    window: int | None,
    end: datetime | None,
    seed: int | None,
    using: RiskModel | None,
    on: Table,
    **options: Any,
) -> NetworkModel:
    from vinelang.results.network import NetworkModel
    from vinelang.results.network_spec import spec_from

    base = chosen_model(call, using, on, default=covariance)
    written = [name for name in options if name in call.given]
    spec = spec_from(base.spec, options, written, window=window, end=end, seed=chosen_seed(call, seed))
    return NetworkModel(call, base, spec, colour)


VERBS = (network,)
