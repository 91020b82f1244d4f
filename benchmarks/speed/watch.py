"""Run a command, and print its seconds and its peak megabytes.

A child's peak starts at its parent's size, so the parent must be a process as small as this one.
"""

import resource
import subprocess
import sys
import time

started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print(time.perf_counter() - started, peak)
sys.exit(status)
