"""The chance of winning the game from each score, given how hands tend to end."""

import numpy as np

from .core.state import SAME_DEALER, Array, States

POINTS = np.array([-4, -2, -1, 0, 1, 2, 4])


def win_table(outcomes: Array) -> Array:
    """`[a, b]`: the chance that the dealing side wins when it needs `a` and the other side `b`.

    `outcomes[a, b]` holds the chance of each of POINTS for the dealing side at that score.
    Pass-outs are left out: they change little but who deals.
    """
    scoring = outcomes * (POINTS != 0)
    scoring /= scoring.sum(-1, keepdims=True)
    size = len(outcomes)
    table = np.zeros((size, size))
    table[0] = 1
    for total in range(2, 2 * size - 1):
        ours = np.arange(max(1, total - size + 1), min(size, total))[:, None]
        theirs = total - ours
        after = _after(table, ours, theirs, POINTS)
        table[ours, theirs] = (scoring[ours[:, 0], theirs[:, 0]] * after).sum(-1, keepdims=True)
    return table


def _after(table: Array, dealers_need: Array, others_need: Array, points: Array) -> Array:
    """The dealing side's chance once it has gained these points and the deal has moved on."""
    ours = np.maximum(dealers_need - np.maximum(points, 0), 0)
    theirs = np.maximum(others_need - np.maximum(-points, 0), 0)
    chance: Array = 1 - table[theirs, ours]
    return chance


def needs(games: States) -> tuple[Array, Array]:
    """What the dealing side and the other side still need, in games whose hand is not over."""
    side = games["dealer"] & 1
    need = np.maximum(games["target"][:, None].astype(int) - games["score"], 0)
    rows = np.arange(len(games))
    return need[rows, side], need[rows, 1 - side]


def chances_by_points(table: Array, games: States) -> Array:
    """`[game, points + 4]`: the chance that N-S win the game if this hand pays them those points."""
    dealers, others = needs(games)
    north_south_deal = (games["dealer"] & 1 == 0)[:, None]
    points = np.where(north_south_deal, 1, -1) * np.arange(-4, 5)
    chances = _after(table, dealers[:, None], others[:, None], points)
    redealt = games["after_pass_out"] == SAME_DEALER
    chances[redealt, 4] = table[dealers, others][redealt]
    return np.where(north_south_deal, chances, 1 - chances)
