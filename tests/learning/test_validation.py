from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import vinelang
from vinelang.learning.tuning import Rule, candidates_of, tune

EXAMPLES = Path(__file__).parents[2] / "examples"
TWO = "a = classify lapse ~ . using logistic\nb = classify lapse ~ . using c45\n"


def test_the_summary_follows_from_the_predictions(policies):
    checked = vinelang.run(TWO + "validate a, b folds=5 costs=4", t=policies)
    errors = {}
    for name, rows in checked.predictions.groupby("model"):
        actual, chance, summary = rows["actual"], rows["probability"], checked.summary.loc[name]
        errors[name] = ((chance > 0.5) != actual).groupby(rows["fold"]).mean()
        assert actual.tolist() == policies["lapse"].tolist()
        assert np.ptp(actual.groupby(rows["fold"]).sum()) <= 1
        assert (summary["error"], summary["error_sd"]) == pytest.approx((errors[name].mean(), errors[name].std()))
        assert summary["auc"] == pytest.approx(metrics.roc_auc_score(actual, chance))
        assert summary["log_loss"] == pytest.approx(metrics.log_loss(actual, chance))
        assert summary["brier"] == pytest.approx(metrics.brier_score_loss(actual, chance))
        assert summary["cost"] == pytest.approx(np.mean(np.where(actual, 4 * (chance <= 0.2), chance > 0.2)))
        assert summary["base_error"] == pytest.approx(actual.mean())
    rows = checked.predictions.query("model == 'a'")
    assert checked.summary["lift"]["a"] == pytest.approx(
        rows.nlargest(40, "probability")["actual"].mean() / actual.mean()
    )
    assert checked.summary["folds_won"].tolist() == [sum(errors["a"] < errors["b"]), sum(errors["b"] < errors["a"])]
    assert checked.calibration.groupby("model")["rows"].sum().tolist() == [400, 400]


def test_a_fold_is_scored_as_by_a_model_that_never_saw_it(policies):
    recipe = "classify lapse ~ bins(age, 4) + . using knn(tune(3, 9, 27)) screen=group_lasso folds=3"
    rows = vinelang.run(f"{recipe}\nvalidate folds=3", t=policies).predictions
    held = (rows["fold"] == 2).to_numpy()
    alone = vinelang.run(f"{recipe} on t\npredict on new", t=policies[~held], new=policies[held])
    assert alone["probability"].tolist() == rows["probability"][held].tolist()


def test_models_share_a_screen_only_if_it_is_the_same(policies):
    policies["heavy"] = 1 + 20 * (policies["region"] == "north")
    plain = "classify lapse ~ I(age > cut) + region + channel using {} screen=group_lasso({})"
    recipes = [
        f"let cut = 50\na = {plain.format('logistic', 0.03)}",
        f"b = {plain.format('naive_bayes', 0.03)}",
        f"c = {plain.format('logistic', 0.08)}",
        f"d = {plain.format('logistic', 0.03)} weights=heavy",
        f"let cut = 79\ne = {plain.format('logistic', 0.03)}",
    ]
    session = vinelang.Session(t=policies)
    together = session.run("\n".join([*recipes, "validate a, b, c, d, e folds=3"])).predictions
    for name, rows in together.groupby("model"):
        assert (
            rows["probability"].tolist() == session.run(f"validate {name} folds=3").predictions["probability"].tolist()
        )


def test_a_lasso_after_a_screen_accounts_for_every_term(policies):
    model = vinelang.run("classify lapse ~ . using group_lasso(0.08) screen=group_lasso(0.03)", t=policies)
    assert sorted([*model.selected, *model.dropped]) == ["age", "channel", "premium", "region"]


def said(code, table):
    return " ".join(str(vinelang.run(code, t=table)).split())


def test_the_summary_doubts_only_what_is_doubtful(policies):
    noise = np.random.default_rng(0).normal(size=len(policies))
    table = policies.assign(noise=noise, hindsight=3 * policies["lapse"] + noise)
    for terms, expected in (("age + region", []), ("hindsight", ["An AUC above 0.9"]), ("noise", ["No model's log"])):
        text = said(f"classify lapse ~ {terms} using logistic\nvalidate folds=3", table)
        assert [note for note in ("An AUC above 0.9", "No model's log", "no term in") if note in text] == expected


