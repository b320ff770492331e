"""Play a batch of hands with the current policy, and keep the learner's decisions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from euchre_env.agents.base import Agent, take_turns
from euchre_env.core import bulk
from euchre_env.core.cards import HIDDEN_DISCARD
from euchre_env.core.solver import new_solver
from euchre_env.core.state import DISCARDING, GAME, Array, States

from .hardware import Hardware
from .network import CALLING, PARTS, Actor, Part
from .secrets import secrets_size, write_secrets
from .thrift import write_charges

LEARNER = -1  # in a seating; other numbers index the fixed agents


@dataclass
class Decisions:
    """One part's decisions, in the order they were made."""

    hands: Array
    signs: Array  # 1 for N-S and -1 for E-W
    observations: Tensor
    secrets: Tensor
    legal: Tensor
    charges: Tensor
    log_policy: Tensor
    actions: Tensor


class ActorAgent(Agent):
    """A torch actor at the table, playing its likeliest action."""

    def __init__(self, actor: Actor) -> None:
        super().__init__(0)
        self._actor = actor

    @torch.no_grad()
    def _choose(self, views: States) -> Array:
        rows = np.arange(len(views))
        observations, masks = bulk.observations_of(views, rows)
        device = self._actor.play.out.weight.device
        logits = self._actor(torch.from_numpy(observations).to(device)).cpu().numpy()
        return bulk.codes_of(views, rows, np.where(masks, logits, -np.inf).argmax(1))


class Rollout:
    def __init__(self, actor: Actor, hardware: Hardware, score_matters: bool) -> None:
        self._actor, self._device, self._dtype = actor, hardware.device, hardware.dtype
        self._score_matters = score_matters
        results = np.zeros((2, HIDDEN_DISCARD), np.int64)
        self._workspace = (np.zeros(1, GAME), new_solver(), results[0], results[1])

    @torch.no_grad()
    def play(
        self, games: States, seating: Array, others: Sequence[Agent], payoffs: Array
    ) -> dict[Part, Decisions]:
        """Finish every hand: all the bidding first, so that each network gets full batches."""
        decisions = {}
        for part in PARTS:
            rows, steps = np.arange(len(games)), []
            while True:
                rows = rows[: bulk.play_forced(games, rows)]
                if part is CALLING:
                    rows = rows[games["phase"][rows] < DISCARDING]
                whose = seating[rows, games["to_act"][rows]]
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
        self, part: Part, games: States, rows: Array, seating: Array, payoffs: Array
    ) -> Decisions:
        all_observations, masks = bulk.observations_of(games, rows)
        secrets = np.empty((len(rows), secrets_size(part.actions)), np.float32)
        write_secrets(games, rows, seating, payoffs, part.first_action, self._workspace, secrets)
        charges = np.empty((len(rows), part.actions), np.float32)
        write_charges(games, rows, part.first_action, self._score_matters, charges)
        observations = self._tensor(all_observations[:, : part.inputs], self._dtype)
        legal = self._tensor(masks[:, part.first_action :][:, : part.actions], torch.bool)
        log_policy = self._actor.log_policy(part, observations, legal)
        # If the policy is not finite nothing is drawn; the loss then stops the run.
        actions = masks[:, part.first_action :].argmax(1)
        bulk.sample_actions(games, rows, log_policy.softmax(1).cpu().numpy(), actions)
        signs = 1 - 2 * (games["to_act"][rows] & 1)
        bulk.apply_codes(games, rows, bulk.codes_of(games, rows, actions + part.first_action))
        return Decisions(
            rows,
            signs,
            observations,
            self._tensor(secrets, self._dtype),
            legal,
            self._tensor(charges, torch.float32),
            log_policy,
            self._tensor(actions, torch.int64),
        )

    def _tensor(self, array: Array, dtype: torch.dtype) -> Tensor:
        return torch.from_numpy(array).to(self._device, dtype)
