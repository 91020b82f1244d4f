"""Portfolios and backtests against skfolio and PyPortfolioOpt: the same weights, and the CPU time on one thread.

Needs the real data in the folder that VINELANG_DATA names. A peer that is not installed is skipped.
"""

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import vinelang

WEEKS_PER_YEAR = 52
TOLERANCE = 1e-4
SECTOR_CAP = 0.25
# The peers' solvers are asked for full accuracy where weights are compared, and left as they come where timed.
EXACT = {"tol_gap_abs": 1e-13, "tol_gap_rel": 1e-12, "tol_feas": 1e-11}

Problems = Iterator[tuple[str, np.ndarray]]


class Race(NamedTuple):
    name: str
    returns: pd.DataFrame
    window: int
    sectors: pd.Series | None
    least_speed_up: float


def ours(code: str, returns: pd.DataFrame, sectors: pd.Series | None, **values):
    if sectors is not None:
        code, values = f"assets sectors\n{code}", values | {"sectors": sectors.reset_index()}
    return vinelang.run(
        f"returns given=simple on data\nmodel = covariance sample\n{code}", data=returns, jobs=1, **values
    )


def skfolio_sector_caps(sectors: pd.Series | None) -> dict:
    if sectors is None:
        return {}
    groups = {asset: [sector.replace(" ", "")] for asset, sector in sectors.items()}
    caps = sorted({f"{group} <= {SECTOR_CAP}" for (group,) in groups.values()})
    return {"groups": groups, "linear_constraints": caps}


def skfolio_problems(returns: pd.DataFrame, sectors: pd.Series) -> Problems:
    from skfolio import RiskMeasure
    from skfolio.optimization import MeanRisk, ObjectiveFunction, RiskBudgeting

    def weights(model=MeanRisk, **settings) -> np.ndarray:
        return model(solver_params=EXACT, **settings).fit(returns).weights_

    yield "minvar", weights()
    yield "minvar min_weight=-5% max_weight=15%", weights(min_weights=-0.05, max_weights=0.15)
    yield "minvar min_return=20%", weights(min_return=0.2 / WEEKS_PER_YEAR)
    yield "minvar limits=[each(sector) <= 25%]", weights(**skfolio_sector_caps(sectors))
    ratio, gain = ObjectiveFunction.MAXIMIZE_RATIO, ObjectiveFunction.MAXIMIZE_RETURN
    yield "max_sharpe riskfree=2%", weights(objective_function=ratio, risk_free_rate=0.02 / WEEKS_PER_YEAR)
    yield "max_sharpe max_weight=15%", weights(objective_function=ratio, max_weights=0.15)
    yield "max_return risk=14%", weights(objective_function=gain, max_standard_deviation=0.14 / WEEKS_PER_YEAR**0.5)
    yield "min_cvar(95%)", weights(risk_measure=RiskMeasure.CVAR)
    yield "risk_parity", weights(RiskBudgeting)
    yield "risk_parity max_weight=6%", weights(RiskBudgeting, max_weights=0.06)


def pypfopt_frontier(returns: pd.DataFrame, sectors: pd.Series | None = None, **settings):
    from pypfopt import EfficientFrontier

    frontier = EfficientFrontier(WEEKS_PER_YEAR * returns.mean(), WEEKS_PER_YEAR * returns.cov(), **settings)
    if sectors is not None:
        frontier.add_sector_constraints(sectors.to_dict(), {}, dict.fromkeys(sectors, SECTOR_CAP))
    return frontier


def pypfopt_problems(returns: pd.DataFrame, sectors: pd.Series) -> Problems:
    import cvxpy
    from pypfopt import EfficientCVaR

    exact = {"solver": "CLARABEL", "solver_options": EXACT}

    def frontier(sectors=None, **settings):
        return pypfopt_frontier(returns, sectors, **exact, **settings)

    patient = frontier()
    patient.add_constraint(lambda weights: cvxpy.norm1(weights - 1 / returns.shape[1]) <= 2 * 0.2)
    for options, weights in {
        "minvar": frontier().min_volatility(),
        "minvar min_weight=-5% max_weight=15%": frontier(weight_bounds=(-0.05, 0.15)).min_volatility(),
        "minvar min_return=20%": frontier().efficient_return(0.2),
        "minvar limits=[each(sector) <= 25%]": frontier(sectors).min_volatility(),
        "minvar holdings=even max_turnover=20%": patient.min_volatility(),
        "max_sharpe riskfree=2%": frontier().max_sharpe(0.02),
        "max_sharpe limits=[each(sector) <= 25%]": frontier(sectors).max_sharpe(0.0),
        "max_return risk=14%": frontier().efficient_risk(0.14),
        "min_cvar(95%)": EfficientCVaR(returns.mean(), returns, **exact).min_cvar(),
    }.items():
        yield options, np.array(list(weights.values()))


