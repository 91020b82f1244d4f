"""Accuracy of the D-vine, as published and refined, on the Barrow Wheel and other simulated samples."""

from collections.abc import Iterator

import numpy as np

from vinelang.data.benchmark_samples import SCENARIOS, barrow_wheel, contaminated
from vinelang.estimation.accuracy import shape_error, thin_angle
from vinelang.estimation.arrays import Floats
from vinelang.estimation.settings import DVine, Selected, Structure
from vinelang.estimation.vine import fit_vine

RUNS = 50
VINES: dict[str, tuple[Structure, bool]] = {
    "published D": (DVine(), False),
    "refined D": (DVine(), True),
    "refined selected": (Selected(), True),
}


def fits(vine: str, scenario: str, n: int, p: int) -> Iterator[tuple[Floats, Floats]]:
    """Each run's estimate and truth."""
    structure, refine = VINES[vine]
    rng = np.random.default_rng(2014)
    for _ in range(RUNS):
        x, truth = barrow_wheel(n, p, rng) if scenario == "wheel" else contaminated(n, p, rng, scenario)
        yield fit_vine(x, structure, refine=refine).covariance, truth


def main() -> None:
    print(f"Barrow Wheel, n = 100, p = 5, medians of {RUNS} runs\n{'':18}{'condition':>10}{'angle':>8}")
    for vine in VINES:
        scores = [(np.linalg.cond(fit), thin_angle(fit, truth)) for fit, truth in fits(vine, "wheel", 100, 5)]
        print("{:18}{:10.0f}{:8.2f}".format(vine, *np.median(scores, axis=0)))
    scenarios = ("wheel", *SCENARIOS)
    print(f"\nMedian shape error\n{'n, p':27}" + "".join(f"{scenario:>8}" for scenario in scenarios))
    for n, p in [(100, 5), (300, 10), (200, 20)]:
        for vine in VINES:
            errors = [np.median([shape_error(*run) for run in fits(vine, name, n, p)]) for name in scenarios]
            print(f"{f'{n}, {p}':9}{vine:18}" + "".join(f"{error:8.2f}" for error in errors))


if __name__ == "__main__":
    main()
