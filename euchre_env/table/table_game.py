"""One game at the table, which waits after each hand until the player asks for the next."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from .._util.errors import IllegalActionError
from .._util.seeds import as_seed, spread_seeds
from ..core.one_game import OneGame
from ..game import Hand, Rules, View
from ..game.position import state_of
from ..game.refusals import legal_code
from ..records.egn.writing import record_text
from .levels import LEVELS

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

    @classmethod
    def new(
        cls, kind: Kind, rules: Rules, partner: str, opponents: str, seed: int | None
    ) -> "TableGame":
        seed = as_seed(seed)
        return cls(kind, partner, opponents, seed, [Hand(OneGame.new(rules, seed))])

    def practice(self, number: int, partner: str, opponents: str) -> "TableGame":
        """A finished hand again, from the same cards and score."""
        again = next(state_of(self.finished_hands[number]).replay())
        origin = self.origin or self.id
        return TableGame("practice", partner, opponents, 0, [Hand(again)], origin=origin)

    @property
    def hand(self) -> Hand:
        return self.hands[-1]

    @property
    def finished_hands(self) -> list[Hand]:
        return [hand for hand in self.hands if hand.phase == "over"]

    @property
    def is_won(self) -> bool:
        return self.kind != "practice" and state_of(self.hand).is_won

    @property
    def is_humans_turn(self) -> bool:
        return self.kind != "watch" and self.hand.to_act == HUMAN

    @property
    def computer_to_act(self) -> str | None:
        """The agent whose turn it is."""
        if self.hand.to_act is None or self.is_humans_turn:
            return None
        return self.partner if self.hand.to_act in "NS" else self.opponents

    def view(self) -> View:
        """Of the seat to act."""
        return View(state := state_of(self.hand), state.to_act)

    def record(self) -> str:
        """As EGN. The hand in play is left out: it would give the other seats' cards away."""
        names = self.partner, self.opponents
        partner, opponents = (LEVELS[name].label if name in LEVELS else name for name in names)
        players = [partner, opponents, partner if self.kind == "watch" else "You", opponents]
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
