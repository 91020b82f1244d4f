"""The peers in Python: `python -m benchmarks.speed.peers LIBRARY NAME FOLDER...`.

Each reads its files, untimed, and gives the work. The work starts from a frame, as ours does, and gives its
answer, or a function that computes the answer untimed. Settings are the library's own unless ours need others.
"""

import sys
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.speed.clock import time_in_folders

DAYS_PER_YEAR, WINDOW, SECTOR_CAP = 252, 200, 0.12


def dated() -> pd.DataFrame:
    return pd.read_csv("data.csv", index_col=0, parse_dates=True)


def extract() -> pd.DataFrame:
    return pd.read_csv("data.csv", dtype={"policy": str}, parse_dates=["issued", "ended"])


def sectors() -> pd.Series:
    return pd.read_csv("sectors.csv", index_col=0)["sector"]


def summed(name: str, work: Callable, *tables: pd.DataFrame) -> Callable:
    return lambda: partial(lambda table: table[name].sum(), work(*tables))


def pandas(name: str) -> Callable:
    if name.startswith("read"):
        return {
            "read_prices": summed("A1", dated),
            "read_extract": summed("premium", extract),
            "read_parquet": summed("A1", partial(pd.read_parquet, "data.parquet")),
            "read_excel": summed("premium", partial(pd.read_excel, "data.xlsx")),
        }[name]
    if name.startswith("to_"):
        table = pd.read_csv("data.csv") if name == "to_excel" else extract()
        return partial(getattr(table, name), "peer." + name[3:].replace("excel", "xlsx"), index=False)
    if name in ("filter", "derive", "join", "summarize"):
        t, regions = extract(), pd.read_csv("regions.csv")
        return {
            "filter": summed("premium", lambda: t[(t.age > 40) & (t.channel == "bank")]),
            "derive": summed("load", lambda: t.assign(load=np.log(t.cover) / t.premium)),
            "join": summed("rate", lambda: t.merge(regions, how="left", on="region", validate="many_to_one")),
            "summarize": summed("m", lambda: t.groupby(["region", "sex"]).premium.agg(m="mean", n="size")),
        }[name]
    t, groups = dated(), sectors()
    return {
        "log_returns": summed("A1", lambda: np.log(t).diff().iloc[1:]),
        "weekly_returns": summed("A1", lambda: t.resample("W-FRI").last().pct_change().iloc[1:]),
        "select": summed("A1", lambda: t.drop(columns=["A2", "A5"])),
        "transform": summed("A1", lambda: t / t.mean()),
        "aggregate": summed("S0", lambda: t.T.groupby(groups).mean().T),
        "covariance": t.cov,
        "ewma": lambda: t.ewm(halflife=250).cov().iloc[-t.shape[1] :],
    }[name]


def matplotlib(_name: str) -> Callable:
    from matplotlib.figure import Figure

    def line(values: pd.Series) -> None:
        figure = Figure(figsize=(9, 5.2), layout="constrained")
        figure.subplots().plot(values)
        figure.savefig("peer.png", dpi=150)

    return partial(line, dated()["A1"])


def statsmodels(_name: str) -> Callable:
    from statsmodels.api import OLS, add_constant

    def ols(t: pd.DataFrame) -> float:
        fit = OLS(t["A1"], add_constant(t.drop(columns="A1"))).fit()
        return fit.ssr + 0 * fit.pvalues.sum()

    return partial(ols, dated())


class Policies:
    """The policies, and their coding as numbers that the Python learners need."""

    def __init__(self, target: str = "lapse") -> None:
        self.table, self.test = pd.read_csv("data.csv"), pd.read_csv("test.csv")
        self.y = self.table.pop(target)
        self.test = self.test.drop(columns=target)

    def x(self, table: pd.DataFrame | None = None) -> np.ndarray:
        return pd.get_dummies(self.table if table is None else table, drop_first=True, dtype=float).to_numpy()

    def fitting(self, model) -> Callable:
        def fit() -> Callable:
            model.fit(self.x(), (self.y == "yes").to_numpy())
            return lambda: model.predict_proba(self.x(self.test))[:, 1]

        return fit

    def scoring(self, model) -> Callable:
        self.fitting(model)()
        return lambda: model.predict_proba(self.x())[:, 1].sum()


