"""One core's training time to draw level with `rules`: our trainer against the MaskablePPO example.

Imports, compilation, export and evaluation are left out of both times.
"""

import contextlib
import io
import runpy
import sys
import tempfile
import time
from pathlib import Path

from euchre_env import evaluate
from euchre_env._util.checkpoints import checkpoints_of, read_manifest
from euchre_training import export_policy, train

EXAMPLE = Path(__file__).parent.parent / "examples/sb3_maskable_ppo.py"
MOST_SECONDS = 900


def is_level(title, seconds, model):
    result = evaluate(model, "rules", deals=20_000, workers=1)
    print(f"{title} after {seconds:.1f} s: {result}", flush=True)
    return result.mean >= 0


def our_seconds(folder):
    """The schedules follow the budget, so each budget is a new run. The first only warms up."""
    for updates in 1, 15, 20, 25, 30, 40, 50, 70, 100, 150, 200:
        run = folder / str(updates)
        settings = {"hands": 0, "updates": updates, "eval_deals": 2, "eval_every": 0, "threads": 1}
        policy = train("ppo", run, overrides=settings)
        seconds = read_manifest(checkpoints_of(run)[-1]).seconds
        if updates > 1 and is_level("ppo", seconds, policy):
            return seconds
    return float("inf")


def examples_seconds(folder):
    policy, seconds = folder / "sb3.onnx", 0
    sys.argv = [str(EXAMPLE), "--seconds", "0", "--out", str(policy)]
    with contextlib.redirect_stdout(io.StringIO()):
        example = runpy.run_path(str(EXAMPLE))
    while seconds < MOST_SECONDS:
        started, stride = time.perf_counter(), max(5, seconds / 8)
        while time.perf_counter() - started < stride:
            example["model"].learn(1, reset_num_timesteps=False)
        seconds += time.perf_counter() - started
        if is_level(
            "MaskablePPO", seconds, export_policy(example["model"], policy, overwrite=True)
        ):
            break
    return seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = our_seconds(Path(folder)), examples_seconds(Path(folder))
    bound = "at least " * (theirs >= MOST_SECONDS)
    print(f"{ours:.1f} s against {bound}{theirs:.0f} s: {bound}{theirs / ours:.0f}x (target 10x)")
