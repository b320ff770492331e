"""Hands a second of two `torchrun` ranks on loopback, against one rank, each on its own core."""

import csv
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path


def hands_per_second(ranks):
    with tempfile.TemporaryDirectory() as run:
        torchrun = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
        training = ["-m", "euchre_env", "train", "champion", "--out", run, "--set", "seconds=30"]
        subprocess.run([*torchrun, *training], check=True, capture_output=True)
        with Path(run, "metrics.csv").open() as file:
            rows = list(csv.DictReader(file))[1:]  # the first row includes start-up
    return statistics.median(float(row["hands_per_second"]) for row in rows)


if __name__ == "__main__":
    one, two = hands_per_second(1), hands_per_second(2)
    print(f"{two:,.0f} / {one:,.0f} hands/s: {two / one:.2f}x (target 1.6x)")
