"""Players. `load_agent` builds any of them from its name."""

from .base import Agent, AgentLike, Player
from .loading import as_agent, load_agent

__all__ = ["Agent", "AgentLike", "Player", "as_agent", "load_agent"]
