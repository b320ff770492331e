"""A batch that is positioned, branched and read as tokens."""

import numpy as np
import pytest
from helpers import PRESETS, any_rules, position, seeds, somewhere
from hypothesis import given, settings

from euchre_env import Batch, ConfigError, Rules


def test_a_batch_goes_on_from_games_under_their_own_rules():
    games = [somewhere(PRESETS[seed % 5], seed) for seed in range(20)]
    batch = Batch.from_games(games)
    step = batch.current()
    for _ in range(12):
        for row, game in enumerate(games):
            if not game.is_over:
                assert batch.view(row) == game.view()
                assert np.array_equal(
                    step.observation[row], game.view().observation(2)["observation"]
                )
        actions = batch.random_actions()
        for game, text in zip(games, batch.action_to_text(actions), strict=True):
            game.is_over or game.apply(text)
        step = batch.step(actions)


def test_branches_are_copies_that_leave_their_source_alone():
    game = position("call H, discard 9H")
    batch = Batch.from_games([somewhere(None, 1), game])
    branches = batch.take([1] * 5)
    branches.step(branches.action_from_text(game.legal_actions()))
    assert [branches.view(row).actions[-1] for row in range(5)] == game.legal_actions()
    assert batch.view(1) == game.view()
    assert len(set(batch.take([1] * 50).random_actions())) == 5
    with pytest.raises(ConfigError, match="among the 2 games"):
        batch.take([2])


def test_rules_and_starts_can_differ_by_game():
    batch = Batch(2, rules=["british", "redeal"])
    deal = {"hands": position().dealt, "upcard": "9H", "dealer": "W", "actions": ["pass", "call H"]}
    batch.reset(0, [{"score": {"NS": 10, "EW": 3}}, deal])
    assert batch.rules == [Rules.preset("british"), Rules.preset("redeal")]
    assert batch.view(0).score == {"NS": 10, "EW": 3}
    assert (batch.view(1).phase, batch.view(1).maker) == ("discard", "E")


def test_history_has_the_documented_tokens():
    game = position("pass, call H, discard 9H", north="JH JD AS 9C TC")
    tokens = Batch.from_games([game]).history()[0]
    parts = [(t >> 8, t >> 6 & 3, t & 63) for t in tokens[tokens > 0] - 1]
    needs, dealt = [(7, 0, 10), (7, 1, 10)], [(8, 0, card) for card in (0, 1, 16, 17, 18)]
    assert parts[:-1] == [*needs, *dealt, (9, 3, 6), (0, 0, 24), (0, 1, 25)]
    assert parts[-1][:2] == (4, 3)


@settings(max_examples=80)
@given(any_rules, seeds)
def test_history_holds_no_unseen_card(rules, seed):
    game = somewhere(rules, seed)
    tokens = Batch.from_games([game, *game.view().sample(5, seed)]).history()
    assert (tokens == tokens[0]).all()
    assert (tokens[0] > 0).sum() == 8 + len(game.actions) + len(game.view().kitty or ())
