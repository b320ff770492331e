"""Learn from play-outs, which unlike a critic have no errors of their own to pass on."""

from collections import deque
from functools import partial
from typing import Any

import numpy as np
import torch
from pydantic import model_validator
from torch import Tensor

from euchre_env._util.arrays import Array
from euchre_env.toolkit import Games

from ...networks.pieces import Part, run
from ...play.hands import Hands
from ..base import DivergedError, Loss, Setup
from ..ppo.config import PPOConfig
from ..two_networks import TwoNetworks, TwoNetworksConfig, subsampling_weights
from .lessons import Lessons, lessons_from
from .losses import LOGITS_PER_LOG_ODDS, pair_losses, regression_losses

_CHUNK = 1024  # rows per call, so that the activations stay in cache
_LOSSES = {"calling": regression_losses, "play": pair_losses}
_LEAST_CHANCE = 0.03
# A lesson costs ten times as much to make as to learn from, so it comes back. Soon after, it would
# only repeat the same step.
_SHOWINGS, _UPDATES_BETWEEN = 4, 25


class PolishingConfig(TwoNetworksConfig):
    @model_validator(mode="before")
    @classmethod
    def _without_keys_of_ppo(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """Format 1 of a config allows them, with no effect."""
        unused = PPOConfig.model_fields.keys() - cls.model_fields.keys()
        return {key: value for key, value in settings.items() if key not in unused}


class Polishing(TwoNetworks):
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
        """With minus infinity for illegal actions."""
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
