"""Who takes and leaves which seat, and a game as one person may see it."""

import hashlib
import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from ..._util.errors import IllegalActionError
from ...game import Hand, View
from ...game.drawing import SEAT_NAME, outcome
from ...game.notation import SEATS
from ...game.position import state_of
from ..api.visitors import Caller
from ..store.links import drop_links, replace_group_link
from ..store.store import UnknownGameError, note_latest, save_change
from .game import FIRST_SEAT, Note, Status, TableGame
from .levels import LEVELS, Players
from .presence import Whereabouts
from .scenes import Json, choices_for, scene


def add_note(
    sql: sqlite3.Connection, game_id: str, kind: str, seat: str, person_id: str | None
) -> None:
    query = "INSERT INTO notes (game, kind, seat, person) VALUES (?, ?, ?, ?)"
    sql.execute(query, (game_id, kind, seat, person_id))


def _check_is_open(table: TableGame) -> None:
    if table.kind != "play":  # its owner has seen the other cards
        raise IllegalActionError("friends can join only a game of your own; start a new one")
    if table.is_won:
        raise IllegalActionError("that game is over; a seat can be taken in the next one")


def keep_for_friend(sql: sqlite3.Connection, table: TableGame, seat: str) -> None:
    """Nobody moves in that seat until someone takes it."""
    _check_is_open(table)
    if seat in table.seated:
        raise IllegalActionError(f"{table.seated[seat].label} has that seat")
    if seat in table.awaited:
        return
    if seat not in table.expected:
        drop_links(sql, table.id, seat)  # which were for someone who sat there before
    _release(sql, table, seat)
    sql.execute("INSERT INTO seats VALUES (?, ?, NULL, 'awaited')", (table.id, seat))
    has_begun = len(table.hands) > 1 or any(table.movers[0]) or len(table.sitters) > 1
    if not has_begun and table.movers_at(seat, 0):  # the friend is owed their first bid
        table.deal_afresh()
        save_change(sql, table)
        add_note(sql, table.id, "redealt", seat, None)


def seats_on_offer(table: TableGame, person_id: str | None, link_seat: str | None) -> list[str]:
    """The seats that this person could take, with a link to that seat or else with the group's."""
    if table.is_won:
        return []
    if link_seat:
        seats = [seat for seat in table.open_seats if seat == link_seat]
    else:
        seats = [seat for seat in table.open_seats if seat not in table.linked]
    sitter = table.sitters.get(person_id or "")
    return [seat for seat in seats if sitter is None or seat == sitter.seat]


def check_on_offer(
    table: TableGame, person_id: str | None, link_seat: str | None, seat: str
) -> None:
    _check_is_open(table)
    if seat in seats_on_offer(table, person_id, link_seat):
        return
    if seat in table.seated:
        raise IllegalActionError(f"{table.seated[seat].label} has taken that seat")
    if person_id in table.sitters and (own := table.sitters[person_id].seat) != seat:
        raise IllegalActionError(
            f"you have seen {SEAT_NAME[own]}'s cards, so only that seat can be yours"
        )
    if seat in table.open_seats:
        raise IllegalActionError("that seat is kept for someone who has a link to it")
    raise IllegalActionError("a computer has that seat; ask the host to invite you to it")


def may_return(table: TableGame, person_id: str) -> bool:
    """Whether this person can have their old seat again without a link."""
    sitter = table.sitters.get(person_id)
    if sitter is None or sitter.status not in ("away", "left"):
        return False
    is_promised = sitter.seat in table.open_seats and sitter.seat in table.linked
    return sitter.seat not in table.seated and not is_promised


def sit_down(sql: sqlite3.Connection, table: TableGame, person_id: str, seat: str) -> None:
    _release(sql, table, seat)
    sql.execute(
        """INSERT INTO seats VALUES (?, ?, ?, 'seated')
        ON CONFLICT (game, person) DO UPDATE SET status = 'seated'""",
        (table.id, seat, person_id),
    )
    if table.next is None:
        note_latest(sql, person_id, table.id)
    add_note(sql, table.id, "sat", seat, person_id)


def _release(sql: sqlite3.Connection, table: TableGame, seat: str) -> None:
    query = "DELETE FROM seats WHERE game = ? AND seat = ? AND person IS NULL"
    sql.execute(query, (table.id, seat))


def stop_waiting(sql: sqlite3.Connection, table: TableGame, seat: str) -> None:
    """Let a computer play an open seat until its friend comes. The links still lead to it."""
    query = "UPDATE seats SET status = 'expected' WHERE game = ? AND seat = ? AND person IS NULL"
    sql.execute(query, (table.id, seat))


def withdraw_seat(sql: sqlite3.Connection, table: TableGame, seat: str) -> None:
    """Give an open seat to a computer for good."""
    _release(sql, table, seat)
    drop_links(sql, table.id, seat)


def unseat(sql: sqlite3.Connection, table: TableGame, person_id: str, status: Status) -> None:
    """A computer plays on. Whoever is removed could pose as a newcomer, so their links must go."""
    seat = table.sitters[person_id].seat
    is_seated = table.seat_of(person_id) is not None
    query = "UPDATE seats SET status = ? WHERE game = ? AND person = ?"
    sql.execute(query, (status, table.id, person_id))
    if status == "removed":
        replace_group_link(sql, table.id)
        if is_seated:
            drop_links(sql, table.id, seat)
    add_note(sql, table.id, "replaced" if status == "away" else status, seat, person_id)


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
