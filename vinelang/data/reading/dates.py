"""Dates in any common spelling. Where day and month could be swapped, nothing is guessed."""

import re
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vinelang.data.naming import hints_at_dates, is_id_name, is_time_name
from vinelang.data.reading.grid import LONGEST_VALUE, Cells
from vinelang.errors import InputError

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}\.?"
_WEEKDAY = r"(?i:mon|tue|wed|thu|fri|sat|sun)[a-zA-Z]{0,6},? "
_ZONE = r" ?(?:Z|UTC|GMT|[ECMP][SD]?T|CES?T|[-+]\d\d(?::?\d\d)?)"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|\d{4}年\d\d?月\d\d?日"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}[-/, ]*(?:\d{{4}}|\d\d)"
    rf"|{_MONTH}[-/ ]\d\d?(?:st|nd|rd|th)?[-/, ]+\d{{2,4}}|\d{{4}}[-/ ]{_MONTH}[-/ ]\d\d?"
)
_PERIOD = rf"(?:19|20)\d\d(?:[-/M]\d\d?|[- ]?Q[1-4]|[- ]{_MONTH})|{_MONTH}[-/ ]\d{{2,4}}|\d\d?[-/](?:19|20)\d\d"
DATE_SHAPE = rf"(?:{_WEEKDAY})?(?:{_DAY})(?:(?:T|,? +){_CLOCK}(?:{_ZONE})?)?|{_PERIOD}"
_is_shaped = re.compile(DATE_SHAPE).fullmatch
_is_period = re.compile(_PERIOD).fullmatch

ISO = "%Y-%m-%d"
_YEAR_ONE = np.datetime64("0001-01-01", "us").astype(np.int64)
_DAY_FORMATS = (ISO, "%d-%m-%Y", "%m-%d-%Y", "%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d")
_SHORT_FORMATS = ("%d-%m-%y", "%m-%d-%y", "%y-%m-%d", "%d-%b-%y", "%b-%d-%y")
_PERIOD_FORMATS = ("%Y-%m", "%m-%Y", "%b-%Y", "%Y-%b", "%b-%y")
_COUNTS = (  # the range, the unit and the origin of dates written as a count
    (3_000, 80_000, "D", "1899-12-30", "Excel day numbers"),
    (1e8, 5e9, "s", "1970-01-01", "Unix seconds"),
    (1e11, 5e12, "ms", "1970-01-01", "Unix milliseconds"),
)


@dataclass(frozen=True)
class Reading:
    """One way to read a column. `dates` is missing where that way fails."""

    form: str
    dates: pd.Series

    @property
    def order(self) -> str:
        return "".join(re.findall("[dmy]", self.form.lower()))


def readings(name: str, cells: Cells, some: list[str], *, is_first: bool, form: str | None) -> list[Reading]:
    """The ways that read the most cells: none if these are no dates, several if they read both ways."""
    is_axis = is_time_name(name) or (is_first and not name)
    shaped = [cell for cell in some if not cell.replace(".", "", 1).isdigit() and _is_shaped(cell)]
    if form is not None and (is_axis or shaped or hints_at_dates(name) or is_first):
        given = _as_told(cells, form)
        if 2 * given.dates.count() >= len(cells) - cells.null_count:
            return [given]
    if not some or is_id_name(name):
        return []
    if 2 * len(shaped) < len(some):
        return _from_digits(name, cells, some, is_axis and (is_first or "dat" in name.lower()))
    if _is_period(shaped[0]) and not (is_axis or hints_at_dates(name)):
        return []
    if len(shaped[0]) >= len("2024-01-31") and (moments := as_iso(cells)) is not None:
        return [Reading(ISO, moments.to_pandas())]
    return _from_text(name, cells, shaped[0])


def as_iso(cells: Cells) -> Cells | None:
    """The quick way, for dates that a program wrote."""
    with suppress(pa.ArrowInvalid):
        moments = cells.cast(pa.timestamp("us"))
        if (pc.min(moments).value or 0) >= _YEAR_ONE:
            return moments
    return None


def has_zone(some: list[str]) -> bool:
    return any(re.search(f"{_CLOCK}{_ZONE}$", cell) for cell in some)


def _as_told(cells: Cells, form: str) -> Reading:
    text = cells.to_pandas()
    if form.endswith("%z"):
        text, form = text.str.replace(f"{_ZONE}$", "", regex=True), form.removesuffix("%z").rstrip()
    try:
        dates = pd.to_datetime(text, format=form, errors="coerce").dt.tz_localize(None).dt.as_unit("us")
    except (ValueError, re.error) as error:
        hint = 'write it like `dates="%d/%m/%Y"`'
        raise InputError(f'"{form}" is no format for these dates ({error})', hint, about="dates") from None
    if "%d" not in form and not dates.isna().all():
        dates = _period_end(dates, form)
    return Reading(form, dates)


