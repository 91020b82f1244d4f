"""What is particular to market files: price fields, a row per date and ticker, repeated dates, several files."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
import pandas as pd

from vinelang.data import gaps
from vinelang.data.naming import is_id_name, is_time_name
from vinelang.data.reading import limits
from vinelang.data.reading.options import EVERY_FIELD, Remarks
from vinelang.data.reading.vocabulary import ASSET_NAMES, FIELDS, PRICE_FIELDS, TICKER_NAMES, VALUE_NAMES, field_key
from vinelang.data.tidy import holds_records, is_dated, is_numeric, kinds_of, time_axis
from vinelang.errors import InputError, counted, day, listing, suggestion

_SURE_NAMES = ("ticker", "symbol", "permno", "close", "adjclose", "obsvalue")
_GAP_CODES = (-99.99, -999, -999.99, -9999)


@dataclass(frozen=True)
class Choice:
    """The columns of a file that make its table, by position, and their names there."""

    positions: list[int]
    names: list[str]
    is_long: bool = False  # the date, the asset and the value


def choose_fields(
    names: list[str], assets: list[str] | None, wanted: str | None, stem: str, remarks: Remarks
) -> Choice | None:
    """None for a file that has no price fields to choose from."""
    if assets is not None:
        return _from_two_levels(names, assets, wanted, remarks)
    keys = [field_key(name) for name in names]
    time = next((at for at, name in enumerate(names) if is_time_name(name)), None if names[0] else 0)
    if wanted == EVERY_FIELD or (wanted is None and time is None):
        return None
    time = time or 0
    # NAV, LOW, BID and RIC are tickers too: among many other names, they are no fields.
    if wanted is None and 4 * sum(key in FIELDS for key in keys) < len(keys) - 4 and set(keys).isdisjoint(_SURE_NAMES):
        return None
    asset = _asset_position(keys, time, wanted)
    others = [at for at in range(len(names)) if at not in (time, asset)]
    known = sum(keys[at] in FIELDS for at in others)
    has_price = any(keys[at] in PRICE_FIELDS for at in others)
    if asset is not None and not has_price and wanted is None:
        is_sole = len(others) == 1 and (keys[others[0]] in VALUE_NAMES or keys[asset] in _SURE_NAMES)
        values = others if is_sole else [at for at in others if keys[at] == "obsvalue"]
        return Choice([time, asset, *values], ["date", names[asset], names[values[0]]], True) if values else None
    is_record = known < 3 and any(is_id_name(names[at]) for at in others)
    if wanted is None and asset is None and (is_record or not has_price or known < min(3, max(2, len(others)))):
        return None
    field = names.index(_field([names[at] for at in others], wanted, remarks))
    if asset is None:
        return Choice([time, field], ["date", stem])
    return Choice([time, asset, field], ["date", names[asset], names[field]], is_long=True)


def _asset_position(keys: list[str], time: int, wanted: str | None) -> int | None:
    """The column that names each row's asset. Policies have a fund or a currency too, among other things."""
    if ticker := next((key for key in TICKER_NAMES if key in keys), None):
        return keys.index(ticker)
    key = next((key for key in ASSET_NAMES if key in keys), None)
    rest = {each for at, each in enumerate(keys) if at != time and each not in ASSET_NAMES}
    if key is None or not rest or (key == "currency" and not rest.isdisjoint(FIELDS)):
        return None
    is_market = wanted is not None or "obsvalue" in rest or rest <= {*FIELDS, *VALUE_NAMES} or len(rest & FIELDS) > 2
    return keys.index(key) if is_market else None


