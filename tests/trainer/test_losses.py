"""The trainer's arithmetic, against figures worked out by hand."""

import numpy as np
import pytest
import torch
from helpers import position

from euchre_env.game.notation import CARD_TEXT
from euchre_env.toolkit import SIGNS
from euchre_training.methods.critic import (
    Choices,
    PPOConfig,
    Rollout,
    Targets,
    likely_discards,
    targets_for,
)
from euchre_training.methods.ppo import (
    Coefficients,
    Sample,
    actor_loss,
    actor_loss_by_autograd,
    critic_loss,
)
from euchre_training.methods.shaping import is_wasted
from euchre_training.methods.two_networks import subsampling_weights
from euchre_training.rollouts.drawing import policy_of

NORTH, EAST = 0, 1


def floats(values):
    return np.array(values, np.float32)


def choices(log_policy, actions, seats, settled=False):
    """All in one hand. The first action is charged 0.4."""
    rows, charges = len(actions), np.zeros_like(log_policy)
    charges[:, 0] = 0.4
    return Choices(
        np.zeros(rows, int),
        SIGNS[seats],
        log_policy > -1e8,
        log_policy,
        np.array(actions),
        charges,
        np.full(rows, bool(settled)),
    )


def decision(settled=False):
    """East takes the second of two actions, to which the policy gave a quarter."""
    return choices(np.log(floats([[0.75, 0.25]])), [1], [EAST], settled)


def targets_by(values, made, ahead, **settings):
    """From a critic that says these values."""
    rollout = Rollout(made, torch.tensor(values), torch.tensor(values))
    return targets_for(PPOConfig(updates=1, **settings), lambda said: said, rollout, ahead, None)


@pytest.mark.parametrize(
    ("advantage", "settled", "advantages", "gains"),
    [
        # The state is worth 0.5, the mean charge is 0.3, and East-West go on to win 2.
        ("all-actions", 0, [0.5 - 0.1, -1.5 + 0.3], [0.75 * 0.4, 0.25 * -1.2 + 0.5 * 3]),
        ("taken-action", 0, [0.4, -1.2], [0.75 * -0.1, 0.25 * 0.3 + 1.5]),
        ("all-actions", 1, [-0.1, 0.3], [-0.075, 0.075]),
    ],
)
def test_advantages(advantage, settled, advantages, gains):
    settings = {"surprise": 0.5, "trace_decay": 0.5, "advantage": advantage}
    ahead = np.array([-2.0])
    targets = targets_by([[1.0, -1.0]], decision(settled), ahead, **settings)
    assert targets.returns.tolist() == [2]
    assert targets.advantages[0].tolist() == pytest.approx(advantages)
    assert targets.gains[0].tolist() == pytest.approx(gains)
    assert ahead[0] == pytest.approx(-(0.5 + 0.5 * (2 + 1)))


@pytest.mark.parametrize(("gains", "loss"), [([-0.3, 0.6], 0.24 - 0.72), ([0.3, -0.6], 1.2 - 0.2)])
@pytest.mark.parametrize("actor_loss", [actor_loss, actor_loss_by_autograd])
def test_losses_clip_a_gain_but_not_a_loss(gains, loss, actor_loss):
    """The policy has moved to a half each, so the ratios are 2/3 and 2."""
    targets = Targets(*map(floats, ([2], [[0.4, -1.2]], [gains], [3])))
    sample = Sample.of(Rollout(decision(), *torch.zeros(2, 1, 1)), targets, np.array([0]))
    coefficients = Coefficients(clip=0.2, bonus=0.0, anchor=0.0, temperature=1.0)
    terms = {
        **actor_loss(torch.zeros(1, 2), sample, coefficients, 3.0)[1],
        **critic_loss(torch.tensor([[1.0, -1.0]]), sample, 3.0)[1],
    }
    expected = {
        "policy_loss": loss,
        "value_loss": 9,
        "entropy": 0.69315,
        "anchor_loss": 1.09315**2 + 0.50685**2,
        "kl": 0.75 * 0.40547 - 0.25 * 0.69315,
    }
    assert terms == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("actor_loss", [actor_loss, actor_loss_by_autograd])
