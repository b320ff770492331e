"""The PettingZoo environments; see docs/environment.md."""

from .envs.pettingzoo import EuchreAEC, EuchreParallel

env = raw_env = EuchreAEC
parallel_env = EuchreParallel

__all__ = ["env", "parallel_env", "raw_env"]
