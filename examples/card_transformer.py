"""A transformer over cards, trained by our trainer. `network = "py:FILE:CardTransformer"` works too."""

import argparse

import torch
from torch import nn

from euchre_env import evaluate
from euchre_training import train

# From the table of encoding 1 in docs/reference/layouts.md: where each block of 24 cards starts.
CARD_BLOCKS = [5, 29, 120, 144, 168, 192, 216, 240, 264, 288, 350, 378, 402]
CARDS, HELD, WIDTH = 24, 6, 48


class CardTransformer(nn.Module):
    """A token for each card in my hand, and one for the table. Each scores its own actions."""

    encodings = (1,)

    def __init__(self, inputs, actions):
        super().__init__()
        self.register_buffer("columns", torch.tensor(CARD_BLOCKS) + torch.arange(CARDS)[:, None])
        self.identity = nn.Embedding(CARDS, WIDTH)
        self.read_card, self.read_table = (
            nn.Linear(len(CARD_BLOCKS), WIDTH),
            nn.Linear(inputs, WIDTH),
        )
        self.encoder = nn.TransformerEncoderLayer(
            WIDTH, 2, 2 * WIDTH, 0, batch_first=True, norm_first=True
        )
        self.score_card, self.score_bids = nn.Linear(WIDTH, 1), nn.Linear(WIDTH, actions - CARDS)

    def forward(self, observation):
        facts = observation[:, self.columns]
        # [batch, slot, card]: the first card that I hold goes in the first slot, and so on.
        held = facts[:, None, :, 0]
        slots = held * (held.cumsum(2) == torch.arange(1, HELD + 1, device=held.device)[:, None])
        cards = self.read_card(slots @ facts) + slots @ self.identity.weight
        table = self.read_table(observation)[:, None]
        tokens = self.encoder(torch.cat([table, cards + table], 1))
        by_card = (self.score_card(tokens[:, 1:]) * slots).sum(1)
        return torch.cat([by_card, self.score_bids(tokens[:, 0])], 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=180)
    parser.add_argument("--updates", type=int, default=0, help="stop after these, if sooner")
    parser.add_argument("--out", default="runs/transformer")
    args = parser.parse_args()
    settings = [f"seconds={args.seconds}", f"updates={args.updates}"]
    settings += [
        "learning_rate=0.005",
        "hands_per_update=256",
        "hands=0",
        "eval_every=0",
        "encoding=1",
    ]
    policy = train("ppo", args.out, overrides=settings, network=CardTransformer)
    for opponent in "random", "rules":
        print(f"Against {opponent}: {evaluate(policy, opponent, deals=5000)}")
