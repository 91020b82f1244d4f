"""Any portfolio problem as a cone program, for Clarabel's interior-point method."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import clarabel
import numpy as np
from scipy import sparse

from vinelang.allocation.constraints import Bound, Constraint, Linear, RiskCap, Turnover, box
from vinelang.estimation.arrays import Floats, Integers

Terms = Mapping[str, Any]  # a matrix for each variable that takes part

_PRECISION = 1e-11
_DUST = 1e-7  # an interior point stays about this far from a bound that it should touch
_RISK_MARGIN = 1e-6  # so that a volatility ends below its cap, not a rounding error above
_SOLVED = (clarabel.SolverStatus.Solved, clarabel.SolverStatus.AlmostSolved)


class Entries(NamedTuple):
    """A sparse matrix, without the cost of making one of SciPy's."""

    values: Floats
    rows: Integers
    columns: Integers
    height: int


def identity(size: int, value: float = 1.0) -> Entries:
    return Entries(np.full(size, value, float), np.arange(size), np.arange(size), size)


class Program:
    """Its variables are `weights`, their sum `scale`, and any that are added.

    Constraints are stated for `weights / scale`. The scale is 1, unless `free_scale` leaves it to the
    objective, as ratios need. The constraint `loosened` may be missed by the variable `slack`.

    With `among`, the other weights are 0, and `minimise` leaves in `slopes` how fast each would raise the cost.
    Dense terms in the weights still cover all `count` of them.
    """

    def __init__(
        self,
        count: int,
        constraints: Sequence[Constraint],
        *,
        free_scale: bool = False,
        loosened: Constraint | None = None,
        among: Integers | None = None,
    ) -> None:
        self._count, self._constraints = count, constraints
        self._among = np.arange(count) if among is None else among
        self.slopes = np.zeros(count)
        self._sizes = {"weights": len(self._among), "scale": 1}
        self._entries: list[tuple[int, str, Entries]] = []
        self._dense_weights: list[tuple[int, Floats]] = []
        self._constants: list[Floats] = []
        self._height = 0
        self._cones: list[Any] = []
        self.zero({"weights": np.ones(count), "scale": -1.0})
        if not free_scale:
            self.zero({"scale": 1.0}, -1.0)
        if loosened is not None:
            self.variable("slack", 1)
            self.nonnegative({"slack": 1.0})
        is_capped_anyway = loosened is None and not free_scale and box(constraints)[0] >= 0
        for each in constraints:
            if not (is_capped_anyway and isinstance(each, Bound) and each.sense == "<=" and each.value >= 1):
                self._impose(each, each is loosened)

    def variable(self, name: str, size: int) -> None:
        self._sizes[name] = size

    def zero(self, terms: Terms, constant: float = 0.0) -> None:
        self._cones.append(clarabel.ZeroConeT(self._block(terms, constant)))

    def nonnegative(self, terms: Terms, constant: float = 0.0) -> None:
        self._cones.append(clarabel.NonnegativeConeT(self._block(terms, constant)))

    def logarithms(self, name: str) -> None:
        """Add a variable that is at most the logarithm of the weights."""
        self.variable(name, self._count)
        # The exponential cone holds the triples (x, 1, z) with exp(x) <= z.
        first, last = (
            Entries(np.ones(self._count), 3 * self._among + at, self._among, 3 * self._count) for at in (0, 2)
        )
        self._block({name: first, "weights": last}, np.tile([0.0, 1.0, 0.0], self._count))
        self._cones += [clarabel.ExponentialConeT()] * self._count

    def _block(self, terms: Terms, constant: float | Floats) -> int:
        for name, term in terms.items():
            if not isinstance(term, Entries):
                dense = np.atleast_2d(term)
                if name == "weights":
                    self._dense_weights.append((self._height, dense))
                    dense = dense[:, self._among]
                rows, columns = dense.nonzero()
                term = Entries(dense[rows, columns], rows, columns, len(dense))
            self._entries.append((self._height, name, term))
        height = term.height
        self._constants.append(np.full(height, constant))
        self._height += height
        return height

    def _impose(self, constraint: Constraint, loosened: bool) -> None:
        def ceiling(value: float, column: Floats) -> Terms:
            return {"scale": value * column[:, None], **({"slack": column[:, None]} if loosened else {})}

        count = len(self._among)
        match constraint:
            case Bound() | Linear():
                rows = constraint.rows if isinstance(constraint, Linear) else None
                if rows is not None and not len(rows):
                    return
                size = 1.0 if rows is None else np.abs(rows).max() or 1.0
                unit = np.full(count if rows is None else len(rows), 1 / size)
                for sign in {"<=": [1], ">=": [-1], "==": [1, -1] if loosened else [1]}[constraint.sense]:
                    require = self.zero if constraint.sense == "==" and not loosened else self.nonnegative
                    weights = identity(count, -sign) if rows is None else -sign / size * rows
                    require({"weights": weights, **ceiling(sign * constraint.value, unit)})
            case Turnover():
                self.variable("sales", count)
                self.nonnegative({"sales": identity(count)})
                held = constraint.held[self._among, None]
                self.nonnegative({"sales": identity(count), "weights": identity(count), "scale": -held})
                self.nonnegative(
                    {"sales": -np.ones(count), **ceiling(constraint.value - constraint.forced, np.ones(1))}
                )
            case RiskCap():
                for covariance in constraint.covariances:
                    rows = np.vstack([np.zeros(self._count), _root(covariance)])
                    cap = ceiling(constraint.value * (1 - _RISK_MARGIN), np.eye(len(rows), 1)[:, 0])
                    self._cones.append(clarabel.SecondOrderConeT(self._block({"weights": rows, **cap}, 0.0)))

    def minimise(self, costs: Terms, covariance: Floats | None = None) -> Floats | None:
        """The weights with the least linear `costs` plus variance, or None if there are none."""
        starts = dict(zip(self._sizes, np.cumsum([0, *self._sizes.values()]), strict=False))
        width = sum(self._sizes.values())
        entries = [(-each.values, each.rows + top, each.columns + starts[name]) for top, name, each in self._entries]
        data, rows, columns = map(np.concatenate, zip(*entries, strict=True))
        linear, quadratic = np.zeros(width), sparse.csc_array((width, width))
        for name, cost in costs.items():
            linear[starts[name] : starts[name] + self._sizes[name]] = cost
        if covariance is not None:
            quadratic = sparse.csc_array(np.triu(covariance) * (self._count / covariance.trace()))
            quadratic.resize(width, width)
        settings = clarabel.DefaultSettings()
        settings.verbose, settings.max_threads = False, 1
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = _PRECISION
        settings.reduced_tol_gap_abs = settings.reduced_tol_gap_rel = settings.reduced_tol_feas = _DUST
        matrix = sparse.csc_array((data, (rows, columns)), shape=(self._height, width))
        constants = np.concatenate(self._constants)
        solution = clarabel.DefaultSolver(quadratic, linear, matrix, constants, self._cones, settings).solve()
        if solution.status not in _SOLVED:
            return None
        weights, prices = np.zeros(self._count), np.array(solution.z)
        weights[self._among] = solution.x[: len(self._among)]
        self.slopes = -np.sum([prices[top : top + len(each)] @ each for top, each in self._dense_weights], axis=0)
        return self._without_dust(weights / weights.sum())

    def _without_dust(self, weights: Floats) -> Floats:
        """Put each weight on the bound or holding that it all but touches, so that no tiny trades remain."""
        held = [each.held for each in self._constraints if isinstance(each, Turnover)]
        edges: list[float | Floats] = [] if "slack" in self._sizes else [*box(self._constraints), 0.0, *held]
        free = np.ones(self._count, dtype=bool)
        for edge in edges:
            touches = np.abs(weights - edge) < _DUST
            weights, free = np.where(touches, edge, weights), free & ~touches
        if free.any():
            weights[free] += (1 - weights.sum()) * np.abs(weights[free]) / np.abs(weights[free]).sum()
        return weights


def _root(covariance: Floats) -> Floats:
    """A triangular R with R'R = covariance, and only as many rows as its rank."""
    values, vectors = np.linalg.eigh(covariance)
    kept = values > 1e-13 * values[-1]
    return np.linalg.qr((vectors[:, kept] * np.sqrt(values[kept])).T).R
