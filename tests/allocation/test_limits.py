"""How limits are written, and what is said when they or other inputs are at fault."""

import re

import numpy as np
import pytest

import vinelang


@pytest.mark.parametrize(
    "script",
    [
        "portfolio limits=[30% >= AAA + BBB]",
        "portfolio limits=Energy <= 30%",
        "portfolio limits=[sum([AAA, BBB]) <= sum([10%, 20%])]",
        'portfolio limits=[(sector == "Energy") <= 30%]',
        "portfolio limits=[`Health Care` + Tech >= 70%]",
        'portfolio limits=[1 - "Health Care" - Tech <= 30%]',
        "portfolio limits=[-(AAA + BBB) / 2 >= -max(10%, 15%)]",
        "let cap = 15%\nlet oil = [AAA, BBB]\nportfolio limits=[oil <= 2 * cap]",
        "def capped(group, cap) {\nportfolio limits=[group <= cap]\n}\ncapped Energy, 30%",
        "portfolio limits=[each([Energy, Tech]) <= 30%]",
    ],
)
def test_one_limit_in_many_spellings(run, script):
    wanted = run("portfolio limits=[AAA + BBB <= 30%]").weights
    assert wanted.iloc[:2].sum() == pytest.approx(0.3)
    np.testing.assert_allclose(run(script).weights, wanted, atol=1e-10)


def test_a_recipe_keeps_the_values_that_its_limits_had(run):
    portfolio = run("let cap = 10%\np = portfolio limits=[AAA <= cap]\nlet cap = 90%\np")
    assert portfolio.weights["AAA"] == pytest.approx(0.1)
    assert "At their limits: AAA <= cap" in str(portfolio)


def test_two_assets_capped_at_40_percent(refusal, market):
    text = refusal("portfolio max_weight=40%", data=market[["AAA", "BBB"]])
    assert "`max_weight=40%` cannot hold" in text and "nearest value that works is 50%" in text
    text = refusal("portfolio limits=[AAA <= 40%, BBB <= 40%]", data=market[["AAA", "BBB"]])
    assert "`AAA <= 40%` and `BBB <= 40%` clash" in text and text.count("works is 60%") == 2


def test_only_the_limits_that_clash_are_named(refusal):
    text = refusal("portfolio max_weight=20% limits=[CCC <= 15%, Energy >= 50%, beta <= 1.5]")
    message = text.splitlines()[0]
    assert "`max_weight=20%` and `Energy >= 50%` clash" in message and "CCC" not in message
    assert "works is 25%" in text and "works is 40%" in text


@pytest.mark.parametrize(
    "template, value",
    [
        ("portfolio limits=[each(sector) <= {}]", "25%"),
        ("portfolio limits=[beta <= {}]", "0.2"),
        ("portfolio min_weight={}", "20%"),
        ("portfolio target={}", "200%"),
        ("portfolio min_cvar min_return={}", "200%"),
        ("portfolio max_return risk={}", "2%"),
        ("portfolio max_sharpe holdings=[AAA=1] max_weight=50% max_turnover={}", "10%"),
    ],
)
def test_the_nearest_value_does_work_and_is_nearest(run, refusal, template, value):
    text = refusal(template.format(value))
    nearest = re.search(rf"{re.escape(value)}`, the nearest value that works is (\S+)", text).group(1)
    assert run(template.format(nearest)).weights.sum() == pytest.approx(1)
    assert "nearest" in refusal(template.format(f"0.99 * {nearest} + 0.01 * {value}"))


def test_a_clash_comes_out_before_anything_is_written(refusal, folder):
    assert "cannot hold" in refusal('save data to="first.csv"\np = portfolio limits=[each(sector) <= 10%]')
    assert not list(folder.iterdir())


def test_an_asset_without_a_sector(run, refusal, market, sectors):
    data = market.rename(columns={"AAA": "BRK-B"})
    sectors = sectors.replace({"AAA": "BRK.B"})
    text = refusal("portfolio limits=[each(sector) <= 40%]", data=data, sectors=sectors)
    assert "BRK-B (BRK.B there)" in text and 'missing="Unknown"' in text
    script = 'assets sectors missing="Unknown"\nportfolio limits=[each(sector) <= 40%, Unknown <= 5%]'
    assert run(script, data, sectors=sectors).weights["BRK-B"] == pytest.approx(0.05)
    assert "no beta for BRK-B" in refusal(script.replace("Unknown <=", "beta <="), data=data, sectors=sectors)


