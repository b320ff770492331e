"""Train the search's one network that imitates every style of player."""

import argparse
from collections import deque
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from euchre_env import load_agent, strangers
from euchre_env._util.arrays import Array
from euchre_env._util.files import check_output
from euchre_env._util.progress import progress_bar
from euchre_env.toolkit import (
    ENCODINGS,
    FAST,
    STYLES_FORMAT,
    BatchAgent,
    Games,
    Seats,
    Tables,
    choices_of,
    population,
    softmax,
    state,
)
from euchre_training.methods.optimizers import Muon
from euchre_training.networks.pieces import initialise
from euchre_training.rollouts.self_play import deal_hands
from euchre_training.setup.config import Config
from euchre_training.setup.hardware import Hardware
from euchre_training.setup.ranks import Ranks

ENCODING = ENCODINGS[2]
PLAYERS = ["champion-2", "rules", *strangers("train")]
FAMILIES = ["club", "network"]  # each has a style that is the mean of its members'
STYLES = [*PLAYERS, *(f"any {family} player" for family in FAMILIES)]
_RULES = {"standard": 0.7, "maker-takes": 0.04, "british": 0.04, "anything-goes": 0.06, "any": 0.16}
_HANDS = Config(updates=1, hands_per_update=4096, rules=_RULES)
_ASKED = 12  # players about each batch of hands, beside the champion
_CHAMPIONS_SEATS, _CHAMPIONS_TEMPERATURE = 0.4, 0.7
_MOST_BIDS, _MOST_CARDS = 11, 6
_WIDTHS = {"calling": [ENCODING.calling_size, 128, 96, 96], "play": [ENCODING.size, 224, 128, 128]}
_LEARNING_RATE, _WEIGHT_DECAY = 0.005, 0.03
_REPLAYS, _BATCHES_BETWEEN, _STEPS_PER_BATCH = 3, 4, 24
# The champion's style also plays the searching seat, so its errors matter most.
_STYLE_WEIGHTS = torch.tensor(
    [8.0] + [1.0] * (len(STYLES) - 1 - len(FAMILIES)) + [2.0] * len(FAMILIES)
)


class Examples(NamedTuple):
    records: Array
    actions: Array  # [position, place]: the legal ones, and then -1
    targets: Array  # [position, place, style]: probabilities, all zero for a style not asked


class _Panel(BatchAgent):
    """An agent that asks every teacher at each choice, and plays what the one in that seat would."""

    traits = FAST

    def __init__(self, players: list[BatchAgent], seating: Array) -> None:
        self._players, self._seating = players, seating
        self.notes: list[tuple[Array, Array, Array]] = []

    def choose(self, seats: Seats) -> Array:
        champion, *others = self._players
        logits = champion.logits(seats)
        assert logits is not None
        codes = np.column_stack(
            [logits.argmax(1), *choices_of(others, seats, {champion.name: logits})]
        )
        self.notes.append((seats.records.data, logits, codes))
        chosen: Array = codes[seats.records.rows, self._seating[seats.tables, seats.seats]]
        return chosen


class Teachers:
    def __init__(self, random: np.random.Generator) -> None:
        self._random, self._agents = random, list(map(load_agent, PLAYERS))
        families = {name: row["family"] for name, row in population()["train"].items()}
        self._families = np.array(["network", "club", *families.values()])

    def examples(self) -> tuple[Examples, Examples]:
        """Of bids, and of cards."""
        random, games = self._random, deal_hands(_HANDS, ENCODING, self._random)
        asked = np.r_[0, 1 + random.permutation(len(PLAYERS) - 1)[:_ASKED]]
        seating = random.integers(len(asked), size=(len(games), 4))
        seating[random.random(seating.shape) < _CHAMPIONS_SEATS] = 0
        panel = _Panel([self._agents[number] for number in asked], seating)
        Tables(games, [panel]).play(is_decided=Games.score_foregone)
        notes = list(map(np.concatenate, zip(*panel.notes, strict=True)))
        is_bid = Games(notes[0]).phase < state.DISCARDING
        return (
            self._by_place(*(column[is_bid] for column in notes), asked=asked, places=_MOST_BIDS),
            self._by_place(*(column[~is_bid] for column in notes), asked=asked, places=_MOST_CARDS),
        )

    def _by_place(self, *notes: Array, asked: Array, places: int) -> Examples:
        records, logits, chosen = notes
        faced, codes = Games(records), np.argsort(-logits, 1)[:, :places].copy()
        logits = np.take_along_axis(logits, codes, 1)
        is_legal = np.isfinite(logits)
        actions = ENCODING.actions_of(faced, faced.rows, np.where(is_legal, codes, codes[:, :1]))
        targets = np.zeros((*codes.shape, len(STYLES)), np.float32)
        targets[:, :, asked] = agrees = codes[:, :, None] == chosen[:, None]
        targets[:, :, 0] = softmax(logits / _CHAMPIONS_TEMPERATURE)
        for style, family in enumerate(FAMILIES, len(PLAYERS)):
            if (members := self._families[asked] == family).any():
                targets[:, :, style] = agrees[:, :, members].mean(2)
        return Examples(records, np.where(is_legal, actions, -1), targets)


