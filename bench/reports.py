"""What --report adds to a run: a speed-up of 0.8x means that it took a quarter longer."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np

from harness import PROGRAM, Race

SHAPES = [(1_000_000, 5), (2_000, 1_000)]


def races():
    with tempfile.TemporaryDirectory() as folder:
        table, page = Path(folder) / "table.csv", Path(folder) / "page.html"
        for rounds, columns in SHAPES:
            random = np.random.default_rng(0)
            values = random.normal(size=(rounds, 1)) + random.normal(size=(rounds, columns))
            header = ",".join(["y", *(f"c{i}" for i in range(1, columns))])
            np.savetxt(table, values, "%.4f", ",", header=header, comments="")
            for command in "learn", "combine":

                def run(*more, command=command):
                    arguments = [PROGRAM, command, table, *more]
                    subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL)

                run("--report", page)
                size = page.stat().st_size / 1000
                yield Race(
                    f"{command} --report, {rounds:,} x {columns:,} (a page of {size:.0f} kB)",
                    lambda run=run: run("--report", page),
                    {"without a report": run},
                    target=0.75,
                    tolerance=None,
                    interface="Command",
                )