def test_the_actors_gradient_is_that_of_the_loss_as_written(actor_loss):
    torch.manual_seed(0)
    legal = (torch.rand(200, 6) < 0.5).index_fill(1, torch.tensor(2), True)
    before, advantages, gains = torch.randn(3, 200, 6)
    old, weights = torch.where(legal, before, -1e9).log_softmax(1), torch.rand(200)
    logits = (before + 0.3 * torch.randn(200, 6)).requires_grad_()
    new = torch.where(legal, logits, -1e9).log_softmax(1)
    ratio = (new - old).exp()
    terms = -torch.minimum(ratio * gains, ratio.clamp(0.8, 1.2) * gains)
    terms = terms + 0.1 * new.exp() * new + 0.3 * (0.12 * new - advantages).square()
    expected = torch.autograd.grad((terms * legal).sum(1) @ weights / 50, logits)[0]

    assert policy_of(before.numpy(), legal.numpy().view(np.int8))[0] == pytest.approx(old, abs=1e-5)
    made = choices(old.numpy(), [2] * 200, [NORTH] * 200)
    targets = Targets(floats([0] * 200), advantages.numpy(), gains.numpy(), weights.numpy())
    rows = np.random.default_rng(0).permutation(200)
    sample = Sample.joined(Sample.of(Rollout(made, before, before), targets, rows).split(3))
    loss, _ = actor_loss(logits[rows], sample, Coefficients(0.2, 0.1, 0.3, 0.12), 50.0)
    torch.testing.assert_close(torch.autograd.grad(loss, logits)[0], expected, atol=1e-6, rtol=1e-4)


def test_subsampling_decisions_leaves_no_bias():
    stakes = torch.tensor([0.0, 0.1, 0.9]).repeat(20_000)
    weights = subsampling_weights(stakes, 0.2, 0.15, np.random.default_rng(0)).reshape(-1, 3)
    assert (weights > 0).float().mean(0).tolist() == pytest.approx([0.15, 0.5, 1], abs=0.01)
    assert weights.mean(0).tolist() == pytest.approx([1, 1, 1], abs=0.04)


def test_returns_are_traced_back_with_alternating_signs():
    made = choices(np.log(floats([[0.5, 0.5]] * 2)), [0, 0], [NORTH, EAST])
    targets = targets_by([[0.5, -0.1], [-1.0, -0.2]], made, np.array([2.0]), trace_decay=0.5)
    assert targets.returns == pytest.approx([-(-0.6 + 0.5 * (-2 + 1)), -2])


@pytest.mark.parametrize(
    ("actions", "wasted"),
    [
        ("discard 9H", []),
        ("discard 9H, JH", ["JD", "AH"]),
        ("discard 9H, TH", ["JD"]),
        ("discard 9H, 9S", ["AS"]),
    ],
)
def test_a_card_is_wasted_when_a_lower_one_of_its_suit_would_do(actions, wasted):
    game = position(f"call H, {actions}", north="JH TH 9S 9C TC", east="JD AH QH AS KS")
    found = [
        c for c in game.legal_actions() if is_wasted(game._state.records[0], CARD_TEXT.index(c))
    ]
    assert set(found) == set(wasted)


@pytest.mark.parametrize(
    ("hand", "likely"), [("JD AS 9S KC AH", {"9S", "KC"}), ("JD JH AH KH QH", {"9H"})]
)
def test_a_light_critic_solves_the_lowest_discard_of_each_side_suit(hand, likely):
    game = position("call H", north=hand, dealer="N", upcard="9H")
    codes = likely_discards(game._state.records[0])
    assert {card for code, card in enumerate(CARD_TEXT) if codes >> code & 1} == likely
