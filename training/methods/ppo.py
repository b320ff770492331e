"""PPO in self-play, with a critic that sees every card and values every legal action.

The actor's loss is, summed over a decision's legal actions, with `ratio = new chance / old chance`:

    - min(ratio * gain, clip(ratio) * gain)             the policy's
    + bonus * chance * log(chance)                      less its entropy
    + anchor * (temperature * log(chance) - advantage)²

Few actions are legal, so on the CPU one kernel gives its gradient in a fraction of the time that
autograd takes.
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
from ..rollouts.drawing import log_policy_of, write_log_policy
from ..rollouts.hands import Decisions, Hands, Logits
from .base import Loss, Setup, taken
from .critic import Choices, Critic, PPOConfig, Rollout, Targets, targets_for, write_critic_inputs
from .shaping import charges_for
from .two_networks import TwoNetworks

_TERMS = "policy_loss", "entropy", "anchor_loss", "kl"  # the last is from the policy that played
_POLICY, _ENTROPY, _ANCHOR, _KL = range(len(_TERMS))
_HIGHEST_LOG_RATIO = 10.0
_SHARDS_PER_JOB = 2  # in a gradient step, where each of the four networks has jobs of its own


class Coefficients(NamedTuple):
    clip: float
    bonus: float
    anchor: float
    temperature: float


class Sample(NamedTuple):
    """Decisions to learn from, on the run's device. The last four are as in `Targets`."""

    observations: Tensor
    critic_inputs: Tensor
    legal: Tensor
    log_policy: Tensor
    actions: Tensor
    returns: Tensor
    advantages: Tensor
    gains: Tensor
    weights: Tensor

    @classmethod
    def of(cls, rollout: Rollout, targets: Targets, rows: Array) -> "Sample":
        made, device = rollout.choices, rollout.observations.device
        numbers = torch.from_numpy(rows).to(device)
        inputs = (x.index_select(0, numbers) for x in (rollout.observations, rollout.critic_inputs))
        arrays = made.legal, made.log_policy, made.actions, *targets
        return cls(*inputs, *(torch.from_numpy(array[rows]).to(device) for array in arrays))

    @classmethod
    def joined(cls, samples: Sequence["Sample"]) -> "Sample":
        return samples[0] if len(samples) == 1 else cls(*map(torch.cat, zip(*samples, strict=True)))

    def split(self, count: int) -> list["Sample"]:
        return list(map(Sample, *(column.tensor_split(count) for column in self)))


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
        by_shard = self.hardware.workers.map(self._samples_from, self.shards_of(hands))
        per_job = _SHARDS_PER_JOB if self.device.type == "cpu" else len(by_shard)

        def add_gradients(step: int) -> dict[str, float]:
            jobs: list[Callable[[], Loss]] = []
            for part in reversed(self._parts):
                samples = [shard[part][step] for shard in by_shard]
                starts = range(0, len(samples), per_job)
                groups = [Sample.joined(samples[start : start + per_job]) for start in starts]
                count = max(sum(float(group.weights.sum()) for group in groups), 1.0)
                for group in groups:
                    jobs.append(partial(self._actor_loss, part, group, count, progress))
                    jobs.append(partial(self._critic_loss, part, group, count))
            return self.set_gradients(jobs, *self.optimizers)

        def seen_by(part: Part) -> Tensor:
            return Sample.joined(by_shard[-1][part]).observations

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
            samples[part] = Sample.of(rollout, targets, kept).split(config.minibatches)
        return samples

    def _actor_loss(self, part: Part, sample: Sample, count: float, progress: float) -> Loss:
        config = self.config
        with torch.set_grad_enabled(config.learn in ("both", part.name)):
            logits = run(self.actor.get_submodule(part.name), sample.observations)
        bonus, anchor = (
            self._scheduled(f"{part.name}_{name}", progress) for name in ("entropy", "anchor")
        )
        coefficients = Coefficients(
            float(config.clip), bonus, anchor, float(config.anchor_temperature)
        )
        loss = actor_loss if self.device.type == "cpu" else actor_loss_by_autograd
        return _of_part(part, loss(logits, sample, coefficients, count))

    def _critic_loss(self, part: Part, sample: Sample, count: float) -> Loss:
        values = self._critic_of(part)(sample.critic_inputs)
        return _of_part(part, critic_loss(values, sample, count))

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
        faced, critic, dtype = played.games, self._critic_of(part), self.hardware.dtype
        action_maps, layout = self.encoding.action_maps(faced), critic.layout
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
        charges = charges_for(part, faced, action_maps, self.config)
        if part.name == "play":
            charges += self.config.lost_trick * inputs[:, layout.tricks_lost :]
        legal, log_policy = (
            table[:, part.columns].contiguous().cpu().numpy()
            for table in (played.masks, played.log_policy)
        )
        actions = played.actions.cpu().numpy() - part.first_action
        signs, is_settled = SIGNS[faced.to_act], inputs[:, layout.settled] > 0
        seen = played.observations[:, : part.inputs].to(dtype)
        return Rollout(
            Choices(played.hands, signs, legal, log_policy, actions, charges, is_settled),
            seen,
            torch.cat([seen[:, : critic.observed], hands.tensor(inputs).to(dtype)], 1),
        )


