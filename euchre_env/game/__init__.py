"""The game in text, for people."""

from .game import Game, Hand, View
from .rules import Rules

__all__ = ["Game", "Hand", "Rules", "View"]
