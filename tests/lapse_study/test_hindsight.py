from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vinelang

EXAMPLES = Path(__file__).parents[2] / "examples"
FAIR = {"issued", "smoker", "age", "amount", "policy_year"}
AT_EXIT = ("days", "cause", "ended", "index_at_exit", "paid", "closed")
MODEL = "classify event ~ . using logistic"


def inputs(model):
    return set(model.card.sources)


def test_the_dot_leaves_out_roles_and_hindsight_and_says_why(study):
    model = study.run(MODEL)
    assert inputs(model) == FAIR
    text = " ".join(str(model).split())
    assert "days, cause, ended (a source of `end` or `event`)" in text
    assert "index_at_exit, paid, closed (constant among the policies in force" in text
    assert inputs(study.run("regress event ~ . using poisson")) == FAIR


@pytest.mark.parametrize("until", ["2016-12-31", "2020-06-30", "2025-01-01"])
@pytest.mark.parametrize("end", ["issued + days", "add_months(issued, round(days / 30.4))"])
def test_policies_in_force_may_end_on_the_day_of_the_extract(book, end, until):
    code = f'expose start=issued end={end} event=(cause == "lapse") until={until}\n{MODEL}'
    assert inputs(vinelang.run(code, t=book)) == FAIR


def test_a_late_exit_does_not_hide_the_day_of_the_extract(book):
    book = book.copy()
    book.loc[book.index[book["cause"] == "lapse"][0], "days"] += 5000
    code = f'expose start=issued end=issued + days event=(cause == "lapse") until=2019-12-31\n{MODEL}'
    assert inputs(vinelang.run(code, t=book)) == FAIR


def test_a_few_stray_values_do_not_hide_a_leak(book):
    book = book.copy()
    book.loc[book.index[book["closed"] == 0][:2], "index_at_exit"] = 1.5
    code = f'expose start=issued end=issued + days event=(cause == "lapse") until=2019-12-31\n{MODEL}'
    assert inputs(vinelang.run(code, t=book)) == FAIR


def test_a_duration_that_came_with_the_file(study):
    file = study["dated"].assign(exit_year=lambda t: t["ended"].dt.year.fillna(t["age"]))
    file = file.assign(matures=file["issued"] + pd.DateOffset(years=30))
    model = vinelang.run(f'expose start=issued end=ended event=(cause == "lapse") until=2019-12-31\n{MODEL}', t=file)
    assert inputs(model) == FAIR | {"matures"}
    assert "days, exit_year (in step with the time of exit)" in " ".join(str(model).split())


def test_columns_derived_before_expose(study):
    code = "derive months=days / 30 vintage=year(issued) on dated\nselect -days\n"
    code += f'expose start=issued end=ended event=(cause == "lapse") until=2019-12-31\n{MODEL}'
    assert inputs(study.run(code)) == FAIR | {"vintage"}


def test_columns_derived_after_expose(study):
    study.run(
        "derive a=days / 365 b=a + age c=years.paid short=exposure < 1 lost=event * 1 now=age + policy_year\n"
        "derive days=age * 2 calendar=year(period_start)\nselect -a, -paid"
    )
    assert inputs(study.run(MODEL)) == FAIR | {"now", "days", "calendar"}
    assert inputs(study.run("classify lost ~ . using logistic")) == FAIR | {"now", "days", "calendar"}


def test_joined_columns(study):
    study.run(
        "claims = select policy, claim, height on derive(claim=paid * 2, height=age + 0.5, on=book)\n"
        "join claims by=policy on years\njoin summarize(size=count(), by=cause, on=book) by=cause"
    )
    assert inputs(study.run(MODEL)) == FAIR | {"height"}


@pytest.mark.parametrize("name", AT_EXIT)
def test_they_are_refused_as_targets(name, refusal):
    for verb in ("classify", "regress", "experience"):
        assert f"`{name}` is known only at exit" in refusal(f"{verb} is_missing({name}) ~ age")


def test_one_may_be_named_and_is_then_pointed_out(study):
    assert "the result has hindsight: index_at_exit" in str(study.run("classify event ~ index_at_exit using logistic"))


def test_roles_survive_reshaping(study):
    whole = study.run("classify event ~ smoker using logistic on filter(age > 30, on=years)")
    cut = study.run(
        "filter age > 30\nderive date=period_end\njoin summarize(n=count(), by=smoker, on=book) by=smoker\n"
        "select smoker, event\nclassify event ~ . using logistic"
    )
    pd.testing.assert_frame_equal(cut.coefficients, whole.coefficients)
    assert np.array_equal(cut.training.cases.groups, whole.training.cases.groups)
    assert len(study.run("validate split=2016-01-01").predictions) < len(cut.training.cases.rows)


@pytest.mark.realdata
def test_the_examples_on_uslapseagent(real_data, cli, folder):
    file = real_data / "uslapseagent.csv.gz"
    script = (EXAMPLES / "lapse_study.vine").read_text()
    checks = "\nsave everything.importance to='terms.csv'\nsave comparison to='comparison.csv'".replace("'", '"')
    status, out, _ = cli(script.replace("folds=5", "folds=2") + checks, "--set", f"policies={file}")
    assert status == 0
    for name in ("DJIA", "duration", "termination.cause", "surrender", "death", "other", "allcause"):
        assert name not in set(pd.read_csv("terms.csv")["term"])
        assert name in out.partition("Left out as known only at exit")[2][:250]
    assert pd.read_csv("comparison.csv")["auc"].between(0.62, 0.68).all()
    table = pd.read_csv("experience.csv")
    assert table["actual"].sum() / table["exposure"].sum() == pytest.approx(0.05, abs=0.005)
    assert table["actual"].sum() == pytest.approx(table["expected"].sum())
    assert cli((EXAMPLES / "lapse_scoring.vine").read_text(), "--set", f"policies={file}")[0] == 0
    raw = pd.read_csv(file)
    assert pd.read_csv("scores.csv")["policy"].tolist() == list(raw.index[raw["termination.cause"] == "in-force"] + 1)
