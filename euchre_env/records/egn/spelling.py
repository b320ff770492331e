"""EGN's spelling of cards, in which one token can stand for several."""

import functools
import re

from ...core.cards import (
    ALL_CARDS,
    JACK,
    JOKER,
    NO_TRUMP,
    OF_RANK,
    PRINTED,
    SAME_COLOUR,
    SUIT_CARDS,
)
from ...game.notation import CARD_TEXT, RANKS, SUITS
from ..written import Cards, WrittenCard

_TOKEN = re.compile(r"([789NTJQKAX]|10)([CDHSXTNG])|([RLB])")


def spell(card: int) -> str:
    return CARD_TEXT[card].capitalize()


@functools.lru_cache(1024)
def written_card(token: str) -> WrittenCard:
    """Text that names no card stands for none."""
    match = _TOKEN.fullmatch(token.strip().upper())
    if not match:
        return WrittenCard.any_of(token, 0)
    return WrittenCard(
        token, tuple(_meant(match[1], match[2], match[3], trump) for trump in range(NO_TRUMP + 1))
    )


def written_cards(tokens: list[str]) -> Cards:
    return list(map(written_card, tokens))


def _meant(rank: str, suit: str, bower: str, trump: int) -> int:
    if bower == "B":
        return 1 << JOKER
    if bower:
        rank, suit = RANKS[JACK], "T" if bower == "R" else "N"
    rank = {"N": "9", "10": "T"}.get(rank, rank)
    of_rank = int(ALL_CARDS if rank == "X" else OF_RANK[RANKS.index(rank)])
    if suit in SUITS:
        return of_rank & int(PRINTED[SUITS.index(suit)])
    if suit == "X" or trump == NO_TRUMP:
        return of_rank
    if suit == "G":
        return of_rank & int(PRINTED[trump ^ 1] | PRINTED[trump ^ 2])
    named = trump if suit == "T" else trump ^ SAME_COLOUR
    return of_rank & int(SUIT_CARDS[trump, named] if rank == "X" else PRINTED[named])
