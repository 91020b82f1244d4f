from itertools import pairwise

import cvxpy
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, sparse, special
from sklearn.utils.estimator_checks import check_estimator

import vinelang
from vinelang.estimation.settings import LTS, MM, OLS
from vinelang.learning import GroupLassoLogistic
from vinelang.learning.group_lasso import Problem, Solver, fit_group_lasso
from vinelang.learning.likelihoods import Logistic, TwoClasses
from vinelang.learning.linear_regression import fit_regression
from vinelang.learning.newton import maximise
from vinelang.learning.tuning import stratified_splits

FORMULA = "lapse ~ region + channel + age + premium"


def problem_of(seed, n=300, sizes=(3, 1, 4, 1, 2)):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, sum(sizes))) + rng.normal(size=(n, 1))
    x[:, 8] = x[:, 3] + 0.01 * x[:, 8]
    offset = rng.normal(0, 0.3, n)
    labels = (rng.random(n) < special.expit(x[:, 0] - x[:, 3] + offset - 1)).astype(int)
    matrix = sparse.csr_array(np.column_stack([np.ones(n), 3 + x * rng.lognormal(size=sum(sizes))]))
    return Problem(matrix, np.cumsum([1, *sizes]), labels, rng.uniform(0.5, 2, n), offset)


def group_roots(problem):
    """For each group its columns, and the R for which |R b| is the standard deviation of its share of the scores."""
    for start, end in pairwise(problem.starts):
        covariance = np.cov(problem.matrix.toarray()[:, start:end].T, aweights=problem.weights, ddof=0)
        yield slice(start, end), np.linalg.cholesky(np.atleast_2d(covariance)).T


def violation(problem, level, coefficients):
    residuals = special.expit(problem.matrix @ coefficients + problem.offset) - problem.labels
    gradient = (residuals * problem.weights / problem.weights.sum()) @ problem.matrix
    means, worst = np.average(problem.matrix.toarray(), axis=0, weights=problem.weights), abs(gradient[0])
    for own, root in group_roots(problem):
        pull, point = np.linalg.solve(root.T, (gradient - means * gradient[0])[own]), root @ coefficients[own]
        price = level * np.sqrt(len(root))
        gap = (
            np.linalg.norm(pull + price * point / np.linalg.norm(point))
            if point.any()
            else np.linalg.norm(pull) - price
        )
        worst = max(worst, gap)
    return worst


@pytest.mark.parametrize(("seed", "n"), [(0, 300), (1, 300), (2, 25)])
def test_the_group_lasso_meets_its_optimality_conditions(seed, n):
    problem = problem_of(seed, n)
    fit = fit_group_lasso(problem, splits=stratified_splits(problem.labels, None, 3, 0))
    assert violation(problem, fit.level, fit.coefficients) < 1e-8
    assert max(violation(problem, level, each) for level, each in zip(fit.lambdas, fit.path, strict=True)) < 3e-5
    assert not fit.path[0, 1:].any()
    assert Solver(problem).path([0.999 * fit.lambdas[0]])[0, 1:].any()


def test_the_group_lasso_matches_cvxpy():
    problem, level = problem_of(3), 0.02
    b = cvxpy.Variable(problem.matrix.shape[1])
    scores = problem.matrix.toarray() @ b + problem.offset
    loss = (problem.weights / problem.weights.sum()) @ (cvxpy.logistic(scores) - cvxpy.multiply(problem.labels, scores))
    penalty = sum(np.sqrt(len(root)) * cvxpy.norm(root @ b[own]) for own, root in group_roots(problem))
    objective = loss + level * penalty
    least, theirs = cvxpy.Problem(cvxpy.Minimize(objective)).solve("CLARABEL"), b.value
    b.value = fit_group_lasso(problem, [level]).coefficients
    assert b.value == pytest.approx(theirs, abs=1e-3)
    assert objective.value <= least + 1e-9
    assert 0 < np.count_nonzero(b.value[1:]) < 11


def test_logistic_and_lambda_zero_match_statsmodels(policies):
    theirs = smf.logit(FORMULA, policies).fit(disp=False)
    ours = vinelang.run(f"classify {FORMULA} using logistic", t=policies).coefficients
    assert ours["term"].tolist()[1:] == [name.replace("T.", "") for name in theirs.params.index[1:]]
    for column, expected in (("estimate", theirs.params), ("std_error", theirs.bse), ("p_value", theirs.pvalues)):
        assert ours[column].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-5)
    assert ours[["odds_low", "odds_high"]].to_numpy() == pytest.approx(np.exp(theirs.conf_int().to_numpy()), rel=1e-5)
    lasso = vinelang.run(f"classify {FORMULA} using group_lasso(0)", t=policies).coefficients
    assert lasso["estimate"].to_numpy() == pytest.approx(theirs.params.to_numpy(), rel=1e-6)


