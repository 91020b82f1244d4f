"""Time every verb and method beside its peers, and rewrite the tables of docs/benchmarks.md."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.speed import page, waits
from benchmarks.speed.cases import CASES
from benchmarks.speed.processes import Peers
from benchmarks.speed.race import run_race

WAITS = "Waits"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the cases whose table or statement matches this")
    parser.add_argument("--python", action="append", default=[], help="another interpreter that has peers")
    parser.add_argument("--weka", type=Path, default=Path("/usr/share/java/weka.jar"))
    parser.add_argument("--seed", type=int, default=0, help="of the inputs")
    parser.add_argument("--inputs", type=Path, help="a folder that keeps the inputs for the next run")
    parser.add_argument("--quick", action="store_true", help="skip the command line, and leave the page alone")
    parser.add_argument("--alone", action="store_true", help="skip the peers, and leave the page alone")
    return parser.parse_args()


def main(options: argparse.Namespace, root: Path) -> int:
    peers = None if options.alone else Peers((sys.executable, *options.python), options.weka)
    races = []

    def publish(name: str, heads: tuple[str, ...], keys: list[str], row: str) -> None:
        print(row, flush=True)
        if not (options.quick or options.alone):
            page.rewrite({"machine": page.machine(), name: page.table(heads, keys, [row])})

    for group, cases in CASES.items():
        for case in (each for each in cases if re.search(options.pattern, f"{group} {each.name}")):
            races.append(run_race(group, case, case.input.folders(root, options.seed), peers, not options.quick))
            publish(group, page.CASE_HEADS, list(map(page.key_of, cases)), page.row_of(races[-1]))
    for name, (measure, target) in waits.WAITS.items():
        if re.search(options.pattern, f"{WAITS} {name}"):
            keys = [f"| {each} |" for each in waits.WAITS]
            publish(WAITS, waits.HEADS, keys, f"| {name} | {measure(root)} | {target} |")
    missed = sorted((each for each in races if each.margin < 1), key=lambda each: each.margin)
    for race in missed:
        print(f"Missed, at {race.margin:.2f} of its target: {race.case.name} ({race.case.input})")
    return 1 if missed else 0


if __name__ == "__main__":
    given = arguments()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (given.inputs or Path(scratch)).resolve() / f"seed-{given.seed}"
        folder.mkdir(parents=True, exist_ok=True)
        sys.exit(main(given, folder))
