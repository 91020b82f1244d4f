"""Starting the processes that are measured."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
AS_INSTALLED = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "VINELANG_HISTORY": ""}  # pip keeps bytecode
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Timing(NamedTuple):
    """With no `answer`, the work was stopped, and had taken at least these seconds."""

    seconds: float
    answer: np.ndarray | None


class Command(NamedTuple):
    seconds: float
    megabytes: float


def run_command(*arguments: str, folder: Path, script: str = "", **environment: str) -> Command:
    """A whole `vinelang` process on all cores: its time on the clock, and its peak memory."""
    done = subprocess.run(
        [sys.executable, "-S", HERE / "watch.py", sys.executable, "-m", "vinelang", *arguments],
        cwd=folder,
        env=AS_INSTALLED | environment,
        input=script,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Command(*map(float, done.stdout.split()))


def run_timed(command: Sequence[object], folders: Sequence[Path], patience: float | None = None) -> list[Timing]:
    """A timing for each folder, from a process that speaks as `clock.time_in_folders` does."""
    try:
        done = subprocess.run(
            [*map(str, command), *map(str, folders)],
            cwd=ROOT,
            env=os.environ | _ONE_THREAD,
            capture_output=True,
            timeout=patience,
            check=False,
        )
    except subprocess.TimeoutExpired as stopped:
        printed = stopped.stdout or b""
    else:
        if done.returncode:
            raise RuntimeError(done.stderr.decode()[-2000:])
        printed = done.stdout
    lines = [json.loads(line) for line in printed.splitlines() if line.startswith(b"[") and line.endswith(b"]")]
    timings = [Timing(seconds, np.array(answer)) for seconds, *answer in lines]
    # Half of the wait is put down to starting, reading and the smaller sizes.
    return timings + [Timing((patience or 0) / 2, None)] * (len(folders) - len(timings))


@dataclass(frozen=True)
class Peers:
    """Where the peers are installed. Some need another NumPy or Numba than ours, so there are several `pythons`."""

    pythons: tuple[str, ...]
    weka: Path

    def command(self, peer: str) -> list[object] | None:
        library, name = peer.split(":")
        if library == "R":
            return ["Rscript", HERE / "peers.R", name] if _succeeds("Rscript", "--version") else None
        if library == "Weka":
            is_there = self.weka.exists() and _succeeds("java", "-version")
            return ["java", "-Xss64m", "-cp", self.weka, HERE / "peers.java", name] if is_there else None
        python = next((each for each in self.pythons if _succeeds(each, "-c", f"import {library}")), None)
        return python and [python, "-m", "benchmarks.speed.peers", library, name]


@cache
def _succeeds(*command: str) -> bool:
    try:
        return subprocess.run(command, capture_output=True, check=False).returncode == 0
    except FileNotFoundError:
        return False
