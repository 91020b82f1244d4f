"""How far the greedy and the beam search fall short of the exact one (Zhu 2014, Table 3.5.1).

The gap is the share of the best log determinant that a search misses, on simulated Barrow Wheels.
"""

import numpy as np

from vinelang.data.benchmark_samples import barrow_wheel
from vinelang.estimation.arrays import Floats
from vinelang.estimation.settings import Beam, Exact, Greedy, Selected
from vinelang.estimation.vine import fit_vine

ROWS, RUNS, SEED = 100, 50, 2014
SEARCHES: dict[str, Greedy | Beam] = {"greedy": Greedy(), "beam(10)": Beam(10), "beam(100)": Beam(100)}


def log_determinants(samples: list[Floats], search: Greedy | Beam | Exact) -> Floats:
    fits = (fit_vine(x, Selected(search), refine=False) for x in samples)
    return np.array([np.log1p(-(fit.partials**2)).sum() for fit in fits])


def main() -> int:
    print(f"Gap in percent, {RUNS} runs\np  {'search':11}{'mean':>7}{'median':>8}{'s.d.':>7}")
    means = {}
    for p in (4, 5, 6):
        rng = np.random.default_rng([SEED, p])
        samples = [barrow_wheel(ROWS, p, rng)[0] for _ in range(RUNS)]
        best = log_determinants(samples, Exact())
        for name, search in SEARCHES.items():
            gaps = 100 * (1 - log_determinants(samples, search) / best)
            means[p, name] = gaps.mean()
            print(f"{p}  {name:11}{gaps.mean():7.2f}{np.median(gaps):8.2f}{gaps.std(ddof=1):7.2f}", flush=True)
    share = means[6, "beam(100)"] / means[6, "greedy"]
    print(f"target {'met' if share <= 0.5 else 'MISSED'}: at p = 6, beam(100) has {share:.2f} of greedy's gap")
    return 0 if share <= 0.5 else 1


if __name__ == "__main__":
    raise SystemExit(main())
