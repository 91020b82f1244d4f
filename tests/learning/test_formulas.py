import formulaic
import numpy as np
import pandas as pd
import pytest

import vinelang
from vinelang.learning.linear_design import Design
from vinelang.learning.models.linear import Encoded


@pytest.fixture(scope="module")
def table():
    rng, n = np.random.default_rng(1), 500
    levels = {name: rng.choice(list("pqrs")[:count], n) for name, count in (("a", 2), ("b", 3), ("c", 4))}
    numbers = {"x": rng.normal(size=n), "z": rng.lognormal(size=n), "k": rng.integers(3, size=n)}
    return pd.DataFrame({"y": rng.normal(size=n), **levels, **numbers})


def encoded(right, table, form=Design.dense):
    training = vinelang.run(f"regress y ~ {right}", t=table).training
    return Encoded(training.terms, training.cases, form)


def random_formula(rng, depth):
    if depth == 0 or rng.random() < 0.2:
        return rng.choice(["a", "b", "c", "x", "z", "log(z)", "I(x^2)", "factor(k)"])
    left, right = random_formula(rng, depth - 1), random_formula(rng, depth - 1)
    form = rng.choice(
        ["({} + {})", "({}:{})", "({}*{})", "({} + {} - x)", "(({} + {} + a + b)^2)"], p=[0.4, 0.25, 0.2, 0.1, 0.05]
    )
    return form.format(left, right)


def test_random_formulas_span_what_formulaic_spans(table):
    rng, rank = np.random.default_rng(2), np.linalg.matrix_rank
    for _ in range(60):
        right = f"{random_formula(rng, 2)} + {random_formula(rng, 1)} + z{rng.choice(['', ' - 1'])}"
        theirs = formulaic.model_matrix(right.replace("^2", "**2").replace("factor", "C"), table).to_numpy(float)
        ours = encoded(right, table).matrix
        assert rank(ours) == rank(theirs) == rank(np.hstack([ours, theirs])), right


@pytest.mark.parametrize("right", ["a*b*x + c - 1", "spline(z, 3)*b + bins(x, 4) + one + one:x", "1"])
def test_the_dense_and_the_sparse_matrix_give_the_scores_that_are_looked_up(right, table):
    rng = np.random.default_rng(3)
    gappy = table.assign(one="p").apply(lambda column: column.mask(rng.random(len(table)) < 0.1))
    training = vinelang.run(f"classify (y > 0) ~ {right} using logistic", t=gappy.assign(y=table["y"])).training
    dense, sparse = (Encoded(training.terms, training.cases, form) for form in (Design.dense, Design.sparse))
    assert np.array_equal(dense.matrix, sparse.matrix.toarray())
    assert dense.products == pytest.approx(sparse.products)
    coefficients = rng.normal(size=(dense.matrix.shape[1], 2))
    scores = dense.design.scores(dense.encoder.values(training.cases.inputs), coefficients)
    assert scores == pytest.approx(dense.matrix @ coefficients)


def test_a_spline_spans_the_natural_cubics_on_its_knots(table):
    x = table["x"].to_numpy()
    knots = np.quantile(x, np.linspace(0, 1, 5))

    def truncated(at, knot):  # Hastie, Tibshirani and Friedman, equation 5.5
        return (np.maximum(at - knot, 0) ** 3 - np.maximum(at - knots[-1], 0) ** 3) / (knots[-1] - knot)

    def basis(at):
        return np.column_stack([at**0, at, *(truncated(at, each) - truncated(at, knots[-2]) for each in knots[:-2])])

    new = np.linspace(-8, 8, 33)
    ours = vinelang.run("m = regress y ~ spline(x, 4) on t\npredict m on new", t=table, new=pd.DataFrame({"x": new}))
    assert ours["prediction"].to_numpy() == pytest.approx(basis(new) @ np.linalg.lstsq(basis(x), table["y"])[0])


def test_columns_stay_together_under_their_names(table):
    design = encoded("b*x + bins(z, [1, 2])", table).design
    assert design.widths == [2, 1, 2, 2]
    assert design.names[1:4] + design.names[6:] == ["b[q]", "b[r]", "x", "b[q]:x", "b[r]:x"]
    assert design.names[4:6] == ["bins(z, [1, 2])[1 to under 2]", "bins(z, [1, 2])[2 and over]"]


def test_what_is_learned_is_replayed(table):
    code = 'let k = 5\nm = regress y ~ bins(x, k) + factor(k) + I(if(a in ["p"], max(z, 1), -z) / 2) on t\nlet k = 2'
    session = vinelang.Session(t=table, few=table.iloc[[9, 3]])
    session.run(code)
    assert session["m"].fit().encoder.variables[0].cuts == tuple(
        np.quantile(table["x"], [0.2, 0.4, 0.6, 0.8], method="higher")
    )
    whole = session.run("predict m on t")["prediction"]
    assert session.run("predict m on few")["prediction"].tolist() == pytest.approx(whole[[9, 3]].tolist())
    assert whole.to_numpy() == pytest.approx(table["y"] - session["m"].residuals.to_numpy())


def test_an_unseen_level_takes_the_mean_effect(table):
    outcome = vinelang.run("m = regress y ~ c on t\npredict m on new", t=table, new=pd.DataFrame({"c": ["new"]}))
    assert outcome["prediction"][0] == pytest.approx(table["y"].mean())


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ xx", "did you mean `x`"),
        ("y ~ bin(x, 3)", "did you mean `bins`"),
        ("y ~ bins(x)", "takes two values"),
        ("y ~ bins(x, 1)", "out of range"),
        ("y ~ bins(a, 3)", "needs numbers"),
        ("y ~ x^2", "I(x^2)"),
        ("y ~ x + 2", "no term"),
        ("y ~ x > 0", "I(age > 60)"),
        ("y ~ I(x - mean(x))", "from one row alone"),
        ("y ~ I(x + row_number())", "from one row alone"),
        ("y ~ x + I(3)", "the same on every row"),
        ("y ~ I(x + a)", "cannot combine"),
        ("y ~ I(xx + 1)", "no column or variable `xx`"),
        ("y ~ log(k)", "infinite"),
        ("y ~ x + y", "both sides"),
        ("a ~ x", "use `classify`"),
        ("y ~ -1", "no term and no intercept"),
        ("y ~ x - 1 using LTS", "always has an intercept"),
    ],
)
def test_mistakes(formula, message, table, fault):
    assert message in fault(f"regress {formula}", t=table)


def test_check_finds_mistakes_without_data(cli):
    status, _, errors = cli(
        'load "absent.csv"\nclassify y ~ bins(x, 0)\nclassify y ~ . using knn(tune(0, 5))', command="check"
    )
    assert status == 1
    assert "0 is out of range for `bins`" in errors
    assert "`k` cannot be 0" in errors
