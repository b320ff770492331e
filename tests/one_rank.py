"""Run under `torchrun`: train, and note this rank's deals and weights at each update."""

import hashlib
import json
import os
from pathlib import Path

from euchre_env import ConfigError
from euchre_training import train
from euchre_training.rollouts import self_play
from euchre_training.run.learner import Learner

notes = {"deals": [], "weights": []}
deal_hands, update = self_play.deal_hands, Learner.update


def noting_deals(*arguments):
    games = deal_hands(*arguments)
    notes["deals"] += map(str, games.dealt)
    return games


def noting_weights(learner, *arguments):
    metrics = update(learner, *arguments)
    if learner.config.hands_per_update == 32:  # the rehearsal before the clock starts
        del notes["deals"][-learner.config.hands_per_update :]
        return metrics
    weights = b"".join(tensor.numpy().tobytes() for _, tensor in sorted(learner.tensors().items()))
    notes["weights"].append(hashlib.sha256(weights).hexdigest())
    return metrics


self_play.deal_hands, Learner.update = noting_deals, noting_weights
train("mine.toml", "run", overrides=["device=cpu"])
train("mine.toml", "run", overrides=["updates=4"], resume=os.environ["RANK"] == "0")
try:
    train("mine.toml", "run")
except ConfigError as error:
    notes["refusal"] = str(error)
Path("notes.json").write_text(json.dumps(notes))
