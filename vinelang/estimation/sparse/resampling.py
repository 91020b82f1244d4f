"""Choices of rho that refit the starting risk model to parts of the data."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from vinelang.errors import InputError
from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.scatter import Scatter
from vinelang.estimation.sparse.problem import inverse, log_determinant
from vinelang.estimation.sparse.reduction import Reduction, reduce
from vinelang.estimation.sparse.settings import CrossValidation, Settings, Stability
from vinelang.estimation.sparse.solve import solve_path
from vinelang.parallel import parallel_map

_KEPT_SHARE = 0.8
# In standard deviations. A robust model may keep a row and still distrust one of its cells.
_WILDEST_CELL = 4.0


@dataclass(frozen=True, eq=False)
class Resampler:
    """`estimate` makes a risk model from rows of `x`, and `whole` is the one from all of them."""

    x: Floats
    estimate: Callable[[Floats], Scatter]
    whole: Scatter
    settings: Settings
    jobs: int

    def _reduced(self, rows: Integers) -> Reduction:
        try:
            return reduce(self.estimate(self.x[rows]), self.settings)
        except InputError as error:
            message = f"choosing rho refits the model to {len(rows)} of the {len(self.x)} rows, where {error.message}"
            raise InputError(message, *error.hints, "or use `rho=ebic`, which needs no refit", about="rho") from None

    def held_out_loss(self, rhos: Floats, rule: CrossValidation) -> Floats:
        """Minus twice the held-out log-likelihood per row, less a constant. A robust model's outliers do not count."""
        n = len(self.x)
        if rule.folds > n:
            raise InputError(f"{n} rows cannot make {rule.folds} folds", "use fewer folds", about="rho")
        robust = hasattr(self.whole, "row_weights")
        weights = getattr(self.whole, "row_weights", np.ones(n))
        units = np.sqrt(self.whole.covariance.diagonal())

        def loss(held: Integers) -> Floats:
            trained = self._reduced(np.delete(np.arange(n), held))
            scores = (self.x[held] - trained.location) / units
            scores = np.clip(scores, -_WILDEST_CELL, _WILDEST_CELL) if robust else scores
            spread = (scores.T * weights[held]) @ scores
            relative = np.outer(units, units) / np.outer(trained.deviations, trained.deviations)
            losses = []
            for solution in solve_path(trained.correlation, rhos, self.settings):
                precision = solution.precision * relative
                if self.settings.factors:
                    precision = inverse(trained.restored(inverse(solution.precision)) / np.outer(units, units))
                losses.append(np.vdot(spread, precision) - weights[held].sum() * log_determinant(precision))
            return np.array(losses)

        folds = np.array_split(np.arange(n), rule.folds)
        return np.sum(list(parallel_map(loss, folds, self.jobs)), axis=0) / weights.sum()

    def stable_choice(self, correlation: Floats, rhos: Floats, rule: Stability) -> tuple[int, Floats, Floats]:
        """The chosen place on the grid, each pair's frequency there, and the instabilities down to it."""
        p = len(correlation)
        subsamples = self._subsamples(correlation, rule)
        paths = [solve_path(matrix, rhos, self._settings_for(columns)) for columns, matrix in subsamples]
        blocks = [np.ix_(columns, columns) for columns, _ in subsamples]
        seen = np.zeros((p, p))
        for block in blocks:
            seen[block] += 1
        np.fill_diagonal(seen, 0)
        instability = np.full(len(rhos), np.nan)
        chosen, frequency, worst = 0, np.zeros((p, p)), 0.0
        for at in range(len(rhos)):
            joined = np.zeros((p, p))
            for block, solution in zip(blocks, parallel_map(next, paths, self.jobs), strict=True):
                joined[block] += solution.precision != 0
            shares = np.divide(joined, seen, out=np.zeros((p, p)), where=seen > 0)
            instability[at] = worst = max(worst, 2 * (shares * (1 - shares)).sum() / max(1, np.count_nonzero(seen)))
            if at == 0 or worst <= rule.limit:
                chosen, frequency = at, shares
            if worst > rule.limit:
                break
        return chosen, frequency, instability

    def _subsamples(self, correlation: Floats, rule: Stability) -> list[tuple[Integers, Floats]]:
        """The columns of each subsample, with their correlation matrix."""
        (n, p), rng = self.x.shape, np.random.default_rng(self.settings.seed)

        def draws(total: int, size: float) -> list[Integers]:
            return [np.sort(rng.permutation(total)[: int(size)]) for _ in range(rule.samples)]

        if rule.by == "variables":
            kept = draws(p, max(2, _KEPT_SHARE * p))
            return [(columns, correlation[np.ix_(columns, columns)]) for columns in kept]
        # The size of Liu et al., but no fewer rows than a robust model of so many columns can use.
        size = min(_KEPT_SHARE * n, max(10 * n**0.5, 5 * p))
        return [(np.arange(p), each.correlation) for each in parallel_map(self._reduced, draws(n, size), self.jobs)]

    def _settings_for(self, columns: Integers) -> Settings:
        place = {column: at for at, column in enumerate(columns.tolist())}
        zeros = tuple((place[a], place[b]) for a, b in self.settings.zeros if a in place and b in place)
        return replace(self.settings, zeros=zeros)
