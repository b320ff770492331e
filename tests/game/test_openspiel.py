"""Legal moves, turn order and points against an independent implementation."""

import random
from collections import Counter

import pyspiel
import pytest
from helpers import steered

from euchre_env import Game, Rules


def names(state):
    return {state.action_to_string(action): action for action in state.legal_actions()}


def dealt_as(spiel, game):
    state, dealer = spiel.new_initial_state(), "NESW".index(game.dealer)
    state.apply_action(dealer)
    hands = [game.dealt["NESW"[(dealer + turn) % 4]][turn // 4] for turn in range(20)]
    for card in [*hands, game.upcard]:
        state.apply_action(names(state)[card[::-1]])
    return state


def as_spiel(action):
    verb, _, rest = action.partition(" ")
    if verb in ("call", "alone"):
        return {"C": "Clubs", "D": "Diamonds", "H": "Hearts", "S": "Spades"}[rest]
    return "Pass" if verb == "pass" else (rest or verb)[::-1]


def follow(state, game, action):
    assert "NESW"[state.current_player()] == game.to_act
    assert set(names(state)) == set(map(as_spiel, game.legal_actions()))
    state.apply_action(names(state)[as_spiel(action)])
    game.apply(action)


def settle_contract(state, game, alone, chance):
    """OpenSpiel has the dealer discard first, even one who then sits out, and asks afterwards."""
    answers = []
    while game.phase == "lone defence":
        answers.append((game.to_act, chance.random() < 0.3))
        game.apply("defend alone" if answers[-1][1] else "pass")
    if game.phase == "discard":
        follow(state, game, chance.choice(game.legal_actions()))
    elif "Alone" not in names(state):
        assert game.dealer in game.sitting_out
        state.apply_action(state.legal_actions()[0])
    for seat, answer in [(game.maker, alone), *answers]:
        assert "NESW"[state.current_player()] == seat
        state.apply_action(names(state)["Alone" if answer else "Partner"])


@pytest.mark.parametrize("stick", [True, False])
@pytest.mark.parametrize("lone_defence", [True, False])
def test_hands_equal_openspiels(stick, lone_defence):
    spiel = pyspiel.load_game(
        "euchre", {"stick_the_dealer": stick, "allow_lone_defender": lone_defence}
    )
    defend_alone = "always" if lone_defence else "never"
    rules = Rules(discard_upcard=False, stick_the_dealer=stick, defend_alone=defend_alone)
    seen, chance = Counter(), random.Random(0)
    for seed in range(1500):
        game = Game(rules, seed)
        state = dealt_as(spiel, game)
        while not game.finished_hands:
            follow(state, game, action := steered(game, chance))
            if action.startswith(("call", "alone")):
                settle_contract(state, game, action.startswith("alone"), chance)
        hand = game.finished_hands[0]
        lead = hand.points["NS"] - hand.points["EW"]
        assert state.is_terminal()
        assert state.returns() == [lead, -lead, lead, -lead]
        seen["round two"] += hand.actions[:4] == ["pass"] * 4
        seen["pass-out"] += not hand.maker
        seen["two players"] += len(hand.sitting_out) == 2
    assert seen["round two"] > 300
    assert seen["pass-out"] > 80 or stick
    assert seen["two players"] > 100 or not lone_defence
