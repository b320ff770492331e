"""Cards, contracts and results in the words that people use."""

import re

from ..core.cards import NONE
from .notation import SEAT_NAMES, SEATS, SUIT_NAMES, SUIT_SYMBOLS, SUITS
from .position import Position, state_of

SEAT_NAME = dict(zip(SEATS, SEAT_NAMES, strict=True))
SUIT_NAME = dict(zip(SUITS, SUIT_NAMES, strict=True))
_SYMBOL = dict(zip(SUITS, SUIT_SYMBOLS, strict=True))


def pretty(action: str) -> str:
    """A card or an action with its suit as a symbol. It can be typed back in as it stands."""
    return re.sub(r"[CDHS]$", lambda suit: _SYMBOL[suit[0]], action.replace("T", "10"))


def in_symbols(text: str) -> str:
    """`pretty`, for each card in a sentence."""
    return re.sub(r"\b[9TJQKA][CDHS]\b", lambda card: pretty(card[0]), text)


def side_of(seat: str) -> str:
    return "NS" if seat in "NS" else "EW"


def contract(hand: Position) -> str:
    if not hand.maker or not hand.trump:
        return "passed out" if hand.phase == "over" else "bidding"
    game = state_of(hand)
    text = f"{SEAT_NAME[hand.maker]} called {SUIT_NAME[hand.trump]}"
    text += " alone" * game.alone
    if game.lone_defender != NONE:
        text += f", {SEAT_NAMES[game.lone_defender]} defends alone"
    return text


def outcome(hand: Position, we: str = "We", they: str = "They") -> str:
    """A finished hand, told from South's side."""
    points = state_of(hand).points
    if not hand.maker:
        return "Everyone passed twice: no score, and a new deal."
    makers, scorers = we if side_of(hand.maker) == "NS" else they, we if points > 0 else they
    tricks = hand.tricks_won[side_of(hand.maker)]
    taken = (
        f"{makers} took {('no tricks', '1 trick')[tricks] if tricks < 2 else f'{tricks} tricks'}"
    )
    verdict = ": euchred!" if tricks < 3 else ": a march!" if tricks == 5 else "."
    scored = f"{scorers} score {abs(points)} point{'s' * (abs(points) > 1)}"
    return f"{contract(hand).replace('defends', 'defended')}. {taken}{verdict} {scored}."
