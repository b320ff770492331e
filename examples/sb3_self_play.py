"""MaskablePPO in self-play: it learns from one seat, and the same network plays the other three."""

import argparse
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO

from euchre_env import Policy, evaluate
from euchre_env.sb3 import EuchreVecEnv
from euchre_training import export_policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=400_000)
parser.add_argument("--out", default="runs/sb3-self-play.onnx")
args = parser.parse_args()
if Path(args.out).exists():  # told now, and not after the training
    parser.error(f"{args.out} already exists; choose another with --out")
torch.set_num_threads(1)

env = EuchreVecEnv(512, episode="hand", skip_forced=True)
model = MaskablePPO(
    "MlpPolicy",
    env,
    n_steps=16,
    batch_size=1024,
    n_epochs=2,
    gamma=1.0,
    gae_lambda=0.8,
    ent_coef=0.02,
    learning_rate=2e-3,
    policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
    seed=0,
    verbose=1,
)
# These are the learner's own layers, not copies, so the other seats improve with every update.
actor = torch.nn.Sequential(model.policy.mlp_extractor.policy_net, model.policy.action_net)
for method in "set_partner", "set_opponents":
    env.env_method(method, Policy(actor, temperature=1))
model.learn(args.steps, log_interval=10)

export_policy(model, args.out)
for opponent in "random", "rules":
    print(f"Against {opponent}: {evaluate(args.out, opponent, deals=5000)}")
