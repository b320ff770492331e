"""Arguments that all the environments check in the same way."""

from collections.abc import Mapping
from typing import Any, Literal

from .._util.arrays import Array
from .._util.errors import ConfigError, ImpossiblePositionError, check_choice
from ..core.games import Games
from ..game import Game
from ..game.deals import set_score
from ..game.notation import parse_seat
from ..game.position import state_of
from ..game.rules import rules_of
from . import episodes

Episode = Literal["game", "hand"]
Reward = Literal["win", "points"] | None
OnIllegal = Literal["raise", "forfeit"]
RENDER_MODES = ["ansi", "human", "rgb_array"]
MOST_GAMES = 2**24


def episode_mode(episode: Episode, reward: Reward) -> int:
    check_choice("episode", episode, ("game", "hand"))
    check_choice(
        "reward", reward or "points", ("win", "points") if episode == "game" else ("points",)
    )
    if episode == "hand":
        return episodes.HAND
    return episodes.GAME_FOR_POINTS if reward == "points" else episodes.GAME_FOR_WIN


def forfeits(on_illegal: OnIllegal) -> bool:
    check_choice("on_illegal", on_illegal, ("raise", "forfeit"))
    return on_illegal == "forfeit"


def checked_render_mode(mode: str | None) -> str | None:
    check_choice("render_mode", mode or "ansi", RENDER_MODES)
    return mode


def checked_count(count: int) -> int:
    if not 1 <= count <= MOST_GAMES:
        raise ConfigError(f"the number of games must be from 1 to {MOST_GAMES:,}, not {count}")
    return count


def apply_reset_options(games: Games, rows: Array, options: Mapping[str, Any] | None) -> None:
    """Give fresh games a chosen `score`, `dealer`, or whole deal (`hands`, `upcard`, `dealer`)."""
    # PettingZoo's own tests pass {"options": 1}.
    chosen = {key: value for key, value in (options or {}).items() if key != "options"}
    for key in chosen:
        check_choice("reset option", key, ("hands", "upcard", "dealer", "score"))
    deal = None
    if "hands" in chosen or "upcard" in chosen:
        if missing := {"hands", "upcard", "dealer"} - set(chosen):
            raise ImpossiblePositionError(
                f"a chosen deal also needs {' and '.join(sorted(missing))}"
            )
        deal = state_of(Game.from_deal(**chosen, rules=rules_of(games[0])))
    for row in rows if chosen else ():
        game = games[row]
        set_score(game, chosen.get("score"))
        if "dealer" in chosen:
            game.dealer = parse_seat(chosen["dealer"])
        if deal is not None:
            game.dealt, game.upcard = deal.dealt, deal.upcard
        game.start_hand()
