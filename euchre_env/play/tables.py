"""The one loop that plays games on, and duplicate tables for it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from .._util.arrays import Array
from ..core.bulk import CALLER, HAND_ENDED
from ..core.cards import NONE
from ..core.games import Games
from .agent import BatchAgent, ask
from .seats import Seating, Seats


class Tables(Seating):
    """Plays many games on, with an agent in each seat. Use it in `with`, to close their memories.

    Args:
        games: The games, which are changed in place.
        players: The agents, as a list or by number.
        seating: The players' numbers by `[game, seat]`, or anything that broadcasts to that, or by
            `[game, seat, part]` where calling and card play have different players. At a seat
            marked `CALLER` the game waits for you.
        are_duplicates: Whether tables 0 and 1 play the same deals, as do 2 and 3, and so on.
    """

    def __init__(
        self,
        games: Games,
        players: Iterable[BatchAgent] | Mapping[int, BatchAgent],
        seating: Any = 0,
        are_duplicates: bool = False,
    ) -> None:
        super().__init__(len(games), are_duplicates)
        self.games = games
        self.players = dict(players if isinstance(players, Mapping) else enumerate(players))
        self.seating = np.empty((len(games), 4, 2), np.int64)
        self.seating[:] = seating if np.ndim(seating) == 3 else np.expand_dims(seating, -1)
        self.draw_keys(games)

    def seats(self, rows: Array, viewer: int = NONE) -> Seats:
        """Return one seat of each of these games as a player is shown it; by default that to act."""
        return self.seats_with(self.games.views(rows, viewer), rows, viewer)

    def play(
        self,
        rows: Array | None = None,
        *,
        before_moves: Callable[[Array, Array], None] | None = None,
        after_hands: Callable[[Array], Array] | None = None,
        is_decided: Callable[[Games, Array], Array] | None = None,
        stop_when_forced: bool = False,
    ) -> None:
        """Play until each hand has ended or waits for the CALLER. Nobody is asked for a forced move.

        Args:
            rows: The games to play; by default all.
            before_moves: Is given `(rows, codes)` for each player's moves before they are made.
            after_hands: Is given the rows whose hands have ended, and returns those that play on.
            is_decided: Is given `(games, rows)`, and flags the hands that may be left unfinished.
                It is not used if a player remembers.
            stop_when_forced: Leaves the `CALLER` to make its own forced moves.
        """
        games, rows = self.games, self.games.rows if rows is None else rows
        if any(player.traits.remembers for player in self.players.values()):
            is_decided = None
        gathering = [n for n, player in self.players.items() if player.traits.side_by_side]
        while len(rows):
            whose = games.find_turns(rows, self.seating, stop_when_forced)
            ended, is_asked = rows[whose == HAND_ENDED], whose > CALLER
            if is_decided:
                is_asked[is_asked] = ~is_decided(games, rows[is_asked])
            rows, whose = rows[is_asked], whose[is_asked]
            # Those who answer side by side are asked once every table is waiting for them.
            is_early = gathering and (len(ended) or not np.isin(whose, gathering).all())
            for number, player in self.players.items():
                if is_early and number in gathering:
                    continue
                if len(own := rows[whose == number]):
                    codes = ask(player, self.seats(own))
                    if before_moves:
                        before_moves(own, codes)
                    games.apply(own, codes)
            if len(ended):
                self.show_endings(ended)
                if after_hands:
                    rows = np.concatenate([rows, after_hands(ended)])

    def show_endings(self, rows: Array) -> None:
        """Let each seat that remembers see how these hands ended."""
        for number, player in self.players.items():
            if player.traits.remembers:
                for seats in self.endings(self.games, rows, (self.seating[rows] == number).any(2)):
                    player.see_endings(seats)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.memory.forget()


def duplicate_tables(games: Games, lineup: Sequence[BatchAgent]) -> Tables:
    """Seat a lineup on each game twice: from North, and then from East.

    Args:
        games: The games, which are copied.
        lineup: Four agents in the order of play.
    """
    players = list(dict.fromkeys(lineup))
    numbers = [players.index(player) for player in lineup]
    seating = np.tile([numbers, np.roll(numbers, 1)], (len(games), 1))
    return Tables(games.take(np.repeat(games.rows, 2)), players, seating, are_duplicates=True)


def pair_points(games: Games) -> Array:
    """Score the games of `duplicate_tables`: the first side's points a hand, for each pair."""
    points: Array = (games.points[::2] - games.points[1::2]) / 2
    return points


def pair_wins(games: Games) -> Array:
    """Score the games of `duplicate_tables`: the first side's share of wins, for each pair."""
    won = (games.score >= games.target[:, None]).astype(int)
    lead = won[:, 0] - won[:, 1]  # a game given up after endless pass-outs is a draw
    shares: Array = 0.5 + (lead[::2] - lead[1::2]) / 4
    return shares
