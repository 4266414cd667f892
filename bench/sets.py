"""Decision sets: oracles, projections, and 1,000 samples."""

import jax
import numpy as np
import optax
from scipy import optimize, sparse, stats

import hannan as hn
from harness import Race

SAMPLES = 1000
rng = np.random.Generator(np.random.SFC64(0))  # NumPy's fastest generator


def ones_at(n, indices, value=1):
    point = np.zeros(n)
    point[indices] = value
    return point


def race(work, call, x, peers, **keywords):
    bound = {name: lambda peer=peer: peer(x) for name, peer in peers.items()}
    return Race(work, lambda: call(x), bound, **keywords)


def sampled(space):
    return hn.Smoothing(space, samples=SAMPLES, threads=1)


def with_optax(argmax, backward=False):
    perturbed = optax.perturbations.make_perturbed_fun(
        argmax, SAMPLES, 1.0, optax.perturbations.Normal()
    )

    @jax.jit
    def run(key, scores):
        forward, pull = jax.vjp(lambda s: perturbed(key, s), scores)
        return (forward, pull(scores)[0]) if backward else forward

    key = jax.random.key(0)
    return lambda scores: jax.block_until_ready(run(key, scores))


def l1_ball(n):
    def argmax(x):
        index = np.abs(x).argmax()
        return ones_at(n, index, np.sign(x[index]))

    def project(x):
        sizes = np.abs(x)
        tau = ((np.sort(sizes)[::-1].cumsum() - 1) / np.arange(1, n + 1)).max()
        return np.copysign(np.maximum(sizes - max(tau, 0), 0), x)

    space, x = hn.L1Ball(n), rng.standard_normal(n)
    yield race(f"l1 ball argmax, N = {n:,}", space.argmax, x, {"NumPy": argmax})
    yield race(f"l1 ball projection, N = {n:,}", space.project, x, {"NumPy": project})


def top_k(n, k):
    def project(x):
        tau = optimize.brentq(lambda t: np.clip(x - t, 0, 1).sum() - k, x.min() - 1, x.max())
        return np.clip(x - tau, 0, 1)

    space, x, name = hn.TopK(n, k), rng.standard_normal(n), f"Top {k:,} of {n:,}"
    peers = {"NumPy": lambda x: ones_at(n, x.argpartition(-k)[-k:])}
    yield race(f"{name}, argmax", space.argmax, x, peers)
    yield race(f"{name}, projection", space.project, x, {"SciPy": project})


def sampled_top_k(n, k):
    def with_numpy(scores, backward=False):
        noise = rng.standard_normal((SAMPLES, n))
        slopes = noise @ scores if backward else None
        noise += scores
        chosen = noise.argpartition(-k, axis=1)[:, -k:].ravel()
        forward = np.bincount(chosen, minlength=n) / SAMPLES
        if not backward:
            return forward
        return forward, np.bincount(chosen, np.repeat(slopes - slopes.mean(), k), n) / SAMPLES

    def argmax(scores):
        return jax.numpy.zeros(n).at[jax.lax.top_k(scores, k)[1]].set(1)

    smooth, x, name = sampled(hn.TopK(n, k)), rng.standard_normal(n), f"Sampled top {k} of {n:,}"
    peers = {"NumPy": with_numpy, "optax": with_optax(argmax)}
    yield race(f"{name}, forward", smooth.gradient, x, peers, target=10, tolerance=0.1)
    peers = {"NumPy": lambda x: with_numpy(x, True), "optax": with_optax(argmax, True)}
    yield race(
        f"{name}, forward and backward",
        lambda x: smooth.estimate(x, x)[1:3],
        x,
        peers,
        target=10,
        tolerance=0.5 * np.sqrt(n),
    )


def ranking(n):
    points = np.arange(1.0, n + 1)

    def project(x):
        order = x.argsort()
        return x - ones_at(n, order, optimize.isotonic_regression(x[order] - points).x)

    space, x = hn.Ranking(n), n * rng.standard_normal(n) / 3
    peers = {"NumPy": lambda x: ones_at(n, x.argsort(), points), "SciPy": stats.rankdata}
    yield race(f"Ranking argmax, N = {n:,}", space.argmax, x, peers)
    yield race(
        f"Ranking projection, N = {n:,}", space.project, x, {"SciPy": project}, tolerance=1e-6
    )


