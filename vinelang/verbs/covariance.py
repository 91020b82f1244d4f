"""The verb `covariance`."""

from datetime import datetime
from typing import TYPE_CHECKING

from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Signature, Slot, number, positional, verb
from vinelang.runtime.values import HostEstimator, Kind, Method
from vinelang.verbs.estimation import BREAKDOWN, RISK_PARTS, ROW_SLOTS
from vinelang.verbs.slots import ON, SEED, chosen_seed, description

if TYPE_CHECKING:
    from vinelang.results.risk import RiskModel
    from vinelang.runtime.table import Table

METHODS = (
    Signature("sample", "The sample mean and covariance.", example="covariance sample"),
    Signature(
        "ledoit_wolf",
        "The sample covariance, shrunk toward a multiple of the identity (Ledoit and Wolf 2004).",
        example="covariance ledoit_wolf",
    ),
    Signature(
        "ewma",
        "Exponentially weighted, so that recent rows count most.",
        (positional(number("halflife", "The age, in rows, at which a row counts half.", 52, low=1)),),
        example="covariance ewma(26)",
    ),
    Signature("mcd", "Reweighted minimum covariance determinant.", (BREAKDOWN,), example="covariance mcd(0.25)"),
    Signature(
        "ogk",
        "Reweighted orthogonalised Gnanadesikan-Kettenring estimate.",
        (Slot("scale", "The measure of spread.", choices=("tau", "mad", "qn"), default="tau", positional=True),),
        example="covariance ogk(scale=mad)",
    ),
)


@verb(
    "A risk model by one of the established methods.",
    Slot("method", "How to estimate.", (Kind.HOST_COVARIANCE,), METHODS, default="sample", positional=True),
    *ROW_SLOTS,
    SEED,
    ON,
    gives=Kind.RISK_MODEL,
    parts=RISK_PARTS,
    pictures=("correlation",),
    example="covariance ledoit_wolf window=100",
)
def covariance(
    call: Invocation,
    method: Method | HostEstimator,
    window: int | None,
    end: datetime | None,
    seed: int | None,
    on: Table,
) -> RiskModel:
    from vinelang.results.covariance import CovarianceSpec
    from vinelang.results.risk import RiskModel

    spec = CovarianceSpec(
        description=f"covariance {description(call, method, window=window, end=end)}",
        method=method.name if isinstance(method, Method) else "foreign",
        settings=tuple(method.settings.items()) if isinstance(method, Method) else (("estimator", method.estimator),),
        seed=chosen_seed(call, seed),
        window=window,
        end=end,
    )
    return RiskModel(call, on, spec)


VERBS = (covariance,)
