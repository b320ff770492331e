"""Play many games to their end at once, with an agent in each seat."""

from collections.abc import Callable, Sequence

import numpy as np

from ..agents.base import Agent, take_turns
from ..core.bulk import play_forced
from ..core.state import Array, States
from ..rules import Rules
from ..states import new_games

Watcher = Callable[[States, Array], None]


def play_out(
    games: States, agents: Sequence[Agent], seating: Array, watcher: Watcher | None = None
) -> None:
    """Finish the hand in every game. `seating[game, seat]` indexes `agents`."""
    rows = np.arange(len(games))
    while len(rows := rows[: play_forced(games, rows, False)]):
        if watcher:
            watcher(games, rows)
        take_turns(games, rows, agents, seating[rows, games["to_act"][rows]])


def duplicate_tables(rules: Rules, seeds: Array, lineup: Sequence[int]) -> tuple[States, Array]:
    """Each seed's game twice: with `lineup` seated from North, then from East."""
    seating = np.tile([lineup, np.roll(lineup, 1)], (len(seeds), 1))
    return new_games(rules, np.repeat(seeds, 2)), seating


def duplicate_points(first: Agent, second: Agent, rules: Rules, seeds: Array) -> Array:
    """Per deal, the points a hand that `first` nets over both tables."""
    games, seating = duplicate_tables(rules, seeds, [0, 1, 0, 1])
    play_out(games, [first, second], seating)
    points: Array = (games["points"][::2] - games["points"][1::2]) / 2
    return points
