"""The learners' fitting time against Weka's and aeon's, in CPU seconds on one thread, and C4.5 on a million rows.

python benchmarks/learners_speed.py DATA [--weka weka.jar] [--aeon PYTHON]

DATA holds eudirectlapse.csv.gz. PYTHON is an interpreter that has aeon. A missing peer is skipped.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from learners_data import read_dataset
from peers import least_seconds
from threadpoolctl import threadpool_limits

from vinelang.learning.classifiers import fit_classifier
from vinelang.learning.dataset import Dataset

TREES = 10
MOST_GIGABYTES = 2.0
# Learner -> least speed-up, Weka's builds (the later ones run compiled), Weka's class and options.
RACES = {
    "c45": (3, 5, "trees.J48"),
    "cart": (3, 1, "trees.SimpleCart"),
    "tan": (3, 5, "bayes.BayesNet -D -Q weka.classifiers.bayes.net.search.local.TAN"),
    "rotation_forest": (5, 2, f"meta.RotationForest -I {TREES}"),
}
AEON = f"""
import sys, time, numpy
from aeon.classification.sklearn import RotationForestClassifier
table = numpy.load(sys.argv[1])
start = time.process_time()
RotationForestClassifier(n_estimators={TREES}, random_state=0).fit(table[:, :-1], table[:, -1])
print(time.process_time() - start)
"""


def peer_seconds(*command: object) -> float:
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return float(subprocess.check_output(list(map(str, command)), env=one_thread).split()[-1])


def write_for_peers(dataset: Dataset, folder: Path) -> None:
    """Weka gets categories, and aeon, which takes only numbers, their indicators."""
    kinds = [f"{{{','.join(map(str, range(count)))}}}" if count else "numeric" for count in dataset.levels]
    lines = [f"@attribute x{place} {kind}" for place, kind in enumerate([*kinds, "{0,1}"])]
    header = "\n".join(["@relation lapses", *lines, "@data"])
    table = np.column_stack([dataset.values, dataset.labels])
    np.savetxt(folder / "lapses.arff", table, "%.15g", ",", header=header, comments="")
    indicators = pd.get_dummies(pd.DataFrame(dataset.values), columns=np.flatnonzero(dataset.levels).tolist())
    np.save(folder / "lapses.npy", np.column_stack([indicators.to_numpy(np.float64), dataset.labels]))


def speed_misses(lapses: Dataset, folder: Path, weka: Path, aeon: str) -> int:
    has_weka = weka.exists() and shutil.which("java")
    has_aeon = subprocess.run([aeon, "-c", "import aeon"], capture_output=True, check=False).returncode == 0
    for peer, found in (("Weka", has_weka), ("aeon", has_aeon)):
        if not found:
            print(f"{peer} is missing, and skipped")
    write_for_peers(lapses, folder)
    print(f"{'':24}{'peer, s':>9}{'ours, s':>9}{'speed-up':>10}{'target':>8}")
    misses = 0
    for name, (target, builds, options) in RACES.items():
        settings = {"trees": TREES} if name == "rotation_forest" else {}
        ours, peers = least_seconds(partial(fit_classifier, name, lapses, seed=0, **settings), 4), {}
        if has_weka:
            java = ("java", "-Xss64m", "-cp", weka, Path(__file__).with_name("learners_weka.java"))
            peers["Weka"] = peer_seconds(*java, folder / "lapses.arff", builds, *f"weka.classifiers.{options}".split())
        if has_aeon and name == "rotation_forest":
            peers["aeon"] = peer_seconds(aeon, "-c", AEON, folder / "lapses.npy")
        for peer, seconds in peers.items():
            misses += seconds / ours < target
            print(f"{f'{name}, {peer}':24}{seconds:9.3f}{ours:9.3f}{seconds / ours:10.1f}{target:8}", flush=True)
    return misses


def memory_misses(lapses: Dataset) -> int:
    """The rows are simulated: resampled policies, with noise on their numbers and a tenth of their outcomes redrawn."""
    random = np.random.default_rng(0)
    book = lapses.rows(random.integers(len(lapses.labels), size=1_000_000))
    for column in np.flatnonzero(np.array(book.levels) == 0):
        book.values[:, column] += random.normal(0, 0.1 * lapses.values[:, column].std(), len(book.labels))
    book.labels[::10] = random.permutation(book.labels[::10])
    # The kernels allocate nothing, so this sees all the memory.
    tracemalloc.start()
    start = time.process_time()
    fit_classifier("c45", book, seed=0)
    seconds, gigabytes = time.process_time() - start, tracemalloc.get_traced_memory()[1] / 1e9
    tracemalloc.stop()
    print(f"c45 on a million rows: {seconds:.1f} s, {gigabytes:.2f} GB beyond the table (target {MOST_GIGABYTES:g})")
    return gigabytes > MOST_GIGABYTES


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--weka", type=Path, default=Path("/usr/share/java/weka.jar"))
    parser.add_argument("--aeon", default=sys.executable)
    given = parser.parse_args()
    policies = read_dataset(given.data / "eudirectlapse.csv.gz", "lapse")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        missed = speed_misses(policies, Path(scratch), given.weka, given.aeon) + memory_misses(policies)
    print(f"{missed} missed")
    sys.exit(bool(missed))
