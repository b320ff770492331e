"""Arguments that all the environments check in the same way."""

import operator
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from ..core import episodes
from ..core.engine import start_hand
from ..core.frame import ACTIONS, action_of, code_of
from ..core.layout import ACTION_LABELS
from ..core.state import HAND_OVER, Array, State, States
from ..errors import ConfigError, IllegalActionError, ImpossiblePositionError, check_choice
from ..game import Game
from ..legality import legal_code, why_illegal
from ..notation import ACTION_TEXT, parse_seat
from ..position import set_score
from ..states import rules_of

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


def apply_reset_options(games: States, rows: Array, options: Mapping[str, Any] | None) -> None:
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
        deal = Game.from_deal(**chosen, rules=rules_of(games[0]))._state
    for row in rows if chosen else ():
        game = games[row]
        set_score(game, chosen.get("score"))
        if "dealer" in chosen:
            game["dealer"] = parse_seat(chosen["dealer"])
        if deal is not None:
            game["dealt"], game["upcard"] = deal["dealt"], deal["upcard"]
        start_hand(game)


def as_action(action: Any) -> int:
    try:
        return min(max(operator.index(action), -1), ACTIONS)
    except TypeError:
        raise IllegalActionError(
            f"an action is an integer, not {action!r:.40}; action_from_text converts text"
        ) from None


def as_actions(actions: Any, count: int) -> Array:
    array = np.asarray(actions)
    if array.shape != (count,) or array.dtype.kind not in "iu":
        raise IllegalActionError(
            f"actions must be {count} integers, not {array.dtype} of shape {array.shape}"
        )
    return np.require(array, np.int64, ["C", "W"])


def action_to_text(game: State, action: int) -> str:
    if not 0 <= (action := as_action(action)) < ACTIONS:
        raise IllegalActionError(f"actions run from 0 to {ACTIONS - 1}")
    if game["phase"] == HAND_OVER:
        raise IllegalActionError("nobody is to act, so actions have no meaning")
    return ACTION_TEXT[code_of(game, action)]


def action_from_text(game: State, text: str) -> int:
    return action_of(game, legal_code(game, text))


def illegal_action(game: State, action: int, where: str = "") -> IllegalActionError:
    if not 0 <= action < ACTIONS:
        return IllegalActionError(f"{where}actions run from 0 to {ACTIONS - 1}")
    reason = why_illegal(game, code_of(game, action))
    return IllegalActionError(f"{where}action {action} ({ACTION_LABELS[action]}): {reason}")


def check_legal(games: States, actions: Array, status: Array) -> None:
    row = episodes.first_illegal(games, actions, status)
    if row >= 0:
        raise illegal_action(games[row], actions[row], f"game {row}: " if len(games) > 1 else "")
