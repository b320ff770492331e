"""The game in text, for people."""

from .game import Game, View
from .position import Hand
from .rules import Rules

__all__ = ["Game", "Hand", "Rules", "View"]
