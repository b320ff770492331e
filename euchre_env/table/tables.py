"""What the routes share: the database, the computer players, and who is where."""

import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection

from .._util.errors import IllegalActionError
from .._util.seeds import seeds_for_games
from ..game import Rules
from . import seating
from .computers import Computers
from .levels import Players
from .people import Person
from .places import Place, Surroundings
from .preferences import saved_pace, saved_settings
from .presence import Presence
from .reviews import Reviews
from .scenes import Json
from .searches import Searches
from .store import StaleError, Store
from .table_game import Kind, TableGame
from .visitors import Caller

_LAST_STEPS = 3  # seconds that stopping waits for work in hand; a user's agent may never answer


class Tables:
    def __init__(self, store: Store, players: Players, reviews: Reviews, seed: int | None) -> None:
        self.store, self.players, self.reviews, self._seed = store, players, reviews, seed
        self.presence, self.computers = Presence(), Computers(store, players)
        self.searches = Searches()
        self._counts = itertools.count(1)  # of the games started so far
        store.on_change = self.presence.announce  # type: ignore[method-assign]

    def new_game(self, kind: Kind, owner: Person) -> TableGame:
        """Under the host's settings."""
        chosen = saved_settings(self.store, self.players)
        seed = seeds_for_games(self._seed, next(self._counts))[-1]
        rules = Rules.from_dict(chosen.rules)
        return TableGame.new(kind, rules, chosen.partner, chosen.opponents, seed, owner)

    def place(self, game_id: str, caller: Caller, version: int | None = None) -> Place:
        place = Place(self.store.load(game_id), caller, self.players)
        if version not in (None, place.table.version):
            raise StaleError("the game has moved on")
        return place

    def arrive(self, game_id: str, caller: Caller) -> Place:
        """As `place`, for a page that shows the game. Whoever was away gets their seat back."""
        if not (place := self.place(game_id, caller)).is_due_back:
            return place
        with self.changing(game_id, caller) as (sql, place):
            if place.is_due_back:
                seating.sit_down(sql, place.table, place.person.id, place.seat)
        return self.place(game_id, caller)

    def place_to_move(self, game_id: str, caller: Caller, version: int) -> Place:
        if not (place := self.place(game_id, caller, version)).is_turn:
            raise IllegalActionError("it is not your turn")
        return place

    @contextmanager
    def changing(self, game_id: str, caller: Caller) -> Iterator[tuple[Connection, Place]]:
        """For a change of seats, which must see the game as it is while it makes it."""
        with self.store.transaction() as sql:
            yield sql, Place(self.store.load_in(sql, game_id), caller, self.players)
        self.store.on_change(game_id)

    def surroundings(self, place: Place, pace: str) -> Surroundings:
        table = place.table
        others = {seat: one for seat, one in table.seated.items() if one.id != place.person.id}
        whereabouts = {s: self.presence.whereabouts(one.id, table.id) for s, one in others.items()}
        waiting_game = self.presence.waiting_for(place.person.id)
        return Surroundings(whereabouts, self.computers.trouble_at(table.id), pace, waiting_game)

    @property
    def pace(self) -> str:
        return saved_pace(self.store)

    def look(self, place: Place) -> None:
        """Someone has the game in front of them, so its computers play on."""
        table = place.table
        self.presence.see(place.person.id, table.id, table.kind == "practice")
        to_act = table.seated.get(table.hand.to_act or "")
        if table.next:
            self.presence.go_on(table.id, table.next)
        elif to_act and to_act.id != place.person.id:
            self.presence.wait_for(to_act.id, table.id)
        self.computers.play_on(table)

    def state(self, place: Place) -> Json:
        (state,) = place.states(self.surroundings(place, self.pace))
        self.look(place)
        return state

    def state_of(self, game_id: str, caller: Caller) -> Json:
        return self.state(self.place(game_id, caller))

    def let_go(self) -> None:
        """Answer every request that is waiting, and start no more work."""
        self.presence.close()
        self.searches.close()
        self.computers.close()

    def close(self) -> None:
        """A thread that is still inside ONNX Runtime when Python ends can abort the process."""
        self.let_go()
        deadline = time.monotonic() + _LAST_STEPS
        for thread in *self.searches.threads, *self.computers.threads:
            thread.join(max(0, deadline - time.monotonic()))