def skfolio_backtest(race: Race) -> np.ndarray:
    from skfolio.model_selection import WalkForward, cross_val_predict
    from skfolio.optimization import MeanRisk

    model = MeanRisk(**skfolio_sector_caps(race.sectors))
    return cross_val_predict(model, race.returns, cv=WalkForward(test_size=1, train_size=race.window)).returns


def pypfopt_backtest(race: Race) -> np.ndarray:
    earned = []
    for row in range(race.window, len(race.returns)):
        weights = pypfopt_frontier(race.returns.iloc[row - race.window : row], race.sectors).min_volatility()
        earned.append(race.returns.iloc[row].to_numpy() @ np.array(list(weights.values())))
    return np.array(earned)


def our_backtest(race: Race) -> np.ndarray:
    limits = "" if race.sectors is None else f"limits=[each(sector) <= {SECTOR_CAP}]"
    code = f"p = portfolio minvar {limits}\nbt = backtest p window={race.window}\nbt.summary\nbt.returns"
    return ours(code, race.returns, race.sectors)["p"].to_numpy()


PEERS = {"skfolio": (skfolio_problems, skfolio_backtest), "pypfopt": (pypfopt_problems, pypfopt_backtest)}


def agrees(peer: str, returns: pd.DataFrame, sectors: pd.Series) -> bool:
    gaps = []
    for options, theirs in PEERS[peer][0](returns, sectors):
        weights = ours(f"portfolio {options}", returns, sectors, even=dict.fromkeys(returns, 1)).weights
        gaps.append(np.abs(weights.to_numpy() - theirs).max())
        print(f"  {peer:9}{options:44}{gaps[-1]:9.1e}{'  MISSED' * bool(gaps[-1] > TOLERANCE)}")
    return max(gaps) <= TOLERANCE


def timed(backtest: Callable[[Race], np.ndarray], race: Race) -> tuple[float, np.ndarray]:
    backtest(race._replace(returns=race.returns.iloc[: race.window + 3]))  # imports
    start = time.process_time()
    earned = backtest(race)
    return time.process_time() - start, earned


def wins(race: Race, peers: list[str]) -> bool:
    seconds, earned = timed(our_backtest, race)
    print(f"{race.name}: {seconds:.3f} s")
    times = []
    for peer in peers:
        peer_seconds, peer_earned = timed(PEERS[peer][1], race)
        times.append(peer_seconds)
        print(f"  {peer:9}{peer_seconds:6.2f} s; weekly returns differ by {np.abs(earned - peer_earned).max():.0e}")
    speed_up = min(times) / seconds
    missed = speed_up < race.least_speed_up
    print(f"  {speed_up:.1f} times the faster peer; the target is {race.least_speed_up:g}{'  MISSED' * missed}")
    return not missed


def weekly_returns(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, index_col=0, parse_dates=True).pct_change().iloc[1:]


def main() -> int:
    peers = [peer for peer in PEERS if find_spec(peer)]
    for peer in PEERS.keys() - peers:
        print(f"{peer} is not installed, and is skipped: pip install skfolio PyPortfolioOpt")
    if not peers:
        return 0
    folder = Path(os.environ["VINELANG_DATA"])
    thesis = weekly_returns(folder / "thesis20_weekly.csv").drop(columns="SP500").loc[:"2013-07-05"]
    sectors = pd.read_csv(folder / "sp500_sectors.csv", index_col=0)["sector"]
    thesis_sectors = pd.read_csv(folder / "thesis20_sectors.csv", index_col=0)["sector"]
    index = weekly_returns(folder / "sp500_505_weekly.csv.gz").iloc[-520:].dropna(axis="columns")
    large = index[index.columns.intersection(sectors.index)[:200]]
    races = [
        Race("783 weeks, 20 assets", thesis.iloc[-983:], 200, None, 10),
        Race("260 weeks, 200 assets, sector limits", large, 260, sectors[large.columns], 3),
    ]
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        print(f"The largest difference in a weight, on 20 assets and 200 weeks; the target is {TOLERANCE:.0e}")
        passed = [agrees(peer, thesis.iloc[-200:], thesis_sectors) for peer in peers]
        passed += [wins(race, peers) for race in races]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
