"""Current values, recipes, names and scopes."""

import gc
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest

import vinelang
from vinelang.results.covariance import CovarianceSpec


@pytest.fixture
def session(prices):
    session = vinelang.Session(prices=prices)
    session.run("all = returns benchmark=SP500")
    return session


@pytest.fixture
def fits(monkeypatch):
    """The shape of each table that `covariance` was fitted to."""
    shapes, fit = [], CovarianceSpec.fit

    def counting(self, values, *rest):
        shapes.append(values.shape)
        return fit(self, values, *rest)

    monkeypatch.setattr(CovarianceSpec, "fit", counting)
    return shapes


def test_statements_move_current_values_and_calls_do_not(session):
    assert session.run("let two = select(KO, XOM)\nlet n = count(covariance().location)") == 4
    assert session.run("named = select KO, XOM\nlet n = count(covariance().location)") == 2
    assert session.run("all\nlet n = count(covariance().location)") == 4


def test_result_tables_never_become_current(session):
    session.run("summarize n=count()\noutliers using covariance\ncovariance().correlation")
    assert list(session.run("covariance").location.index) == ["AAPL", "MSFT", "KO", "XOM"]


def test_a_recipe_is_fitted_once_when_first_read(session, fits):
    session.run("fit = covariance\ncopy = fit\np = portfolio minvar")
    assert fits == []
    session.run("show fit.condition, copy.logdet, p.weights")
    assert len(fits) == 1


def test_a_recipe_captures_its_table_variables_and_attributes(session):
    session["first"] = pd.DataFrame({"asset": ["XOM", "KO", "MSFT", "AAPL"], "GICS Sector": list("abcd")})
    session["second"] = pd.DataFrame({"asset": ["KO", "XOM", "AAPL", "MSFT"], "sector": list("abcd")})
    fit = session.run(
        "assets first\nlet n = 50\nv = vine D(order=GICS) window=n\nlet n = 9\nassets second\nselect KO\nv"
    )
    tree = fit.edges.query("tree == 1")
    assert fit.rows == 50
    assert {frozenset(pair) for pair in zip(tree["first"], tree["second"], strict=True)} == {
        frozenset(pair) for pair in [("XOM", "KO"), ("KO", "MSFT"), ("MSFT", "AAPL")]
    }


def test_which_table_a_recipe_takes(session):
    session.run("fit = covariance\ntwo = select KO, XOM")
    with pytest.raises(vinelang.VineError, match=r"(?s)table has changed.*using.*on"):
        session.run("portfolio minvar")
    assert len(session.run("portfolio minvar using fit").weights) == 4
    rebuilt = session.run("portfolio minvar using fit on two").weights
    pd.testing.assert_series_equal(rebuilt, session.run("portfolio minvar using covariance(on=two)").weights)


def test_without_a_risk_model_a_portfolio_uses_the_default_vine(session):
    pd.testing.assert_series_equal(session.run("portfolio").weights, session.run("portfolio using vine()").weights)


def test_a_def_starts_with_the_callers_current_values_and_discards_its_own(session):
    session.run("def narrow(keep, rows=30) {\n  let inner = 1\n  select keep\n  covariance window=rows\n}")
    assert session.run("let c = narrow([KO, XOM]).covariance").shape == (2, 2)
    assert session.run("narrow KO rows=40").rows == 40
    assert session.run("let n = count(covariance().location)") == 4
    assert "inner" not in session


def test_a_def_sees_its_file_and_not_its_caller(fault):
    assert vinelang.run("def f() { return top * 2 }\nlet top = 4\nf") == 8
    assert "`local`" in fault("def f() { return local }\ndef g(local) { f }\ng 1")


def test_a_def_may_call_itself():
    assert vinelang.run("def fact(n) { return if(n <= 1, 1, n * fact(n - 1)) }\nfact 10") == 3628800


def test_for_opens_no_scope():
    assert vinelang.run("let total = 0\nfor i in seq(1, 4) { let total = total + i }\nlet r = [total, i]") == [10, 4]


def test_choices_and_assets_travel_through_lists_and_variables(session):
    script = "for s in [D, C, selected] { for e in [OLS] { fit = vine s estimator=e refine=false } }\nfit.correlation"
    np.testing.assert_allclose(session.run(script), session["all"].corr(), atol=1e-12)
    session.run("let pair = [KO, XOM]\nfor a in pair { let c = fit.correlation[a, AAPL] }")
    assert session["c"] == pytest.approx(session["all"].corr().loc["XOM", "AAPL"])


def test_a_bare_name_is_a_choice_then_a_variable_then_a_column(prices):
    session = vinelang.Session(prices=prices.set_axis(["D", "C", "T", "equal", "date2"], axis="columns"))
    session.run("returns\nequal = portfolio equal")
    assert session.run("vine D(order=[D, C, T, date2, equal])").matrix.shape == (5, 5)
    assert session.run("portfolio minvar target=equal").weights.sum() == pytest.approx(1)


