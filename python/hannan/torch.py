"""Any `Smoothing` as a differentiable PyTorch module, computed on the CPU.

Scores have the shape (..., n). A smoothing that samples draws a new key from PyTorch's generator
at each call, unless it is given one. The backward pass reuses it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from hannan._batches import check_shape, check_target, over_rows
from hannan._record import Array
from hannan._smoothing import Smoothing

__all__ = ["FenchelYoungLoss", "Layer"]

_NO_THIRD_DERIVATIVE = "a smoothing has a gradient and a Hessian, but no third derivative"


def _call(function: Callable[..., Any], key: Tensor, *tensors: Tensor) -> Tensor:
    keys = np.full((1,) * (tensors[0].ndim - 1), int(key) % 2**64, np.uint64)
    arrays = [tensor.detach().to("cpu", torch.float64).numpy() for tensor in tensors]
    return torch.from_numpy(over_rows(function, keys, *arrays)).to(tensors[0])


def _mapped(tensor: Tensor, axis: int | None) -> Tensor:
    return tensor.unsqueeze(0) if axis is None else tensor.movedim(axis, 0)


class _Function(torch.autograd.Function):
    @classmethod
    def run(cls, *arguments: Any) -> Any:
        return cls.apply(*arguments)


class _LastDerivative(_Function):
    """The identity, which refuses to be differentiated."""

    generate_vmap_rule = True

    @staticmethod
    def forward(scores: Tensor) -> Tensor:
        return scores.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        """There is nothing to keep."""

    @staticmethod
    def backward(ctx: Any, *changes: Any) -> Any:
        raise NotImplementedError(_NO_THIRD_DERIVATIVE)

    jvp = backward


class _Hvp(_Function):
    @staticmethod
    def forward(smoothing: Smoothing, key: Tensor, scores: Tensor, vector: Tensor) -> Tensor:
        return _call(smoothing.hvp, key, scores, vector)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.smoothing, key, scores, _ = inputs
        ctx.save_for_backward(key, scores)
        ctx.save_for_forward(key, scores)

    @staticmethod
    def backward(ctx: Any, *changes: Any) -> Any:
        key, scores = ctx.saved_tensors
        return (
            None,
            None,
            torch.zeros_like(scores),
            _Hvp.run(ctx.smoothing, key, scores, changes[0]),
        )

    @staticmethod
    def jvp(ctx: Any, *changes: Any) -> Any:
        return _Hvp.run(ctx.smoothing, *ctx.saved_tensors, changes[3])

    @staticmethod
    def vmap(info: Any, axes: Any, *arguments: Any) -> Any:
        smoothing, key, scores, vector = arguments
        return _Hvp.run(smoothing, key, _mapped(scores, axes[2]), _mapped(vector, axes[3])), 0


class _Smooth(_Function):
    """The value, the gradient, and the key of their draws.

    The key is drawn here, beneath any `vmap`, which would otherwise refuse a random operation.
    """

    @staticmethod
    def forward(smoothing: Smoothing, key: int | None, scores: Tensor) -> tuple[Tensor, ...]:
        if key is None and smoothing.smoothness.samples:
            key = int(torch.randint(2**63 - 1, (), device="cpu"))
        chosen = torch.from_numpy(np.array(key or 0, np.uint64).view(np.int64))

        def side_by_side(rows: Array, key: int) -> Array:
            found = smoothing.estimate(rows, key=key)
            return np.column_stack([found.value, found.gradient])

        both = _call(side_by_side, chosen, scores)
        return both[..., 0].clone(), both[..., 1:].clone(), chosen

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.smoothing, _, scores = inputs
        _, gradient, key = output
        ctx.set_materialize_grads(False)
        ctx.save_for_backward(key, scores, gradient)
        ctx.save_for_forward(key, scores, gradient)

    @staticmethod
    def backward(ctx: Any, *changes: Any) -> Any:
        key, scores, gradient = ctx.saved_tensors
        of_value, of_gradient, _ = changes
        total = torch.zeros_like(scores) if of_value is None else of_value[..., None] * gradient
        if of_gradient is not None:
            total = total + _Hvp.run(ctx.smoothing, key, _LastDerivative.run(scores), of_gradient)
        return None, None, total

    @staticmethod
    def jvp(ctx: Any, *changes: Any) -> Any:
        key, scores, gradient = ctx.saved_tensors
        product = _Hvp.run(ctx.smoothing, key, _LastDerivative.run(scores), changes[2])
        return (gradient * changes[2]).sum(-1), product, None

    @staticmethod
    def vmap(info: Any, axes: Any, *arguments: Any) -> Any:
        smoothing, key, scores = arguments
        if info.randomness == "same" and smoothing.smoothness.samples:
            raise ValueError('each row has its own noise, so randomness cannot be "same"')
        return _Smooth.run(smoothing, key, _mapped(scores, axes[2])), (0, 0, None)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _smooth(smoothing: Smoothing, scores: Tensor, key: int | None) -> tuple[Tensor, Tensor]:
    check_shape(smoothing, "scores", scores.shape)
    if scores.is_complex():
        raise TypeError(f"scores must hold real numbers, not {scores.dtype}")
    if not scores.is_floating_point():
        scores = scores.to(torch.get_default_dtype())
    value, gradient, _ = _Smooth.run(smoothing, key, scores)
    return value, gradient


class Layer(torch.nn.Module):
    """From scores to the smoothing's decision, with its `hvp` as the backward pass."""

    def __init__(self, smoothing: Smoothing) -> None:
        super().__init__()
        self.smoothing = smoothing

    def forward(self, scores: Tensor, key: int | None = None) -> Tensor:
        decision: Tensor = _smooth(self.smoothing, scores, key)[1]
        return decision

    def value(self, scores: Tensor, key: int | None = None) -> Tensor:
        """The smoothed best total score, whose gradient is the decision."""
        value: Tensor = _smooth(self.smoothing, scores, key)[0]
        return value

    def extra_repr(self) -> str:
        return repr(self.smoothing)


class FenchelYoungLoss(torch.nn.Module):
    """`value(scores) - <scores, target>` (Berthet et al. 2020), reduced by mean, sum or none.

    A row's gradient is the decision less the target. A term in the target alone is left out.
    """

    def __init__(self, smoothing: Smoothing, reduction: str = "mean") -> None:
        super().__init__()
        if reduction not in ("mean", "sum", "none"):
            raise ValueError(f"reduction is {reduction!r}, but must be mean, sum or none")
        self.layer = Layer(smoothing)
        self.reduction = reduction

    def forward(self, scores: Tensor, target: Tensor, key: int | None = None) -> Tensor:
        check_shape(self.layer.smoothing, "target", target.shape)
        check_target(scores.shape, target.shape)
        # The two terms nearly cancel, so they are kept in double precision.
        exact = scores.to("cpu", torch.promote_types(scores.dtype, torch.float64))
        target = target.cpu()
        unmasked = exact.masked_fill(exact.isneginf() & (target == 0), 0)
        losses = self.layer.value(exact, key) - (unmasked * target).sum(-1)
        losses = losses.to(scores.device, torch.result_type(scores, 1.0))
        if self.reduction == "none":
            return losses
        return losses.mean() if self.reduction == "mean" else losses.sum()
