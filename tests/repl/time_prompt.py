"""Time from starting `vinelang` to its prompt: `python tests/repl/time_prompt.py`."""

import os
import statistics
import sys
import time

import pexpect


def seconds_to_prompt():
    environment = {**os.environ, "TERM": "xterm", "VINELANG_HISTORY": ""}
    start = time.perf_counter()
    process = pexpect.spawn(sys.executable, ["-m", "vinelang"], env=environment)
    process.expect_exact("vine>")
    seconds = time.perf_counter() - start
    process.close(force=True)
    return seconds


if __name__ == "__main__":
    times = [seconds_to_prompt() for _ in range(15)]
    print(f"median {statistics.median(times):.2f} s, least {min(times):.2f} s, most {max(times):.2f} s")
