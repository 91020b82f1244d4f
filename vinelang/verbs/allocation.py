"""Verbs that invest: `portfolio` and `backtest`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Bounds, Default, Signature, Slot, number, verb
from vinelang.runtime.values import Kind, Method, Part, is_known
from vinelang.verbs.estimation import REBUILD_ON, USING_MODEL, chosen_model, require_model_or_table
from vinelang.verbs.slots import CALENDAR_UNITS, description

if TYPE_CHECKING:
    from vinelang.results.backtest import Backtest
    from vinelang.results.portfolio import Portfolio
    from vinelang.results.risk import RiskModel
    from vinelang.runtime.table import Table

OBJECTIVES = (
    Signature("minvar", "The least variance under the risk model.", example="portfolio minvar target=equal"),
    Signature("equal", "The same weight on every asset.", example="portfolio equal"),
)


def _verify_portfolio(
    call: Invocation, objective: Any, target: Any, min_weight: Any, max_weight: Any, **others: Any
) -> None:
    require_model_or_table(call, **others)
    if is_known([objective, target]) and objective.name == "equal" and target is not None:
        raise InputError("equal weights cannot meet a target", "use `minvar`, or drop the target", about="target")
    if is_known([min_weight, max_weight]) and min_weight > max_weight:
        raise InputError("`min_weight` is above `max_weight`", "swap them", about="min_weight")


@verb(
    "A fully invested portfolio.",
    Slot("objective", "What to aim for.", choices=OBJECTIVES, default="minvar", positional=True),
    Slot(
        "target",
        "`equal`: the same location as the equal-weight portfolio. A number: this yearly mean of simple returns.",
        (Kind.NUMBER,),
        ("equal",),
        None,
        Bounds(-1, 3),
    ),
    number("min_weight", "The least weight of each asset; below 0 allows short sales.", 0, low=-100, high=1),
    number("max_weight", "The greatest weight of each asset.", 1, low=0, high=100),
    USING_MODEL,
    REBUILD_ON,
    verify=_verify_portfolio,
    reads=(Kind.ASSETS,),
    gives=Kind.PORTFOLIO,
    parts=(
        Part("weights", Kind.COLUMN, "By asset; they sum to 1."),
        Part("risk_contributions", Kind.COLUMN, "Each asset's share of the variance under the risk model."),
        Part("expected_return", Kind.NUMBER, "The yearly arithmetic mean of its simple returns."),
        Part("volatility", Kind.NUMBER, "Yearly, over all rows, crises included."),
        Part("model_volatility", Kind.NUMBER, "Yearly, under the risk model, which may set crises aside."),
    ),
    pictures=("weights",),
    example="portfolio minvar target=equal",
)
def portfolio(call: Invocation, objective: Method, using: RiskModel | None, on: Table, **options: Any) -> Portfolio:
    from vinelang.results.portfolio import Portfolio, PortfolioSpec, require_returns

    spec = PortfolioSpec(description=description(call, objective, **options), objective=objective.name, **options)
    if not spec.needs_model and "using" not in call.given and on is not None and getattr(using, "table", on) is not on:
        using = None  # a model that the weights ignore is no reason to stop
    if using is None:
        require_returns(on)
    return Portfolio(call, chosen_model(call, using, on), spec)


@verb(
    "Walk forward: refit each portfolio's whole recipe on a moving window, and hold it out of sample.",
    Slot(
        "portfolios",
        "The portfolios to compare.",
        (Kind.PORTFOLIO,),
        default=Default.CURRENT,
        positional=True,
        many=True,
    ),
    number("window", "How many periods each fit sees.", 200, low=1, whole=True),
    Slot(
        "every",
        "How often to rebalance, as a count of periods or by the calendar. Weights drift in between.",
        (Kind.NUMBER,),
        CALENDAR_UNITS,
        1,
        Bounds(1, whole=True),
    ),
    number("cost", "The share of each amount bought or sold that is lost, such as `10bp`.", 0, low=0, high=0.1),
    Slot("start", "The first period that earns a return.", (Kind.DATE,), default=None),
    Slot("end", "The last one.", (Kind.DATE,), default=None),
    REBUILD_ON,
    gives=Kind.BACKTEST,
    parts=(
        Part("summary", Kind.RESULT_TABLE, "The statistics of each portfolio and of the benchmark."),
        Part("returns", Kind.RESULT_TABLE, "Simple returns after costs, a column per portfolio."),
        Part("wealth", Kind.RESULT_TABLE, "What 1 has grown to by the end of each period."),
        Part("weights", Kind.RESULT_TABLE, "As held at the start of each period: date, portfolio, asset, weight."),
        Part("events", Kind.RESULT_TABLE, "Windows that had no solution, and holdings that stopped trading."),
    ),
    pictures=("wealth",),
    eager=True,
    example="backtest portfolio(minvar), portfolio(equal) window=100 every=quarter cost=10bp",
)
def backtest(call: Invocation, portfolios: list[Portfolio], on: Table, **options: Any) -> Backtest:
    from vinelang.results.backtest import Backtest

    if not portfolios:
        raise InputError("the list of portfolios is empty", "name at least one")
    if "on" in call.given:
        portfolios = [each.on(on) for each in portfolios]
    elif "portfolios" not in call.given and on is not None and portfolios[0].table is not on:
        hint = "name the portfolio to test it on its own table, or rebuild it with `on`"
        raise InputError("the table has changed since the current portfolio was written", hint)
    return Backtest(call, portfolios, **options)


VERBS = (portfolio, backtest)
