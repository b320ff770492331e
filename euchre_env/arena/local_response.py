"""A local best response: play an agent with a search that looks one step ahead of its own policy.

What it wins on real deals is a lower bound on what the agent can be made to lose, whatever the
search believes. What each departure from the policy is worth on fresh believed deals, summed over
a hand, is the search regret. The deals that chose an action never value it.
"""

import time
from typing import Any

import numpy as np

from .._util.arrays import Array
from .._util.intervals import Z95, estimate
from .._util.progress import progress_bar
from ..agents import load_agent
from ..agents.base import BuiltInAgent, Traits
from ..agents.policy import ModelAgent
from ..agents.search.agent import DEFAULT_DEALS, best_action, ranked_actions, roll_out
from ..agents.search.belief import believed_deals
from ..agents.search.stand_in import Guide, stand_in_for
from ..core.one_game import OneGame
from ..core.state import DEFENDING, PLAYING, ROUND_TWO, SHOWING, SIGNS
from ..game import Rules
from ..game.views import Seated
from .matches import match_seeds
from .twin_deals import steadied
from .workers import play_duplicates

STAGES = ("round one", "round two", "discard", "trick 1", "trick 2", "trick 3", "trick 4")
_FEWEST_PAIRS, _MOST_PAIRS = 16, 10**6


def stage_of(view: OneGame) -> int:
    """Going under counts with round one, a lone defence with round two, a gift with the discard."""
    if view.phase == PLAYING:
        return 3 + sum(view.tricks)
    return (
        0
        if view.phase == SHOWING
        else view.phase
        if view.phase <= ROUND_TWO
        else 2 - (view.phase == DEFENDING)
    )


def departure(
    guide: Guide, view: OneGame, deals: int, random: np.random.Generator
) -> tuple[int, float]:
    """The search's action, and what it gains on the policy's over deals that played no part in it."""
    usual, found = ranked_actions(guide, view)[0][0], best_action(guide, view, deals, random, True)
    if found == usual:
        return found, 0.0
    believed, weights = believed_deals(guide, view, deals, random)
    after_found, after_usual = roll_out(guide, believed, np.array([found, usual])) @ weights
    return found, float(after_found - after_usual) * SIGNS[view.to_act]


class _Responder(BuiltInAgent):
    name, traits = "the local best response", Traits(is_pure=True, chunk=2, watches=False)

    def __init__(self, guide: Guide, deals: int) -> None:
        super().__init__()
        self._guide, self._deals = guide, deals
        self.gains: list[tuple[int, float]] = []

    def _choose(self, seated: Seated) -> Array:
        views, codes = seated.games, []
        for row in views.rows:
            random = np.random.default_rng(views.luck[row])
            code, gain = departure(self._guide, views[row], self._deals, random)
            codes.append(code)
            self.gains.append((stage_of(views[row]), gain))
        return np.array(codes)


def _regret(gains: Array, hands: int) -> dict[str, float]:
    """Departures are rare and all but independent, so their squares give the variance."""
    spread = float(np.sqrt(max((gains**2).sum() - gains.sum() ** 2 / hands, 0)))
    return {"points_per_hand": float(gains.sum()) / hands, "ci95": Z95 * spread / hands}


def local_response(
    name: str, seconds: float, rules: Rules, seed: int, workers: int | None = None
) -> dict[str, Any]:
    started, results = time.monotonic(), list[Array]()
    seeds = match_seeds(_MOST_PAIRS, seed)
    with load_agent(name) as agent, progress_bar("searching", max(seconds, 1e-9)) as show:
        responder = _Responder(guide := stand_in_for(agent), DEFAULT_DEALS)
        is_fixed = isinstance(agent, ModelAgent) and guide is agent.model and not agent.temperature
        # Whole rounds, so that the searches counted are those of the hands counted.
        size, done = _FEWEST_PAIRS, 0
        while size and done < _MOST_PAIRS:
            lineup = [responder, agent, responder, agent]
            some = seeds[done : done + size]
            for chunk in play_duplicates(lineup, rules, some, workers=workers, keep_games=is_fixed):
                results.append(steadied(guide, chunk.games, done) if is_fixed else chunk.results)
                done += len(chunk.results)
                show(
                    time.monotonic() - started,
                    f"{done:,} deals, {np.concatenate(results).mean():+.3f}",
                )
            spent = time.monotonic() - started
            size = max(int(done * min((seconds - spent) / spent, 8) * 0.9), 0)
    stages, gains = np.array(responder.gains).reshape(-1, 2).T
    mean, ci95 = estimate(np.concatenate(results))
    by_stage = {
        title: _regret(gains[stages == number], 2 * done) for number, title in enumerate(STAGES)
    }
    regret = _regret(gains, 2 * done) | {"by_stage": by_stage}
    return {"points_per_hand": mean, "ci95": ci95, "deals": done, "regret": regret}
