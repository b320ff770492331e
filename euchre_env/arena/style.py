"""How an agent plays: counts from hands in which it holds all four seats."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np

from ..agents import Agent, load_agent
from ..core.cards import NONE, PASS
from ..core.club import bidding_strength
from ..core.state import ROUND_ONE, Array, States
from ..errors import ConfigError
from ..progress import progress_bar
from ..rules import Rules
from ..states import new_games
from .tables import play_out

MOST_STYLES = 6
POSITIONS = ("first seat", "dealer's partner", "third seat", "dealer")


@dataclass
class Style:
    name: str
    hands: States  # finished
    round_one: Array  # per bid: position, hand strength, and whether it was a call

    def figures(self) -> dict[str, dict[str, Array]]:
        """By section and title, the samples whose mean is the figure; flags make a percentage."""
        hands = self.hands
        made = hands[hands["maker"] != NONE]
        alone = made["sitting_out"] >> (made["maker"] ^ 2) & 1 == 1
        tricks = made["tricks"][np.arange(len(made)), made["maker"] & 1]
        points = made["points"] * (1 - 2 * (made["maker"] & 1))
        sections = {
            f"Calls in round {name}, of the chances to bid": {
                seat: hands["passes"][hands["passes"] >= turn] == turn
                for turn, seat in enumerate(POSITIONS, first_turn)
            }
            for name, first_turn in (("one", 0), ("two", 4))
        }
        return sections | {
            "Contracts": {
                "hands passed out": hands["maker"] == NONE,
                "calls made in round one": made["passes"] < 4,
                "calls that were loners": alone,
                "calls defended alone": made["lone_defender"] != NONE,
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
                "net to the dealer's side": hands["points"] * (1 - 2 * (hands["dealer"] & 1)),
            },
        }


def _play(agent: Agent, games: States) -> list[tuple[int, float, bool]]:
    turns = []

    def note_bidders(games: States, rows: Array) -> None:
        for row in rows[games["phase"][rows] == ROUND_ONE]:
            game = games[row]
            turns.append((row, game["moves"], bidding_strength(game, game["upcard"] // 6)))

    play_out(games, [agent], np.zeros((len(games), 4), int), note_bidders)
    history = games["history"]
    return [(move, strength, history[row, move] != PASS) for row, move, strength in turns]


def study(names: Sequence[str], rules: Rules, seeds: Array) -> list[Style]:
    if len(names) > MOST_STYLES:
        raise ConfigError(f"a style report holds at most {MOST_STYLES} agents, not {len(names)}")
    styles = []
    with ExitStack() as stack, progress_bar("playing", len(names)) as show:
        for number, agent in enumerate([stack.enter_context(load_agent(name)) for name in names]):
            games, bids = new_games(rules, seeds), []
            for start in range(0, len(games), agent._chunk):
                bids += _play(agent, games[start : start + agent._chunk])
                show(number + start / len(games), agent.name)
            styles.append(Style(agent.name, games, np.array(bids).reshape(-1, 3)))
    return styles
