"""What is timed: a script for each verb and method, its input, its peers, and how its answer is judged."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from benchmarks.speed import answers, losses
from benchmarks.speed.answers import chances, column, part
from benchmarks.speed.inputs import COUNT, EXTRACT, LONG, POLICIES, PRICES, WIDE, WORKBOOK, Input

OURS, WRAPPER = 2.0, 1 / 1.1  # the least speed-up of what we wrote, and of a verb that wraps a library


@dataclass(frozen=True)
class Case:
    """A peer is "runner:name", defined in `peers.py`, `peers.R` or `peers.java`. `before` runs untimed."""

    script: str
    input: Input
    peers: str = ""
    answer: Callable | None = None
    loss: Callable = losses.checksum
    _: KW_ONLY
    target: float = OURS
    before: str = ""
    patience: float = 80  # seconds for a peer's process

    @property
    def name(self) -> str:
        return "; ".join(f"{self.before}\n{self.script}".strip().splitlines())


def _wrapper(*arguments, **settings) -> Case:
    return Case(*arguments, **settings, target=WRAPPER)


def _unread(source: Input) -> Input:
    return Input(source.noun, source.write, "", source.sizes)


def _learner(method: str, peers: str, **settings) -> Case:
    return Case(f"classify lapse ~ . using {method}", POLICIES, peers, chances, losses.misranked, **settings)


def _scoring(method: str, peers: str, source: Input = POLICIES) -> Case:
    fitted = f"m = classify lapse ~ . using {method}\nassert max(m.importance) > 0"
    return Case("predict m", source, peers, column("probability"), before=fitted)


def _portfolio(objective: str, peers: str, loss: Callable) -> Case:
    return Case(f"portfolio {objective} using covariance(sample)", WIDE, peers, part("weights"), loss)


_THESIS = LONG.sized((100, 5), (200, 20), (2_000, 20))
_NARROW = WIDE.sized((100, 5), (750, 20), (750, 200))
_HISTORY = LONG.sized((220, 5), (600, 20), (4_200, 20))
_FEWER_POLICIES = POLICIES.sized((1_000,), (5_000,), (50_000,))
_SHEET = POLICIES.sized(*WORKBOOK.sizes)
_EXPOSED = 'data = expose start=issued end=ended event=(lapse == "yes") until=2024-12-31 id=policy'
_GLASSO = f"network rho={losses.RHO} diagonal=true"
_OPTIMISERS = "pypfopt:{0} skfolio:{0}".format

TABLES = [
    _wrapper('load "data.csv"', _unread(PRICES), "pandas:read_prices", column("A1")),
    _wrapper('load "data.csv"', _unread(EXTRACT), "pandas:read_extract", column("premium")),
    _wrapper('load "data.parquet"', _unread(PRICES), "pandas:read_parquet", column("A1")),
    _wrapper('load "data.xlsx"', WORKBOOK, "pandas:read_excel", column("premium")),
    Case('assets "sectors.csv"', WIDE),
    _wrapper("returns kind=log", PRICES, "pandas:log_returns", column("A1")),
    _wrapper("returns every=week", PRICES, "pandas:weekly_returns", column("A1")),
    _wrapper("select -A2, -A5", PRICES, "pandas:select", column("A1")),
    _wrapper('filter age > 40 and channel == "bank"', EXTRACT, "pandas:filter", column("premium")),
    _wrapper("derive load=log(cover) / premium", EXTRACT, "pandas:derive", column("load")),
    _wrapper("transform it / mean(it)", PRICES, "pandas:transform", column("A1")),
    _wrapper("join regions by=region", EXTRACT, "pandas:join", column("rate"), before='regions = load "regions.csv"'),
    _wrapper("summarize m=mean(premium) n=count() by=[region, sex]", EXTRACT, "pandas:summarize", column("m")),
    _wrapper("aggregate sector", WIDE, "pandas:aggregate", column("S0")),
    Case(_EXPOSED.removeprefix("data = "), EXTRACT),
    Case("experience event ~ policy_year + channel expected=5%", EXTRACT, before=_EXPOSED),
    *(
        Case(f"simulate {model}", COUNT)
        for model in (
            *("market(100, n / 5)", "barrow_wheel(n, 20)", "contaminated(crash, n, 20)"),
            *("three_way_mixture(n)", "sparse_gaussian(n, 20)", "annuities(n)"),
        )
    ),
]

ESTIMATION = [
    Case(
        "vine D refine=false",
        _THESIS,
        "R:ltsReg_vine",
        answers.edge_objectives("LTS"),
        losses.geometric_mean,
        target=300,
        patience=300,
    ),
    Case(
        "vine D estimator=MM refine=false",
        _THESIS,
        "R:lmrob_vine",
        answers.edge_objectives("MM"),
        losses.geometric_mean,
    ),
    Case("vine D estimator=OLS refine=false", LONG, "R:lm_vine"),
    Case("vine D estimator=LTS(0.5)", LONG),
    Case("vine C", LONG),
    Case("vine R([[3], [1, 2], [2, 1, 1]])", LONG, before="data = select A1, A2, A3"),
    Case("vine selected(search=greedy)", LONG),
    Case("vine", WIDE.sized((100, 10), (200, 50), (200, 500))),
    Case("vine selected(search=beam(100))", LONG.sized((100, 5), (200, 8), (2_000, 8))),
    Case("vine selected(search=exact)", LONG.sized((100, 5), (200, 6), (2_000, 6))),
    _wrapper("covariance sample", LONG, "pandas:covariance", part("covariance")),
    Case("covariance ledoit_wolf", LONG, "sklearn:ledoit_wolf", part("covariance")),
    Case("covariance ledoit_wolf", WIDE, "sklearn:ledoit_wolf", part("covariance")),
    Case("covariance ewma(250)", LONG, "pandas:ewma skfolio:ewma", part("covariance")),
    Case("covariance mcd", LONG, "R:covMcd sklearn:mcd", answers.raw_spread, losses.geometric_mean),
    Case("covariance ogk", LONG, "R:CovOgk", answers.kept_spread, losses.geometric_mean),
    Case("covariance ogk", _NARROW, "R:CovOgk", answers.kept_spread, losses.geometric_mean),
    Case("outliers using covariance(sample)", LONG, "sklearn:distances", column("distance")),
    Case("regress A1 ~ . using OLS", LONG, "R:lm statsmodels:ols", part("objective")),
    Case("regress A1 ~ . using LTS", LONG, "R:ltsReg", part("objective")),
    Case("regress A1 ~ . using MM", LONG, "R:lmrob", part("objective")),
    Case("study vine(), covariance(mcd) data=contaminated(crash, n, 5) runs=10", COUNT),
    Case(
        f"{_GLASSO} solver=coordinate", WIDE, "R:huge R:glasso", answers.scaled_precision, losses.penalised_likelihood
    ),
    Case(
        f"{_GLASSO} solver=nesterov", _NARROW, "R:huge R:glasso", answers.scaled_precision, losses.penalised_likelihood
    ),
    Case("network rho=ebic", WIDE, "R:huge_ebic"),
    Case("network rho=aic", _NARROW, "R:huge_ebic"),
    Case("network rho=bic", _NARROW, "R:huge_ebic"),
    Case("network rho=cv", _NARROW, "sklearn:graphical_lasso_cv"),
    Case("network rho=stability", _NARROW, "R:huge_stars"),
    Case("network rho=level(5%)", WIDE),
    Case("network threshold(0.4)", WIDE),
]

ALLOCATION = [
    _portfolio("minvar", _OPTIMISERS("minvar"), losses.volatility),
    _portfolio("minvar limits=[each(sector) <= 12%]", _OPTIMISERS("capped"), losses.volatility),
    _portfolio("max_sharpe", _OPTIMISERS("max_sharpe"), losses.risk_per_return),
    _portfolio("max_return risk=20%", _OPTIMISERS("max_return"), losses.inverse_return),
    _portfolio("min_cvar(95%)", _OPTIMISERS("min_cvar"), losses.tail_loss),
    _portfolio("risk_parity", "skfolio:risk_parity", losses.risk_spread),
    _portfolio("minvar holdings=[A1=1, A2=1, A3=1] max_turnover=50%", "pypfopt:turnover", losses.volatility),
    _portfolio("equal", "", losses.volatility),
    _portfolio("fixed([A1=60%, A2=40%])", "", losses.volatility),
    Case("frontier using covariance(sample)", WIDE, "skfolio:frontier pypfopt:frontier"),
    Case("backtest portfolio(using=covariance(sample))", _HISTORY, _OPTIMISERS("backtest"), part("returns")),
    Case("backtest portfolio(using=vine()) every=month", _HISTORY),
]

LEARNING = [
    _learner("logistic", "sklearn:logistic R:glm"),
    _learner("group_lasso", "adelie:cv_grpnet"),
    _learner("naive_bayes", "sklearn:naive_bayes Weka:NaiveBayes"),
    _learner("tan", "Weka:BayesNet"),
    _learner("cart", "R:rpart Weka:SimpleCart"),
    _learner("c45", "Weka:J48"),
    _learner("bagging(10)", "sklearn:bagging Weka:Bagging"),
    _learner("boosting", "sklearn:boosting Weka:AdaBoostM1"),
    _learner("random_forest(25)", "sklearn:random_forest R:ranger"),
    _learner("rotation_forest(3)", "aeon:rotation_forest Weka:RotationForest"),
    _learner("gradient_boosting", "sklearn:gradient_boosting", target=WRAPPER),
    Case("predict classify(lapse ~ ., using=knn)", _FEWER_POLICIES, "sklearn:neighbours"),
    Case("classify lapse ~ . using knn(k=tune(5, 15, 25)) folds=5", _FEWER_POLICIES, "sklearn:tuned_neighbours"),
    Case("regress claims ~ . using poisson", POLICIES, "sklearn:poisson R:glm_poisson", part("objective")),
    Case("validate classify(lapse ~ ., using=logistic)", POLICIES, "sklearn:validate"),
    _scoring("logistic", "sklearn:logistic_scores"),
    _scoring("random_forest(25)", "sklearn:forest_scores"),
    _scoring("gradient_boosting", "sklearn:gradient_scores"),
    _scoring("rotation_forest(3)", "aeon:rotation_scores"),
]

OUTPUT = [
    Case("show data", EXTRACT),
    Case("show data", PRICES),
    Case("assert premium > 0", EXTRACT),
    Case("help vine", COUNT),
    _wrapper('plot data.A1 to="out.png"', PRICES, "matplotlib:line"),
    Case('plot covariance(sample) to="out.png"', WIDE),
    Case('plot net to="out.png"', WIDE, before="net = network rho=0.3\nassert net.rho > 0"),
    _wrapper('save data to="out.csv"', EXTRACT, "pandas:to_csv"),
    _wrapper('save data to="out.parquet"', EXTRACT, "pandas:to_parquet"),
    _wrapper('save data to="out.xlsx"', _SHEET, "pandas:to_excel"),
]

CASES = {"Tables": TABLES, "Estimation": ESTIMATION, "Allocation": ALLOCATION, "Learning": LEARNING, "Output": OUTPUT}