def test_a_lasso_that_keeps_no_term_is_named(policies):
    models = (
        "a = classify lapse ~ . using naive_bayes screen=group_lasso(1)\nb = classify lapse ~ . using group_lasso(1)\n"
        "c = classify lapse ~ . using logistic screen=group_lasso(0.01)\n"
    )
    text = said(models + "validate a, b, c folds=3", policies)
    assert "kept no term in 3 of 3 folds, where it leaves only the base rate to a, b. " in text
    assert ["is the base rate" in said(models + name, policies) for name in "abc"] == [True, True, False]


@pytest.mark.parametrize(
    ("outcome", "picture"), [("(age > 72)", "lift"), ("(age > 50)", "errors"), ("region", "errors")]
)
def test_the_default_picture_of_a_rare_event_is_the_lift(outcome, picture, policies):
    checked = vinelang.run(f"classify {outcome} ~ premium using logistic\nvalidate folds=2", t=policies)
    assert checked.pictures[0] == picture


def test_results_do_not_depend_on_jobs(policies, cli):
    policies.to_csv("t.csv", index=False)
    script = (
        'load "t.csv"\na = classify lapse ~ . folds=3\nb = classify lapse ~ . using bagging(3)\nvalidate a, b folds=3'
    )
    assert cli(script, "--jobs", "1")[:2] == (0, cli(script, "--jobs", "3")[1])


def test_groups_stay_in_one_fold():
    rng = np.random.default_rng(3)
    holders = pd.DataFrame({"policy": range(150), "x": rng.normal(size=150), "y": rng.integers(2, size=150)})
    years = holders.loc[holders.index.repeat(4)]
    apart = vinelang.run("classify y ~ . using knn(1)\nvalidate", t=years)
    assert apart.summary["auc"].iloc[0] > 0.9
    assert "by=policy" in str(apart)
    for code in ("classify y ~ . using knn(1)\nvalidate by=policy", "classify y ~ . using knn(1) id=policy\nvalidate"):
        together = vinelang.run(code, t=years)
        assert (together.predictions["fold"].groupby(years["policy"].to_numpy()).nunique() == 1).all()
        assert together.summary["auc"].iloc[0] < 0.65


def test_tuning_takes_the_simplest_within_the_band():
    labels = np.arange(40) % 2
    folds = np.arange(40) // 10
    # The best has a mean of 0.3, a deviation of 0.115 and a standard error of 0.058.
    losses = np.array([[0.5] * 4, [0.4] * 4, [0.35] * 4, [0.2, 0.4, 0.2, 0.4]])

    def held_out(training, testing):
        for right in np.exp(-losses[:, folds[testing][0]]):
            yield np.where(labels[testing, None] == [0, 1], right, 1 - right)

    candidates = candidates_of({"k": [1, 9, 3, 27]})
    splits = [(folds != fold, folds == fold) for fold in range(4)]
    chosen = [tune(candidates, held_out, labels, np.ones(40), splits, Rule(within=band)) for band in ("se", "sd")]
    assert [candidates[each.chosen]["k"] for each in chosen] == [3, 9]


def test_any_setting_can_be_tuned(policies):
    trees = vinelang.run("classify lapse ~ . using c45(tune(0.05, 0.25), tune(seq(2, 10, 4))) folds=3", t=policies)
    assert trees.tuning.shape[0] == 6
    assert trees.tuning.iloc[0][["confidence", "min_leaf"]].tolist() == [0.05, 10]
    bayes = vinelang.run("classify lapse ~ . using tan(tune(entropy, mdl)) loss=error folds=3", t=policies)
    assert bayes.tuning["score"].tolist() == ["mdl", "entropy"]
    assert "Chose score=" in str(bayes)


