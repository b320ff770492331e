"""EGN's spelling of cards, in which one token can stand for several."""

import re

from ..core.cards import DECK, JACK, NONE, PRINTED, SAME_COLOUR, SUIT_CARDS
from ..errors import StorageError
from ..notation import CARD_TEXT, RANKS, SUITS

_TOKEN = re.compile(r"([9NTJQKAX]|10)([CDHSXTNG])|([RL])")
_NINES = sum(1 << 6 * suit for suit in range(4))


def spell(card: int) -> str:
    return CARD_TEXT[card].capitalize()


def candidates(token: str, trump: int = NONE) -> int:
    """The cards that a token could be. Suits named from trump need to know it."""
    match = _TOKEN.fullmatch(token.strip().upper())
    if not match:
        raise StorageError(f"{token!r} is not a card of the 24-card deck")
    rank, suit, bower = match.groups()
    if bower:
        rank, suit = RANKS[JACK], "T" if bower == "R" else "N"
    rank = {"N": "9", "10": "T"}.get(rank, rank)
    of_rank = DECK if rank == "X" else _NINES << RANKS.index(rank)
    if suit in SUITS:
        return of_rank & int(PRINTED[SUITS.index(suit)])
    if suit == "X" or trump == NONE:
        return of_rank
    if suit == "G":
        return of_rank & int(PRINTED[trump ^ 1] | PRINTED[trump ^ 2])
    named = trump if suit == "T" else trump ^ SAME_COLOUR
    return of_rank & int(SUIT_CARDS[trump, named] if rank == "X" else PRINTED[named])


def only_card(cards: int) -> int:
    return cards.bit_length() - 1 if cards.bit_count() == 1 else NONE
