"""One game at the table, which waits after each hand until the player asks for the next."""

import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal

from ..core import engine
from ..errors import IllegalActionError
from ..game import Game, Hand
from ..legality import legal_code
from ..records.writing import record_text
from ..rules import Rules
from ..states import as_seed, copy_of, spread_seeds
from ..view import View
from .levels import LEVELS

Kind = Literal["play", "practice", "watch"]
HUMAN = "S"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass
class Sitting:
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
    ) -> "Sitting":
        seed = as_seed(seed)
        return cls(kind, partner, opponents, seed, [Hand(Game(rules, seed)._states)])

    def practice(self, number: int, partner: str, opponents: str) -> "Sitting":
        """A finished hand again, from the same cards and score."""
        played = self.finished_hands[number]
        score = played.score_before
        again = Game.from_deal(played.dealt, played.upcard, played.dealer, score, played.rules)
        origin = self.origin or self.id
        return Sitting("practice", partner, opponents, 0, [Hand(again._states)], origin=origin)

    @property
    def hand(self) -> Hand:
        return self.hands[-1]

    @property
    def finished_hands(self) -> list[Hand]:
        return [hand for hand in self.hands if hand.phase == "over"]

    @property
    def is_won(self) -> bool:
        return self.kind != "practice" and engine.is_won(self.hand._state)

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
        return View._of(self.hand._states, int(self.hand._state["to_act"]))

    def record(self) -> str:
        """As EGN. The hand in play is left out: it would give the other seats' cards away."""
        names = self.partner, self.opponents
        partner, opponents = (LEVELS[name].label if name in LEVELS else name for name in names)
        players = [partner, opponents, partner if self.kind == "watch" else "You", opponents]
        return record_text(self.finished_hands, players, self.started)

    def apply(self, action: str) -> None:
        engine.apply(self.hand._state, legal_code(self.hand._state, action))
        self.version += 1

    def deal_next(self) -> None:
        if self.hand.phase != "over" or self.is_won or self.kind == "practice":
            raise IllegalActionError("there is no next hand to deal now")
        states = copy_of(self.hand._states)
        engine.seed_streams(states[0], spread_seeds(1, self.seed, len(self.hands))[0])
        engine.next_hand(states[0])
        self.hands.append(Hand(states))
        self.version += 1
