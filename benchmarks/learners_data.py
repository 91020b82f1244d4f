"""What the learners' benchmarks share: a CSV file as a dataset, and cross-validation on stratified folds."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from vinelang.estimation.arrays import Floats
from vinelang.learning.classifiers import fit_classifier
from vinelang.learning.dataset import Dataset


def read_dataset(path: Path, target: str) -> Dataset:
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    labels, classes = pd.factorize(table.pop(target), sort=True)
    levels = tuple(0 if pd.api.types.is_numeric_dtype(table[name]) else table[name].nunique() for name in table)
    for name, count in zip(table, levels, strict=True):
        if count:
            table[name] = table[name].astype("category").cat.codes.replace(-1, np.nan)
    return Dataset(table.to_numpy(np.float64), levels, labels, len(classes), np.ones(len(labels)))


def held_out_probabilities(name: str, dataset: Dataset, folds: int, seed: int, **settings: object) -> Floats:
    found = np.empty((len(dataset.labels), dataset.classes))
    for train, test in StratifiedKFold(folds, shuffle=True, random_state=seed).split(dataset.values, dataset.labels):
        model = fit_classifier(name, dataset.rows(train), seed=seed, **settings)
        found[test] = model.probabilities(dataset.values[test])
    return found
