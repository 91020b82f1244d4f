"""The verb `simulate`. A simulator is a method that builds a table from a random generator."""

from typing import TYPE_CHECKING, Any

from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Slot, method, number, positional, verb
from vinelang.runtime.values import Kind, Method
from vinelang.verbs import learning_data, network_data
from vinelang.verbs.slots import SEED, chosen_seed, sample_size

if TYPE_CHECKING:
    from numpy.random import Generator

    from vinelang.runtime.table import Table


@method(
    "Weekly simple returns with five sectors, crises, stray shocks and the benchmark MARKET.",
    positional(number("assets", "How many assets.", 20, low=1, high=5_000, whole=True)),
    positional(number("periods", "How many weeks.", 1000, low=2, high=20_000, whole=True)),
    example="simulate market(assets=10, periods=300)",
)
def market(rng: Generator, assets: int, periods: int) -> Table:
    from vinelang.results.simulated import market_table

    return market_table(rng, assets, periods)


@method(
    "A flat normal wheel, with 1/p of the rows as outliers along its axle (Zhu 2014, Definition 2.5.1).",
    *sample_size(100, 5),
    example="simulate barrow_wheel(n=100, p=5)",
)
def barrow_wheel(rng: Generator, n: int, p: int) -> Table:
    from vinelang.results.simulated import wheel_table

    return wheel_table(rng, n, p)


@method(
    "Rows from a random three-factor correlation matrix, spoilt in one of several ways.",
    positional(
        Slot(
            "scenario",
            "`t3`: heavy tails. `point`: 20% of rows in a cluster along the thinnest direction. `crash`: 10% of rows "
            "far down in every column. `cells`: 5% of cells at 8 or -8.",
            choices=("clean", "t3", "point", "crash", "cells"),
            default="crash",
        )
    ),
    *sample_size(100, 5),
    example="simulate contaminated(point, n=200, p=10)",
)
def contaminated(rng: Generator, scenario: str, n: int, p: int) -> Table:
    from vinelang.results.simulated import contaminated_table

    return contaminated_table(rng, scenario, n, p)


@method(
    "Three columns from a mixture of normals, in which the first and third are correlated half the time one way and "
    "half the other (Zhu 2014, Example 3.B.1).",
    sample_size(1000, 3)[0],
    example="simulate three_way_mixture(500)",
)
def three_way_mixture(rng: Generator, n: int) -> Table:
    from vinelang.results.simulated import mixture_table

    return mixture_table(rng, n)


WITH_COVARIANCE = (market, barrow_wheel, contaminated, three_way_mixture, *network_data.SIMULATORS)


def simulated(model: Method, seed: int = 0) -> Any:
    from numpy.random import default_rng

    return model.build(default_rng(seed))


@verb(
    "Make simulated data. Its part `truth` is what an estimator should find.",
    Slot(
        "model",
        "What to simulate.",
        choices=(*WITH_COVARIANCE, *learning_data.SIMULATORS),
        default="market",
        positional=True,
    ),
    SEED,
    gives=Kind.TABLE,
    example="simulate market(assets=10, periods=300)",
)
def simulate(call: Invocation, model: Method, seed: int | None) -> Table:
    return simulated(model, chosen_seed(call, seed))


VERBS = (simulate,)
