"""How long the web table takes to answer a move, alone and with twenty tables and `master` busy."""

import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from served import Served

SECONDS = 12
FAST_PACE = 0.3  # the page's pause between moves at its quickest setting that has one


def latencies(table, state, pause, stop):
    times = []
    while not state["is_won"] and not stop.wait(pause * np.random.uniform(0.5, 1.5)):
        started = time.perf_counter()
        state = table.advance(state)
        times.append(1000 * (time.perf_counter() - started))
    return times


def measure(table, title, champions, masters):
    """Champions' tables move at the fast pace; masters' never pause."""
    levels = ["champion"] * champions + ["master"] * masters
    games = [table.new_game({"target": 100}, level, "watch") for level in levels]
    stop = threading.Event()
    with ThreadPoolExecutor(len(games)) as pool:
        pauses = [FAST_PACE * (level == "champion") for level in levels]
        tables = [
            pool.submit(latencies, table, *pair, stop) for pair in zip(games, pauses, strict=True)
        ]
        time.sleep(SECONDS)
        stop.set()
    times = np.concatenate([one.result() for one in tables[: champions or None]])
    median, high, most = np.percentile(times, [50, 95, 100])
    print(
        f"{title:42} median {median:4.0f} ms, 95% {high:4.0f} ms, most {most:4.0f} ms ({len(times)} moves)"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data:
        table = Served(data)
        try:
            measure(table, "one table", 1, 0)
            measure(table, "twenty tables", 20, 0)
            measure(table, "twenty, while master thinks at another", 20, 1)
            measure(table, "master's own table", 0, 1)
        finally:
            table.kill()
