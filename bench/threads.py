"""Two threads, beside one."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import hannan as hn
from commands import against_pandas, write_table
from harness import Race


def on_threads(work, prepare):
    """`prepare` takes a number of threads, and returns what to time."""
    return Race(work, prepare(2), {"one thread": prepare(1)}, target=1.5, tolerance=0)


def races():
    rng = np.random.default_rng(0)

    def sampled(space, scores):
        def prepare(threads):
            smooth = hn.Smoothing(space, samples=10_000, threads=threads)
            return lambda: smooth.gradient(scores)

        return prepare

    yield on_threads(
        "10,000 samples of top 5 of 1,000", sampled(hn.TopK(1000, 5), rng.random(1000))
    )
    yield on_threads(
        "10,000 samples of a 10 x 10 assignment", sampled(hn.Assignment(10), rng.random(100))
    )

    frame = pd.DataFrame(rng.random((200_000, 11)), columns=["y", *"abcdefghij"])
    frame["unique_id"], frame["ds"] = np.divmod(frame.index, 1000)
    yield on_threads(
        "Combining 200 series of 1,000 rows",
        lambda threads: lambda: hn.combine(frame, "y", by="unique_id", threads=threads).forecast,
    )

    with tempfile.TemporaryDirectory() as folder:  # one thread reads while the other learns
        path = Path(folder) / "table.csv"
        write_table(path, [f"c{i}" for i in range(10)])
        yield against_pandas("100 MB, 10 columns", path, "learn --method entropy")
