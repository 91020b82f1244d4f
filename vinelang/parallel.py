"""The one parallel map, for backtest windows and any other independent tasks."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def parallel_map(work: Callable[[Task], Outcome], tasks: Sequence[Task], jobs: int) -> Iterator[Outcome]:
    """Yield `work(task)` in task order, so that neither results nor the first error depend on `jobs`.

    Threads suffice because the kernels release the GIL. An error or Ctrl-C drops the waiting tasks.
    """
    if jobs == 1 or len(tasks) < 2:
        yield from map(work, tasks)
        return
    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(work, tasks)
