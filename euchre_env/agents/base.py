"""What every agent is: a choice of action for each of a batch of views."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from os import PathLike
from typing import Protocol, Self

import numpy as np

from ..core.bulk import apply_codes, views_of
from ..core.state import Array, States
from ..errors import AgentError, EuchreError
from ..legality import legal_code
from ..notation import ACTION_TEXT
from ..states import as_seed, copy_of
from ..view import View

MOST_SAMPLED_DEALS = 20_000


class Player(Protocol):
    """Anything with `act(view)` can sit at the table."""

    def act(self, view: View) -> str: ...


AgentLike = str | PathLike[str] | Player


class Agent(ABC):
    """An agent as `load_agent` returns it. Use it as a context manager, or call `close`."""

    name = "agent"
    # False where a choice may depend on earlier calls, or runs code that is not thread-safe.
    _is_pure = True
    _chunk = 1024  # deals to play at once: fewer for slow agents, so that progress shows
    _fingerprint: str | None = None  # equal for agents that play alike; None if we cannot tell

    def __init__(self, seed: int | None = None) -> None:
        self._random = np.random.default_rng(as_seed(seed))

    @abstractmethod
    def _choose(self, views: States) -> Array:
        """An action code for each redacted game. Randomness comes from the view's own `luck`."""

    def act(self, view: View) -> str:
        """One of `view.legal`."""
        return ACTION_TEXT[int(self._choose(self._as_batch(view))[0])]

    def _as_batch(self, view: View) -> States:
        if view.to_act != view.seat:
            raise AgentError(f"{view.seat} is not to act, so there is nothing to choose")
        views = copy_of(view._states)
        views["luck"] = self._random.integers(2**62)
        return views

    def close(self) -> None:  # noqa: B027  most agents hold nothing
        """Release any outside process."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<agent {self.name}>"


class ViewByView(Agent):
    """Seats a user's object, and holds it to the rules."""

    _is_pure = False
    _chunk = 64

    def __init__(self, player: Player) -> None:
        super().__init__()
        self._player = player
        self.name = str(getattr(player, "name", type(player).__name__))

    def _choose(self, views: States) -> Array:
        codes = np.empty(len(views), np.int64)
        for row, state in enumerate(views):
            answer = self._player.act(View._of(views[row : row + 1], int(state["to_act"])))
            try:
                codes[row] = legal_code(state, answer)
            except EuchreError as error:
                raise AgentError(f"{self.name} answered {answer!r:.60}: {error}") from None
        return codes


def check_deals(deals: int) -> int:
    if not 2 <= deals <= MOST_SAMPLED_DEALS:
        raise AgentError(f"deals must be from 2 to {MOST_SAMPLED_DEALS}, not {deals}")
    return deals


def take_turns(games: States, rows: Array, agents: Sequence[Agent], whose: Array) -> None:
    """In each of `rows`, let `agents[whose]` make one move."""
    for index, agent in enumerate(agents):
        mine = rows[whose == index]
        if len(mine):
            apply_codes(games, mine, agent._choose(views_of(games, mine)))
