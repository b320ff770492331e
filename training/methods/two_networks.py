"""What PPO and the roll-outs share: a network for calling, one for card play, and their optimizer."""

import functools
import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from pydantic import model_validator
from torch import Tensor, nn

from euchre_env import AgentError, ConfigError
from euchre_env._util.user_code import PREFIX, python_object
from euchre_env.toolkit import ENCODINGS, Encoding, Model

from ..export.as_policy import ILLEGAL, MaskedPolicy, copied
from ..export.onnx_files import load_weights
from ..export.pairs import origin_of
from ..networks import network_class
from ..networks.pieces import Part, hidden_weights, parts_of, run
from ..rollouts.hands import Hands
from ..setup.config import Config, Share, Weight, Widths, setting
from ..setup.private import public
from .base import Method, Setup
from .optimizers import Muon, Soap

Maker = Callable[[int, int], nn.Module]  # from the numbers of inputs and actions

# One thread plays and values a shard. In a smaller one Python takes more of the time, and threads
# cannot share that. A GPU's calls cost still more, and it has no cache to outgrow.
_SMALLEST_SHARD, _SMALLEST_GPU_SHARD, _LARGEST_GPU_SHARD = 256, 4096, 16384  # hands
_GPU_SHARDS = 32


class TwoNetworksConfig(Config):
    can_freeze_a_part = True

    network: str = setting("perceptron", "`perceptron`, `suits`, or your own as `py:FILE:NAME`")
    calling_network: str = setting("", "`perceptron` or `suits`, if not the same as `network`")
    calling_layers: Widths = setting([192, 192, 192], "hidden widths of the calling network")
    play_layers: Widths = setting([256, 256, 256], "hidden widths of the card-play network")
    minibatches: int = setting(4, "gradient steps per update, in one pass", ge=1, le=1024)
    optimizer: Literal["muon", "soap", "adam"] = setting(
        "muon", "`muon`, `soap` or `adam`, for hidden layers; the rest use Adam"
    )
    learning_rate: Weight = setting(2e-3, "at the start; it falls linearly to zero")
    warm_up: Share = setting(0, "share of the run over which the policy's rate rises from zero")
    weight_decay: Weight = setting(0.01, "decoupled, on hidden layers")
    focus: Weight = setting(
        0,
        "importance sampling: decisions that can change the result by less are subsampled; 0 keeps all",
    )
    thrift: Weight = setting(
        0.01, "reward shaping: scale, in points, of the charges for high cards and loners"
    )
    settled_thrift: Weight = setting(
        20,
        "factor on the charges for cards once the points are certain, when they can cost nothing",
    )
    lost_trick: Weight = setting(
        0, "reward shaping: points that a card is charged for each trick it loses with open hands"
    )
    averaging: Share = setting(
        0.9, "decay per update of the average of weights that is exported; 1 weighs all alike"
    )
    first_play_weight: Weight = setting(
        0, "in that average, the card play of `init` counts as so many updates"
    )

    @model_validator(mode="after")
    def _check_networks(self) -> Self:
        if not self.network.startswith(PREFIX):
            network_class(self.network)
            network_class(self.calling_network or self.network)
        elif self.calling_network:
            raise ValueError('a "network" of your own does both parts; leave out "calling_network"')
        if self.first_play_weight and not self.init:
            raise ValueError(
                '"first_play_weight" keeps some of a trained model, so it needs "init"'
            )
        return self


class Actor(MaskedPolicy):
    """The policy, which sees one seat's observation: a network for each part, ours or a user's."""

    def __init__(self, config: TwoNetworksConfig, encoding: Encoding) -> None:
        super().__init__()
        self.encoding, network = encoding, config.network
        self.shape = config.model_dump(include={"calling_layers", "play_layers", "network"})
        self.shape["encoding"] = encoding.version
        if config.calling_network:
            self.shape["calling_network"] = config.calling_network
        self._is_own = network.startswith(PREFIX)
        self.is_thread_safe: bool = getattr(_network_maker(network), "thread_safe", True)
        self.parts = parts_of(self.encoding, self._is_own)
        for part in self.parts:
            make = _network_maker(self.shape.get(f"{part.name}_network", network))
            self.add_module(part.name, make(part, self.shape[f"{part.name}_layers"]))

    def part_logits(self, part: Part, observations: Tensor, dtype: torch.dtype) -> Tensor:
        """For every action, with zeros for those of the other part."""
        logits = run(self.get_submodule(part.name), observations[:, : part.inputs].to(dtype))
        padding = part.first_action, self.encoding.actions - part.columns.stop
        return nn.functional.pad(logits, padding)

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        """Masked logits. Each network runs on its own rows alone, which pays for the gathering."""
        mask, logits = action_mask.float(), []
        if self._is_own:  # not every module can be exported for a number of rows that may be zero
            logits = [self.get_submodule(part.name)(observation) for part in reversed(self.parts)]
            return torch.where(mask > 0, torch.cat(logits, 1), ILLEGAL)
        for part in reversed(self.parts):
            blank = mask[:, part.columns]
            rows = blank.sum(1).nonzero()[:, 0]
            seen = observation.index_select(0, rows)[:, : part.inputs]
            logits.append(blank.index_put((rows,), self.get_submodule(part.name)(seen)))
        return torch.where(mask > 0, torch.cat(logits, 1), ILLEGAL)


