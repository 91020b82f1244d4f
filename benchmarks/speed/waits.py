"""What a user waits for besides a method: starting, compiling, the interpreter, and the thesis's backtest."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pexpect

import vinelang
from benchmarks.speed.processes import AS_INSTALLED, ROOT, run_command

HEADS = ("Wait", "Measured", "Target")
_STATEMENTS = 500


def _command(folder: Path, *arguments: str, repeats: int = 3, **settings: str) -> str:
    return f"{min(run_command(*arguments, folder=folder, **settings).seconds for _ in range(repeats)):.2f} s"


def _prompt(folder: Path) -> str:
    def once() -> float:
        started = time.perf_counter()
        with pexpect.spawn(sys.executable, ["-m", "vinelang"], cwd=folder, env=AS_INSTALLED) as repl:
            repl.expect("vine>")
            return time.perf_counter() - started

    return f"{min(once() for _ in range(3)):.2f} s"


def _demo(folder: Path, job: str) -> str:
    with tempfile.TemporaryDirectory() as cache:
        return "; ".join(_command(folder, "demo", job, repeats=1, NUMBA_CACHE_DIR=cache) for _ in range(2))


def _small_script(folder: Path) -> str:
    run_command("run", "-", folder=folder, script='simulate market(20, 200)\nsave to="small.csv"')
    return _command(folder, "run", "-", script='load "small.csv"\nreturns given=simple\nvine\nportfolio minvar')


def _thesis_backtest(folder: Path, jobs: str) -> str:
    """On the thesis's stocks if VINELANG_DATA is set, or else on a simulated market of their size."""
    script, dates = "simulate market(assets=20, periods=983)\n", ""
    if data := os.environ.get("VINELANG_DATA"):
        script = f'load "{data}/thesis20_weekly.csv"\nassets "{data}/thesis20_sectors.csv"\n'
        script, dates = script + "returns kind=log benchmark=SP500\n", "start=1998-07-10 end=2013-07-05"
    script += "dvine = portfolio minvar target=equal using vine(D(order=GICS))\n"
    script += f"chosen = portfolio minvar target=equal using vine(selected)\nbacktest dvine, chosen {dates}"
    return _command(folder, "run", "-", "--jobs", jobs, script=script, repeats=1)


def _statement(_folder: Path, statement: str) -> str:
    """A named recipe is parsed, checked against its table and built, but not fitted: all of it is overhead."""
    session, times = vinelang.Session(), []
    session.run(f"simulate market(20, 200)\nvine\n{statement}")
    for _ in range(5):
        started = time.process_time()
        session.run(f"{statement}\n" * _STATEMENTS)
        times.append(time.process_time() - started)
    return f"{1000 * min(times) / _STATEMENTS:.2f} ms"


WAITS: dict[str, tuple[Callable[[Path], str], str]] = {
    "`vinelang --help`": (lambda folder: _command(folder, "--help"), ""),
    "`vinelang check`": (lambda folder: _command(folder, "check", str(ROOT / "examples" / "allocation.vine")), ""),
    "The REPL's prompt": (_prompt, "0.5 s"),
    **{
        f"`vinelang demo {job}`: its first run, which compiles; later ones": (partial(_demo, job=job), "")
        for job in ("allocation", "network", "lapse")
    },
    "Load 200 rows of 20 assets, fit a vine, print a portfolio": (_small_script, "2.5 s"),
    "The thesis's 783 refits of a D-vine and a selected vine, `--jobs 2`": (
        partial(_thesis_backtest, jobs="2"),
        "60 s",
    ),
    "The same, `--jobs 1`": (partial(_thesis_backtest, jobs="1"), ""),
    **{
        f"The interpreter's share of `{statement}`": (partial(_statement, statement=statement), "1 ms")
        for statement in (
            "let x = 1 + 2",
            "v = vine D(order=GICS) estimator=LTS(0.5)",
            "p = portfolio minvar target=equal max_weight=20%",
        )
    },
}
