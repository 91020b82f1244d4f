"""The simulator of data with a known network."""

from typing import TYPE_CHECKING

from vinelang.runtime.signatures import Signature, Slot, method, number
from vinelang.verbs.slots import sample_size

if TYPE_CHECKING:
    from numpy.random import Generator

    from vinelang.runtime.table import Table


@method(
    "Normal rows whose inverse covariance is sparse.",
    *sample_size(200, 30),
    number("degree", "The mean number of edges at a column of a `random` graph.", 2, low=0),
    Slot("shape", "Edges between random pairs, or between neighbours.", choices=("random", "chain"), default="random"),
    number("blocks", "How many independent groups the columns form.", 1, low=1, whole=True),
    number("contamination", "The share of rows that are outliers.", 0, low=0, high=0.5),
    Slot(
        "outliers",
        "`crash`: far down in every column. `noise`: independent, with five times the spread.",
        choices=("crash", "noise"),
        default="crash",
    ),
    example="simulate sparse_gaussian(n=200, p=30, contamination=10%)",
)
def sparse_gaussian(
    rng: Generator, n: int, p: int, degree: float, shape: str, blocks: int, contamination: float, outliers: str
) -> Table:
    import numpy as np

    from vinelang.data.sparse_gaussian import sparse_correlation, spoilt
    from vinelang.results.simulated import require_size, sample_table

    require_size(n, p)
    truth = sparse_correlation(p, degree, blocks, shape, rng)
    clean = rng.standard_normal((n, p)) @ np.linalg.cholesky(truth).T
    return sample_table("a simulated sparse network", spoilt(clean, contamination, outliers, rng), truth, clean)


SIMULATORS: tuple[Signature, ...] = (sparse_gaussian,)
