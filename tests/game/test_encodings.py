"""Encodings stand side by side, and each says what it cannot express."""

import gymnasium
import numpy as np
import pytest
from helpers import HOUSE_RULES

from euchre_env import Batch, EuchreError, Policy, euchre_v0, evaluate
from euchre_env.core.bits import members
from euchre_env.core.cards import CODES
from euchre_env.core.engine import legal
from euchre_env.core.settings import SETTINGS
from euchre_env.encoding import ENCODINGS, Encoding
from euchre_env.encoding.base import Blocks
from euchre_env.game.notation import ACTION_TEXT, CODE_OF


@pytest.fixture
def own_cards_only():
    """An encoding in which an action is its code, and a seat sees only its hand."""

    def observe(games, rows, _seat, observations, masks):
        observations[:], masks[:] = 0, 0
        for at, game in enumerate(games[rows]):
            observations[at, members(int(game["hands"][game["to_act"]]))] = 1
            masks[at, members(legal(game))] = 1

    def same(_games, _rows, given, out):
        out[:] = given

    blocks = Blocks()
    blocks.add("hand", tuple(ACTION_TEXT[0][:33]), "the cards I hold")
    labels = tuple(ACTION_TEXT[0][:CODES])
    yield Encoding(99, tuple(SETTINGS), blocks, 33, 0, labels, observe, None, same, same)
    del ENCODINGS[99]


def test_a_new_encoding_plays_the_champion_without_a_change_elsewhere(own_cards_only):
    class Lowest:
        def act(self, view):
            return min(view.legal, key=CODE_OF.get)

    policy = Policy(lambda _, masks: -np.indices(masks.shape)[1], encoding=own_cards_only.version)
    ours, by_text = (evaluate(agent, "champion", deals=40) for agent in (policy, Lowest()))
    assert ours.mean < -0.3
    assert np.array_equal(ours.samples, by_text.samples)


@pytest.mark.parametrize("rules", HOUSE_RULES)
def test_version_1_names_the_setting_that_it_lacks_and_the_way_out(rules):
    attempts = [
        lambda: euchre_v0.env(rules),
        lambda: gymnasium.make("euchre_env/Euchre-v0", rules=rules),
        lambda: Batch(1, rules, encoding=1),
        lambda: evaluate("champion-1", "rules", deals=2, rules=rules),
    ]
    for attempt in attempts:
        with pytest.raises(EuchreError, match=f"{rules.partition('=')[0]}.*; use .*encoding.2"):
            attempt()
