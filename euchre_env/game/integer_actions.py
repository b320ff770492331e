"""An encoding's integer actions: to and from text, and why one is refused."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._util.arrays import Array
from .._util.errors import IllegalActionError
from ..core.bits import members
from ..core.cards import NONE
from ..core.games import Games
from ..core.one_game import OneGame
from ..core.state import HAND_OVER
from ..encoding.base import ENCODINGS, FIRST, Encoding
from .notation import ACTION_TEXT
from .refusals import legal_code, why_illegal
from .rules import Rules, rules_of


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


def legal_in_order(game: OneGame, version: int | None) -> list[str]:
    """The legal actions as text, in the order of the action mask."""
    codes = members(game.legal)
    if len(codes) > 1:
        encoding = ENCODINGS[version] if version else ordering_encoding(rules_of(game))
        (actions,) = encoding.actions_of(game, FIRST, np.array([codes])).tolist()
        codes = [code for _, code in sorted(zip(actions, codes, strict=True))]
    return [ACTION_TEXT[game.phase][code] for code in codes]


@functools.cache
def ordering_encoding(rules: Rules) -> Encoding:
    """The default for these rules. Games in text go on even under rules that none expresses."""
    able = (encoding for encoding in ENCODINGS.values() if not encoding.lacks(rules))
    return next(able, ENCODINGS[max(ENCODINGS)])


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


def check_in_space(encoding: Encoding, actions: Array) -> None:
    """An integer outside the action space is a bug in the caller, so it raises and never forfeits."""
    outside = np.flatnonzero((actions < 0) | (actions >= encoding.actions))
    if len(outside):
        where = f"game {outside[0]}: " if len(actions) > 1 else ""
        raise IllegalActionError(f"{where}actions run from 0 to {encoding.actions - 1}")


def check_legal(
    encoding: Encoding, games: Games, rows: Array, actions: Array, codes: Array
) -> None:
    """`actions` and their `codes` follow `rows`."""
    if (illegal := games.are_illegal(rows, codes)).any():
        index = illegal.argmax()
        where = f"game {rows[index]}: " if len(games) > 1 else ""
        raise illegal_action(encoding, games[rows[index]], actions[index], where)
