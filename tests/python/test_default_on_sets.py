"""The default learner on sampled sets: near the leader where that does well, and safe where not."""

import numpy as np
import pytest

import hannan as hn


def regret(space, costs, method="auto", **options):
    learner = hn.Learner(space, method, **options)
    learner.run(costs)
    return learner.ledger.regret


def test_five_stocks_cost_little_more_than_the_leader(data):
    relatives = np.loadtxt(data / "portfolios" / "nyse_o.csv.gz", delimiter=",", skiprows=1)
    space = hn.TopK(relatives.shape[1], 5)
    ours = np.mean([regret(space, -relatives, seed=seed) for seed in range(3)])
    assert ours <= 1.25 * regret(space, -relatives, "leader")


TRAP = np.array([[0.5, 0], *[[0, 1], [1, 0]] * 1820])[:3640]
TRAPS = {
    "parallel edges": (hn.Paths(["st", "st"], "s", "t"), TRAP),
    "two routes": (hn.Paths(["sa", "sb", "at", "bt"], "s", "t"), np.tile(TRAP / 2, 2)),
    "two joined routes": (
        hn.Paths(["sa", "sb", "at", "bt", "ab", "ba"], "s", "t"),
        np.column_stack([TRAP / 2, TRAP / 2, np.ones_like(TRAP)]),
    ),
    "top-k": (hn.TopK(2, 1), TRAP),
    "oracle": (hn.Oracle(2, hn.Simplex(2).argmax), TRAP),
}


@pytest.mark.parametrize(("space", "costs"), TRAPS.values(), ids=TRAPS)
def test_the_leaders_trap_is_escaped(space, costs):
    assert regret(space, costs, "leader") > 1800
    assert np.mean([regret(space, costs, seed=seed) for seed in range(3)]) <= 50
