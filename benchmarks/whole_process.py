"""What a user waits for: whole commands, from start to exit, and a backtest on one thread against two.

With VINELANG_DATA set, the backtest is that of the thesis; otherwise it runs on a simulated market of the same size.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SMALL = 'load "small.csv"\nreturns given=simple\nvine\nportfolio minvar\n'


def seconds(*arguments, script=None, repeats=3, **environment):
    """The best wall time of a command."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "vinelang", *arguments],
            input=script,
            text=True,
            check=True,
            capture_output=True,
            env=os.environ | environment,
        )
        times.append(time.perf_counter() - started)
    return min(times)


def backtest_script():
    data = "simulate market(assets=20, periods=983)\nlet start = none\nlet end = none\n"
    if folder := os.environ.get("VINELANG_DATA"):
        data = (
            f'load "{folder}/thesis20_weekly.csv"\nassets "{folder}/thesis20_sectors.csv"\n'
            "returns kind=log benchmark=SP500\nlet start = 1998-07-10\nlet end = 2013-07-05\n"
        )
    return data + (
        "dvine = portfolio minvar target=equal using vine(D(order=GICS))\n"
        "chosen = portfolio minvar target=equal using vine(selected)\n"
        "backtest dvine, chosen window=200 start=start end=end\n"
    )


def report(what, time_taken):
    print(f"{what:<58}{time_taken:6.2f} s", flush=True)


def main():
    report("vinelang --help", seconds("--help", repeats=5))
    report("vinelang check", seconds("check", str(ROOT / "examples" / "allocation.vine"), repeats=5))
    report("vinelang demo, first run", seconds("demo", repeats=1, NUMBA_CACHE_DIR=str(Path("cold").resolve())))
    report("vinelang demo", seconds("demo", repeats=2))
    seconds("run", "-", script='simulate market(20, 200)\nsave to="small.csv"', repeats=1)
    report("Load 200 x 20, fit a vine, print a portfolio", seconds("run", "-", script=SMALL))
    one, two = (seconds("run", "-", "--jobs", jobs, script=backtest_script(), repeats=1) for jobs in "12")
    report("783 weekly refits of a D- and a selected vine, --jobs 1", one)
    report(f"The same with --jobs 2, {one / two:.2f} times faster", two)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