def _from_two_levels(fields: list[str], assets: list[str], wanted: str | None, remarks: Remarks) -> Choice:
    if wanted == EVERY_FIELD:
        names = [f"{asset} {field}".strip() for asset, field in zip(assets, fields, strict=True)]
        return Choice(list(range(len(fields))), names)
    if any(map(is_time_name, fields[1:])):
        raise InputError("each asset has its own column of dates", "export one column of dates, or a file per asset")
    field = _field(list(dict.fromkeys(fields[1:])), wanted, remarks)
    positions = [at for at in range(1, len(fields)) if fields[at] == field]
    if lacking := sorted(set(assets[1:]) - {assets[at] for at in positions}):
        raise InputError(f"there is no {field} for {listing(lacking)}", "choose a field that all have, with `field=`")
    return Choice([0, *positions], ["date", *(assets[at] for at in positions)])


def _field(fields: list[str], wanted: str | None, remarks: Remarks) -> str:
    by_key = {field_key(name): name for name in reversed(fields)}
    if wanted is None:
        field = next((by_key[key] for key in PRICE_FIELDS if key in by_key), fields[0] if len(fields) == 1 else None)
    else:
        field = wanted if wanted in fields else by_key.get(field_key(wanted))
    if field is None and wanted is None:
        raise InputError(f"none of {listing(fields)} is a closing price", "choose one with `field=`")
    if field is None:
        raise InputError(f"there is no field `{wanted}`", suggestion(str(wanted), fields, "fields"), about="field")
    others = [name for name in fields if name != field]
    remarks.notes.append(f"Price field: {field}" + f"; `field=` takes {listing(others)} or all" * bool(others))
    return field


def levels_in_names(names: list[str]) -> tuple[list[str], list[str] | None]:
    """Fields and assets from names such as `AAPL.Close`, or `('Close', 'AAPL')` as pandas writes two levels."""
    for pattern in (r"\('(.*)', '(.*)'\)", r"(?i)(.+?)[._ ]((?:adj.?)?[a-z]+)", r"(?i)((?:adj.?)?[a-z]+)[._ ](.+)"):
        pairs = list(takewhile(bool, (re.fullmatch(pattern, name) for name in names[1:])))
        if len(pairs) < max(1, len(names) - 1) or not (is_time_name(names[0]) or not names[0]):
            continue
        upper, lower = ([pair.group(level) for pair in pairs if pair] for level in (1, 2))
        for fields, assets in ((upper, lower), (lower, upper)):
            keys = set(map(field_key, fields))
            if keys <= FIELDS and (len(keys) > 2 or names[1].startswith("(")):
                return ["date", *fields], ["", *assets]
    return names, None


