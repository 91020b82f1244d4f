"""A mandate is an objective with its limits. It turns the evidence of any window into weights."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from vinelang.allocation import objectives
from vinelang.allocation.constraints import Constraint, Linear, RiskCap, Turnover, percent
from vinelang.allocation.terms import Sense
from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats, Integers

_MODEL_FREE = ("equal", "fixed", "max_return", "min_cvar")


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one window says of the `assets` that can be held, all per period.

    `returns` are simple, shape (n, p). `outcomes` are those whose spread is the risk: the same, or less the
    benchmark's. `covariance` is the risk model's view of the outcomes, and `location` its centre of the returns.
    """

    assets: Integers
    returns: Floats
    outcomes: Floats
    covariance: Floats | None = None
    location: Floats | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Mandate:
    """Rates are yearly. The arrays and the `limits` cover all the assets that any window may offer."""

    objective: str
    per_year: float
    limits: list[Constraint] = field(default_factory=list)
    target: float | str | None = None
    min_return: float | None = None
    risk: float | None = None
    riskfree: float = 0.0
    max_turnover: float | None = None
    relative: bool = False
    keep_pegs: bool = False
    level: float = 0.95
    expected: Floats | None = None
    fixed: Floats | None = None

    @property
    def needs_covariance(self) -> bool:
        return self.objective not in _MODEL_FREE or self.risk is not None

    @property
    def needs_model(self) -> bool:
        return self.needs_covariance or self.target == "equal"

    @property
    def is_passive(self) -> bool:
        """Whether its weights ignore the returns."""
        return self.objective in ("equal", "fixed")

    @property
    def avoids_pegs(self) -> bool:
        """Whether it would pile into an asset just for hardly moving, and must therefore not be offered one."""
        return not (self.keep_pegs or self.is_passive or self.relative or self.objective == "max_return")

    def means(self, evidence: Evidence) -> Floats:
        if self.expected is not None:
            return self.expected[evidence.assets]
        return evidence.returns.mean(axis=0) * self.per_year

    def excess_means(self, evidence: Evidence) -> Floats:
        """Over the risk-free rate, or over the benchmark if risk is relative to it."""
        if not self.relative:
            return self.means(evidence) - self.riskfree
        active = evidence.outcomes.mean(axis=0) * self.per_year
        if self.expected is None:
            return active
        return self.means(evidence) - (evidence.returns.mean() * self.per_year - active.mean())

    def constraints(self, evidence: Evidence, held: Floats | None) -> list[Constraint]:
        found = [each.among(evidence.assets) for each in self.limits]
        if self.max_turnover is not None and held is not None:
            name = f"max_turnover={percent(self.max_turnover)}"
            turnover = Turnover(name=name, option="max_turnover", value=self.max_turnover, held=held)
            found.append(turnover.among(evidence.assets))
        if self.target == "equal":
            found += _same_location(evidence)
        elif isinstance(self.target, int | float):
            found.append(self._on_mean(evidence, "target", "==", self.target))
        if self.min_return is not None:
            found.append(self._on_mean(evidence, "min_return", ">=", self.min_return))
        if self.risk is not None:
            assert evidence.covariance is not None
            all_rows = np.atleast_2d(np.cov(evidence.outcomes, rowvar=False))
            is_same = np.abs(all_rows - evidence.covariance).max() <= 1e-13 * all_rows.max()
            yearly = tuple(
                each * self.per_year for each in ([all_rows] if is_same else [all_rows, evidence.covariance])
            )
            found.append(RiskCap(name=f"risk={percent(self.risk)}", option="risk", value=self.risk, covariances=yearly))
        return found

    def _on_mean(self, evidence: Evidence, option: str, sense: Sense, value: float) -> Linear:
        rows = self.means(evidence)[None]
        return Linear(name=f"{option}={percent(value)}", option=option, sense=sense, value=value, rows=rows)

    def weights(self, evidence: Evidence, held: Floats | None = None) -> Floats:
        """The weights of `evidence.assets`. `held` covers all assets; without it, turnover is free."""
        constraints, count = self.constraints(evidence, held), len(evidence.assets)
        match self.objective:
            case "equal":
                return objectives.as_given(np.full(count, 1 / count), constraints)
            case "fixed":
                return objectives.as_given(self._fixed_among(evidence.assets), constraints)
            case "max_return":
                return objectives.maximum_return(self.means(evidence), constraints)
            case "min_cvar":
                return objectives.minimum_cvar(evidence.outcomes, self.level, constraints)
        assert evidence.covariance is not None
        match self.objective:
            case "max_sharpe":
                return objectives.maximum_sharpe(evidence.covariance, self.excess_means(evidence), constraints)
            case "risk_parity":
                return objectives.risk_parity(evidence.covariance, constraints)
        return objectives.minimum_variance(evidence.covariance, constraints)

    def _fixed_among(self, assets: Integers) -> Floats:
        assert self.fixed is not None
        if (total := self.fixed[assets].sum()) <= 0:
            raise InputError("the fixed holdings have no prices here", "choose later dates")
        return self.fixed[assets] / total

    def frontier(self, evidence: Evidence, held: Floats | None, points: int) -> Floats:
        """Weights, shape (points, p), at evenly spaced means from the least variance to the highest mean."""
        means, minvar = self.means(evidence), replace(self, objective="minvar")
        safest = minvar.weights(evidence, held)
        boldest = replace(self, objective="max_return").weights(evidence, held)
        low, high = float(safest @ means), float(boldest @ means)
        if high - low <= 1e-7 * np.abs(means).max():
            return np.tile(safest, (points, 1))
        floors = np.linspace(low, high, points)[1:-1]
        between = [replace(minvar, min_return=floor).weights(evidence, held) for floor in floors]
        if self.risk is None:  # several portfolios may share the highest mean
            with suppress(InputError):  # rounding can leave no portfolio at the very top
                boldest = replace(minvar, min_return=high - 1e-12).weights(evidence, held)
        return np.array([safest, *between, boldest])


def _same_location(evidence: Evidence) -> list[Constraint]:
    assert evidence.location is not None
    centred = evidence.location - evidence.location.mean()
    if np.abs(centred).max() <= 1e-10 * np.abs(evidence.location).max():
        return []
    return [Linear(name="target=equal", option="target", sense="==", value=0, rows=centred[None], is_adjustable=False)]
