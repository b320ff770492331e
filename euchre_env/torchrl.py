"""The TorchRL environment. Importing this imports that library."""

from .envs.torchrl import EuchreEnv

__all__ = ["EuchreEnv"]
