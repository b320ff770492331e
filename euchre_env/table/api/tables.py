"""What the routes share: the host's settings, the database, the computer players and who is where."""

import hashlib
import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import Connection
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict

from ..._util.errors import AgentError, ConfigError, IllegalActionError
from ..._util.seeds import seeds_for_games
from ...core.settings import MOST_TARGET, SETTINGS
from ...game.rules import PRESETS, Rules
from ..session import seating
from ..session.game import Kind, TableGame
from ..session.levels import Players
from ..session.people import Person
from ..session.presence import Computers, Presence
from ..session.reviews import Reviews
from ..session.scenes import Json
from ..session.searches import Searches
from ..session.seating import Place, Surroundings
from ..store.store import StaleError, Store
from .addresses import friends_address
from .visitors import Caller

_ROLES = ("partner", "opponents")


class Need(NamedTuple):
    """A setting has an effect only while this other one has this value."""

    setting: str
    value: Any
    reason: str


NEEDS = {
    "after_pass_out": Need("stick_the_dealer", False, "That cannot happen with a stuck dealer."),
    "joker_binds_dealer": Need("joker", True, "That needs a joker in the deck."),
}


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    rules: dict[str, Any] = Rules().to_dict()
    is_own_target: bool = False  # the player typed the points to win, so presets leave them alone
    partner: str = "champion"
    opponents: str = "champion"
    pace: Literal["slow", "normal", "fast", "instant"] = "normal"


def _stored(store: Store) -> Settings:
    return Settings.model_validate_json(store.preference("settings") or "{}")


def _revision(store: Store) -> str:
    return hashlib.sha256((store.preference("settings") or "").encode()).hexdigest()[:16]


def saved_settings(store: Store, players: Players) -> Settings:
    """A model that is no longer served gives way to the default; `setup` says so."""
    settings = _stored(store)
    keys = {role: players.find(getattr(settings, role)) or "champion" for role in _ROLES}
    return settings.model_copy(update=keys | {"rules": vars(Rules.from_dict(settings.rules))})


def saved_pace(store: Store) -> str:
    """Every move asks for it, so the rules and players are not looked into."""
    return _stored(store).pace


def _can_play(players: Players, key: str, rules: Rules) -> bool:
    try:
        players.key(key, rules)
    except AgentError:
        return False
    return True


def _player_for(players: Players, name: str, rules: Rules) -> str:
    """Its key. A model that cannot play these rules is refused in the words of the form."""
    key = players.key(name)
    if _can_play(players, key, rules):
        return key
    unknown = [
        f"“{SETTINGS[setting].meaning}”"
        for setting, value in vars(rules).items()
        if not _can_play(players, key, Rules.from_dict({setting: value}))
    ]
    raise ConfigError(
        f"{players.label(key)} can play {' and '.join(unknown)} only as in Standard. "
        "Change that back, or choose another player"
    )


def settings_routes(store: Store, players: Players) -> APIRouter:
    router, saving = APIRouter(), threading.Lock()

    @router.get("/setup")
    def setup(request: Request) -> Json:
        chosen = dict.fromkeys(getattr(_stored(store), role) for role in _ROLES)
        return {
            "settings": saved_settings(store, players).model_dump(),
            "revision": _revision(store),
            "not_served": [name for name in chosen if not players.find(name)],
            "levels": {
                key: level._asdict() | {"agent": key} for key, level in players.levels.items()
            },
            "presets": {name: vars(rules) for name, rules in PRESETS.items()},
            "form": {name: row._asdict() for name, row in SETTINGS.items()},
            "needs": {name: need._asdict() for name, need in NEEDS.items()},
            "most_target": MOST_TARGET,
            "address": friends_address(request),
        }

    @router.put("/settings")
    def save_settings(
        settings: Settings, revision: str, tab: Annotated[str, Query(max_length=40)] = ""
    ) -> Settings:
        """A tab may always save over its own save, of which it may never have heard."""
        rules = Rules.from_dict(settings.rules)
        keys = {role: _player_for(players, getattr(settings, role), rules) for role in _ROLES}
        settings = settings.model_copy(update=keys | {"rules": rules.to_dict()})
        with saving:
            is_own = tab and tab == store.preference("settings_tab")
            if revision != _revision(store) and not is_own:
                raise StaleError("the settings were changed in another tab")
            store.set_preference("settings_tab", tab)
            store.set_preference("settings", settings.model_dump_json())
        return settings

    return router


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
