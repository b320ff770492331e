"""What every agent is: a choice of action for a view, or for each of many."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from .._util.arrays import Array
from .._util.errors import AgentError, EuchreError
from .._util.seeds import as_seed
from ..core.cards import NONE
from ..core.games import Games
from ..game import View
from ..game.refusals import legal_code
from ..game.views import Actions, Views, games_of

MOST_SAMPLED_DEALS = 20_000


class Player(Protocol):
    """Anything with `act(view)` can sit at the table."""

    def act(self, view: View) -> str: ...


AgentLike = str | PathLike[str] | Player


class Agent:
    """Define `act`, or `act_batch` for speed. Use it as a context manager, or call `close`."""

    name = "agent"

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    def __new__(cls, *_: Any, **__: Any) -> Self:
        if cls.act is Agent.act and cls.act_batch is Agent.act_batch:
            raise TypeError(f"{cls.__name__} must define act(view) or act_batch(views)")
        return super().__new__(cls)

    def __init__(self, seed: int | None = None) -> None:
        self._random = np.random.default_rng(as_seed(seed))

    def act(self, view: View) -> str:
        """One of `view.legal`."""
        random = getattr(self, "_random", None) or np.random.default_rng()
        return self.act_batch(Views(games_of([view], random)))[0]

    def act_batch(self, views: Views) -> Sequence[str]:
        """An action for each view. Matches and environments ask through this."""
        return [self.act(view) for view in views]

    def close(self) -> None:
        """Release any outside process."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<agent {self.name}>"


class Guest(Agent):
    """Seats an object that is not an `Agent`."""

    def __init__(self, player: Player) -> None:
        self._player, self.name = player, str(getattr(player, "name", type(player).__name__))

    def act(self, view: View) -> str:
        return self._player.act(view)


class Traits(NamedTuple):
    """What matches may assume of an agent. The defaults are safe for any."""

    is_pure: bool = False  # no choice depends on earlier calls, and threads may share it
    chunk: int = 64  # deals to play at once: fewer for slow agents, so that progress shows
    fingerprint: str | None = None  # equal for agents that play alike


class BuiltInAgent(Agent):
    """Works on the redacted records themselves, and takes its chance from their own streams."""

    traits = Traits(is_pure=True, chunk=1024)

    def _choose(self, views: Games) -> Array:
        raise NotImplementedError

    def act_batch(self, views: Sequence[View]) -> Sequence[str]:
        games = games_of(views, self._random)
        return Actions(games, self._choose(games))


def traits_of(agent: Agent) -> Traits:
    return agent.traits if isinstance(agent, BuiltInAgent) else Traits()


def choices(agent: Agent, views: Games) -> Array:
    """The agent's action code for each redacted game, held to the rules."""
    answers = agent.act_batch(Views(views))
    if len(answers) != len(views):
        raise AgentError(f"{agent.name} gave {len(answers)} actions for {len(views)} views")
    if isinstance(answers, Actions) and views.first_illegal(views.rows, answers.codes) == NONE:
        return answers.codes
    codes = np.empty(len(views), np.int64)
    for row, answer in enumerate(answers):
        try:
            codes[row] = legal_code(views[row], answer)
        except EuchreError as error:
            raise AgentError(f"{agent.name} answered {answer!r:.60}: {error}") from None
    return codes


def take_turns(games: Games, rows: Array, agents: Sequence[Agent], whose: Array) -> None:
    """In each of `rows`, let `agents[whose]` make one move."""
    for index, agent in enumerate(agents):
        mine = rows[whose == index]
        if len(mine):
            games.apply(mine, choices(agent, games.views(mine)))


def check_deals(deals: int) -> int:
    if not 2 <= deals <= MOST_SAMPLED_DEALS:
        raise AgentError(f"deals must be from 2 to {MOST_SAMPLED_DEALS}, not {deals}")
    return deals
