"""Combining forecasts, per round.

river is given its rows as ready dicts, and models that only read a column. It is timed on
`learn_one` alone, which also forecasts. Its rule differs, so the answers are not compared.
"""

from collections.abc import Iterator

import numpy as np
from river import base, ensemble

import hannan as hn
from harness import Race


class Column(base.Regressor):
    def __init__(self, index: int) -> None:
        self.index = index

    def learn_one(self, x: dict[int, float], y: float) -> None:
        pass

    def predict_one(self, x: dict[int, float]) -> float:
        return x[self.index]


def race(rule: str, n: int, target: float, whole: bool = True) -> Race:
    rng = np.random.default_rng(0)
    rows, few = 200_000 // n, 10_000 // n
    y = rng.normal(size=rows)
    x = (y + rng.normal(size=rows))[:, None] + rng.normal(size=(rows, n)) * np.linspace(1, 2, n)
    rounds = list(zip(x[:few], y[:few].tolist(), strict=True))
    dicts = [(dict(enumerate(row.tolist())), outcome) for row, outcome in rounds]

    def in_turn() -> None:
        combiner = hn.Combiner(n, rule=rule)
        for row, outcome in rounds:
            combiner.update(row, outcome)

    model = ensemble.EWARegressor([Column(i) for i in range(n)], learning_rate=0.01)

    def river() -> None:
        for row, outcome in dicts:
            model.learn_one(row, outcome)

    return Race(
        f"{rule}, {n:,} forecasters, {'a whole table' if whole else 'a round at a time'}",
        (lambda: hn.combine(x, y, rule=rule)) if whole else in_turn,
        {"river": river},
        target=target,
        tolerance=None,
        units=rows if whole else few,
        peer_units=few,
    )


def races() -> Iterator[Race]:
    yield race("mlpol", 10, 100)
    yield race("auto", 10, 3)
    yield race("auto", 100, 2)
    yield race("auto", 1000, 5)
    yield race("auto", 10, 2, whole=False)
