"""The simulator of policies."""

from typing import TYPE_CHECKING

from vinelang.runtime.signatures import method, number, positional

if TYPE_CHECKING:
    from numpy.random import Generator

    from vinelang.runtime.table import Table


@method(
    "Variable annuities with the 20 columns of Zhu (2014), section 4.3. About 15% lapse, most of all in the cliff "
    "year and out of the money. `truth` is each contract's probability.",
    positional(number("n", "How many contracts.", 20_000, low=10, high=5_000_000, whole=True)),
    example="simulate annuities(n=1000)",
)
def annuities(rng: Generator, n: int) -> Table:
    from vinelang.data.annuities import simulate_annuities
    from vinelang.runtime.table import Table

    contracts, probabilities = simulate_annuities(n, rng)
    return Table(contracts, "simulated annuities", truth=probabilities.to_frame())


SIMULATORS = (annuities,)
