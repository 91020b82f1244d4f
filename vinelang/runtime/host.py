"""Values on their way between Python and the language."""

import re
from contextlib import suppress
from datetime import date, datetime
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from vinelang.display.summary import Summary, glimpse
from vinelang.errors import InputError
from vinelang.runtime.values import Formula, HostEstimator, Kind, Method, Value, Word, kind_of, plain, spell

if TYPE_CHECKING:
    from vinelang.runtime.table import Table

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def from_python(value: Any, name: str) -> Any:
    """A host's value as one of the language. The host's own object is never changed or kept."""
    if getattr(value, "ndim", None) == 0 and value.dtype.kind == "M":
        value = value.astype("datetime64[us]")
    value = plain(value)
    if value is None or isinstance(value, bool | int | float | str | datetime | Value | Method | Formula):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, list | tuple | range):
        return [from_python(item, name) for item in value]
    if isinstance(value, dict):
        return {str(key): from_python(item, name) for key, item in value.items()}
    return _from_estimator(value, name) if hasattr(value, "get_params") else _from_array(value, name)


def _from_estimator(estimator: Any, name: str) -> HostEstimator:
    from sklearn.base import clone, is_classifier, is_regressor

    if isinstance(estimator, type):
        raise InputError(f"`{name}` is a class", f"pass an estimator: {estimator.__name__}()")
    if is_regressor(estimator) or (is_classifier(estimator) and not hasattr(estimator, "predict_proba")):
        message = f"{type(estimator).__name__} gives neither probabilities nor a covariance"
        raise InputError(message, "pass a classifier that has `predict_proba`, or a covariance estimator")
    kind = Kind.HOST_CLASSIFIER if is_classifier(estimator) else Kind.HOST_COVARIANCE
    return HostEstimator(name, clone(estimator), kind)


def _from_array(value: Any, name: str) -> Any:
    import numpy as np
    import pandas as pd

    if type(value).__module__.startswith("polars") and hasattr(value, "to_pandas"):
        value = value.to_pandas()
    if isinstance(value, pd.Series):
        return value.copy()
    if isinstance(value, np.ndarray | pd.Index) and value.ndim == 1:
        return [from_python(item, name) for item in value]
    if isinstance(value, np.ndarray) and value.ndim == 2:
        value = pd.DataFrame(value, columns=[f"x{position + 1}" for position in range(value.shape[1])])
    if not isinstance(value, pd.DataFrame):
        message = f"`{name}` is a {type(value).__name__}, which vinelang cannot use"
        raise InputError(
            message, "pass a pandas or polars frame, an array, a list, a number, a date, text or an estimator"
        )
    if value.empty:
        raise InputError(f"`{name}` is empty", "pass a frame with at least one row and one column")
    return table_from(_typed(value.copy()), name)


def _typed(frame: Any) -> Any:
    """The frame, with `date` objects and ISO text, in its index or its columns, as dates; and decimals as floats."""
    import pandas as pd

    def typed(values: Any) -> Any:
        known = values.dropna()
        kind = pd.api.types.infer_dtype(known) if values.dtype.kind == "O" and len(known) else None
        if kind == "decimal":
            return values.astype(float)
        if kind in ("date", "datetime") or (kind == "string" and _ISO_DATE.match(known.array[0])):
            with suppress(ValueError):
                return pd.to_datetime(values, format="ISO8601")
        return values

    for position, (_, column) in enumerate(frame.items()):
        if (changed := typed(column)) is not column:  # setting every column would split the frame's blocks
            frame.isetitem(position, changed)
    return frame.set_axis(typed(frame.index)) if frame.index.nlevels == 1 else frame


def table_from(frame: Any, origin: str) -> Table:
    """Any frame as a table. Its index becomes the first column, unless it only counts the rows."""
    import pandas as pd

    from vinelang.data.tidy import is_dated, tidy
    from vinelang.runtime.table import Table

    if frame.columns.nlevels > 1:
        raise InputError(f"`{origin}` has several levels of column names", 'pick one field, as in `frame["Close"]`')
    index = frame.index
    if isinstance(index, pd.PeriodIndex):
        frame = frame.set_axis(index.to_timestamp(how="end").normalize())
    if isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.rename_axis("date")
    is_count = frame.index.dtype.kind == "i" and frame.index.name is None
    frame = tidy((frame if is_count else frame.reset_index(allow_duplicates=True)).infer_objects())
    if is_dated(frame):
        return Table(frame, origin)
    # pandas matches rows by their labels, so what goes back to the host must have the same.
    return (
        Table(frame.set_axis(index), origin) if is_count and index.is_unique else Table(frame, origin, host_rows=index)
    )


def to_python(value: Any) -> Any:
    if isinstance(value, Value):
        return value.for_python()
    if isinstance(value, Word):
        return value.text
    if isinstance(value, HostEstimator):
        return value.estimator
    if isinstance(value, list):
        return [to_python(item) for item in value]
    if isinstance(value, dict):
        return {key: to_python(item) for key, item in value.items()}
    return value.copy(deep=False) if kind_of(value) in (Kind.COLUMN, Kind.RESULT_TABLE) else value


def summary_of(value: Any) -> Summary:
    if isinstance(value, Value):
        return value.report()
    if kind_of(value) is Kind.COLUMN:
        return Summary("", [glimpse(value.to_frame(value.name or "value"))])
    if kind_of(value) is Kind.RESULT_TABLE:
        return Summary("", [glimpse(value)])
    return Summary(value if isinstance(value, str) else spell(value))
