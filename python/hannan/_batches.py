"""A smoothing on the arrays that a framework's `vmap` hands over."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hannan._record import Array
from hannan._smoothing import Smoothing


def check_shape(smoothing: Smoothing, name: str, shape: Sequence[int]) -> None:
    n = smoothing.n
    if tuple(shape[-1:]) != (n,):
        raise ValueError(
            f"{name} has the shape {tuple(shape)}, but its last axis must have {n} entries"
        )


def check_target(scores: Sequence[int], target: Sequence[int]) -> None:
    """Broadcasting would take a batch's class numbers for one decision."""
    if tuple(target) != tuple(scores):
        raise ValueError(
            f"target has the shape {tuple(target)}, but must hold a decision for each row of the "
            f"scores, whose shape is {tuple(scores)}"
        )


def over_rows(
    function: Callable[..., Any], keys: NDArray[np.uint64], scores: Array, *vectors: Array
) -> Array:
    """Calls `function(scores, *vectors, key)` on rows, whatever the leading axes.

    The arguments have the same leading axes, of length 1 where `vmap` did not map them. A row's
    noise depends on its place among the scores. So an axis of keys, or of vectors alone, is taken
    one index at a time, and each backward pass meets the noise of its forward pass.
    """
    leading = np.broadcast_shapes(keys.shape, *(array.shape[:-1] for array in (scores, *vectors)))
    for axis, length in enumerate(leading):
        if length > 1 and (keys.shape[axis] > 1 or scores.shape[axis] == 1):
            parts = [
                np.split(array, length, axis) if array.shape[axis] > 1 else [array] * length
                for array in (keys, scores, *vectors)
            ]
            return np.concatenate(
                [over_rows(function, *part) for part in zip(*parts, strict=True)], axis
            )
    n = scores.shape[-1]
    rows = [np.broadcast_to(array, (*leading, n)).reshape(-1, n) for array in (scores, *vectors)]
    result: Array = function(*rows, int(keys.flat[0]) if keys.size else 0)
    return result.reshape(leading + result.shape[1:])
