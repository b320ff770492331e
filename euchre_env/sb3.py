"""The Stable-Baselines3 adapter. Importing this imports that library."""

from .envs.sb3 import EuchreVecEnv

__all__ = ["EuchreVecEnv"]
