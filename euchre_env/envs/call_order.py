"""The order of calls to which PettingZoo's `OrderEnforcingWrapper` holds its own environments.

Ours checks it by itself, since every call and attribute would otherwise pass through that wrapper.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from .._util.errors import IllegalActionError


class OutOfOrderError(IllegalActionError, AssertionError):
    """PettingZoo raises an `AssertionError`, so a caller may catch either."""


def before_reset(call: str) -> OutOfOrderError:
    return OutOfOrderError(f"reset() needs to be called before {call}.")


class SetByReset:
    """Stands in for an attribute until `reset` gives the instance its own."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: object, owner: type) -> Any:
        if env is None:
            return self
        raise AttributeError(f"{self._name} cannot be accessed before reset")


class _TakingTurns(Protocol):
    agents: list[str]
    agent_selection: str
    has_moved_on: bool


@dataclass
class AgentsInTurn:
    """What `agent_iter` gives. Without its check, a loop that forgets to step would never end."""

    env: _TakingTurns
    max_iter: int

    def __iter__(self) -> Iterator[str]:
        env, left = self.env, self.max_iter
        while env.agents and left > 0:
            if not env.has_moved_on:
                raise OutOfOrderError("need to call step() or reset() in a loop over `agent_iter`")
            env.has_moved_on, left = False, left - 1
            yield env.agent_selection
