"""How many trumps sampled deals give the maker, against the truth, from the other seats' views."""

import argparse

import numpy as np

from euchre_env import Game, load_agent
from euchre_env._util.intervals import estimate
from euchre_env._util.progress import progress_bar
from euchre_env.core.cards import SUIT_CARDS
from euchre_env.game.position import state_of

SAMPLES = 4

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("players", nargs="*", default=["champion", "rules"])
parser.add_argument("--policy", default="champion")
parser.add_argument("--hands", type=int, default=2000)
args = parser.parse_args()
policy = load_agent(args.policy)


def makers_trumps(game):
    state = state_of(game)
    return int(state.hands[state.maker] & SUIT_CARDS[state.trump, state.trump]).bit_count()


def counts(agent, seed):
    """True, uniform and believed, at some point of the first two tricks."""
    game, cards = Game(seed=seed), seed % 8
    while game.phase != "play" or (cards := cards - 1) >= 0 or game.to_act == game.maker:
        game.apply(agent.act(game.view()))
    drawn = (game.view().sample(SAMPLES, seed, how) for how in (None, policy))
    return [makers_trumps(game), *(np.mean(list(map(makers_trumps, deals))) for deals in drawn)]


for name in args.players:
    agent, rows = load_agent(name), []
    with progress_bar("sampling", args.hands) as show:
        for seed in range(args.hands):
            rows.append(counts(agent, seed))
            show(seed, name)
    truth, uniform, believed = np.array(rows).T
    print(f"Among players like {name}, the maker holds {truth.mean():.2f} trumps.")
    for title, sampled in ("Uniform", uniform), ("Believed", believed):
        print("  {} deals are off by {:+.2f} ± {:.2f}".format(title, *estimate(sampled - truth)))
