"""Simulated variable annuities, with the columns that Zhu (2014, section 4.3) lists. The effects are our own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

# For each commission type, the last year in which a withdrawal pays a penalty.
_CLIFF_YEARS = np.array([3, 4, 5, 6, 7, 7, 9])


def simulate_annuities(n: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.Series]:
    """The contracts, with their outcome in `lapse`, and the probability that it was drawn from."""

    def draw(*odds: float) -> Any:
        return rng.choice(len(odds), n, p=np.array(odds) / sum(odds))

    duration = 1 + draw(*0.88 ** np.arange(20))
    version = np.clip(np.round(8.4 - duration / 2.6 + rng.normal(0, 1, n)), 1, 8).astype(int)
    commission, option, dollar = draw(3, 3, 2, 3, 5, 2, 1), draw(6, 4, 3, 3, 2, 2), draw(7, 3)
    cliff = np.sign(duration - _CLIFF_YEARS[commission]) + 1
    age = np.clip(rng.normal(58, 9, n) + duration, 35, 99)
    premium = rng.lognormal(11.2, 0.8, n)
    account = (premium * rng.lognormal(0.015 * duration - 0.08, 0.14 + 0.015 * duration)).round(2)
    death = (premium * rng.uniform(1, 1.1, n)).round(2)
    withdrawal = (premium * (1 + 0.004 * option) ** duration).round(2)
    total = np.maximum(death, withdrawal)
    moneyness = total / account

    # The shock is largest where the guarantee is worthless, and for contracts sold on a high first commission.
    worthless, churned = moneyness < 1.05, np.isin(commission, (0, 1, 4))
    log_odds = (
        np.array([-3.9, -1.3, -2.2])[cliff]
        + (cliff == 1) * (1.3 * worthless + 2.0 * churned * (dollar == 0))
        + (cliff == 2) * 2.4 * worthless * (option < 2)
        - 1.5 * np.clip(np.log(moneyness), -0.5, 0.5)
        + np.array([0.3, 0.2, 0, -0.2, -0.3, -0.4])[option]
        - 0.5 * dollar
        - 0.06 * (duration - 7) * (cliff == 2)
        + 0.4 * (version <= 3)
    )
    probability = 1 / (1 + np.exp(-log_odds))
    contracts = {
        "company": _named(draw(3, 2), ["A", "B"]),
        "product_group": _named(draw(5, 4, 3, 2, 1), [f"P{each}" for each in range(1, 6)]),
        "plan_type": _named(draw(3, 2), ["Qualified", "Non-qualified"]),
        "version": version,
        "special_program": _named(draw(4, 1), ["N", "Y"]),
        "withdrawal_option": _named(option, [f"W{each}" for each in range(1, 7)]),
        "commission_type": _named(commission, [f"C{each}" for each in range(1, 8)]),
        "dollar_for_dollar": _named(dollar, ["N", "Y"]),
        "account_value": account,
        "death_benefit": death,
        "total_benefit": total,
        "withdrawal_benefit": withdrawal,
        "attained_age": _banded(age, range(48, 86, 2)),
        "duration": duration,
        "cliff": _named(cliff, ["before", "in", "after"]),
        "at_risk_group": _banded((total - account) / 1000, [0.001, 2, 5, 10, 20, 40, 80], "k"),
        "account_group": _banded(account / 1000, [25, 50, 75, 100, 150, 250], "k"),
        "moneyness_group": _banded(100 * moneyness, [75, 85, 95, 105, 115, 125, 140, 160], "%"),
        "moneyness": _named(np.digitize(moneyness, [0.95, 1.05]), ["out", "at", "in"]),
        "lapse": _named((rng.random(n) < probability).astype(int), ["N", "Y"]),
    }
    return pd.DataFrame(contracts), pd.Series(probability, name="probability")


def _named(codes: Any, names: Sequence[str]) -> Any:
    return pd.array(names, dtype="str").take(codes)


def _banded(values: Any, edges: Sequence[float], unit: str = "") -> Any:
    names = [f"under {edges[0]:.0f}{unit}", *(f"from {edge:.0f}{unit}" for edge in edges)]
    return _named(np.digitize(values, edges), names)
