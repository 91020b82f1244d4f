"""The learners' accuracy against Weka's, and the quality of their probabilities on lapses.

python benchmarks/learners_accuracy.py DATA

DATA holds eudirectlapse.csv.gz and uci/. Weka's figures stand beside it, in ../reference/weka_accuracy.csv.
"""

import argparse
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from learners_data import held_out_probabilities, read_dataset
from sklearn.metrics import log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from vinelang.learning.classifiers import LEARNERS

REPEATS, FOLDS = 10, 10
WORST_SHORTFALL = 1.5
WORST_LOG_LOSS = 1.02


def accuracy_misses(data: Path) -> int:
    weka = pd.read_csv(data.parent / "reference" / "weka_accuracy.csv").set_index(["model", "dataset"]).accuracy_pct
    datasets = {name: read_dataset(data / "uci" / f"{name}.csv", "class") for name in weka.index.unique("dataset")}
    print(f"Accuracy in percent, and less Weka's\n{'':16}" + "".join(f"{name:>15}" for name in [*datasets, "mean"]))
    gaps = []
    for model in weka.index.unique("model"):
        settings = {"trees": 10} if model == "rotation_forest" else {}
        ours = pd.Series(0.0, list(datasets))
        for name, dataset in datasets.items():
            for seed in range(REPEATS):
                guesses = held_out_probabilities(model, dataset, FOLDS, seed, **settings).argmax(axis=1)
                ours[name] += 100 * np.mean(guesses == dataset.labels) / REPEATS
        gaps.append(ours - weka[model][ours.index])
        pairs = [*zip(ours, gaps[-1], strict=True), (ours.mean(), gaps[-1].mean())]
        print(f"{model:16}" + "".join(f"{own:9.2f}{gap:+6.2f}" for own, gap in pairs), flush=True)
    print(f"Worst {np.min(gaps):+.2f} (target {-WORST_SHORTFALL}), mean {np.mean(gaps):+.2f} (target 0)")
    return int(np.sum(np.array(gaps) < -WORST_SHORTFALL) + (np.mean(gaps) < 0))


def probability_misses(data: Path) -> int:
    lapses = read_dataset(data / "eudirectlapse.csv.gz", "lapse")
    base = log_loss(lapses.labels, np.full(len(lapses.labels), lapses.labels.mean()))
    print(f"\nLapses: log loss over the base rate's {base:.4f} (target {WORST_LOG_LOSS}), and AUC")
    misses = 0
    for model in LEARNERS:
        found = held_out_probabilities(model, lapses, FOLDS, 0)[:, 1]
        ratio = log_loss(lapses.labels, found) / base
        misses += ratio > WORST_LOG_LOSS and model != "naive_bayes"
        print(f"{model:20}{ratio:8.3f}{roc_auc_score(lapses.labels, found):8.3f}", flush=True)
    return misses


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data.resolve()
    # One class of glass has nine rows.
    warnings.filterwarnings("ignore", "The least populated class")
    with threadpool_limits(1):
        missed = accuracy_misses(folder) + probability_misses(folder)
    print(f"{missed} missed")
    sys.exit(bool(missed))
