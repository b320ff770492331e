"""A game as a file gives it, in no format's terms. Each format's reader makes these.

Nothing here has been checked: a deal may be illegal, or stop anywhere.
"""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from .._util.errors import StorageError
from ..core.cards import ALL_CARDS, NO_TRUMP, NONE
from ..game import Rules
from ..game.notation import CARD_TEXT
from .unplayed_rules import UnplayedRule


class WrittenCard(NamedTuple):
    """It may stand for several cards, and for others under another trump, as "the right bower"."""

    text: str
    by_trump: tuple[int, ...]  # the cards that it may be, under each trump

    @classmethod
    def any_of(cls, text: str, cards: int) -> Self:
        return cls(text, (cards,) * (NO_TRUMP + 1))

    @classmethod
    def exactly(cls, card: int) -> Self:
        return cls.any_of(CARD_TEXT[card], 1 << card)

    def among(self, deck: int, trump: int = NONE) -> int:
        cards = deck & self.by_trump[NO_TRUMP if trump == NONE else trump]
        if not cards:
            raise StorageError(f"{self.text!r} is not a card of the {deck.bit_count()}-card deck")
        return cards


Cards = list[WrittenCard]
UNKNOWN_CARD = WrittenCard.any_of("Xx", ALL_CARDS)
# A call is one of these, or the letter of the trump that is named.
PASSED, ORDERED_UP, UNKNOWN_CALL = "pass", "order", "unknown"


class Exchanges(NamedTuple):
    """Going under and partner's best. A step that the file leaves out is None."""

    under: int = NONE  # the seat that goes under
    shown: Cards | None = None
    taken: Cards | None = None
    maker: int = NONE  # the seat that gets its partner's best
    gift: Cards | None = None
    gift_discard: Cards | None = None


@dataclass(frozen=True, kw_only=True)
class WrittenDeal:
    """A list of cards may give all of them, some or none."""

    dealer: int
    upcard: WrittenCard
    hands: list[Cards] = field(default_factory=list)  # as dealt, from North
    kitty: Cards = field(default_factory=list)  # beneath the upcard, from the top
    calls: list[str]  # from the dealer's left
    is_alone: bool = False
    lone_defender: int | None = None  # NONE if the file says that there is none
    discard: Cards = field(default_factory=list)
    # All that the file's exchanges may mean, the likeliest first. None may be played here.
    exchanges: list[Exchanges] = field(default_factory=lambda: [Exchanges()])
    leader: int | None = None  # to the first trick
    tricks: list[Cards] = field(default_factory=list)  # each in the order of play
    # What the file's silence means.
    gives_every_exchange: bool = False
    may_hide_a_farmers_hand: bool = False  # traded by a rule that the file does not give
    counts_joker_as_spade: bool = False  # when it is turned up


class Unread(NamedTuple):
    """In the place of a deal that the reader could not make out."""

    reason: str
    kind: Literal["unreadable", "unsupported"] = "unreadable"


@dataclass(kw_only=True)
class WrittenGame:
    players: list[str]  # from North
    rules: Rules
    deals: list[WrittenDeal | Unread]
    initial_score: list[int] | None
    final_score: list[int] | None = None
    stated_points: dict[int, list[int]] = field(default_factory=dict)  # of deals, by their places
    fixed_deals: int = 0  # the game's length, where it has no target
    gives_every_card_played: bool = False  # so a deal that stops early was still in play
    unplayed_rules: list[UnplayedRule] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    parsed: Any = None  # what else the format holds, such as remarks, for an annotated copy
