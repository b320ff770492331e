"""Self-play training, and export of any torch policy. Needs the `train` extra."""

from .export import export_policy
from .run import train

__all__ = ["export_policy", "train"]
