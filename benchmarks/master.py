"""An agent against par at several tables, over whole games."""

import argparse

import numpy as np

from euchre_env import load_agent, par
from euchre_env.players.pair import DelegatingAgent

CHANGE_AT = 7  # points scored in all, which is about half of a game's


class Changing(DelegatingAgent):
    """Plays as one stranger, and from the middle of the game as another."""

    def __init__(self, first, then):
        super().__init__([load_agent(first), load_agent(then)], owned=[])
        self.name = f"{first}, then {then}"

    def _whose(self, seats):
        return np.where(seats.records.score.sum(1) >= CHANGE_AT, 1, 0)


def changing_table():
    """From timid to bold, from beginner to expert, and back."""
    pairs = [("stranger-35", "stranger-36"), ("stranger-33", "stranger-44")]
    return [Changing(*pair[::step]) for pair in pairs for step in (1, -1)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["strangers-test", "champion-2", "changing"])
    parser.add_argument("--agent", default="master")
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    for name in args.tables:
        table = changing_table() if name == "changing" else name
        options = {"games": args.games, "seed": args.seed, "workers": args.workers}
        result = par(args.agent, table, table, worst=0, progress=True, **options)
        print(f"Among {name}, {result.headline}")
        print(f"  hand 1: {result.over_hands(0, 1)}; 1 to 3: {result.over_hands(0, 3)}", end="")
        print(f"; from hand 4: {result.over_hands(3)}")
        print("  " + "; ".join(f"{k}: {v}" for k, v in result.by_stage.items()), flush=True)
