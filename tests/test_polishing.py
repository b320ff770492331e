"""Card play learnt from play-outs."""

import math
import random

import numpy as np
import pytest
import torch
from helpers import PRESETS, TINY, same_tensors, sets, steered

from euchre_env import Game, evaluate, solve
from euchre_env.agents.model import load_model
from euchre_env.agents.open_hands import new_workspace
from euchre_env.core.cards import CODES
from euchre_env.core.games import Games
from euchre_env.core.scoring import POINTS
from euchre_env.core.state import HAND_OVER, SIGNS
from euchre_env.game.notation import CODE_OF
from euchre_env.game.position import state_of
from euchre_env.game.rules import as_rules
from euchre_training import train
from euchre_training.export import actor_from_onnx
from euchre_training.parts import parts_of
from euchre_training.playouts import Playouts, foregone
from euchre_training.polisher import pair_losses
from euchre_training.rollout import LEARNER
from euchre_training.tie_breaks import add_trick_charges, write_charges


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
            flags.append(foregone(games, games.rows)[0])
            assert flags[-1] == (len(results) == 1)
            assert not flags[-1] or results == {games.points[0]}
    assert 10 < sum(flags) < len(flags) - 10


@pytest.mark.parametrize("rules", ["standard", "anything-goes"])
def test_each_reward_is_that_of_playing_the_card_and_the_hand_to_its_end(rules):
    model, games = load_model("champion"), Games.new(as_rules(rules), np.arange(80))
    playouts = Playouts(parts_of(model.encoding)[1], model.logits_of, [], False)
    seating, payoffs = np.full((80, 4), LEARNER), np.tile(POINTS, (80, 1))
    lessons = playouts.lessons(games, seating, payoffs, np.random.default_rng(0))
    decisions = lessons.is_legal.nonzero()[0]
    plain, actions = lessons.faced.take(decisions), lessons.actions[lessons.is_legal]
    signs, rows = SIGNS[plain.to_act], plain.rows
    while len(rows):
        plain.apply(rows, model.encoding.codes_of(plain, rows, actions))
        rows = rows[plain.phase[rows] != HAND_OVER]
        actions = model.logits_of(plain, rows).argmax(1)
    assert lessons.rewards[lessons.is_legal].tolist() == (signs * plain.points).tolist()
    assert (lessons.rewards[:, 1] != lessons.rewards[:, 0]).sum() > 10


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
        write_charges(games.records, maps, 0, True, charges)
        add_trick_charges(games.records, maps, new_workspace(), charges)
        assert tricks[min(tricks, key=lambda card: charges[0, CODE_OF[card]])] == max(
            tricks.values()
        )
        found += 1
    assert found > 5


def test_polishing_betters_the_cards_leaves_the_bids_and_resumes(tiny_run, tmp_path):
    settings = [*TINY, f"init={tiny_run}", "hands_per_update=256", "learning_rate=0.02"]
    train("polish", tmp_path, overrides=[*settings, "updates=4", "averaging=0.0"])
    policy = train("polish", tmp_path, overrides=["updates=12"], resume=True)
    gain = evaluate(f"rules+{policy}", f"rules+{tiny_run}", deals=3000)
    assert gain.mean > 0.05
    before, after = (actor_from_onnx(load_model(name)) for name in (tiny_run, policy))
    assert same_tensors(before.calling.state_dict(), after.calling.state_dict())


def test_play_outs_refuse_to_teach_bids_or_to_branch_a_memory(refused, tmp_path):
    assert 'needs learn = "play"' in refused("train", "polish", *sets("updates=1", "learn=both"))
    (tmp_path / "mine.py").write_text("class First:\n    def act(self, view): return view.legal[0]")
    settings = sets("updates=1", "opponents=py:mine.py:First")
    assert "py:mine.py:First has a memory" in refused("train", "polish", *settings)