class _Own(nn.Module):
    """A user's network, which has its own widths and gives logits for the actions of both parts."""

    def __init__(self, name: str, make: Maker, part: Part, _widths: list[int]) -> None:
        super().__init__()
        sizes, self._columns = (part.encoding.size, part.encoding.actions), part.columns
        try:
            self.module = copied(make(*sizes))  # so that it shares no layer with another run
            logits = self.module.eval()(torch.zeros(3, sizes[0]))
        except Exception as error:
            raise ConfigError(
                f"{name} must be made from (inputs, actions), and take "
                f"observations [batch, {sizes[0]}]: {error!r:.200}"
            ) from error
        gave = getattr(logits, "shape", type(logits).__name__)
        if gave != (3, sizes[1]):
            raise ConfigError(f"{name} must give logits [batch, {sizes[1]}], not {gave}")

    def forward(self, observation: Tensor) -> Tensor:
        logits: Tensor = self.module(observation)[:, self._columns]
        return logits


def _network_maker(name: str) -> Any:
    """What makes the named network from a part and its widths, and says which encodings it reads."""
    if not name.startswith(PREFIX):
        return network_class(name)
    make = python_object(name)
    maker: Any = functools.partial(_Own, name, make)
    maker.encodings = getattr(make, "encodings", tuple(ENCODINGS))
    maker.thread_safe = getattr(make, "thread_safe", False)
    return maker


