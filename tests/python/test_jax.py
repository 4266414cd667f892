import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

jax = pytest.importorskip("jax")
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_disable_most_optimizations", True)  # compiling is most of the time here

from jax.test_util import check_grads  # noqa: E402

from hannan.jax import FenchelYoungLoss, Layer  # noqa: E402
from layer_cases import EXACT, SAMPLED, SCORES, SOFTMAX, VECTORS  # noqa: E402


@pytest.mark.parametrize("name", EXACT)
def test_check_grads(name):
    layer = Layer(EXACT[name])
    check_grads(jax.jit(layer), (SCORES[0],), order=1)
    check_grads(jax.jit(layer.value), (SCORES[0],), order=2 if name == "gaussian" else 1)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_entropy_is_softmax_and_cross_entropy(dtype):
    scores, target = SCORES[0, 0].astype(dtype), np.eye(4, dtype=dtype)[1]
    scores[2] = -np.inf
    loss, slope = jax.value_and_grad(FenchelYoungLoss(SOFTMAX))(scores, target)
    assert loss.dtype == slope.dtype == dtype
    assert_allclose(loss, -jax.nn.log_softmax(scores)[1], rtol=1e-6)
    assert_allclose(slope, jax.nn.softmax(scores) - target, rtol=1e-6)


def test_function_transforms():
    layer = Layer(EXACT["gaussian"])
    expected = layer.smoothing.hessian(SCORES[:, 0])
    assert_allclose(jax.vmap(jax.vmap(layer), in_axes=1, out_axes=1)(SCORES), layer(SCORES))
    for second in jax.jacrev(layer), jax.jacfwd(layer), jax.hessian(layer.value):
        assert_allclose(jax.jit(jax.vmap(second))(SCORES[:, 0]), expected, atol=1e-12)
    with pytest.raises(ValueError, match="do not support JVP"):
        jax.jacrev(jax.jacrev(layer))(SCORES[0, 0])


def test_the_backward_pass_has_the_noise_of_its_forward_pass():
    layer, rows, vectors = Layer(SAMPLED), SCORES[:, 0], VECTORS[:, 0]
    for forward in jax.jit(layer), jax.vmap(layer, in_axes=(0, None)):
        decisions, backward = jax.vjp(lambda x, forward=forward: forward(x, 7), rows)
        assert_allclose(decisions, SAMPLED.gradient(rows, 7))
        assert_allclose(backward(vectors)[0], SAMPLED.hvp(rows, vectors, 7))
    jacobians = jax.vmap(jax.jacfwd(lambda x: layer(x, 7)))(rows)
    assert_allclose(jacobians, SAMPLED.hessian(rows, 7), atol=1e-12)


def test_random_keys():
    layer, keys = Layer(SAMPLED), jax.random.split(jax.random.key(0), 3)
    together = jax.vmap(layer)(SCORES, keys)
    assert_array_equal(together, [layer(*pair) for pair in zip(SCORES, keys, strict=True)])
    assert_array_equal(layer(SCORES[0], jax.random.key_data(keys[0])), together[0])
    assert not np.array_equal(layer(SCORES[0], keys[1]), together[0])


def test_bad_input():
    with pytest.raises(ValueError, match="needs a key"):
        Layer(SAMPLED)(SCORES)
    with pytest.raises(ValueError, match="last axis must have 4"):
        Layer(SOFTMAX)(np.zeros((4, 2)))
    with pytest.raises(ValueError, match="target has the shape"):
        FenchelYoungLoss(SOFTMAX)(np.zeros((3, 4)), np.zeros((3, 1)))


def test_class_numbers_are_not_taken_for_one_target():
    with pytest.raises(ValueError, match="a decision for each row"):
        FenchelYoungLoss(SOFTMAX)(np.zeros((4, 4)), np.arange(4))


def test_the_loss_keeps_its_digits_under_large_scores():
    loss = FenchelYoungLoss(SOFTMAX)(np.full(4, 4096, np.float16), np.eye(4)[0])
    assert_allclose(loss, np.log(4), rtol=1e-3)
