"""Seat any of our agents in OpenSpiel's `euchre`, against its information set MCTS."""

import argparse

import numpy as np
import pyspiel

from euchre_env import Game, Rules, load_agent

RULES, SPIEL, SEATS = Rules(discard_upcard=False), pyspiel.load_game("euchre"), "NESW"
SUITS = {"C": "Clubs", "D": "Diamonds", "H": "Hearts", "S": "Spades"}
DEALING = 22  # OpenSpiel's chance moves: the dealer, twenty cards and the upcard


def named(state):
    return {state.action_to_string(action): action for action in state.legal_actions()}


def in_spiel(hands, upcard, dealer):
    state, first = SPIEL.new_initial_state(), SEATS.index(dealer)
    state.apply_action(first)
    for card in [*(hands[SEATS[(first + turn) % 4]][turn // 4] for turn in range(20)), upcard]:
        state.apply_action(named(state)[card[::-1]])
    return state


def in_our_game(state):
    """The same hand. OpenSpiel asks "alone?" after the discard, so until then the call is plain."""
    replay, moves = SPIEL.new_initial_state(), []
    for action in state.history():
        moves.append(replay.action_to_string(action))
        replay.apply_action(action)
    first, cards = state.history()[0], [name[::-1] for name in moves[1:DEALING]]
    hands = {SEATS[(first + turn) % 4]: cards[turn:20:4] for turn in range(4)}
    game = Game.from_deal(hands, cards[20], SEATS[first], rules=RULES, seed=0)
    bid = "alone" if "Alone" in moves else "call"
    for before, name in zip(moves[DEALING - 1 :], moves[DEALING:], strict=False):
        if name == "Pass" or name in SUITS.values():
            game.apply("pass" if name == "Pass" else f"{bid} {name[0]}")
        elif name not in ("Alone", "Partner") and (
            game.phase == "discard" or before not in SUITS.values()
        ):
            game.apply(f"discard {name[::-1]}" if game.phase == "discard" else name[::-1])
    return game


class OurBot(pyspiel.Bot):
    """One seat. The agent is shown only that seat's view."""

    def __init__(self, agent):
        super().__init__()
        self._agent, self._is_alone = agent, False

    def step(self, state):
        choices = named(state)
        if "Alone" in choices:
            return choices["Alone" if self._is_alone else "Partner"]
        verb, _, rest = self._agent.act(in_our_game(state).view()).partition(" ")
        self._is_alone = verb == "alone" or (self._is_alone and verb == "discard")
        return choices["Pass" if verb == "pass" else SUITS.get(rest, (rest or verb)[::-1])]


def searcher(simulations, seed):
    evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
    most_visited = pyspiel.ISMCTSFinalPolicyType.MAX_VISIT_COUNT
    return pyspiel.ISMCTSBot(seed, evaluator, 2.0, simulations, -1, most_visited, False, True)


def duplicate_points(agent, simulations, seed):
    deal, points = Game(RULES, seed), 0
    for side in 0, 1:
        state = in_spiel(deal.dealt, deal.upcard, deal.dealer)
        bots = [
            OurBot(agent) if seat % 2 == side else searcher(simulations, seed) for seat in range(4)
        ]
        while not state.is_terminal():
            state.apply_action(bots[state.current_player()].step(state))
        points += state.returns()[side] / 2
    return points


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", nargs="?", default="champion")
    parser.add_argument("--deals", type=int, default=300)
    parser.add_argument("--simulations", type=int, default=1000)
    args = parser.parse_args()
    results = []
    with load_agent(args.agent, 0) as agent:
        for seed in range(args.deals):
            results.append(duplicate_points(agent, args.simulations, seed))
            print(f"\r{seed + 1} deals", end="", flush=True)
    ci95 = 1.96 * np.std(results, ddof=1) / len(results) ** 0.5
    print(f"\nAgainst IS-MCTS: {np.mean(results):+.2f} ± {ci95:.2f} points a hand")
