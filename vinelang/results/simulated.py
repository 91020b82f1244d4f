"""Simulated data as tables of the language."""

import copy

import numpy as np
import pandas as pd

from vinelang.data.attributes import Attributes
from vinelang.data.benchmark_samples import barrow_wheel, contaminated
from vinelang.data.calendar import Frequency
from vinelang.data.market import simulate_market
from vinelang.data.mixture import three_way_mixture
from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats
from vinelang.runtime.table import Table

MAX_CELLS = 200_000_000


def require_size(n: int, p: int) -> None:
    if n * p > MAX_CELLS:
        raise InputError(f"{n:,} rows by {p:,} columns is past the limit of {MAX_CELLS:,} cells", "simulate fewer")


def sample_table(origin: str, values: Floats, truth: Floats, clean: Floats | None = None) -> Table:
    """Columns x1, x2, ... `clean` are the rows without contamination, if an oracle could know them."""
    names = [f"x{position + 1}" for position in range(values.shape[1])]
    return Table(
        pd.DataFrame(values, columns=names),
        origin,
        truth=pd.DataFrame(truth, pd.Index(names, name="asset"), names),
        oracle=None if clean is None else np.cov(clean, rowvar=False),
    )


def market_table(rng: np.random.Generator, assets: int, periods: int) -> Table:
    market = simulate_market(assets, periods, rng)
    return Table(
        market.returns,
        "a simulated market",
        holds="simple",
        frequency=Frequency("week", 52),
        benchmark=market.benchmark,
        attributes=Attributes(market.attributes),
        truth=market.truth,
    )


def wheel_table(rng: np.random.Generator, n: int, p: int) -> Table:
    require_size(n, p)
    return sample_table("a simulated barrow wheel", *barrow_wheel(n, p, rng))


def contaminated_table(rng: np.random.Generator, scenario: str, n: int, p: int) -> Table:
    require_size(n, p)
    clean = contaminated(n, p, copy.deepcopy(rng), "clean")[0]  # the same draws, before they are spoilt
    return sample_table(f"a simulated sample ({scenario})", *contaminated(n, p, rng, scenario), clean)


def mixture_table(rng: np.random.Generator, n: int) -> Table:
    return sample_table("a simulated mixture", *three_way_mixture(n, rng))
