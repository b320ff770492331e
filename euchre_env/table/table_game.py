"""One game at the table, which waits after each hand until the player asks for the next."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from .._util.errors import IllegalActionError
from .._util.seeds import as_seed, spread_seeds
from ..core.one_game import OneGame
from ..game import Game, Hand, Rules, View
from ..game.narration import side_of
from ..game.notation import SEATS
from ..game.position import state_of
from ..game.refusals import legal_code
from ..records.egn.writing import record_text
from .levels import built_in_label

Kind = Literal["play", "practice", "watch"]
HUMAN = "S"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass
class TableGame:
    """Only the kind `play` counts in the statistics. A `practice` is a single hand."""

    kind: Kind
    partner: str
    opponents: str
    seed: int
    hands: list[Hand]  # the last is the one on the table
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    version: int = 0  # counts changes, so that a repeated or stale request can be told
    started: str = field(default_factory=now)
    origin: str | None = None  # of a practice: the game to go back to
    friends: dict[str, str | None] = field(default_factory=dict)  # by seat; None until they come
    has_links: bool = False  # the host's own seat may have one too

    @classmethod
    def new(
        cls, kind: Kind, rules: Rules, partner: str, opponents: str, seed: int | None
    ) -> "TableGame":
        seed = as_seed(seed)
        return cls(kind, partner, opponents, seed, [Hand(OneGame.new(rules, seed))])

    def practice(self, position: Hand, seat: str, partner: str, opponents: str) -> "TableGame":
        """A hand from this position on, turned so that the player has that seat's cards."""
        turned = {
            each: SEATS[(index - SEATS.index(seat) + 2) & 3] for index, each in enumerate(SEATS)
        }
        hands = {turned[each]: cards for each, cards in position.dealt.items()}
        score = {side_of(turned[side[0]]): points for side, points in position.score.items()}
        deal = hands, position.upcard, turned[position.dealer]
        game = Game.from_deal(*deal, kitty=position.kitty, score=score, rules=position.rules)
        for action in position.actions:
            game.apply(action)
        origin = self.origin or self.id
        return TableGame("practice", partner, opponents, 0, [Hand(state_of(game))], origin=origin)

    @property
    def hand(self) -> Hand:
        return self.hands[-1]

    @property
    def finished_hands(self) -> list[Hand]:
        return [hand for hand in self.hands if hand.phase == "over"]

    @property
    def is_won(self) -> bool:
        return self.kind != "practice" and state_of(self.hand).is_won

    def is_turn_of(self, seat: str) -> bool:
        return self.kind != "watch" and self.hand.to_act == seat

    def computer_at(self, seat: str) -> str | None:
        if seat in self.friends or (seat == HUMAN and self.kind != "watch"):
            return None
        return self.partner if seat in "NS" else self.opponents

    @property
    def computer_to_act(self) -> str | None:
        """The agent whose turn it is."""
        return self.hand.to_act and self.computer_at(self.hand.to_act)

    def view(self, seat: str | None = None) -> View:
        """By default, of the seat to act."""
        state = state_of(self.hand)
        return View(state, SEATS.index(seat) if seat else state.to_act, finished=self.hands[:-1])

    def record(self, label_of: Callable[[str], str] = built_in_label) -> str:
        """As EGN. The hand in play is left out: it would give the other seats' cards away."""
        people = {HUMAN: "Host" if self.friends else "You"} | self.friends
        players = [
            label_of(key) if (key := self.computer_at(seat)) else people[seat] or "Friend"
            for seat in SEATS
        ]
        return record_text(self.finished_hands, players, self.started)

    def apply(self, action: str) -> None:
        state = state_of(self.hand)
        state.apply(legal_code(state, action))
        self.version += 1

    def deal_next(self) -> None:
        if self.hand.phase != "over" or self.is_won or self.kind == "practice":
            raise IllegalActionError("there is no next hand to deal now")
        state = state_of(self.hand).copy()
        state.seed(spread_seeds(1, self.seed, len(self.hands))[0])
        state.next_hand()
        self.hands.append(Hand(state))
        self.version += 1
