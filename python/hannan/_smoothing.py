"""Smoothed maxima, and their derivatives."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from hannan import _core
from hannan._record import Array, Record, describe
from hannan._regularizer import Regularizer, split_method
from hannan._sets import DecisionSet, handle_of

_VALUE, _GRADIENT, _HVP, _HESSIAN, _VALUE_ERROR, _GRADIENT_ERROR, _HVP_ERROR, _HESSIAN_ERROR = (
    1 << bit for bit in range(8)
)


def _size(name: str, value: float) -> float:
    if not value >= 0:
        raise ValueError(f"{name} is {value}, but must be at least 0")
    return value


class Estimate(NamedTuple):
    """Results from one set of draws, each with its standard error, which is 0 when exact."""

    value: float | Array
    gradient: Array
    hvp: Array | None
    value_error: float | Array
    gradient_error: Array
    hvp_error: Array | None


class Smoothing:
    """A smooth version of the best total score over `space`. Its gradient is a decision.

    `method` is a noise law (gaussian, gumbel, logistic, laplace, uniform, exponential), a
    regularizer (entropy, euclidean, tsallis) or your own `Regularizer`, and a larger `eta` is
    smoother. A noise is exact where there is a closed form, unless `samples` is given; otherwise
    it averages 1,000 draws.

    Scores have the shape (n,) or (batch, n). When sampling, the same `key` gives the same noise,
    and each row of a batch has its own.
    """

    def __init__(
        self,
        space: DecisionSet,
        method: str | Regularizer = "gaussian",
        eta: float = 1.0,
        samples: int | None = None,
        seed: int = 0,
        *,
        threads: int | None = None,
    ) -> None:
        self._space = space
        self._options: dict[str, Any] = dict(
            method=method, eta=eta, samples=samples, seed=seed, threads=threads
        )
        name, own = split_method(method)
        self._handle = _core.smoothing_new(handle_of(space), {**self._options, "method": name}, own)

    @property
    def space(self) -> DecisionSet:
        """The decision set."""
        return self._space

    @property
    def n(self) -> int:
        """The number of coordinates."""
        return _core.smoothing_dim(self._handle)

    @property
    def eta(self) -> float:
        """The amount of smoothing."""
        return float(self._options["eta"])

    @property
    def smoothness(self) -> Record:
        """Definition 3's `alpha` and `beta` (None if unknown), their `norm`, and `samples`."""
        return Record(_core.smoothing_smoothness(self._handle))

    def value(self, scores: ArrayLike, key: int = 0) -> float | Array:
        """The smoothed best total score."""
        value: float | Array = _core.smoothing_evaluate(self._handle, _VALUE, scores, None, key)
        return value

    def gradient(self, scores: ArrayLike, key: int = 0) -> Array:
        """The mean decision, a point of the set's convex hull."""
        gradient: Array = _core.smoothing_evaluate(self._handle, _GRADIENT, scores, None, key)
        return gradient

    def hvp(self, scores: ArrayLike, vector: ArrayLike, key: int = 0) -> Array:
        """The Hessian times `vector`: the backward pass of `gradient` with the same key."""
        product: Array = _core.smoothing_evaluate(self._handle, _HVP, scores, vector, key)
        return product

    def hessian(self, scores: ArrayLike, key: int = 0) -> Array:
        """The Hessian. A sampled one is symmetric only in expectation."""
        hessian: Array = _core.smoothing_evaluate(self._handle, _HESSIAN, scores, None, key)
        return hessian

    def hessian_error(self, scores: ArrayLike, key: int = 0) -> Array:
        """The standard error of each entry of the Hessian. It costs an hvp for each coordinate."""
        wanted = _HESSIAN | _HESSIAN_ERROR
        errors: Array = _core.smoothing_evaluate(self._handle, wanted, scores, None, key)[1]
        return errors

    def estimate(
        self, scores: ArrayLike, vector: ArrayLike | None = None, key: int = 0
    ) -> Estimate:
        """The value, the gradient and, given a vector, the hvp, with their standard errors."""
        wanted = _VALUE | _GRADIENT | _VALUE_ERROR | _GRADIENT_ERROR
        if vector is not None:
            wanted |= _HVP | _HVP_ERROR
            return Estimate(*_core.smoothing_evaluate(self._handle, wanted, scores, vector, key))
        value, gradient, value_error, gradient_error = _core.smoothing_evaluate(
            self._handle, wanted, scores, None, key
        )
        return Estimate(value, gradient, None, value_error, gradient_error, None)

    def best_eta(self, squares: float) -> float:
        """Corollary 4's best fixed eta, for costs whose squared norms sum to `squares`."""
        return _core.smoothing_best_eta(self._handle, _size("squares", squares))

    def bound(self, squares: float, eta: float | None = None) -> float:
        """Corollary 4's bound on regret for such costs, by default at this smoothing's eta."""
        eta = self.eta if eta is None else _size("eta", eta)
        return _core.smoothing_bound(self._handle, eta, _size("squares", squares))

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), self._space, **self._options), ()

    def __repr__(self) -> str:
        return describe(self, self._space, **self._options)
