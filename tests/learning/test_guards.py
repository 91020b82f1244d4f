import numpy as np
import pytest

from vinelang.learning.inputs import Column
from vinelang.learning.models.guards import giveaways


@pytest.mark.parametrize(("rows", "shares"), [(5000, [0.5, 0.5]), (120_000, [0.99, 0.01]), (9000, [0.6, 0.3, 0.1])])
def test_the_sample_clears_no_column_that_barely_gives_the_class_away(rows, shares):
    rng = np.random.default_rng(0)
    labels = rng.choice(len(shares), rows, p=shares)

    def told(error):
        return np.where(rng.random(rows) < error, (labels + 1) % len(shares), labels)

    columns = {
        "threshold": Column(told(0.015) + rng.random(rows)),
        "levels": Column(told(0.01) * 10 + rng.integers(10, size=rows), list(range(30))),
        "gap": Column(np.where(told(0.015) == 1, np.nan, told(0.0))),
        "strong": Column(told(0.06) + rng.random(rows)),
        "noise": Column(rng.random(rows)),
    }
    assert giveaways(columns, labels) == ["threshold", "levels", "gap"]
