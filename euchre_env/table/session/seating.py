"""Bringing people to the table: their names, invitations, and who may hand over which seat."""

import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from ..._util.errors import ConfigError, EuchreError, IllegalActionError
from ..._util.progress import printable
from ...game.notation import SEATS
from ..game import FIRST_SEAT, HOST, Caller, Kind, Link, Person, TableGame
from ..store.store import Store
from .levels import LEVELS, public_label
from .scenes import Json
from .tables import Tables

_LONGEST_NAME = 24
_BLANK_LETTERS = "\u115f\u1160\u2800\u3164\uffa0"  # Hangul fillers and the empty Braille cell


class StrangerError(EuchreError):
    """The browser belongs to nobody, or not to someone who may do this."""


class Device(NamedTuple):
    """A browser that may be new. One that was signed out has still seen its last user's cards."""

    caller: Caller | None
    last_user: Person | None


def _as_read(name: str) -> str:
    """Give a form that is the same for names that differ only in case, width or unseen characters."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(char for char in folded if unicodedata.category(char) != "Cf").strip()


def rename(store: Store, person_id: str, typed: str) -> str:
    """Give a person the name that they typed, and return it as it is kept."""
    name = " ".join(printable(typed).split())
    plain = _as_read(name)
    if not any(unicodedata.category(c)[0] in "LNS" and c not in _BLANK_LETTERS for c in plain):
        raise ConfigError("give a name, so that the others know who you are")
    if plain.strip(".!") == "you":
        raise ConfigError("“You” is what the table calls everyone; give a name of your own")
    if plain in (level.label.casefold() for level in LEVELS.values()):
        raise ConfigError(f"{name} is one of the computer players; choose another name")
    if len(name) > _LONGEST_NAME:
        raise ConfigError(f"a name has at most {_LONGEST_NAME} characters")
    with store.transaction():
        if plain in map(_as_read, store.names_beside(person_id)):
            raise ConfigError(f"someone at your table is already called {name}; add an initial")
        store.rename(person_id, name)
    return name


def start_game(tables: Tables, caller: Caller, kind: Kind, with_friends: bool) -> str:
    if with_friends and (not caller.is_host or kind != "play"):
        raise StrangerError("only the host can invite friends, to a game that the host plays in")
    table = tables.new_game(kind, caller.person)
    if with_friends:
        table.awaited = [seat for seat in SEATS if seat != FIRST_SEAT]
        table.token_for(Link(seat=None))
    tables.store.add(table)
    return table.id


def play_again(tables: Tables, game_id: str, caller: Caller) -> str:
    """Give the id of the next game in the same seats, which whoever asks first starts."""
    with tables.changing(game_id, caller) as place:
        table = place.table
        may_restart = caller.is_host and table.kind == "play"
        if place.has_left or not (table.is_won or may_restart):
            raise IllegalActionError(
                "a game is played again once it is over, by those who sit at it"
            )
        if table.next is None:
            following = tables.new_game(table.kind, caller.person)
            # Those who stepped away keep their claim to their seats, and a link lasts the evening.
            following.sitters = {
                person_id: one
                for person_id, one in table.sitters.items()
                if one.status != "removed"
            }
            following.awaited, following.expected = table.awaited, table.expected
            following.links, table.links = table.links, {}
            tables.store.add(following)
            table.next = following.id
    tables.presence.go_on(table.id, table.next)
    return table.next


def invite(table: TableGame, seat: str | None) -> None:
    """Make a link to that seat, or with None one for the group to all that computers hold."""
    if seat:
        table.keep_for_friend(seat)
    elif not table.awaited:
        for computers_seat in filter(table.computer_at, SEATS):
            table.keep_for_friend(computers_seat)
    table.token_for(Link(seat))


def link_for_another_device(table: TableGame, caller: Caller, seat: str) -> str:
    """Give a token for one's own seat, or from the host for a friend whose device has failed."""
    person = table.seated.get(seat)
    if person is None or not (person.id == caller.person.id or caller.is_host):
        raise StrangerError("only your own seat can be moved to another device")
    return table.token_for(Link(seat, person.id, makes_host=person.id == HOST and caller.is_host))


