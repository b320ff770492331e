"""MAPPO with TorchRL on the compiled batch: one actor for all four seats, and a critic that sees all."""

import argparse
import time
from pathlib import Path

import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import ExplorationType, set_exploration_type
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value.functional import generalized_advantage_estimate

from euchre_env import evaluate
from euchre_env.torchrl import EuchreEnv
from euchre_training import export_policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seconds", type=float, default=200)
parser.add_argument("--steps", type=float, default=float("inf"), help="stop after these, if sooner")
parser.add_argument("--out", default="runs/torchrl.onnx")
args = parser.parse_args()
if Path(args.out).exists():  # told now, and not after the training
    parser.error(f"{args.out} already exists; choose another with --out")
GAMES, STEPS, MINIBATCH = 1024, 16, 1024
LEARNING_RATE, LAMBDA, ENTROPY = 2e-3, 0.9, 0.08
torch.set_num_threads(1)
torch.manual_seed(0)

env = EuchreEnv(GAMES, episode="hand", skip_forced=True)
env.set_seed(0)
features, all_features = (env.observation_spec[key].shape[-1] for key in ("observation", "state"))
net = MLP(features, env.action_spec.n, num_cells=[128, 128], activation_class=torch.nn.ReLU)
actor = ProbabilisticActor(
    TensorDictModule(net, ["observation"], ["logits"]),
    in_keys={"logits": "logits", "mask": "action_mask"},
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
value_net = MLP(all_features, 1, num_cells=[64], activation_class=torch.nn.ReLU)
critic = ValueOperator(value_net, in_keys=["state"])
ppo = ClipPPOLoss(actor, critic, entropy_coeff=ENTROPY, functional=False)
optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], fused=True)


@torch.no_grad()
def collect(start):
    """The critic and the returns are North-South's, so East and West take the advantage negated."""
    with set_exploration_type(ExplorationType.RANDOM):
        steps = env.rollout(
            STEPS, actor, auto_reset=False, tensordict=start, break_when_any_done=False
        )
    after = steps["next"]
    values = value_net(steps["state"])
    next_values = torch.cat([values[:, 1:], value_net(after["state"][:, -1:])], 1)
    advantage, target = generalized_advantage_estimate(
        1.0, LAMBDA, values, next_values, after["agents", "reward"][:, :, 0], after["done"]
    )
    signs = 1 - 2 * (steps["to_act"][..., None] % 2)
    batch = steps.exclude("next", "logits").update(
        {"advantage": signs * advantage, "value_target": target}
    )
    return batch.reshape(-1), env.reset(
        after[:, -1].exclude(("agents", "reward")).set("_reset", after["done"][:, -1])
    )


started, frames, position = time.monotonic(), 0, env.reset()
while (remaining := 1 - max((time.monotonic() - started) / args.seconds, frames / args.steps)) > 0:
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * remaining
    ppo.entropy_coeff.fill_(ENTROPY * remaining)
    batch, position = collect(position)
    for rows in torch.randperm(len(batch)).split(MINIBATCH):
        losses = ppo(batch[rows])
        optimizer.zero_grad()
        (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
        optimizer.step()
    if (frames := frames + len(batch)) % (20 * len(batch)) == 0:
        print(
            f"{frames:,} steps, {frames / (time.monotonic() - started):,.0f} a second", flush=True
        )

export_policy(actor, args.out, env=env)
for opponent in "random", "rules":
    print(f"Against {opponent}: {evaluate(args.out, opponent, deals=5000)}")
