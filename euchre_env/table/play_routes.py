"""The routes that set up and play games. Each loads the game, changes it once, and saves it."""

import itertools
from dataclasses import asdict
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from .._util.errors import IllegalActionError
from ..agents.model import champion
from ..agents.search.advice import advise
from ..core.settings import MOST_TARGET, SETTINGS
from ..game.position import state_of
from ..game.rules import PRESETS, Rules
from .levels import Players
from .scenes import Json, replay, table_state
from .store import StaleError, Store, UnknownGameError
from .table_game import TableGame

_HINT_DEALS = 500


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    rules: dict[str, Any] = Rules().to_dict()
    partner: str = "champion"
    opponents: str = "champion"
    pace: Literal["slow", "normal", "fast", "instant"] = "normal"


class NewGame(BaseModel):
    kind: Literal["play", "watch"] = "play"


class Turn(BaseModel):
    version: int


class Move(Turn):
    action: str = Field(max_length=40)


def _finished(table: TableGame, number: int) -> int:
    if not 0 <= number < len(table.finished_hands):
        raise UnknownGameError("only a finished hand can be shown or replayed")
    return number


def settings_routes(store: Store, players: Players) -> APIRouter:
    router = APIRouter()

    @router.get("/setup")
    def setup() -> Json:
        return {
            "settings": saved_settings(store, players).model_dump(),
            "levels": {
                key: level._asdict() | {"agent": key} for key, level in players.levels.items()
            },
            "presets": {name: rules.to_dict() for name, rules in PRESETS.items()},
            "form": {name: row._asdict() for name, row in SETTINGS.items()},
            "most_target": MOST_TARGET,
            "latest": store.latest_in_browser(),
        }

    @router.put("/settings")
    def save_settings(settings: Settings) -> Settings:
        settings.rules = Rules.from_dict(settings.rules).to_dict()
        players.check(settings.partner)
        players.check(settings.opponents)
        store.set_preference("settings", settings.model_dump_json())
        return settings

    return router


def saved_settings(store: Store, players: Players) -> Settings:
    """A model that is no longer served gives way to the default."""
    settings = Settings.model_validate_json(store.preference("settings") or "{}")
    gone = {
        role for role in ("partner", "opponents") if getattr(settings, role) not in players.levels
    }
    return Settings(**settings.model_dump(exclude=gone))


def playing_routes(store: Store, players: Players, seed: int | None) -> APIRouter:
    router = APIRouter(prefix="/games")
    seeds = itertools.repeat(None) if seed is None else itertools.count(seed)

    def load(game_id: str, turn: Turn) -> TableGame:
        table = store.load(game_id)
        if table.version != turn.version:
            raise StaleError("the game has moved on")
        return table

    def added(table: TableGame) -> Json:
        store.add(table, in_browser=True)
        return table_state(table)

    def saved(table: TableGame) -> Json:
        store.save(table)
        return table_state(table)

    @router.post("")
    def new_game(request: NewGame) -> Json:
        chosen = saved_settings(store, players)
        rules = Rules.from_dict(chosen.rules)
        return added(
            TableGame.new(request.kind, rules, chosen.partner, chosen.opponents, next(seeds))
        )

    @router.get("/{game_id}")
    def state(game_id: str) -> Json:
        return table_state(store.load(game_id))

    @router.post("/{game_id}/move")
    def human_move(game_id: str, move: Move) -> Json:
        table = load(game_id, move)
        if not table.is_humans_turn:
            raise IllegalActionError("it is not your turn")
        table.apply(move.action)
        return saved(table)

    @router.post("/{game_id}/step")
    def computer_move(game_id: str, turn: Turn) -> Json:
        table = load(game_id, turn)
        if table.computer_to_act is None:
            raise IllegalActionError("no computer player is to act")
        table.apply(players.act(table.computer_to_act, table.view()))
        return saved(table)

    @router.post("/{game_id}/deal")
    def next_hand(game_id: str, turn: Turn) -> Json:
        table = load(game_id, turn)
        table.deal_next()
        return saved(table)

    @router.post("/{game_id}/hint")
    def hint(game_id: str, turn: Turn) -> list[Json]:
        table = load(game_id, turn)
        if not table.is_humans_turn:
            raise IllegalActionError("it is not your turn")
        return list(map(asdict, advise(champion(), table.view(), _HINT_DEALS)))

    @router.get("/{game_id}/hands/{number}")
    def finished_hand(game_id: str, number: int) -> list[Json]:
        table = store.load(game_id)
        return replay(state_of(table.hands[_finished(table, number)]).replay())

    @router.post("/{game_id}/hands/{number}/practice")
    def practice(game_id: str, number: int) -> Json:
        table, chosen = store.load(game_id), saved_settings(store, players)
        partner = table.partner if table.partner in players.levels else chosen.partner
        opponents = table.opponents if table.opponents in players.levels else chosen.opponents
        return added(table.practice(_finished(table, number), partner, opponents))

    return router
