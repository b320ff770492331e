"""Cards, seats and actions as text. Output has one spelling; input takes what people type."""

import re
from collections.abc import Iterable

from .core.cards import ALONE, CALL, CARDS, DEFEND_ALONE, DISCARD, HIDDEN_DISCARD, PASS, ranked
from .errors import NotationError

SEATS = ("N", "E", "S", "W")
SIDES = ("NS", "EW")
SUITS = ("C", "D", "H", "S")
RANKS = "9TJQKA"
SEAT_NAMES = ("North", "East", "South", "West")
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
SUIT_SYMBOLS = "♣♦♥♠"
RANK_NAMES = ("nine", "ten", "jack", "queen", "king", "ace")

CARD_TEXT = tuple(rank + suit for suit in SUITS for rank in RANKS)
ACTION_TEXT = (
    *CARD_TEXT,
    "pass",
    *(f"{bid} {suit}" for bid in ("call", "alone") for suit in SUITS),
    "defend alone",
    *(f"discard {card}" for card in CARD_TEXT),
    "discard",
)
_CODES = {text: code for code, text in enumerate(ACTION_TEXT)}

_SUIT_WORDS = {
    word: suit
    for suit, name in enumerate(SUIT_NAMES)
    for word in (name[0], name, name[:-1], SUIT_SYMBOLS[suit], "♧♢♡♤"[suit])
}
_RANK_WORDS = {"10": 1} | {
    word: rank for rank, name in enumerate(RANK_NAMES) for word in (name, RANKS[rank].lower())
}
_SEAT_WORDS = {w: seat for seat, name in enumerate(SEAT_NAMES) for w in (name[0], name.upper())}


def _any_of(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_CARD = re.compile(rf"({_any_of(_RANK_WORDS)}) ?(?:of )?({_any_of(_SUIT_WORDS)})")
_BID = re.compile(rf"(call|alone) ?({_any_of(_SUIT_WORDS)})")
_ONE_ACTION = re.compile(
    rf"(?:pass|defend alone|(?:discard )?{_CARD.pattern}|{_BID.pattern}|discard)(?![a-z])"
)


def _tidy(text: object, kind: str) -> str:
    if not isinstance(text, str):
        raise NotationError(f"{kind} must be text, not {text!r:.40}")
    # Phones follow a suit symbol with a selector that makes it an emoji.
    return " ".join(text.lower().replace("\ufe0f", "").split())


def parse_card(text: str) -> int:
    match = _CARD.fullmatch(_tidy(text, "a card"))
    if not match:
        raise NotationError(
            f"{text!r:.40} is not a card; give a rank (9 T J Q K A) then a suit (C D H S), as in JH"
        )
    return 6 * _SUIT_WORDS[match[2]] + _RANK_WORDS[match[1]]


def parse_seat(text: str) -> int:
    seat = _SEAT_WORDS.get(_tidy(text, "a seat").upper())
    if seat is None:
        raise NotationError(f"{text!r:.40} is not a seat; use N, E, S or W")
    return seat


def parse_action(text: str) -> int:
    if isinstance(text, str) and text in _CODES:
        return _CODES[text]
    tidy = _tidy(text, "an action")
    plain = {"pass": PASS, "defend alone": DEFEND_ALONE, "discard": HIDDEN_DISCARD}
    if tidy in plain:
        return plain[tidy]
    if bid := _BID.fullmatch(tidy):
        return (CALL if bid[1] == "call" else ALONE) + _SUIT_WORDS[bid[2]]
    if tidy.startswith("discard"):
        return DISCARD + parse_card(tidy.removeprefix("discard").strip())
    if _CARD.fullmatch(tidy):
        return parse_card(tidy)
    raise NotationError(
        f"{text!r:.40} is not a card or an action; examples: JH, pass, call H, alone H, "
        "defend alone, discard 9C"
    )


def parse_score(text: str, seat: str) -> dict[str, int]:
    """A score as that seat would say it, its own side first."""
    match = re.fullmatch(r"(\d{1,3}) ?(?:[-\u2013:,/ ]|to) ?(\d{1,3})", _tidy(text, "a score"))
    if not match:
        raise NotationError(f"{text!r:.40} is not a score; give your points then theirs, as in 8-6")
    side = parse_seat(seat) & 1
    return {SIDES[side]: int(match[1]), SIDES[1 - side]: int(match[2])}


def split_list(items: str | Iterable[str], kind: str) -> list[str]:
    """The cards or actions in a list, or in one line with spaces or commas between them."""
    if isinstance(items, list | tuple | set | frozenset):
        return list(items)
    pieces = []
    for part in re.split("[,;]", _tidy(items, f"{kind}, if not a list,")):
        while part := part.strip():
            match = _ONE_ACTION.match(part)
            pieces.append(match[0] if match else part.split()[0])
            part = part[len(pieces[-1]) :]
    return pieces


def parse_cards(cards: str | Iterable[str]) -> list[int]:
    return [parse_card(card) for card in split_list(cards, "cards")]


def members(bits: int) -> list[int]:
    """The positions of the set bits: the cards of a bitboard, or the codes of a set of actions."""
    bits, found = int(bits), []
    while bits:
        found.append((bits & -bits).bit_length() - 1)
        bits &= bits - 1
    return found


def texts(bits: int) -> list[str]:
    return [ACTION_TEXT[code] for code in members(bits)]


def sorted_for_display(cards: int, trump: int) -> list[str]:
    """Trumps first, then suits in alternating colours, each from the top. `trump` may be NONE."""
    cards, trump = int(cards), int(trump)  # shifts overflow in numpy's narrow integers
    if trump < 0:
        order = [6 * suit + rank for suit in (3, 2, 0, 1) for rank in reversed(range(6))]
    else:
        order = [card for flip in (0, 1, 3, 2) for card in ranked(trump ^ flip, trump)]
    return [CARD_TEXT[card] for card in order if cards >> card & 1]


def is_card(action: str) -> bool:
    return _CODES[action] < CARDS
