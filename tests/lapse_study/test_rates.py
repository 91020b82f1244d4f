import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import vinelang

LEARNERS = ("logistic", "group_lasso folds=2", "naive_bayes", "tan", "cart", "c45", "knn", "bagging(3)", "boosting(5)")
LEARNERS += ("random_forest(3)", "rotation_forest(2)", "gradient_boosting(5)")


@pytest.mark.parametrize("offset", ["", "+ offset(log(exposure))"])
def test_poisson_matches_statsmodels(study, offset):
    years = study["years"].astype({"event": float})
    peer = smf.glm("event ~ smoker * age", years, family=sm.families.Poisson(), exposure=years["exposure"])
    peer = peer.fit(tol=1e-13)
    model = study.run(f"regress event ~ smoker * age {offset} using poisson")
    assert np.allclose(model.coefficients["estimate"], peer.params, rtol=1e-8)
    assert np.allclose(model.coefficients["std_error"], peer.bse, rtol=1e-6)
    assert np.allclose(model.coefficients[["ratio_low", "ratio_high"]], np.exp(peer.conf_int()), rtol=1e-6)
    assert (model.objective, model.scale**2) == pytest.approx((peer.deviance, peer.pearson_chi2 / peer.df_resid))
    rates = study.run("predict on select(smoker, age)")["prediction"]
    assert np.allclose(rates * years["exposure"], peer.fittedvalues)


def test_grouped_counts_and_a_segment_without_events():
    table = pd.DataFrame({"band": list("abc"), "claims": [30, 4, 0], "years": [1000, 2.5, 40]})
    session = vinelang.Session(t=table)
    model = session.run("regress claims ~ band using poisson exposure=years")
    assert "no event" in str(model) and model.coefficients["estimate"].abs().max() < 10
    found = session.run("experience claims ~ band exposure=years")
    assert np.allclose(found["high"], stats.chi2.ppf(0.975, 2 * table["claims"] + 2) / 2 / table["years"])
    assert np.allclose(found["low"], np.nan_to_num(stats.chi2.ppf(0.025, 2 * table["claims"])) / 2 / table["years"])
    session.run("m = regress claims ~ 1 + offset(log(years)) using poisson")
    for option in ("", "exposure=years"):
        assert session.run(f"experience claims ~ 1 using m {option}")["ae"].item() == pytest.approx(1)


def test_logistic_weighs_each_row_by_its_exposure(study):
    years = study["years"].astype({"event": float})
    peer = smf.glm("event ~ smoker + age", years, family=sm.families.Binomial(), var_weights=years["exposure"])
    peer = peer.fit(tol=1e-13)
    found = study.run("classify event ~ smoker + age using logistic").coefficients
    assert np.allclose(found[["estimate", "std_error"]], np.column_stack([peer.params, peer.bse]), rtol=1e-5)
    study.run("classify event ~ 1 using logistic exposure=none")
    assert study.run("predict")["probability"][0] == pytest.approx(years["event"].mean())


def test_an_event_counts_a_full_year_of_a_given_exposure():
    session = vinelang.Session(t=pd.DataFrame({"lapse": [1, 0, 0, 0, 0], "part": [0.1, 1, 0.5, 0.5, 0]}))
    session.run("m = classify lapse ~ . using logistic exposure=part")
    assert np.allclose(session.run("predict")["probability"], 1 / 3)
    assert session.run("experience lapse ~ 1 using m")["ae"].item() == pytest.approx(1)


@pytest.mark.parametrize("using", LEARNERS)
def test_a_model_expects_the_events_that_it_saw(study, using):
    study.run(f"m = classify event ~ . using {using}")
    assert study.run("experience event ~ 1 using m")["ae"].item() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("recipe", ["classify event ~ . using naive_bayes", "regress event ~ . using poisson"])
def test_a_saved_model_scores_the_policies_in_force(study, book, recipe, cli):
    study.run(f'm = {recipe}\nsave m to="m.vmodel"')
    expected = study.run("predict m on expose(start=issued, end=ended, at=2020-06-30, on=dated)")
    book.loc[book["closed"] == 0, ["policy", "issued", "smoker", "age", "amount"]].to_csv("now.csv", index=False)
    assert "expose start=... at=DATE" in cli('load "now.csv"\npredict load("m.vmodel")')[2]
    code = 'load "now.csv"\nexpose start=issued at=2020-06-30\ns = predict load("m.vmodel")\nshow s\nsave s to="s.csv"'
    assert "one year" in cli(code)[1]
    pd.testing.assert_frame_equal(pd.read_csv("s.csv"), expected)


