"""The PettingZoo environments; see docs/environment.md."""

from .envs.aec import EuchreAEC
from .envs.parallel import EuchreParallel

env = raw_env = EuchreAEC
parallel_env = EuchreParallel

__all__ = ["env", "parallel_env", "raw_env"]
