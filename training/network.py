"""The actor, which sees one seat's observation, and the critic, which sees every card."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from euchre_env.core.cards import CARDS
from euchre_env.core.frame import ACTIONS
from euchre_env.core.layout import CALLING_SIZE, OBSERVATION_SIZE, PHASE
from euchre_env.core.state import DISCARDING

from .secrets import RESULTS, secrets_size

ILLEGAL = -1e9
_ROW_BUCKET = 64


class Part(NamedTuple):
    """Calling and card play have networks of their own, so that either can be frozen."""

    name: str
    inputs: int  # it reads this much of the observation
    first_action: int
    actions: int


CALLING = Part("calling", CALLING_SIZE, CARDS, ACTIONS - CARDS)
PLAY = Part("play", OBSERVATION_SIZE, 0, CARDS)
PARTS = (CALLING, PLAY)
CARD_PHASES = (PHASE + DISCARDING, PHASE + DISCARDING + 2)  # the flags for discard and play


class Tower(nn.Module):
    def __init__(self, inputs: int, widths: list[int], outputs: int) -> None:
        super().__init__()
        self.hidden = nn.ModuleList(nn.Linear(*pair) for pair in pairwise([inputs, *widths]))
        self.out = nn.Linear(widths[-1], outputs)
        for name, weights in self.named_parameters():
            if name.startswith("hidden") and weights.dim() == 2:
                nn.init.orthogonal_(weights, 2**0.5)
            else:
                nn.init.zeros_(weights)

    def forward(self, features: Tensor) -> Tensor:
        rows, narrow = len(features), features.dtype == torch.bfloat16
        if narrow:  # oneDNN compiles a kernel for each new shape, which costs more than padding
            features = nn.functional.pad(features, (0, 0, 0, -rows % _ROW_BUCKET))
        with torch.autocast(features.device.type, torch.bfloat16, enabled=narrow):
            for layer in self.hidden:
                features = layer(features).relu_()
        # In bfloat16, rounding would swamp the small differences between actions.
        outputs: Tensor = self.out(features[:rows].float())
        return outputs


class Actor(nn.Module):
    def __init__(self, calling_layers: list[int], play_layers: list[int]) -> None:
        super().__init__()
        self.shape = {"calling_layers": calling_layers, "play_layers": play_layers}
        self.calling = Tower(CALLING.inputs, calling_layers, CALLING.actions)
        self.play = Tower(PLAY.inputs, play_layers, PLAY.actions)

    def log_policy(self, part: Part, observations: Tensor, legal: Tensor) -> Tensor:
        logits: Tensor = self.get_submodule(part.name)(observations)
        return torch.where(legal, logits, ILLEGAL).log_softmax(1)

    def forward(self, observations: Tensor) -> Tensor:
        """Logits for all the integer actions, unmasked."""
        return torch.cat([self.play(observations), self.calling(observations[:, :CALLING_SIZE])], 1)


class Critic(nn.Module):
    """The value of each action: its open-hand result, reweighted and corrected by a network."""

    def __init__(self, part: Part, widths: list[int]) -> None:
        super().__init__()
        self.actions = part.actions
        self.tower = Tower(part.inputs + secrets_size(part.actions), widths, part.actions + 3)

    def forward(self, observations: Tensor, secrets: Tensor) -> Tensor:
        outputs: Tensor = self.tower(torch.cat([observations, secrets], 1))
        rewards, tricks_lost = secrets[:, RESULTS:].float().split(self.actions, 1)
        base, trust, trick_worth = outputs[:, :3].split(1, 1)
        values: Tensor = base + (0.5 + trust) * rewards - trick_worth * tricks_lost + outputs[:, 3:]
        return values
