"""The environments. Reach them through `euchre_v0`, `gymnasium.make` or `Batch`."""

import itertools
import warnings

import gymnasium
import pettingzoo


def register_environments() -> None:
    """Put the environments in Gymnasium's and PettingZoo's registries, without importing them."""
    # Registered environments tolerate illegal actions for a while, since checkers sample without the mask.
    kinds = {"Euchre": "game", "EuchreHand": "hand"}
    for (kind, episode), version in itertools.product(kinds.items(), (0, 1)):
        name, module = f"euchre_env/{kind}-v{version}", f"euchre_env.euchre_v{version}"
        settings = {"episode": episode, "on_illegal": "tolerate"}
        gymnasium.register(
            name,
            "euchre_env.envs.gymnasium:EuchreEnv",
            vector_entry_point="euchre_env.envs.gymnasium:EuchreVectorEnv",
            kwargs=settings | {"encoding": version + 1},
        )
        if hasattr(pettingzoo, "register"):  # from 1.27 on; AgileRL needs an earlier version
            pettingzoo.register("aec", name, f"{module}:env", kwargs=settings)
            pettingzoo.register("parallel", name, f"{module}:parallel_env", kwargs=settings)
    # Version 0 is not out of date: it is the smaller encoding, and stays.
    warnings.filterwarnings("ignore", r".*euchre_env/\w+-v0 is out of date")