def assignment(n):
    def solve(x):
        rows, cols = optimize.linear_sum_assignment(x.reshape(n, n), maximize=True)
        return rows * n + cols

    def loop(x):
        costs = rng.standard_normal((SAMPLES, n, n)) - x.reshape(n, n)
        cols = np.array([optimize.linear_sum_assignment(cost)[1] for cost in costs])
        return np.bincount((cols + n * np.arange(n)).ravel(), minlength=n * n) / SAMPLES

    space, x = hn.Assignment(n), rng.standard_normal(n * n)
    peers = {"SciPy": lambda x: ones_at(n * n, solve(x))}
    yield race(f"Assignment argmax, {n:,} x {n:,}", space.argmax, x, peers)
    if n <= 100:
        work = f"Sampled assignment, {n} x {n}"
        yield race(work, sampled(space).gradient, x, {"SciPy": loop}, tolerance=0.1)


def grid_in_jax(side, edges):
    """The best route of the one-way grid is the gradient of its value, found by diagonals."""
    ways = np.full((2, 2 * side - 2, side), len(edges))
    for index, (tail, head) in enumerate(edges):
        row, column = divmod(head, side)
        ways[int(head - tail > 1), row + column - 1, row] = index

    def step(best, scores):
        return jax.numpy.maximum(best + scores[0], jax.numpy.roll(best, 1) + scores[1]), None

    def value(scores):
        by_diagonal = jax.numpy.append(scores, -1e9)[ways.swapaxes(0, 1)]
        return jax.lax.scan(step, np.where(np.arange(side) == 0, 0, -1e9), by_diagonal)[0][-1]

    return jax.grad(value)


def paths(side, two_way):
    last = side * side - 1
    edges = [(v, v + 1) for v in range(last) if (v + 1) % side]
    edges += [(v, v + side) for v in range(last + 1 - side)]
    edges = sorted(edges + [(head, tail) for tail, head in edges if two_way])
    numbers = {edge: index for index, edge in enumerate(edges)}
    graph = sparse.csr_array(
        (np.ones(len(edges)), np.transpose(edges).astype(np.int32)), (last + 1,) * 2
    )

    def add_route(costs, point):
        graph.data = costs
        before = sparse.csgraph.dijkstra(graph, indices=0, return_predecessors=True)[1]
        node = last
        while node:
            tail = before.item(node)
            point[numbers[tail, node]] += 1
            node = tail
        return point

    def loop(x):
        total = np.zeros(len(edges))
        for costs in rng.standard_normal((SAMPLES, len(edges))) - x:
            add_route(costs, total)
        return total / SAMPLES

    # Costs are far enough above zero for Dijkstra's algorithm to be right.
    space, x = hn.Paths(edges, 0, last), -10 - 5 * rng.random(len(edges))
    name = f"{side} x {side} {'two' if two_way else 'one'}-way grid"
    peers = {"SciPy": lambda x: add_route(-x, np.zeros(len(edges)))}
    yield race(f"Route argmax, {name}", space.argmax, x, peers)
    if side != 30:
        return
    work, gradient = f"Sampled route, {name}", sampled(space).gradient
    yield race(work, gradient, x, {"SciPy": loop}, target=2 if two_way else 25, tolerance=0.1)
    if not two_way:
        peers = {"optax": with_optax(grid_in_jax(side, edges))}
        yield race(f"{work}, against optax", gradient, x, peers, tolerance=0.1)


def races():
    for n in (10, 1000, 1_000_000):
        yield from l1_ball(n)
        yield from top_k(n, 3)
        yield from top_k(n, n // 2)
        yield from ranking(n)
    for n, k in ((20, 5), (100, 5), (1000, 5), (1000, 100)):
        yield from sampled_top_k(n, k)
    for n in (5, 10, 30, 100, 1000):
        yield from assignment(n)
    for side in (5, 30, 300):
        yield from paths(side, False)
        yield from paths(side, True)
