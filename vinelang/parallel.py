"""The one parallel map, for backtest windows and any other independent tasks."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol


class Cluster(Protocol):
    """Other processes, to which work and tasks travel as pickles."""

    def threads(self) -> int: ...

    def map[Task, Outcome](self, work: Callable[[Task], Outcome], tasks: Sequence[Task]) -> Iterator[Outcome]: ...


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def parallel_map[Task, Outcome](
    work: Callable[[Task], Outcome], tasks: Sequence[Task], jobs: int | Cluster
) -> Iterator[Outcome]:
    """Yield `work(task)` in task order, so that neither results nor the first error depend on `jobs`.

    `jobs` is a cluster or a number of threads, which suffice because the kernels release the GIL.
    An error or Ctrl-C drops the waiting tasks.
    """
    if jobs == 1 or len(tasks) < 2:
        yield from map(work, tasks)
    elif isinstance(jobs, int):
        with ThreadPoolExecutor(jobs) as pool:
            yield from pool.map(work, tasks)
    else:
        yield from jobs.map(work, tasks)
