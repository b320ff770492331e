import copy
import pickle
import random
from dataclasses import replace

import pytest
from helpers import any_rules, position, seeds, somewhere, steered
from hypothesis import given

from euchre_env import Game, IllegalActionError, ImpossiblePositionError, Rules
from euchre_env.core.state import GAME
from euchre_env.game.notation import CODE_OF, parse_action, sorted_for_display
from euchre_env.game.rules import as_rules

FOUR_PASSES = "pass, pass, pass, pass"
SEVEN_PASSES = f"{FOUR_PASSES}, pass, pass, pass"
TOP_HEARTS = "JH JD AH KH QH"


def finish_hand(game):
    while not game.finished_hands:
        game.apply(game.legal_actions()[0])
    return game.finished_hands[0]


def test_left_bower_must_follow_a_trump_lead():
    game = position(
        "call H, discard 9H, AH",
        north="AH KH QH 9S TS",
        east="JD 9C TC AS KS",
        west="9D TD QD KD AD",
    )
    assert game.legal_actions() == ["JD"]


def test_left_bower_does_not_follow_its_printed_suit():
    game = position("call H, discard 9H, AD", north="AD KH QH 9S TS", east="JD 9D TC AS KS")
    with pytest.raises(IllegalActionError, match=r"must follow diamonds: you hold 9D.*left bower"):
        game.apply("JD")


def test_a_stuck_dealer_must_name_another_suit():
    bids = {f"{bid} {suit}" for bid in ("call", "alone") for suit in "CDS"}
    assert set(position(SEVEN_PASSES).legal_actions()) == bids


@pytest.mark.parametrize(("after", "dealer"), [("next-dealer", "N"), ("same-dealer", "W")])
def test_a_pass_out_scores_nothing_and_is_dealt_again(after, dealer):
    game = position(
        f"{SEVEN_PASSES}, pass", rules=Rules(stick_the_dealer=False, after_pass_out=after)
    )
    assert (game.dealer, game.score, game.actions) == (dealer, {"NS": 0, "EW": 0}, [])


def test_the_turned_down_suit_is_named_without_a_pick_up():
    assert position(f"{FOUR_PASSES}, call H", rules=Rules(name_turned_down=True)).phase == "play"


def test_the_maker_takes_the_upcard():
    game = position("pass, call H", rules=Rules(pick_up="maker"))
    assert game.to_act == "E"
    assert "discard 9H" in game.legal_actions()


def test_the_upcard_may_have_to_be_kept():
    assert "discard 9H" not in position("call H", rules=Rules(discard_upcard=False)).legal_actions()


def test_a_dealer_who_sits_out_does_not_pick_up():
    game = position("pass, alone H")
    assert (game.phase, game.sitting_out, game.to_act) == ("play", ["W"], "N")


@pytest.mark.parametrize(
    ("setting", "bid", "asked"),
    [
        ("never", "alone H", False),
        ("against-loner", "call H", False),
        ("against-loner", "alone H", True),
        ("always", "call H", True),
    ],
)
def test_defenders_are_asked_only_where_allowed(setting, bid, asked):
    assert (position(bid, rules=Rules(defend_alone=setting)).phase == "lone defence") == asked


def test_the_first_lone_defender_ends_the_asking():
    game = position("alone H, defend alone", rules=Rules(defend_alone="always"))
    assert (game.phase, game.sitting_out) == ("play", ["S", "W"])


@pytest.mark.parametrize(
    ("lead", "bids", "leader"),
    [
        ("left-of-dealer", "pass, pass, alone S, pass, pass", "E"),
        ("left-of-loner", "pass, pass, alone S, pass, pass", "W"),
        ("left-of-loner", "call S, defend alone", "S"),
        ("left-of-loner", "alone S, pass, defend alone", "W"),
    ],
)
def test_who_leads_when_someone_is_alone(lead, bids, leader):
    rules = Rules(lone_lead=lead, defend_alone="always")
    assert position(f"{FOUR_PASSES}, {bids}", rules=rules).to_act == leader


def test_canadian_loner_binds_only_the_dealers_partner_in_round_one():
    rules = Rules(canadian_loner=True)
    assert position("pass", rules=rules).legal_actions() == ["pass", "alone H"]
    assert "call H" in position("pass, pass", rules=rules).legal_actions()
    assert "call S" in position(f"{FOUR_PASSES}, pass", rules=rules).legal_actions()


def test_the_left_bower_is_no_natural_trump_but_a_stuck_dealer_is_exempt():
    rules = Rules(natural_trump=True)
    assert position(north="JD 9C TC AS KS", rules=rules).legal_actions() == ["pass"]
    assert "call D" in position(SEVEN_PASSES, west="9C TC JC QC KC", rules=rules).legal_actions()


