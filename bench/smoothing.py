"""Exact smoothings."""

import entmax
import jax
import numpy as np
import optax
import ot
import torch
import winning
from scipy import special

import hannan as hn
from harness import Race, random_scores

torch.set_num_threads(1)


def jitted(function, *arguments):
    compiled, arrays = jax.jit(function), [jax.numpy.asarray(a) for a in arguments]
    return lambda: compiled(*arrays).block_until_ready()


def quadrature_parts(scores):
    """64 nodes shared by all scores, which keeps the peer linear in their number."""
    x, step = np.linspace(-4, 6, 64, retstep=True)
    z = x[:, None] - (scores - scores.max())
    cdf = special.ndtr(z)
    return step * cdf.prod(axis=1), np.exp(-0.5 * z * z) / (np.sqrt(2 * np.pi) * cdf)


def quadrature(scores):
    cdf, hazard = quadrature_parts(scores)
    return cdf @ hazard


def quadrature_hvp(scores, vector):
    cdf, hazard = quadrature_parts(scores)
    return vector * ((cdf * hazard.sum(axis=1)) @ hazard) - (cdf * (hazard @ vector)) @ hazard


def quadrature_hessian(scores):
    cdf, hazard = quadrature_parts(scores)
    products = hazard.T @ (cdf[:, None] * hazard)
    return np.diag(products.sum(axis=1)) - products


def gaussian(n, target):
    scores, smooth = random_scores(n), hn.Smoothing(hn.Simplex(n))
    abilities = -scores
    peers = {
        "SciPy": lambda: quadrature(scores),
        "winning": lambda: winning.race_probabilities(abilities),
    }
    return Race(
        f"Gaussian weights, N = {n:,}", lambda: smooth.gradient(scores), peers, target, 1e-5
    )


def gaussian_curvature(n):
    (scores, vector), smooth = random_scores(2, n), hn.Smoothing(hn.Simplex(n))
    peers = {"SciPy": lambda: quadrature_hvp(scores, vector)}
    yield Race(f"Gaussian hvp, N = {n:,}", lambda: smooth.hvp(scores, vector), peers, 2, 1e-5)
    if n <= 1000:
        peers = {"SciPy": lambda: quadrature_hessian(scores)}
        yield Race(f"Gaussian Hessian, N = {n:,}", lambda: smooth.hessian(scores), peers, 2, 1e-5)


def gaussian_ball_and_box(n):
    scores, lower, upper = random_scores(n), -np.ones(n), np.ones(n)
    ball, box = hn.Smoothing(hn.Ball(n)), hn.Smoothing(hn.Box(lower, upper))
    peak, widths = np.sqrt(2) * special.poch(n / 2, 0.5) / n, upper - lower
    peers = {"SciPy": lambda: peak * special.hyp1f1(0.5, n / 2 + 1, -scores @ scores / 2) * scores}
    yield Race(f"Gaussian on a ball, N = {n:,}", lambda: ball.gradient(scores), peers)
    peers = {"SciPy": lambda: lower + widths * special.ndtr(scores)}
    yield Race(f"Gaussian on a box, N = {n:,}", lambda: box.gradient(scores), peers)


def softmax(shape, target):
    scores, smooth = random_scores(*shape), hn.Smoothing(hn.Simplex(shape[-1]), "entropy")
    tensor = torch.from_numpy(scores)
    peers = {
        "PyTorch": lambda: torch.softmax(tensor, -1),
        "JAX": jitted(jax.nn.softmax, scores),
        "SciPy": lambda: special.softmax(scores, -1),
    }
    size = " x ".join(f"{length:,}" for length in shape)
    return Race(f"Softmax, N = {size}", lambda: smooth.gradient(scores), peers, target)


def softmax_hvp(n):
    (scores, vector), smooth = random_scores(2, n), hn.Smoothing(hn.Simplex(n), "entropy")

    def obvious():
        weights = special.softmax(scores)
        return weights * (vector - weights @ vector)

    return Race(f"Softmax hvp, N = {n:,}", lambda: smooth.hvp(scores, vector), {"SciPy": obvious})


def sparse(n, spread):
    scores, space = spread * random_scores(n), hn.Simplex(n)
    tensor, tsallis = torch.from_numpy(scores), hn.Smoothing(space, "tsallis")
    size = f"N = {n:,}{', dense' if spread < 1 else ''}"
    peers = {
        "POT": lambda: ot.utils.proj_simplex(scores),
        "optax": jitted(optax.projections.projection_simplex, scores),
        "entmax": lambda: entmax.sparsemax(tensor, -1, min(n, 100) if spread == 1 else None),
    }
    yield Race(f"Simplex projection, {size}", lambda: space.project(scores), peers, 10)
    peers = {"entmax": lambda: entmax.entmax15(tensor, -1, min(n, 100) if spread == 1 else None)}
    yield Race(f"Tsallis 1.5, {size}", lambda: tsallis.gradient(scores), peers, 5)


def races():
    yield from (gaussian(*size) for size in [(10, 10), (100, 25), (1000, 200), (100_000, 500)])
    for n in (10, 1000, 100_000):
        yield from gaussian_curvature(n)
    for n in (10, 100_000):
        yield from gaussian_ball_and_box(n)
    yield from (softmax(*s) for s in [((10,), 3), ((1000,), 3), ((10**6,), 2), ((1024, 100), 2)])
    yield from (softmax_hvp(n) for n in (10, 100_000))
    for n, spread in [(10, 1), (1000, 1), (10**6, 1), (10**6, 1e-6)]:
        yield from sparse(n, spread)
