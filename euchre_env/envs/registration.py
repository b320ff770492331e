"""Put the environments in Gymnasium's and PettingZoo's registries, without importing them."""

import gymnasium
import pettingzoo


def register_environments() -> None:
    # Registered environments forfeit on an illegal action, since checkers sample without the mask.
    for name, episode in ("Euchre-v0", "game"), ("EuchreHand-v0", "hand"):
        name, settings = f"euchre_env/{name}", {"episode": episode, "on_illegal": "forfeit"}
        gymnasium.register(
            name,
            "euchre_env.envs.single:EuchreEnv",
            vector_entry_point="euchre_env.envs.vector:EuchreVectorEnv",
            kwargs=settings,
        )
        pettingzoo.register("aec", name, "euchre_env.euchre_v0:env", kwargs=settings)
        pettingzoo.register("parallel", name, "euchre_env.euchre_v0:parallel_env", kwargs=settings)
