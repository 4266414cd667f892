"""The commands on large files, beside merely reading them."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from harness import PROGRAM, Race

MEGABYTES = 100
BLOCK_ROWS = 1000


def write_table(path: Path, header: list[str], labels: str = "") -> None:
    """Rows of uniform numbers. `labels` is a format for each row's series and time."""
    block = np.random.default_rng(0).random((BLOCK_ROWS, len(header) - labels.count(",")))
    rows = [",".join(f"{value:.6f}" for value in row) + "\n" for row in block]
    with path.open("w") as file:
        file.write(",".join(header) + "\n")
        while (series := file.tell()) < MEGABYTES * 10**6:
            file.writelines(labels.format(series, time) + row for time, row in enumerate(rows))


def against_reading(work: str, path: Path, command: str, target: float) -> Race:
    name, *options = command.split()
    run = [str(PROGRAM), name, str(path), *options]
    return Race(
        f"`{command}`, {MEGABYTES} MB, {work}",
        lambda: subprocess.run(run, check=True, stdout=subprocess.DEVNULL),
        {"pandas.read_csv alone": lambda: pd.read_csv(path)},
        target=target,
        tolerance=None,
        interface="Command",
    )


def races() -> Iterator[Race]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for width in (10, 100, 1000):
            write_table(path, [f"c{i}" for i in range(width)])
            yield against_reading(f"{width} columns", path, "learn --method entropy", target=1)
        write_table(path, ["unique_id", "ds", "y", *(f"c{i}" for i in range(10))], "s{},{},")
        yield against_reading("series of 10 forecasters", path, "combine --rule mlpol", target=1)