@pytest.mark.parametrize("using", ["logistic", "group_lasso(0)"])
def test_weights_and_offsets_match_statsmodels(using, policies):
    weights, offset = policies["age"] / 10, np.log(policies["premium"])
    theirs = smf.glm(
        "lapse ~ region", policies, family=sm.families.Binomial(), var_weights=weights, offset=offset
    ).fit()
    ours = vinelang.run(
        f"classify lapse ~ region + offset(log(premium)) using {using} weights=age\npredict", t=policies
    )
    assert ours["probability"].to_numpy() == pytest.approx(theirs.fittedvalues.to_numpy(), abs=1e-7)


def test_importance_is_the_spread_of_each_terms_log_odds(policies):
    model = vinelang.run("classify lapse ~ channel + age using logistic", t=policies)
    _, bank, web, slope = model.coefficients["estimate"]
    spreads = np.array(
        [policies["channel"].map({"agent": 0, "bank": bank, "web": web}).std(), (slope * policies["age"]).std()]
    )
    assert model.importance[["channel", "age"]].to_numpy() == pytest.approx(spreads / spreads.sum())


def test_many_classes_match_statsmodels(policies):
    theirs = sm.MNLogit(policies["region"], sm.add_constant(policies[["age", "lapse"]])).fit(disp=False)
    ours = vinelang.run("classify region ~ age + lapse using logistic", t=policies).coefficients
    assert ours["estimate"].to_numpy() == pytest.approx(theirs.params.T.to_numpy().ravel(), abs=1e-6)
    assert ours["std_error"].to_numpy() == pytest.approx(theirs.bse.T.to_numpy().ravel(), rel=1e-5)


@pytest.mark.parametrize("using", ["logistic", "group_lasso(0.01)"])
def test_units_and_repeated_columns_change_no_probability(using, policies):
    odd = policies.assign(age=1e9 + policies["age"], premium=policies["premium"] * 1e-9, twin=policies["region"])
    plain, other = (vinelang.run(f"classify lapse ~ . using {using}\npredict", t=each) for each in (policies, odd))
    assert other["probability"].to_numpy() == pytest.approx(plain["probability"].to_numpy(), abs=1e-6)


@pytest.mark.parametrize("model", ["classify lapse ~ . using logistic", "regress lapse ~ . using poisson"])
@pytest.mark.parametrize("age", [99_999_999, 999_999_999])
def test_a_far_row_on_the_right_side_is_no_separation(model, age, policies):
    far = pd.concat([policies, policies.iloc[:1].assign(age=age, lapse=0)], ignore_index=True)
    plain, other = (vinelang.run(model, t=each).coefficients for each in (policies, far))
    assert other["estimate"].to_numpy() == pytest.approx(plain["estimate"], rel=1e-4)
    assert other["std_error"].to_numpy() == pytest.approx(plain["std_error"], rel=0.02)


def test_separation_is_what_a_linear_program_finds():
    found = []
    for seed in range(60):
        rng, classes = np.random.default_rng(seed), 2 + seed % 2
        x = np.column_stack([np.ones(30), rng.normal(size=(30, 2)), np.arange(30) < 5])
        labels = (x @ rng.normal(size=(4, classes)) + rng.gumbel(size=(30, classes))).argmax(axis=1)
        signs = np.eye(classes)[:, 1:]
        losses = np.array(
            [np.kron(sign - signs[own], row) for row, own in zip(x, labels, strict=True) for sign in signs]
        )
        found.append(optimize.linprog(losses.sum(axis=0), losses, np.zeros(len(losses)), bounds=(-1, 1)).fun < -1e-7)
        rest = np.ones(30), np.zeros(30)
        likelihood = TwoClasses(labels, *rest) if classes == 2 else Logistic(labels, classes, *rest)
        assert maximise(likelihood, x, x.T @ x).separated == found[-1]
    assert 10 < sum(found) < 50


def test_a_wide_offset_is_fitted_and_an_absurd_one_refused(policies, fault):
    means = vinelang.run("regress lapse ~ age + offset(premium / 20) using poisson\npredict", t=policies)["prediction"]
    assert (means - policies["lapse"]) @ policies[["age"]].assign(one=1).to_numpy() == pytest.approx([0, 0], abs=1e-6)
    assert "offset(log(x))" in fault("regress lapse ~ age + offset(premium) using poisson", t=policies)


@pytest.mark.parametrize(
    "model", ["classify {} using logistic", "classify {} using group_lasso(0)", "regress {} using poisson"]
)
def test_the_summary_gives_an_amounts_ratio_for_a_step_of_its_size(model, policies):
    policies["cover"] = 100 * policies["premium"] + 20_000 * policies["lapse"]
    fit = vinelang.run(model.format("lapse ~ cover + age"), t=policies)
    _, cover, age = fit.coefficients["estimate"]
    rows = {line.split("  ")[0]: line.split() for line in str(fit).splitlines()}
    assert {f"{1e4 * cover:.4g}", f"{np.exp(1e4 * cover):.4g}"} <= set(rows["cover per 10,000"])
    assert f"{np.exp(age):.4g}" in rows["age"]


