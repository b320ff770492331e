"""Play a batch of hands with the current policy, and keep the learner's decisions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from euchre_env._util.arrays import Array
from euchre_env.agents.base import Agent, BuiltInAgent, show_endings, take_turns
from euchre_env.agents.open_hands import new_workspace
from euchre_env.core.cards import CODES
from euchre_env.core.games import Games
from euchre_env.core.state import DISCARDING, SIGNS
from euchre_env.game.views import Memory, Seated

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
    legal: Tensor
    log_policy: Tensor
    actions: Tensor
    critic_inputs: Tensor
    charges: Tensor


class ActorAgent(BuiltInAgent):
    """A torch actor at the table, playing its likeliest action."""

    def __init__(self, actor: Actor) -> None:
        super().__init__(0)
        self._actor = actor

    @torch.no_grad()
    def _choose(self, seated: Seated) -> Array:
        views = seated.games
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
        decisions, memory = {}, Memory(len(games))
        for part in self._actor.parts:
            rows, steps = games.rows, []
            while True:
                rows = games.play_forced(rows)
                if part.name == "calling":
                    rows = rows[games.phase[rows] < DISCARDING]
                whose = seating[rows, games.to_act[rows]]
                steps.append(self._decide(part, games, rows[whose == LEARNER]))
                take_turns(games, rows, others, whose, memory)
                if not len(rows):
                    break
            all_hands, records, *tensors = zip(*steps, strict=True)
            hands, faced = np.concatenate(all_hands), Games(np.concatenate(records))
            inputs = self._for_learning(part, faced, hands, seating[hands], payoffs[hands])
            columns = *map(torch.cat, tensors), *inputs
            decisions[part] = Decisions(hands, SIGNS[faced.to_act], *columns)
        show_endings(games, games.rows, others, seating, memory)
        return decisions

    def _decide(self, part: Part, games: Games, rows: Array) -> tuple[Any, ...]:
        all_observations, masks = part.encoding.observations(games, rows)
        observations = self._tensor(all_observations[:, : part.inputs], self._dtype)
        legal = self._tensor(masks[:, part.columns], torch.bool)
        log_policy = self._actor.log_policy(part, observations, legal)
        # A policy that is not finite plays any legal action; the loss then stops the run.
        policy = torch.where(log_policy.isnan(), legal, log_policy.softmax(1))
        actions, faced = games.draw_columns(rows, policy.cpu().numpy()), games.data[rows]
        games.apply(rows, part.encoding.codes_of(games, rows, actions + part.first_action))
        return rows, faced, observations, legal, log_policy, self._tensor(actions, torch.int64)

    def _for_learning(
        self, part: Part, faced: Games, hands: Array, seating: Array, payoffs: Array
    ) -> tuple[Tensor, Tensor]:
        """The critic's inputs, and the charges."""
        layout, first, records = Layout.of(part), part.first_action, faced.records
        codes = np.tile(np.arange(CODES), (len(faced), 1))
        maps = part.encoding.actions_of(faced, faced.rows, codes)
        # Hand by hand, so that the solver still remembers the positions that they share.
        order = np.argsort(hands, kind="stable")
        hidden = np.zeros((len(faced), layout.size), np.float32)
        write_critic_inputs(
            records, order, maps, first, seating, payoffs, self._workspace, layout, hidden
        )
        charges = np.empty((len(faced), part.actions), np.float32)
        write_charges(records, maps, first, self._score_matters, charges)
        return self._tensor(hidden, self._dtype), self._tensor(charges, torch.float32)

    def _tensor(self, array: Array, dtype: torch.dtype) -> Tensor:
        return torch.from_numpy(array).to(self._device, dtype)
