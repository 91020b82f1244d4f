import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

import vinelang
from vinelang.learning.classifiers import fit_classifier
from vinelang.learning.dataset import Dataset

MODEL = "m = classify event ~ smoker using logistic\n"


def rates_by_smoker(years):
    sums = years.groupby("smoker")[["event", "exposure"]].sum()
    return sums["event"] / sums["exposure"]


def test_folds_keep_a_policy_together_even_without_an_id(study):
    years = study.run(
        'expose start=issued end=ended event=(cause == "lapse") until=2019-12-31 on select(-policy, on=dated)'
    )
    held_out = study.run(f"{MODEL}validate folds=4").predictions
    assert held_out["fold"].nunique() == 4
    assert (held_out.groupby(years["policy_row"])["fold"].nunique() == 1).all()


@pytest.mark.parametrize("time", ["", "time=issued"])
def test_training_sees_only_the_periods_that_had_ended(study, time):
    years = study["years"]
    past = years["period_start"] + pd.DateOffset(years=1) <= "2016-01-01"
    future = years[~past]
    assert (future["issued"] < "2015-01-01").any() and (future["ended"] < "2016-01-01").any()
    result = study.run(f"{MODEL}validate split=2016-01-01 {time}")
    chances = future["smoker"].map(rates_by_smoker(years[past]))
    assert result.predictions["row"].tolist() == list(future.index + 1)
    assert np.allclose(result.predictions["probability"], chances)
    loss = log_loss(future["event"], chances, sample_weight=future["exposure"])
    ratio = future["event"].sum() / (chances @ future["exposure"])
    assert result.summary.loc["m", ["log_loss", "ae"]].tolist() == pytest.approx([loss, ratio])


def test_several_dates_walk_forward(study):
    years = study["years"]
    held_out = study.run(f"{MODEL}validate split=[2017-01-01, 2015-01-01]").predictions
    for fold, (first, last) in enumerate([("2015-01-01", "2017-01-01"), ("2017-01-01", "2030-01-01")], 1):
        tested = years[years["period_end"].between(first, last, inclusive="right")]
        rates = rates_by_smoker(years[years["period_end"] <= first])
        assert np.allclose(held_out.loc[held_out["fold"] == fold, "probability"], tested["smoker"].map(rates))


def test_any_table_splits_by_a_column(book, folder):
    code = 'classify closed ~ age using logistic\nv = validate split=2014 time=vintage\nplot v to="v.svg"\nv'
    result = vinelang.run(code, t=book.assign(vintage=book["issued"].dt.year))
    assert result.folds["rows"].tolist() == [(book["issued"] >= "2015-01-01").sum()]
    assert "Out of time" in str(result)


def test_an_assumption_and_a_poisson_model_stand_beside_a_classifier(study):
    years = study.run(
        "smoker = classify event ~ smoker using logistic\np = regress event ~ `smoker` using poisson\n"
        'derive assumed=if(`smoker` == "yes", 15%, 8%)'
    )
    summary = study.run("validate smoker, p, assumed folds=3").summary
    loss = log_loss(years["event"], years["assumed"], sample_weight=years["exposure"])
    assert summary.loc["assumed", "log_loss"] == pytest.approx(loss)
    assert summary.loc["p", "log_loss"] == pytest.approx(summary.loc["smoker", "log_loss"])


@pytest.mark.parametrize("name", ["bagging", "random_forest", "knn", "cart"])
def test_learners_are_not_fooled_by_a_policys_own_years(name):
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(150), 10)
    values, labels = rng.normal(size=(150, 3))[groups], rng.integers(2, size=150)[groups]

    def confidence(groups):
        model = fit_classifier(name, Dataset(values, (0, 0, 0), labels, 2, np.ones(1500), groups), seed=0)
        return model.probabilities(rng.normal(size=(300, 3)))[:, 1].std()

    assert confidence(groups) < confidence(None) / 2


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("validate split=2001-01-01", "no row to train on"),
        ("validate split=2031-01-01", "no row to test on"),
        ("validate split=2016", "cannot be compared"),
        ("validate time=issued", "needs a date"),
        ("validate split=2016-01-01 folds=3", "no random folds"),
        ("validate split=2016-01-01 time=ended", "known only at exit"),
        ("validate m, age", "no probability"),
        ("validate m, amuont", "did you mean `amount`"),
        ("validate m, classify(event ~ age, exposure=none)", "another exposure"),
        ("validate classify(closed ~ age, on=book) split=2016-01-01", "when each row ended"),
    ],
)
def test_mistakes(code, words, refusal):
    assert words in refusal(MODEL + code)
