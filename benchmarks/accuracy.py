"""The default vine against R's covMcd and CovOgk, on the same simulated samples.

Needs Rscript with robustbase and rrcov. With --others, runs sizes and contaminations beyond the target's.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from vinelang.data.benchmark_samples import SCENARIOS, barrow_wheel, contaminated
from vinelang.estimation.accuracy import shape_error
from vinelang.estimation.arrays import Floats
from vinelang.estimation.vine import fit_vine

SEED = 2014
MEAN_TARGET, CELL_TARGET = 0.6, 1.25
STANDARD = ("wheel", *SCENARIOS)

# Each spoils a clean sample. Only `shift` had a part in choosing the refinement's constants.
OTHERS: dict[str, Callable[[Floats, np.random.Generator], Floats]] = {
    "cauchy": lambda x, rng: x / rng.standard_normal((len(x), 1)),
    "wide": lambda x, rng: np.where(rng.random((len(x), 1)) < 0.3, 4 * rng.standard_normal(x.shape), x),
    "shift": lambda x, rng: x + (rng.random((len(x), 1)) < 0.25) * 2 * rng.standard_normal(x.shape[1]),
    "mixed up": lambda x, rng: np.where(rng.random((len(x), 1)) < 0.15, rng.permuted(x, axis=0), x),
    "spikes": lambda x, rng: x + (rng.random(x.shape) < 0.1) * rng.uniform(5, 50, x.shape),
    "small": lambda x, rng: np.where(rng.random(x.shape) < 0.05, rng.choice([-4, 4], x.shape), x),
}


def draw(scenario: str, n: int, p: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    if scenario == "wheel":
        return barrow_wheel(n, p, rng)
    if scenario in OTHERS:
        x, truth = contaminated(n, p, rng)
        return OTHERS[scenario](x, rng), truth
    return contaminated(n, p, rng, scenario)


def r_covariances(samples: Floats) -> Floats:
    """Shape (runs, 2, p, p), from shape (runs, n, p)."""
    with tempfile.TemporaryDirectory() as folder:
        given, found = Path(folder) / "samples.bin", Path(folder) / "covariances.bin"
        samples.tofile(given)
        script = Path(__file__).with_suffix(".R")
        subprocess.run(["Rscript", script, given, found, *map(str, samples.shape)], check=True)
        return np.fromfile(found).reshape(len(samples), 2, samples.shape[2], -1)


def median_errors(scenario: str, n: int, p: int, runs: int) -> Floats:
    """Of covMcd, CovOgk and the vine."""
    rng = np.random.default_rng([SEED, n, p])
    samples, truths = zip(*(draw(scenario, n, p, rng) for _ in range(runs)), strict=True)
    errors = [
        [shape_error(estimate, truth) for estimate in (*peers, fit_vine(x).covariance)]
        for x, truth, peers in zip(samples, truths, r_covariances(np.array(samples)), strict=True)
    ]
    return np.median(errors, axis=0)


def compare(sizes: Sequence[tuple[int, int]], scenarios: Sequence[str], runs: int) -> bool:
    print(f"\n{f'Median of {runs} runs':18}" + "".join(f"{scenario:>9}" for scenario in scenarios))
    ratios = []
    for n, p in sizes:
        mcd, ogk, vine = np.transpose([median_errors(scenario, n, p, runs) for scenario in scenarios])
        ratios.append(vine / np.minimum(mcd, ogk))
        for name, row in {"covMcd": mcd, "CovOgk": ogk, "vine": vine, "ratio": ratios[-1]}.items():
            print(f"{f'{n}, {p}':9}{name:9}" + "".join(f"{error:9.2f}" for error in row), flush=True)
    mean, worst = np.exp(np.log(ratios).mean()), np.max(ratios)
    print(f"Vine over the better peer: {mean:.2f} in geometric mean, {worst:.2f} at worst")
    return bool(mean <= MEAN_TARGET and worst <= CELL_TARGET)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--others", action="store_true")
    if parser.parse_args().others:
        compare([(50, 3), (1000, 8), (500, 30), (120, 35)], STANDARD, 15)
        compare([(100, 5), (200, 20)], list(OTHERS), 25)
        return 0
    met = compare([(100, 5), (300, 10), (200, 20)], STANDARD, 50)
    print(f"target {'met' if met else 'MISSED'}: {MEAN_TARGET} in geometric mean, {CELL_TARGET} at worst")
    return 0 if met else 1


if __name__ == "__main__":
    with threadpool_limits(1):
        raise SystemExit(main())
