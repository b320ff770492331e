"""CPU time to train from nothing to `champion-1`'s level, as a share of what its own recipe takes.

That recipe's time is its 5.6 million hands at the speed that it has here. Ours trains on the same
rules, opponents and partners. The schedules follow the budget, so each share is a run of its own.
"""

import argparse
import time

import torch

from euchre_env import evaluate
from euchre_env.play.model import Model, shipped
from euchre_env.players.network import ModelAgent
from euchre_training.run.folder import load_config
from euchre_training.run.learner import Learner
from euchre_training.setup.hardware import Hardware
from euchre_training.setup.ranks import Ranks

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("shares", nargs="*", type=float, default=[0.2, 0.4])
args = parser.parse_args()
TIMED_UPDATES = 15
torch.set_num_threads(1)


def ready(config):
    learner = Learner(config, Hardware(config, Ranks()))
    Learner(config, Hardware(config, Ranks())).update(0)  # which compiles every kernel
    return learner, time.process_time()


recipe = load_config("champion-1")
learner, started = ready(recipe)
for _ in range(TIMED_UPDATES):
    learner.update(0.5)
speed = TIMED_UPDATES * recipe.hands_per_update / (time.process_time() - started)
whole = int(shipped("champion-1").metadata["hands"]) / speed
print(f"champion-1's recipe: {speed:,.0f} hands a second, so {whole:,.0f} s", flush=True)

table = {key: getattr(recipe, key) for key in ("rules", "opponents", "partners")}
sizes = {"play_layers": [64, 160, 160], "hands_per_update": 2048, "learning_rate": 0.006}
config = load_config("ppo", table | sizes | {"minibatches": 6, "averaging": 0.96})
for share in args.shares:
    learner, started = ready(config)
    while (progress := (time.process_time() - started) / (share * whole)) < 1:
        learner.update(progress)
    agent = ModelAgent(Model(learner.export({}), "the policy"))
    result = evaluate(agent, "champion-1", deals=100_000, workers=1)
    print(f"In {share:.0%} of that time (target 20%): {result}", flush=True)
