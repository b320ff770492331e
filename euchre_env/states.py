"""Between `Rules` and seeds on one side and the core's game records on the other."""

import functools
import operator
import secrets
from enum import IntEnum

import numpy as np

from .core.bulk import start_games
from .core.state import GAME, SETTINGS, Array, State, States
from .errors import ConfigError
from .rules import CHOICES, Rules


class Purpose(IntEnum):
    """The first part of a seed's key. It keeps matches off the deals that training has seen."""

    TRAINING = 1
    VALIDATION = 2
    MATCH = 3


@functools.cache
def _blank(rules: Rules) -> bytes:
    record = np.zeros(1, GAME)
    for name, value in rules.to_dict().items():
        record[name] = CHOICES[name].index(value) if name in CHOICES else value
    return record.tobytes()


def from_bytes(data: bytes) -> States:
    return np.frombuffer(bytearray(data), GAME)


def copy_of(games: States) -> States:
    # numpy copies records field by field, which is many times slower than copying their bytes.
    return games.view(np.uint8).copy().view(GAME)


def take(games: States, rows: Array) -> States:
    return games.view(np.uint8).reshape(len(games), -1)[rows].reshape(-1).view(GAME)


def blank_games(rules: Rules, count: int = 1) -> States:
    return np.frombuffer(bytearray(_blank(rules)) * count, GAME)


def rules_of(game: State) -> Rules:
    return _rules_from(tuple(int(game[name]) for name in SETTINGS))


@functools.cache
def _rules_from(values: tuple[int, ...]) -> Rules:
    return Rules.from_dict(
        {
            name: CHOICES[name][value]
            if name in CHOICES
            else value
            if name == "target"
            else value > 0
            for name, value in zip(SETTINGS, values, strict=True)
        }
    )


def as_seed(seed: int | None) -> int:
    """A seed that the core can hold; a fresh one for `None`."""
    if seed is None:
        return secrets.randbits(62)
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise ConfigError(f"a seed must be a whole number, 0 or more, not {seed!r}")
    return operator.index(seed) % 2**62


def spread_seeds(count: int, *key: int) -> Array:
    """Seeds for many games. Different keys give unrelated games; a longer run extends a shorter."""
    return np.random.default_rng(key).integers(2**62, size=count)


def new_games(rules: Rules, seeds: Array) -> States:
    games = blank_games(rules, len(seeds))
    start_games(games, seeds)
    return games
