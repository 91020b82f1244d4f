"""Single bad cells in otherwise sound rows. Variables are rows here, and standardised: shape (p, n).

With many variables most rows hold a bad cell, so setting aside whole rows would leave too few.
"""

import numpy as np

from vinelang.estimation.arrays import Flags, Floats
from vinelang.estimation.marginals import MAD_FACTOR

_CUTOFF = 5.0  # in its variable's MADs
_ROW_CUTOFF = 3.5  # in its row's MADs
# More bad cells than this share of a variable are a group of rows apart, not accidents.
_LARGEST_SHARE = 0.25
_RIDGE = 1e-13  # for blanks that an exact relation ties together


def bad_cells(variables: Floats) -> Flags:
    """The cells that are far out both for their variable and for their row, which a crash is not."""
    p, n = variables.shape
    sizes = np.abs(variables)
    bad = sizes > _CUTOFF
    rows = np.flatnonzero(bad.any(axis=0))
    suspects = sizes[:, rows]
    bad[:, rows] &= suspects > _ROW_CUTOFF * MAD_FACTOR * np.sort(suspects, axis=0)[p // 2]
    bad[bad.sum(axis=1) >= _LARGEST_SHARE * n] = False
    return bad


def fill_cells(filled: Floats, variables: Floats, bad: Flags, centre: Floats, whitener: Floats) -> None:
    """Put each bad cell one standard error from what the rest of its row predicts.

    The prediction alone would understate the variance. Sides alternate, so that the centre stays.
    """
    counts, errors = bad.sum(axis=0), (whitener**2).sum(axis=0) ** -0.5
    for count in set(counts[counts > 0].tolist()):
        rows = np.flatnonzero(counts == count)
        cells = bad[:, rows].T.nonzero()[1].reshape(-1, count), rows[:, None]
        known = whitener @ np.where(bad[:, rows], 0.0, variables[:, rows] - centre[:, None])
        # The prediction makes the whitened row as short as it can be, which is a regression.
        design = whitener.T[cells[0]]
        gram = design @ design.mT * (1 + _RIDGE * np.eye(count))
        predicted = -np.linalg.solve(gram, design @ known.T[:, :, None])[:, :, 0]
        sides = np.where((variables[cells] > 0) == (cells[1] % 2 == 0), 1.0, -1.0)
        filled[cells] = centre[cells[0]] + predicted + sides * errors[cells[0]]
