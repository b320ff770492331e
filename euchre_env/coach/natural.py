"""Which of several equally good moves a card player would expect."""

from collections.abc import Sequence

from ..core.cards import WORTH
from ..core.one_game import OneGame
from ..core.state import DISCARDING, GIVING, PLAYING
from ..game.notation import CODE_OF
from .counting import Count


def card_in(move: str) -> int:
    return CODE_OF[move.split()[-1]]


def most_natural(game: OneGame, moves: Sequence[str]) -> str:
    """`moves` are in the policy's order, which decides where nothing else does."""
    if game.phase not in (DISCARDING, GIVING, PLAYING):
        return moves[0]

    def worth(move: str) -> float:
        return float(WORTH[game.trump, card_in(move)])

    if game.phase != PLAYING:
        return max(moves, key=worth) if game.phase == GIVING else min(moves, key=worth)
    count = Count(game)
    tops = [m for m in moves if count.takes_over(card_in(m)) and not count.above(card_in(m))]
    if not game.table:
        if tops:
            return max(tops, key=worth)
        return min(
            (m for m in moves if count.are_touching(card_in(m), card_in(moves[0]))), key=worth
        )
    winners = [move for move in moves if count.is_sure_winner(card_in(move))] or tops
    return min(winners if winners and game.best_seat != count.partner else moves, key=worth)