def test_a_name_that_could_be_two_things_is_an_error(fault, prices):
    assert "both a variable and a column" in fault("let KO = 1\nfilter KO > 0", prices=prices)
    assert "both a variable and a choice" in fault("returns\nlet equal = 5%\nportfolio target=equal", prices=prices)
    assert len(vinelang.run("let KO = 1\nfilter `KO` > 0", prices=prices)) == len(prices)
    assert vinelang.run("returns\nlet KO = 30\ncovariance window=KO", prices=prices).rows == 30


def test_a_dotted_name_is_tried_whole_first():
    table = pd.DataFrame({"fit.rows": [1.0, 2.0, 4.0], "b": [3.0, 1.0, 2.0]})
    assert vinelang.run("fit = covariance\nlet x = [sum(fit.rows), fit.location.b]", table=table) == [7, 2]


def test_verbs_have_their_own_namespace(prices):
    logs = vinelang.run("returns = returns kind=log\nreturns", prices=prices)
    np.testing.assert_allclose(logs, np.log(prices).diff().iloc[1:])


def test_what_depends_on_a_fit_is_checked_when_reached(session):
    with pytest.raises(vinelang.VineError, match="out of range"):
        session.run("fit = covariance\nlet before = fit.rows\nvine estimator=LTS(fit.rows)\nlet after = 1")
    assert "before" in session
    assert "after" not in session


def test_a_script_may_load_what_it_saved(desk):
    (desk / "small.csv").write_text("stale\n1\n")
    loaded = vinelang.run('load "prices.csv"\nselect KO\nsave to="small.csv"\nload "small.csv"\nselect KO')
    assert list(loaded.columns) == ["KO"]


def test_use_reads_beside_the_script(folder, fault):
    (folder / "lib").mkdir()
    (folder / "lib" / "tools.vine").write_text("let factor = 3\ndef scaled(x) { return x * factor }")
    (folder / "lib" / "main.vine").write_text('use "tools.vine"\nlet factor = 100\nscaled 2')
    assert vinelang.run(folder / "lib" / "main.vine") == 6
    (folder / "loop.vine").write_text('use "loop.vine"')
    assert "circle" in fault('use "loop.vine"')


def test_the_standard_library(session):
    direct = session.run("portfolio minvar target=equal using vine(D)")
    pd.testing.assert_series_equal(session.run("use allocation\ndvine_rule").weights, direct.weights)


def test_seeds():
    first = vinelang.run("simulate market")
    assert first.equals(vinelang.run("simulate market"))
    assert not first.equals(vinelang.run("simulate market seed=1"))
    assert vinelang.run("simulate market seed=1").equals(vinelang.run("simulate market", seed=1))


def test_recipes_can_be_pickled(session):
    recipe = session.run("p = portfolio minvar using vine(D(order=[KO, XOM, AAPL, MSFT]))")
    pd.testing.assert_series_equal(pickle.loads(pickle.dumps(recipe)).weights, recipe.weights)


def test_a_model_written_inside_predict_is_not_trained_on_the_scored_table():
    session = vinelang.Session()
    session.run(
        "new = simulate annuities(200) seed=2\nsimulate annuities(500)\nm = classify lapse ~ moneyness using logistic"
    )
    inline = session.run("predict classify(lapse ~ moneyness, using=logistic) on new")
    pd.testing.assert_frame_equal(inline, session.run("predict m on new"))


def test_a_verb_in_another_file_runs_once_and_its_warning_names_the_call(folder):
    (folder / "house.vine").write_text("def book() { portfolio fixed([ENE1=60%, FIN1=30%]) }")
    session = vinelang.Session()
    session.run('use "house.vine"\nsimulate market(4, 60)\nb = book')
    [warning] = session.warnings
    assert warning.severity == "warning"
    assert "called at <script>:3:5" in str(warning)


@pytest.mark.parametrize("statement", ["m = classify lapse ~ bins(duration, k) using logistic", "regress duration ~ ."])
def test_a_session_lets_go_of_a_model_that_was_replaced(statement):
    session = vinelang.Session(k=3)
    session.run("simulate annuities(300)")
    first = weakref.ref(session.run(statement).training)
    session.run(statement)
    session.run(statement)
    gc.collect()
    assert first() is None


@pytest.mark.parametrize("later", ["\n", None], ids=["in the same script", "in a later run"])
def test_a_def_in_a_formula_sees_the_variables_as_they_were(later):
    session = vinelang.Session()
    written = (
        "other = simulate annuities(400) seed=2\nsimulate annuities(400)\nlet k = 3\ndef pieces() { return k }\n"
        "m = classify lapse ~ bins(duration, pieces()) using logistic"
    )
    for script in [written + later + "let k = 5"] if later else [written, "let k = 5"]:
        session.run(script)
    plain = "classify(lapse ~ bins(duration, 3), using=logistic)"
    rebuilt, expected = (session.run(f"validate {model} folds=2 on other").predictions for model in ("m", plain))
    assert rebuilt["probability"].tolist() == expected["probability"].tolist()
