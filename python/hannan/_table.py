"""A data frame, read as the command reads a file: outcome, time, series and forecasters."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan import _frames
from hannan._record import Array

TIME_NAMES = ("time", "date", "datetime", "timestamp", "ds")
INDEX_NAME = re.compile(r"|Unnamed: \d+(\.\d+)?|level_0|index|\.\.\.1")
PERIOD = re.compile(r"(\d{4})(?:-(\d\d)|-?Q([1-4]))")
NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")

Integers = NDArray[np.intp]
Times = NDArray[np.int64]


def find(names: Iterable[Hashable], *wanted: Hashable) -> Hashable | None:
    """The first of the names that is wanted, exactly or else in any letter case."""
    names = list(names)
    folded = [name.lower() for name in wanted if isinstance(name, str)]
    alike = (name for name in names if isinstance(name, str) and name.lower() in folded)
    return next((name for name in names if name in wanted), next(alike, None))


@dataclass(frozen=True)
class Roles:
    """Which columns hold the outcome, the time and the series."""

    target: Hashable
    time: Hashable | None
    by: Hashable | None

    @classmethod
    def of(cls, frame: Any, y: Hashable, time: Hashable | None, by: Hashable | None) -> Roles:
        if len(set(frame.columns)) < len(frame.columns):
            raise ValueError("two columns have the same name")
        names = [*frame.columns, *_frames.level_names(frame)]
        for option, name in {"y": y, "time": time, "by": by}.items():
            if not isinstance(name, Hashable):
                raise TypeError(f"{option} must name one column, not {name!r}")
            if name is not None and find(names, name) is None:
                raise ValueError(f"{option} is {name!r}, but the columns are {names[:20]}")
        y, by = find(names, y), find(names, "unique_id" if by is None else by)
        free = [name for name in names if name not in (y, by)]
        if time is None:
            dated = (
                n for n in free[:1] if _frames.as_array(_frames.column(frame, n)).dtype.kind == "M"
            )
            time = find(free, *TIME_NAMES) or next(dated, None)
        return cls(y, find(names, time), by)


class Table:
    """The columns of a frame as arrays, in the frame's order of rows."""

    def __init__(self, frame: Any, roles: Roles, outcomes: NDArray[Any] | None = None) -> None:
        self.frame, self.roles = frame, roles
        if outcomes is None:
            outcomes = self._array(roles.target)
        self.outcomes = self._numbers(roles.target, outcomes)
        self.names: list[Hashable] = []
        self.ignored: list[Hashable] = []
        columns = []
        for name in frame.columns:
            if name in (roles.target, roles.time, roles.by) or INDEX_NAME.fullmatch(str(name)):
                continue
            values = self._array(name)
            kept = _holds_numbers(values) and find([name], *TIME_NAMES) is None
            (self.names if kept else self.ignored).append(name)
            if kept:
                columns.append(self._numbers(name, values))
        if not columns:
            raise ValueError(f"there is no column of forecasts beside {roles.target!r}")
        self.values = np.column_stack(columns)
        self.times = self._times()
        self.codes, self.keys = self._series()

    @classmethod
    def of(cls, frame: Any, y: Any, time: Hashable | None, by: Hashable | None) -> Table:
        """`y` names the column of outcomes, or holds them."""
        if isinstance(y, str | int):
            return cls(frame, Roles.of(frame, y, time, by))
        _frames.check_aligned(frame, y)
        outcomes = _frames.as_array(y) if hasattr(y, "equals") else np.asarray(y, float)
        if outcomes.shape != (len(frame),):
            raise ValueError(f"y has shape {outcomes.shape}, but there are {len(frame)} rows")
        name = getattr(y, "name", None)
        if name not in frame.columns or not y.equals(frame[name]):
            name = find(frame.columns, "y") or "y"
        return cls(frame, replace(Roles.of(frame, None, time, by), target=name), outcomes)

    def fault(self, row: int, name: Hashable | None, cause: str) -> ValueError:
        column = "" if name is None else f", column {name}"
        return ValueError(f"row {_frames.row_label(self.frame, row)}{column}: {cause}")

    def order(self) -> Integers:
        """The rows, series by series, in time order. Ties keep their order, oldest first."""
        rows = np.argsort(self.codes, kind="stable")
        if self.times is None:
            return rows
        codes, times = self.codes[rows], self.times[rows]
        within = codes[1:] == codes[:-1]
        falls = within & (times[1:] < times[:-1])
        if not falls.any():
            return rows
        newest_first = np.zeros(len(self.keys), bool)
        newest_first[codes[1:][falls]] = True
        newest_first[codes[1:][within & (times[1:] > times[:-1])]] = False
        return rows[np.lexsort((np.where(newest_first[codes], -rows, rows), times, codes))]

    def _array(self, name: Hashable) -> NDArray[Any]:
        return _frames.as_array(_frames.column(self.frame, name))

    def _numbers(self, name: Hashable, values: NDArray[Any]) -> Array:
        if values.dtype.kind == "M":
            raise TypeError(f"the column {name} holds dates, not numbers")
        for row, value in enumerate(values if values.dtype == object else ()):
            if value is not None and not _is_number(value):
                raise self.fault(row, name, f"{value!r} is not a number")
        return values.astype(float, copy=False)

    def _times(self) -> Times | None:
        """As the library counts them: microseconds, or the signed bits of a number."""
        name = self.roles.time
        if name is not None:
            values = self._array(name)
        elif _frames.is_pandas(self.frame) and self.frame.index.inferred_type in (
            "datetime64",
            "period",
        ):
            values = _frames.as_array(self.frame.index)
        else:
            return None
        if values.dtype == object:
            values = self._dates(name)
        if (missing := np.isnan(values)).any():
            raise self.fault(int(missing.argmax()), name, "the time is missing")
        if values.dtype.kind == "M":
            return np.asarray(values.astype("datetime64[us]"), np.int64)
        bits = np.abs(values).view(np.int64)
        return np.asarray(np.where(values < 0, -bits, bits), np.int64)

    def _dates(self, name: Hashable) -> NDArray[np.datetime64]:
        codes, distinct = _frames.factorize(_frames.column(self.frame, name))
        dates = np.full(len(distinct) + 1, "NaT", "datetime64[us]")  # the last is for code -1
        for code, value in enumerate(distinct):
            try:
                dates[code] = _instant(value)
            except (TypeError, ValueError):
                cause = f"{value!r} is not an ISO date; convert the column to dates or numbers"
                raise self.fault(int((codes == code).argmax()), name, cause) from None
        return dates[codes]

    def _series(self) -> tuple[Integers, list[Any]]:
        if self.roles.by is None:
            return np.zeros(len(self.outcomes), np.intp), [""]
        codes, keys = _frames.factorize(_frames.column(self.frame, self.roles.by))
        missing = (codes < 0) | (codes == keys.index("")) if "" in keys else codes < 0
        if missing.any():
            raise self.fault(int(missing.argmax()), self.roles.by, "the series is missing")
        if len(set(map(str, keys))) < len(keys):
            raise ValueError(f"two keys in the column {self.roles.by} are written alike")
        return codes, keys


def _is_number(value: object) -> bool:
    return isinstance(value, Number) or (isinstance(value, str) and bool(NUMBER.fullmatch(value)))


def _holds_numbers(values: NDArray[Any]) -> bool:
    """One typo makes a column of numbers text, and must be reported rather than drop the column."""
    if values.dtype != object:
        return values.dtype.kind == "f"
    sample = values[np.not_equal(values, np.array(None))][:1000]
    return 2 * sum(_is_number(v) and not isinstance(v, bool) for v in sample) > len(sample)


def _instant(value: str | date) -> date:
    """A month or a quarter means its start, and a time without a zone is taken as UTC."""
    if not isinstance(value, date):
        if period := PERIOD.fullmatch(value):
            return date(int(period[1]), int(period[2] or 3 * int(period[3]) - 2), 1)
        value = datetime.fromisoformat(value)
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    return value
