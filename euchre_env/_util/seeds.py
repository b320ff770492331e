"""Seeds, the families into which they are spread, and weighted draws that a key decides."""

import secrets
from collections.abc import Iterable, Sequence, Sized
from enum import IntEnum
from typing import Any

import numpy as np

from .arguments import converted
from .arrays import Array
from .errors import ConfigError

SEEDS = 2**62


class Purpose(IntEnum):
    """The first part of a seed's key. It keeps matches off the deals that training has seen."""

    TRAINING = 1
    VALIDATION = 2
    MATCH = 3
    DATASET = 4
    RATING = 5  # ratings choose the best of many, so a later match must be on other deals
    MANY_GAMES = 6
    SEATING = 7
    TWINS = 8


def as_seed(seed: int | None) -> int:
    """A seed that the core can hold; a fresh one for `None`."""
    if seed is None:
        return secrets.randbelow(SEEDS)
    if (whole := int(converted("seed", int, seed))) < 0:
        raise ConfigError(f"a seed must be a whole number, 0 or more, not {seed!r}")
    return whole % SEEDS


def spread_seeds(count: int, *key: int) -> Array:
    """Seeds for many games. Different keys give unrelated games; a longer run extends a shorter."""
    return np.random.default_rng(key).integers(SEEDS, size=count)


def seeds_for_games(seed: int | Sequence[int | None] | None, count: int) -> list[int | None]:
    """A seed, or None, for each game of a batch. A list is taken as it is.

    One seed goes to the first game, and the others' are drawn from it. With the customary
    `seed + 1`, `seed + 2` and so on, batches with neighbouring seeds would share nearly every game.
    """
    if seed is None:
        return [None] * count
    if isinstance(seed, Sized):
        if len(seed) != count:
            raise ConfigError(f"give one seed or {count}, not {len(seed)}")
        return [None if each is None else as_seed(each) for each in seed]
    first = as_seed(seed)
    return [first, *spread_seeds(count - 1, Purpose.MANY_GAMES, first).tolist()]


def scrambled(keys: Array, salts: Array | int) -> Array:
    """Hash each key and salt, which broadcast, to 32 bits, by one step of SplitMix64."""
    steps = np.array(salts, np.uint64, ndmin=1) + np.uint64(1)
    bits = keys.astype(np.uint64) + steps * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return (bits >> np.uint64(32)).astype(np.int64)


def hash_uniform(keys: Array, salts: Array | int) -> Array:
    """A number from 0 to 1 that each key decides. Different salts give unrelated numbers."""
    return scrambled(keys, salts) / 2**32


def weighted_choice(shares: Array, draws: Array) -> Array:
    """Turn each uniform draw into an index of `shares`, which add up to 1."""
    return np.searchsorted(np.cumsum(shares)[:-1], draws, side="right")


def shares_of(weights: Iterable[Any], whole: str, member: str) -> Array:
    """Scale weights to add up to 1. `whole` and `member` are the words for a refusal."""
    given = np.array(converted(f"{whole}'s weights", list[float], list(weights)))
    if not 0 < given.sum() < np.inf or (given < 0).any():
        raise ConfigError(f"{whole} needs at least one {member}, and weights of 0 or more")
    shares: Array = given / given.sum()
    return shares
