"""Verbs that invest: `portfolio` and `frontier`, and with them `backtest`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Bounds, Signature, Slot, number, positional, verb
from vinelang.runtime.values import Kind, Method, Part, Word, is_known, kind_of
from vinelang.verbs.backtesting import RISKFREE, backtest
from vinelang.verbs.estimation import REBUILD_ON, USING_MODEL, chosen_model, require_model_or_table
from vinelang.verbs.limits import LIMITS, compile_limits, spelled
from vinelang.verbs.slots import description

if TYPE_CHECKING:
    from vinelang.results.frontier import Frontier
    from vinelang.results.mandates import PortfolioSpec
    from vinelang.results.portfolio import Portfolio
    from vinelang.results.risk import RiskModel
    from vinelang.runtime.table import Table

_WIDEST = 100  # times the capital, in one asset
_BY_ASSET = (Kind.NAMED_LIST, Kind.COLUMN, Kind.TABLE)
_HOLDINGS = Slot(
    "holdings",
    "Amounts or weights by asset: a named list, a column, or a table of assets and numbers. Others are not held.",
    _BY_ASSET,
    default=None,
    items=(Kind.NUMBER,),
)
OBJECTIVES = (
    Signature("minvar", "The least variance under the risk model.", example="portfolio minvar target=equal"),
    Signature("equal", "The same weight on every asset.", example="portfolio equal"),
    Signature(
        "fixed",
        "A given mix; by default, that of `holdings=`.",
        (positional(_HOLDINGS),),
        example="portfolio fixed([AAPL=60%, KO=40%])",
    ),
    Signature("max_sharpe", "The most excess return per unit of volatility.", example="portfolio max_sharpe"),
    Signature("max_return", "The highest expected return within the limits.", example="portfolio max_return risk=50%"),
    Signature("risk_parity", "Every asset contributes the same risk.", example="portfolio risk_parity"),
    Signature(
        "min_cvar",
        "The least mean loss in the worst periods, over all rows. It needs no risk model.",
        (positional(number("level", "The share of periods that are not among the worst.", 0.95, low=0.5, high=0.999)),),
        example="portfolio min_cvar(95%)",
    ),
)
_MANDATE = (
    number("min_weight", "The least weight of each asset; below 0 allows short sales.", 0, low=-_WIDEST, high=1),
    number("max_weight", "The greatest weight of each asset.", 1, low=0, high=_WIDEST),
    LIMITS,
    number("min_return", "The least yearly expected return.", None, low=-1, high=3),
    number("risk", "The greatest yearly volatility, both over all rows and in the model.", None, low=1e-4, high=2),
    RISKFREE,
    replace(_HOLDINGS, name="expected", doc="Yearly expected returns by asset, in place of the mean simple returns."),
    _HOLDINGS,
    number("max_turnover", "The greatest share of the holdings to sell at a rebalancing.", None, low=0, high=2),
    Slot("relative", "Measure risk against the benchmark, as tracking error.", (Kind.TRUTH,), default=False),
    Slot("keep_pegs", "Allow assets that hardly move, such as bills among stocks.", (Kind.TRUTH,), default=False),
    USING_MODEL,
    REBUILD_ON,
)


def _verify_mandate(call: Invocation, min_weight: Any, max_weight: Any, limits: Any, **others: Any) -> None:
    require_model_or_table(call, **others)
    if call.is_checking:
        compile_limits(limits)
    if is_known([min_weight, max_weight]):
        if min_weight > max_weight:
            raise InputError("`min_weight` is above `max_weight`", "swap them", about="min_weight")
        if min_weight >= 0 and max_weight > 1:
            message = f"without short sales, no weight can reach {100 * max_weight:g}%"
            raise InputError(message, f"for a percentage, write `{max_weight:g}%`", about="max_weight")


def _verify_portfolio(call: Invocation, objective: Any, target: Any, **mandate: Any) -> None:
    _verify_mandate(call, **mandate)
    if not isinstance(objective, Method):
        return
    if objective.name in ("equal", "fixed", "max_return") and target is not None and is_known(target):
        raise InputError(f"`{objective.name}` cannot meet a target", "use `minvar`, or drop the target", about="target")
    if objective.name == "fixed" and objective.settings["holdings"] is None and mandate["holdings"] is None:
        raise InputError("`fixed` needs holdings", "for example: portfolio fixed([AAPL=60%, KO=40%])", about="fixed")


def _spec(call: Invocation, title: str, table: Table, options: dict[str, Any], **goal: Any) -> PortfolioSpec:
    from vinelang.results.mandates import PortfolioSpec, by_asset
    from vinelang.runtime.table import attributes_for

    # Lists and tables are described as they were written, and briefly.
    texts = {pair.key.text: " ".join(pair.value.span.text.split()) for pair in call.node.options}
    bulky = {name: Word(_brief(texts[name])) for name in ("expected", "holdings") if options[name] is not None}
    rates = {name: Word(f"{100 * rate:g}%") for name, rate in options.items() if kind_of(rate) is Kind.NUMBER}
    if texts.get("expected", "").endswith(".location"):
        hint = f"multiply it by the periods in a year: `expected={texts['expected']} * {table.frequency.per_year:g}`"
        call.warn("a location is per period, and `expected` takes yearly rates", hint)
    by_name: dict[str, Any] = {name: by_asset(options[name], name) for name in ("expected", "holdings")}
    for mix in filter(None, (by_name["holdings"], goal.get("fixed"))):
        if 0 < (total := sum(mix.values())) < 2 and abs(total - 1) > 1e-4 and total % 1:
            call.warn(f"these weights add up to {total:.2%}, and are scaled to 100%", "a portfolio holds no cash")
            break
    by_name["limits"] = compile_limits(options["limits"])
    limits = Word(_brief(spelled(by_name["limits"]))) if by_name["limits"] else None
    return PortfolioSpec(
        description=description(call, Word(title), **options | rates | bulky | {"limits": limits}),
        attributes=attributes_for(table, call.current.get(Kind.ASSETS)),
        **options | by_name | goal,
    )


def _brief(text: str) -> str:
    return text if len(text) <= 60 else f"{text[:56]} ..."


def _model(call: Invocation, using: RiskModel | None, on: Table) -> RiskModel:
    from vinelang.results.mandates import require_returns

    if using is None:
        require_returns(on)
    return chosen_model(call, using, on)


@verb(
    "A fully invested portfolio.",
    Slot("objective", "What to aim for.", choices=OBJECTIVES, default="minvar", positional=True),
    Slot(
        "target",
        "`equal`: the same location as the equal-weight portfolio. A number: this yearly expected return.",
        (Kind.NUMBER,),
        ("equal",),
        None,
        Bounds(-1, 3),
    ),
    *_MANDATE,
    verify=_verify_portfolio,
    reads=(Kind.ASSETS,),
    gives=Kind.PORTFOLIO,
    parts=(
        Part("weights", Kind.COLUMN, "By asset; they sum to 1."),
        Part("trades", Kind.COLUMN, "The change in each weight from `holdings`; a sale is negative."),
        Part("orders", Kind.RESULT_TABLE, "A row per trade: held, target, trade, and amount in the holdings' units."),
        Part("turnover", Kind.NUMBER, "The share of the holdings that is sold."),
        Part("risk_contributions", Kind.COLUMN, "Each asset's share of the variance under the risk model."),
        Part("expected_return", Kind.NUMBER, "Yearly: from `expected`, or the arithmetic mean of simple returns."),
        Part("volatility", Kind.NUMBER, "Yearly, over all rows, crises included."),
        Part("model_volatility", Kind.NUMBER, "Yearly, under the risk model, which may set crises aside."),
        Part("tracking_error", Kind.NUMBER, "The yearly volatility of its return less the benchmark's, over all rows."),
    ),
    pictures=("weights", "risk_contributions", "trades"),
    example="portfolio minvar max_weight=40% limits=[AAPL + MSFT >= 30%, each(sector) <= 60%]",
)
def portfolio(call: Invocation, objective: Method, using: RiskModel | None, on: Table, **options: Any) -> Portfolio:
    from vinelang.results.mandates import by_asset
    from vinelang.results.portfolio import Portfolio

    title, goal = objective.name, {}
    if objective.name == "min_cvar":
        title, goal = f"min_cvar({100 * objective.settings['level']:g}%)", dict(objective.settings)
    elif objective.name == "fixed":
        mix = objective.settings["holdings"]
        goal = {"fixed": by_asset(options["holdings"] if mix is None else mix, "holdings")}
        # A given mix may hold short positions, unless its bounds are written out.
        widest = {"min_weight": -_WIDEST, "max_weight": _WIDEST}
        goal |= {name: bound for name, bound in widest.items() if name not in call.given}
    ignores_model = objective.name in ("equal", "fixed", "min_cvar") and options["risk"] is None
    if ignores_model and options["target"] != "equal" and not call.given & {"using", "on"} and on is not None:
        using = using if getattr(using, "table", None) is on else None  # a stale model is then no reason to stop
    model = _model(call, using, on)
    return Portfolio(call, model, _spec(call, title, model.table, options, objective=objective.name, **goal))


@verb(
    "The efficient frontier: from the least variance to the highest expected return, in even steps of return.",
    number("points", "How many portfolios.", 30, low=2, high=1000, whole=True),
    *_MANDATE,
    verify=_verify_mandate,
    reads=(Kind.ASSETS,),
    gives=Kind.FRONTIER,
    parts=(
        Part("summary", Kind.RESULT_TABLE, "By point: expected_return, volatility, model_volatility, sharpe, assets."),
        Part("weights", Kind.RESULT_TABLE, "A row per point and a column per asset."),
    ),
    pictures=("frontier", "weights"),
    example="frontier points=10 max_weight=50%",
)
def frontier(call: Invocation, points: int, using: RiskModel | None, on: Table, **options: Any) -> Frontier:
    from vinelang.results.frontier import Frontier

    model = _model(call, using, on)
    return Frontier(call, model, _spec(call, f"{points} points", model.table, options, objective="minvar"), points)


VERBS = (portfolio, frontier, backtest)
