"""Actual rates by segment, with their intervals, and their ratios to what was expected."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vinelang.estimation.arrays import Floats, Integers

RATE_COLUMNS = ("events", "exposure", "actual", "rate", "low", "high")
EXPECTED_COLUMNS = ("expected", "expected_rate", "ae", "ae_low", "ae_high")
# A leap year, counted in years of 365 days and rounded.
LONGEST_YEAR = 1.005


@dataclass(frozen=True, eq=False)
class Observed:
    """Each row's count of events, its years of exposure and its amount."""

    events: Floats
    exposure: Floats
    amounts: Floats

    @property
    def is_binomial(self) -> bool:
        """Whether each row is one trial, of a year at most, that counts in full if the event happens."""
        return bool(self.exposure.max() <= LONGEST_YEAR and (self.events <= self.exposure).all())

    def by_segment(self, segments: Integers, expected_rates: Floats | None, level: float) -> pd.DataFrame:
        """A row for each segment, from 0. Uneven amounts widen an interval as fewer years of exposure would."""
        at_risk = self.amounts * self.exposure
        events, exposure, actual, squares = (
            np.bincount(segments, each)
            for each in (self.events, at_risk, self.amounts * self.events, self.amounts * at_risk)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            rate = actual / exposure
            low, high = (_wilson if self.is_binomial else _garwood)(rate, exposure**2 / squares, level)
            columns = dict(zip(RATE_COLUMNS, (events.astype(np.int64), exposure, actual, rate, low, high), strict=True))
            if expected_rates is not None:
                expected = np.bincount(segments, at_risk * expected_rates)
                ratios = (np.where(expected > 0, each * exposure / expected, np.nan) for each in (rate, low, high))
                columns |= zip(EXPECTED_COLUMNS, (expected, expected / exposure, *ratios), strict=True)
        return pd.DataFrame(columns)


def segments_of(keys: Iterable[pd.Series], rows: int) -> tuple[Integers, Integers]:
    """A number for each row, the same where the keys are, and for each number a row that has it."""
    segments = np.zeros(rows, dtype=np.int64)
    for key in keys:
        codes, values = pd.factorize(key)
        segments = pd.factorize(segments * (len(values) + 1) + codes + 1)[0]
    examples = np.empty(segments.max() + 1, dtype=np.int64)
    examples[segments] = np.arange(rows)
    return segments, examples


def _wilson(rate: Floats, trials: Floats, level: float) -> tuple[Floats, Floats]:
    from scipy import special

    pull = special.ndtri((1 + level) / 2) ** 2 / trials
    centre, reach = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
    return np.clip((centre - reach) / (1 + pull), 0, rate), np.clip((centre + reach) / (1 + pull), rate, 1)


def _garwood(rate: Floats, years: Floats, level: float) -> tuple[Floats, Floats]:
    """The exact interval of a Poisson count."""
    from scipy import special

    count, tail = rate * years, (1 - level) / 2
    return np.where(count > 0, special.gammaincinv(count, tail), 0) / years, special.gammainccinv(
        count + 1, tail
    ) / years
