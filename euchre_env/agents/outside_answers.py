"""Reading an outside program's answers, and holding them to the bot protocol."""

import contextlib
import functools
import json
from typing import Any, NamedTuple

import numpy as np

from .._util.arrays import Array
from .._util.errors import AgentError, EuchreError, RefusalError
from ..core.cards import CODES
from ..core.one_game import OneGame
from ..game.refusals import legal_code

_SUM_TOLERANCE = 0.05  # leaves room for probabilities that are rounded to two decimals


class Answer(NamedTuple):
    action: str
    probabilities: Any = None  # unchecked, since they matter only if they were asked for
    id: Any = None


@functools.lru_cache(256)  # most bots give the same few lines over and over
def read_answer(name: str, line: bytes, forgives: bool) -> Answer:
    """If it `forgives`, a line without an action is an answer with an empty one."""
    fields = None
    with contextlib.suppress(ValueError, RecursionError):
        fields = json.loads(line)
    match fields:
        case {"action": str(action), **rest}:
            return Answer(action, rest.get("probabilities"), rest.get("id"))
        case _ if forgives:
            return Answer("", id=fields.get("id") if isinstance(fields, dict) else None)
        case {"error": str(reason)}:
            raise RefusalError(f"{name} refused a request: {reason!r:.200}")
    said = line.decode(errors="replace").strip()
    raise AgentError(f'{name} answered {said!r:.120}, not {{"action": "..."}}')


def logits_given(name: str, game: OneGame, probabilities: Any) -> Array | None:
    """By code, or None if the bot gave no probabilities."""
    if probabilities is None or probabilities is True:  # a bot may send our own request back
        return None
    try:
        chances = _chances_by_code(game, probabilities)
    except EuchreError as error:
        raise AgentError(f"{name} gave bad probabilities: {error}") from None
    with np.errstate(divide="ignore"):
        return np.log(chances)


def _chances_by_code(game: OneGame, probabilities: Any) -> Array:
    if not isinstance(probabilities, dict):
        raise AgentError(f"they must map legal actions to numbers, not be {probabilities!r:.60}")
    chances = np.zeros(CODES)
    for action, chance in probabilities.items():
        if type(chance) not in (int, float) or not 0 <= chance <= 1:
            raise AgentError(f"{action!r:.40} has {chance!r:.40}, not a number from 0 to 1")
        chances[legal_code(game, action)] += chance
    if abs(chances.sum() - 1) > _SUM_TOLERANCE:
        raise AgentError(f"their sum is {chances.sum():g}, not 1")
    return chances
