"""Clone a player from game records, and export the clone as an opponent.

Records to try it on: euchre eval champion rules --games 500 --record runs/records
"""

import argparse
from pathlib import Path

import torch
from rich.progress import track
from torch import nn

from euchre_env import evaluate
from euchre_env.records import to_arrays
from euchre_training import export_policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="a folder of records")
parser.add_argument("--player", help="whose moves to copy; by default everyone's")
parser.add_argument("--epochs", type=int, default=20)
parser.add_argument("--out", default="runs/clone.onnx")
args = parser.parse_args()
if Path(args.out).exists():  # told now, and not after the training
    parser.error(f"{args.out} already exists; choose another with --out")
torch.set_num_threads(1)
torch.manual_seed(0)

files = sorted(p for p in args.folder.glob("*") if p.suffix in (".egn", ".egnb", ".emn", ".ptn"))
arrays = to_arrays(track(files, "reading"), player=args.player)
data = {name: torch.from_numpy(array) for name, array in arrays.items()}
held_out = data["record"] % 20 == 19
training_rows = torch.where(~held_out)[0]
if not len(training_rows):
    parser.error(f"{args.folder} has no record with moves by {args.player or 'anyone'}")

network = nn.Sequential(
    nn.Linear(data["observation"].shape[1], 256),
    nn.ReLU(),
    nn.Linear(256, 256),
    nn.ReLU(),
    nn.Linear(256, data["action_mask"].shape[1]),
)
optimizer = torch.optim.AdamW(network.parameters(), 2e-3, weight_decay=0.3)
schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, args.epochs)


def logits(rows):
    return network(data["observation"][rows]).masked_fill(data["action_mask"][rows] == 0, -1e9)


for _ in track(range(args.epochs), "training"):
    for rows in training_rows[torch.randperm(len(training_rows))].split(256):
        optimizer.zero_grad()
        nn.functional.cross_entropy(logits(rows), data["action"][rows]).backward()
        optimizer.step()
    schedule.step()

if held_out.any():
    agreement = (logits(held_out).argmax(1) == data["action"][held_out]).float().mean()
    print(f"It makes the player's choice in {agreement:.1%} of held-out decisions")
export_policy(network, args.out)
for opponent in "random", "rules":
    print(f"Against {opponent}: {evaluate(args.out, opponent, deals=5000)}")
