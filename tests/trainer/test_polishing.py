"""Bids and card play learnt from play-outs."""

import math
import random
from copy import deepcopy

import numpy as np
import pytest
import torch
from helpers import PRESETS, TINY, last_state, same_tensors, steered, weights_of
from learners import learner_for

from euchre_env import ConfigError, Game, evaluate, load_agent, read_positions, solve
from euchre_env.core.cards import CODES, PASS
from euchre_env.core.games import Games
from euchre_env.core.scoring import POINTS
from euchre_env.core.state import HAND_OVER, SIGNS
from euchre_env.game.notation import CODE_OF
from euchre_env.game.position import state_of
from euchre_env.game.rules import as_rules
from euchre_env.play.model import load_model
from euchre_env.search.open_hands import new_workspace
from euchre_env.toolkit import CALLER, ENCODINGS
from euchre_training import Hands, train
from euchre_training.methods.playouts import (
    PolishingConfig,
    _worth_trying,
    lessons_from,
    pair_losses,
    regression_losses,
)
from euchre_training.methods.shaping import add_trick_charges, write_charges
from euchre_training.networks.pieces import parts_of
from euchre_training.run.folder import load_config

CPU = torch.device("cpu")


def test_the_loss_weighs_each_pair_by_its_difference_and_leaves_out_illegal_places():
    logits, values = torch.tensor([[3.0, 0.0, 9.0]]), torch.tensor([[-1.0, 2.0, 50.0]])
    loss = pair_losses(logits, values, torch.tensor([[True, True, False]]))
    assert loss.item() == pytest.approx(3 * math.log(1 + math.e))


def test_a_card_that_seldom_wins_much_comes_before_one_that_often_wins_little():
    """The first gains 1 on three deals, and the second gains 6 on the fourth."""
    values, is_legal = torch.tensor([[1.0, 0]] * 3 + [[0, 6]]), torch.ones(4, 2, dtype=torch.bool)
    best = torch.tensor([0, 3 * math.log(6 / 3)], requires_grad=True)
    pair_losses(best.expand(4, 2), values, is_legal).sum().backward()
    assert best.grad.tolist() == pytest.approx([0, 0], abs=1e-6)


def all_results(game):
    if hands := game.finished_hands:
        return {hands[0].points["NS"] - hands[0].points["EW"]}
    results = set()
    for action in game.legal_actions():
        (after := game.copy()).apply(action)
        results |= all_results(after)
    return results


def test_a_hand_is_foregone_just_when_every_way_on_pays_the_same():
    flags = []
    for seed in range(150):
        game, chance = Game(PRESETS[seed % len(PRESETS)], seed), random.Random(seed)
        while sum(state_of(game).tricks) < 3 and not game.finished_hands:
            game.apply(steered(game, chance))
        if not game.finished_hands:
            games, results = Games.of([state_of(game)]), all_results(game)
            flags.append(games.score_foregone(games.rows)[0])
            assert flags[-1] == (len(results) == 1)
            assert not flags[-1] or results == {games.points[0]}
    assert 10 < sum(flags) < len(flags) - 10


@pytest.mark.parametrize("rules", ["standard", "anything-goes"])
@pytest.mark.parametrize("part", parts_of(ENCODINGS[2]), ids=lambda part: part.name)
def test_each_reward_is_that_of_taking_the_action_and_playing_the_hand_to_its_end(rules, part):
    model, games = load_model("champion"), Games.new(as_rules(rules), np.arange(80))

    def logits_of(games, rows):
        observations, masks = model.encoding.observations(games, rows)
        return np.where(masks, model.run(observations, masks), -np.inf)

    seating, payoffs = np.full((80, 4), CALLER), np.tile(POINTS, (80, 1))
    hands = Hands(games, seating, [], payoffs, model.encoding, CPU, np.random.default_rng(0))

    def policy(observations, masks):
        return torch.from_numpy(model.run(observations.numpy(), masks.numpy()))

    (lessons,) = lessons_from(hands, [part], policy, PolishingConfig(updates=1))
    decisions = lessons.is_tried.nonzero()[0]
    plain, actions = lessons.faced.take(decisions), lessons.actions[lessons.is_tried]
    actions = actions + part.first_action
    signs, rows = SIGNS[plain.to_act], plain.rows
    while len(rows):
        plain.apply(rows, model.encoding.codes_of(plain, rows, actions))
        rows = rows[plain.phase[rows] != HAND_OVER]
        actions = logits_of(plain, rows).argmax(1)
    assert lessons.rewards[lessons.is_tried].tolist() == (signs * plain.points).tolist()
    assert (lessons.rewards != lessons.rewards[:, :1]).sum() > 10


def test_a_trick_is_worth_taking_once_the_points_are_certain():
    found = 0
    for seed in range(200):
        game, chance = Game(None, seed), random.Random(seed)
        while not state_of(game).is_settled and not game.finished_hands:
            game.apply(steered(game, chance))
        if game.finished_hands or len(set((tricks := solve(game)).values())) == 1:
            continue
        games, maps = Games.of([state_of(game)]), np.arange(CODES)[None]
        charges = np.zeros((1, CODES), np.float32)
        write_charges(games.records, maps, 0, True, 20.0, charges)
        add_trick_charges(games.records, maps, new_workspace(), 1.0, 0.0, charges)
        assert tricks[min(tricks, key=lambda card: charges[0, CODE_OF[card]])] == max(
            tricks.values()
        )
        found += 1
    assert found > 5


