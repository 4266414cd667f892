"""Decision sets."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hannan import _core
from hannan._record import Array, describe


class DecisionSet:
    """The choices on offer. A set never changes, so objects and threads may share one."""

    def __init__(self, handle: _core.Handle, *arguments: Any) -> None:
        self._handle = handle
        self._arguments = arguments

    @property
    def n(self) -> int:
        """The number of coordinates."""
        return _core.set_dim(self._handle)

    def argmax(self, scores: ArrayLike) -> Array:
        """The point with the highest total score, for one row of scores or a batch."""
        return _core.set_argmax(self._handle, scores)

    def project(self, point: ArrayLike) -> Array:
        """The nearest point of the set's convex hull, for one point or a batch."""
        return _core.set_project(self._handle, point)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def __repr__(self) -> str:
        return describe(self, *self._arguments)


def handle_of(space: DecisionSet) -> _core.Handle:
    if not isinstance(space, DecisionSet):
        raise TypeError(f"space must be a decision set, such as Simplex(n), not {space!r}")
    return space._handle


class Simplex(DecisionSet):
    """Weights on `n` actions, which are at least 0 and sum to 1."""

    def __init__(self, n: int) -> None:
        super().__init__(_core.simplex(n), n)


class Ball(DecisionSet):
    """The points within `radius` of `center`, by default the origin."""

    def __init__(self, n: int, radius: float = 1.0, center: ArrayLike | None = None) -> None:
        handle = _core.ball(n, radius, center)
        super().__init__(handle, n, radius, *([] if center is None else [np.array(center, float)]))


class Box(DecisionSet):
    """The points between `lower` and `upper` in every coordinate."""

    def __init__(self, lower: ArrayLike, upper: ArrayLike) -> None:
        if np.ndim(lower) == 0 or np.ndim(upper) == 0:
            lower, upper = np.broadcast_arrays(np.atleast_1d(lower), upper)
        super().__init__(_core.box(lower, upper), np.array(lower, float), np.array(upper, float))
