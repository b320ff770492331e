"""Policy iteration by roll-outs, which unlike a critic have no errors of their own."""

import math
from collections import deque
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import model_validator
from torch import Tensor, nn

from euchre_env._util.arrays import Array
from euchre_env.toolkit import Games, new_workspace, state

from ..export.as_policy import ILLEGAL
from ..networks.pieces import Part, run
from ..rollouts.drawing import as_floats, observe_bytes, rows_per_call
from ..rollouts.hands import Hands, Logits
from ..setup.config import setting
from .base import DivergedError, Loss, Setup
from .critic import PPOConfig
from .shaping import add_trick_charges, charges_for
from .two_networks import TwoNetworks, TwoNetworksConfig, subsampling_weights

LOGITS_PER_LOG_ODDS = 3  # for cards: as PPO leaves them, and as search expects them
POINTS_PER_BID_LOGIT = 0.05
_MOST_ACTIONS = {"play": 6, "calling": 11}  # in a discard, and in round two under house rules
# Close choices are the ones that a model gets wrong. So another action is tried with a chance that
# halves for each so many logits that it is behind, down to a least chance.
_HALVING_LOGITS, _LEAST_TRYING_CHANCE = {"play": 3, "calling": 4}, {"play": 0.1, "calling": 0.04}
_EARLY_SHARE = 0.5  # of cards before the second trick, whose roll-outs are the longest
_LEAST_CHANCE = 0.03  # that a card with a small gradient is kept


def pair_losses(logits: Tensor, values: Tensor, is_tried: Tensor) -> Tensor:
    """For cards, a logistic loss on the order of each two, by what it cost or won.

    Over many deals it is least where two logits differ by the log of the ratio of what the one card
    gains on the other to what it loses. So the best card comes first, and by far if it never loses.
    """
    both = is_tried[:, :, None] & is_tried[:, None]
    gains = (values[:, :, None] - values[:, None]).relu() * both
    leads = (logits[:, :, None] - logits[:, None]) / LOGITS_PER_LOG_ODDS
    return (gains * nn.functional.softplus(-leads)).sum((1, 2))


def regression_losses(logits: Tensor, values: Tensor, is_tried: Tensor) -> Tensor:
    """For bids, the squared error of the logits as forecasts of what each gains on the first."""
    forecasts = POINTS_PER_BID_LOGIT * (logits - logits[:, :1])
    return ((forecasts - (values - values[:, :1])).square() * is_tried).sum(1)


_LOSSES = {"calling": regression_losses, "play": pair_losses}


class Lessons(NamedTuple):
    """One part's decisions. The other arrays are `[decision, place]`, the action taken first."""

    faced: Games
    actions: Array
    is_tried: Array
    logits: Array
    rewards: Array  # to the seat that decided
    charges: Array  # in points


def _worth_trying(part: Part, faced: Games, logits: Array, random: np.random.Generator) -> Array:
    """Chance picks by the position alone, so the expected reward in each position is unchanged."""
    halvings = (logits[:, :1] - logits) / _HALVING_LOGITS[part.name]
    chances = np.maximum(0.5**halvings, _LEAST_TRYING_CHANCE[part.name])
    if part.name == "play":
        chances[~faced.tricks.any(1), 1:] *= _EARLY_SHARE
    # One draw for a decision, so that the actions tried are compared with each other too.
    is_tried: Array = random.random((len(faced), 1)) < chances
    return is_tried


def lessons_from(
    hands: Hands, parts: list[Part], policy: Logits, config: TwoNetworksConfig
) -> list[Lessons]:
    """Finish every hand, and then roll out the actions that the learner did not choose."""
    first_moves = hands.games.moves.copy()  # above zero for a hand that starts from a position
    # The learner always takes its likeliest action, so a hand is its own first roll-out.
    played = hands.play(policy, greedy=True, keep_memories=True)
    if played.log_policy.isnan().any():
        raise DivergedError("the policy is not finite")
    games, numbers = played.games, played.hands
    is_saved = (numbers < hands.from_positions) & (games.moves == first_moves[numbers])
    is_bid, is_wanted = games.phase < state.DISCARDING, np.zeros(played.masks.shape, bool)

    def actions_to_try(part: Part) -> tuple[Array, ...]:
        rows = np.flatnonzero(is_bid == (part.name == "calling"))
        ranked = played.log_policy[hands.tensor(rows), part.columns].sort(
            dim=1, descending=True, stable=True
        )
        logits, actions = (table[:, : _MOST_ACTIONS[part.name]].cpu().numpy() for table in ranked)
        is_drawn = _worth_trying(part, games.take(rows), logits, hands.random)
        is_tried = (logits > ILLEGAL) & (is_drawn | is_saved[rows, None])
        kept = is_tried[:, 1:].any(1)
        rows, actions, logits, is_tried = rows[kept], actions[kept], logits[kept], is_tried[kept]
        is_open = ~games.take(rows).score_foregone(np.arange(len(rows)))
        is_wanted[rows[:, None], actions + part.first_action] = is_tried & is_open[:, None]
        return rows, actions, is_tried, logits

    tries = list(map(actions_to_try, parts))
    found = hands.action_values(played, is_wanted)
    values = found.where(~found.isnan(), played.returns[:, None]).cpu().numpy()

    lessons = []
    for part, (rows, actions, is_tried, logits) in zip(parts, tries, strict=True):
        faced, rewards = games.take(rows), values[rows[:, None], actions + part.first_action]
        action_maps = part.encoding.action_maps(faced)
        charges = charges_for(part, faced, action_maps, config)
        if part.name == "play":
            prices = float(config.thrift), float(config.lost_trick)
            add_trick_charges(faced.records, action_maps, new_workspace(), *prices, charges)
        charges = np.take_along_axis(charges, actions, 1)
        lessons.append(Lessons(faced, actions, is_tried, logits, rewards, charges))
    return lessons


