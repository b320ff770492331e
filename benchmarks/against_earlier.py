"""Today's code beside an earlier commit's: two kinds of step, a match with a bot, and the first start."""

import argparse
import resource
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from earlier import EARLIER, TODAY, checkout, importing_from

BOT = "exec:" + shlex.join([sys.executable, str(Path(__file__).with_name("first_legal_bot.py"))])
# Each defines `work()`, which gives how many units it did.
AEC = """
import random
from euchre_env import euchre_v0
env = euchre_v0.env()
env.reset(seed=0)
def work():
    env.reset()
    steps = 0
    for _ in env.agent_iter():
        observation, _, terminated, truncated, _ = env.last()
        legal = observation["action_mask"].nonzero()[0].tolist()
        env.step(None if terminated or truncated else random.choice(legal))
        steps += 1
    return steps
"""
BATCH = """
from euchre_env import Batch
batch = Batch(1024, copy=False)
batch.reset(seed=0)
def work():
    return len(batch.step(batch.random_actions()).to_act)
"""
MATCH = f"""
from euchre_env import evaluate
def work():
    return evaluate({BOT!r}, "rules", deals=3000, workers=1).pairs
"""
BEST_RATE = """
import time
work()
rates, end = [], time.perf_counter() + 1
while time.perf_counter() < end:
    started = time.perf_counter()
    rates.append(work() / (time.perf_counter() - started))
print(sorted(rates)[len(rates) * 3 // 4])
"""
FIRST_COMMAND = "eval champion rules --deals 50"


def python(code_from, *arguments, **variables):
    command, environment = [sys.executable, "-P", *arguments], importing_from(code_from) | variables
    return subprocess.run(command, env=environment, check=True, capture_output=True).stdout


def rate(program):
    return lambda folder: float(python(folder, "-c", program + BEST_RATE))


def first_starts_a_minute(folder):
    """By the processor's time, with nothing compiled."""
    with tempfile.TemporaryDirectory() as cache:
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        python(folder, "-m", "euchre_env", *FIRST_COMMAND.split(), NUMBA_CACHE_DIR=cache)
        return 60 / (resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before)


MEASURES = {
    "batch": ("Batch steps a second", rate(BATCH), 3),
    "aec": ("AEC steps a second", rate(AEC), 3),
    "bot": ("deals a second against an exec: bot", rate(MATCH), 2),
    "start": ("first starts a minute", first_starts_a_minute, 2),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", default=list(MEASURES), help=", ".join(MEASURES))
    parser.add_argument("--commit", default=EARLIER)
    args = parser.parse_args()
    folders = TODAY, checkout(args.commit)
    for title, measure, rounds in map(MEASURES.get, args.measures):
        by_round = [[measure(folder) for folder in folders] for _ in range(rounds)]
        today, earlier = map(max, zip(*by_round, strict=True))
        print(
            f"{title:38}{today:10,.1f} / {earlier:10,.1f} at {args.commit}{today / earlier:7.2f}x",
            flush=True,
        )
