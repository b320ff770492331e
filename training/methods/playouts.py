"""Policy iteration by roll-outs, which unlike a critic have no errors of their own."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import model_validator
from torch import Tensor, nn

from euchre_env._util.arrays import Array
from euchre_env.toolkit import (
    FAST,
    SIGNS,
    BatchAgent,
    Games,
    Memory,
    Seats,
    TrueDeals,
    action_values,
    cards,
    new_workspace,
    state,
)

from ..networks.pieces import Part, run
from ..rollouts.hands import Hands
from .base import DivergedError, Loss, Setup
from .critic import PPOConfig
from .shaping import add_trick_charges, charges_for
from .two_networks import TwoNetworks, TwoNetworksConfig, subsampling_weights

LOGITS_PER_LOG_ODDS = 3  # for cards: as PPO leaves them, and as search expects them
POINTS_PER_BID_LOGIT = 0.05
_MOST_ACTIONS = {"play": 6, "calling": 11}  # in a discard, and in round two under house rules
_EARLY_SHARE = 0.2  # of cards before the second trick, which cost most and teach least
# Another bid is tried with a chance that halves for each so many points that it seems to be worse.
_HALVING_POINTS, _LEAST_TRYING_CHANCE = 0.2, 0.02
_CHUNK = 1024  # rows per call, so that the activations stay in cache
_LEAST_CHANCE = 0.03  # that a card with a small gradient is kept
# A lesson costs ten times as much to make as to learn from, so it comes back. Soon after, it would
# only repeat the same step.
_SHOWINGS, _UPDATES_BETWEEN = 4, 25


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
    charges: Array


class _Greedy(BatchAgent):
    """The learner always takes its likeliest action, so a hand is its own first roll-out."""

    name, traits = "the learner", FAST._replace(thread_safe=False)

    def __init__(self, hands: Hands, logits_of: Callable[[Games], Array], is_noting: bool) -> None:
        self._hands, self._logits_of, self._is_noting = hands, logits_of, is_noting
        self.notes: list[tuple[Array, Array, Array]] = []  # of hands, positions and logits
        self.memories: list[Memory] = []  # the other players', at those positions

    def choose(self, seats: Seats) -> Array:
        views, hands = seats.records, self._hands
        logits = self._logits_of(views)
        if self._is_noting:
            self.notes.append((seats.tables, hands.games.data[seats.tables], logits))
            self.memories.append(seats.memory.branched(seats.tables))
        return hands.encoding.codes_of(views, views.rows, logits.argmax(1))


def _worth_trying(part: Part, faced: Games, logits: Array, random: np.random.Generator) -> Array:
    """Chance picks by the position alone, so the expected reward in each position is unchanged."""
    if part.name == "calling":
        behind = POINTS_PER_BID_LOGIT * (logits[:, :1] - logits)
        chances = np.maximum(0.5 ** (behind / _HALVING_POINTS), _LEAST_TRYING_CHANCE)
        is_tried: Array = random.random(logits.shape) < chances
        return is_tried
    is_drawn = faced.tricks.any(1) | (random.random(len(faced)) < _EARLY_SHARE)
    return np.broadcast_to(is_drawn[:, None], logits.shape)


def lessons_from(
    hands: Hands, parts: list[Part], logits_of: Callable[[Games], Array], score_matters: bool
) -> list[Lessons]:
    """Finish every hand, and then roll out the actions that the learner did not choose."""
    first_moves = hands.games.moves.copy()  # above zero for a hand that starts from a position
    learner = _Greedy(hands, logits_of, is_noting=True)
    hands.finish(learner)
    all_numbers, records, all_logits = map(np.concatenate, zip(*learner.notes, strict=True))
    memory, policy = Memory.joined(learner.memories), _Greedy(hands, logits_of, is_noting=False)

    def lessons_of(part: Part) -> Lessons:
        is_bid = Games(records).phase < state.DISCARDING
        noted = np.flatnonzero(is_bid == (part.name == "calling"))
        faced, logits = Games(records[noted]), all_logits[noted, part.columns]
        actions = np.argsort(-logits, 1, kind="stable")[:, : _MOST_ACTIONS[part.name]]
        logits, numbers = np.take_along_axis(logits, actions, 1), all_numbers[noted]
        is_saved = (numbers < hands.from_positions) & (faced.moves == first_moves[numbers])
        is_wanted = _worth_trying(part, faced, logits, hands.random) | is_saved[:, None]
        is_tried = np.isfinite(logits) & is_wanted
        kept = is_tried[:, 1:].any(1)
        faced, noted, numbers = faced.take(kept), noted[kept], numbers[kept]
        actions, logits, is_tried = actions[kept], logits[kept], is_tried[kept]

        is_new = is_tried & ~faced.copy().score_foregone(faced.rows)[:, None]
        is_new[:, 0] = False
        decisions, others = np.repeat(faced.rows, is_new.sum(1)), actions[is_new]
        codes = np.full(actions.shape, cards.NONE)
        codes[is_new] = part.encoding.codes_of(faced, decisions, others + part.first_action)
        players, seating = hands.lineup(numbers)
        belief = TrueDeals(players, seating + 1, memory.branched(noted))  # the CALLER becomes 0
        values = action_values(faced, belief, policy, codes=codes.T, play=hands.run)

        points = np.where(is_new, values.points.T, hands.games.points[numbers, None])
        rewards = hands.payoffs[numbers[:, None], points] * SIGNS[faced.to_act, None]
        action_maps = part.encoding.action_maps(faced)
        charges = charges_for(part, faced, action_maps, score_matters)
        if part.name == "play":
            add_trick_charges(faced.records, action_maps, new_workspace(), charges)
        charges = np.take_along_axis(charges, actions, 1)
        return Lessons(faced, actions, is_tried, logits, rewards, charges)

    return list(map(lessons_of, parts))


class PolishingConfig(TwoNetworksConfig):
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

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.make_optimizers()
        self._parts = [p for p in self.actor.parts if self.config.learn in ("both", p.name)]
        self._earlier = {
            part: deque[tuple[Array, ...]](maxlen=(_SHOWINGS - 1) * _UPDATES_BETWEEN + 1)
            for part in self._parts
        }

    def update(self, hands: Hands, progress: float) -> dict[str, float]:
        config, batches = self.config, {}
        found = lessons_from(hands, self._parts, self._logits_of, config.reward == "win-chance")
        for part, lessons in zip(self._parts, found, strict=True):
            self._earlier[part].appendleft(self._worth_learning(part, lessons, hands.random))
            shown = list(self._earlier[part])[::_UPDATES_BETWEEN]
            columns = list(map(np.concatenate, zip(*shown, strict=True)))
            order = np.array_split(hands.random.permutation(len(columns[0])), config.minibatches)
            batches[part] = [[column[rows] for column in columns] for rows in order]

        def add_gradients(step: int) -> dict[str, float]:
            jobs = []
            for part, own in batches.items():
                count = len(own[step][0])
                for rows in np.array_split(np.arange(count), count // _CHUNK + 1):
                    lessons = [column[rows] for column in own[step]]
                    jobs.append(partial(self._loss, part, hands, count, *lessons))
            return self.set_gradients(jobs, *self.optimizers)

        def seen_by(part: Part) -> Tensor:
            faced = Games(batches[part][0][0])
            return hands.tensor(self.encoding.observations(faced, faced.rows)[0])

        return self.take_steps(add_gradients, seen_by, progress)

    def _loss(self, part: Part, hands: Hands, count: int, records: Array, *columns: Array) -> Loss:
        """These lessons' share of the mean over `count`."""
        faced, (actions, is_tried, values) = Games(records), map(hands.tensor, columns)
        seen = hands.tensor(self.encoding.observations(faced, faced.rows)[0])[:, : part.inputs]
        logits = run(self.actor.get_submodule(part.name), seen.to(self.hardware.dtype))
        loss = _LOSSES[part.name](logits.gather(1, actions), values, is_tried).sum() / max(count, 1)
        return loss, {f"{part.name}/policy_loss": loss.item()}

    def _worth_learning(
        self, part: Part, lessons: Lessons, random: np.random.Generator
    ) -> tuple[Array, ...]:
        """Cards with a small gradient are subsampled, and reweighted to stay unbiased."""
        faced, actions, is_tried, logits, rewards, charges = lessons
        values = (rewards - self.config.thrift * charges).astype(np.float32)
        if part.name == "calling":
            return faced.data, actions, is_tried, values
        now = torch.from_numpy(np.where(is_tried, logits, 0)).requires_grad_()
        torch.autograd.backward(pair_losses(now, *map(torch.from_numpy, (values, is_tried))).sum())
        assert now.grad is not None
        stakes = now.grad.relu().sum(1) * LOGITS_PER_LOG_ODDS
        weights = subsampling_weights(stakes, self.config.focus, _LEAST_CHANCE, random).numpy()
        kept = weights > 0
        return faced.data[kept], actions[kept], is_tried[kept], (values * weights[:, None])[kept]

    def _logits_of(self, views: Games) -> Array:
        """Run the actor, and give minus infinity for illegal actions."""
        out = np.full((len(views), self.encoding.actions), -np.inf, np.float32)

        @torch.no_grad()
        def fill(start: int) -> None:
            chunk = slice(start, start + _CHUNK)
            seen, masks = self.encoding.observations(views, views.rows[chunk])
            logits = self.actor(
                *(torch.from_numpy(array).to(self.device) for array in (seen, masks))
            )
            if not logits.isfinite().all():
                raise DivergedError("the policy is not finite")
            np.copyto(out[chunk], logits.cpu().numpy(), where=masks > 0)

        self.hardware.workers.map(fill, range(0, len(views), _CHUNK))
        return out
