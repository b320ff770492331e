"""What the critic knows and the actor does not: the other hands, and open-hand results."""

import itertools
from typing import NamedTuple

from euchre_env._util.arrays import Array
from euchre_env.toolkit import (
    CALLER,
    SIGNS,
    State,
    States,
    Workspace,
    cards,
    hand_strength,
    is_settled,
    kernel,
    lowest_bit,
    open_hand_results_of,
    solvable,
    state,
)

from ...networks.pieces import Part


class Layout(NamedTuple):
    """Where each block starts. Before them comes the start of the observation, or all of it."""

    hands: int  # of left, partner and right
    strengths: int  # while bidding: of each seat in each suit
    strangers: int  # the seats that the learner does not play
    best_reward: int
    best_tricks: int  # one-hot
    settled: int
    results: int  # each action's reward
    tricks_lost: int  # by each action, against the best
    size: int

    @classmethod
    def of(cls, part: Part, observed: int) -> "Layout":
        widths = observed, 3 * part.encoding.pass_action, 16, 4, 1, 6, 1, part.actions, part.actions
        return cls(*itertools.accumulate(widths))


@kernel
def _write_hands(game: State, actions: Array, at: Layout, out: Array) -> None:
    calls = actions[cards.CALL : cards.CALL + 4]
    first_call = min(calls[0], calls[1], calls[2], calls[3])
    places = (at.strengths - at.hands) // 3
    for offset in range(4):
        unwritten = hand = game.hands[(game.to_act + offset) & 3]
        while offset and unwritten:
            out[at.hands + places * (offset - 1) + actions[lowest_bit(unwritten)]] = 1
            unwritten &= unwritten - 1
        if game.phase < state.DISCARDING:
            for suit in range(4):
                place = at.strengths + 4 * offset + calls[suit] - first_call
                out[place] = hand_strength(hand, suit) - 1.5


@kernel
def likely_discards(game: State) -> int:
    """The lowest card of each side suit, or else the lowest trump. Another is hardly ever better."""
    held = unseen = solvable(game)
    lowest = 0
    while unseen:
        card = lowest_bit(unseen)
        unseen &= unseen - 1
        suit = cards.SUIT_CARDS[game.trump, cards.SUIT_OF[game.trump, card]]
        if held & suit & ~cards.HIGHER[game.trump, card] == 1 << card:
            lowest |= 1 << card
    side_cards: int = lowest & ~cards.SUIT_CARDS[game.trump, game.trump]
    return side_cards if side_cards else lowest


@kernel
def write_critic_inputs(
    games: States,
    order: Array,
    action_maps: Array,
    first_action: int,
    seating: Array,
    payoffs: Array,
    workspace: Workspace,
    at: Layout,
    is_light: bool,
    inputs: Array,
) -> None:
    _, _, tricks, points = workspace
    for row in order:
        game, actions, out = games[row], action_maps[row], inputs[row]
        _write_hands(game, actions, at, out)
        out[at.settled] = is_settled(game)
        for offset in range(4):
            out[at.strangers + offset] = seating[row, (game.to_act + offset) & 3] != CALLER
        is_pruned = is_light and game.phase == state.DISCARDING
        codes = solved = likely_discards(game) if is_pruned else solvable(game)
        open_hand_results_of(games, row, solved, workspace)
        best_reward, best_tricks, worst_reward, worst_tricks = -9.0, 0, 9.0, 5
        while codes:
            code = lowest_bit(codes)
            codes &= codes - 1
            reward = payoffs[row, points[code]] * SIGNS[game.to_act]
            out[at.results + actions[code] - first_action] = reward
            tricks[code] = 5 - tricks[code] if game.to_act & 1 else tricks[code]
            best_reward, best_tricks = max(best_reward, reward), max(best_tricks, tricks[code])
            worst_reward, worst_tricks = min(worst_reward, reward), min(worst_tricks, tricks[code])
        codes = solvable(game)
        out[at.best_reward], out[at.best_tricks + best_tricks] = best_reward * (codes != 0), 1
        while codes:
            code = lowest_bit(codes)
            codes &= codes - 1
            place = actions[code] - first_action
            if not solved >> code & 1:  # it is marked as a little worse than any that was solved
                out[at.results + place], tricks[code] = worst_reward, worst_tricks - 1
            out[at.tricks_lost + place] = best_tricks - tricks[code]