def sklearn(name: str) -> Callable:
    from sklearn import covariance

    if name not in ("ledoit_wolf", "mcd", "distances", "graphical_lasso_cv"):
        return sklearn_learner(name)
    t = dated()
    n, p = t.shape

    def mcd() -> float:
        kept = covariance.MinCovDet(support_fraction=((n + p + 1) // 2 + 0.5) / n, random_state=0).fit(t).raw_support_
        return np.linalg.slogdet(np.cov(t[kept].T))[1] / p

    def graphical_lasso_cv() -> None:
        covariance.GraphicalLassoCV().fit(t / t.std())

    return {
        "ledoit_wolf": lambda: covariance.LedoitWolf(store_precision=False).fit(t).covariance_,
        "mcd": mcd,
        "distances": lambda: np.sqrt(covariance.EmpiricalCovariance().fit(t).mahalanobis(t)).sum(),
        "graphical_lasso_cv": graphical_lasso_cv,
    }[name]


def sklearn_learner(name: str) -> Callable:
    from sklearn import ensemble, linear_model, metrics, model_selection, naive_bayes, neighbors
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    data = Policies("claims" if name == "poisson" else "lapse")
    logistic = make_pipeline(StandardScaler(), linear_model.LogisticRegression(C=np.inf, solver="newton-cholesky"))
    nearest = make_pipeline(StandardScaler(), neighbors.KNeighborsClassifier(17))
    models = {
        "logistic": logistic,
        "naive_bayes": naive_bayes.GaussianNB(),
        "bagging": ensemble.BaggingClassifier(random_state=0),
        "boosting": ensemble.AdaBoostClassifier(n_estimators=125, random_state=0),
        "random_forest": ensemble.RandomForestClassifier(25, random_state=0),
        "gradient_boosting": ensemble.HistGradientBoostingClassifier(random_state=0),
    }
    if name in models:
        return data.fitting(models[name])
    if name.endswith("_scores"):
        return data.scoring(next(model for key, model in models.items() if name.removesuffix("_scores") in key))

    def poisson() -> float:
        x = StandardScaler().fit_transform(data.x())
        rates = linear_model.PoissonRegressor(alpha=0, solver="newton-cholesky").fit(x, data.y).predict(x)
        return len(x) * metrics.mean_poisson_deviance(data.y, rates)

    def neighbours() -> None:
        x = data.x()
        nearest.fit(x, data.y).predict_proba(x)

    def tuned_neighbours() -> None:
        grid = {"kneighborsclassifier__n_neighbors": [5, 15, 25]}
        model_selection.GridSearchCV(nearest, grid, scoring="neg_log_loss").fit(data.x(), data.y == "yes")

    def validate() -> None:
        model_selection.cross_val_predict(logistic, data.x(), data.y == "yes", cv=10, method="predict_proba")

    return {each.__name__: each for each in (poisson, neighbours, tuned_neighbours, validate)}[name]


def aeon(name: str) -> Callable:
    from aeon.classification.sklearn import RotationForestClassifier

    model, data = RotationForestClassifier(n_estimators=3, random_state=0), Policies()
    return data.scoring(model) if name.endswith("_scores") else data.fitting(model)


def adelie(_name: str) -> Callable:
    import adelie

    data = Policies()
    sizes = [1] * data.table.select_dtypes("number").shape[1]
    sizes += list(data.table.select_dtypes(exclude="number").nunique() - 1)
    settings = {"groups": np.cumsum([0, *sizes[:-1]]), "n_threads": 1, "progress_bar": False}

    def cv_grpnet() -> Callable:
        x, outcome = data.x(), adelie.glm.binomial((data.y == "yes").to_numpy(float))
        centre, spread = x.mean(axis=0), x.std(axis=0)
        x = np.asfortranarray((x - centre) / spread)
        state = adelie.cv_grpnet(x, outcome, n_folds=10, seed=0, **settings).fit(x, outcome, **settings)
        return lambda: (data.x(data.test) - centre) / spread @ state.betas[-1].toarray().ravel()

    return cv_grpnet


def pypfopt(name: str) -> Callable:
    import cvxpy
    from pypfopt import EfficientCVaR, EfficientFrontier

    t, groups = dated(), sectors()

    def problem(rows: pd.DataFrame = t) -> EfficientFrontier:
        return EfficientFrontier(DAYS_PER_YEAR * rows.mean(), DAYS_PER_YEAR * rows.cov())

    def capped() -> dict:
        limited = problem()
        limited.add_sector_constraints(groups.to_dict(), {}, dict.fromkeys(groups, SECTOR_CAP))
        return limited.min_volatility()

    def turnover() -> dict:
        limited = problem()
        limited.add_constraint(lambda weights: cvxpy.norm1(weights - (np.arange(t.shape[1]) < 3) / 3) <= 1)
        return limited.min_volatility()

    def frontier() -> None:
        least, reused = problem(), problem()
        least.min_volatility()
        for target in np.linspace(least.portfolio_performance()[0], least.expected_returns.max(), 30, endpoint=False):
            reused.efficient_return(float(target))

    def backtest() -> list:
        windows = ((t.iloc[row - WINDOW : row], t.iloc[row]) for row in range(WINDOW, len(t)))
        return [earned @ list(problem(window).min_volatility().values()) for window, earned in windows]

    solve = {
        "minvar": lambda: problem().min_volatility(),
        "capped": capped,
        "max_sharpe": lambda: problem().max_sharpe(0.0),
        "max_return": lambda: problem().efficient_risk(0.2),
        "min_cvar": lambda: EfficientCVaR(t.mean(), t).min_cvar(),
        "turnover": turnover,
    }
    return {"frontier": frontier, "backtest": backtest}.get(name) or (lambda: list(solve[name]().values()))


def skfolio(name: str) -> Callable:
    from skfolio import RiskMeasure
    from skfolio.model_selection import WalkForward, cross_val_predict
    from skfolio.moments import EWCovariance
    from skfolio.optimization import MeanRisk, ObjectiveFunction, RiskBudgeting

    t, groups = dated(), sectors()
    if name == "ewma":
        return lambda: EWCovariance(half_life=250, min_observations=1).fit(t).covariance_
    if name == "backtest":
        return lambda: cross_val_predict(MeanRisk(), t, cv=WalkForward(test_size=1, train_size=WINDOW)).returns
    model = {
        "minvar": MeanRisk(),
        "capped": MeanRisk(groups=[groups], linear_constraints=[f"{each} <= {SECTOR_CAP}" for each in set(groups)]),
        "max_sharpe": MeanRisk(ObjectiveFunction.MAXIMIZE_RATIO),
        "max_return": MeanRisk(ObjectiveFunction.MAXIMIZE_RETURN, max_standard_deviation=0.2 / DAYS_PER_YEAR**0.5),
        "min_cvar": MeanRisk(risk_measure=RiskMeasure.CVAR),
        "risk_parity": RiskBudgeting(),
        "frontier": MeanRisk(efficient_frontier_size=30),
    }[name]
    return lambda: model.fit(t).weights_


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    library, peer, *folders = sys.argv[1:]
    sys.stdout = sys.stderr  # some peers print
    time_in_folders(partial(globals()[library], peer), lambda found: found() if callable(found) else found, folders)
