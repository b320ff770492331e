"""A game as a file gives it, in no format's terms, with the house rules that are not played here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from .._util.errors import StorageError
from ..core.cards import ALL_CARDS, NO_TRUMP, NONE
from ..core.one_game import OneGame
from ..core.state import HAND_OVER
from ..game import Hand, Rules
from ..game.drawing import side_of
from ..game.notation import CARD_TEXT, SEATS

_TOKENS_FOR_A_POINT = 4


class UnplayedRule(NamedTuple):
    """Of a rule that we know only by name, nobody can say where it bears."""

    name: str  # as the file has it
    # Given a hand with a maker and the hands before it. For an unfinished hand: whether it may.
    bears_on: Callable[[OneGame, Sequence[OneGame]], bool] | None = None
    # For a finished hand on which it bears. Those of the defenders are negative.
    makers_points: Callable[[OneGame], int] = lambda game: 0

    @property
    def note(self) -> str:
        effect = (
            "deals on which it bears are not graded, and the other grades take no account of it"
            if self.bears_on
            else "deals are scored and graded without it, unless they break the other rules"
        )
        return f"the house rule {self.name} is not played here: {effect}"

    def points(self, game: OneGame) -> list[int] | None:
        """For N-S and E-W."""
        if game.phase != HAND_OVER:
            return None
        points = self.makers_points(game)
        for_makers_first = [max(points, 0), max(-points, 0)]
        return for_makers_first if game.maker % 2 == 0 else for_makers_first[::-1]


def _makers_tricks(game: OneGame) -> int:
    return game.tricks[game.maker % 2]


def _defenders_tricks(game: OneGame) -> int:
    return game.tricks[1 - game.maker % 2]


def loner_needs_five(name: str) -> UnplayedRule:
    """It bears on every lone hand, as both sides then play for another aim."""

    def makers_points(game: OneGame) -> int:
        return game.lone_march_points if _makers_tricks(game) == 5 else -game.lone_euchre_points

    return UnplayedRule(name, lambda game, _: bool(game.alone), makers_points)


def tricksters_rule(option: str) -> UnplayedRule:
    """The rule that an option of Trickster Cards turns on."""
    return loner_needs_five(option) if option == "aloneTake5" else UnplayedRule(f"{option:.40}")


def lone_march_pays(name: str, points: int) -> UnplayedRule:
    def bears_on(game: OneGame, _: Sequence[OneGame]) -> bool:
        return bool(game.alone) and _defenders_tricks(game) == 0

    return UnplayedRule(name, bears_on, lambda _: points)


def lone_euchre_pays(name: str, points: int) -> UnplayedRule:
    def bears_on(game: OneGame, _: Sequence[OneGame]) -> bool:
        return bool(game.alone) and game.lone_defender == NONE and _makers_tricks(game) < 3

    return UnplayedRule(name, bears_on, lambda _: -points)


def fast_break(name: str) -> UnplayedRule:
    """Nobody scores if the defenders take the first two tricks and no more."""

    def bears_on(game: OneGame, _: Sequence[OneGame]) -> bool:
        finished = Hand(game).tricks[: min(sum(game.tricks), 2)]
        makers_won_one = any(trick.winner in side_of(SEATS[game.maker]) for trick in finished)
        return not makers_won_one and _defenders_tricks(game) <= 2

    return UnplayedRule(name, bears_on, lambda _: 0)


def four_trick_tokens(name: str) -> UnplayedRule:
    """Makers with a partner earn a token for exactly four tricks. Four tokens buy a point."""

    def may_earn_one(game: OneGame) -> bool:
        return not game.alone and _makers_tricks(game) <= 4 and _defenders_tricks(game) <= 1

    def bears_on(game: OneGame, earlier: Sequence[OneGame]) -> bool:
        if not may_earn_one(game):
            return False
        made = (hand for hand in earlier if hand.maker % 2 == game.maker % 2)
        tokens = sum(hand.phase == HAND_OVER and may_earn_one(hand) for hand in made)
        return (tokens + 1) % _TOKENS_FOR_A_POINT == 0

    return UnplayedRule(name, bears_on, lambda _: 2)


# A game as a file gives it, in no format's terms. Each format's reader makes these.
#
# Nothing here has been checked: a deal may be illegal, or stop anywhere.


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
