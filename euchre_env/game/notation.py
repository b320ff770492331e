"""Cards, seats and actions as text. Output has one spelling; input takes what people type."""

import re
from collections.abc import Iterable

from .._util.errors import NotationError
from ..core.bits import members
from ..core.cards import JOKER, NO_TRUMP, NONE, ranked
from ..core.state import DISCARDING, GIVING, HAND_OVER, PLAYING, SHOWING

SEATS = ("N", "E", "S", "W")
SIDES = ("NS", "EW")
SUITS = ("C", "D", "H", "S")
RANKS = "789TJQKA"
SEAT_NAMES = ("North", "East", "South", "West")
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
TRUMPS, TRUMP_NAMES = (*SUITS, "N"), (*SUIT_NAMES, "no trump")
SUIT_SYMBOLS = "♣♦♥♠"
RANK_NAMES = ("seven", "eight", "nine", "ten", "jack", "queen", "king", "ace")

CARD_TEXT = (*(rank + suit for suit in SUITS for rank in RANKS), "B")
_BIDS = (
    "pass",
    *(f"{bid} {s}" for bid in ("call", "alone") for s in TRUMPS),
    "defend alone",
    "go under",
)
# What is done with a card in each phase, other than playing it.
VERBS = {SHOWING: "show", DISCARDING: "discard", GIVING: "give"}
# Indexed by phase and action code. A card laid face down leaves the bare verb.
ACTION_TEXT = [
    [*(f"{verb} {card}".strip() for card in CARD_TEXT), *_BIDS, verb]
    for verb in (VERBS.get(phase, "") for phase in range(HAND_OVER + 1))
]
CODE_OF = {
    text: code for row in ACTION_TEXT for code, text in enumerate(row) if text not in ("", "show")
}

_SUIT_WORDS = {
    word: suit
    for suit, name in enumerate(SUIT_NAMES)
    for word in (name[0], name, name[:-1], SUIT_SYMBOLS[suit], "♧♢♡♤"[suit])
}
_TRUMP_WORDS = _SUIT_WORDS | dict.fromkeys(
    ["n", "nt", "no trump", "no trumps", "no-trump", "notrump"], NO_TRUMP
)
_RANK_WORDS = {"10": RANKS.index("T")} | {
    word: rank for rank, name in enumerate(RANK_NAMES) for word in (name, RANKS[rank].lower())
}
_SEAT_WORDS = {w: seat for seat, name in enumerate(SEAT_NAMES) for w in (name[0], name.upper())}


def _any_of(words: Iterable[str]) -> str:
    return "|".join(sorted(words, key=len, reverse=True))


_CARD = re.compile(rf"({_any_of(_RANK_WORDS)}) ?(?:of )?({_any_of(_SUIT_WORDS)})|joker|benny|b")
_BID = re.compile(rf"(call|alone) ?({_any_of(_TRUMP_WORDS)})")
_ONE_ACTION = re.compile(
    rf"(?:pass|defend alone|go under|(?:(?:discard|show|give) )?(?:{_CARD.pattern})"
    rf"|{_BID.pattern}|discard|give)(?![a-z])"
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
            f"{text!r:.40} is not a card; give a rank (7 8 9 T J Q K A) then a suit (C D H S), "
            "as in JH, or B for the joker"
        )
    return 8 * _SUIT_WORDS[match[2]] + _RANK_WORDS[match[1]] if match[1] else JOKER


def parse_seat(text: str) -> int:
    seat = _SEAT_WORDS.get(_tidy(text, "a seat").upper())
    if seat is None:
        raise NotationError(f"{text!r:.40} is not a seat; use N, E, S or W")
    return seat


def parse_action(text: str) -> str:
    """The action as it is spelt in output."""
    if isinstance(text, str) and text in CODE_OF:
        return text
    tidy = _tidy(text, "an action")
    if tidy in CODE_OF:
        return tidy
    if bid := _BID.fullmatch(tidy):
        return f"{bid[1]} {TRUMPS[_TRUMP_WORDS[bid[2]]]}"
    for verb in VERBS.values():
        if tidy.startswith(verb):
            return f"{verb} {CARD_TEXT[parse_card(tidy.removeprefix(verb).strip())]}"
    if _CARD.fullmatch(tidy):
        return CARD_TEXT[parse_card(tidy)]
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


def texts(codes: int, phase: int = PLAYING) -> list[str]:
    """A set of cards, or of the actions in a phase."""
    return [ACTION_TEXT[phase][code] for code in members(codes)]


def sorted_for_display(cards: int, trump: int) -> list[str]:
    """Trumps first, then suits in alternating colours, each from the top. `trump` may be NONE."""
    if trump in (NONE, NO_TRUMP):
        order = [JOKER, *(card for suit in (3, 2, 0, 1) for card in ranked(suit, NO_TRUMP))]
    else:
        order = [card for flip in (0, 1, 3, 2) for card in ranked(trump ^ flip, trump)]
    return [CARD_TEXT[card] for card in order if cards >> card & 1]


def is_card(action: str) -> bool:
    return action in CARD_TEXT
