"""`A+B` where a model is wanted: one half calls, and the other discards and plays."""

import os
from pathlib import Path
from typing import NamedTuple

from .base import BatchAgent
from .club import RulesAgent
from .combined import SplitAgent
from .model import SHIPPED, Model, load_model
from .names import split_pair
from .policy import ModelAgent
from .random_agent import RandomAgent

_FAST_AGENTS = {"rules": RulesAgent, "random": RandomAgent}


class Pair(NamedTuple):
    caller: Model | BatchAgent
    player: Model | BatchAgent

    @property
    def sources(self) -> list[Path]:
        return [path for half in self if isinstance(half, Model) for path in half.sources]


GuideModel = Model | Pair  # what a search can play hands out with


def load_guide_model(name: str | os.PathLike[str]) -> GuideModel:
    """A model with both parts, a model with its helper, or `A+B` of models, `rules` or `random`."""
    if names := split_pair(name):
        return Pair(_half(names[0], "calling"), _half(names[1], "play"))
    model = load_model(name if isinstance(name, str) else Path(name))
    helper_name = model.metadata.get("helper", "")
    if model.task == "full" or not (model.helper or helper_name in (*_FAST_AGENTS, *SHIPPED)):
        return model.for_search()
    own = model.without_memory()
    helper = model.helper.without_memory() if model.helper else _half(helper_name, model.other_task)
    return Pair(own, helper) if model.task == "calling" else Pair(helper, own)


def _half(name: str, task: str) -> Model | BatchAgent:
    if name in _FAST_AGENTS:
        return _FAST_AGENTS[name]()
    return load_model(name).for_task(task).without_memory()


def seated(model: GuideModel, temperature: float = 0) -> BatchAgent:
    """The `temperature` is for its networks."""
    if isinstance(model, Model):
        return ModelAgent(model.for_search(), temperature=temperature)
    caller, player = (
        ModelAgent(half, temperature=temperature) if isinstance(half, Model) else half
        for half in model
    )
    agent = SplitAgent(caller, player)
    agent.name = f"{caller.name}+{player.name}"
    return agent
