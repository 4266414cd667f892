"""A whole run on a 100 MB CSV, against pandas merely reading the file."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from harness import PROGRAM, Race


def learn_from_csv(folder, rows, columns, decimals):
    path = Path(folder) / "costs.csv"
    times = pd.date_range("2000", periods=rows, freq="min", name="time")
    costs = pd.DataFrame(10 * np.random.default_rng(0).random((rows, columns)), times)
    costs.add_prefix("action_").round(decimals).to_csv(path)
    command = [PROGRAM, "learn", path, "--method", "entropy", "--threads", "1"]
    return Race(
        f"Learn from a CSV of {rows:,} rows and {columns} columns, {decimals} decimals",
        lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL),
        {"pandas.read_csv alone": lambda: pd.read_csv(path)},
        target=1,
        tolerance=None,
        interface="command line",
    )


def races():
    with tempfile.TemporaryDirectory() as folder:
        yield learn_from_csv(folder, 110_000, 50, 16)
        yield learn_from_csv(folder, 500_000, 20, 6)
