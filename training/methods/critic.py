"""PPO's settings, its centralised critic, which sees every card, and the targets that it gives."""

import itertools
import math
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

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

from ..networks.pieces import Part, Tower, run
from ..rollouts.drawing import rows_per_call
from ..setup.config import Share, Weight, Widths, setting
from .two_networks import TwoNetworksConfig, subsampling_weights

Schedule = Annotated[list[Weight], Field(min_length=2, max_length=2)]
_LEAST_CHANCE = 0.15  # with which a decision is kept for learning
_DOUBT = 0.1  # an unlikely action still matters to the anchor


class PPOConfig(TwoNetworksConfig):
    critic_layers: Widths = setting([128, 128], "hidden widths of both critics")
    light_critic: bool = setting(
        False, "for speed, it does not see the cards played, and only likely discards are solved"
    )
    clip: Weight = setting(0.2, "PPO's limit on the change of a probability")
    trace_decay: Share = setting(0.7, "lambda of the returns")
    advantage: Literal["all-actions", "taken-action"] = setting(
        "all-actions", "learn from the critic's value of every legal action, or as plain PPO does"
    )
    surprise: Share = setting(
        0.5, "with `all-actions`, weight of the critic's error on the one taken"
    )
    calling_entropy: Schedule = setting([0.1, 0.005], "entropy bonus on bids, first and last")
    play_entropy: Schedule = setting([0.03, 0.003], "entropy bonus on cards, first and last")
    calling_anchor: Schedule = setting(
        [0.3, 0.05], "weight that ties bids to values, first and last"
    )
    play_anchor: Schedule = setting([0.1, 0.004], "the same for cards")
    anchor_temperature: Weight = setting(0.12, "points of value per unit of log-probability")


class Layout(NamedTuple):
    """Where each block of a critic's input starts, after some of the observation."""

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
    def of(cls, part: Part) -> "Layout":
        widths = 0, 3 * part.encoding.pass_action, 16, 4, 1, 6, 1, part.actions, part.actions
        return cls(*itertools.accumulate(widths))


@kernel
def _write_hands(game: State, actions: Array, at: Layout, out: Array) -> None:
    calls = actions[cards.CALL : cards.CALL + 4]
    first_call = min(calls[0], calls[1], calls[2], calls[3])
    places = (at.strengths - at.hands) // 3
    for offset in range(game.players):
        unwritten = hand = game.hands[(game.to_act + offset) % game.players]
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
        for offset in range(game.players):
            out[at.strangers + offset] = (
                seating[row, (game.to_act + offset) % game.players] != CALLER
            )
        is_pruned = is_light and game.phase == state.DISCARDING
        codes = solved = likely_discards(game) if is_pruned else solvable(game)
        open_hand_results_of(games, row, solved, workspace)
        best_reward, best_tricks, worst_reward, worst_tricks = -9.0, 0, 9.0, 5
        while codes:
            code = lowest_bit(codes)
            codes &= codes - 1
            reward = payoffs[row, points[code]] * SIGNS[game.to_act]
            out[at.results + actions[code] - first_action] = reward
            tricks[code] = game.hand_size - tricks[code] if game.to_act & 1 else tricks[code]
            best_reward, best_tricks = max(best_reward, reward), max(best_tricks, tricks[code])
            worst_reward, worst_tricks = min(worst_reward, reward), min(worst_tricks, tricks[code])
        codes = solvable(game)
        out[at.best_reward] = best_reward if codes else 0.0
        out[at.best_tricks + best_tricks] = 1
        while codes:
            code = lowest_bit(codes)
            codes &= codes - 1
            place = actions[code] - first_action
            if not solved >> code & 1:  # it is marked as a little worse than any that was solved
                out[at.results + place], tricks[code] = worst_reward, worst_tricks - 1
            out[at.tricks_lost + place] = best_tricks - tricks[code]


