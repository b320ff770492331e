"""Hands a second of two ranks on loopback, against one rank on one core.

Run it with `torchrun --nproc-per-node 2`. The two kinds of update take turns, and so do the ranks in
working alone, because the speed of a shared machine's cores drifts by the second.
"""

import copy
import time

import torch
from torch import distributed as dist

from euchre_training.run.folder import load_config
from euchre_training.run.learner import Learner
from euchre_training.setup.hardware import Hardware
from euchre_training.setup.ranks import Ranks

ROUNDS = 16

config = load_config("champion")
torch.set_num_threads(1)
together = Ranks()
alone = copy.copy(together)
alone.rank, alone.count = 0, 1
learners = [Learner(config, Hardware(config, ranks)) for ranks in (alone, together)]
for learner in learners:
    learner.update(0.1)

seconds = torch.zeros(2)
for turn in range(ROUNDS):
    for kind, learner in enumerate(learners):
        dist.barrier()
        is_timer = turn % together.count == together.rank
        started = time.perf_counter()
        if is_timer or kind:
            learner.update(0.1)
        seconds[kind] += is_timer * (time.perf_counter() - started)

one, each = ROUNDS * config.hands_per_update / together.total(seconds)
if together.rank == 0:
    every = each * together.count
    print(f"{every:,.0f} / {one:,.0f} hands/s: {every / one:.2f}x (target 1.6x)")
