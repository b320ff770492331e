"""What an action is worth: roll it out on deals that fit the position, and take the mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .._util.arrays import Array
from ..core.cards import CODES
from ..core.games import Games
from ..play.agent import BatchAgent, certain_logits, logits_of
from ..play.model import shipped
from ..play.seats import Memory, Seats
from ..play.tables import Tables
from ..players.spec import GuideModel, seated
from .styles import StandIns

_UNLIKELY = 0.02  # an action that an agent never takes must still be worth a search


class RolloutPolicy(BatchAgent):
    """Among deals drawn for one view, many look alike to a seat. It asks only once about those."""

    def __init__(self, agent: BatchAgent) -> None:
        self._agent, self.name, self.traits = agent, agent.name, agent.traits

    def choose(self, seats: Seats) -> Array:
        if self.traits.remembers or not self.traits.repeats:
            return self._agent.choose(seats)
        firsts, places = seats.records.distinct_views(seats.records.rows)
        codes: Array = self._agent.choose(seats.take(firsts))[places]
        return codes

    def logits(self, seats: Seats) -> Array:
        """They are finite for just the legal actions."""
        is_legal, logits = seats.records.legal_flags(), logits_of(self._agent, seats)
        if logits is None:
            logits = certain_logits(self._agent.choose(seats))
        return np.where(is_legal & np.isinf(logits), np.float32(np.log(_UNLIKELY)), logits)

    def codes_at(self, games: Games, rows: Array) -> Array:
        return self.choose(Seats(games.views(rows), rows, Memory(0)))

    def logits_at(self, games: Games, rows: Array) -> Array:
        if not len(rows):
            return np.empty((0, CODES), np.float32)
        return self.logits(Seats(games.views(rows), rows, Memory(0)))


def model_guide(model: GuideModel) -> RolloutPolicy:
    return RolloutPolicy(seated(model))


def guide_for(agent: BatchAgent) -> RolloutPolicy:
    """The agent itself if it can be. Otherwise its one model stands in for it, or the champion."""
    traits = agent.traits
    if traits.remembers:
        return model_guide(shipped())
    if traits.fast:
        return RolloutPolicy(agent)
    is_whole = len(traits.models) == 1 and traits.models[0].task == "full"
    return model_guide(traits.models[0] if is_whole else shipped())


# What an action is worth: play it out on deals that fit the position, and take the mean.
#
# Search, reviews, the search's regret and par all value actions here. They differ only in where
# their deals come from, and in who plays on.


class Mean(NamedTuple):
    value: Array
    error: Array  # the standard error


def mean_of(values: Array) -> Mean:
    """Along the last axis."""
    return Mean(values.mean(-1), values.std(-1) / np.sqrt(values.shape[-1]))


@dataclass
class Determinizations:
    """A world is a whole deal that fits a position, with the players who would play it on."""

    games: Games
    players: Sequence[BatchAgent]
    seating: Array  # [world, seat]; the number after the last player's is for a stand-in
    styles: Array | None = None  # of the stand-ins, by [world, seat, part]
    positions: Array | None = None  # of several: each world's, numbered from 0 and in order
    memory: Memory | None = None  # of those players who remember

    @classmethod
    def of_one_position(cls, games: Games, player: BatchAgent) -> Self:
        """With one player in all four seats."""
        return cls(games, [player], np.zeros((len(games), 4), np.int64))

    def __len__(self) -> int:
        return len(self.games)

    @property
    def owners(self) -> Array:
        """The number of each world's position."""
        return np.zeros(len(self), int) if self.positions is None else self.positions

    def played_on(self, codes: Array, whole: bool = False) -> Games:
        """Every world for each action in turn, until the points are certain or, if `whole`, to the end.

        `codes` is `[action]`, or `[action, position]`.
        """
        games = self.games.take(tiled := np.tile(self.games.rows, len(codes)))
        games.stir_random_state(tiled)
        games.apply(games.rows, codes.reshape(len(codes), -1)[:, self.owners].ravel())
        stand_ins = [] if self.styles is None else [StandIns(self.styles[tiled])]
        with Tables(games, [*self.players, *stand_ins], self.seating[tiled]) as tables:
            if self.memory:
                tables.memory = self.memory.branched(tiled)
            tables.play(is_decided=None if whole else Games.score_foregone)
        return games

    def points_after(self, codes: Array) -> Array:
        """`[action, world]`, for N-S."""
        return self.played_on(codes).points.astype(int).reshape(len(codes), -1)

    def gains(self, codes: Array, worth: Array) -> Mean:
        """`[..., action, position]`: what each action after the first gains on the first.

        `worth[..., position, points]` is what each result is worth to the seat that acts.
        """
        owners, counts = self.owners, np.bincount(self.owners)
        values = worth[..., owners, self.points_after(codes)]
        gains, starts = values[..., 1:, :] - values[..., :1, :], np.cumsum(counts) - counts
        means = np.add.reduceat(gains, starts, -1) / counts
        squares = np.add.reduceat((gains - means[..., owners]) ** 2, starts, -1)
        return Mean(means, np.sqrt(squares) / counts)
