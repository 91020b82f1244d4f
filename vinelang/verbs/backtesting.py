"""The verb `backtest`."""

from typing import TYPE_CHECKING, Any

from vinelang.errors import InputError
from vinelang.runtime.calls import Invocation
from vinelang.runtime.signatures import Bounds, Default, Slot, number, verb
from vinelang.runtime.values import Kind, Part
from vinelang.verbs.estimation import REBUILD_ON
from vinelang.verbs.slots import CALENDAR_UNITS, SEED, chosen_seed

if TYPE_CHECKING:
    from vinelang.results.backtest import Backtest
    from vinelang.results.portfolio import Portfolio
    from vinelang.runtime.table import Table

RISKFREE = number("riskfree", "The yearly risk-free rate, for Sharpe ratios.", 0, low=-0.1, high=1)


@verb(
    "Walk forward: refit each portfolio's whole recipe on a moving window, and hold it out of sample.",
    Slot(
        "portfolios",
        "The portfolios to compare; the others are measured against the first.",
        (Kind.PORTFOLIO,),
        default=Default.CURRENT,
        positional=True,
        many=True,
    ),
    number("window", "How many periods each fit sees. An asset needs them all to be held.", 200, low=1, whole=True),
    Slot(
        "every",
        "How often to rebalance, as a count of periods or by the calendar. Weights drift in between.",
        (Kind.NUMBER,),
        CALENDAR_UNITS,
        1,
        Bounds(1, whole=True),
    ),
    number("cost", "The share of each amount bought or sold that is lost, such as `10bp`.", 0, low=0, high=0.1),
    number("lag", "How many periods pass between the last one that a fit sees and its trade.", 0, low=0, whole=True),
    Slot("expanding", "Fit to all earlier periods that the eligible assets share.", (Kind.TRUTH,), default=False),
    Slot("start", "The first period that earns a return.", (Kind.DATE,), default=None),
    Slot("end", "The last one.", (Kind.DATE,), default=None),
    RISKFREE,
    SEED,
    REBUILD_ON,
    gives=Kind.BACKTEST,
    parts=(
        Part(
            "summary",
            Kind.RESULT_TABLE,
            "The statistics of each portfolio and of the benchmark, the count of `failed` windows, and the "
            "`sharpe_gap` and `volatility_gap` to the first portfolio, each with its `_low` and `_high` at 95%.",
        ),
        Part("returns", Kind.RESULT_TABLE, "Simple returns after costs, a column per portfolio."),
        Part("wealth", Kind.RESULT_TABLE, "What 1 has grown to by the end of each period."),
        Part("weights", Kind.RESULT_TABLE, "As held at the start of each period: date, portfolio, asset, weight."),
        Part("turnover", Kind.RESULT_TABLE, "The share of each portfolio that was sold just before each period."),
        Part("yearly", Kind.RESULT_TABLE, "The return in each calendar year, or in its tested part."),
        Part("drawdowns", Kind.RESULT_TABLE, "The five deepest of each: peak, trough, recovery, depth, periods."),
        Part("events", Kind.RESULT_TABLE, "Failed windows, holdings that stopped trading, and assets left out."),
    ),
    pictures=("wealth", "drawdown", "weights"),
    eager=True,
    example="backtest portfolio(minvar), portfolio(equal) window=100 every=quarter cost=10bp",
)
def backtest(
    call: Invocation,
    portfolios: list[Portfolio],
    on: Table,
    cost: float,
    riskfree: float,
    seed: int | None,
    **timing: Any,
) -> Backtest:
    from vinelang.results.backtest import Backtest
    from vinelang.results.schedule import Schedule

    if not portfolios:
        raise InputError("the list of portfolios is empty", "name at least one")
    if "on" in call.given:
        portfolios = [each.on(on) for each in portfolios]
    elif "portfolios" not in call.given:
        portfolios[0].refuse_if_stale(on)
    return Backtest(call, portfolios, Schedule(**timing), cost=cost, riskfree=riskfree, seed=chosen_seed(call, seed))
