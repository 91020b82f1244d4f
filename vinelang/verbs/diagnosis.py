"""Verbs that put risk models to the test: `outliers` and `study`."""

from typing import TYPE_CHECKING, Any

from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Default, Slot, number, verb
from vinelang.runtime.values import Kind, Method, Part, is_known, spell
from vinelang.verbs.estimation import USING_MODEL, chosen_model, require_model_or_table
from vinelang.verbs.simulation import WITH_COVARIANCE, simulated
from vinelang.verbs.slots import SEED, chosen_seed, sample_size

if TYPE_CHECKING:
    from vinelang.results.outliers import Outliers
    from vinelang.results.risk import RiskModel
    from vinelang.results.study import Study
    from vinelang.runtime.table import Table


@verb(
    "Each row's `distance` from the centre under a risk model, and whether that makes it an `outlier`.",
    number("level", "The share of normal rows that lie within the cutoff.", 0.975, low=0.5, high=1 - 1e-9),
    USING_MODEL,
    Slot(
        "on",
        "A table to score; by default the model's own rows.",
        (Kind.TABLE,),
        default=Default.CURRENT_IF_ANY,
        scored=True,
    ),
    verify=require_model_or_table,
    reads=(Kind.ASSETS,),
    gives=Kind.RESULT_TABLE,
    pictures=("distances",),
    example="outliers level=99%",
)
def outliers(call: Invocation, level: float, using: RiskModel | None, on: Table) -> Outliers:
    from vinelang.results.outliers import Outliers

    if "on" in call.given:
        return Outliers(call, using or chosen_model(call, None, on), on, level)
    return Outliers(call, chosen_model(call, using, on), None, level)


def _verify_sizes(call: Invocation, sizes: Any, **_others: Any) -> None:
    bounds = sample_size(0, 0)[0].bounds
    for size in sizes if isinstance(sizes, list) else ():
        if is_known(size) and (isinstance(size, list) or not bounds.admit(size)):
            raise InputError(f"`sizes` cannot hold {spell(size)}", f"give {bounds} for each", about="sizes")


@verb(
    "Fit risk models or networks to repeated simulated samples, and score them against the truth.",
    Slot(
        "models",
        "The models to compare.",
        (Kind.RISK_MODEL, Kind.NETWORK),
        default=Default.CURRENT,
        positional=True,
        many=True,
    ),
    Slot("data", "What to simulate.", choices=WITH_COVARIANCE, default="barrow_wheel", as_table=simulated),
    number("runs", "How many samples.", 50, low=1, high=100_000, whole=True),
    Slot(
        "sizes",
        "Counts of rows, at each of which the study is repeated.",
        (Kind.LIST,),
        default=None,
        items=(Kind.NUMBER,),
    ),
    SEED,
    gives=Kind.STUDY,
    parts=(
        Part("summary", Kind.RESULT_TABLE, "The median of each measure, for each model and the oracle."),
        Part("runs", Kind.RESULT_TABLE, "A row per run and model."),
        Part("roc", Kind.RESULT_TABLE, "For networks: the mean true positive rate at each false positive rate."),
    ),
    verify=_verify_sizes,
    pictures=("boxes", "roc", "auc"),
    eager=True,
    example="study vine(), covariance(mcd), covariance(sample) data=barrow_wheel() runs=10",
)
def study(
    call: Invocation, models: list[RiskModel], data: Method, runs: int, sizes: list[float] | None, seed: int | None
) -> Study:
    from vinelang.results.study import Study

    if not models:
        raise InputError("the list of models is empty", "name at least one")
    return Study(call, models, data, runs, chosen_seed(call, seed), [int(size) for size in sizes or ()])


VERBS = (outliers, study)
