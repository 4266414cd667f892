"""The commands on 100 MB files, and from a cold start."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from harness import PROGRAM, ROOT, Race

MEGABYTES = 100
BLOCK_ROWS = 1000


def write_table(path, header, labels="", number="{:.6f}"):
    """Rows of uniform numbers. `labels` is a format for each row's series and time."""
    block = np.random.default_rng(0).random((BLOCK_ROWS, len(header) - labels.count(",")))
    rows = [",".join(map(number.format, row)) + "\n" for row in block]
    with path.open("w") as file:
        file.write(",".join(header) + "\n")
        while (series := file.tell()) < MEGABYTES * 10**6:
            file.writelines(labels.format(series, time) + row for time, row in enumerate(rows))


def running(*command):
    return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def against_pandas(work, path, command, peer="pandas reading it", then=lambda frame: frame):
    name, *options = command.split()
    peers = {peer: lambda: then(pd.read_csv(path))}
    ours = running(PROGRAM, name, path, *options)
    return Race(f"`{command}`, {work}", ours, peers, 1, None, "Command")


def races():
    entropy = "learn --method entropy"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for width in (3, 1000, 10, 100):
            write_table(path, [f"c{i}" for i in range(width)])
            yield against_pandas(f"{width:,} columns", path, entropy)
        yield against_pandas("100 columns", path, f"{entropy} --explain")
        yield against_pandas("100 columns", path, "learn")
        yield against_pandas(
            "100 columns",
            path,
            f"{entropy} -o /dev/null",
            "pandas reading and writing it",
            lambda frame: frame.to_csv("/dev/null"),
        )
        write_table(path, [f"c{i}" for i in range(50)], number="{}")
        yield against_pandas("50 columns of 17 digits", path, entropy)
        write_table(path, ["unique_id", "ds", "y", *(f"c{i}" for i in range(10))], "s{},{},")
        yield against_pandas("10 forecasters", path, "combine --by unique_id --rule mlpol")

    small = ROOT / "examples/forecasts.csv"
    peers = {"Python importing NumPy": running(sys.executable, "-c", "import numpy")}
    yield Race(
        "`combine` on 365 rows", running(PROGRAM, "combine", small), peers, 2, None, "Command"
    )
