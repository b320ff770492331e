"""How an agent plays: counts from hands in which it holds all four seats."""

from contextlib import ExitStack

import numpy as np

from .._util.arguments import Flag, checked
from .._util.arrays import Array
from .._util.errors import ConfigError
from .._util.progress import progress_bar
from ..agents import BatchAgent
from ..agents.club.bidding import bidding_strength
from ..agents.names import public_names
from ..agents.pool import Roster
from ..agents.tables import Tables
from ..core.cards import GO_UNDER, PASS
from ..core.games import Games
from ..core.state import ROUND_ONE
from ..game.rules import RulesLike
from .matches import given_or_drawn, match_seeds
from .naming import AgentsLike, listed, named
from .style_result import Style, StyleResult
from .trained_rules import rules_for

MOST_STYLES = 6
MOST_DEALS = 10**6


def _play(agent: BatchAgent, games: Games) -> list[tuple[int, float, bool]]:
    bids = []

    def note_bids(rows: Array, codes: Array) -> None:
        is_bid = (games.phase[rows] == ROUND_ONE) & (codes != GO_UNDER)
        for row, code in zip(rows[is_bid], codes[is_bid], strict=True):
            strength = bidding_strength(games.records[row], games[row].upcard_suit)
            bids.append((games[row].passes, strength, code != PASS))

    with Tables(games, [agent]) as tables:
        tables.play(before_moves=note_bids)
    return bids


@checked
def style(
    agents: AgentsLike,
    *,
    deals: int = 20_000,
    rules: RulesLike = None,
    seed: int | None = 0,
    progress: Flag = False,
) -> StyleResult:
    """Each agent holds all four seats of the same `deals`."""
    given = named(listed(agents))
    if len(given) > MOST_STYLES:
        raise ConfigError(f"a style report holds at most {MOST_STYLES} agents, not {len(given)}")
    if not 2 <= deals <= MOST_DEALS:
        raise ConfigError(f"deals must be from 2 to {MOST_DEALS:,}, not {deals}")
    seeds, styles = match_seeds(deals, seed := given_or_drawn(seed)), []
    public = public_names(one.name for one in given)
    with ExitStack() as stack, progress_bar("playing", len(given), progress) as show:
        loaded = [stack.enter_context(Roster()).load(one.agent) for one in given]
        rules = rules_for(loaded, rules)
        for number, (agent, (name, _)) in enumerate(zip(loaded, given, strict=True)):
            games, bids, chunk = Games.new(rules, seeds), [], agent.traits.deals_at_once
            for start in range(0, len(games), chunk):
                bids += _play(agent, games.take(slice(start, start + chunk)))
                show(number + start / len(games), name)
            styles.append(Style(public[name], games, np.array(bids).reshape(-1, 3)))
    return StyleResult(styles, deals, seed, rules)
