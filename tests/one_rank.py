"""Run under `torchrun`: train, and note this rank's deals and weights at each update."""

import hashlib
import json
import os
import sys
from pathlib import Path

from helpers import TINY

from euchre_training import hands, train
from euchre_training.learner import Learner

folder, notes = Path(sys.argv[1]), {"deals": [], "weights": []}
deal_hands, update = hands.deal_hands, Learner.update


def noting_deals(*arguments):
    games = deal_hands(*arguments)
    notes["deals"] += map(str, games.dealt)
    return games


def noting_weights(learner, progress):
    metrics = update(learner, progress)
    if learner.config.minibatches == 1:  # the rehearsal before the clock starts
        notes["deals"].clear()
        return metrics
    weights = b"".join(tensor.numpy().tobytes() for tensor in learner.tensors().values())
    notes["weights"].append(hashlib.sha256(weights).hexdigest())
    return metrics


hands.deal_hands, Learner.update = noting_deals, noting_weights
train("quick", folder / "run", overrides=[*TINY, "updates=4", "device=cpu"])
(folder / f"{os.environ['RANK']}.json").write_text(json.dumps(notes))
