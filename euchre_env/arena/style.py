"""How an agent plays: counts from hands in which it holds all four seats."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from .._util.arrays import Array
from .._util.errors import ConfigError
from .._util.progress import progress_bar
from ..agents import Agent, load_agent
from ..agents.base import traits_of
from ..agents.club.bidding import bidding_strength
from ..core.cards import GO_UNDER, NONE, PASS
from ..core.games import Games
from ..core.state import ROUND_ONE, SIGNS
from ..game import Rules
from .playout import play_out

MOST_STYLES = 6
POSITIONS = ("first seat", "dealer's partner", "third seat", "dealer")


@dataclass
class Style:
    name: str
    hands: Games  # finished
    round_one: Array  # per bid: position, hand strength, and whether it was a call

    def figures(self) -> dict[str, dict[str, Array]]:
        """By section and title, the samples whose mean is the figure; flags make a percentage."""
        hands = self.hands
        made = hands.take(np.flatnonzero(hands.maker != NONE))
        alone, tricks = made.alone == 1, made.tricks[made.rows, made.maker & 1]
        points = made.points * SIGNS[made.maker]
        sections = {
            f"Calls in round {name}, of the chances to bid": {
                seat: hands.passes[hands.passes >= turn] == turn
                for turn, seat in enumerate(POSITIONS, first_turn)
            }
            for name, first_turn in (("one", 0), ("two", 4))
        }
        return sections | {
            "Contracts": {
                "hands passed out": hands.maker == NONE,
                "calls made in round one": made.passes < 4,
                "calls that were loners": alone,
                "calls defended alone": made.lone_defender != NONE,
            },
            "Results": {
                "marches, of calls with partner": tricks[~alone] == 5,
                "euchres, of calls with partner": tricks[~alone] < 3,
                "marches, of loners": tricks[alone] == 5,
                "euchres, of loners": tricks[alone] < 3,
            },
            "Points a hand": {
                "scored as makers": points.clip(min=0),
                "scored as defenders": (-points).clip(min=0),
                "net to the dealer's side": hands.points * SIGNS[hands.dealer],
            },
        }


def _play(agent: Agent, games: Games) -> list[tuple[int, float, bool]]:
    turns = []

    def note_bidders(games: Games, rows: Array) -> None:
        for row in rows[games.phase[rows] == ROUND_ONE]:
            game = games[row]
            strength = bidding_strength(games.records[row], game.upcard_suit)
            turns.append((row, game.moves, game.passes, strength))

    play_out(games, [agent], np.zeros((len(games), 4), int), note_bidders)
    history = games.history
    bids = ((place, strength, history[row, move]) for row, move, place, strength in turns)
    return [(place, strength, code != PASS) for place, strength, code in bids if code != GO_UNDER]


def study(names: Sequence[str], rules: Rules, seeds: Array) -> list[Style]:
    if len(names) > MOST_STYLES:
        raise ConfigError(f"a style report holds at most {MOST_STYLES} agents, not {len(names)}")
    styles = []
    with ExitStack() as stack, progress_bar("playing", len(names)) as show:
        for number, agent in enumerate([stack.enter_context(load_agent(name)) for name in names]):
            games, bids, chunk = Games.new(rules, seeds), [], traits_of(agent).chunk
            for start in range(0, len(games), chunk):
                bids += _play(agent, games.take(slice(start, start + chunk)))
                show(number + start / len(games), agent.name)
            styles.append(Style(agent.name, games, np.array(bids).reshape(-1, 3)))
    return styles
