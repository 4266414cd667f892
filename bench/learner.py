"""Learners, by the round."""

import pickle

import numpy as np
from scipy import special

import hannan as hn
from harness import Race

ETA, STEP = 20.0, 0.05


def project(point):
    ordered = np.sort(point)[::-1]
    return np.maximum(point - np.max((ordered.cumsum() - 1) / np.arange(1, len(point) + 1)), 0)


class Entropy:
    def __init__(self, n):
        self.scores = np.zeros(n)

    def predict(self):
        return special.softmax(self.scores / ETA)

    def update(self, cost):
        self.scores -= cost


class Descent:
    def __init__(self, n):
        self.point = np.full(n, 1 / n)

    def predict(self):
        return self.point

    def update(self, cost):
        self.point = project(self.point - STEP * cost)


def play(learner, costs):
    for cost in costs:
        learner.predict()
        learner.update(cost)
    return learner.predict()


def random_costs(n):
    return np.random.default_rng(n).random((200, n))


def by_round(name, options, peer, n, target):
    costs = list(random_costs(n))
    return Race(
        f"One {name} round, N = {n:,}",
        lambda: play(hn.Learner(hn.Simplex(n), name, **options), costs),
        {"NumPy": lambda: play(peer(n), costs)},
        target,
        units=len(costs),
    )


def obvious_ledger(costs, explain):
    """A whole run at once, which a fixed eta allows: its regret, and Lemma 2's divergence."""
    scores = np.vstack([np.zeros(costs.shape[1]), -costs.cumsum(axis=0)])
    paid = np.vdot(special.softmax(scores[:-1] / ETA, axis=1), costs)
    if not explain:
        return paid + scores[-1].max()
    return paid + np.diff(ETA * special.logsumexp(scores / ETA, axis=1)).sum()


def whole_run(rounds, n, explain):
    costs = np.random.default_rng(n).random((rounds, n))

    def ours():
        learner = hn.Learner(hn.Simplex(n), "entropy", eta=ETA, explain=explain)
        learner.run(costs)
        return learner.ledger["divergence" if explain else "regret"]

    work = f"A round of a run with its ledger{', explained' if explain else ''}, N = {n:,}"
    peers = {"NumPy": lambda: obvious_ledger(costs, explain)}
    return Race(work, ours, peers, tolerance=1e-6, units=rounds)


def save_and_load(n):
    """The peer pickles the same arrays, with no checksum and no check."""
    learner, arrays = hn.Learner(hn.Simplex(n)), Descent(n)
    arrays.totals, arrays.dropped, arrays.scores = np.zeros((3, n))
    return Race(
        f"Save and load, N = {n:,}",
        lambda: pickle.loads(pickle.dumps(learner)).predict(),
        {"pickle": lambda: pickle.loads(pickle.dumps(arrays)).predict()},
    )


def races():
    for n, target in ((10, 8), (10_000, 2)):
        yield by_round("entropy", {"eta": ETA}, Entropy, n, target)
        yield by_round("descent", {"step": STEP}, Descent, n, target)
    for rounds, n in ((100_000, 10), (1000, 1000)):
        yield from (whole_run(rounds, n, explain) for explain in (False, True))
    yield from (save_and_load(n) for n in (10, 100_000))
