"""One game at the table, which waits after each hand until a player asks for the next."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from ..._util.errors import IllegalActionError
from ..._util.seeds import as_seed, spread_seeds
from ...core.one_game import OneGame
from ...game import Game, Hand, Rules, View
from ...game.drawing import side_of
from ...game.notation import SEATS
from ...game.position import state_of
from ...game.refusals import legal_code
from ...records.formats.egn import record_text
from .levels import built_in_label
from .people import Person

Kind = Literal["play", "practice", "watch"]
# Someone who is away gets the seat back on returning, and someone who has left may ask for it.
Status = Literal["seated", "away", "left", "removed"]
FIRST_SEAT = "S"  # that of whoever starts a game


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Sitter(NamedTuple):
    """Someone who has or had a seat. Having seen its cards, they can take no other in that game."""

    person: Person
    seat: str
    status: Status = "seated"


class Note(NamedTuple):
    """A change of seats that everyone at the table is told of."""

    id: int
    kind: Literal["sat", "left", "replaced", "removed", "moved", "redealt"]
    seat: str
    person: str | None


@dataclass
class TableGame:
    """Only the kind `play` counts in the statistics. A `practice` is a single hand."""

    kind: Kind
    partner: str  # the computer for N and S
    opponents: str  # and for E and W
    seed: int
    hands: list[Hand]  # the last is the one on the table
    owner: str  # the id of the person who started it
    sitters: dict[str, Sitter] = field(default_factory=dict)  # by their ids
    awaited: list[str] = field(default_factory=list)  # the seats at which play waits for friends
    expected: list[str] = field(default_factory=list)  # those that computers play till friends come
    linked: list[str] = field(default_factory=list)  # those that have links of their own
    # By hand and move: the id of the person who made it, or None for the seat's computer.
    movers: list[list[str | None]] = field(default_factory=lambda: [[]])
    notes: list[Note] = field(default_factory=list)
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    version: int = 0  # counts changes, so that a repeated or stale request can be told
    started: str = field(default_factory=now)
    origin: str | None = None  # of a practice: the address to go back to
    next: str | None = None  # the game that these people went on to

    @classmethod
    def new(
        cls, kind: Kind, rules: Rules, partner: str, opponents: str, seed: int | None, owner: Person
    ) -> "TableGame":
        seed = as_seed(seed)
        sitters = {} if kind == "watch" else {owner.id: Sitter(owner, FIRST_SEAT)}
        return cls(
            kind, partner, opponents, seed, [Hand(OneGame.new(rules, seed))], owner.id, sitters
        )

    def practice(
        self, position: Hand, seat: str, partner: str, opponents: str, owner: Person
    ) -> "TableGame":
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
        return replace(
            TableGame.new("practice", position.rules, partner, opponents, 0, owner),
            hands=[Hand(state_of(game))],
            movers=[[None] * len(position.actions)],
            origin=self.origin or self.id,
        )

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
    def seated(self) -> dict[str, Person]:
        """By seat."""
        return {one.seat: one.person for one in self.sitters.values() if one.status == "seated"}

    @property
    def open_seats(self) -> list[str]:
        """Those that a friend with a link may take."""
        return self.awaited + self.expected

    def seat_of(self, person_id: str) -> str | None:
        """The one that they hold now."""
        return next((seat for seat, person in self.seated.items() if person.id == person_id), None)

    def computer_for(self, seat: str) -> str:
        """The agent that plays this seat whenever no person does."""
        return self.partner if seat in "NS" else self.opponents

    def computer_at(self, seat: str) -> str | None:
        return None if seat in self.seated or seat in self.awaited else self.computer_for(seat)

    @property
    def computer_to_act(self) -> str | None:
        """The agent whose turn it is."""
        return self.hand.to_act and self.computer_at(self.hand.to_act)

    def view(self, seat: str | None = None) -> View:
        """By default, of the seat to act."""
        state = state_of(self.hand)
        return View(state, SEATS.index(seat) if seat else state.to_act, finished=self.hands[:-1])

    def movers_at(self, seat: str, number: int) -> list[str | None]:
        """Who made that seat's moves in a hand, each once and in order."""
        made = zip(self.hands[number].history, self.movers[number], strict=True)
        return list(dict.fromkeys(mover for (actor, _), mover in made if actor == seat))

    def mover_name(self, seat: str, mover: str | None, label_of: Callable[[str], str]) -> str:
        return self.sitters[mover].person.label if mover else label_of(self.computer_for(seat))

    def players_name(self, seat: str, label_of: Callable[[str], str]) -> str:
        """For the finished hands, as in "Ann" or "Ann, then Champion"."""
        numbers = range(len(self.finished_hands))
        movers = dict.fromkeys(mover for n in numbers for mover in self.movers_at(seat, n))
        person = self.seated.get(seat)
        names = (
            self.mover_name(seat, mover, label_of) for mover in movers or [person and person.id]
        )
        return ", then ".join(names)

    def record(self, label_of: Callable[[str], str] = built_in_label) -> str:
        """As EGN. The hand in play is left out: it would give the other seats' cards away."""
        players = [self.players_name(seat, label_of) for seat in SEATS]
        return record_text(self.finished_hands, players, self.started)

    def apply(self, action: str, person_id: str | None = None) -> None:
        state = state_of(self.hand)
        state.apply(legal_code(state, action))
        self.movers[-1].append(person_id)
        self.version += 1

    def deal_next(self) -> None:
        if self.hand.phase != "over" or self.is_won or self.kind == "practice":
            raise IllegalActionError("there is no next hand to deal now")
        state = state_of(self.hand).copy()
        state.seed(spread_seeds(1, self.seed, len(self.hands))[0])
        state.next_hand()
        self.hands.append(Hand(state))
        self.movers.append([])
        self.version += 1

    def deal_afresh(self) -> None:
        """Other cards for the first hand."""
        seed = spread_seeds(1, self.seed, 0, self.version)[0]
        self.hands, self.movers = [Hand(OneGame.new(self.hand.rules, seed))], [[]]
        self.version += 1