@pytest.mark.parametrize(
    ("rules", "points", "is_pointless"),
    [
        ("standard", 0, False),
        ("standard", 8, True),
        ("lone_march_points=2", 0, True),
        ("partners_best=true", 8, False),
        ("partners_best=true,lone_march_points=2", 0, False),
    ],
)
def test_a_loner_is_charged_much_only_where_it_cannot_gain(rules, points, is_pointless):
    games, charges = Games.new(as_rules(rules), np.arange(20)), np.zeros((20, CODES), np.float32)
    games.set_score(np.full((20, 2), points))
    games.apply(games.rows, np.full(20, PASS))  # so the upcard would go to the partner
    write_charges(games.records, np.tile(np.arange(CODES), (20, 1)), 0, True, 20.0, charges)
    assert set(charges.max(1)) == {40 if is_pointless else 2}


def test_close_choices_are_rolled_out_most_often_and_no_action_is_ever_ruled_out():
    games = Games.new(as_rules("standard"), np.arange(4000))
    logits = np.tile([0.0, -0.1, -6, -60], (4000, 1))
    for part in parts_of(ENCODINGS[2]):
        taken, close, behind, hopeless = _worth_trying(
            part, games, logits, np.random.default_rng(0)
        ).mean(0)
        assert taken == 1
        assert close > 2 * behind > 4 * hopeless > 0


@pytest.mark.release
def test_polishing_betters_the_cards_leaves_the_bids_and_resumes(tiny_run, tmp_path):
    settings = [*TINY, f"init={tiny_run}", "hands_per_update=256", "learning_rate=0.02"]
    train("polish", tmp_path, overrides=[*settings, "updates=4", "averaging=0.0"])
    policy = train("polish", tmp_path, overrides=["updates=12"], resume=True)
    gain = evaluate(f"rules+{policy}", f"rules+{tiny_run}", deals=3000)
    assert gain.mean > 0.05
    assert same_tensors(weights_of(tiny_run, "calling"), weights_of(policy, "calling"))
    assert not any("critic" in name for name in last_state(tmp_path))


def test_the_export_can_be_the_mean_of_a_run_with_its_first_card_play_counted_in():
    settings = ["hands_per_update=32", "minibatches=1", "learn=both", "warm_up=0"]
    settings += ["calling_layers=[8]", "play_layers=[8]", "averaging=1", "first_play_weight=2"]
    config = load_config("polish", settings)
    learner = learner_for(config)
    history = [deepcopy(learner.method.actor.state_dict())]
    for _ in range(3):
        learner.update(0)
        history.append(deepcopy(learner.method.actor.state_dict()))
    for name, mean in learner.method.policy().state_dict().items():
        first, *later = (weights[name] for weights in history)
        counted = [first, first, *later] if name.startswith("play.") else later
        assert not torch.equal(first, later[-1])
        assert torch.allclose(mean, torch.stack(counted).mean(0), atol=1e-6)


def test_first_card_play_is_kept_only_from_a_trained_model():
    with pytest.raises(ConfigError, match='needs "init"'):
        load_config("quick", ["first_play_weight=2"])


@pytest.mark.parametrize("name", ["quick", "polish"])
def test_both_methods_learn_from_the_charge_for_a_lost_trick(name):
    def weights_with(charge):
        sizes = ["hands_per_update=64", "minibatches=2", "calling_layers=[8]", "play_layers=[8]"]
        config = load_config(name, [*sizes, "warm_up=0", f"lost_trick={charge}"])
        learner = learner_for(config)
        learner.update(0)
        return torch.cat([weights.flatten() for weights in learner.method.actor.parameters()])

    assert torch.equal(weights_with(0), weights_with(0))
    assert not torch.equal(weights_with(0), weights_with(1))


def test_the_champions_config_finds_its_positions_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(read_positions(load_config("champion-among-strangers").positions)) > 500


def test_a_bids_logit_is_taught_to_forecast_its_mean_gain():
    values, is_tried = torch.tensor([[1.0, 0]] * 3 + [[0, 6]]), torch.ones(4, 2, dtype=torch.bool)
    best = torch.tensor([0, 0.75 / 0.05], requires_grad=True)
    regression_losses(best.expand(4, 2), values, is_tried).sum().backward()
    assert best.grad.tolist() == pytest.approx([0, 0], abs=1e-6)


@pytest.mark.release
def test_polishing_betters_the_bids_and_leaves_the_cards(tiny_run, tmp_path):
    settings = [*TINY, f"init={tiny_run}", "hands_per_update=256", "learning_rate=0.02"]
    settings += ["updates=25", "learn=calling", "averaging=0.0", "rules=standard"]
    policy = train("polish", tmp_path, overrides=settings)
    assert evaluate(f"{policy}+rules", f"{tiny_run}+rules", deals=3000).mean > 0.1
    assert same_tensors(weights_of(tiny_run, "play"), weights_of(policy, "play"))


def test_a_play_out_branches_the_other_players_memories():
    class Counting:
        """Whatever the branch, it must have been asked at just its own earlier choices."""

        choices = 0

        def act(self, view):
            earlier = list(state_of(view).replay())[:-1]
            own = [at for at in earlier if at.to_act == state_of(view).to_act]
            assert self.choices == sum(at.legal.bit_count() > 1 for at in own)
            self.choices += 1
            return view.legal[0]

    games, encoding = Games.new(as_rules(None), np.arange(20)), ENCODINGS[1]
    seating, payoffs = np.tile([CALLER, 0], (20, 2)), np.tile(POINTS, (20, 1))
    others, chance = [load_agent(Counting())], np.random.default_rng(0)
    hands = Hands(games, seating, others, payoffs, encoding, CPU, chance)
    (lessons,) = lessons_from(
        hands, [parts_of(encoding)[1]], lambda _, masks: 0.0 * masks, PolishingConfig(updates=1)
    )
    assert (lessons.rewards[:, 1] != lessons.rewards[:, 0]).any()
