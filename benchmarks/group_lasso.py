"""The group lasso's 100-point path against adelie's, and the memory that a million policies take.

    python benchmarks/group_lasso.py DATA_FOLDER [--adelie PYTHON]

PYTHON is an interpreter that has adelie, which needs an older NumPy than ours. One thread each, in CPU seconds.
Our time includes orthonormalising the groups; adelie is handed them ready.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np

REPEATS = 5
LEAST_SPEED_UP = 2
MOST_GIGABYTES = 2


def fastest(work):
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        outcome = work()
        times.append(time.process_time() - start)
    return min(times), outcome


def as_adelie(folder):
    import adelie

    given = np.load(folder / "problem.npz")
    x, starts = np.asfortranarray(given["x"]), given["starts"]
    settings = {"groups": starts[:-1], "penalty": np.sqrt(np.diff(starts)), "lmda_path": given["lambdas"]}
    settings |= {"early_exit": False, "n_threads": 1, "progress_bar": False}
    seconds, state = fastest(lambda: adelie.grpnet(x, adelie.glm.binomial(given["y"]), **settings))
    np.savez(folder / "answer.npz", seconds=seconds, scores=x @ state.betas.toarray().T + state.intercepts)


def orthonormal_groups(dense, starts):
    blocks = []
    for start, end in pairwise(starts):
        block = dense[:, start:end]
        blocks.append(np.linalg.qr(block - block.mean(axis=0))[0] * np.sqrt(len(block)))
    return np.hstack(blocks)


def objectives(scores, x, starts, y, lambdas):
    """From the scores alone, so that both solvers are judged by the same code."""
    coefficients = np.linalg.lstsq(x, scores - scores.mean(axis=0))[0]
    sizes = sum(
        np.sqrt(end - start) * np.linalg.norm(coefficients[start:end], axis=0) for start, end in pairwise(starts)
    )
    return (np.logaddexp(0, scores) - y[:, None] * scores).mean(axis=0) + lambdas * sizes


def race(data, python):
    import vinelang
    from vinelang.learning.group_lasso import Problem, Solver
    from vinelang.learning.models.linear import Encoded

    training = vinelang.run("load file\nclassify lapse ~ .", file=data / "eudirectlapse.csv.gz").training
    encoded, cases = Encoded(training.terms, training.cases), training.cases
    problem = Problem(encoded.matrix, encoded.design.starts, cases.response, cases.weights, encoded.offset)
    lambdas = Solver(problem).largest_lambda * np.geomspace(1, 0.01, 100)  # adelie's own range
    seconds, path = fastest(lambda: Solver(problem).path(lambdas))
    print(f"{len(cases.rows):,} rows, {problem.matrix.shape[1] - 1} columns in {len(problem.starts) - 1} groups")
    print(f"vinelang: {seconds:.3f} s")
    if subprocess.run([python, "-c", "import adelie"], capture_output=True, check=False).returncode:
        print("adelie is not installed, so it is skipped")
        return True
    x, starts, y = (
        orthonormal_groups(problem.matrix.toarray(), problem.starts),
        problem.starts - 1,
        cases.response * 1.0,
    )
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder) / "problem.npz", x=x, starts=starts, y=y, lambdas=lambdas)
        subprocess.run([python, __file__, folder, "--side", "adelie"], check=True)
        answer = dict(np.load(Path(folder) / "answer.npz"))
    excess = objectives(problem.matrix @ path.T, x, starts, y, lambdas) - objectives(
        answer["scores"], x, starts, y, lambdas
    )
    speed_up = answer["seconds"] / seconds
    print(f"adelie:   {answer['seconds']:.3f} s, so ours is {speed_up:.1f} times as fast (target {LEAST_SPEED_UP})")
    print(f"our objective less adelie's: from {excess.min():.1e} to {excess.max():.1e}")
    return speed_up >= LEAST_SPEED_UP and excess.max() < 1e-8


def million(method):
    import vinelang

    session = vinelang.Session()
    session.run(
        f"simulate annuities(2000)\nclassify(lapse ~ ., using={method}).importance\nsimulate annuities(1000000)"
    )
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    before, start = pages * resource.getpagesize(), time.process_time()
    session.run(f"classify(lapse ~ ., using={method}).importance")
    gigabytes = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before) / 1e9
    seconds = time.process_time() - start
    print(
        f"{method}, 1,000,000 policies: {seconds:.0f} s, {gigabytes:.2f} GB beyond the table (target {MOST_GIGABYTES})"
    )
    return gigabytes < MOST_GIGABYTES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--adelie", default=sys.executable)
    parser.add_argument("--side", choices=("adelie", "race", "group_lasso", "c45"), help="run only this")
    given = parser.parse_args()
    if given.side == "adelie":
        as_adelie(given.folder)
        return True
    if given.side:
        return race(given.folder, given.adelie) if given.side == "race" else million(given.side)
    alone = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    commands = [[sys.executable, *sys.argv, "--side", side] for side in ("race", "group_lasso", "c45")]
    return not sum(subprocess.run(command, env=alone, check=False).returncode != 0 for command in commands)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
