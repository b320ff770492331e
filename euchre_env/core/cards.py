"""Cards, their ranking under each trump, and action codes.

A card is `6 * suit + rank`, suits C D H S and ranks 9 T J Q K A. A set of cards is a bitboard.
"""

import numpy as np

CARDS = 24
DECK = (1 << CARDS) - 1
NINE, TEN, JACK, QUEEN, KING, ACE = range(6)
NONE = -1

# Action codes. 0 to 23 play that card; CALL and ALONE add a suit, DISCARD a card.
PASS = 24
CALL = 25
ALONE = 29
DEFEND_ALONE = 33
DISCARD = 34
HIDDEN_DISCARD = DISCARD + CARDS

# `suit ^ SAME_COLOUR` is the other suit of that colour, which players call "next".
SAME_COLOUR = 3


def ranked(suit: int, trump: int) -> list[int]:
    """The cards that belong to a suit under this trump, highest first."""
    plain = [6 * suit + rank for rank in (ACE, KING, QUEEN, JACK, TEN, NINE)]
    bowers = [6 * trump + JACK, 6 * (trump ^ SAME_COLOUR) + JACK]
    rest = [card for card in plain if card not in bowers]
    return bowers + rest if suit == trump else rest


def bitboard(cards: list[int]) -> int:
    return sum(1 << card for card in cards)


PRINTED = np.array([63 << (6 * suit) for suit in range(4)])
# All indexed by trump first.
SUIT_CARDS = np.zeros((4, 4), np.int64)
SUIT_OF = np.zeros((4, CARDS), np.int64)
HIGHER = np.zeros((4, CARDS), np.int64)  # the cards above this one in its suit
BEATERS = np.zeros((4, CARDS), np.int64)  # the cards that take a trick which this one is winning
WORTH = np.zeros((4, CARDS), np.int64)  # how dear a card is: 0 for a plain nine, 12 for the right

for _trump in range(4):
    for _suit in range(4):
        _cards = ranked(_suit, _trump)
        SUIT_CARDS[_trump, _suit] = bitboard(_cards)
        _ruffs = 0 if _suit == _trump else bitboard(ranked(_trump, _trump))
        for _place, _card in enumerate(_cards):
            SUIT_OF[_trump, _card] = _suit
            HIGHER[_trump, _card] = bitboard(_cards[:_place])
            BEATERS[_trump, _card] = HIGHER[_trump, _card] | _ruffs
            WORTH[_trump, _card] = 12 - _place if _suit == _trump else _card % 6