class Critic(nn.Module):
    """The value of each action: its open-hand result, reweighted and corrected by a network."""

    def __init__(self, part: Part, widths: list[int], is_light: bool) -> None:
        super().__init__()
        self.observed = part.encoding.calling_size if is_light else part.inputs
        self.actions, self.layout = part.actions, Layout.of(part)
        self.tower = Tower(self.observed + self.layout.size, widths, part.actions + 3)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs = run(self.tower, inputs)
        rewards, tricks_lost = inputs[:, -2 * self.actions :].float().split(self.actions, 1)
        base, trust, trick_worth = outputs[:, :3].split(1, 1)
        values: Tensor = base + (0.5 + trust) * rewards - trick_worth * tricks_lost + outputs[:, 3:]
        return values


class Choices(NamedTuple):
    """One part's decisions, in the order they were made, cut down to its actions."""

    hands: Array
    signs: Array  # 1 for N-S and -1 for E-W
    legal: Array
    log_policy: Array
    actions: Array
    charges: Array  # in points
    is_settled: Array  # whether the hand's points were already certain


@dataclass
class Rollout:
    choices: Choices
    observations: Tensor
    critic_inputs: Tensor


class Targets(NamedTuple):
    returns: Array  # what the critic should have said of the action taken
    advantages: Array  # per action, by the critic
    gains: Array  # per action: its advantage times its probability
    weights: Array  # how many decisions each stands for; 0 for those left out


class _Settings(NamedTuple):
    trace_decay: float
    surprise: float
    uses_all_actions: bool


@torch.inference_mode()
def targets_for(
    config: PPOConfig, critic: Critic, made: Rollout, ahead: Array, random: np.random.Generator
) -> Targets:
    """`ahead[hand]` is the return to N-S of all that follows, and is carried back in place."""
    chunks = made.critic_inputs.split(2 * rows_per_call(made.critic_inputs.device))
    values = torch.cat(list(map(critic, chunks))).cpu().numpy()
    returns, stakes = np.empty((2, len(values)), np.float32)
    advantages, gains = np.zeros((2, *values.shape), np.float32)
    settings = _Settings(
        float(config.trace_decay),
        float(config.surprise),
        config.advantage == "all-actions",
    )
    _trace_back(made.choices, values, settings, ahead, returns, advantages, gains, stakes)
    weights = subsampling_weights(torch.from_numpy(stakes), config.focus, _LEAST_CHANCE, random)
    return Targets(returns, advantages, gains, weights.numpy())


@kernel
def _trace_back(
    made: Choices,
    values: Array,
    settings: _Settings,
    ahead: Array,
    returns: Array,
    advantages: Array,
    gains: Array,
    stakes: Array,
) -> None:
    """Expected-SARSA(lambda) returns, last decision first, and what follows from them."""
    for row in range(len(values) - 1, -1, -1):
        hand, sign, legal = made.hands[row], made.signs[row], made.legal[row]
        expected = expected_charge = 0.0
        for action in range(len(legal)):
            if legal[action]:
                chance = math.exp(made.log_policy[row, action])
                expected += chance * values[row, action]
                expected_charge += chance * made.charges[row, action]
        returns[row] = sign * ahead[hand]
        # Subtracting the value of the action taken, not of the state, removes the noise of its draw.
        error = returns[row] - values[row, made.actions[row]]
        ahead[hand] = sign * (expected + settings.trace_decay * error)

        # Once the points are settled, any difference between actions is the critic's error.
        is_open, total_gain, widest = not made.is_settled[row], 0.0, 0.0
        for action in range(len(legal)):
            if not legal[action]:
                continue
            saving = expected_charge - made.charges[row, action]
            advantage = saving + (values[row, action] - expected if is_open else 0)
            if settings.uses_all_actions:
                known, correction = advantage, settings.surprise * error
            else:
                known, correction = saving, returns[row] - expected
            gain = math.exp(made.log_policy[row, action]) * known
            if is_open and action == made.actions[row]:
                gain += correction
            advantages[row, action], gains[row, action] = advantage, gain
            total_gain, widest = total_gain + abs(gain), max(widest, abs(advantage))
        stakes[row] = total_gain + _DOUBT * widest
