"""The published LTS D-vine at n = 200, p = 20, against the same 380 regressions by R's ltsReg.

One thread each, in CPU seconds. R is spared the robust distances that it computes by default (mcd = FALSE).
Needs Rscript with robustbase. Real weekly windows are added when VINELANG_DATA names the data folder.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from vinelang.data.benchmark_samples import contaminated
from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.marginals import standardise
from vinelang.estimation.partials import edge_problems
from vinelang.estimation.regression import lts_regressions
from vinelang.estimation.settings import LTS, DVine
from vinelang.estimation.structures import tree_edges, vine_matrix
from vinelang.estimation.vine import fit_vine

ROWS, COLUMNS = 200, 20
LEAST_SPEED_UP, WORST_OBJECTIVE = 50, 1.01


def samples() -> Iterator[tuple[str, Floats]]:
    for seed, scenario in enumerate(["clean", "t3", "crash"], 100):
        yield f"simulated {scenario}", contaminated(ROWS, COLUMNS, np.random.default_rng(seed), scenario)[0]
    if folder := os.environ.get("VINELANG_DATA"):
        prices = pd.read_csv(Path(folder) / "thesis20_weekly.csv", index_col=0).drop(columns="SP500")
        returns = np.log(prices).diff().dropna()
        for end in ["2002-12-31", "2009-12-31", "2013-06-30"]:
            yield f"weeks to {end}", returns.loc[:end].to_numpy()[-ROWS:]


def problems_by_tree() -> list[Integers]:
    matrix = vine_matrix(DVine(), [str(column) for column in range(COLUMNS)])
    return [edge_problems(tree_edges(matrix, tree)) for tree in range(1, COLUMNS)]


def run_r(x: Floats) -> tuple[float, Floats]:
    with tempfile.TemporaryDirectory() as folder:
        data, listed = Path(folder) / "x.csv", Path(folder) / "problems.txt"
        np.savetxt(data, x, delimiter=",")
        listed.write_text(
            "".join(" ".join(map(str, row + 1)) + "\n" for t in problems_by_tree() for row in t)
        )
        printed = subprocess.check_output(
            ["Rscript", Path(__file__).with_suffix(".R"), data, listed],
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
    seconds, *objectives = map(float, printed.split())
    return seconds, np.array(objectives)


def our_seconds(x: Floats) -> float:
    """The median time of the whole fit: checks, scales and the matrix as well as the regressions."""
    times = []
    for _ in range(9):
        start = time.process_time()
        fit_vine(x, DVine(), LTS(), refine=False)
        times.append(time.process_time() - start)
    return float(np.median(times))


def our_objectives(x: Floats) -> Floats:
    variables, _, spread = standardise(x.T)
    return np.concatenate(
        [
            lts_regressions(variables, problems, LTS(), seed=0).objectives * spread[problems[:, -1]] ** 2
            for problems in problems_by_tree()
        ]
    )


def main() -> int:
    print(f"{'sample':22}{'R, s':>8}{'ours, ms':>10}{'speed-up':>10}{'objective, ours / R':>21}")
    met = True
    for name, x in samples():
        r_seconds, r_objectives = run_r(x)
        seconds = our_seconds(x)
        ratio = np.exp(np.log(our_objectives(x) / r_objectives).mean())
        print(f"{name:22}{r_seconds:8.2f}{1000 * seconds:10.1f}{r_seconds / seconds:10.0f}{ratio:21.4f}")
        met &= r_seconds / seconds >= LEAST_SPEED_UP and ratio <= WORST_OBJECTIVE
    print(
        f"target {'met' if met else 'MISSED'}: speed-up >= {LEAST_SPEED_UP}, objective <= {WORST_OBJECTIVE}"
    )
    return 0 if met else 1


if __name__ == "__main__":
    with threadpool_limits(1):
        raise SystemExit(main())