@pytest.mark.parametrize(
    ("model", "ending"),
    [
        ("classify lapse ~ region * channel using logistic", "Reference levels: region[east], channel[agent]"),
        ("regress age ~ region + channel - 1", "Reference levels: channel[agent]"),
        ("classify lapse ~ region + bins(premium, 3) using group_lasso(0.03)", "Reference levels: region[east]"),
        ("classify region ~ age using logistic", "Reference class: east"),
    ],
)
def test_the_summary_names_the_references(model, ending, policies):
    assert str(vinelang.run(model, t=policies)).strip().endswith(ending)


@pytest.mark.parametrize("scale", [1, 1e9])
def test_poisson_matches_statsmodels_on_small_and_huge_counts(scale, policies):
    policies["count"] = np.random.default_rng(0).poisson(scale * np.exp(policies["age"] / 10 - 5))
    theirs = smf.glm("count ~ region + age", policies, family=sm.families.Poisson()).fit()
    ours = vinelang.run("regress count ~ region + age using poisson", t=policies).coefficients
    assert ours["estimate"].to_numpy() == pytest.approx(theirs.params.to_numpy(), abs=1e-7)
    assert ours["std_error"].to_numpy() == pytest.approx(theirs.bse.to_numpy(), rel=1e-4)


def test_least_squares_keeps_its_digits_on_nearly_equal_columns():
    rng = np.random.default_rng(0)
    for closeness in (3e-3, 1e-5):
        x = rng.normal(size=(200, 1)) + closeness * rng.normal(size=(200, 4))
        fit = fit_regression(x, x @ [1, 2, 3, 4], OLS(), list("abcd"), 0)
        assert fit.coefficients == pytest.approx([1, 2, 3, 4], abs=1e-9)


def test_least_squares_matches_statsmodels_and_leaves_out_gaps(policies):
    policies.loc[:9, "age"] = np.nan
    theirs = smf.ols("premium ~ region + age", policies).fit()
    ours = vinelang.run("regress premium ~ region + age", t=policies)
    expected = np.column_stack([theirs.params, theirs.bse, theirs.tvalues, theirs.pvalues, theirs.conf_int()])
    assert ours.coefficients.iloc[:, 1:].to_numpy() == pytest.approx(expected)
    assert (ours.scale**2, ours.objective) == pytest.approx((theirs.scale, theirs.ssr))
    assert ours.residuals.index[0] == 11
    assert "Left out 10 rows for gaps in age" in str(ours)


@pytest.mark.parametrize("using", ["LTS", "MM"])
def test_robust_regressions_flag_bad_leverage_points(using):
    rng = np.random.default_rng(5)
    x = np.append(rng.normal(8, 0.3, 20), rng.normal(size=80))
    y = np.where(np.arange(100) < 20, 0, 1 + 2 * x) + rng.uniform(-0.2, 0.2, 100)
    fit = vinelang.run(f"regress y ~ x using {using}", t=pd.DataFrame({"x": x, "y": y}))
    assert fit.coefficients["estimate"].to_numpy() == pytest.approx([1, 2], abs=0.05)
    assert fit.outliers.index.tolist() == list(range(1, 21))


@pytest.mark.parametrize("estimator", [LTS(), MM()])
def test_robust_standard_errors_match_the_spread_of_the_estimates(estimator):
    rng = np.random.default_rng(6)
    x = np.column_stack([np.ones(80), rng.normal(size=80)])
    fits = [fit_regression(x, rng.normal(size=80), estimator, ["1", "x"], 0) for _ in range(150)]
    stated = np.sqrt(np.mean([np.diag(fit.covariance) for fit in fits], axis=0))
    assert stated == pytest.approx(np.std([fit.coefficients for fit in fits], axis=0), rel=0.2)


def test_the_estimator_passes_the_checks_of_scikit_learn():
    outcomes = check_estimator(GroupLassoLogistic(cv=3), on_skip=None)
    assert sum(each["status"] == "passed" for each in outcomes) > 40


def test_the_estimator_agrees_with_the_language(policies):
    x = pd.get_dummies(policies.drop(columns="lapse"), drop_first=True).iloc[:, ::-1]
    fit = GroupLassoLogistic([name.split("_")[0] for name in x.columns]).fit(x, policies["lapse"])
    session = vinelang.Session(t=policies)
    assert set(fit.selected_) == set(session.run("classify lapse ~ . seed=0 on t").selected)
    assert fit.predict_proba(x)[:, 1] == pytest.approx(session.run("predict on t")["probability"].to_numpy(), abs=1e-6)
