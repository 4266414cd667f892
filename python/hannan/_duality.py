"""Theorem 5: noise laws and regularizers that give the same play."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from hannan import _core
from hannan._record import Array, describe

Curve = Callable[[float], float]

_PLAY, _POTENTIAL, _REGULARIZER, _DERIVATIVE, _DISTRIBUTION, _QUANTILE = range(6)


class DualPair:
    """A noise u and a regularizer R that play the same point of [0, 1] for every score.

    Give one side: a standard `law` by name, your own law's `quantile` or `distribution` function,
    or your own convex `regularizer`, with its `derivative` if you have it. Each takes one number.
    `eta` multiplies both u and R. The methods take a number or an array of any shape.
    """

    def __init__(
        self,
        law: str | None = None,
        eta: float = 1.0,
        *,
        quantile: Curve | None = None,
        distribution: Curve | None = None,
        regularizer: Curve | None = None,
        derivative: Curve | None = None,
    ) -> None:
        self._given: dict[str, Any] = dict(
            law=law,
            quantile=quantile,
            distribution=distribution,
            regularizer=regularizer,
            derivative=derivative,
            eta=eta,
        )
        self.play([])

    def _evaluate(self, function: int, x: ArrayLike) -> float | Array:
        return _core.dual_evaluate(function, x, *self._given.values())

    def play(self, score: ArrayLike) -> float | Array:
        """P(score + u > 0), which is also the w that maximises `w * score - R(w)`."""
        return self._evaluate(_PLAY, score)

    def potential(self, score: ArrayLike) -> float | Array:
        """That maximum, which is also E max(0, score + u) - R(0)."""
        return self._evaluate(_POTENTIAL, score)

    def regularizer(self, w: ArrayLike) -> float | Array:
        """R(w). One that comes from a law has R(0) = 0."""
        return self._evaluate(_REGULARIZER, w)

    def derivative(self, w: ArrayLike) -> float | Array:
        """R'(w): the score whose play is `w`."""
        return self._evaluate(_DERIVATIVE, w)

    def distribution(self, x: ArrayLike) -> float | Array:
        """P(u <= x)."""
        return self._evaluate(_DISTRIBUTION, x)

    def quantile(self, p: ArrayLike) -> float | Array:
        """The noise's quantile. Given uniform draws, it returns draws of the noise."""
        return self._evaluate(_QUANTILE, p)

    def __repr__(self) -> str:
        return describe(self, **self._given)
