import numpy as np
import pytest

from vinelang.learning.dataset import Dataset, Vocabulary


@pytest.fixture
def dataset():
    """Build a dataset from columns. Without `levels` all are numeric."""

    def build(columns, labels, levels=None, weights=None, classes=None):
        labels = np.asarray(labels).astype(int)
        weights = np.ones(len(labels)) if weights is None else np.asarray(weights, float)
        values = np.array(columns, float).reshape(len(columns), len(labels)).T
        return Dataset(values, levels or (0,) * len(columns), labels, classes or max(labels.max() + 1, 2), weights)

    return build


@pytest.fixture
def mixed(dataset):
    """Columns: a number and a level that tell the class, noise of each kind, a constant, and an empty one.

    Level 3 of the second column never occurs.
    """

    def draw(rows=400, classes=3, gaps=0.1, seed=0):
        random = np.random.default_rng(seed)
        labels = random.integers(classes, size=rows)
        telling = np.where(random.random(rows) < 0.7, labels, random.integers(3, size=rows))
        noise = [random.normal(size=rows), random.integers(5, size=rows)]
        columns = np.array([2 * labels + random.normal(size=rows), telling, *noise, np.ones(rows), labels * np.nan])
        columns[random.random(columns.shape) < gaps] = np.nan
        return dataset(columns, labels, (0, 4, 0, 5, 0, 0))

    return draw


@pytest.fixture
def vocabulary():
    def name(data):
        levels = tuple(tuple("abcdefgh"[:count]) for count in data.levels)
        return Vocabulary(tuple(f"x{place}" for place in range(len(levels))), levels, tuple("ABCD"[: data.classes]))

    return name