def test_experience_by_count(study):
    sums = study["years"].groupby(["policy_year", "smoker"], as_index=False)[["event", "exposure"]].sum()
    found = study.run("experience event ~ policy_year + smoker level=90%")
    assert found[["policy_year", "smoker", "actual"]].to_numpy().tolist() == sums.iloc[:, :3].to_numpy().tolist()
    assert np.allclose(found["rate"], sums["event"] / sums["exposure"])
    assert np.allclose(found[["low", "high"]].T, proportion_confint(sums["event"], sums["exposure"], 0.1, "wilson"))


def test_experience_by_amount_against_an_assumption_table(study, folder):
    pd.DataFrame({"smoker": ["yes", "no"], "assumed": [0.2, 0.05]}).to_csv("basis.csv", index=False)
    years = study.run('join load("basis.csv") by=smoker')
    found = study.run("experience event ~ bins(age, [30, 100]) weights=amount expected=assumed")
    assert found["age"].tolist() == ["under 30", "30 to under 100"]
    young = years[years["age"] < 30]
    actual, expected = young["amount"] @ young["event"], young["amount"] @ (young["exposure"] * young["assumed"])
    assert found.loc[0, ["actual", "expected", "ae"]].tolist() == pytest.approx([actual, expected, actual / expected])


def test_intervals_by_amount_cover_the_truth():
    rng, n = np.random.default_rng(1), 200_000
    table = {"lapse": rng.random(n) < 0.1, "amount": rng.lognormal(0, 0.8, n), "trial": np.arange(n) % 500}
    found = vinelang.run("experience lapse ~ trial weights=amount expected=10%", t=pd.DataFrame(table))
    assert ((found["ae_low"] < 1) & (found["ae_high"] > 1)).mean() == pytest.approx(0.95, abs=0.025)


def test_gaps_make_a_segment_and_classes_may_be_words(cli):
    pd.DataFrame({"lapse": ["Yes", "No", "No", None], "region": ["a", "a", None, "b"]}).to_csv("t.csv", index=False)
    status, out, _ = cli('load "t.csv"\ne = experience lapse ~ region\nshow e\nsave e to="e.csv"\nplot e to="e.svg"')
    assert status == 0 and "Left out 1 row" in out
    assert pd.read_csv("e.csv")[["region", "rate"]].fillna("gap").to_numpy().tolist() == [["a", 0.5], ["gap", 0]]


def test_pictures(study, folder):
    study.run('e = experience event ~ policy_year + smoker expected=10%\nplot e to="a.svg"\nplot e kind=ae to="b.svg"')
    assert "expected" in (folder / "a.svg").read_text() and "actual over expected" in (folder / "b.svg").read_text()


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("experience event ~ .", "name the segments"),
        ("experience amount ~ smoker", "no count of events"),
        ("experience event ~ spline(age, 2)", "makes no segments"),
        ("experience event ~ smoker expected=5", "divide it by 100"),
        ("experience event ~ smoker expected=paid", "assumed rate is missing"),
        ("experience event ~ smoker using regress(event ~ age)", "predicts no rate"),
        ("experience event ~ smoker using classify(event ~ age) expected=1%", "remove one"),
        ('plot experience(event ~ smoker) kind=ae to="a.png"', "no picture `ae`"),
        ("m = classify event ~ age\nderive old=age > 50\nexperience event ~ old using m", "not in the model's"),
        ("experience event ~ smoker weights=amount * 1e200", "larger units"),
        ("classify event ~ smoker exposure=age", "at most one year"),
        ("regress event ~ smoker exposure=exposure", "using poisson"),
        ("regress I(-age) ~ smoker using poisson", "none negative"),
        ("regress event ~ smoker using poisson exposure=0 * age", "exposure is 0"),
    ],
)
def test_mistakes(code, words, refusal):
    assert words in refusal(code)
