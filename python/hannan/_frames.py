"""pandas and Polars frames: their columns as arrays, and results in the caller's own kind."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan._record import Array


def is_pandas(frame: Any) -> bool:
    return hasattr(frame, "columns") and hasattr(frame, "iloc")


def is_polars(frame: Any) -> bool:
    return hasattr(frame, "get_column")


def check_aligned(frame: Any, y: Any) -> None:
    if is_pandas(frame) and hasattr(y, "iloc") and not frame.index.equals(y.index):
        raise ValueError("y and the forecasts have different indexes; align them first")


def level_names(frame: Any) -> list[Hashable]:
    """The named levels of a pandas index, which may stand in for columns."""
    names = frame.index.names if is_pandas(frame) else []
    return [name for name in names if name is not None and name not in frame.columns]


def column(frame: Any, name: Hashable) -> Any:
    return frame[name] if name in frame.columns else frame.index.get_level_values(name)


def as_array(series: Any) -> NDArray[Any]:
    """Numbers as floats with NaN, dates as datetime64 in UTC, and the rest as objects or None."""
    if hasattr(series, "null_count"):  # Polars
        if series.dtype.is_numeric():
            return np.asarray(series.cast(float).to_numpy())
        values = np.asarray(series.to_numpy())
        return values if values.dtype.kind in "MO" else values.astype(object)
    import pandas as pd

    if isinstance(series.dtype, pd.PeriodDtype):
        series = pd.PeriodIndex(series).to_timestamp()
    if series.dtype.kind in "iuf":
        return np.asarray(series.to_numpy(float, na_value=np.nan))
    if series.dtype.kind == "M":
        return np.asarray(pd.DatetimeIndex(pd.to_datetime(series, utc=True)).tz_localize(None))
    return np.asarray(series.astype(object).to_numpy(na_value=None))


def factorize(series: Any) -> tuple[NDArray[np.intp], list[Any]]:
    """Each row's place among the distinct values, or -1 if it has none, and those values."""
    if hasattr(series, "null_count"):
        distinct = series.drop_nulls().unique(maintain_order=True)
        codes = series.replace_strict(distinct, range(len(distinct)), default=-1).fill_null(-1)
    else:
        codes, distinct = series.factorize()
    return np.asarray(codes, np.intp), distinct.to_list()


def row_label(frame: Any, row: int) -> Any:
    return frame.index[row] if is_pandas(frame) else row


def labelled(values: Array, source: Any, names: list[Hashable] | None) -> Any:
    """Gives results the index of a frame that they came from, and the forecasters' names."""
    title = "forecast" if names is None else "weight"
    if is_polars(source):
        import polars as pl

        if values.ndim == 1:
            return pl.Series(title, values)
        return pl.DataFrame(values, schema=[str(name) for name in names or []], orient="row")
    if not is_pandas(source):
        return values
    import pandas as pd

    if values.ndim == 2:
        return pd.DataFrame(values, index=source.index, columns=names, copy=False)
    return pd.Series(values, index=source.index if names is None else names, name=title)


def keyed(values: Array, source: Any, names: list[Hashable], by: Hashable, keys: list[Any]) -> Any:
    """A frame with a row for each series. Its key is the index, or in Polars the first column."""
    if is_polars(source):
        import polars as pl

        return labelled(values, source, names).insert_column(
            0, pl.Series(str(by), keys, strict=False)
        )
    import pandas as pd

    return pd.DataFrame(values, index=pd.Index(keys, name=by), columns=names)
