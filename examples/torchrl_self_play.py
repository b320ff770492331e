"""TorchRL's PPO in self-play through `PettingZooWrapper`: one network plays all four seats."""

import argparse
import time

import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.envs import ExplorationType, set_exploration_type
from torchrl.envs.libs.pettingzoo import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss

from euchre_env import euchre_v0, evaluate
from euchre_training import export_policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seconds", type=float, default=220)
parser.add_argument("--out", default="runs/torchrl.onnx")
args = parser.parse_args()
HANDS, MINIBATCH, EPOCHS, LEARNING_RATE = 96, 256, 2, 2e-3
torch.set_num_threads(1)
torch.manual_seed(0)

game = euchre_v0.env(episode="hand", skip_forced=True)
env = PettingZooWrapper(
    game,
    group_map={"player": game.possible_agents},
    use_mask=True,
    return_state=True,
    categorical_actions=True,
    seed=0,
)
(features,) = game.observation_space("player_0")["observation"].shape
net = MLP(features, int(game.action_space("player_0").n), num_cells=[128])
OBSERVATION = ("player", "observation", "observation")
actor = ProbabilisticActor(
    TensorDictModule(net, [OBSERVATION], [("player", "logits")]),
    in_keys={"logits": ("player", "logits"), "mask": ("player", "action_mask")},
    out_keys=[("player", "action")],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(MLP(features, 1, num_cells=[64]), in_keys=[OBSERVATION])
ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.01, functional=False)
ppo.set_keys(action=("player", "action"), sample_log_prob=("player", "action_log_prob"))
optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()])


@torch.no_grad()
def play_hand():
    """The decisions of one hand, each with the points that its seat went on to get."""
    players = (hand := env.rollout(32, actor))["player"]
    points = hand["next", "player", "reward"].sum(0).expand(len(hand), 4, 1)
    acting = players["mask"]
    return TensorDict(player=players[acting], value_target=points[acting], batch_size=[len(hand)])


started, hands = time.monotonic(), 0
while (remaining := 1 - (time.monotonic() - started) / args.seconds) > 0:
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * remaining
    with set_exploration_type(ExplorationType.RANDOM), torch.no_grad():
        batch = critic(torch.cat([play_hand() for _ in range(HANDS)]))
    batch["advantage"] = batch["value_target"] - batch["state_value"]
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(batch)).split(MINIBATCH):
            losses = ppo(batch[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
    if (hands := hands + HANDS) % (10 * HANDS) == 0:
        print(f"{hands:,} hands", flush=True)

export_policy(net, args.out)
for opponent in "random", "rules":
    print(f"Against {opponent}: {evaluate(args.out, opponent, deals=5000)}")
