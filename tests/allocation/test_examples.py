"""The example scripts, every picture, and the jobs on real prices."""

from pathlib import Path

import pandas as pd
import pytest

import vinelang

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def files(folder, market, sectors):
    index = market.mean(axis=1) + 0.1 * market["AAA"].to_numpy()[::-1]
    (100 * (1 + market.assign(SP500=index)).cumprod()).to_csv("prices.csv")
    sectors.to_csv("sectors.csv", index=False)
    Path("holdings.csv").write_text("ticker,value\nHHH,50000\nAAA,30000\nDDD,20000\n")
    return folder


def example(name, **values):
    session = vinelang.Session(**values)
    session.run(EXAMPLES / f"{name}.vine")
    return session


def test_trades(files):
    example("trades", cap=0.4)
    orders = pd.read_csv("orders.csv", index_col=0)
    assert orders["amount"].sum() == pytest.approx(0, abs=1e-6)
    assert orders["amount"].clip(lower=0).sum() == pytest.approx(15_000)
    assert {"risk_today.png", "trades.png"} <= {path.name for path in files.iterdir()}


def test_sector_caps(files, market):
    start = market.index[110].to_pydatetime()
    backtest = example("sector_caps", benchmark="SP500", cap=0.2, sector_cap=0.4, window=100, start=start)["bt"]
    assert backtest.weights.query("date == @start")["weight"].max() == pytest.approx(0.2)
    assert {"wealth.png", "drawdown.png", "weights.png"} <= {path.name for path in files.iterdir()}


def test_index_tracking(files):
    backtest = example("index_tracking", window=60)["bt"]
    assert backtest.turnover["patient"].max() < 0.02 + 1e-7
    assert backtest.summary.loc["tracker", "tracking_error"] < 0.03


def test_crisis_risk(files, market):
    calm_end, crisis_end = market.index[[80, 159]].to_pydatetime()
    session = example("crisis_risk", calm_end=calm_end, crisis_end=crisis_end, weeks=75)
    assert session["hindsight"].model_volatility < session["during"].model_volatility
    assert (files / "crisis_frontier.png").exists()


@pytest.mark.parametrize(
    "plot",
    [
        "portfolio(minvar)",
        "frontier(points=4) kind=weights",
        "backtest(portfolio(min_weight=-1), window=150) kind=weights",
    ],
)
def test_names_stay_text_in_pictures(run, folder, market, plot):
    run(f'plot {plot} to="picture.svg"', market.rename(columns={"AAA": "$<b>$"}))
    assert "$&lt;b&gt;$" in (folder / "picture.svg").read_text()


def test_many_assets_are_drawn_by_sector(folder):
    vinelang.run('simulate market(40, 30)\nplot backtest(portfolio(equal), window=20) kind=weights to="weights.svg"')
    picture = (folder / "weights.svg").read_text()
    assert "Utilities" in picture and "UTI1" not in picture


@pytest.mark.realdata
def test_the_risk_limit_holds_through_2008(real_data):
    session = vinelang.Session(file=real_data / "edhec_monthly.csv")
    returns = session.run("load file\nreturns given=simple")
    portfolio = session.run("portfolio max_return risk=10% min_weight=-50% max_weight=2")
    assert returns.index[0].year < 2008 < returns.index[-1].year
    assert 0.0999 < (returns @ portfolio.weights).std() * 12**0.5 <= 0.1
    assert portfolio.model_volatility < 0.09


@pytest.mark.realdata
def test_the_whole_index_with_its_late_listings(real_data):
    session = vinelang.Session(prices=real_data / "sp500_505_weekly.csv.gz", sectors=real_data / "sp500_sectors.csv")
    backtest = session.run("""load prices
assets sectors missing="Unknown"
returns
p = portfolio max_weight=5% limits=[each(sector) <= 25%] using covariance(ledoit_wolf)
backtest p every=year cost=10bp start=1995-01-01""")
    traded = backtest.weights.groupby(backtest.weights["date"].dt.year).head(505).set_index("asset")
    sectors = pd.read_csv(real_data / "sp500_sectors.csv", index_col=0)["sector"]
    by_sector = traded.join(sectors).fillna({"sector": "Unknown"}).groupby(["date", "sector"])["weight"].sum()
    assert backtest.summary.loc["p", "failed"] == 0 and traded["date"].nunique() == 21
    assert traded["weight"].max() == pytest.approx(0.05) and by_sector.max() == pytest.approx(0.25)
