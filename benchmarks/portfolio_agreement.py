"""Whether portfolios have the same weights as those of skfolio and PyPortfolioOpt.

Needs the real data in the folder that VINELANG_DATA names. A peer that is not installed is skipped.
"""

import os
import sys
import warnings
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

import vinelang

WEEKS_PER_YEAR = 52
TOLERANCE = 1e-5
SECTOR_CAP = 0.25
# The peers' solvers are asked for full accuracy.
EXACT = {"tol_gap_abs": 1e-13, "tol_gap_rel": 1e-12, "tol_feas": 1e-11}

Problems = Iterator[tuple[str, np.ndarray]]


def ours(options: str, returns: pd.DataFrame, sectors: pd.Series) -> pd.Series:
    code = f"assets sectors\nreturns given=simple on data\nportfolio {options} using covariance(sample)"
    return vinelang.run(code, data=returns, sectors=sectors.reset_index(), even=dict.fromkeys(returns, 1)).weights


def skfolio_sector_caps(sectors: pd.Series) -> dict:
    groups = {asset: [sector.replace(" ", "")] for asset, sector in sectors.items()}
    caps = sorted({f"{group} <= {SECTOR_CAP}" for (group,) in groups.values()})
    return {"groups": groups, "linear_constraints": caps}


def skfolio_problems(returns: pd.DataFrame, sectors: pd.Series) -> Problems:
    from skfolio import RiskMeasure
    from skfolio.optimization import MeanRisk, ObjectiveFunction, RiskBudgeting

    def weights(model=MeanRisk, **settings) -> np.ndarray:
        return model(solver_params=EXACT, scale_objective=1e3, **settings).fit(returns).weights_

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


PEERS = {"skfolio": skfolio_problems, "pypfopt": pypfopt_problems}


def agrees(peer: str, returns: pd.DataFrame, sectors: pd.Series) -> bool:
    gaps = []
    for options, theirs in PEERS[peer](returns, sectors):
        weights = ours(options, returns, sectors)
        gaps.append(np.abs(weights.to_numpy() - theirs).max())
        print(f"  {peer:9}{options:44}{gaps[-1]:9.1e}{'  MISSED' * bool(gaps[-1] > TOLERANCE)}")
    return max(gaps) <= TOLERANCE


def main() -> int:
    peers = [peer for peer in PEERS if find_spec(peer)]
    for peer in PEERS.keys() - peers:
        print(f"{peer} is not installed, and is skipped: pip install skfolio PyPortfolioOpt")
    if not peers:
        return 0
    folder = Path(os.environ["VINELANG_DATA"])
    prices = pd.read_csv(folder / "thesis20_weekly.csv", index_col=0, parse_dates=True).drop(columns="SP500")
    returns = prices.pct_change().loc[:"2013-07-05"].iloc[-200:]
    sectors = pd.read_csv(folder / "thesis20_sectors.csv", index_col=0)["sector"]
    warnings.simplefilter("ignore")
    print(f"The largest difference in a weight, on 20 assets and 200 weeks; the target is {TOLERANCE:.0e}")
    passed = [agrees(peer, returns, sectors) for peer in peers]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
