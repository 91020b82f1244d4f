"""A simulated stock market: weekly returns with a market factor, sectors, crises and stray shocks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

_SECTORS = ("Energy", "Financials", "Health Care", "Technology", "Utilities")
_MARKET_SD, _SECTOR_SD = 0.016, 0.012
_CRISIS_WEEKS, _WEEKS_BETWEEN_CRISES = 12, 330
_SHOCK_RATE, _SHOCK_SD = 0.004, 0.12


@dataclass(frozen=True, eq=False)
class Market:
    """`truth` is the covariance of the log returns in calm weeks without a shock."""

    returns: pd.DataFrame
    benchmark: pd.Series
    attributes: pd.DataFrame
    truth: pd.DataFrame


def simulate_market(assets: int, periods: int, rng: np.random.Generator) -> Market:
    sector = np.arange(assets) % len(_SECTORS)
    names = [f"{_SECTORS[each][:3].upper()}{position // len(_SECTORS) + 1}" for position, each in enumerate(sector)]
    beta = rng.uniform(0.5, 1.5, assets)
    own_sd = rng.uniform(0.012, 0.035, assets)

    market = rng.normal(0.0019, _MARKET_SD, periods)
    for start in range(0, periods - _WEEKS_BETWEEN_CRISES // 2, _WEEKS_BETWEEN_CRISES):
        first = start + rng.integers(min(_WEEKS_BETWEEN_CRISES, periods - start) - _CRISIS_WEEKS)
        market[first : first + _CRISIS_WEEKS] = rng.normal(-0.022, 3 * _MARKET_SD, _CRISIS_WEEKS)
    log_returns = (
        np.outer(market, beta)
        + rng.normal(0, _SECTOR_SD, (periods, len(_SECTORS)))[:, sector]
        + rng.normal(0, own_sd, (periods, assets))
        + rng.normal(0, _SHOCK_SD, (periods, assets)) * (rng.random((periods, assets)) < _SHOCK_RATE)
    )
    truth = _MARKET_SD**2 * np.outer(beta, beta) + _SECTOR_SD**2 * (sector[:, None] == sector) + np.diag(own_sd**2)

    dates = pd.date_range("2000-01-07", periods=periods, freq="7D", name="date", unit="us")
    index = pd.Index(names, name="asset")
    return Market(
        returns=pd.DataFrame(np.expm1(log_returns), dates, names),
        benchmark=pd.Series(np.expm1(market), dates, name="MARKET"),
        attributes=pd.DataFrame({"sector": [_SECTORS[each] for each in sector], "beta": beta}, index),
        truth=pd.DataFrame(truth, index, names),
    )
