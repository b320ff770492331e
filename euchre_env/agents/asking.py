"""Asking an agent for moves, and holding its answers to the rules."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._util.arrays import Array
from .._util.errors import AgentError, EuchreError
from ..core.cards import CODES, NONE
from ..game.notation import ACTION_TEXT, CODE_OF
from ..game.refusals import legal_code
from .seats import Seats

if TYPE_CHECKING:
    from .base import BatchAgent


def softmax(logits: Array) -> Array:
    weights: Array = np.exp(logits - logits.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    return weights


def ask(agent: "BatchAgent", seats: Seats) -> Array:
    """A legal code for each seat, all of which have a real choice."""
    codes = np.asarray(agent.choose(seats))
    if codes.shape != (len(seats),) or codes.dtype.kind not in "iu":
        raise AgentError(f"{agent.name} must choose {len(seats)} integer codes, not {codes!r:.60}")
    codes = np.ascontiguousarray(codes, np.int64)
    is_illegal = seats.records.are_illegal(seats.records.rows, codes)
    if not is_illegal.any():
        return codes
    if seats.tally is None:
        raise AgentError(f"{agent.name} chose an illegal action; seats.codes_of converts actions")
    seats.tally.add(illegal=int(is_illegal.sum()))
    return np.where(is_illegal, seats.records.random_codes(), codes)


def ask_once(agent: "BatchAgent", seats: Seats) -> Array:
    """For callers who may ask at a forced move, or twice: neither must advance a memory."""
    records = seats.records
    is_new = records.have_choices(records.rows)
    if is_new.all() and not agent.traits.remembers:
        return ask(agent, seats)
    codes = records.copy().random_codes()  # which is the only one, where the move is forced
    if agent.traits.remembers:
        keys = records.view_keys(records.rows)
        for row, answer in enumerate(seats.recall((agent, "last answer"))):
            if answer and answer[0] == keys[row]:
                codes[row], is_new[row] = answer[1], False
    if len(rows := np.flatnonzero(is_new)):
        codes[rows] = ask(agent, asked := seats.take(rows))
        if agent.traits.remembers:
            asked.keep((agent, "last answer"), zip(keys[rows], codes[rows], strict=True))
    return codes


def logits_of(agent: "BatchAgent", seats: Seats) -> Array | None:
    logits = agent.logits(seats)
    if logits is not None and np.shape(logits) != (len(seats), CODES):
        raise AgentError(
            f"{agent.name} must give logits by code, {(len(seats), CODES)}, not {np.shape(logits)}"
        )
    return logits


def certain_logits(codes: Array) -> Array:
    """Those of an agent that is sure of these choices."""
    return np.where(np.arange(CODES) == codes[:, None], 0.0, -np.inf)


def codes_of_answers(name: str, seats: Seats, answers: Sequence[Any]) -> Array:
    """From answers in text. With a tally, an illegal one becomes NONE, for `ask` to replace."""
    records, codes = seats.records, np.full(len(seats), NONE)
    for row, (phase, answer) in enumerate(zip(records.phase.tolist(), answers, strict=True)):
        if (
            type(answer) is str
            and answer in CODE_OF
            and ACTION_TEXT[phase][CODE_OF[answer]] == answer
        ):
            codes[row] = CODE_OF[answer]
    # Those in the usual notation are checked all at once, and only the others are parsed.
    for row in np.flatnonzero(records.are_illegal(records.rows, codes)).tolist():
        try:
            codes[row] = legal_code(records[row], answer := answers[row])
        except EuchreError as error:
            if seats.tally is not None:
                codes[row] = NONE
                continue
            way_out = "" if isinstance(answer, str) else "; view.action_to_text converts an integer"
            raise AgentError(f"{name} answered {answer!r:.60}: {error}{way_out}") from None
    return codes
