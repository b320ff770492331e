"""An encoding's integer actions: to and from text, and why one is refused."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._util.arrays import Array
from .._util.errors import IllegalActionError
from ..core.cards import NONE
from ..core.games import Games
from ..core.one_game import OneGame
from ..core.state import HAND_OVER
from ..encoding.base import FIRST, Encoding
from .notation import ACTION_TEXT
from .refusals import legal_code, why_illegal


def as_action(action: Any) -> int:
    try:
        return min(max(operator.index(action), -1), 2**31)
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


def action_to_text(encoding: Encoding, game: OneGame, action: int) -> str:
    if game.phase == HAND_OVER:
        raise IllegalActionError("nobody is to act, so actions have no meaning")
    (code,) = encoding.codes_of(game, FIRST, np.array([action := as_action(action)]))
    if code == NONE:
        raise illegal_action(encoding, game, action)
    return ACTION_TEXT[game.phase][int(code)]


def action_from_text(encoding: Encoding, game: OneGame, text: str) -> int:
    return int(encoding.actions_of(game, FIRST, np.array([legal_code(game, text)]))[0])


def from_texts(encoding: Encoding, games: Games, texts: Sequence[str]) -> Array:
    """One for each game."""
    if isinstance(texts, str) or len(texts) != len(games):
        raise IllegalActionError(f"give a list of {len(games)} actions, not {texts!r:.60}")
    return np.array([action_from_text(encoding, games[row], t) for row, t in enumerate(texts)])


def illegal_action(
    encoding: Encoding, game: OneGame, action: int, where: str = ""
) -> IllegalActionError:
    if not 0 <= action < encoding.actions:
        return IllegalActionError(f"{where}actions run from 0 to {encoding.actions - 1}")
    (code,) = encoding.codes_of(game, FIRST, np.array([action]))
    reason = "it stands for no card here" if code == NONE else why_illegal(game, int(code))
    return IllegalActionError(
        f"{where}action {action} ({encoding.action_labels[action]}): {reason}"
    )


def check_legal(
    encoding: Encoding, games: Games, rows: Array, actions: Array, codes: Array
) -> None:
    """`actions` and their `codes` follow `rows`."""
    if (index := games.first_illegal(rows, codes)) != NONE:
        where = f"game {rows[index]}: " if len(games) > 1 else ""
        raise illegal_action(encoding, games[rows[index]], actions[index], where)
