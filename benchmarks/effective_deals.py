"""How many independent deals 500 believed ones are worth, by how much their means vary.

Counting weights or different deals would flatter a sampler whose deals share their hands. So each
position is sampled many times. The share of deals that give a card to a seat is p on average, and
for n independent deals it would vary by p (1 - p) / n. The variances are summed over cards and seats.
"""

import argparse

import numpy as np

from euchre_env import Game, load_agent
from euchre_env._util.progress import progress_bar
from euchre_env.game.position import state_of
from euchre_env.play.model import shipped
from euchre_env.search.beliefs import believed_deals
from euchre_env.search.opponents import reading_for
from euchre_env.search.rollouts import model_guide

DEALS = 500


def sampler(view):
    reading, state = reading_for(model_guide(shipped()), view), state_of(view)
    return lambda seed: (
        believed_deals(reading, state, DEALS, np.random.default_rng(seed)).games.dealt
    )


def effective_deals(draw, repeats):
    """`draw(seed)` gives `[deal, seat]`, as sets of cards."""
    shares = np.array(
        [(draw(seed)[..., None] >> np.arange(33) & 1).mean(0) for seed in range(repeats)]
    )
    mean = shares.mean(0)
    return (mean * (1 - mean)).sum() / max(shares.var(0, ddof=1).sum(), 1e-12)


def some_view(table, rules, seed):
    """A real choice in a game's third hand."""
    game, agent, views = Game(rules, seed=seed), load_agent(table), []
    while len(game.finished_hands) < 3 and not game.is_over:
        if len(game.finished_hands) == 2 and len(game.legal_actions()) > 1:
            views.append(game.view())
        game.apply(agent.act(game.view()))
    return views[seed % len(views)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["champion-2", "strangers-test", "random"])
    parser.add_argument("--positions", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=12)
    parser.add_argument("--rules", default="standard")
    args = parser.parse_args()
    for table in args.tables:
        sizes = []
        with progress_bar("sampling", args.positions) as show:
            for seed in range(args.positions):
                view = some_view(table, args.rules, seed)
                sizes.append(effective_deals(sampler(view), args.repeats))
                show(seed, table)
        lowest, median = np.sort(sizes)[:3].round().tolist(), np.median(sizes)
        print(
            f"{table}: median {median:.0f}, lowest {lowest}, {np.mean(np.less(sizes, 250)):.0%} under 250"
        )
