"""What a column's name says about its content."""

import re
from functools import lru_cache

_TIME = re.compile(
    r"(observation|trade|trading|price|pricing|as ?of|data|nav|value|business)? ?dates?( time)?|datetime|timestamp"
    r"|time( period)?|period|day|week|month|quarter|as of|dt|caldt|index|yyyymm(dd)?|datum|fecha|data|dato|日期|日付"
)
_DATES = re.compile(
    r"(?!.* to date$)(?:.*date|.*\b(dates?|datum|dt|dob)\b.*|issued|ended|born|start|end|inception|expiry|maturity)"
)
_ID = re.compile(
    r"(.* )?(id|uid|key|code|zip|postcode|phone|cusip|sedol|isin|permno|ref|reference)|id .*"
    r"|(policy|pol|contract|account|customer|client|member|claim|certificate) ?(no|nr|num|number|id)?"
)


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    """`IssueDate`, `issue_date` and `Issue date (UTC)` all as `issue date`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:80].partition("(")[0])
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def is_time_name(name: str) -> bool:
    """Whether it could name the time axis of a series."""
    return bool(_TIME.fullmatch(_words(name)))


def hints_at_dates(name: str) -> bool:
    return bool(_DATES.fullmatch(_words(name)))


def is_id_name(name: str) -> bool:
    """KEY, ZIP and POL are tickers, so short names in capitals do not count."""
    is_ticker = name.isupper() and len(name) <= 4 and name != "ID"
    return not is_ticker and bool(_ID.fullmatch(_words(name)))


def asset_column(names: list[str]) -> str:
    """The column that names the asset in a table of attributes: the first, unless it is plainly another."""
    called = [name for name in names if _words(name) in ("ticker", "symbol", "ticker symbol", "asset")]
    is_key = is_id_name(names[0]) or _words(names[0]) in ("isin", "cusip", "sedol", "ric")
    return called[0] if called and not is_key else names[0]
