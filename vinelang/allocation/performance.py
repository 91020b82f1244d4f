"""The statistics of a series of returns."""

from typing import NamedTuple

import numpy as np

from vinelang.estimation.arrays import Floats


class Fall(NamedTuple):
    """From a peak of wealth to its recovery, if any, in periods. The peak -1 is the start."""

    peak: int
    trough: int
    recovery: int | None
    depth: float
    periods: int  # until the recovery, or else the end


def drawdowns(returns: Floats) -> Floats:
    """The share of the highest wealth so far, the start included, that is lost after each period."""
    wealth = np.cumprod(1 + returns, axis=0)
    return 1 - wealth / np.maximum(1.0, np.maximum.accumulate(wealth, axis=0))


def deepest_falls(returns: Floats, most: int) -> list[Fall]:
    depths, last = drawdowns(returns), len(returns) - 1
    edges = np.flatnonzero(np.diff(depths > 1e-12, prepend=False, append=False)).reshape(-1, 2).tolist()
    troughs = [first + int(depths[first:stop].argmax()) for first, stop in edges]
    falls = [
        Fall(first - 1, trough, stop if stop <= last else None, float(depths[trough]), min(stop, last) - first + 1)
        for (first, stop), trough in zip(edges, troughs, strict=True)
    ]
    return sorted(falls, key=lambda fall: -fall.depth)[:most]


def statistics(
    returns: Floats, benchmark: Floats | None, turnover: Floats | None, per_year: float, riskfree: float = 0.0
) -> dict[str, float]:
    """`mean`, `sd` and `ir` are those of Zhu (2014): per period, on log(1 + return). The rest are yearly.

    Returns are simple. Periods in which the benchmark is missing do not count in comparisons with it.
    """
    if benchmark is None:
        benchmark = np.full(len(returns), np.nan)
    both = np.isfinite(returns) & np.isfinite(benchmark)
    paired, index = returns[both], benchmark[both]
    returns = returns[np.isfinite(returns)]
    with np.errstate(all="ignore"):
        logs, active = np.log1p(returns), np.log1p(paired) - np.log1p(index)
        return {
            "mean": _mean(logs),
            "sd": _sd(logs),
            "ir": _mean(active) / _sd(active),
            "annual_return": np.expm1(_mean(logs) * per_year),
            "annual_volatility": _sd(returns) * np.sqrt(per_year),
            "sharpe": (_mean(returns) - riskfree / per_year) / _sd(returns) * np.sqrt(per_year),
            "max_drawdown": drawdowns(returns).max(initial=0.0),
            "turnover": np.nan if turnover is None else _mean(turnover) * per_year,
            "tracking_error": _sd(paired - index) * np.sqrt(per_year),
            "beta": (paired - _mean(paired)) @ (index - _mean(index)) / ((index - _mean(index)) ** 2).sum(),
        }


def _mean(values: Floats) -> float:
    return values.mean() if len(values) else np.float64("nan")


def _sd(values: Floats) -> float:
    return values.std(ddof=1) if len(values) > 1 else np.float64("nan")
