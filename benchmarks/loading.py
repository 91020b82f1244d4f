"""Time `load` against `pandas.read_csv` on clean, simulated CSV files of 100 MB, and on one ten times as large.

    python benchmarks/loading.py [--megabytes 100] [--runs 3]

Each reading has a process of its own. Imports are not timed, and memory is the peak above what they take.
"""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

ROWS_AT_ONCE = 2000


def prices(start: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    minutes = np.datetime64("2000-01-03T00:00:00") + 60 * np.arange(start, start + ROWS_AT_ONCE)
    return {"date": minutes, **{f"S{each}": rng.uniform(20, 400, ROWS_AT_ONCE).round(4) for each in range(500)}}


def policies(start: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    count = 10 * ROWS_AT_ONCE
    return {
        "policy_id": np.strings.zfill((10 * start + np.arange(count)).astype(str), 9),
        "issue_date": np.datetime64("1995-01-01") + rng.integers(0, 9000, count),
        "age": rng.integers(18, 80, count),
        "gender": rng.choice(["Female", "Male"], count),
        "region": rng.choice(["North", "South", "East", "West"], count),
        "product": rng.choice(["Term life", "Whole life", "Annuity"], count),
        "premium": rng.uniform(100, 9000, count).round(2),
        "sum_assured": rng.integers(10, 900, count) * 1000,
        "lapse": rng.integers(0, 2, count),
    }


def write(path: Path, make_columns, megabytes: float) -> None:
    rng, start = np.random.default_rng(0), 0
    with path.open("wb") as stream:
        while stream.tell() < megabytes * 1e6:
            table = pa.table(make_columns(start, rng))
            if not start:
                stream.write(f"{','.join(table.column_names)}\n".encode())
            csv.write_csv(table, stream, csv.WriteOptions(include_header=False, quoting_style="none"))
            start += ROWS_AT_ONCE


def spent() -> np.ndarray:
    """Seconds on the clock, on the CPU, and on the CPU outside the kernel; then the peak memory in MB."""
    usage = resource.getrusage(resource.RUSAGE_SELF)
    memory = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return np.array([time.perf_counter(), usage.ru_utime + usage.ru_stime, usage.ru_utime, memory])


def read_once(reader: str, path: str) -> None:
    import vinelang.data.reading
    import vinelang.runtime.table

    session = vinelang.Session(file=path)
    session.run("let ready = 1")
    before = spent()
    frame = pd.read_csv(path) if reader == "pandas" else session.run("load file")
    print(json.dumps([*(spent() - before), len(frame)]))


def measure(reader: str, path: Path, runs: int) -> np.ndarray:
    command = [sys.executable, __file__, "--read", reader, str(path)]
    figures = np.min([json.loads(subprocess.check_output(command)) for _ in range(runs)], axis=0)
    name = f"{path.stem}, {path.stat().st_size / 1e6:,.0f} MB, {figures[-1]:,.0f} rows: {reader}"
    show(name, figures[:-1])
    return figures[:-1]


def show(name: str, figures: np.ndarray) -> None:
    print(f"{name:48}", *(f"{figure:9.2f}" for figure in figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--no-growth", action="store_true", help="skip the files of ten times the size")
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.read:
        read_once(*arguments.read)
        return
    print(" " * 48, *(f"{name:>9}" for name in ("clock s", "CPU s", "user s", "MB")))
    for make_columns in (prices, policies):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"{make_columns.__name__}.csv"
            write(path, make_columns, arguments.megabytes)
            ours, theirs = (measure(reader, path, arguments.runs) for reader in ("vinelang", "pandas"))
            show("  ratio to pandas", ours / theirs)
            if not arguments.no_growth:
                write(path, make_columns, 10 * arguments.megabytes)
                show("  ratio to the smaller file", measure("vinelang", path, 1) / ours)


if __name__ == "__main__":
    main()
