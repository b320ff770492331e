"""The other end of the bot protocol: answer its requests with one of our agents."""

import json
from contextlib import closing
from typing import IO, Any

import numpy as np

from .._util.errors import AgentError, EuchreError
from .._util.python_names import users_traceback
from .._util.seeds import SEEDS
from ..game import View
from .base import BatchAgent
from .outside_process import MOST_LINE_BYTES
from .own_table import OwnTable


def _move(agent: BatchAgent, request: Any, seed: int) -> dict[str, Any]:
    """A request does not say which table asks, so a memory is built again from the hand so far."""
    view, wants_probabilities = View.from_dict(request), request.get("probabilities", False)
    if not isinstance(wants_probabilities, bool):
        raise AgentError(f'"probabilities" must be true or false, not {wants_probabilities!r:.60}')
    with closing(OwnTable(agent, seed)) as table:
        table.recall_game(view)
        if not wants_probabilities:
            return {"action": table.act(view)}
        chances = table.probabilities(view)
        # An agent without probabilities has just chosen, and might choose otherwise if asked again.
        possible = [action for action, chance in chances.items() if chance]
        action = possible[0] if len(possible) == 1 else table.act(view)
        return {"action": action, "probabilities": chances}


def _answer(agent: BatchAgent, line: bytes, seed: int) -> dict[str, Any]:
    try:
        request = json.loads(line)
    except (ValueError, RecursionError) as error:
        return {"error": f"the request is not JSON: {error}"}
    echo = {"id": request["id"]} if isinstance(request, dict) and "id" in request else {}
    try:
        return echo | _move(agent, request, seed)
    except (ValueError, RecursionError) as error:  # every EuchreError is a ValueError
        if users_traceback(error) and not isinstance(error, EuchreError):
            raise  # a bug in the agent, and no fault of the request
        return echo | {"error": str(error)}


def answer_requests(
    agent: BatchAgent, requests: IO[bytes], answers: IO[str], seed: int = 0
) -> None:
    """A bad request is answered with `error`, and play goes on."""
    if agent.traits.is_pool:
        raise AgentError(
            f"{agent.name} is a pool, and a request does not say which game it belongs to; "
            "name one of its members"
        )
    random = np.random.default_rng(seed)
    while line := requests.readline(MOST_LINE_BYTES + 1):
        if len(line) > MOST_LINE_BYTES:
            raise AgentError(f"a request is over the limit of {MOST_LINE_BYTES} bytes")
        if line.strip():
            answer = _answer(agent, line, int(random.integers(SEEDS)))
            print(json.dumps(answer), file=answers, flush=True)
