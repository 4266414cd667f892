"""Any `Smoothing` as a differentiable JAX function, computed on the CPU.

Scores have the shape (..., n). A smoothing that samples needs a `key`, which is a JAX random key or
a whole number such as the step: give a new one each step. The backward pass reuses it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import ArrayLike

from hannan._batches import check_shape, check_target, over_rows
from hannan._smoothing import Smoothing

__all__ = ["FenchelYoungLoss", "Layer"]


def _call(
    function: Callable[..., Any], shape: tuple[int, ...], key: jax.Array, *arrays: jax.Array
) -> jax.Array:
    dtype = arrays[0].dtype

    def on_host(halves: Any, *given: Any) -> Any:
        keys = np.ascontiguousarray(halves).view(np.uint64)[..., 0]
        return over_rows(function, keys, *(np.asarray(array, float) for array in given)).astype(
            dtype
        )

    returned = jax.ShapeDtypeStruct(shape, dtype)  # type: ignore[no-untyped-call]
    result: jax.Array = jax.pure_callback(
        on_host, returned, key, *arrays, vmap_method="expand_dims"
    )
    return result


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _value(smoothing: Smoothing, scores: jax.Array, key: jax.Array) -> jax.Array:
    return _call(smoothing.value, scores.shape[:-1], key, scores)


@partial(jax.custom_jvp, nondiff_argnums=(0,))
def _gradient(smoothing: Smoothing, scores: jax.Array, key: jax.Array) -> jax.Array:
    return _call(smoothing.gradient, scores.shape, key, scores)


@_value.defjvp
def _value_jvp(smoothing: Smoothing, primals: Any, tangents: Any) -> tuple[jax.Array, jax.Array]:
    return _value(smoothing, *primals), (_gradient(smoothing, *primals) * tangents[0]).sum(axis=-1)


@_gradient.defjvp
def _gradient_jvp(smoothing: Smoothing, primals: Any, tangents: Any) -> tuple[jax.Array, jax.Array]:
    scores, key = primals

    def hvp(vector: jax.Array) -> jax.Array:
        return _call(smoothing.hvp, scores.shape, key, scores, vector)

    # JAX cannot transpose a callback, but it can a symmetric linear solve, which gives both modes.
    # The operator to be solved is used only for a third derivative, which a callback refuses.
    product = jax.lax.custom_linear_solve(
        hvp, tangents[0], lambda _, vector: hvp(vector), symmetric=True
    )
    return _gradient(smoothing, scores, key), product


def _halves(key: Any) -> jax.Array:
    """A key as the two 32-bit halves of the library's."""
    if isinstance(key, int):
        return jnp.asarray(np.array([key], np.uint64).view(np.uint32))
    key = jnp.asarray(key)
    if key.ndim == 0 and jnp.issubdtype(key.dtype, jnp.integer):
        return jnp.stack([key.astype(jnp.uint32), jnp.uint32(0)])
    return jax.random.bits(key, (2,), jnp.uint32)


def _prepare(smoothing: Smoothing, scores: ArrayLike, key: Any) -> tuple[jax.Array, jax.Array]:
    array = jnp.asarray(scores)
    check_shape(smoothing, "scores", array.shape)
    if jnp.iscomplexobj(array):
        raise TypeError(f"scores must hold real numbers, not {array.dtype}")
    if key is None and smoothing.smoothness.samples:
        raise ValueError("this smoothing samples, so it needs a key: give a new one each step")
    halves = _halves(0 if key is None else key).reshape((1,) * (array.ndim - 1) + (2,))
    return array.astype(jnp.result_type(array, float)), halves


class Layer:
    """From scores to the smoothing's decision, with its Hessian as the derivative."""

    def __init__(self, smoothing: Smoothing) -> None:
        self.smoothing = smoothing

    def __call__(self, scores: ArrayLike, key: ArrayLike | None = None) -> jax.Array:
        return _gradient(self.smoothing, *_prepare(self.smoothing, scores, key))

    def value(self, scores: ArrayLike, key: ArrayLike | None = None) -> jax.Array:
        """The smoothed best total score, whose gradient is the decision."""
        return _value(self.smoothing, *_prepare(self.smoothing, scores, key))


class FenchelYoungLoss:
    """`value(scores) - <scores, target>` for each row (Berthet et al. 2020).

    Its gradient is the decision less the target. A term in the target alone is left out.
    """

    def __init__(self, smoothing: Smoothing) -> None:
        self.layer = Layer(smoothing)

    def __call__(
        self, scores: ArrayLike, target: ArrayLike, key: ArrayLike | None = None
    ) -> jax.Array:
        scores, target = jnp.asarray(scores), jnp.asarray(target)
        check_shape(self.layer.smoothing, "target", target.shape)
        check_target(scores.shape, target.shape)
        # The two terms nearly cancel, so they are kept in the widest type that is enabled.
        exact = scores.astype(jnp.promote_types(scores.dtype, jnp.zeros(()).dtype))
        unmasked = jnp.where(jnp.isneginf(exact) & (target == 0), 0, exact)
        losses = self.layer.value(exact, key) - (unmasked * target).sum(axis=-1)
        return losses.astype(jnp.result_type(scores, float))
