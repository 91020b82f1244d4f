"""How vendors and spreadsheets spell gaps, price fields, units and totals."""

import re

OUR_MARK = "vinelang"

# Gaps in a column of any type.
GAPS = (
    *("#N/A", "#N/A N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV", "#WERT!"),
    *("#N/A Field Not Applicable", "#N/A Invalid Security", "#N/A Requesting Data...", "#N/A History"),
    *("NULL", "null", "NaN", "nan", "NaT", "<NA>", "N/A", "n/a", "\\N"),
)
# Gaps among numbers and dates. As text they may mean something: NA is a ticker, and a region.
NUMBER_GAPS = (
    *("NA", "na", "N.A.", "n.a.", "N/a", "ND", "NC", "None", "none", "Null", "NAN", "missing", "0000-00-00"),
    *(".", "..", "...", "-", "--", "---", "\u2013", "\u2014", "?", ":", "$-", "$ -"),
)
ALL_GAPS = frozenset((*GAPS, *NUMBER_GAPS))

CURRENCY = (
    r"(?:US|CA|AU|NZ|HK|[ACRS])?\$|[€£¥₹₩₽₺₪฿]|zł|Kč|kr\.?|Fr\."
    r"|USD|EUR|GBP|GBp|GBX|JPY|CHF|CAD|AUD|NZD|CNY|RMB|HKD|SGD|INR|KRW|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR"
)
UNIT = re.compile(
    rf"[(\[].*[)\]]|(?:in )?(?:{CURRENCY}|%|percent|bps?|years?|yrs|months?|days?|units?|index|points|-+)"
    r"|[dmy]{2,4}[-./][dmy]{2,3}[-./][dmy]{2,4}",
    re.IGNORECASE,
)
TOTAL = re.compile(
    r"(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal|average|mean)\b.{0,20}",
    re.IGNORECASE,
)

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first.
FORMULA_START = r"[=+\-@\t\r]"

# Best first.
ADJUSTED_FIELDS = ("adjclose", "adjustedclose", "closeadj", "adjusted", "adjprice", "adjustedprice", "adjclosingprice")
PRICE_FIELDS = (
    *ADJUSTED_FIELDS,
    *("close", "closelast", "closeprice", "closingprice", "pxlast", "last", "lastprice", "price", "prc", "settle"),
    *("nav", "schlusskurs", "schluss", "zuletzt", "kurs", "dernier", "clôture", "cierre", "último"),
)
OTHER_FIELDS = (
    *("open", "high", "low", "volume", "vol", "change", "dividends", "stocksplits", "capitalgains", "openint"),
    *("adjopen", "adjhigh", "adjlow", "adjvolume", "pxopen", "pxhigh", "pxlow", "pxvolume", "bid", "ask", "vwap"),
    *("openprice", "highprice", "lowprice", "eröffnung", "erster", "hoch", "tief", "volumen"),
)
FIELDS = frozenset((*PRICE_FIELDS, *OTHER_FIELDS))
VALUE_NAMES = ("value", "obsvalue", "return", "returns", "ret", "rate", "yield")
# Best first.
TICKER_NAMES = ("ticker", "symbol", "tic", "ric", "permno")
ASSET_NAMES = (
    *TICKER_NAMES,
    *("asset", "isin", "cusip", "sedol", "security", "instrument", "stock", "fund", "series", "seriesid", "wertpapier"),
    *("name", "company", "code", "key", "variable", "currency"),
)


def field_key(name: str) -> str:
    """`Adj Close`, `adj_close`, `<CLOSE>` and `4. close` without their decoration."""
    return re.sub(r"^\d\. |\(.*\)$|[\W_]", "", name[:80].casefold())