def test_the_event(policies):
    mostly = policies.assign(lapse=np.where(policies["lapse"], "No", "Yes"))
    assert "lapse = Yes" in str(vinelang.run("classify lapse ~ . using c45", t=mostly))
    assert "lapse = No" in str(vinelang.run("classify lapse ~ . using c45 event=No", t=mostly))
    named = vinelang.run("classify region ~ . using logistic event=south\npredict", t=policies)
    condition = vinelang.run('classify (region == "south") ~ . using logistic\npredict', t=policies)
    assert named["probability"].equals(condition["probability"])


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("classify lapse ~ . using knn(count(a.coefficients))\nvalidate", "look ahead"),
        ("classify lapse ~ I(age > 100 * a.importance[1]) using c45\nvalidate", "look ahead"),
        ("filter age > 30\nvalidate", "table has changed"),
        ("filter age > 30\npredict", "table has changed"),
        ("filter age > 30\nc = classify lapse ~ .\nvalidate a, c", "another table"),
        ("c = classify lapse ~ . event=0\nvalidate a, c", "another outcome"),
        ("regress age ~ .\nvalidate", "is a regression"),
        ("validate folds=500", "use fewer folds"),
        ("validate by=polcy", "no column `polcy`"),
        ("validate costs=[mised=3]", "did you mean `missed`"),
        ("classify premium ~ .", "use `regress`"),
        ("classify lapse ~ . event=2", "is never 2"),
        ("classify lapse ~ . weights=region", "weight is missing, negative or no number"),
        ("classify lapse ~ offset(age) using c45", "an offset needs"),
        ("filter lapse == 0\nclassify lapse ~ .", "holds only 0"),
        ("show a.rules", "no part `rules`"),
        ('show predict(a, on=derive(age="old"))', 'here it holds "old"'),
    ],
)
def test_refusals(code, message, policies, fault):
    assert message in fault(TWO + code, t=policies)


def test_on_rebuilds_the_recipes(policies):
    checked = vinelang.run(TWO + "validate a, b folds=2 on filter(age > 50)", t=policies)
    assert checked.folds["rows"].sum() == 2 * (policies["age"] > 50).sum()


def test_simulated_annuities():
    session = vinelang.Session()
    table, truth = session.run("t = simulate annuities"), session.run("t.truth")["probability"]
    assert table.shape == (20_000, 20)
    assert table[["product_group", "attained_age", "at_risk_group", "moneyness_group"]].nunique().tolist() == [
        5,
        20,
        8,
        9,
    ]
    lapsed = table["lapse"] == "Y"
    assert lapsed.mean() == pytest.approx(0.15, abs=0.015) == truth.mean()
    assert lapsed.groupby(table["cliff"]).mean().idxmax() == "in"
    assert lapsed.groupby(table["moneyness"]).mean().idxmin() == "in"


def test_the_thesis_example(cli, folder):
    settings = [f"--set={each}" for each in ("contracts=500", "folds=2", "trees=3", "forest_sizes=[1, 2]")]
    assert cli((EXAMPLES / "lapse_thesis.vine").read_text(), *settings)[0] == 0
    assert (pd.read_csv("table_4_5_1.csv")["auc"] > 0.7).sum() == 10
    assert len(list(folder.glob("figure_*.png"))) == 6


def test_the_scoring_example(cli, policies):
    policies.to_csv("policies.csv", index=False)
    policies.head(25).drop(columns="lapse").to_csv("next_month.csv", index=False)
    assert cli((EXAMPLES / "lapses.vine").read_text())[0] == 0
    assert pd.read_csv("scores.csv").shape == (25, 2)


@pytest.mark.realdata
def test_the_default_model_on_real_renewals(real_data):
    checked = vinelang.run("load file\nclassify lapse ~ .\nvalidate folds=5", file=real_data / "eudirectlapse.csv.gz")
    assert checked.summary["auc"].iloc[0] >= 0.61


@pytest.mark.realdata
def test_the_guards_on_real_files(real_data, fault):
    for name in ("ionosphere", "sonar", "glass", "vote", "german_credit"):
        model = vinelang.run("load file\nclassify class ~ . using logistic", file=real_data / "uci" / f"{name}.csv")
        assert "as ids" not in str(model)
    assert "`termination.cause` alone" in fault(
        "load file\nclassify surrender ~ .", file=real_data / "uslapseagent.csv.gz"
    )
