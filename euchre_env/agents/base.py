"""What an agent is. It is asked at each real choice, and is shown how each hand ended."""

import functools
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple, Protocol, Self

from pydantic import SkipValidation

from .._util.arguments import converted
from .._util.arrays import Array
from .._util.errors import AgentError
from .._util.seeds import as_seed
from ..game import View
from .model import Model
from .own_table import OwnTable
from .seats import Seats

MOST_SAMPLED_DEALS = 20_000


class Traits(NamedTuple):
    """What an agent declares about itself. The defaults are safe for any."""

    remembers: bool = True  # if not, it keeps nothing between calls, and is not shown endings
    repeats: bool = False  # the same events always bring the same move
    thread_safe: bool = False  # threads may call it at the same time
    fast: bool = False  # a search can afford to play hands out with it
    deals_at_once: int = 64  # in a match: fewer for a slow agent, so that progress shows
    models: tuple[Model, ...] = ()  # the model files that it plays with
    is_pool: bool = False  # it plays as a member that `seats.side_keys` draws for each episode
    only_endings: bool = False  # are what it remembers, so past choices need not be asked again
    side_by_side: bool = False  # many answers take no longer than one, so tables wait to be asked


FAST = Traits(remembers=False, repeats=True, thread_safe=True, fast=True, deals_at_once=1024)


class Agent:
    """An agent in text: define `act`. Each seat at each table plays a copy of its own."""

    name = "agent"
    traits = Traits()

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    def __new__(cls, *_: Any, **__: Any) -> Self:
        if cls.act is Agent.act:
            raise TypeError(f"{cls.__name__} must define act(view)")
        return super().__new__(cls)

    def __init__(self, seed: int | None = None) -> None:
        self._seed = None if seed is None else as_seed(seed)

    def act(self, view: View) -> str:
        """One of `view.legal`."""
        raise NotImplementedError

    def probabilities(self, view: View) -> dict[str, float]:
        """Of each legal action. An agent that has none gives 1 to its choice."""
        choice = self.act(view)
        return {action: float(action == choice) for action in view.legal}

    def end_hand(self, view: View) -> None:
        """Be shown a finished hand, from one's own seat."""

    def close(self) -> None:
        """Release anything that it holds, such as an outside process."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<agent {self.name}>"


class BatchAgent(Agent):
    """An agent that answers for many seats at once: define `choose`. Every built-in agent is one.

    All seats share it, so whatever it remembers goes into `seats.keep`, and it draws its random
    numbers from `seats.records`.
    """

    _seed: int | None = None

    def choose(self, seats: Seats) -> Array:
        """An action code for each seat."""
        raise NotImplementedError

    def logits(self, seats: Seats) -> Array | None:
        """`[seat, code]`, with minus infinity for what it never does; None if it only chooses.

        Asking for these changes no memory.
        """
        return None

    def see_endings(self, seats: Seats) -> None:
        """Be shown finished hands."""

    def fresh(self) -> "BatchAgent":
        """For another match or thread: a twin with processes of its own, or else the agent itself."""
        return self

    @functools.cached_property
    def _own_table(self) -> OwnTable:
        """For single views. It is made on first use, so that unseeded copies differ."""
        return OwnTable(self, self._seed)

    def act(self, view: View) -> str:
        return self._own_table.act(view)

    def probabilities(self, view: View) -> dict[str, float]:
        return self._own_table.probabilities(view)

    def end_hand(self, view: View) -> None:
        self._own_table.end_hand(view)

    def close(self) -> None:
        if "_own_table" in vars(self):
            self._own_table.close()


class CanAct(Protocol):
    def act(self, view: View) -> str: ...


_OneAgent = str | PathLike[str] | CanAct | Callable[[], CanAct]
AgentLike = SkipValidation[_OneAgent | Sequence[_OneAgent] | Mapping[Any, float]]  # or a pool


def check_deals(deals: int, name: str = "deals") -> int:
    if not 2 <= (deals := converted(name, int, deals)) <= MOST_SAMPLED_DEALS:
        raise AgentError(f"{name} must be from 2 to {MOST_SAMPLED_DEALS}, not {deals}")
    return deals
