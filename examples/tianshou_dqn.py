"""Tianshou's DQN with action masks, against `rules`."""

import argparse
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from gymnasium.wrappers import TransformObservation
from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

from euchre_env import evaluate
from euchre_training import export_policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seconds", type=float, default=200)
parser.add_argument("--steps", type=float, default=float("inf"), help="stop after these, if sooner")
parser.add_argument("--out", default="runs/tianshou.onnx")
args = parser.parse_args()
if Path(args.out).exists():  # told now, and not after the training
    parser.error(f"{args.out} already exists; choose another with --out")
NUM_ENVS = 64
torch.set_num_threads(1)
torch.manual_seed(0)
np.random.seed(0)  # Tianshou explores with NumPy's global stream


def make_env():
    env = gym.make("euchre_env/EuchreHand-v0", skip_forced=True, disable_env_checker=True)
    features, mask = env.observation_space["observation"], env.observation_space["action_mask"]
    # Tianshou finds the mask under these two keys.
    return TransformObservation(
        env,
        lambda obs: {"obs": obs["observation"], "mask": obs["action_mask"]},
        gym.spaces.Dict(obs=features, mask=mask),
    )


env, envs = make_env(), DummyVectorEnv([make_env] * NUM_ENVS)
envs.seed(0)
net = Net(
    state_shape=env.observation_space["obs"].shape,
    action_shape=int(env.action_space.n),
    hidden_sizes=[128, 128],
)
policy = DiscreteQLearningPolicy(model=net, action_space=env.action_space, eps_training=0.1)
dqn = DQN(
    policy=policy,
    optim=AdamOptimizerFactory(lr=3e-4),
    gamma=1.0,
    n_step_return_horizon=2,
    target_update_freq=200,
)
buffer = VectorReplayBuffer(200_000, NUM_ENVS)
collector = Collector(dqn, envs, buffer, exploration_noise=True)
collector.reset()

deadline = time.monotonic() + args.seconds
with policy_within_training_step(policy):
    while time.monotonic() < deadline and collector.collect_step < args.steps:
        for _ in range(100):
            collector.collect(n_step=2 * NUM_ENVS)
            dqn.update(buffer, 512)
        print(f"{collector.collect_step:,} steps", flush=True)

export_policy(policy, args.out, env=envs)
for opponent in "random", "rules":
    print(f"Against {opponent}: {evaluate(args.out, opponent, deals=5000)}")
