"""The default vine on hundreds of stocks: its cost, and its portfolios against those of Ledoit and Wolf.

Needs sp500_505_weekly.csv.gz in the folder that VINELANG_DATA names. Arguments replace the draws' seeds.
"""

import os
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import daqp
import numpy as np
import pandas as pd
from sklearn.covariance import LedoitWolf
from threadpoolctl import threadpool_limits

from vinelang.estimation.arrays import Floats
from vinelang.estimation.scatter import correlation_of
from vinelang.estimation.vine import fit_vine
from vinelang.parallel import available_cores

WINDOW, HOLDING, STOCKS = 200, 13, 100
MOST_SECONDS, MOST_MEGABYTES, WORST_RATIO = 20, 1000, 1.02
_EQUALITY = 5  # daqp's code


def fits_the_whole_index(returns: pd.DataFrame) -> bool:
    x = returns.iloc[-WINDOW:].dropna(axis=1).to_numpy()
    fit_vine(x[:, :50])  # compiles
    start = time.perf_counter()
    fit = fit_vine(x, jobs=available_cores())
    seconds = time.perf_counter() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    smallest = np.linalg.eigvalsh(correlation_of(fit.covariance))[0]
    print(f"{x.shape[1]} stocks: {seconds:.1f} s, {megabytes:.0f} MB at peak, least eigenvalue {smallest:.3f}")
    return bool(seconds < MOST_SECONDS and megabytes < MOST_MEGABYTES and smallest > 0)


def minimum_variance(covariance: Floats) -> Floats:
    """A column of long-only weights, and one of unconstrained weights."""
    p = len(covariance)
    scaled, ones = covariance / covariance.diagonal().mean(), np.ones(p)
    senses = np.array([0] * p + [_EQUALITY], np.intc)
    long_only, _, status, _ = daqp.solve(scaled, 0 * ones, ones[None], np.ones(p + 1), np.eye(p + 1)[p], senses)
    assert status == 1
    free = np.linalg.solve(scaled, ones)
    return np.column_stack([long_only, free / free.sum()])


def volatilities(x: Floats, estimate: Callable[[Floats], Floats]) -> Floats:
    """Yearly, in percent, over all weeks after the first window. Weights are held fixed between fits."""
    earned = [
        x[end : end + HOLDING] @ minimum_variance(estimate(x[end - WINDOW : end]))
        for end in range(WINDOW, len(x), HOLDING)
    ]
    return 100 * np.sqrt(52) * np.vstack(earned).std(axis=0, ddof=1)


def matches_ledoit_wolf(returns: pd.DataFrame, seeds: list[int]) -> bool:
    complete = returns.iloc[returns.index.searchsorted("2004-01-01") - WINDOW :].dropna(axis=1).to_numpy()
    print(f"Volatility over 2004 to 2015, {STOCKS} of {complete.shape[1]} stocks")
    print(f"seed{'long-only: vine':>20}{'LW':>7}{'ratio':>7}{'unconstrained: vine':>20}{'LW':>7}{'ratio':>7}")
    ratios = []
    for seed in seeds:
        x = complete[:, np.random.default_rng(seed).choice(complete.shape[1], STOCKS, replace=False)]
        vine = volatilities(x, lambda window: fit_vine(window, jobs=available_cores()).covariance)
        peer = volatilities(x, lambda window: LedoitWolf().fit(window).covariance_)
        ratios.append(vine / peer)
        cells = (f"{ours:20.2f}{theirs:7.2f}{ours / theirs:7.3f}" for ours, theirs in zip(vine, peer, strict=True))
        print(f"{seed:4}" + "".join(cells), flush=True)
    print("mean{:34.3f}{:34.3f}".format(*np.mean(ratios, axis=0)))
    return bool(np.max(ratios) <= WORST_RATIO)


def main() -> int:
    prices = pd.read_csv(Path(os.environ["VINELANG_DATA"]) / "sp500_505_weekly.csv.gz", index_col=0)
    returns = prices.drop(columns="SP500", errors="ignore").pct_change()
    met = fits_the_whole_index(returns)
    met &= matches_ledoit_wolf(returns, [int(seed) for seed in sys.argv[1:]] or [1, 2, 3, 4, 5])
    print(
        f"target {'met' if met else 'MISSED'}: under {MOST_SECONDS} s and {MOST_MEGABYTES} MB, "
        f"and every ratio at most {WORST_RATIO}"
    )
    return 0 if met else 1


if __name__ == "__main__":
    with threadpool_limits(1):
        raise SystemExit(main())
