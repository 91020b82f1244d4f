"""Each definition of the standard library runs its own example, and what a `def` can be given."""

import re
from pathlib import Path

import numpy as np
import pytest

import vinelang
from vinelang.runtime.documentation import documentation
from vinelang.runtime.modules import standard_modules
from vinelang.syntax import nodes
from vinelang.syntax.parser import parse

DEFINITIONS = {
    node.name: (module, node)
    for module, source in standard_modules().items()
    for node in parse(source).statements
    if isinstance(node, nodes.Def)
}
PRELUDE = 'load "prices.csv"\nassets "sectors.csv"\nreturns benchmark=SP500\n'


def rule_on(model):
    def holds(portfolio, session):
        location = session.run(model).location
        assert portfolio.weights @ location == pytest.approx(location.mean())
        assert portfolio.weights.to_dict() == session.run("portfolio minvar target=equal").weights.to_dict()

    return holds


def thesis_backtest(backtest, session):
    first = backtest.weights.query("portfolio == 'mcd' and date == date.min()").set_index("asset")["weight"]
    alone = session.run("portfolio target=equal using covariance(mcd, window=200, end=2009-12-31)").weights
    assert backtest.returns.shape[1] == 7
    assert first.to_dict() == pytest.approx(alone[first.index].to_dict())


def allocation_study(backtest, session):
    first = backtest.weights.query("date == date.min()").pivot(index="portfolio", columns="asset", values="weight")
    assert first["KO"].to_dict() == pytest.approx({"robust": 0.5, "classical": 0.5, "naive": 0.25})
    assert backtest.summary["sd"].drop("SP500").idxmax() == "naive"


def risk_review(safer, session):
    assert safer.orders["amount"].clip(lower=0).sum() == pytest.approx(20_000)
    assert safer.weights[["AAPL", "MSFT"]].sum() <= 0.7 + 1e-9
    assert (
        safer.model_volatility
        < session.run("portfolio fixed([AAPL=5, MSFT=3, KO=2]) using vine(window=156)").model_volatility
    )


def network_review(network, session):
    assert network.edges.equals(session.run("network rho=0.1 using vine(window=260)").edges)


def finds_the_cliff(model, session):
    odds = model.coefficients.set_index("term")["odds_ratio"]
    assert odds["cliff[in]"] > 1 > odds["cliff[before]"]


def lapse_study(model, session):
    assert "cliff" in set(model.selected)
    assert not {"lapse", "ended"} & {*model.selected, *model.dropped}


def ten_classifiers(validation, session):
    assert (validation.summary["auc"] > 0.6).sum() == 10


def estimator_study(study, session):
    assert study.summary["error"]["default"] < study.summary["error"]["classical"] / 5


def timing_study(study, session):
    assert (study.runs["seconds"] > 0).sum() == 8


def optimality_gaps(gaps, session):
    assert len(gaps) == 3 and -1e-12 < min(gaps) <= max(gaps) < 1


def vine_choices(found, session):
    assert np.mean(found["selected"]) == pytest.approx(0.81, abs=0.12)


def recovery_study(study, session):
    assert study.summary["auc"]["selection n=200"] > max(0.9, study.summary["auc"]["selection n=50"])


EXPECTED = {
    "dvine_rule": rule_on("vine D(order=GICS)"),
    "selected_rule": rule_on("vine selected refine=false"),
    "capm_rule": rule_on("covariance sample"),
    "mcd_rule": rule_on("covariance mcd"),
    "ogk_rule": rule_on("covariance ogk(scale=mad)"),
    "thesis_backtest": thesis_backtest,
    "allocation_study": allocation_study,
    "risk_review": risk_review,
    "network_review": network_review,
    "lapse_models": finds_the_cliff,
    "lapse_study": lapse_study,
    "thesis_logit": finds_the_cliff,
    "ten_classifiers": ten_classifiers,
    "estimator_study": estimator_study,
    "timing_study": timing_study,
    "optimality_gaps": optimality_gaps,
    "vine_choices": vine_choices,
    "recovery_study": recovery_study,
}


@pytest.mark.parametrize("name", DEFINITIONS)
def test_the_example_of_each_definition(desk, name):
    assert name in EXPECTED, "say in EXPECTED what this definition's example must give"
    module, node = DEFINITIONS[name]
    example = documentation(node).example
    assert example.splitlines()[-1].split()[0] == name
    session = vinelang.Session()
    EXPECTED[name](session.run(f"use {module}\n{PRELUDE}{example}"), session)


