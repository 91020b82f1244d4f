"""What the speed benchmarks share: calling R, timing, and the table. One thread each, in CPU seconds."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from vinelang.estimation.arrays import Floats, Integers

WORST_OBJECTIVE = 1.01


class Run(NamedTuple):
    """`log_objectives` has an entry for each fit."""

    seconds: float
    log_objectives: Floats


class Race(NamedTuple):
    name: str
    peer: Run
    ours: Run
    least_speed_up: float


def run_r(method: str, x: Floats, problems: Sequence[Integers], repeats: int = 1) -> Run:
    """Each problem lists columns of `x`, with a regression's response last. Needs robustbase and rrcov."""
    with tempfile.TemporaryDirectory() as folder:
        data, listed = Path(folder) / "x.bin", Path(folder) / "problems.txt"
        x.tofile(data)
        listed.write_text("".join(" ".join(map(str, columns + 1)) + "\n" for columns in problems))
        printed = subprocess.check_output(
            ["Rscript", Path(__file__).with_suffix(".R"), method, str(len(x)), data, listed, str(repeats)],
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        )
    seconds, *objectives = map(float, printed.split())
    return Run(seconds, np.array(objectives))


def least_seconds(work: Callable[[], object], repeats: int) -> float:
    """Call `work` once beforehand, so that compiling is not timed."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def report(races: Iterable[Race]) -> int:
    """Print a row for each race, and return an exit status. The objective is a geometric mean of ratios."""
    print(f"{'':44}{'peer, ms':>9}{'ours, ms':>10}{'speed-up':>10}{'target':>8}{'objective':>11}")
    misses = 0
    with threadpool_limits(1):
        for name, peer, ours, target in races:
            speed_up = peer.seconds / ours.seconds
            ratio = np.exp((ours.log_objectives - peer.log_objectives).mean())
            missed = not (speed_up >= target and ratio <= WORST_OBJECTIVE)
            misses += missed
            figures = f"{1000 * peer.seconds:9.0f}{1000 * ours.seconds:10.1f}{speed_up:10.1f}{target:8g}"
            print(f"{name:44}{figures}{ratio:11.4f}{'  MISSED' if missed else ''}", flush=True)
    print(f"{misses} missed. The objective is ours over the peer's, and may be at most {WORST_OBJECTIVE}.")
    return 1 if misses else 0
