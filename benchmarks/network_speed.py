"""Covariance selection against R's glasso and huge, in CPU seconds on one thread.

python benchmarks/network_speed.py [weekly_prices.csv]

The stocks are those with no gap in the last 260 weeks. Without a file they are simulated.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from vinelang.data.market import simulate_market
from vinelang.data.sparse_gaussian import sparse_correlation
from vinelang.estimation.sparse.settings import Settings
from vinelang.estimation.sparse.solve import rho_grid, solve_path

WEEKS = 260
AS_THE_PEERS = Settings(diagonal=True)


def ours(correlation, rhos):
    started = time.process_time()
    precisions = [solution.precision for solution in solve_path(correlation, rhos, AS_THE_PEERS)]
    seconds = time.process_time() - started
    objectives = [
        np.vdot(correlation, x) + rho * np.abs(x).sum() - np.linalg.slogdet(x).logabsdet
        for x, rho in zip(precisions, rhos, strict=True)
    ]
    return seconds, np.array(objectives), (np.count_nonzero(precisions[-1]) - len(correlation)) // 2


def peer(package, correlation, rhos):
    """The seconds and the objectives, or None if the package cannot be run."""
    if not shutil.which("Rscript"):
        return None
    with tempfile.TemporaryDirectory() as folder:
        ((correlation + correlation.T) / 2).tofile(matrix := Path(folder, "matrix"))
        command = ["Rscript", Path(__file__).with_suffix(".R"), package, matrix, *map(str, rhos)]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        done = subprocess.run(command, capture_output=True, text=True, env=one_thread)
    if done.returncode:
        return None
    seconds, *objectives = map(float, done.stdout.split())
    return seconds, np.array(objectives)


def compare(case, correlation, rhos, packages=("glasso", "huge")):
    seconds, objectives, edges = ours(correlation, rhos)
    print(f"{case}, p = {len(correlation)}: {edges:,} edges in {seconds:.3f} s", flush=True)
    for package in packages:
        if (theirs := peer(package, correlation, rhos)) is None:
            print(f"  {package}: skipped, since it could not be run")
            continue
        excess = (objectives - theirs[1]).max()
        print(f"  {package}: {theirs[0]:.2f} s, {theirs[0] / seconds:.1f} times ours; our objective {excess:+.1e}")


def main():
    rng = np.random.default_rng(0)
    if len(sys.argv) > 1:
        returns = np.log(pd.read_csv(sys.argv[1], index_col=0)).diff().iloc[-WEEKS:].dropna(axis=1)
    else:
        returns = simulate_market(480, WEEKS, rng).returns
    stocks = np.corrcoef(returns.to_numpy().T)
    list(solve_path(stocks[:60, :60], [0.1], Settings(tolerance=1e-11)))  # loads the kernel in both precisions
    for rho in (0.3, 0.1, 0.05):
        compare(f"rho = {rho}", stocks, [rho])
    # glasso would take minutes over the path.
    compare("30-point path", stocks, rho_grid(stocks, WEEKS, AS_THE_PEERS), ["huge"])
    truth = sparse_correlation(2000, 3, 1, "random", rng)
    sample = rng.standard_normal((1000, 2000)) @ np.linalg.cholesky(truth).T
    compare("Simulated sparse network, rho = 0.1", np.corrcoef(sample.T), [0.1])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
