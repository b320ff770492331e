"""A local best response: play an agent with a search that looks one step ahead of its own policy.

What it wins on real deals is a lower bound on what the agent can be made to lose, whatever the
search believes. What each departure from the policy is worth on fresh believed deals, summed over
a hand, is the search regret. The deals that chose an action never value it.
"""

import time
from typing import Any

import numpy as np

from .._util.arrays import Array
from .._util.intervals import estimate
from .._util.progress import progress_bar
from ..agents import load_agent
from ..agents.base import BatchAgent, Traits
from ..agents.search.agent import DEFAULT_DEALS, best_action, ranked_actions
from ..agents.search.belief import believed_deals
from ..agents.search.company import Copies
from ..agents.search.guide import Guide, guide_for
from ..agents.seats import Seats
from ..core.games import Games
from ..core.one_game import OneGame
from ..core.win_chances import worth_to_actors
from ..game import Rules
from .matches import match_seeds
from .stages import STAGES, stages_of
from .twin_deals import steadied
from .workers import play_duplicates

_FEWEST_PAIRS, _MOST_PAIRS = 16, 10**6
_BLUNDER = 1.0  # points that one unseen mistake is taken to cost, if none that was seen cost more


def departure(
    guide: Guide, view: OneGame, deals: int, random: np.random.Generator
) -> tuple[int, float]:
    """The search's action, and what it gains on the policy's over deals that played no part in it."""
    usual, table = ranked_actions(guide, view)[0][0], Copies(guide)
    found = best_action(table, view, deals, random, by_points=True)
    if found == usual:
        return found, 0.0
    worlds, worth = believed_deals(table, view, deals, random), worth_to_actors(Games.of([view]))
    return found, worlds.gains(np.array([usual, found]), worth.points).value.item()


class _Responder(BatchAgent):
    name = "the local best response"

    def __init__(self, guide: Guide, deals: int) -> None:
        self._guide, self._deals = guide, deals
        self.traits = Traits(remembers=False, thread_safe=guide.traits.thread_safe, deals_at_once=2)
        self.gains: list[Array] = []  # by stage, for each deal on which it had a choice

    def choose(self, seats: Seats) -> Array:
        views = seats.records
        found = [
            departure(self._guide, views[row], self._deals, np.random.default_rng(views.luck[row]))
            for row in views.rows
        ]
        codes = np.array([code for code, _ in found])
        stages = stages_of(views, codes, self._guide.codes_at(views, views.rows))
        for row, (_, gain) in enumerate(found):
            self._gains_on_deal(seats, row)[stages[row]] += gain
        return codes

    def _gains_on_deal(self, seats: Seats, row: int) -> Array:
        """Both tables of a deal share one tally, which is kept at North of the first."""
        kept, place = seats.memory.of(self), (seats.tables[row] // 2 * 2, 0)
        if kept[place] is None:
            kept[place] = np.zeros(len(STAGES))
            self.gains.append(kept[place])
        gains: Array = kept[place]
        return gains


def _regret(gains: Array) -> dict[str, Any]:
    """From `gains[deal, stage]`, which are summed over the deal's two hands."""
    per_hand = gains / 2
    swing = max(_BLUNDER / 2, float(np.abs(per_hand).max()))

    def figure(samples: Array) -> dict[str, float]:
        return estimate(samples, swing).as_points_per_hand()

    by_stage = dict(zip(STAGES, map(figure, per_hand.T), strict=True))
    return {**figure(per_hand.sum(1)), "by_stage": by_stage}


def local_response(
    name: str, seconds: float, rules: Rules, seed: int, workers: int | None = None
) -> dict[str, Any]:
    started, results = time.monotonic(), list[Array]()
    seeds = match_seeds(_MOST_PAIRS, seed)
    with load_agent(name) as agent, progress_bar("searching", max(seconds, 1e-9)) as show:
        responder = _Responder(guide := guide_for(agent), DEFAULT_DEALS)
        is_fixed = agent.traits.repeats and agent.traits.fast and not agent.traits.remembers
        # Whole rounds, so that the searches counted are those of the hands counted.
        size, done = _FEWEST_PAIRS, 0
        while size and done < _MOST_PAIRS:
            lineup = [responder, agent, responder, agent]
            some = seeds[done : done + size]
            for chunk in play_duplicates(lineup, rules, some, workers=workers, keep_games=is_fixed):
                results.append(steadied(guide, chunk.games, done) if is_fixed else chunk.results)
                done += len(chunk.results)
                note = f"{done:,} deals, {np.concatenate(results).mean():+.3f}"
                show(time.monotonic() - started, note)
            spent = time.monotonic() - started
            size = max(int(done * min((seconds - spent) / spent, 8) * 0.9), 0)
    without_choice = [np.zeros(len(STAGES))] * (done - len(responder.gains))
    regret = _regret(np.array(responder.gains + without_choice))
    mean, ci95 = estimate(np.concatenate(results))
    return {"points_per_hand": mean, "ci95": ci95, "deals": done, "regret": regret}