@pytest.mark.parametrize(
    ("bids", "hands", "points"),
    [
        ("call H, pass, pass", {"north": TOP_HEARTS}, {"NS": 2, "EW": 0}),
        ("alone H, pass, pass", {"north": TOP_HEARTS}, {"NS": 4, "EW": 0}),
        ("alone H, pass, pass", {"east": TOP_HEARTS}, {"NS": 0, "EW": 2}),
        ("call H, defend alone", {"east": TOP_HEARTS}, {"NS": 0, "EW": 4}),
        (
            "alone H, pass, pass",
            {"north": "JD AH KH QH TH", "east": "JH 9C TC JC QC"},
            {"NS": 1, "EW": 0},
        ),
    ],
)
def test_what_a_hand_scores(bids, hands, points):
    assert finish_hand(position(bids, rules=Rules(defend_alone="always"), **hands)).points == points


@given(any_rules, seeds)
def test_any_settings_give_a_whole_game(rules, seed):
    game, chance = Game(rules, seed), random.Random(seed)
    while not game.is_over:
        game.apply(steered(game, chance))
    hands = game.finished_hands
    assert game.score == {side: sum(hand.points[side] for hand in hands) for side in ("NS", "EW")}
    assert min(game.score.values()) < rules.target <= game.score[game.winner]
    for hand, following in zip(hands, [*hands[1:], None], strict=True):
        plays = [play for trick in hand.tricks for play in trick.plays]
        assert len({card for _, card in plays}) == 5 * (4 - len(hand.sitting_out)) * bool(
            hand.maker
        )
        extra = [hand.upcard, *(hand.kitty or ()), *(a[5:] for a in hand.actions if "give" in a)]
        assert all(card in [*hand.dealt[seat], *extra] for seat, card in plays)
        assert not {seat for seat, _ in plays} & set(hand.sitting_out)
        assert hand.maker or not rules.stick_the_dealer
        stays = not hand.maker and rules.after_pass_out == "same-dealer"
        assert not following or hand.dealer + following.dealer in (
            "NN EE SS WW" if stays else "NESWN"
        )


@given(any_rules, seeds)
def test_an_illegal_action_is_explained_and_changes_nothing(rules, seed):
    game = somewhere(rules, seed)
    before = pickle.dumps(game)
    for action in sorted(set(CODE_OF) - set(game.legal_actions())):
        with pytest.raises(IllegalActionError, match=r"\w+ \w+"):
            game.apply(action)
    assert pickle.dumps(game) == before


@pytest.mark.parametrize(
    "clone", [Game.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_plays_on_alike_and_apart(clone):
    game = somewhere(Rules(), 5)
    other, before = clone(game), game.actions
    for each in other, game:
        assert each.actions == before
        while not each.is_over:
            each.apply(each.legal_actions()[-1])
    assert [hand.dealt for hand in other.finished_hands] == [h.dealt for h in game.finished_hands]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"north": "9H AS KS QS JS"}, "9H is dealt twice"),
        ({"north": "AS KS"}, "N must be dealt 5 cards"),
        ({"score": {"NS": 10, "EW": 0}}, "cannot have 10 points"),
    ],
)
def test_an_impossible_deal_is_refused(arguments, reason):
    with pytest.raises(ImpossiblePositionError, match=reason):
        position(**arguments)


@pytest.mark.parametrize(
    ("typed", "spelt"),
    [
        (" 10h", "TH"),
        ("j♠️", "JS"),
        ("Call  Hearts", "call H"),
        ("discard ace of clubs", "discard AC"),
    ],
)
def test_people_may_type_actions_their_own_way(typed, spelt):
    assert parse_action(typed) == spelt


def test_the_left_bower_is_sorted_among_the_trumps():
    game = position("call H", north="JD AD AH 9S JH")._state
    assert sorted_for_display(game.hands[0], game.trump)[:3] == ["JH", "JD", "AH"]


@given(any_rules)
def test_rules_come_back_from_their_text(rules):
    assert as_rules(str(rules)) == rules


def test_rules_are_named_by_the_nearest_preset():
    assert str(Rules(target=5, joker=True)) == "standard,target=5,joker=true"
    assert str(replace(Rules.preset("british"), pick_up="maker")) == "british,pick_up=maker"


def test_a_misspelt_setting_gets_a_suggestion():
    with pytest.raises(ValueError, match='did you mean "stick_the_dealer"'):
        as_rules("stick_dealer=false")


def test_a_game_fits_in_256_bytes():
    assert GAME.itemsize <= 256