class PolishingConfig(TwoNetworksConfig):
    # A lesson costs ten times as much to make as to learn from, so it comes back. Soon after, it
    # would only repeat the same step.
    replays: int = setting(3, "how often each decision is learnt from again", ge=0, le=100)
    replay_after: int = setting(100_000, "hands between two of those times", ge=1)

    @model_validator(mode="before")
    @classmethod
    def _without_keys_of_ppo(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """Format 1 of a config allows them, with no effect."""
        unused = PPOConfig.model_fields.keys() - cls.model_fields.keys()
        return {key: value for key, value in settings.items() if key not in unused}


class Polishing(TwoNetworks):
    """Learns each action's value on the true deal, with the greedy policy playing on."""

    Config = PolishingConfig
    scratch = ("_parts", "_earlier")  # the lessons to replay can take gigabytes
    largest_shard = 4096  # each player at the tables costs calls, and roll-outs end at all lengths

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.make_optimizers()
        self._parts = [p for p in self.actor.parts if self.config.learn in ("both", p.name)]
        self._updates_between = math.ceil(self.config.replay_after / self.config.hands_per_update)
        kept = self.config.replays * self._updates_between + 1
        self._earlier = {part: deque[list[Tensor]](maxlen=kept) for part in self._parts}

    def update(self, hands: Hands, progress: float) -> dict[str, float]:
        by_shard = self.hardware.workers.map(self._examples_from, self.shards_of(hands))
        examples, orders = {}, {}
        for part, earlier in self._earlier.items():
            earlier.appendleft(_joined([shard[part] for shard in by_shard]))
            examples[part] = _joined(list(earlier)[:: self._updates_between])
            order = hands.tensor(hands.random.permutation(len(examples[part][0])))
            orders[part] = order.tensor_split(self.config.minibatches)

        def add_gradients(step: int) -> dict[str, float]:
            jobs = []
            for part, order in orders.items():
                count = len(order[step])
                for rows in order[step].tensor_split(count // rows_per_call(self.device) + 1):
                    jobs.append(partial(self._loss, part, examples[part], rows, count))
            return self.set_gradients(jobs, *self.optimizers)

        def seen_by(part: Part) -> Tensor:
            return as_floats(self.encoding, examples[part][0][orders[part][0]])

        return self.take_steps(add_gradients, seen_by, progress)

    def _examples_from(self, hands: Hands) -> dict[Part, list[Tensor]]:
        """For each part: observations as bytes, actions, whether each was tried, and its value."""
        found = lessons_from(hands, self._parts, self.actor, self.config)
        examples = {}
        for part, lessons in zip(self._parts, found, strict=True):
            records, *columns = self._worth_learning(part, lessons, hands.random)
            seen, _ = observe_bytes(self.encoding, Games(records), self.device)
            examples[part] = [seen[:, : part.inputs], *map(hands.tensor, columns)]
        return examples

    def _loss(self, part: Part, examples: list[Tensor], rows: Tensor, count: int) -> Loss:
        """These rows' share of the mean over `count`."""
        compact, actions, is_tried, values = (column.index_select(0, rows) for column in examples)
        seen = as_floats(self.encoding, compact).to(self.hardware.dtype)
        logits = run(self.actor.get_submodule(part.name), seen)
        loss = _LOSSES[part.name](logits.gather(1, actions), values, is_tried).sum() / max(count, 1)
        return loss, {f"{part.name}/policy_loss": loss.item()}

    def _worth_learning(
        self, part: Part, lessons: Lessons, random: np.random.Generator
    ) -> tuple[Array, ...]:
        """Cards with a small gradient are subsampled, and reweighted to stay unbiased."""
        faced, actions, is_tried, logits, rewards, charges = lessons
        values = (rewards - charges).astype(np.float32)
        if part.name == "calling":
            return faced.data, actions, is_tried, values
        now = torch.from_numpy(np.where(is_tried, logits, 0)).requires_grad_()
        torch.autograd.backward(pair_losses(now, *map(torch.from_numpy, (values, is_tried))).sum())
        assert now.grad is not None
        stakes = now.grad.relu().sum(1) * LOGITS_PER_LOG_ODDS
        weights = subsampling_weights(stakes, self.config.focus, _LEAST_CHANCE, random).numpy()
        kept = weights > 0
        return faced.data[kept], actions[kept], is_tried[kept], (values * weights[:, None])[kept]


def _joined(tables: list[list[Tensor]]) -> list[Tensor]:
    return [torch.cat(columns) for columns in zip(*tables, strict=True)]
