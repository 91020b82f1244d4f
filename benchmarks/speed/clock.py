"""Timing inside a process of its own. It imports nothing of vinelang, so a peer's interpreter can run it."""

import json
import os
import sys
import time
from collections.abc import Callable

import numpy as np

_MOST_REPEATS, _ENOUGH_SECONDS = 7, 0.5


def time_in_folders(prepare: Callable[[], Callable], answer: Callable, folders: list[str]) -> None:
    """Print for each folder the least CPU seconds of the work that `prepare` gives, and then its answer.

    The first folder's work is done once beforehand, so that imports and compiling are not timed.
    """
    for position, folder in enumerate(folders):
        os.chdir(folder)
        work, times = prepare(), []
        if position == 0:
            work()
        while len(times) < _MOST_REPEATS and sum(times) < _ENOUGH_SECONDS:
            started = time.process_time()
            outcome = work()
            times.append(time.process_time() - started)
        found = answer(outcome)
        numbers = [] if found is None else np.ravel(found).astype(float).tolist()
        print(json.dumps([min(times), *numbers]), file=sys.__stdout__, flush=True)
