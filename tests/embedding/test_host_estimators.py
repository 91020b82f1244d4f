"""A host's scikit-learn estimators in `using`, against the same estimators called directly."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.covariance import OAS, EmpiricalCovariance, MinCovDet
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import vinelang


@pytest.fixture(scope="module")
def returns(prices):
    return prices.pct_change().dropna().iloc[:160]


@pytest.fixture(scope="module")
def policies():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"age": rng.normal(50, 9, 300), "noise": rng.normal(size=300)})
    frame["channel"] = rng.choice(["agent", "bank", "web"], 300)
    odds = np.exp((50 - frame.age) / 6 + (frame.channel == "web") - 1)
    return frame.assign(lapse=np.where(rng.random(300) < odds / (1 + odds), "yes", "no"))


def test_a_covariance_estimator_serves_every_using(returns):
    session, direct = vinelang.Session(returns=returns, mine=OAS()), OAS().fit(returns)
    session.run("returns given=simple")
    np.testing.assert_allclose(session.run("covariance mine").covariance, direct.covariance_)
    free = np.linalg.solve(direct.covariance_, np.ones(5))
    weights = session.run("portfolio minvar min_weight=-5 max_weight=5 using mine").weights
    np.testing.assert_allclose(weights[returns.columns], free / free.sum(), atol=1e-7)
    assert "covariance mine" in str(session.run("network rho=0.1 using mine"))
    distances = session.run("outliers using mine")["distance"]
    np.testing.assert_allclose(distances**2, direct.mahalanobis(returns))


def test_a_backtest_refits_it_and_leaves_the_hosts_copy_unfitted(returns):
    mine = EmpiricalCovariance()
    script = "a = portfolio minvar using mine\nb = portfolio minvar using covariance(sample)\nbacktest a, b window=150"
    earned = vinelang.run(f"returns given=simple\n{script}", returns=returns, mine=mine).returns
    np.testing.assert_allclose(earned["a"], earned["b"], atol=1e-9)
    assert not hasattr(mine, "covariance_")


def test_an_open_random_state_takes_the_seed(policies, returns):
    def chances(seed):
        script = "predict classify(lapse ~ ., using=mine)"
        return vinelang.run(script, seed=seed, policies=policies, mine=ExtraTreesClassifier(3, max_depth=3)).probability

    assert chances(1).equals(chances(1))
    assert not chances(1).equals(chances(2))
    fit = vinelang.run("covariance mine", seed=4, returns=returns, mine=MinCovDet())
    np.testing.assert_allclose(fit.covariance, MinCovDet(random_state=4).fit(returns).covariance_)


def test_a_classifier_sees_numbers_and_gives_its_own_probabilities(policies):
    mine = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10))
    session = vinelang.Session(policies=policies, mine=mine)
    model = session.run("model = classify lapse ~ . using mine")
    inputs = pd.get_dummies(policies.drop(columns="lapse"))
    expected = mine.fit(inputs, policies.lapse).predict_proba(inputs)[:, 1]
    np.testing.assert_allclose(session.run("predict model").probability, expected, atol=1e-6)
    assert list(model.importance.index) == ["age", "channel", "noise"]
    assert "using mine" in str(model)
    assert session.run("validate model folds=3").summary.loc["model", "auc"] > 0.75


def test_gaps_are_filled_and_weights_reach_the_last_step(policies):
    gappy = policies.assign(age=policies.age.mask(policies.noise > 1), size=np.where(policies.lapse == "yes", 5, 1))
    mine = make_pipeline(StandardScaler(), LogisticRegression())
    chances = vinelang.run("predict classify(lapse ~ age, using=mine, weights=size)", t=gappy, mine=mine).probability
    rates = [np.average(each, weights=gappy["size"]) for each in (chances, gappy.lapse == "yes")]
    assert rates[0] == pytest.approx(rates[1], abs=1e-3)


class Indefinite(BaseEstimator):
    def fit(self, x):
        self.covariance_ = np.full((x.shape[1],) * 2, -0.9) + 1.9 * np.eye(x.shape[1])
        return self


@pytest.mark.parametrize(
    ("script", "mine", "cause"),
    [
        ("covariance mine", StandardScaler(), "learns no `covariance_`"),
        ("covariance mine", Indefinite(), "not positive definite"),
        ("covariance mine", MinCovDet(support_fraction=7), "MinCovDet failed"),
        ("covariance mine", OAS, "is a class"),
        ("covariance mine", LogisticRegression(), "a host's classifier does not fit here"),
        ("classify (KO > 0) ~ XOM using mine", OAS(), "does not fit here"),
        ("classify (KO > 0) ~ XOM using mine", LinearSVC(), "`predict_proba`"),
        ("classify (KO > 0) ~ XOM using mine", LinearRegression(), "neither probabilities"),
        ("classify (KO > 0) ~ XOM using mine weights=abs(AAPL)", KNeighborsClassifier(), "no `sample_weight`"),
        ('save classify((KO > 0) ~ XOM, using=mine) to="m.vmodel"', LogisticRegression(), "holds no code"),
    ],
)
def test_an_estimator_that_cannot_serve(fault, folder, returns, script, mine, cause):
    assert cause in fault(script, returns=returns, mine=mine)
    assert not list(folder.iterdir())
