"""What a format's reader takes and gives: a `RecordFile`, and the `WrittenGame`s that it holds.

A written game is in no format's terms, and nothing in it has been checked: a deal may be illegal,
or stop anywhere. It may also name house rules that are not played here, which end this file.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from pydantic_core import from_json

from .._util.errors import StorageError
from ..core.cards import ALL_CARDS, NO_TRUMP, NONE
from ..core.one_game import OneGame
from ..core.state import HAND_OVER
from ..game import Hand, Rules
from ..game.notation import CARD_TEXT, SEATS

Json = dict[str, Any]
MOST_DEALS = 2000  # in a game. EGN's schema stops at 100, which a long game can pass
MOST_UNPLAYED_RULES = 10
NAME_LENGTH = 64
ProblemKind = Literal["incomplete", "illegal", "unsupported", "unreadable"]
_KNOWN_SWITCHES = ("fast_break", "four_trick_tokens", "aloneTake5")  # of EGN and Trickster Cards


@dataclass
class RecordFile:
    """A file of unknown format, which each format's reader looks at in turn."""

    content: bytes

    @cached_property
    def text(self) -> str:
        """Empty unless the content is UTF-8, or the UTF-16 that PowerShell writes."""
        try:
            return self.content.decode(json.detect_encoding(self.content))
        except UnicodeDecodeError:
            return ""

    @cached_property
    def data(self) -> Json:
        """Empty unless the text is a JSON object."""
        try:
            data = from_json(self.text)
        except ValueError:
            return {}
        return data if isinstance(data, dict) else {}


@dataclass(frozen=True)
class Problem:
    """A fault in one deal of a record.

    Attributes:
        deal: The deal's place in the file, from 0.
        kind: "incomplete", "illegal", "unsupported" (by a rule not played here) or "unreadable".
        reason: What is wrong, in a player's words.
        trick: The trick in which it lies, from 1, if any.
        card: The card at fault, if any.
    """

    deal: int = field(default=0, kw_only=True)  # filled in when the game is scored
    kind: ProblemKind
    reason: str
    trick: int | None = None
    card: str | None = None

    def __str__(self) -> str:
        trick = f", trick {self.trick}" if self.trick else ""
        return f"deal {self.deal + 1}{trick}: {self.reason}"


class WrittenCard(NamedTuple):
    """A card as a file names it. It may fit several, and depend on trump, as "right bower" does."""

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


@dataclass(kw_only=True)
class WrittenDeal:
    """One deal as a file gives it. Each list of cards may hold all of them, some or none."""

    dealer: int
    upcard: WrittenCard
    hands: list[Cards] = field(default_factory=list)  # as dealt, from North
    kitty: Cards = field(default_factory=list)  # beneath the upcard, from the top
    calls: list[str]  # from the dealer's left, such as [PASSED, ORDERED_UP] or [PASSED, "H"]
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


@dataclass(kw_only=True)
class WrittenGame:
    """One game as a file gives it. A deal that the reader could not make out is a `Problem`."""

    players: list[str]  # from North
    rules: Rules = field(default_factory=Rules)
    deals: list[WrittenDeal | Problem] = field(default_factory=list)
    initial_score: list[int] | None = None
    final_score: list[int] | None = None
    stated_points: dict[int, list[int]] = field(default_factory=dict)  # of deals, by their places
    fixed_deals: int = 0  # the game's length, where it has no target
    gives_every_card_played: bool = False  # so a deal that stops early was still in play
    unplayed_rules: list["UnplayedRule"] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    egn: Any = None  # the whole file, if it was EGN, so that an annotated copy keeps its remarks


def points_by_side(points: int, side: int = 0) -> list[int]:
    """A side's net points from a hand, as the gains of N-S and E-W."""
    north_south = -points if side else points
    return [max(north_south, 0), max(-north_south, 0)]


class UnplayedRule(NamedTuple):
    """A house rule that a record names, and that the engine does not play."""

    key: str  # as the file has it
    points: int | None = None  # for a loner's march or euchre, where no setting offers that many

    @property
    def name(self) -> str:
        return self.key if self.points is None else f"{self.key} = {self.points}"

    @property
    def is_known(self) -> bool:
        """Whether a deal can be scored by it."""
        return self.points is not None or self.key in _KNOWN_SWITCHES

    @property
    def note(self) -> str:
        effect = (
            "deals on which it bears are not graded, and the other grades take no account of it"
            if self.is_known
            else "deals are scored and graded without it, unless they break the other rules"
        )
        return f"the house rule {self.name} is not played here: {effect}"

    def makers_points(self, game: OneGame, earlier: Sequence[OneGame]) -> int | None:
        """The makers' net points by a known rule, or None if it cannot bear on this hand."""
        makers = game.maker % 2
        won, lost = game.tricks[makers], game.tricks[1 - makers]
        match self.key, self.points:
            case "aloneTake5", _ if game.alone:  # every loner, as both sides play for another aim
                return game.lone_march_points if won == 5 else -game.lone_euchre_points
            case "loner_march_score", points if game.alone and lost == 0:
                return points
            case "loner_euchred_score", int(points) if game.alone and won < 3:
                return -points if game.lone_defender == NONE else None
            case "fast_break", _ if lost <= 2:  # the defenders take the first two tricks, no more
                first = Hand(game).tricks[: min(won + lost, 2)]
                return None if any(trick.winner in SEATS[makers::2] for trick in first) else 0
            case "four_trick_tokens", _ if _may_earn_token(game):  # four tokens buy a point
                made = (hand for hand in earlier if hand.maker % 2 == makers)
                tokens = 1 + sum(hand.phase == HAND_OVER and _may_earn_token(hand) for hand in made)
                return 2 if tokens % 4 == 0 else None
        return None


def _may_earn_token(game: OneGame) -> bool:
    """Makers with a partner earn one for exactly four tricks."""
    makers = game.maker % 2
    return not game.alone and game.tricks[makers] <= 4 and game.tricks[1 - makers] <= 1


def unplayed_rules(keys: Sequence[str]) -> list[UnplayedRule]:
    """The rules of these names. Those that can be scored come first, as the list is cut short."""
    kept = sorted(keys, key=lambda key: key not in _KNOWN_SWITCHES)[:MOST_UNPLAYED_RULES]
    return [UnplayedRule(f"{key:.40}") for key in kept]