def actor_loss(logits: Tensor, sample: Sample, coefficients: Coefficients, count: float) -> Loss:
    """This sample's share of a mean over `count` decisions. The tensor has the loss's gradient."""
    now, terms = logits.detach().contiguous().numpy(), np.zeros(len(_TERMS))
    slopes, log_policy = np.zeros_like(now), np.empty(now.shape[1], np.float32)
    legal, before = sample.legal.numpy(), sample.log_policy.numpy()
    targets = Targets(*(getattr(sample, name).numpy() for name in Targets._fields))
    _write_gradients(now, legal, before, targets, coefficients, count, log_policy, slopes, terms)
    stand_in = logits.flatten() @ torch.from_numpy(slopes.ravel())
    return stand_in, dict(zip(_TERMS, terms.tolist(), strict=True))


def actor_loss_by_autograd(
    logits: Tensor, sample: Sample, coefficients: Coefficients, count: float
) -> Loss:
    """As `actor_loss`, on any device."""
    new, old, gains = log_policy_of(logits, sample.legal), sample.log_policy, sample.gains
    new, old = new.where(sample.legal, 0), old.where(sample.legal, 0)
    ratio = (new - old).clamp(max=_HIGHEST_LOG_RATIO).exp()
    clipped = ratio.clamp(1 - coefficients.clip, 1 + coefficients.clip)
    by_action = [
        -torch.minimum(ratio * gains, clipped * gains),
        -new.exp() * new,
        (coefficients.temperature * new - sample.advantages).square(),
        old.exp() * (old - new),
    ]
    terms = (torch.stack(by_action) * sample.legal).sum(2) @ sample.weights / count
    loss = (
        terms[_POLICY] - coefficients.bonus * terms[_ENTROPY] + coefficients.anchor * terms[_ANCHOR]
    )
    return loss, dict(zip(_TERMS, terms.tolist(), strict=True))


def critic_loss(values: Tensor, sample: Sample, count: float) -> Loss:
    """The squared error for the action taken, as a share of a mean over `count` decisions."""
    errors = taken(values, sample.actions) - sample.returns
    loss = errors.square() @ (sample.weights / count)
    return loss, {"value_loss": loss.item()}


@kernel
def _write_gradients(
    logits: Array,
    masks: Array,
    before: Array,
    targets: Targets,
    coefficients: Coefficients,
    count: float,
    log_policy: Array,
    slopes: Array,
    terms: Array,
) -> None:
    """The loss's derivative by each logit. `before` is the log-policy that played."""
    for row in range(len(logits)):
        legal, weight, total_slope = masks[row], targets.weights[row] / count, 0.0
        write_log_policy(logits[row], legal, log_policy)
        for action in range(len(legal)):
            if not legal[action]:
                continue
            new, old = log_policy[action], before[row, action]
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
            slopes[row, action] = weight * slope
            total_slope += weight * slope
        for action in range(len(legal)):  # from slopes by log-probability, through the softmax
            if legal[action]:
                slopes[row, action] -= math.exp(log_policy[action]) * total_slope


def _of_part(part: Part, loss: Loss) -> Loss:
    return loss[0], {f"{part.name}/{name}": term for name, term in loss[1].items()}
