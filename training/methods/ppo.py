"""PPO in self-play, with a critic that sees every card and values every legal action.

The actor's loss is, summed over a decision's legal actions, with `ratio = new chance / old chance`:

    - min(ratio * gain, clip(ratio) * gain)             the policy's
    + bonus * chance * log(chance)                      less its entropy
    + anchor * (temperature * log(chance) - advantage)²

Few actions are legal, so one kernel gives its gradient in a fraction of the time that autograd takes.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from euchre_env._util.arrays import Array
from euchre_env.toolkit import SIGNS, kernel, new_workspace

from ..networks.pieces import Part, run
from ..rollouts.hands import Decisions, Hands, Logits, write_log_policy
from .base import Loss, Setup
from .critic import Choices, Critic, PPOConfig, Rollout, Targets, targets_for, write_critic_inputs
from .shaping import charges_for
from .two_networks import TwoNetworks

_TERMS = "policy_loss", "entropy", "anchor_loss", "kl"  # the last is from the policy that played
_POLICY, _ENTROPY, _ANCHOR, _KL = range(len(_TERMS))
_HIGHEST_LOG_RATIO = 10.0
# One thread plays and values a shard. Its size follows from the config alone, so that a run is the same
# on any number of cores. In a smaller one Python takes more of the time, and threads cannot share that.
_LARGEST_SHARD, _SMALLEST_SHARD = 1024, 256  # hands
_SHARDS_PER_JOB = 2  # in a gradient step, where each of the four networks has jobs of its own


class Coefficients(NamedTuple):
    clip: float
    bonus: float
    anchor: float
    temperature: float


class Sample(NamedTuple):
    """The rows that one shard gives to one gradient step."""

    rollout: Rollout
    targets: Targets
    rows: Array


class PPO(TwoNetworks):
    Config = PPOConfig

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.calling_critic, self.play_critic = (
            Critic(part, self.config.critic_layers, self.config.light_critic).to(self.device)
            for part in self.actor.parts
        )
        helper, learn = self.config.helper, self.config.learn
        self._parts = [part for part in self.actor.parts if not helper or part.name == learn]
        self.make_optimizers(map(self._critic_of, self._parts))

    def update(self, hands: Hands, progress: float) -> dict[str, float]:
        size = min(max(len(hands.games) // 2, _SMALLEST_SHARD), _LARGEST_SHARD)
        shards = hands.split(size) if self.shares_work else [hands]
        by_shard = self.hardware.workers.map(self._samples_from, shards)

        def add_gradients(step: int) -> dict[str, float]:
            jobs: list[Callable[[], Loss]] = []
            for part in reversed(self._parts):
                samples = [shard[part][step] for shard in by_shard]
                count = max(sum(float(s.targets.weights[s.rows].sum()) for s in samples), 1.0)
                for start in range(0, len(samples), _SHARDS_PER_JOB):
                    group = samples[start : start + _SHARDS_PER_JOB]
                    jobs.append(partial(self._actor_loss, part, group, count, progress))
                    jobs.append(partial(self._critic_loss, part, group, count))
            return self.set_gradients(jobs, *self.optimizers)

        def seen_by(part: Part) -> Tensor:
            return by_shard[-1][part][0].rollout.observations

        return self.take_steps(add_gradients, seen_by, progress)

    def _samples_from(self, hands: Hands) -> dict[Part, list[Sample]]:
        """Play the hands, value each decision, and deal out those that are worth learning from."""
        config, samples = self.config, {}
        decisions = hands.play_in_parts(*map(self._logits_of, self.actor.parts))
        played = dict(zip(self.actor.parts, decisions, strict=True))
        # The returns are traced back from the end of the hand, so card play comes first.
        ahead = hands.payoffs[hands.games.rows, hands.games.points]
        for part in reversed(self._parts):
            rollout = self._rollout(part, played[part], hands)
            targets = targets_for(config, self._critic_of(part), rollout, ahead, hands.random)
            kept = hands.random.permutation(np.flatnonzero(targets.weights))
            samples[part] = [
                Sample(rollout, targets, rows) for rows in np.array_split(kept, config.minibatches)
            ]
        return samples

    def _actor_loss(self, part: Part, samples: list[Sample], count: float, progress: float) -> Loss:
        config = self.config
        observations = _gathered([(each.rollout.observations, each.rows) for each in samples])
        with torch.set_grad_enabled(config.learn in ("both", part.name)):
            logits = run(self.actor.get_submodule(part.name), observations)
        bonus, anchor = (
            self._scheduled(f"{part.name}_{name}", progress) for name in ("entropy", "anchor")
        )
        coefficients = Coefficients(
            float(config.clip), bonus, anchor, float(config.anchor_temperature)
        )
        return _of_part(part, actor_loss(logits, samples, coefficients, count))

    def _critic_loss(self, part: Part, samples: list[Sample], count: float) -> Loss:
        inputs = _gathered([(each.rollout.critic_inputs, each.rows) for each in samples])
        return _of_part(part, critic_loss(self._critic_of(part)(inputs), samples, count))

    def _critic_of(self, part: Part) -> Critic:
        return self.calling_critic if part.name == "calling" else self.play_critic

    def _logits_of(self, part: Part) -> Logits:
        def logits(observations: Tensor, _masks: Tensor) -> Tensor:
            return self.actor.part_logits(part, observations, self.hardware.dtype)

        return logits

    def _scheduled(self, key: str, progress: float) -> float:
        """The value of a `[first, last]` setting, which falls along a parabola."""
        first, last = getattr(self.config, key)
        return float(last + (first - last) * (1 - progress) ** 2)

    def _rollout(self, part: Part, played: Decisions, hands: Hands) -> Rollout:
        faced, layout, dtype = played.games, self._critic_of(part).layout, self.hardware.dtype
        action_maps = self.encoding.action_maps(faced)
        inputs = np.zeros((len(faced), layout.size), np.float32)
        by_hand = np.argsort(played.hands, kind="stable")  # so that the solver reuses positions
        write_critic_inputs(
            faced.records,
            by_hand,
            action_maps,
            part.first_action,
            hands.seating[played.hands],
            hands.payoffs[played.hands],
            new_workspace(),
            layout,
            self.config.light_critic,
            inputs,
        )
        charges = charges_for(part, faced, action_maps, self.config.reward == "win-chance")
        legal, log_policy = (
            table[:, part.columns].contiguous().cpu().numpy()
            for table in (played.masks, played.log_policy)
        )
        actions = played.actions.cpu().numpy() - part.first_action
        signs, is_settled = SIGNS[faced.to_act], inputs[:, layout.settled] > 0
        critic_inputs = hands.tensor(inputs)
        critic_inputs[:, : layout.hands] = played.observations[:, : layout.hands]
        return Rollout(
            Choices(played.hands, signs, legal, log_policy, actions, charges, is_settled),
            played.observations[:, : part.inputs].to(dtype),
            critic_inputs.to(dtype),
        )


def actor_loss(
    logits: Tensor, samples: Sequence[Sample], coefficients: Coefficients, count: float
) -> Loss:
    """These samples' share of a mean over `count` decisions. The tensor has the loss's gradient."""
    now, terms = logits.detach().contiguous().cpu().numpy(), np.zeros(len(_TERMS))
    slopes, log_policy, start = np.zeros_like(now), np.empty(now.shape[1], np.float32), 0
    for rollout, targets, rows in samples:
        own = slice(start, start + len(rows))
        _write_gradients(
            now[own],
            rollout.choices,
            targets,
            rows,
            coefficients,
            count,
            log_policy,
            slopes[own],
            terms,
        )
        start = own.stop
    stand_in = logits.flatten() @ torch.from_numpy(slopes.ravel()).to(logits.device)
    return stand_in, dict(zip(_TERMS, terms.tolist(), strict=True))


def critic_loss(values: Tensor, samples: Sequence[Sample], count: float) -> Loss:
    """The squared error for the action taken, as a share of a mean over `count` decisions."""
    by_sample = [
        (rollout.choices.actions[rows], targets.returns[rows], targets.weights[rows] / count)
        for rollout, targets, rows in samples
    ]
    actions, returns, weights = (
        torch.from_numpy(np.concatenate(column)).to(values.device)
        for column in zip(*by_sample, strict=True)
    )
    errors = values.gather(1, actions[:, None])[:, 0] - returns
    loss = errors.square() @ weights
    return loss, {"value_loss": loss.item()}


@kernel
def _write_gradients(
    logits: Array,
    made: Choices,
    targets: Targets,
    rows: Array,
    coefficients: Coefficients,
    count: float,
    log_policy: Array,
    slopes: Array,
    terms: Array,
) -> None:
    """The loss's derivative by each logit."""
    for index, row in enumerate(rows):
        legal, weight, total_slope = made.legal[row], targets.weights[row] / count, 0.0
        write_log_policy(logits[index], legal, log_policy)
        for action in range(len(legal)):
            if not legal[action]:
                continue
            new, old = log_policy[action], made.log_policy[row, action]
            chance, gain = math.exp(new), targets.gains[row, action]
            ratio = math.exp(min(new - old, _HIGHEST_LOG_RATIO))
            clipped = min(max(ratio, 1 - coefficients.clip), 1 + coefficients.clip)
            # The policy gradient fades with an action's chance, so a rare bid would never come back.
            # The anchor ties every log-probability loosely to its advantage, however small it is.
            misfit = coefficients.temperature * new - targets.advantages[row, action]
            terms[_POLICY] -= weight * min(ratio * gain, clipped * gain)
            terms[_ENTROPY] -= weight * chance * new
            terms[_ANCHOR] += weight * misfit**2
            terms[_KL] += weight * math.exp(old) * (old - new)

            slope = coefficients.bonus * chance * (new + 1)
            slope += 2 * coefficients.anchor * coefficients.temperature * misfit
            if ratio * gain <= clipped * gain and new - old < _HIGHEST_LOG_RATIO:
                slope -= ratio * gain
            slopes[index, action] = weight * slope
            total_slope += weight * slope
        for action in range(len(legal)):  # from slopes by log-probability, through the softmax
            if legal[action]:
                slopes[index, action] -= math.exp(log_policy[action]) * total_slope


def _gathered(selections: Sequence[tuple[Tensor, Array]]) -> Tensor:
    """The given rows of each table, one after another, with a single copy."""
    first, sizes = selections[0][0], [len(rows) for _, rows in selections]
    gathered = first.new_empty(sum(sizes), first.shape[1])
    for (table, rows), room in zip(selections, gathered.split(sizes), strict=True):
        torch.index_select(table, 0, torch.from_numpy(rows).to(table.device), out=room)
    return gathered


def _of_part(part: Part, loss: Loss) -> Loss:
    return loss[0], {f"{part.name}/{name}": term for name, term in loss[1].items()}
