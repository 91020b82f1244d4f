"""The least mean loss in the worst periods, as a linear program (Rockafellar and Uryasev 2000).

Few periods are in the tail and few assets are held, so the program starts with those that the least variance
suggests. It grows until no other period belongs in the tail and no other asset would lower the loss.
"""

from collections.abc import Sequence

import numpy as np

from vinelang.allocation import active_set
from vinelang.allocation.conic import Program, identity
from vinelang.allocation.constraints import Constraint, RiskCap, Turnover, box
from vinelang.estimation.arrays import Flags, Floats

_SLACK = 1e-9
_BATCH = 20


def least_tail_loss(returns: Floats, level: float, constraints: Sequence[Constraint]) -> Floats | None:
    returns = returns / (returns.std() or 1.0)
    periods, count = returns.shape
    tail = (1 - level) * periods
    centred = returns - returns.mean(axis=0)
    # The ridge makes the guess exist for any shape, and hold a few assets more.
    guess = active_set.least_variance(centred.T @ centred / periods + 0.1 * np.eye(count), constraints)
    assets, rows = np.ones(count, dtype=bool), np.ones(periods, dtype=bool)
    if guess is not None:
        rows[(returns @ guess).argsort()[int(2 * tail) + 2 * np.count_nonzero(guess) + _BATCH :]] = False
        if box(constraints)[0] == 0 and not any(isinstance(each, RiskCap) for each in constraints):
            assets = np.any([guess, *(each.held for each in constraints if isinstance(each, Turnover))], axis=0)
    while True:
        program = Program(count, constraints, among=np.flatnonzero(assets))
        size = int(rows.sum())
        program.variable("threshold", 1)
        program.variable("beyond", size)
        program.nonnegative({"beyond": identity(size)})
        program.nonnegative({"beyond": identity(size), "threshold": np.ones((size, 1)), "weights": returns[rows]})
        weights = program.minimise({"threshold": 1.0, "beyond": 1 / tail})
        if weights is None:
            if assets.all() and rows.all():
                return None
            assets[:] = rows[:] = True
            continue
        gains = returns @ weights
        edge = np.partition(gains[rows], int(tail))[int(tail)]
        more_rows = _admit(rows, gains - edge)
        if not (_admit(assets, program.slopes) or more_rows):
            return weights


def _admit(members: Flags, margins: Floats) -> bool:
    """If any outsider has a negative margin, add the worst of them, and some that are close."""
    outsiders = np.flatnonzero(~members)
    wanted = np.count_nonzero(margins[outsiders] < -_SLACK)
    if wanted:
        most = min(wanted + _BATCH // 2, _BATCH + np.count_nonzero(members) // 2)
        members[outsiders[margins[outsiders].argsort()[:most]]] = True
    return bool(wanted)
