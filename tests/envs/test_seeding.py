"""Other seeds deal other games, and a list of seeds deals what single environments do."""

import gymnasium
import pytest

from euchre_env import Batch, ConfigError, Game
from euchre_env.sb3 import EuchreVecEnv

SIZE = 64


def in_a_batch(seed):
    (batch := Batch(SIZE)).reset(seed=seed)
    return [batch.view(row) for row in range(SIZE)]


def in_a_vector(seed):
    (envs := gymnasium.make_vec("euchre_env/Euchre-v0", SIZE)).reset(seed=seed)
    return list(envs.call("view"))


def in_stable_baselines(seed):
    (envs := EuchreVecEnv(SIZE)).seed(seed)
    envs.reset()
    return envs.env_method("view")


@pytest.mark.parametrize("views", [in_a_batch, in_a_vector, in_stable_baselines])
def test_no_two_seeds_share_a_game(views):
    assert views(0) == views(0)
    dealt = [view for seed in (0, 1, 2, None, None) for view in views(seed)]
    assert len(set(dealt)) == len(dealt)


def test_a_list_of_seeds_deals_each_game_as_a_single_one():
    seeds, single = list(range(100, 100 + SIZE)), gymnasium.make("euchre_env/Euchre-v0").unwrapped
    assert in_a_batch(seeds) == [Game(seed=seed).view() for seed in seeds]
    assert in_a_vector(seeds) == [single.reset(seed=seed) and single.view() for seed in seeds]
    with pytest.raises(ConfigError, match="one seed or 64, not 2"):
        in_a_batch([1, 2])