class TwoNetworks(Method):
    """A method that trains an `Actor`, and exports a moving average of its weights."""

    scratch: ClassVar[Sequence[str]] = ("_parts",)
    largest_shard = 1024  # on the CPU

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        # Dropout stays off, or the policy that learns would differ from the one that played.
        self.actor = Actor(self.config, self.encoding).to(self.device).eval()
        self.average = copied(self.actor).requires_grad_(False)
        self.updates = 0

    @property
    def shares_work(self) -> bool:
        return self.actor.is_thread_safe

    def shards_of(self, hands: Hands) -> list[Hands]:
        """They follow from the config alone, so that a run is the same on any number of cores."""
        count = len(hands.games)
        size = min(max(count // 2, _SMALLEST_SHARD), self.largest_shard)
        if self.device.type != "cpu":
            size = min(max(count // _GPU_SHARDS, _SMALLEST_GPU_SHARD), _LARGEST_GPU_SHARD)
        return hands.split(size) if self.shares_work else [hands]

    @classmethod
    def encodings(cls, settings: Any) -> tuple[int, ...]:
        calling = _network_maker(settings.calling_network or settings.network).encodings
        return tuple(each for each in _network_maker(settings.network).encodings if each in calling)

    @classmethod
    def shape_of(cls, model: Model, settings: Any) -> dict[str, Any]:
        calls, cards = (_shape_of_part(model, part, settings) for part in ("calling", "play"))
        calling_network = calls.get("calling_network") or calls["network"]
        return cards | {
            "calling_layers": calls["calling_layers"],
            "calling_network": "" if calling_network == cards["network"] else calling_network,
        }

    def start_from(self, model: Model) -> None:
        for actor in self.actor, self.average:
            load_weights(actor, model)

    def policy(self) -> nn.Module:
        return self.average

    def metadata(self) -> dict[str, str]:
        return {"actor": json.dumps(public(self.actor.shape))}

    def make_optimizers(self, critics: Iterable[nn.Module] = ()) -> None:
        config = self.config
        learnt = [part for part in self.actor.parts if config.learn in ("both", part.name)]
        policies = [self.actor.get_submodule(part.name) for part in learnt]
        hidden: list[dict[str, Any]] = []
        rest: list[dict[str, Any]] = []
        grouped: set[Tensor] = set()  # the networks may share a layer
        for network in [*policies, *critics]:
            inner = [weight for weight in hidden_weights(network) if weight not in grouped]
            grouped.update(inner)
            others = [weight for weight in network.parameters() if weight not in grouped]
            grouped.update(others)
            is_policy = network in policies
            hidden.append(
                {"params": inner, "weight_decay": config.weight_decay, "is_policy": is_policy}
            )
            rest.append({"params": others, "weight_decay": 0, "is_policy": is_policy})
        self.optimizers: list[torch.optim.Optimizer] = []
        if kind := {"muon": Muon, "soap": Soap}.get(config.optimizer):
            self.optimizers.append(kind(hidden, self.hardware))
            hidden = []
        self.optimizers.append(torch.optim.AdamW(hidden + rest, betas=(0.9, 0.99), fused=True))

    def take_steps(
        self,
        add_gradients: Callable[[int], dict[str, float]],
        seen_by: Callable[[Part], Tensor],
        progress: float,
    ) -> dict[str, float]:
        """Take a step for each minibatch. `add_gradients(step)` gives metrics, which are averaged.

        `seen_by(part)` gives some of this update's observations, for layers that normalise.
        """
        config = self.config
        rate = config.learning_rate * (1 - progress)
        warmth = min(1, progress / config.warm_up) if config.warm_up else 1
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate * warmth if group["is_policy"] else rate
        totals: Counter[str] = Counter()
        for step in range(config.minibatches):
            totals.update(add_gradients(step))
            self.descend(*self.optimizers)
        self.updates += 1
        for part in self.actor.parts:
            if config.learn in ("both", part.name):
                self._refresh_normalisation(part, seen_by)
        self._update_average()
        return {name: total / config.minibatches for name, total in totals.items()}

    @torch.no_grad()
    def _refresh_normalisation(self, part: Part, seen_by: Callable[[Part], Tensor]) -> None:
        """Running statistics and spectral norms move only during a call in training mode.

        The network learns in evaluation mode, as it plays, so it gets one such call for each update.
        """
        network = self.actor.get_submodule(part.name)
        if not self.config.network.startswith(PREFIX) or not _statistics_of(network):
            return
        if len(observations := seen_by(part)) > 1:  # one row has no variance
            for layer in network.modules():
                layer.training = "Dropout" not in type(layer).__name__
            network(observations.float())
            network.eval()
        self.hardware.sum_in_place(_statistics_of(network), 1 / self.hardware.ranks.count)

    @torch.no_grad()
    def _update_average(self) -> None:
        least = 1 - self.config.averaging
        pull = max(least, 1 / self.updates)
        play_pull = max(least, 1 / (self.updates + self.config.first_play_weight))
        weights = zip(self.average.parameters(), self.actor.named_parameters(), strict=True)
        for mean, (name, weight) in weights:
            mean.lerp_(weight, play_pull if name.startswith("play.") else pull)
        buffers = zip(self.average.buffers(), self.actor.named_buffers(), strict=True)
        for copy, (name, buffer) in buffers:
            is_statistic = name.endswith(("running_mean", "running_var"))  # of averaged weights
            copy.copy_(copy.lerp(buffer, pull) if is_statistic else buffer)


def _statistics_of(network: nn.Module) -> list[Tensor]:
    return [buffer for buffer in network.buffers() if buffer.is_floating_point()]


def _shape_of_part(model: Model, part: str, settings: Any) -> dict[str, Any]:
    """That of the actor from which this part of the model came."""
    name, metadata = origin_of(model, part)
    if "actor" not in metadata:
        raise AgentError(f"{name} did not come from PPO or play-outs, which cannot continue it")
    shape: dict[str, Any] = {"network": "perceptron"} | json.loads(metadata["actor"])
    was_own, is_own = shape["network"].startswith(PREFIX), settings.network.startswith(PREFIX)
    if was_own and not is_own:  # a file must never choose code to run
        raise AgentError(f"{name} was trained with {shape['network']:.200}; set network to that")
    if is_own and not was_own:
        raise AgentError(
            f"{name} has layers of its own, so it cannot start {settings.network:.200}"
        )
    return shape | {"network": settings.network} if is_own else shape


def subsampling_weights(
    stakes: Tensor, focus: float, least_chance: float, random: np.random.Generator
) -> Tensor:
    """Most decisions change little. Those are kept by chance, and weighted to stay unbiased."""
    if not focus:
        return torch.ones_like(stakes)
    chances = (stakes / focus).clamp(least_chance, 1)
    is_kept = torch.from_numpy(random.random(len(stakes))).to(chances) < chances
    return torch.where(is_kept, 1 / chances, 0)