def _period_end(dates: pd.Series, form: str) -> pd.Series:
    return dates + (pd.offsets.YearEnd(0) if form == "%Y" else pd.offsets.MonthEnd(0))


def _from_digits(name: str, cells: Cells, some: list[str], is_axis: bool) -> list[Reading]:
    """Digits are dates only where the column's name, or every single cell, says so."""
    is_named = is_axis or hints_at_dates(name)
    says_date = "date" in name.lower()
    for form, shape, allowed in (
        ("%Y%m%d", r"(1[89]|2\d)\d\d[01]\d[0-3]\d|99991231", True),
        ("%Y%m", r"(19|20)\d\d[01]\d", is_named),
        ("%Y", r"(18|19|20)\d\d", is_axis and (says_date or not name)),
    ):
        if allowed and all(re.fullmatch(shape, cell) for cell in some):
            reading = _as_told(cells, form)
            return [reading] if is_named or reading.dates.isna().sum() == cells.null_count else []
    if not is_named:
        return []
    with suppress(pa.ArrowInvalid):
        counts = cells.cast(pa.float64()).to_pandas()
        is_whole = not (counts % 1 > 0).any()
        for low, high, unit, origin, form in _COUNTS:
            trusted = (says_date and (is_axis or is_whole)) or (
                name and is_axis and (unit != "D" or counts.min() > 20_000)
            )
            if low < counts.min() and counts.max() < high and (trusted or (is_whole and _are_issue_days(counts, name))):
                dates = pd.to_datetime(counts, unit=unit, origin=origin)
                return [Reading(form, dates.dt.round("ms").dt.as_unit("us"))]
    return []


def _are_issue_days(counts: pd.Series, name: str) -> bool:
    return bool(name and counts.min() > 10_000 and counts.max() < 60_000 and (counts % 10 > 0).any())


def _from_text(name: str, cells: Cells, example: str) -> list[Reading]:
    codes, spellings = pd.factorize(cells.to_pandas())
    parts = (
        spellings.to_series()
        .str[:LONGEST_VALUE]
        .str.extract(rf"^(?:{_WEEKDAY})?(.*?)(?:(?:T|,? +)({_CLOCK})(?:{_ZONE})?)?$")
    )
    days = _with_dashes(parts[0].fillna("").str.lower())
    forms = _PERIOD_FORMATS if _is_period(example) else _DAY_FORMATS + _SHORT_FORMATS
    tried = {form: pd.to_datetime(days, format=form, errors="coerce").dt.as_unit("us") for form in forms}
    tried = {form: dates.where(dates.dt.year > 1000) for form, dates in tried.items()}
    most = max(dates.count() for dates in tried.values())
    best = {form: dates for form, dates in tried.items() if dates.count() == most}
    # Two digits in front are rarely a year: only if the dates then lie closer together.
    if len(best) > 1 and "%y-%m-%d" in best and min(best, key=lambda form: _span(best[form])) != "%y-%m-%d":
        del best["%y-%m-%d"]
    clock = _time_of_day(parts[1])
    mark = re.search("[-/. ]|$", example).group() or " "  # type: ignore[union-attr]
    found: list[Reading] = []
    for form, dates in best.items() if most else ():
        dates = _in_their_century(dates, name) if "%y" in form else dates
        dates = dates + clock if "%d" in form else _period_end(dates, form)
        column = pd.Series(dates.array.take(codes, allow_fill=True))
        if not any(column.equals(other.dates) for other in found):
            found.append(Reading(form.replace("-", mark), column))
    return found


def _with_dashes(days: pd.Series) -> pd.Series:
    for pattern, replacement in (
        (r"(\d)(?:st|nd|rd|th)\b|(\d)日$", r"\1\2"),
        *((rf"[- ]?q{quarter}$", f"-{3 * quarter}") for quarter in range(1, 5)),
        (r"(\d)m(\d)", r"\1-\2"),
        (r"([a-z]{3})[a-z]*", r"-\1-"),
        (r"[-/., 年月]+", "-"),
    ):
        days = days.str.replace(pattern, replacement, regex=True)
    return days.str.strip("-")


def _span(dates: pd.Series) -> pd.Timedelta:
    return dates.max() - dates.min()


def _time_of_day(clocks: pd.Series) -> pd.Series | np.timedelta64:
    if clocks.isna().all():
        return np.timedelta64(0, "us")
    moments = pd.to_datetime("2000-01-01 " + clocks.fillna("0:00"), format="mixed", errors="coerce")
    return (moments - pd.Timestamp("2000-01-01")).dt.as_unit("us")


def _in_their_century(dates: pd.Series, name: str) -> pd.Series:
    """Nobody was born or insured in 2055, but a policy may mature then."""
    if re.search("matur|expir|end|due|renew|next", name, re.IGNORECASE):
        return dates
    ahead = 0 if re.search("birth|born|dob", name, re.IGNORECASE) else 5
    return dates.mask(dates.dt.year > pd.Timestamp.now().year + ahead, dates - pd.DateOffset(years=100))
