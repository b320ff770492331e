"""A game as one person may see it."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from ..game import Hand, View
from ..game.narration import SEAT_NAME, outcome
from ..game.notation import SEATS
from ..game.position import state_of
from .levels import LEVELS, Players
from .presence import Whereabouts
from .scenes import Json, choices_for, scene
from .seating import may_return
from .store import UnknownGameError
from .table_game import FIRST_SEAT, Note, TableGame
from .visitors import Caller

_MOST_MISSED = 40  # positions: a page that is further behind jumps ahead
_NO_CHOICES: Json = {"legal": [], "refusals": {}, "missing": None}
_ABSENCES = {"behind": "Coming", "practising": "Practising", "elsewhere": "Away", "lost": "Offline"}


def public_label(key: str) -> str:
    """Friends are not told the host's paths and commands."""
    return LEVELS[key].label if key in LEVELS else "Computer"


class Surroundings(NamedTuple):
    """What a page is told that the database does not hold."""

    whereabouts: Mapping[str, Whereabouts]  # of the people in the other seats
    trouble: str | None
    pace: str
    waiting_game: str | None  # one at which it is this person's turn, and others are waiting


class Place:
    def __init__(self, table: TableGame, caller: Caller, players: Players) -> None:
        self.table, self.caller, self.person = table, caller, caller.person
        sitter = table.sitters.get(self.person.id)
        if sitter is None and table.owner != self.person.id:
            raise UnknownGameError("there is no such game of yours")
        self.seat = sitter.seat if sitter else FIRST_SEAT
        self.is_seated = table.seat_of(self.person.id) is not None
        self.viewer = None if table.kind == "watch" else self.seat
        self.label_of = players.label if caller.is_host else public_label

    @property
    def is_turn(self) -> bool:
        return self.is_seated and self.table.hand.to_act == self.seat

    @property
    def is_due_back(self) -> bool:
        """Whether a computer only stands in for this person until they come."""
        person_id = self.person.id
        return may_return(self.table, person_id) and self.table.sitters[person_id].status == "away"

    @property
    def names(self) -> dict[str, str]:
        people = {seat: person.label for seat, person in self.table.seated.items()}
        return SEAT_NAME | people | ({self.seat: "You"} if self.is_seated else {})

    def names_in(self, number: int) -> dict[str, str]:
        """Of those who played a finished hand, who need not be those who sit there now."""
        names = dict(SEAT_NAME)
        for seat in SEATS:
            movers = self.table.movers_at(seat, number)
            if movers == [self.person.id] or (not movers and self.names[seat] == "You"):
                names[seat] = "You"
            elif any(movers):
                parts = (self.table.mover_name(seat, mover, self.label_of) for mover in movers)
                names[seat] = ", then ".join(parts)
        return names

    def _detail(self, seat: str, around: Surroundings) -> str:
        if computer := self.table.computer_at(seat):
            return self.label_of(computer)
        if seat in self.table.awaited:
            return "Invited"
        return _ABSENCES.get(around.whereabouts.get(seat, "here"), SEAT_NAME[seat])

    def _told(self, note: Note) -> str:
        seat, computer = SEAT_NAME[note.seat], self.label_of(self.table.computer_for(note.seat))
        name = self.table.sitters[note.person].person.label if note.person else ""
        return {
            "sat": f"{name} sat down at {seat}.",
            "left": f"{name} left, and {computer} plays on at {seat}.",
            "replaced": f"{computer} took over from {name} at {seat}.",
            "removed": f"The host removed {name} from {seat}.",
            "moved": f"{name}'s seat was opened on another device.",
            "redealt": f"The cards were dealt again, as a computer had already bid at {seat}.",
        }[note.kind]

    def company(self, around: Surroundings) -> Json:
        """All that can change while the cards stay as they are."""
        table, names = self.table, self.names
        trouble = around.trouble if self.caller.is_host else "a computer player failed to move"
        return {
            "names": {seat: [names[seat], self._detail(seat, around)] for seat in SEATS},
            "people": {
                seat: {"name": person.label, "whereabouts": around.whereabouts.get(seat, "here")}
                for seat, person in table.seated.items()
            },
            "awaited": table.awaited,
            "expected": table.expected,
            "is_seated": self.is_seated,
            "may_return": not table.is_won and may_return(table, self.person.id),
            "is_shared": bool(table.awaited) or len(table.sitters) > 1,
            "notes": [
                {
                    "id": note.id,
                    "text": self._told(note),
                    "is_own": note.person == self.person.id and note.kind == "sat",
                }
                for note in table.notes
            ],
            "next": table.next,
            "waiting_game": None if around.waiting_game == table.id else around.waiting_game,
            "trouble": around.trouble and trouble,
            "pace": around.pace,
        }

    def stamp(self, around: Surroundings) -> str:
        """A digest that changes whenever anything that this person sees does."""
        return self._stamp_of(self.company(around))

    def _stamp_of(self, company: Json) -> str:
        seen = ascii([self.table.version, company])
        return hashlib.sha256(seen.encode()).hexdigest()[:12]

    def states(self, around: Surroundings, after: int | None = None) -> list[Json]:
        """The game as it stands, and before that each position since the version `after`."""
        table, company = self.table, self.company(around)
        common = company | {
            **{name: getattr(table, name) for name in ("id", "kind", "origin")},
            "stamp": self._stamp_of(company),
            "seat": self.seat,
            "rules": vars(table.hand.rules),
        }
        positions = self._since(table.version - 1 if after is None else after)
        first = table.version + 1 - len(positions)
        states = [
            common | self._position(number, hand) | {"version": version}
            for version, (number, hand) in enumerate(positions, first)
        ]
        if self.is_seated:
            states[-1] |= choices_for(View(state_of(table.hand), SEATS.index(self.seat)))
        return states

    def _since(self, version: int) -> list[tuple[int, Hand]]:
        """Each with its hand's number. Every move and every deal made one version."""
        hands = list(enumerate(self.table.hands))
        missed = self.table.version - version
        if not 1 < missed <= _MOST_MISSED:
            return hands[-1:]
        recent = hands[-1:] if missed <= len(self.table.movers[-1]) else hands[-2:]
        return [(n, Hand(game)) for n, hand in recent for game in state_of(hand).replay()][-missed:]

    def _position(self, number: int, hand: Hand) -> Json:
        table, names = self.table, self.names
        before = number and outcome(table.hands[number - 1], self.viewer, self.names_in(number - 1))
        made = len(hand.history)
        return _NO_CHOICES | {
            "hand_number": number,
            "is_won": table.kind != "practice" and state_of(hand).is_won,
            "is_computers_move": made > 0 and table.movers[number][made - 1] is None,
            "is_computers_turn": bool(hand.to_act and table.computer_at(hand.to_act)),
            "last_outcome": before or None,
            "scene": scene(hand, self.viewer, names, is_blind=not self.is_seated),
        }
