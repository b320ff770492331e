"""PPO in one file, in CleanRL's manner, on `gymnasium.make_vec`."""

import argparse
import itertools
import time
from pathlib import Path

import gymnasium as gym
import torch
from torch import nn
from torch.distributions import Categorical

from euchre_env import evaluate
from euchre_training import export_policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seconds", type=float, default=200)
parser.add_argument("--steps", type=float, default=float("inf"), help="stop after these, if sooner")
parser.add_argument("--out", default="runs/cleanrl.onnx")
args = parser.parse_args()
if Path(args.out).exists():  # told now, and not after the training
    parser.error(f"{args.out} already exists; choose another with --out")
NUM_ENVS, STEPS, MINIBATCH = 1024, 12, 1024
LEARNING_RATE, LAMBDA, CLIP, ENTROPY = 2e-3, 0.8, 0.2, 0.04
torch.set_num_threads(1)
torch.manual_seed(0)

envs = gym.make_vec(
    "euchre_env/EuchreHand-v0", NUM_ENVS, autoreset_mode="SameStep", skip_forced=True
)
(features,) = envs.single_observation_space["observation"].shape


def network(outputs):
    hidden = nn.Linear(features, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()
    return nn.Sequential(*hidden, nn.Linear(128, outputs))


def policy(observation, mask):
    return Categorical(logits=actor(observation).masked_fill(~mask, -1e9), validate_args=False)


def tensors(obs):
    return torch.from_numpy(obs["observation"]), torch.from_numpy(obs["action_mask"]).bool()


actor, critic = network(int(envs.single_action_space.n)), network(1)
optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], eps=1e-5)
observation, mask = tensors(envs.reset(seed=0)[0])
started = time.monotonic()

for update in itertools.count(1):
    frames = (update - 1) * STEPS * NUM_ENVS
    remaining = 1 - max((time.monotonic() - started) / args.seconds, frames / args.steps)
    if remaining <= 0:
        break
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * remaining

    steps = []
    with torch.no_grad():
        for _ in range(STEPS):
            choices = policy(observation, mask)
            action = choices.sample()
            obs, reward, terminated, truncated, _ = envs.step(action.numpy())
            outcome = torch.tensor(reward).float(), torch.tensor(terminated | truncated)
            steps.append((observation, mask, action, choices.log_prob(action), *outcome))
            observation, mask = tensors(obs)
        observations, masks, actions, log_probs, rewards, dones = map(
            torch.stack, zip(*steps, strict=True)
        )
        values = critic(torch.cat([observations, observation[None]]))[..., 0]
        advantages = torch.zeros_like(values)
        for step in reversed(range(STEPS)):
            ahead = values[step + 1] + LAMBDA * advantages[step + 1]
            advantages[step] = rewards[step] + ~dones[step] * ahead - values[step]

    columns = observations, masks, actions, log_probs, advantages[:-1], (advantages + values)[:-1]
    for rows in torch.randperm(STEPS * NUM_ENVS).split(MINIBATCH):
        seen, legal, taken, old, advantage, target = (c.flatten(0, 1)[rows] for c in columns)
        choices = policy(seen, legal)
        ratio = (choices.log_prob(taken) - old).exp()
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
        value_loss = (critic(seen)[:, 0] - target).square()
        loss = 0.5 * value_loss - gain - ENTROPY * remaining * choices.entropy()
        optimizer.zero_grad()
        loss.mean().backward()
        optimizer.step()
    if update % 50 == 0:
        print(f"update {update}: {rewards.sum() / dones.sum():+.2f} points a hand", flush=True)

export_policy(actor, args.out, env=envs)
for opponent in "random", "rules":
    print(f"Against {opponent}: {evaluate(args.out, opponent, deals=5000)}")
