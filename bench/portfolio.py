"""Portfolios.

universal-portfolios needs six, and pandas below version 3, so give it an environment of its own.
Where it is not installed, only the race against SciPy is run.
"""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.optimize import minimize

import hannan as hn
from harness import DATA, Race


def market() -> tuple[str, np.ndarray]:
    if DATA:
        return "NYSE(O)", np.loadtxt(DATA / "portfolios/nyse_o.csv.gz", delimiter=",", skiprows=1)
    return "generated", np.exp(0.02 * np.random.default_rng(0).standard_normal((5651, 36)))


def best_by_slsqp(relatives: np.ndarray) -> float:
    n = relatives.shape[1]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        growth = relatives @ weights
        return -np.log(growth).sum(), -(1 / growth) @ relatives

    total = {"type": "eq", "fun": lambda weights: weights.sum() - 1, "jac": lambda _: np.ones(n)}
    options = {"method": "SLSQP", "bounds": [(0, 1)] * n, "constraints": total, "tol": 1e-9}
    return -float(minimize(loss, np.full(n, 1 / n), jac=True, **options).fun)


def races() -> Iterator[Race]:
    name, relatives = market()
    rounds, n = relatives.shape
    size = f"{name}, {rounds} x {n}"
    yield Race(
        f"Best portfolio, {size}",
        lambda: hn.best_portfolio(relatives).log_wealth,
        {"SciPy SLSQP": lambda: best_by_slsqp(relatives)},
        tolerance=1e-6,
    )
    if not importlib.util.find_spec("universal"):
        print("universal-portfolios is not installed, so its race is left out", file=sys.stderr)
        return
    from universal.algos import ONS

    def ours() -> float:
        weights = hn.Learner(hn.Simplex(n), "newton", loss="log-wealth").run(relatives)
        return float(np.log(np.einsum("ij,ij->i", weights, relatives)).sum())

    def theirs() -> float:
        # Its step alone, without the bookkeeping of its `run`, which is slower still.
        peer, log_wealth = ONS(), 0.0
        weights = peer.init_weights(range(n))
        peer.init_step(pd.DataFrame(relatives))
        for row in relatives:
            log_wealth += np.log(weights @ row)
            weights = peer.step(row, weights, None)
        return log_wealth

    # Its interior-point solver stops short of each minimum, so the wealths differ a little.
    peers = {"universal-portfolios": theirs}
    yield Race(f"Online Newton Step, {size}", ours, peers, target=100, tolerance=0.005)
