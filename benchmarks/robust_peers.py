"""Lone MCD, OGK, LTS and MM fits to simulated samples, against R and scikit-learn.

The objectives are the determinant itself for the MCD, the trimmed sum of squares for LTS, and the S-scale
for MM. OGK minimises nothing, so the determinant of the rows that it keeps shows whether the two agree.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from peers import Race, Run, least_seconds, report, run_r
from sklearn.covariance import MinCovDet

from vinelang.data.benchmark_samples import contaminated
from vinelang.estimation.arrays import Floats
from vinelang.estimation.mcd import mcd
from vinelang.estimation.ogk import ogk
from vinelang.estimation.regression import fit_lts, fit_mm

SCENARIOS = ("clean", "t3", "crash")
REPEATS = 3


def log_determinant(rows: Floats) -> float:
    return np.linalg.slogdet(np.cov(rows, rowvar=False)).logabsdet


# For each of R's methods, our fit and then the log of its objective.
OURS: dict[str, tuple[Callable, Callable]] = {
    "covMcd": (mcd, lambda x, fit: fit.raw_logdet),
    "CovOgk": (ogk, lambda x, fit: log_determinant(x[fit.row_weights > 0])),
    "ltsReg": (lambda x: fit_lts(x[:, :-1], x[:, -1]), lambda x, fit: np.log(fit.objective)),
    "lmrob": (lambda x: fit_mm(x[:, :-1], x[:, -1]), lambda x, fit: np.log(fit.scale)),
}


def run(fit: Callable, log_objective: Callable, x: Floats) -> Run:
    objectives = np.array([log_objective(x, fit(x))])
    return Run(least_seconds(partial(fit, x), REPEATS), objectives)


def scikit_mcd(x: Floats) -> MinCovDet:
    """With the subset size of the other two, which scikit-learn would round up."""
    n, p = x.shape
    return MinCovDet(support_fraction=((n + p + 1) // 2 + 0.5) / n, random_state=0).fit(x)


def races() -> Iterator[Race]:
    for n, p, methods, target in [(200, 20, ["covMcd"], 5), (2000, 20, OURS, 2), (100_000, 10, OURS, 2)]:
        for method in methods:
            for seed, scenario in enumerate(SCENARIOS, 200):
                x, name = contaminated(n, p, np.random.default_rng(seed), scenario)[0], f"{n} x {p}, {scenario}"
                ours = run(*OURS[method], x)
                yield Race(f"{method}, {name}", run_r(method, x, [np.arange(p)], REPEATS), ours, target)
                if n == 200:
                    peer = run(scikit_mcd, lambda x, fit: log_determinant(x[fit.raw_support_]), x)
                    yield Race(f"scikit-learn MinCovDet, {name}", peer, ours, target)


if __name__ == "__main__":
    raise SystemExit(report(races()))
