"""The strength of `euchre train quick` and the time that it takes, beside an earlier commit's.

The two take turns, over three seeds, which takes twenty minutes. Their budgets are in seconds,
so the machine should be idle. Each policy then plays deals that no run has trained or been tuned on.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from earlier import EARLIER, TODAY, checkout, importing_from

from euchre_env import evaluate
from euchre_env._util.checkpoints import checkpoints_of, read_manifest
from euchre_env._util.intervals import estimate

SEEDS, DEALS, SEED_OF_DEALS = 3, 30_000, 4040


def seconds_to_train(code, out, *settings):
    """Of the whole command, with its imports, its exports and its closing evaluations."""
    command = [sys.executable, "-P", "-m", "euchre_env", "train", "quick", "--out", out]
    command += [word for setting in settings for word in ("--set", setting)]
    started = time.perf_counter()
    subprocess.run(command, env=importing_from(code), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def report(runs):
    points = {}
    for name, own in runs.items():
        results = [evaluate(run, "rules", deals=DEALS, seed=SEED_OF_DEALS) for run in own]
        points[name] = np.mean([result.samples for result in results], 0)
        for run, result in zip(own, results, strict=True):
            saved = read_manifest(checkpoints_of(run)[-1])
            print(f"{run.name}: {saved.hands:,} hands in {saved.seconds:.0f} s, {result}")
        print(f"{name}, mean of the seeds against rules: {estimate(points[name])}")
    print(f"today less {EARLIER}, on the same deals: {estimate(points['today'] - points[EARLIER])}")
    matches = [
        evaluate(ours, theirs, deals=DEALS, seed=SEED_OF_DEALS + 1 + number)
        for number, (ours, theirs) in enumerate(zip(runs["today"], runs[EARLIER], strict=True))
    ]
    by_seed = ", ".join(f"{match.mean:+.3f}" for match in matches)
    together = estimate(np.concatenate([match.samples for match in matches]))
    print(f"today against {EARLIER}: {together} ({by_seed})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a new folder for the runs")
    out, codes = parser.parse_args().out, {EARLIER: checkout(), "today": TODAY}
    for name, code in codes.items():
        seconds_to_train(code, out / f"{name}-compiling", "updates=1")
    runs = {name: [out / f"{name}-{seed}" for seed in range(SEEDS)] for name in codes}
    seconds = dict.fromkeys(codes, 0.0)
    for seed in range(SEEDS):
        for name, code in codes.items():
            seconds[name] += seconds_to_train(code, runs[name][seed], f"seed={seed}") / SEEDS
    report(runs)
    now, before = seconds["today"], seconds[EARLIER]
    print(f"whole commands: {now:.0f} s against {before:.0f} s, {now / before:.2f} (target 0.4)")
