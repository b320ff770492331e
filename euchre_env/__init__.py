"""Euchre for reinforcement learning."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import registration as _registration

if TYPE_CHECKING:
    from .agents import Agent, load_agent
    from .arena.matches import Sequential, evaluate
    from .envs.batch import Batch
    from .envs.spaces import describe
    from .errors import AgentError, EuchreError, IllegalActionError, ImpossiblePositionError
    from .game import Game
    from .rules import Rules
    from .view import View

__all__ = [
    "Agent",
    "AgentError",
    "Batch",
    "EuchreError",
    "Game",
    "IllegalActionError",
    "ImpossiblePositionError",
    "Rules",
    "Sequential",
    "View",
    "describe",
    "evaluate",
    "load_agent",
]

_registration.register_environments()

# Imported on first use, so that `euchre --help` does not wait for numba.
_HOMES = {
    "Agent": "agents",
    "Batch": "envs.batch",
    "Game": "game",
    "Rules": "rules",
    "Sequential": "arena.matches",
    "View": "view",
    "evaluate": "arena.matches",
    "describe": "envs.spaces",
    "load_agent": "agents",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(
        import_module(f".{_HOMES.get(name, 'errors')}", __name__), name
    )
    return value


def __dir__() -> list[str]:
    return __all__
