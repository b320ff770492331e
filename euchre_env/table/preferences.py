"""The host's settings: the rules, players and pace of the next game."""

import hashlib
import threading
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict

from .._util.errors import AgentError, ConfigError
from ..core.settings import MOST_TARGET, SETTINGS
from ..game.rules import PRESETS, Rules
from .addresses import friends_address
from .levels import Players
from .scenes import Json
from .store import StaleError, Store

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