def test_each_definition_and_parameter_is_documented():
    page = (Path(__file__).parents[1] / "docs" / "stdlib.md").read_text("utf-8")
    for name, (_, node) in DEFINITIONS.items():
        assert list(documentation(node).parameters) == [each.name for each in node.parameters]
        assert re.search(rf"^\|[^|]*`{name}\b", page, re.M), name


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_help_shows_the_comments_directly_above(cli, line_end):
    script = """# Far above.

# Twice a number. Note: no more
# than that.
#   x: The number,
#     of any size.
# Example: twice 2
def twice(x) { return 2 * x }
let y = 1  # Beside a statement.
def bare() { return y }
help twice
help bare"""
    status, out, _ = cli(script.replace("\n", line_end))
    assert status == 0
    for text in ("Twice a number. Note: no more than that.", "The number, of any size.", "twice 2", "Defined at"):
        assert text in out
    assert "Far above" not in out and "Beside" not in out


@pytest.mark.parametrize(
    "script",
    [
        "let caps = limits(each(sector) <= 40%, AAPL >= 10%)\nportfolio limits=caps",
        "let caps = limits([each(sector) <= 40%])\nportfolio limits=[caps, AAPL >= 10%]",
        "def f(limits) { portfolio limits=limits }\nf [each(sector) <= 40%, AAPL >= 10%]",
        "def f(limits=[AAPL >= 10%]) { portfolio limits=[limits, each(sector) <= 40%] }\nf",
        "def f(caps) { portfolio limits=caps }\nf limits(each(sector) <= 40% and AAPL >= 10%)",
        "def f(limits) { portfolio limits=limits }\ndef g(limits) { f [limits, AAPL >= 10%] }\ng each(sector) <= 40%",
    ],
)
def test_kept_limits_act_as_written_ones(desk, script):
    session = vinelang.Session()
    written = session.run(PRELUDE + "covariance\nportfolio limits=[each(sector) <= 40%, AAPL >= 10%]").weights
    assert written[["KO", "AAPL"]].tolist() == pytest.approx([0.4, 0.1])
    assert session.run(script).weights.to_dict() == pytest.approx(written.to_dict())


@pytest.mark.parametrize(
    "script",
    [
        "let caps = limits(KO <= best.weights[KO])\nbacktest portfolio(limits=caps)",
        "use allocation\nallocation_study limits=[KO <= best.weights[KO]]",
    ],
)
def test_kept_limits_cannot_look_ahead(desk, fault, script):
    assert "ahead" in fault(f"{PRELUDE}covariance\nbest = portfolio\n{script}")


def test_a_fault_in_passed_limits_is_found_without_data():
    with pytest.raises(vinelang.VineError, match=r"(?s):3:26: .*must be linear"):
        vinelang.Session().check('use allocation\nload "absent.csv"\nallocation_study limits=[A * B <= 1%]')


def test_a_library_call_survives_columns_named_like_its_parameters(cli):
    status, out, err = cli("""use lapse
simulate annuities(600)
derive issued=2015-01-01 + row_number() ended=if(lapse == "Y", issued + 500, none) start=version amount=version
  cause=if(lapse == "Y", "lapse", if(duration > 9, "paid up", "paying")) basis=3%
lapse_study start=issued end=ended event=(cause == "lapse") until=2019-12-31 formula=event ~ cliff
  basis=basis amount=account_value split=2017-06-30""")
    assert status == 0, err
    text = " ".join(out.split())
    assert re.search(r"left out of `\.`: [^(]*cause[^(]*\(a source of", text)
    assert "account_value" in text and "2017-06-30" in text


def test_a_simulated_market_has_its_sectors_as_a_part():
    assert vinelang.run("market = simulate market(10, 20)\nmarket.assets")["sector"].value_counts().tolist() == [2] * 5


def test_a_comparison_picks_rows(desk, fault):
    session = vinelang.Session()
    session.run(PRELUDE + "p = portfolio fixed([AAPL=60%, KO=40%])")
    assert session.run("p.weights[p.weights > 0]").to_dict() == {"AAPL": 0.6, "KO": 0.4}
    assert list(session.run("c = covariance\nc.correlation[c.correlation.KO > 0.99]").index) == ["KO"]
    assert "cannot pick rows" in fault(PRELUDE + "p = portfolio equal\np.weights[AAPL > 0]")
    assert "does not fit" in fault("let x = [1, 2]\nx[1 > 0]")


def test_the_workflows_take_more_assets_than_periods():
    session = vinelang.Session()
    session.run("use allocation\nuse risk\nsimulate market(assets=40, periods=36)")
    assert session.run("allocation_study window=30").summary["failed"].max() == 0
    assert session.run("risk_review [ENE1=1] window=30").turnover == pytest.approx(0.2)
    assert len(session.run("network_review rho=0.3").edges) > 0
