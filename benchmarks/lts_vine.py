"""The published D-vine at n = 200, p = 20, against the same 380 regressions by R's ltsReg and lmrob.

Our time is that of the whole fit: checks, scales and the matrix as well as the regressions. The objectives
are the trimmed sum of squares and the S-scale. Real weekly windows are added when VINELANG_DATA names the
data folder.
"""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from peers import Race, Run, least_seconds, report, run_r

from vinelang.data.benchmark_samples import contaminated
from vinelang.estimation.arrays import Floats, Integers
from vinelang.estimation.marginals import standardise
from vinelang.estimation.partials import edge_problems
from vinelang.estimation.regression import lts_regressions, mm_regressions
from vinelang.estimation.settings import LTS, MM, DVine
from vinelang.estimation.structures import tree_edges, vine_matrix
from vinelang.estimation.vine import fit_vine

ROWS, COLUMNS = 200, 20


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


def objectives(x: Floats, estimator: LTS | MM, problems: Integers) -> Floats:
    variables, _, spread = standardise(x.T)
    unit = spread[problems[:, -1]]
    if isinstance(estimator, LTS):
        return lts_regressions(variables, problems, estimator, seed=0).objectives * unit**2
    return mm_regressions(variables, problems, estimator, seed=0).scales * unit


def races() -> Iterator[Race]:
    trees = problems_by_tree()
    for estimator, method, target in [(LTS(), "ltsReg", 100), (MM(), "lmrob", 30)]:
        for name, x in samples():
            peer = run_r(method, x, [problem for tree in trees for problem in tree])
            ours = np.log(np.concatenate([objectives(x, estimator, tree) for tree in trees]))
            seconds = least_seconds(partial(fit_vine, x, DVine(), estimator, refine=False), 9)
            yield Race(f"{method}, {name}", peer, Run(seconds, ours), target)


if __name__ == "__main__":
    raise SystemExit(report(races()))