def test_a_name_that_is_an_asset_and_a_group(run, refusal, market, sectors):
    values = {"data": market.rename(columns={"AAA": "Tech"}), "sectors": sectors.replace({"AAA": "Tech"})}
    assert "both an asset and a group" in refusal("portfolio limits=[Tech <= 5%]", **values)
    weights = run('portfolio limits=[`Tech` <= 5%, "Tech" >= 50%]', **values).weights
    assert [weights["Tech"], weights.iloc[5:].sum()] == pytest.approx([0.05, 0.5])


@pytest.mark.parametrize(
    "options, words",
    [
        ("limits=[AAA * BBB <= 1%]", "must be linear"),
        ("limits=[abs(AAA) <= 1%]", "must be linear"),
        ("limits=[AAA^2 <= 1%]", "must be linear"),
        ("limits=[AAA]", "is a comparison"),
        ("limits=[AAA=5%]", "is a comparison"),
        ("limits=[1 <= 2]", "names no asset"),
        ("limits=[AAA / 0 <= 1]", "divides by zero"),
        ("limits=caps", "let caps = limits("),
        ("limits=[each(sector) <= each(country)]", "only one `each`"),
        ("max_weight=5", "write `5%`"),
        ("fixed", "needs holdings"),
        ("equal target=5%", "cannot meet a target"),
    ],
)
def test_check_finds_these_without_data(options, words):
    with pytest.raises(vinelang.VineError, match=re.escape(words)):
        vinelang.Session().check(f'load "absent.csv"\nreturns\nportfolio {options}')


@pytest.mark.parametrize(
    "options, words",
    [
        ("limits=[Enrgy <= 5%]", "did you mean `Energy`"),
        ("limits=[each(sektor) <= 50%]", "did you mean `sector`"),
        ("limits=[sector <= 50%]", "each(sector)"),
        ("limits=[AAA <= 10]", "write `10%`"),
        ("holdings=[AAB=1]", "`AAA` for `AAB`"),
        ("holdings=[AAA=1, BBB=-1]", "add up to 0"),
        ("holdings=sectors expected=[AAA=5%, ZZZ=1%]", "lacks: ZZZ"),
        ("expected=[AAA=5%]", "no expected return for BBB"),
        ("holdings=data", "one column of numbers"),
        ("max_turnover=5%", "needs holdings"),
        ("target=equal limits=[AAA >= 99%]", "without `target=equal`, there is a solution"),
        ("relative=true", "needs a benchmark"),
        ("max_sharpe riskfree=90%", "beat the risk-free rate"),
        ("max_sharpe riskfree=90% min_weight=-1%", "beat the risk-free rate"),
        ("equal limits=[Tech <= 30%]", "break `Tech <= 30%`, at 37.5%"),
        ("risk_parity limits=[AAA <= 0]", "some of every asset"),
    ],
)
def test_faults_name_their_cause(refusal, options, words):
    assert words in refusal(f"p = portfolio {options}\nshow p.weights")


@pytest.mark.parametrize("objective", ["minvar", "min_cvar", "risk_parity", "max_sharpe using vine()"])
def test_no_portfolio_piles_into_a_stale_asset(refusal, market, objective):
    market.loc[market.index[:104], "CCC"] = 0.0
    assert "CCC (65%)" in refusal(f"p = portfolio {objective}\nshow p.weights")


def test_portfolios_take_only_returns(fault, market):
    assert "needs a table of returns" in fault("portfolio minvar", prices=(1 + market).cumprod())


def test_yearly_rates_need_dates(run, refusal, market):
    undated = market.reset_index(drop=True)
    np.testing.assert_allclose(run("portfolio max_sharpe", undated).weights, run("portfolio max_sharpe").weights)
    assert "needs dates" in refusal("portfolio max_return risk=10%", data=undated)
