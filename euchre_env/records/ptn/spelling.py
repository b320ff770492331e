"""PTN's spelling of seats, cards and calls."""

import re

from ..._util.errors import StorageError
from ...game.notation import CODE_OF, SEATS, SUIT_SYMBOLS, SUITS
from ..written import PASSED, Cards, WrittenCard

NOTHING = "-"
_SUITS_IN_A_HAND = "SHDC"
_CALLS = {"PASS": PASSED, "NT": "N"} | dict(zip(SUIT_SYMBOLS, SUITS, strict=True))
_CALLS |= {suit: suit for suit in SUITS}
_AS_EMOJI = re.compile("[\ufe0e\ufe0f]")  # phones add one of these to a suit's symbol


def is_meant_as_card(word: str) -> bool:
    """Even if it is spelt as PTN does not spell it."""
    suit, rank = f"[CDHS{SUIT_SYMBOLS}]", "(?:[0-9TJQKA]|10)"
    bare = _AS_EMOJI.sub("", word)
    return bool(re.fullmatch(f"(?i:{suit}{rank})|{rank}(?i:{suit})", bare))


def is_meant_as_call(word: str) -> bool:
    return _AS_EMOJI.sub("", word).upper().removesuffix("ALONE") in ("", *_CALLS)


def seat_of(text: str, tag: str) -> int:
    if (letter := text.strip().upper()) not in SEATS:
        raise StorageError(f"{tag} should name a seat, as N, E, S or W")
    return SEATS.index(letter)


def card_of(text: str) -> int:
    """The suit comes first, as in `HT`."""
    if not re.fullmatch("[CDHS](?:[789TJQKA]|10)", name := text.upper()):
        raise StorageError(f"{text!r:.20} is not a card that is played here")
    return CODE_OF[name[1:].replace("10", "T") + name[0]]


def cards_of(text: str) -> Cards:
    """They are written with nothing between them."""
    names = re.findall(r"\S(?:10|\S)?", text.strip(NOTHING))
    if len(names) > len(CODE_OF):
        raise StorageError("it lists more cards than a deck has")
    return [WrittenCard.exactly(card_of(name)) for name in names]


def hand_of(text: str) -> Cards:
    if text == NOTHING:
        return []
    suits = text.replace("10", "T").split(".")
    if len(suits) != 4 or sum(map(len, suits)) > 10:
        raise StorageError(f"the hand {text!r:.30} should give spades.hearts.diamonds.clubs")
    held = zip(_SUITS_IN_A_HAND, suits, strict=True)
    return cards_of("".join(suit + rank for suit, ranks in held for rank in ranks))


def calls_of(text: str) -> list[tuple[str, bool]]:
    """Each with whether it is to go alone."""
    words = re.sub(r"(?<=\S) ALONE", "ALONE", " ".join(_AS_EMOJI.sub("", text).upper().split()))
    calls = []
    for word in (word for word in words.split() if word != NOTHING):
        if (call := _CALLS.get(word.removesuffix("ALONE"))) is None:
            raise StorageError(f"{word.lower()!r:.20} is not a call")
        calls.append((call, word.endswith("ALONE")))
    return calls
