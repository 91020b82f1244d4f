import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from vinelang.learning import C45, TAN, RotationForest


@parametrize_with_checks([C45(), TAN(), RotationForest(trees=3)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture
def policies():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"age": random.normal(50, 9, 300), "channel": random.choice(["web", "bank", "agent"], 300)})
    return table, np.where(table["channel"] == "bank", "Lapsed", "Inforce")


@pytest.mark.parametrize("model", [C45(), TAN(), RotationForest(trees=3, random_state=0)])
@pytest.mark.parametrize("kind", ["str", "category", "object"])
def test_text_columns_are_categories_matched_by_name(model, kind, policies):
    table, outcome = policies
    model.fit(table.astype({"channel": kind}), outcome)
    fresh = pd.DataFrame({"age": 50.0, "channel": ["bank", "web", "post", None]}).astype({"channel": kind})
    assert list(model.predict(fresh)[:2]) == ["Lapsed", "Inforce"]
    np.testing.assert_allclose(*model.predict_proba(fresh)[2:])
    assert model.feature_importances_.argmax() == 1


def test_rules_use_the_frames_names(policies):
    assert list(C45().fit(*policies).rules_["rule"]) == ["channel = agent", "channel = bank", "channel = web"]