def widened(frame: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
    """A column per asset, in the order of their first rows."""
    dates, assets, values = (frame.iloc[:, at] for at in range(3))
    if dates.dtype.kind != "M" or not is_numeric(values):
        cause = "`date` holds no dates" if is_numeric(values) else f"`{values.name}` holds no numbers"
        raise InputError(f"it seems to have a row per date and asset, but {cause}", "`field=all` reads it as it is")
    if (unplaced := values.notna() & (dates.isna() | assets.isna())).any():
        message = f"row {unplaced.argmax() + 1} of the data has a {values.name}, but no date or no {assets.name}"
        raise InputError(message, "complete that row, or remove it")
    long = pd.DataFrame({"date": dates, "asset": assets, "value": values}).dropna(subset=["date", "asset"])
    order = long["asset"].unique()
    limits.check_shape(long["date"].nunique(), len(order))
    long = long.dropna().drop_duplicates()
    if (again := long.duplicated(["date", "asset"])).any():
        date, asset, _ = long[again].iloc[0]
        raise _two_values(asset, date, long["value"][(long["date"] == date) & (long["asset"] == asset)])
    remarks.notes.append(f"One row per date and {assets.name}, turned into a column per {assets.name}")
    wide = long.pivot(index="date", columns="asset", values="value").reindex(columns=order)
    return wide.rename(columns=lambda name: str(name).removesuffix(".0")).reset_index(allow_duplicates=True)


def _two_values(name: object, date: pd.Timestamp, values: pd.Series, where: str = "") -> InputError:
    return InputError(
        f"{name} has two values on {day(date)}{where}: {listing(values.dropna().unique().tolist()[:2])}",
        "keep one row per date; `field=all` reads a file that is no time series as it is",
    )


def one_row_per_date(frame: pd.DataFrame, place: Callable[[int], str], remarks: Remarks) -> pd.DataFrame:
    """Drops a row that only repeats another, and refuses one that contradicts it."""
    kinds = kinds_of(frame)
    times = [name for name, kind in kinds.items() if kind == "M" and is_time_name(name)]
    if len(times) == 2 and frame[times[0]].equals(frame[times[1]]):
        frame = frame.drop(columns=times[1])  # the same dates, spelt another way
        del kinds[times[1]]
    name = time_axis(frame)
    if name is None or holds_records(frame) or any(kinds[each] not in "iuf" for each in kinds if each != name):
        return frame
    dates = frame[name]
    again = dates.duplicated() & dates.notna()
    distinct = frame[~frame.duplicated()] if again.any() else frame
    clashes = distinct[name].duplicated() & distinct[name].notna()
    if 4 * (clashes.sum() + dates.isna().sum()) > len(frame) + 1:
        return frame  # records that happen to have dates
    if dates.hasnans:
        raise InputError(f"{place(int(dates.isna().argmax()))} has no date", "add its date, or remove the row")
    for date in distinct[name][clashes]:
        rows = distinct[distinct[name] == date]
        if (differing := rows.nunique() > 1).any():
            column = differing.idxmax()
            raise _two_values(column, date, rows[column], f" ({place(rows.index[0])} and {place(rows.index[1])})")
    if again.any():
        remarks.notes.append(f"Left out {counted(int(again.sum()), 'repeated row')}")
    return distinct.groupby(name, as_index=False).first() if clashes.any() else distinct


def without_gap_codes(frame: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
    """Data libraries write -99.99 or -999 for a gap. Among other large losses, it is a number."""
    numbers = frame.select_dtypes("number")
    lows = pd.Series(gaps.lowest(numbers.to_numpy(float)), numbers.columns)
    for name in lows.index[lows.isin(_GAP_CODES)]:
        rest = frame[name].mask(frame[name].isin(_GAP_CODES))
        if not rest.min() < -100:
            frame = frame.assign(**{name: rest})
            remarks.notes.append(f"{lows[name]:g} read as a gap")
    return frame


def joined(frames: dict[str, pd.DataFrame], stems: list[str]) -> pd.DataFrame:
    """Files with other assets stand side by side, and files with other dates one after the other."""
    pieces: dict[str, dict[str, pd.Series]] = {}
    is_daily = all(is_dated(frame) and frame.index.normalize().is_unique for frame in frames.values())
    for (file, frame), stem in zip(frames.items(), stems, strict=True):
        if not is_dated(frame):
            raise InputError(f'"{file}" has no dates to join the files on', "load it alone, and use `join`")
        if is_daily:  # markets close at different hours
            frame = frame.set_axis(frame.index.normalize())
        if frame.shape[1] == 1 and field_key(frame.columns[0]) in (*PRICE_FIELDS, *VALUE_NAMES):
            frame = frame.set_axis([stem], axis="columns")
        for name, column in frame.items():
            pieces.setdefault(name, {})[file] = column
    dates = pd.DatetimeIndex(np.unique(np.concatenate([frame.index for frame in frames.values()])), name="date")
    dates = dates.normalize().unique() if is_daily else dates
    limits.check_shape(len(dates), len(pieces))
    return pd.DataFrame({name: _stacked(name, by_file) for name, by_file in pieces.items()}, dates)


def _stacked(name: str, by_file: dict[str, pd.Series]) -> pd.Series:
    whole = pd.concat(by_file.values()).dropna()
    if whole.index.is_unique:
        return whole
    counts = whole.groupby(level=0).nunique()
    if counts.max() > 1:
        date = counts.idxmax()
        files = [f'"{file}"' for file, column in by_file.items() if date in column.index]
        raise _two_values(name, date, whole[date], f" in {listing(files, 3)}")
    return whole[~whole.index.duplicated()]
