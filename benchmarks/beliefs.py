"""How good believed deals are: their bias against the true deal, and what a sample of them is worth."""

import argparse

import numpy as np

from euchre_env import Game, load_agent
from euchre_env._util.intervals import estimate
from euchre_env._util.progress import progress_bar
from euchre_env.core.cards import SUIT_CARDS
from euchre_env.game.position import state_of
from euchre_env.search.beliefs import posterior_at, sample_deals

DEALS_FOR_BIAS, DEALS_FOR_SPREAD = 4, 500


def makers_trumps(game):
    state = state_of(game)
    return int(state.hands[state.maker] & SUIT_CARDS[state.trump, state.trump]).bit_count()


def trump_counts(agent, policy, seed):
    """The maker's trumps: true, uniform and believed, as another seat sees them in two tricks."""
    game = Game(seed=seed)
    while game.phase != "play":
        game.apply(agent.act(game.view()))
    for _ in range(seed % 8):
        game.apply(agent.act(game.view()))
    while game.to_act == game.maker:
        game.apply(agent.act(game.view()))
    samples = (game.view().sample(DEALS_FOR_BIAS, seed, how) for how in (None, policy))
    return [makers_trumps(game), *(np.mean(list(map(makers_trumps, deals))) for deals in samples)]


def bias(args):
    """How many trumps sampled deals give the maker, against the truth."""
    policy = load_agent(args.policy)
    for name in args.tables:
        agent, rows = load_agent(name), []
        with progress_bar("sampling", args.hands) as show:
            for seed in range(args.hands):
                rows.append(trump_counts(agent, policy, seed))
                show(seed, name)
        truth, uniform, believed = np.array(rows).T
        print(f"Among players like {name}, the maker holds {truth.mean():.2f} trumps.")
        for title, counts in ("Uniform", uniform), ("Believed", believed):
            print("  {} deals are off by {:+.2f} ± {:.2f}".format(title, *estimate(counts - truth)))


def effective_deals(draw, repeats):
    """The effective sample size of `draw(seed)`, which gives `[deal, seat]` as sets of cards.

    Counting weights or distinct deals would flatter a sampler whose deals share their hands. So the
    position is sampled many times. The share of deals that give a card to a seat is p on average, and
    for n independent deals it would vary by p (1 - p) / n. That is summed over cards and seats.
    """
    shares = np.array(
        [(draw(seed)[..., None] >> np.arange(33) & 1).mean(0) for seed in range(repeats)]
    )
    mean = shares.mean(0)
    return (mean * (1 - mean)).sum() / max(shares.var(0, ddof=1).sum(), 1e-12)


def sampler(view):
    posterior, state = posterior_at(view), state_of(view)

    def draw(seed):
        random = np.random.default_rng(seed)
        deals, _ = sample_deals(posterior, state, state.to_act, DEALS_FOR_SPREAD, random)
        return deals.dealt

    return draw


def some_view(table, rules, seed):
    """A real choice in a game's third hand."""
    game, agent, views = Game(rules, seed=seed), load_agent(table), []
    while len(game.finished_hands) < 3 and not game.is_over:
        if len(game.finished_hands) == 2 and len(game.legal_actions()) > 1:
            views.append(game.view())
        game.apply(agent.act(game.view()))
    return views[seed % len(views)]


def spread(args):
    """How many independent deals 500 believed ones are worth."""
    for table in args.tables:
        sizes = []
        with progress_bar("sampling", args.positions) as show:
            for seed in range(args.positions):
                view = some_view(table, args.rules, seed)
                sizes.append(effective_deals(sampler(view), args.repeats))
                show(seed, table)
        print(f"{table}: median {np.median(sizes):.0f}, lowest {min(sizes):.0f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    measures = parser.add_subparsers(required=True)
    options = measures.add_parser("bias", help=bias.__doc__)
    options.set_defaults(measure=bias)
    options.add_argument("tables", nargs="*", default=["champion", "rules"])
    options.add_argument("--policy", default="champion")
    options.add_argument("--hands", type=int, default=2000)
    options = measures.add_parser("spread", help=spread.__doc__)
    options.set_defaults(measure=spread)
    options.add_argument("tables", nargs="*", default=["champion-2", "strangers-test", "random"])
    options.add_argument("--positions", type=int, default=100)
    options.add_argument("--repeats", type=int, default=12)
    options.add_argument("--rules", default="standard")
    args = parser.parse_args()
    args.measure(args)