def invitation(store: Store, token: str, device: Device) -> Json:
    """Describe what a link offers to this browser, without any cards."""
    with store.transaction():
        table = store.load(store.game_of_link(token))
    link, person = table.links[token], device.caller and device.caller.person
    on_offer = table.seats_on_offer(device.last_user, link)
    own = person and table.sitters.get(person.id)
    is_theirs = own and link.seat in (None, own.seat) and link.person in (None, own.person.id)
    needs_link = own and on_offer and not table.may_return(own.person.id)
    moving = table.sitters.get(link.person or "")
    computers = {seat: public_label(table.computer_for(seat)) for seat in SEATS}
    people = {seat: sitter.label for seat, sitter in table.seated.items()}
    return {
        "game": table.id if is_theirs and not needs_link else None,
        "own_game": table.id if own else None,
        "name": person and person.name,
        "host": store.person(HOST).name,
        "seat": link.seat,
        "moves": moving and moving.person.label,
        "is_over": table.is_won,
        "on_offer": on_offer,
        "seats": computers | dict.fromkeys(table.open_seats) | people,
    }


def follow_link(
    tables: Tables,
    token: str,
    device: Device,
    name: str,
    seat: str | None,
    sign_in: Callable[[str, bool], None],
) -> str:
    """Seat a browser by a link, and give the game's id.

    `sign_in` makes the browser that of a person, and of the host if its second argument is true.
    """
    store = tables.store
    with store.transaction():
        game_id = store.game_of_link(token)
        link = store.load(game_id).links[token]
        if link.person:
            person_id = link.person
            _move_to_device(store, game_id, person_id, device)
        else:
            person = device.caller.person if device.caller else store.add_person()
            person_id = person.id
            _take_seat(tables, game_id, link, person, device, name, link.seat or seat)
        if link.person or not device.caller:
            sign_in(person_id, link.makes_host)
        tables.presence.see(person_id, game_id)
    return game_id


def _move_to_device(store: Store, game_id: str, person_id: str, device: Device) -> None:
    """Sign a friend's earlier browser out. The host may use several."""
    if device.caller and device.caller.is_host and person_id != HOST:
        raise StrangerError("this is the host's browser; open that link on the friend's device")
    if person_id == HOST or store.sign_out(person_id):
        store.note_new_device(person_id, game_id)
    store.spend_links(person_id)
    store.on_change(None)


def _take_seat(
    tables: Tables,
    game_id: str,
    link: Link,
    person: Person,
    device: Device,
    name: str,
    seat: str | None,
) -> None:
    if seat is None:
        raise IllegalActionError("choose a seat")
    with tables.store.changing(game_id) as table:
        if table.seat_of(person.id) == seat:  # the same request, sent again
            return
        table.check_on_offer(device.last_user, link, seat)
        tables.sit_down(table, person, seat)
    rename(tables.store, person.id, name)


def hand_to_computer(
    tables: Tables, game_id: str, caller: Caller, seat: str, for_now: bool
) -> None:
    """Hand over one's own seat, or that of someone who is not here. The host may hand over any.

    Only the host takes a seat away for good, and not when asking `for_now`.
    """
    is_for_good = caller.is_host and not for_now
    with tables.changing(game_id, caller) as place:
        table, person = place.table, place.table.seated.get(seat)
        if table.kind != "play":
            raise IllegalActionError("this game has no seats to hand over")
        if not (place.is_seated or caller.is_host):
            raise StrangerError("only the host, or someone who has a seat, can hand one over")
        if person is None and is_for_good and seat in table.open_seats:
            table.withdraw_seat(seat)
        elif person is None:
            table.stop_waiting(seat)
        elif person.id == caller.person.id:
            table.unseat(person.id, "left")
        elif tables.presence.whereabouts(person.id, game_id) != "here":
            table.unseat(person.id, "away")
        elif is_for_good:
            table.unseat(person.id, "removed")
        elif not for_now:  # or else they have just come back, and keep the seat
            raise StrangerError("only the host can take the seat of someone who is here")


def sit_down_again(tables: Tables, game_id: str, caller: Caller) -> None:
    with tables.changing(game_id, caller) as place:
        if place.table.may_return(place.person.id):
            tables.sit_down(place.table, place.person, place.seat)
        elif not place.is_seated:
            raise IllegalActionError("that seat is no longer yours; ask the host for a link")


def shut_out(store: Store, person_id: str) -> None:
    """Sign a friend out, and give their seats to computers. Their games and results stay."""
    if person_id == HOST:
        raise ConfigError("the host's browsers are signed out by euchre serve --new-key")
    with store.transaction():
        store.sign_out(person_id)
        store.spend_links(person_id)
        for game_id in store.shared_games(person_id):
            with store.changing(game_id) as table:
                table.unseat(person_id, "removed")
    store.on_change(None)
