"""The PettingZoo environments for every setting, with encoding 2; see docs/environment.md."""

from .envs.aec import EuchreAECv1
from .envs.parallel import EuchreParallelv1

env = raw_env = EuchreAECv1
parallel_env = EuchreParallelv1

__all__ = ["env", "parallel_env", "raw_env"]
