import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose

torch = pytest.importorskip("torch")

from torch.func import grad, hessian, jacrev, vmap  # noqa: E402
from torch.utils.checkpoint import checkpoint  # noqa: E402

from hannan.torch import FenchelYoungLoss, Layer  # noqa: E402
from layer_cases import EXACT, SAMPLED, SCORES, SOFTMAX, VECTORS  # noqa: E402

# Some releases of PyTorch warn of their own use of torch.jit.
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")


def leaf(array, dtype=torch.float64):
    return torch.tensor(array, dtype=dtype, requires_grad=True)


@pytest.mark.parametrize("name", EXACT)
def test_gradcheck(name):
    layer, scores = Layer(EXACT[name]), leaf(SCORES[0])
    assert torch.autograd.gradcheck(layer, scores, check_forward_ad=True)
    assert torch.autograd.gradcheck(layer.value, scores, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(layer.value, scores)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.bfloat16])
def test_entropy_is_softmax_and_cross_entropy(dtype):
    scores, labels = leaf(SCORES[:, 0], dtype), torch.tensor([0, 3, 1])
    with torch.no_grad():
        scores[0, 2] = -np.inf
    torch.testing.assert_close(Layer(SOFTMAX)(scores), scores.softmax(-1))
    ours = FenchelYoungLoss(SOFTMAX)(scores, torch.nn.functional.one_hot(labels))
    theirs = torch.nn.functional.cross_entropy(scores, labels)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(loss, scores) for loss in (ours, theirs)))


def test_function_transforms():
    layer, scores = Layer(EXACT["gaussian"]), torch.tensor(SCORES)
    expected = layer.smoothing.hessian(SCORES[:, 0])
    assert_allclose(vmap(vmap(layer), in_dims=1, out_dims=1)(scores), layer(scores))
    assert_allclose(vmap(grad(layer.value))(scores[:, 0]), layer(scores[:, 0]))
    assert_allclose(vmap(jacrev(layer))(scores[:, 0]), expected, atol=1e-12)
    assert_allclose(vmap(hessian(layer.value))(scores[:, 0]), expected, atol=1e-12)
    with pytest.raises(NotImplementedError, match="third derivative"):
        jacrev(jacrev(layer))(scores[0, 0])


def test_the_backward_pass_has_the_noise_of_its_forward_pass():
    layer, rows, vectors = Layer(SAMPLED), SCORES[:, 0], VECTORS[:, 0]
    torch.manual_seed(3)
    key = int(torch.randint(2**63 - 1, ()))
    for forward in layer, vmap(layer), lambda x: checkpoint(layer, x, use_reentrant=False):
        torch.manual_seed(3)
        scores = leaf(rows)
        first, second = forward(scores), forward(scores)
        first.backward(torch.tensor(vectors))
        assert not torch.equal(first, second)
        assert_allclose(first.detach(), SAMPLED.gradient(rows, key))
        assert_allclose(scores.grad, SAMPLED.hvp(rows, vectors, key))
    jacobians = vmap(jacrev(lambda x: layer(x, key=7)))(torch.tensor(rows))
    assert_allclose(jacobians.mT, SAMPLED.hessian(rows, 7), atol=1e-12)


@pytest.mark.filterwarnings("ignore:The .grad attribute")  # from the compiler's own inspection
def test_compiled():
    model = torch.nn.Sequential(torch.nn.Tanh(), Layer(EXACT["gaussian"]))
    scores, vectors = leaf(SCORES), torch.tensor(VECTORS)
    expected = torch.autograd.grad(model(scores), scores, vectors)
    compiled = torch.compile(model, backend="aot_eager")
    torch.testing.assert_close(torch.autograd.grad(compiled(scores), scores, vectors), expected)


def test_empty_batches_and_bad_input():
    layer = Layer(SAMPLED)
    assert layer(torch.zeros(0, 4)).shape == (0, 4)
    with pytest.raises(ValueError, match="last axis must have 4"):
        layer(torch.zeros(4, 2))
    with pytest.raises(ValueError, match="target has the shape"):
        FenchelYoungLoss(SOFTMAX)(torch.zeros(3, 4), torch.zeros(3, 1))
    with pytest.raises(ValueError, match="the score is nan"):
        layer(torch.full((4,), np.nan))


def test_the_example_learns_edge_costs(root):
    found = runpy.run_path(str(root / "examples/learn_edge_costs.py"))
    assert found["before"] < 0.5 < 0.9 < found["after"]
    assert_allclose((found["prices"] / found["prices"][0]).detach(), [1, 3, 0.5], rtol=0.1)


def test_class_numbers_are_not_taken_for_one_target():
    with pytest.raises(ValueError, match="a decision for each row"):
        FenchelYoungLoss(SOFTMAX)(torch.zeros(4, 4), torch.arange(4))


def test_the_loss_keeps_its_digits_under_large_scores():
    loss = FenchelYoungLoss(SOFTMAX)(torch.full((4,), 1e8), torch.eye(4)[0])
    assert loss.dtype == torch.float32
    assert_allclose(loss, np.log(4), rtol=1e-6)
