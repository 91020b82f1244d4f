"""Our side of a case, through `Session`: `python -m benchmarks.speed.ours GROUP POSITION FOLDER...`."""

import sys

import vinelang
from benchmarks.speed.cases import CASES
from benchmarks.speed.clock import time_in_folders


def main(group: str, position: str, *folders: str) -> None:
    case, session = CASES[group][int(position)], vinelang.Session(jobs=1)

    def prepare():
        session.run(f"{case.input.prelude}\n{case.before}")
        if "data" in session:
            session.run("data")
        current = dict(session.scope.current)

        def work():
            session.scope.current = dict(current)  # each repeat starts from the same table
            return session.run(case.script)

        work()  # a larger input may need kernels that a smaller one did not
        return work

    time_in_folders(prepare, lambda result: case.answer and case.answer(session, result), list(folders))


if __name__ == "__main__":
    main(*sys.argv[1:])
