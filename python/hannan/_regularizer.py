"""The caller's own regularizer."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from numpy.typing import ArrayLike

from hannan._record import Array


class Regularizer(NamedTuple):
    """A strongly convex function R, to give `Smoothing` or `Learner` in place of a method's name.

    The decision maximises `point @ scores - eta * R(point)`. `value` and `gradient` take a point,
    never one on a coordinate's bound, so entropy needs no guard against log(0). `modulus` is R's
    strong convexity in the Euclidean norm, or a lower bound. `range` is max R - min R on the set,
    or an upper bound: a bound on regret needs it, except on the simplex, where it is measured.
    """

    value: Callable[[Array], float]
    gradient: Callable[[Array], ArrayLike]
    modulus: float
    range: float | None = None


def split_method(method: str | Regularizer) -> tuple[str | None, Regularizer | None]:
    """The method as the library takes it: a name, or else a regularizer."""
    return (None, method) if isinstance(method, Regularizer) else (method, None)
