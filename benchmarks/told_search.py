"""What an oracle search, which is told who sits in each seat, reaches on the benchmark's tracks."""

import argparse
from dataclasses import replace

import numpy as np

from euchre_env import load_agent
from euchre_env._util.intervals import Estimate, ratio_estimate
from euchre_env.arena.benchmark import HOUSE_RULES, SEED, TABLE
from euchre_env.arena.departures import SOUTH, play_games
from euchre_env.arena.match import match_seeds
from euchre_env.arena.par import PAR, Measurement, known_players
from euchre_env.search.beliefs import OpponentModel
from euchre_env.search.master import best_action
from euchre_env.search.rollouts import POLICY, RolloutPolicy
from euchre_env.toolkit import BatchAgent, Games, Pool, Traits, as_rules

DEALS = 250
NEVER = 0.002  # the chance of a move that a player would not make, so that no deal is ruled out


class KnownPlayers(OpponentModel):
    """The opponent model that asks the very players at a table what they would do."""

    probabilities = np.ones((4, 1, 1), np.float32)

    def __init__(self, players):
        self.players = [RolloutPolicy(player) for player in players]  # by seat

    def chances(self, games, codes):
        is_same = self.players[games.to_act[0]].codes_at(games, games.rows) == codes
        return np.where(is_same, 1, NEVER)[:, None]

    def _with_players(self, deals, styles, policy):
        seating = np.tile(POLICY + 1 + np.arange(4), (len(deals.games), 1))
        return replace(deals, others=self.players, seating=seating)


class ToldSearch(BatchAgent):
    traits = Traits(remembers=False)

    def __init__(self, known, seating):
        self.beliefs = [KnownPlayers([known[number] for number in row]) for row in seating]

    def choose(self, seats):
        views, codes = seats.records, []
        for row, table in enumerate(seats.tables):
            belief, random = self.beliefs[table], np.random.default_rng(views.random_state[row])
            codes.append(best_action(views[row], belief, belief.players[SOUTH], DEALS, random))
        return np.array(codes)


def against_par(rules, count, seed):
    pool = Pool(TABLE)
    known, seating = known_players(load_agent(PAR), pool, pool, count, seed)
    games = Games.new(as_rules(rules), match_seeds(count, seed))
    departures, hands = play_games(ToldSearch(known, seating), known, games, seating, lambda: None)
    gains = Measurement(known, seating, seed).gains(departures)[:, 0]
    result = ratio_estimate(np.bincount(departures.games, gains, count), hands, 1)
    print(f"{rules}: {result} over {count} games", flush=True)
    return result


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--games", type=int, default=80, help="a fifth as many for each house rule")
games = parser.parse_args().games
against_par("standard", games, SEED)
results = [against_par(rules, games // 5, seed) for seed, rules in enumerate(HOUSE_RULES, SEED + 1)]
means, widths = np.transpose(results)
print(f"transfer: {Estimate(means.mean(), np.linalg.norm(widths) / len(widths))}")
