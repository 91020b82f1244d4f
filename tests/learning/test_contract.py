"""What users bring, and what must happen whichever classifier they choose."""

import numpy as np
import pandas as pd
import pytest

import vinelang


def scores(method, policies, new, right="."):
    return vinelang.run(f"m = classify lapse ~ {right} using {method} on t\npredict m on new", t=policies, new=new)


def test_the_coding_of_the_target_changes_nothing(method, policies):
    outcomes = []
    for stays, goes in [(0, 1), ("No", "Yes"), ("N", "Y"), ("Inforce", "Lapsed"), ("stays", "gone"), (False, True)]:
        session = vinelang.Session(t=policies.assign(lapse=np.where(policies["lapse"], goes, stays)))
        assert f"event: lapse = {goes},".lower() in str(session.run(f"classify lapse ~ . using {method} on t")).lower()
        outcome = session.run("predict on t")
        assert (outcome["class"] == np.where(outcome["probability"] > 0.5, goes, stays)).all()
        outcomes.append(outcome["probability"])
    assert all(each.equals(outcomes[0]) for each in outcomes)
    assert outcomes[0].between(0, 1, inclusive="neither").all()
    assert outcomes[0][policies["lapse"] == 1].mean() > outcomes[0][policies["lapse"] == 0].mean() + 0.05


def test_an_unseen_level_counts_as_missing_and_is_reported(method, policies, cli):
    policies = policies.replace({"region": {"south": "arctic"}})  # the riskiest level becomes the baseline
    new = policies.head(30).drop(columns="lapse")
    unseen, empty, first = (new.assign(region=value) for value in ("moon", None, "arctic"))
    policies.to_csv("t.csv", index=False)
    pd.concat([unseen, empty, first, new.assign(age=np.nan)]).to_csv("new.csv", index=False)
    script = f'load "t.csv"\nclassify lapse ~ . using {method}\np = predict on load("new.csv")\nsave p to="p.csv"'
    status, _, errors = cli(script)
    assert status == 0
    unseen, empty, first, ageless = pd.read_csv("p.csv")["probability"].to_numpy().reshape(4, 30)
    assert unseen == pytest.approx(empty, abs=1e-12)
    assert unseen.mean() < first.mean() - 0.02
    assert np.isfinite(ageless).all()
    assert all(text in " ".join(errors.split()) for text in ("moon (30)", "age (30)", "region (30)"))


def test_gaps_in_training(method, policies):
    rows = np.arange(len(policies))
    gappy = policies.assign(age=policies["age"].mask(rows % 7 == 0), region=policies["region"].mask(rows % 5 == 0))
    gappy = gappy.assign(lapse=policies["lapse"].mask(rows < 3), blank=np.nan, fixed="same")
    assert scores(method, gappy, gappy)["probability"].between(0, 1).sum() == len(policies)


def test_an_absent_column_is_named(method, policies, fault):
    code = f"m = classify lapse ~ . using {method} on t\npredict m on new"
    assert "lacks `premium`" in fault(code, t=policies, new=policies.drop(columns="premium"))


def test_a_small_level_without_a_lapse(method, policies):
    policies.loc[:4, ["region", "lapse"]] = ["isle", 0]
    session = vinelang.Session(t=policies)
    model = session.run(f"classify lapse ~ . using {method} on t")
    assert "region[isle] (5 rows, all 0)" in " ".join(str(model).split())
    assert session.run("predict on t")["probability"].head(5).between(1e-4, 0.9).all()
    if hasattr(model, "coefficients"):
        assert model.coefficients["estimate"].abs().max() < 6


def test_ids_are_left_out_named_and_carried_along(method, policies):
    ordered = policies.sort_values("lapse", ignore_index=True)
    marked = ordered.assign(key=[f"K{row}" for row in ordered.index], serial=ordered.index + 1000)
    assert "Left out as ids: key, serial" in str(vinelang.run(f"classify lapse ~ . using {method}", t=marked))
    outcome = scores(method, marked, marked)
    assert outcome[["key", "serial"]].equals(marked[["key", "serial"]])
    assert outcome["probability"].equals(scores(method, ordered, ordered)["probability"])


def test_a_column_that_gives_the_outcome_away(method, policies, fault):
    lapsed = policies["lapse"] == 1
    nearly = lapsed ^ (policies.index % 100 == 0)
    for leak in (np.where(nearly, "closed", "open"), policies["premium"].where(lapsed), policies["age"] + 60 * lapsed):
        leaky = policies.assign(status=leak)
        assert "from `status` alone" in fault(f"classify lapse ~ . using {method}", t=leaky)
    assert scores(method, leaky, leaky, ". - status").equals(scores(method, policies, policies))
    assert (scores(method, leaky, leaky, ". + status")["class"] == leaky["lapse"]).mean() > 0.9


def test_random_labels_are_not_learned(method):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame({"day": rng.integers(31, size=900), "x": rng.normal(size=900), "y": rng.integers(2, size=900)})
    checked = vinelang.run(f"classify y ~ factor(day) + bins(x, 20) using {method}\nvalidate folds=3", t=noise)
    assert checked.summary["auc"].iloc[0] == pytest.approx(0.5, abs=0.06)


def test_markup_stays_text(method, policies, cli, folder):
    marked = policies.rename(columns={"region": "<b>$x^$"}).assign(lapse=np.where(policies["lapse"], "=1+1", "<i>"))
    marked.to_csv("t.csv", index=False)
    status, printed, _ = cli(
        f'load "t.csv"\nm = classify lapse ~ . using {method} event="=1+1"\nshow m\n'
        'plot m kind=importance to="m.svg"\nsave validate(m, folds=2).predictions to="p.csv"'
    )
    assert status == 0
    assert "lapse = =1+1" in printed
    assert "<b>" not in (folder / "m.svg").read_text()
    assert set(pd.read_csv("p.csv")["actual"]) == {"'=1+1", "<i>"}


def test_weights_move_the_probabilities_and_their_unit_does_not(method, policies):
    weighted = policies.assign(amount=1 + 3 * policies["lapse"])
    heavy = scores(f"{method} weights=amount", weighted, policies)["probability"]
    assert heavy.mean() > scores(method, policies, policies)["probability"].mean() + 0.1
    assert scores(f"{method} weights=1024 * amount", weighted, policies, ". - amount")["probability"].equals(heavy)


def test_three_classes(method, policies, fault):
    three = policies.assign(lapse=np.where(policies["age"] > 65, "death", np.where(policies["lapse"], "lapse", "none")))
    if method.startswith("group_lasso"):
        assert "takes two classes" in fault(f"classify lapse ~ . using {method}", t=three)
        return
    outcome = scores(f"{method} screen=group_lasso(0.02)", three, three)
    assert list(outcome.columns) == ["probability_death", "probability_lapse", "probability_none", "class"]
    assert outcome.iloc[:, :3].sum(axis="columns").to_numpy() == pytest.approx(1)
    assert (outcome["class"] == three["lapse"]).mean() > 0.7


def test_a_screen_that_keeps_nothing_leaves_the_base_rate(method, policies):
    session = vinelang.Session(t=policies)
    assert "Kept 0 terms" in str(session.run(f"classify lapse ~ . using {method} screen=group_lasso(10) on t"))
    assert session.run("predict on t")["probability"].to_numpy() == pytest.approx(policies["lapse"].mean(), abs=0.06)
