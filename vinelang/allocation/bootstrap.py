"""Telling skill from noise: how far a gap between two strategies moves when history is drawn again."""

import numpy as np

from vinelang.estimation.arrays import Floats

DRAWS = 2000
LEVEL = 0.95
FEWEST_PERIODS = 16


def block_length(periods: int) -> int:
    """Longer than the usual cube root, because calm and wild periods come in long spells."""
    return round(periods**0.5)


def gap_intervals(excess: Floats, seed: int) -> tuple[Floats, Floats]:
    """Intervals, shape (2, k - 1), for the Sharpe ratio and the volatility of each column less the first's.

    `excess` holds returns over the risk-free rate, shape (periods, k), perhaps with gaps; the intervals are per
    period. All columns are resampled in the same circular blocks, which keeps what they share and how it persists.
    """
    periods, count = excess.shape
    if periods < FEWEST_PERIODS or count < 2:
        return np.full((2, count - 1), np.nan), np.full((2, count - 1), np.nan)
    length = block_length(periods)
    blocks = round(periods / length)
    known = np.nan_to_num(excess)
    powers = np.concatenate([np.isfinite(excess), known, known**2], axis=1)
    running = np.concatenate([np.zeros((1, 3 * count)), powers, powers[: length - 1]]).cumsum(axis=0)
    block_sums = running[length:] - running[:-length]
    starts = np.random.default_rng(seed).integers(periods, size=(blocks, DRAWS))
    size, total, squares = np.split(sum(block_sums[each] for each in starts), 3, axis=1)
    with np.errstate(all="ignore"):
        sd = np.sqrt((squares - total**2 / size) / (size - 1))
        return _interval(total / size / sd, blocks), _interval(sd, blocks)


def _interval(draws: Floats, blocks: int) -> Floats:
    gaps = draws[:, 1:] - draws[:, :1]
    low, middle, high = np.quantile(gaps, [(1 - LEVEL) / 2, 0.5, (1 + LEVEL) / 2], axis=0)
    # Few blocks understate the spread. To first order, this is Student's quantile with the unbiased variance.
    widening = 1 + 1.71 / (blocks - 1)
    return middle + widening * (np.array([low, high]) - middle)
