import numpy as np
import pandas as pd
import pytest

METHODS = {
    "logistic": "logistic",
    "group_lasso": "group_lasso folds=3",
    "naive_bayes": "naive_bayes",
    "tan": "tan",
    "cart": "cart",
    "c45": "c45",
    "knn": "knn",
    "bagging": "bagging(5)",
    "boosting": "boosting(10)",
    "random_forest": "random_forest(10)",
    "rotation_forest": "rotation_forest(3)",
    "gradient_boosting": "gradient_boosting(10)",
}


@pytest.fixture(params=METHODS)
def method(request):
    """Every classifier, kept small, as the text after `using`."""
    return METHODS[request.param]


@pytest.fixture
def policies():
    rng, n = np.random.default_rng(7), 400
    frame = pd.DataFrame(
        {
            "age": rng.integers(25, 80, n),
            "premium": rng.lognormal(6, 0.5, n),
            "region": rng.choice(["east", "north", "south", "west"], n),
            "channel": rng.choice(["agent", "bank", "web"], n),
        }
    )
    log_odds = -2.2 + 0.05 * (50 - frame["age"]) + 2 * (frame["region"] == "south") + (frame["channel"] == "web")
    return frame.assign(lapse=(rng.random(n) < 1 / (1 + np.exp(-log_odds))).astype(int))
