"""How a deal stood after each move, as seen by a spectator who knows the cards."""

import numpy as np

from ..._util.arrays import Array
from ...agents.model import Model
from ...agents.policy import ModelAgent
from ...arena.playout import play_out
from ...core.bits import members
from ...core.cards import HIDDEN, NONE, bitboard
from ...core.games import Games
from ...core.win_chances import chances_by_points, typical_table
from ..deal import Deal

_PLAY_OUTS = 48


def expectations(
    model: Model, deal: Deal, random: np.random.Generator
) -> tuple[Array, Array] | None:
    """N-S's expected points and chance of winning the game, before each move and after the last."""
    if deal.start is None or not deal.is_sound or not deal.points or HIDDEN in deal.codes:
        return None
    start, known = Games.of([deal.start]), deal.start.dealt[:]
    games = start.take(np.zeros(_PLAY_OUTS, int))
    unplaced = members(deal.start.deck & ~sum(known) & ~(1 << deal.start.upcard))
    unplaced = [card for card in unplaced if card not in deal.start.kitty]
    for game in map(games.__getitem__, games.rows):  # a seat that sat out never showed its cards
        spare = random.permutation(unplaced).tolist()
        game.dealt[:] = [
            h | bitboard([spare.pop() for _ in range(5 - h.bit_count())]) for h in known
        ]
        if NONE in game.kitty:
            game.kitty[:] = spare[:3]
    games.restart_hands()
    stages = [games.data.copy()]
    for code in deal.codes:
        games.apply(games.rows, np.full(_PLAY_OUTS, code))
        stages.append(games.data.copy())
    games = Games(np.concatenate(stages))
    games.luck[:, 0] = random.integers(2**62, size=len(games))
    play_out(games, [ModelAgent(model, 0, temperature=1)], np.zeros((len(games), 4), int))
    points = games.points.reshape(len(stages), -1)
    return points.mean(1), chances_by_points(typical_table(), start)[0][points].mean(1)
