import itertools
import json
import random
from collections import Counter

import numpy as np
import pytest
from helpers import any_rules, deck, position, seeds, somewhere
from hypothesis import given
from scipy.stats import chisquare

from euchre_env import Game, ImpossiblePositionError, Rules, View, describe, euchre_v0


def replayed(game, hands, discard=None):
    """The same public actions on other cards, or None if they would be illegal."""
    other = Game.from_deal(hands, game.upcard, game.dealer, game.score, game.rules)
    try:
        for action in game.actions:
            other.apply(discard if discard and action.startswith("discard") else action)
    except ValueError:
        return None
    return other


def seen_by(seat, game):
    env = euchre_v0.env(game.rules, flat=True)
    deal = {"hands": game.dealt, "upcard": game.upcard, "dealer": game.dealer, "score": game.score}
    env.reset(options=deal)
    for action in game.actions:
        env.step(env.action_from_text(action))
    agent = f"player_{'NESW'.index(seat)}"
    info = {key: np.asarray(value).tolist() for key, value in env.infos[agent].items()}
    view = env.view(agent)
    return env.observe(agent).tolist(), info, view.to_dict(), view._state.data.tobytes()


@given(any_rules, seeds)
def test_exchanging_unseen_cards_changes_nothing_that_a_seat_is_given(rules, seed):
    game, chance = somewhere(rules, seed), random.Random(seed)
    discard = next((action for action in game.actions if action.startswith("discard")), "")
    for seat in "NESW":
        unseen = sorted(set(deck(game.rules)) - {game.upcard, *game.dealt[seat], *game.actions})
        for _ in range(4):
            one, other = chance.sample(unseen, 2)
            swap = {one: other, other: one}
            hands = {s: [swap.get(card, card) for card in cards] for s, cards in game.dealt.items()}
            buried = discard and f"discard {swap.get(discard[-2:], discard[-2:])}"
            if twin := replayed(game, hands, buried):
                assert seen_by(seat, twin) == seen_by(seat, game)


@given(any_rules, seeds)
def test_a_sampled_deal_is_legal_and_gives_the_same_view(rules, seed):
    game = somewhere(rules, seed)
    for seat in "NESW":
        for sample in game.view(seat).sample(3, seed):
            assert seen_by(seat, sample) == seen_by(seat, game)


@given(any_rules, seeds)
def test_a_view_comes_back_from_its_text(rules, seed):
    game = somewhere(rules, seed)
    for view in map(game.view, "NESW"):
        rebuilt = View.from_dict(json.loads(json.dumps(view.to_dict())))
        assert rebuilt._state.data.tobytes() == view._state.data.tobytes()


def every_ending(game, seat):
    """All the ways to place the unseen cards, found by replaying each through the rules."""
    others = [other for other in "NESW" if other != seat]
    gone = {other: [a for s, a in game.history if s == other and len(a) == 2] for other in others}
    places = [other for other in others for _ in game.hands[other]] + ["discard"]
    unseen = sorted(set(deck(game.rules)) - {*game.dealt[seat], *game.actions})
    endings = set()
    for cards in itertools.permutations(unseen, len(places)):
        held = {o: [c for p, c in zip(places, cards, strict=True) if p == o] for o in others}
        hands = {other: held[other] + gone[other] for other in others} | {seat: game.dealt[seat]}
        hands[game.dealer] = [c for c in [*hands[game.dealer], cards[-1]] if c != game.upcard]
        if all(len(hand) == 5 and game.upcard not in hand for hand in hands.values()):
            endings.add(replayed(game, hands, f"discard {cards[-1]}"))
    return {ending_of(ending) for ending in endings - {None}}


def ending_of(game):
    return str(game.hands), next(a for a in game.actions if a.startswith("discard"))


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_sampled_deals_are_uniform(seed):
    game, chance = Game(seed=seed), random.Random(seed)
    seat = game.to_act
    game.apply(f"call {game.upcard[1]}")
    while sum(game.tricks_won.values()) < 4:
        game.apply(chance.choice(game.legal_actions()))
    endings = every_ending(game, seat)
    counts = Counter(map(ending_of, game.view(seat).sample(25 * len(endings), seed)))
    assert set(counts) == endings
    assert chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"upcard": "AS"}, "AS is dealt twice"),
        ({"actions": "call S"}, "only hearts"),
        ({"actions": "call H, discard, AS"}, "it was dealt to E"),
        ({"actions": "call H, discard, 9H"}, "did not pick up"),
        ({"actions": "call H, discard 9D"}, "face down"),
        ({"actions": "pass", "legal": ["pass"]}, "does not fit"),
    ],
)
def test_an_impossible_view_is_refused_with_the_reason(changes, reason):
    request = {"seat": "E", "dealer": "W", "upcard": "9H", "hand": "AS KS JH TC 9C"}
    with pytest.raises(ImpossiblePositionError, match=reason):
        View.from_dict(request | changes)


def test_the_observation_is_in_the_actors_frame():
    game = position(
        "call H, discard 9H, AC",
        north="AC KC QC JC 9S",
        east="AS KS JD TC 9C",
        score={"NS": 3, "EW": 9},
        rules=Rules(canadian_loner=True),
    )
    blocks = describe(game.view().observation())
    assert set(blocks["hand"]) == {"trump left", "off1 A", "off1 K", "off2 T", "off2 9"}
    assert (blocks["dealer"], blocks["maker"]) == ({"partner": 1}, {"right": 1})
    assert blocks["played"] == {"right: off2 A": 1}
    assert "at most 1" in blocks["our_need"]
    assert "at most 6" not in blocks["their_need"]
    assert "canadian_loner" in blocks["settings"]
    assert set(blocks["action_mask"]) == {"off2 T", "off2 9"}