class StyleNetwork(nn.Module):
    """One trunk, and a last layer for each style."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.trunk = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        initialise(self.trunk)
        self.heads = nn.Parameter(torch.zeros(ENCODING.actions, widths[-1] + 1, len(STYLES)))
        self.inputs = widths[0]

    def forward(self, observations: Tensor, actions: Tensor) -> Tensor:
        """`[position, place, style]`. Few actions are legal, so only those are worked out."""
        features = observations[:, : self.inputs]
        for layer in self.trunk:
            features = layer(features).relu_()
        rows, places = (actions >= 0).nonzero(as_tuple=True)
        legal, order = actions[rows, places].sort()
        rows, places = rows[order], places[order]
        groups = features.index_select(0, rows).split(
            legal.bincount(minlength=len(self.heads)).tolist()
        )
        pairs = zip(groups, self.heads[:, :-1].unbind(), self.heads[:, -1].unbind(), strict=True)
        logits = [bias.addmm(group, weights) for group, weights, bias in pairs if len(group)]
        blank = features.new_full((*actions.shape, len(STYLES)), -1e4)
        return blank.index_put_((rows, places), torch.cat(logits))

    def arrays(self) -> dict[str, Array]:
        """Each layer as `[input, output]`, with its biases as a last row."""
        tensors = {
            f"layer_{number}": torch.cat([layer.weight.T, layer.bias[None]])  # type: ignore[index, list-item]
            for number, layer in enumerate(self.trunk)
        }
        tensors["heads"] = self.heads.transpose(1, 2)
        return {name: tensor.detach().half().numpy() for name, tensor in tensors.items()}


def _loss(network: StyleNetwork, examples: Examples, rows: Array) -> Tensor:
    observations, _ = ENCODING.observations(Games(examples.records), rows)
    logits = network(torch.from_numpy(observations), torch.from_numpy(examples.actions[rows]))
    cross_entropies = -(logits.log_softmax(1) * torch.from_numpy(examples.targets[rows])).sum(
        (0, 1)
    )
    loss: Tensor = cross_entropies @ _STYLE_WEIGHTS / (len(rows) * _STYLE_WEIGHTS.sum())
    return loss


def train_styles(batches: int, seed: int, hardware: Hardware) -> dict[str, Array]:
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    networks = {part: StyleNetwork(widths) for part, widths in _WIDTHS.items()}
    named = list(nn.ModuleDict(networks).named_parameters())
    hidden = [weight for name, weight in named if name.endswith("weight")]
    rest = [weight for name, weight in named if not name.endswith("weight")]
    optimizers = [
        Muon([{"params": hidden, "weight_decay": _WEIGHT_DECAY}], hardware),
        torch.optim.Adam(rest, betas=(0.9, 0.99), fused=True),
    ]
    teachers = Teachers(random)
    recent = deque[tuple[Examples, Examples]](maxlen=(_REPLAYS - 1) * _BATCHES_BETWEEN + 1)
    with progress_bar("imitating", batches) as show:
        for batch in range(batches):
            recent.appendleft(teachers.examples())
            shown, losses = list(recent)[::_BATCHES_BETWEEN], []
            steps = _STEPS_PER_BATCH // _REPLAYS
            splits = [
                [np.array_split(random.permutation(len(own.records)), steps) for own in parts]
                for parts in shown
            ]
            for step, number in np.ndindex(steps, len(shown)):
                own = zip(networks.values(), shown[number], splits[number], strict=True)
                terms = torch.stack([_loss(net, part, rows[step]) for net, part, rows in own])
                torch.autograd.backward(terms.sum())
                losses.append(terms.detach().numpy())
                for optimizer in optimizers:
                    optimizer.param_groups[0]["lr"] = _LEARNING_RATE * (1 - batch / batches)
                    optimizer.step()
                    optimizer.zero_grad()
            show(batch + 1, "losses {:.4f} on bids, {:.4f} on cards".format(*np.mean(losses, 0)))
    weights = {f"{part}_{k}": v for part, net in networks.items() for k, v in net.arrays().items()}
    return weights | {"version": np.array(STYLES_FORMAT), "styles": np.array(STYLES)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--batches", type=int, default=320, help="of 4,096 hands each")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    check_output(arguments.out, False, [])
    hardware = Hardware(Config(updates=1, device="cpu", precision="float32"), Ranks())
    with hardware.in_use():
        arrays: dict[str, Any] = train_styles(arguments.batches, arguments.seed, hardware)
    np.savez_compressed(arguments.out, **arrays)
