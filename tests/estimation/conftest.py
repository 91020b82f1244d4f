import csv

import numpy as np
import pytest


@pytest.fixture
def robustbase(real_data):
    """Loads a classic data set, and the answers that a method of R's robustbase gives for it."""

    def load(dataset, method):
        with (real_data.parent / "reference" / "robustbase.csv").open() as file:
            reference = {
                row["quantity"]: np.array(row["value"].split(), dtype=float)
                for row in csv.DictReader(file)
                if (row["dataset"], row["method"]) == (dataset, method)
            }
        return np.loadtxt(real_data / "robust" / f"{dataset}.csv", delimiter=",", skiprows=1), reference

    return load
