"""A plain compiled alpha-beta on bitboards: the yardstick for the open-hand solver."""

from numba import njit

from euchre_env.core.bits import lowest_bit
from euchre_env.core.cards import BEATERS, SUIT_CARDS, SUIT_OF
from euchre_env.core.engine import next_active, playable


@njit("int64(int64[::1]" + ", int64" * 10 + ")", _nrt=False)
def _search(hands, trump, out, seat, leader, led, best, best_seat, won, alpha, beta):
    moves = hands[seat] if led < 0 else playable(hands[seat], SUIT_CARDS[trump, led])
    if not moves:
        return won
    while moves and alpha < beta:
        card = lowest_bit(moves)
        moves &= moves - 1
        suit = SUIT_OF[trump, card] if led < 0 else led
        takes_over = led < 0 or BEATERS[trump, best] >> card & 1
        top, top_seat = (card, seat) if takes_over else (best, best_seat)
        after, first, tricks = next_active(out, seat), leader, won
        if after == leader:
            after, first, suit, tricks = top_seat, top_seat, -1, won + (~top_seat & 1)
        hands[seat] ^= 1 << card
        value = _search(hands, trump, out, after, first, suit, top, top_seat, tricks, alpha, beta)
        hands[seat] ^= 1 << card
        if seat & 1:
            beta = min(beta, value)
        else:
            alpha = max(alpha, value)
    return beta if seat & 1 else alpha


@njit
def plain_tricks(games, hands, tricks):
    """What N-S take in each game, from the first lead."""
    for row in range(len(games)):
        game = games[row]
        hands[:] = game.hands
        seat = game.to_act
        tricks[row] = _search(hands, game.trump, game.sitting_out, seat, seat, -1, 0, 0, 0, 0, 5)
