"""Play a batch of hands with the current policy, and keep the learner's decisions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from euchre_env._util.arrays import Array
from euchre_env.agents.base import Agent, BuiltInAgent, take_turns
from euchre_env.agents.open_hands import new_workspace
from euchre_env.core.cards import CODES
from euchre_env.core.games import Games
from euchre_env.core.state import DISCARDING, SIGNS

from .actor import Actor
from .critic_inputs import Layout, write_critic_inputs
from .hardware import Hardware
from .parts import Part
from .tie_breaks import write_charges

LEARNER = -1  # in a seating; other numbers index the fixed agents


@dataclass
class Decisions:
    """One part's decisions, in the order they were made."""

    hands: Array
    signs: Array  # 1 for N-S and -1 for E-W
    observations: Tensor
    critic_inputs: Tensor
    legal: Tensor
    charges: Tensor
    log_policy: Tensor
    actions: Tensor


class ActorAgent(BuiltInAgent):
    """A torch actor at the table, playing its likeliest action."""

    def __init__(self, actor: Actor) -> None:
        super().__init__(0)
        self._actor = actor

    @torch.no_grad()
    def _choose(self, views: Games) -> Array:
        encoding, device = self._actor.encoding, next(self._actor.parameters()).device
        seen = (torch.from_numpy(a).to(device) for a in encoding.observations(views, views.rows))
        return encoding.codes_of(views, views.rows, self._actor(*seen).argmax(1).cpu().numpy())


class Rollout:
    def __init__(self, actor: Actor, hardware: Hardware, score_matters: bool) -> None:
        self._actor, self._device, self._dtype = actor, hardware.device, hardware.dtype
        self._score_matters = score_matters
        self._workspace = new_workspace()

    @torch.no_grad()
    def play(
        self, games: Games, seating: Array, others: Sequence[Agent], payoffs: Array
    ) -> dict[Part, Decisions]:
        """Finish every hand: all the bidding first, so that each network gets full batches."""
        decisions = {}
        for part in self._actor.parts:
            rows, steps = games.rows, []
            while True:
                rows = games.play_forced(rows)
                if part.name == "calling":
                    rows = rows[games.phase[rows] < DISCARDING]
                whose = seating[rows, games.to_act[rows]]
                steps.append(self._decide(part, games, rows[whose == LEARNER], seating, payoffs))
                take_turns(games, rows, others, whose)
                if not len(rows):
                    break
            hands, signs, *tensors = zip(*(vars(step).values() for step in steps), strict=True)
            decisions[part] = Decisions(
                np.concatenate(hands), np.concatenate(signs), *map(torch.cat, tensors)
            )
        return decisions

    def _decide(
        self, part: Part, games: Games, rows: Array, seating: Array, payoffs: Array
    ) -> Decisions:
        encoding, layout, first = part.encoding, Layout.of(part), part.first_action
        all_observations, masks = encoding.observations(games, rows)
        maps = encoding.actions_of(games, rows, np.tile(np.arange(CODES), (len(rows), 1)))
        hidden = np.zeros((len(rows), layout.size), np.float32)
        write_critic_inputs(
            games.records, rows, maps, first, seating, payoffs, self._workspace, layout, hidden
        )
        charges = np.empty((len(rows), part.actions), np.float32)
        write_charges(games.records, rows, maps, first, self._score_matters, charges)
        observations = self._tensor(all_observations[:, : part.inputs], self._dtype)
        legal = self._tensor(masks[:, part.columns], torch.bool)
        log_policy = self._actor.log_policy(part, observations, legal)
        # A policy that is not finite plays any legal action; the loss then stops the run.
        policy = torch.where(log_policy.isnan(), legal, log_policy.softmax(1))
        actions, signs = games.draw_columns(rows, policy.cpu().numpy()), SIGNS[games.to_act[rows]]
        games.apply(rows, encoding.codes_of(games, rows, actions + first))
        return Decisions(
            rows,
            signs,
            observations,
            self._tensor(hidden, self._dtype),
            legal,
            self._tensor(charges, torch.float32),
            log_policy,
            self._tensor(actions, torch.int64),
        )

    def _tensor(self, array: Array, dtype: torch.dtype) -> Tensor:
        return torch.from_numpy(array).to(self._device, dtype)
