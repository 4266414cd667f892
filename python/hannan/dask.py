"""Combining many series of a Dask data frame, on as many machines as Dask has.

A series is sequential, so the rows are shuffled by series, and one pure function turns each
partition's rows and states into forecasts and states. Dask may run it anywhere, and run it again.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import dask
import dask.dataframe
import numpy as np
import pandas as pd

from hannan._series import Run
from hannan._table import Roles, Table

__all__ = ["Result", "combine"]

# The shuffle loses the order of rows, which decides between equal times.
KEY, PLACE = "_hannan_key", "_hannan_place"
BYTES: Any = "large_binary[pyarrow]"  # Dask would take a column of objects for text

dd: Any = dask.dataframe


class Result(NamedTuple):
    """Two Dask frames. Compute them together, as in `dask.compute(*result)`, to share the work."""

    forecasts: Any
    """The series, time, outcome and `forecast` of each row, under its own index."""
    states: Any
    """The series and its `state`, for every series so far."""


def combine(
    frame: Any,
    y: Hashable = "y",
    *,
    time: Hashable | None = None,
    by: Hashable | None = None,
    states: Any = None,
    weights: bool = False,
    **options: Any,
) -> Result:
    """`hannan.combine` on each series of a Dask frame, with the same bits under any partitioning.

    `states` is an earlier result's, as a Dask or pandas frame. With `weights`, the forecasts gain a
    column `weight_NAME` for each forecaster. The other options are those of `hannan.combine`. The
    rows of one series must fit in a worker's memory.
    """
    roles = Roles.of(frame._meta, y, time, by)
    if roles.by is None:
        raise ValueError("name the column of series with by")
    if {roles.by, roles.time} - {*frame.columns, None}:
        frame = frame.reset_index()
    options = {"threads": 1, **options}
    # A trial on no rows refuses bad options now, and not on a worker.
    empty = _number_rows(frame._meta, roles.by)
    no_states = pd.DataFrame({roles.by: empty[roles.by].array, "state": pd.array([], BYTES)})
    Run(Table(frame._meta, roles), None, **options)
    metas = _combine_partition(empty, _add_keys(no_states, roles.by), roles, weights, options)

    states = no_states if states is None else states[[roles.by, "state"]].astype({"state": BYTES})
    if isinstance(states, pd.DataFrame):
        states = dd.from_pandas(states, npartitions=1, sort=False)
    rows = frame.map_partitions(_number_rows, roles.by, meta=empty)
    sides = (rows, states.map_partitions(_add_keys, roles.by))
    shuffled = [side.shuffle(KEY, npartitions=frame.npartitions).to_delayed() for side in sides]
    work = dask.delayed(_combine_partition, pure=True, nout=2)  # type: ignore[attr-defined]
    done = [work(*pair, roles, weights, options) for pair in zip(*shuffled, strict=True)]
    return Result(
        *(dd.from_delayed([d[i] for d in done], meta=metas[i], verify_meta=False) for i in (0, 1))
    )


def _add_keys(part: pd.DataFrame, by: Any) -> pd.DataFrame:
    return part.assign(**{KEY: part[by].astype(object).map(str).astype("string")})


def _number_rows(part: pd.DataFrame, by: Any, partition_info: Any = None) -> pd.DataFrame:
    first = partition_info["number"] << 40 if partition_info else 0
    return _add_keys(part, by).assign(**{PLACE: first + np.arange(len(part))})


def _combine_partition(
    part: pd.DataFrame, states: pd.DataFrame, roles: Roles, weighed: bool, options: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    by: Any = roles.by
    if not states[KEY].is_unique:
        raise ValueError("states has two rows for one series")
    saved = {text: (key, state) for key, state, text in states.itertuples(index=False)}
    part = part.sort_values(PLACE).drop(columns=[KEY, PLACE])
    table = Table(part, roles)
    order = table.order()
    ends = np.cumsum(np.bincount(table.codes))
    forecast, weights = np.empty(len(part)), np.empty(table.values.shape)
    for key, rows in zip(table.keys, np.split(order, ends)[:-1], strict=True):
        run = Run(table, saved.get(str(key), (key, None))[1], **options)
        forecast[rows], weights[rows] = run.play(rows, [key], np.zeros_like(rows))
        saved[str(key)] = key, run.save()

    labels = [name for name in (by, roles.time, roles.target) if name is not None]
    shown = zip(table.names, weights.T, strict=True) if weighed else ()
    added = {"forecast": forecast} | {f"weight_{name}": own for name, own in shown}
    keys = pd.Series([key for key, _ in saved.values()], dtype=None if saved else states[by].dtype)
    kept = pd.array([state for _, state in saved.values()], BYTES)
    return part[labels].assign(**added), pd.DataFrame({by: keys, "state": kept})
