"""How a deal stood after each move, as seen by a spectator who knows the cards."""

import numpy as np

from ..agents.policy import Network, PolicyAgent
from ..arena.tables import play_out
from ..chances import chances_by_points, typical_table
from ..core import bulk
from ..core.cards import DECK, HIDDEN_DISCARD, bitboard
from ..core.state import GAME, Array
from ..notation import members
from ..states import copy_of, take
from .deal import Deal

_PLAY_OUTS = 48


def outlook(
    network: Network, deal: Deal, random: np.random.Generator
) -> tuple[Array, Array] | None:
    """N-S's expected points and chance of winning the game, before each move and after the last."""
    if deal.start is None or not deal.is_sound or not deal.points or HIDDEN_DISCARD in deal.codes:
        return None
    games, rows = take(deal.start, np.zeros(_PLAY_OUTS, int)), np.arange(_PLAY_OUTS)
    known = deal.start["dealt"][0].tolist()
    unplaced = members(DECK & ~sum(known) & ~(1 << int(deal.start["upcard"][0])))
    for game in games:  # a seat that sat out never showed its cards
        spare = random.permutation(unplaced).tolist()
        game["dealt"] = [
            h | bitboard([spare.pop() for _ in range(5 - h.bit_count())]) for h in known
        ]
    bulk.restart_hands(games)
    stages = [copy_of(games)]
    for code in deal.codes:
        bulk.apply_codes(games, rows, np.full(_PLAY_OUTS, code))
        stages.append(copy_of(games))
    games = np.concatenate([stage.view(np.uint8) for stage in stages]).view(GAME)
    games["luck"][:, 0] = random.integers(2**62, size=len(games))
    play_out(games, [PolicyAgent(network, 0, temperature=1)], np.zeros((len(games), 4), int))
    points = games["points"].reshape(len(stages), -1).astype(int)
    return points.mean(1), chances_by_points(typical_table(), deal.start)[0][points + 4].mean(1)
