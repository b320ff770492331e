"""Self-play training with any method, and export of any torch policy. Needs the `train` extra."""

from .export.onnx_files import export_policy
from .methods.base import Method, Setup
from .rollouts.hands import Decisions, Events, Hands, play_games
from .run.train import train
from .run.validation import SavedRun, load_run

__all__ = [
    "Decisions",
    "Events",
    "Hands",
    "Method",
    "SavedRun",
    "Setup",
    "export_policy",
    "load_run",
    "play_games",
    "train",
]
