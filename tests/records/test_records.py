import base64
import contextlib
import copy
import functools
import json
import pickle
import random
import re
import tempfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from helpers import BASIC_PRESETS, PRESETS, any_rules, played, position, seeds, somewhere, steered
from hypothesis import given, settings, strategies

from euchre_env import EuchreError, Game, euchre_v0, euchre_v1, evaluate
from euchre_env.core.cards import SUIT_OF
from euchre_env.game.notation import CODE_OF
from euchre_env.game.position import state_of
from euchre_env.records import read_record, read_records, review, to_arrays, write_record
from euchre_env.records.formats.egn import record_text
from euchre_env.table.session.scenes import recorded_frames

NAMES = ["n", "e", "s", "w"]
HANDS = {
    "north": "JH JD AH 9S TS",
    "east": "AS KS 9C TC QD",
    "south": "KH QS AC KC 9D",
    "west": "TH JS QC JC AD",
}
# North orders up 9H and takes three tricks.
PLAY = (
    "call H, discard JS, JH, 9C, KH, 9H, JD, TC, 9D, TH, AH, QD, QS, JC, "
    "9S, AS, KC, QC, KS, AC, AD, TS"
)


def egn_of(game):
    return json.loads(record_text(game.finished_hands, NAMES))


def records_in(content):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "upload")
        path.write_bytes(content)
        return read_records(path)


def record_in(content):
    (record,) = records_in(content)
    return record


def read(file):
    return record_in(json.dumps(file).encode())


def whole_game(rules, seed):
    game, chance = Game(rules, seed), random.Random(seed)
    while not game.is_over:
        game.apply(steered(game, chance))
    return game


def story(game):
    return [(h.dealt, h.upcard, h.dealer, h.actions, h.score) for h in game.finished_hands]


@pytest.fixture
def file():
    """Two copies of a deal that N-S score 1 from."""
    file = egn_of(position(PLAY, **HANDS))
    file["deals"].append(copy.deepcopy(file["deals"][0]))
    del file["metadata"]["finalScore"]
    return file


def parts(file):
    deal = file["deals"][0]
    return deal["initialState"], deal["phases"][0], deal["phases"][1]["tricks"]


def test_a_deal_is_written_in_the_formats_own_terms(file):
    assert (file["fileType"], file["version"]) == ("Euchre Game Notation", "1.4")
    start, bidding, tricks = parts(file)
    assert (start["dealer"], start["upCard"]) == (3, "9h")
    assert set(start["playerCards"][0]) == {"Jh", "Jd", "Ah", "9s", "Ts"}
    assert (bidding["calls"], bidding["isAlone"], bidding["discard"]) == (["Order"], False, "Js")
    assert tricks[0] == ["Jh", "9c", "Kh", "9h"]
    assert read(file).final_score == [2, 0]


@settings(max_examples=40)
@given(any_rules | strategies.sampled_from(PRESETS), seeds)
def test_a_game_comes_back_equal(rules, seed):
    game = whole_game(rules, seed)
    record = read(egn_of(game))
    assert (record.problems, record.notes, record.finished) == ([], [], True)
    assert (record.rules, record.final_score) == (game.rules, list(game.score.values()))
    assert story(record.to_game()) == story(game)


@settings(max_examples=60)
@given(rules=any_rules, seed=seeds)
def test_an_unfinished_game_can_be_taken_up_again(tmp_path_factory, rules, seed):
    game, path = somewhere(rules, seed), tmp_path_factory.mktemp("egn") / "game.egn"
    write_record(game, path)
    again = read_record(path).to_game()
    assert story(again) == story(game)
    if game.actions and game.phase != "lone defence":
        assert (again.hands, again.actions) == (game.hands, game.actions)


def test_the_environments_and_matches_write_records(euchre, tmp_path):
    env = euchre_v0.env(episode="hand")
    env.reset(seed=0)
    for _ in env.agent_iter():
        observation, _, done, _, _ = env.last()
        env.step(None if done else int(observation["action_mask"].argmax()))
    write_record(env.game, "aec.egn")
    assert story(read_record("aec.egn").to_game()) == story(env.game)

    single, done = gymnasium.make("euchre_env/Euchre-v0").unwrapped, False
    single.reset(seed=0)
    while not done:
        done = single.step(single.action_masks().argmax())[2]
    write_record(single.game, "single.egn")
    assert read_record("single.egn").finished

    assert euchre("eval", "champion", "rules", "--deals", 20, "--record", "match")[0] == 0
    leads = []
    for record in map(read_record, sorted((tmp_path / "match").iterdir())):
        ours = record.players.index("champion")
        leads.append(record.final_score[ours] - record.final_score[1 - ours])
    assert len(leads) == 40
    assert np.mean(leads) == evaluate("champion", "rules", deals=20).mean


def test_hands_and_the_discard_need_not_be_given(file):
    start, bidding, _ = parts(file)
    del start["playerCards"], bidding["discard"]
    record = read(file)
    assert (record.points, record.problems) == ([[1, 0], [1, 0]], [])
    known, everything = to_arrays(record), to_arrays(record, assumed=True)
    assert set(known["seat"][known["deal"] == 0]) == {0, 1, 2}
    assert not known["assumed"].any()
    assert set(everything["seat"][everything["assumed"]]) == {3}
    assert np.array_equal(everything["observation"][~everything["assumed"]], known["observation"])


def test_a_listed_dealer_keeps_its_bids_when_only_the_discard_is_unknown():
    game = position("pass, pass, pass, call H, discard JS, JH, 9C, KH, 9H", **HANDS)
    file = json.loads(record_text([game], NAMES))
    del parts(file)[1]["discard"]
    assert len(to_arrays(read(file), player="w")["action"]) == 1
    assert to_arrays(read(file), player="w", assumed=True)["assumed"].tolist() == [False, True]


def test_rows_after_an_unscored_deal_are_assumed_because_they_hold_the_score(file):
    del parts(file)[2][1:]
    record = read(file)
    assert record.points == [None, [1, 0]]
    assert set(to_arrays(record)["deal"]) == {0}
    arrays = to_arrays(record, assumed=True)
    assert np.array_equal(arrays["assumed"], arrays["deal"] == 1)


def test_placeholders_are_resolved_where_only_one_card_fits(file):
    tricks = parts(file)[2]
    tricks[0][0], tricks[1][0], tricks[0][1], tricks[2][0] = "R", "L", "Nc", "At"
    tricks[4][3] = "Xx"
    assert read(file).problems == []
    del parts(file)[0]["playerCards"]
    (problem,) = read(file).problems
    assert (problem.kind, problem.trick, problem.card) == ("incomplete", 5, "Xx")


def test_the_keys_of_version_one_are_read(file):
    start, bidding, _ = parts(file)
    file |= {"version": "1.0.0", "timings": {}}
    start |= {"player_cards": start.pop("playerCards"), "kitty": ["", "", ""]}
    bidding["calls_annotations"] = {"0": ["bold"]}
    record = read(file)
    assert (record.final_score, record.problems, record.notes) == ([2, 0], [], [])


def test_a_revoke_is_placed_and_the_other_deals_are_read(file):
    tricks = parts(file)[2]
    tricks[1][3], tricks[2][3] = tricks[2][3], tricks[1][3]
    record = read(file)
    (problem,) = record.problems
    assert (problem.deal, problem.trick, problem.card, problem.kind) == (0, 2, "JC", "illegal")
    assert "revoke" in str(problem)
    assert record.points[1] == [1, 0]
    assert set(to_arrays([record])["deal"]) == {1}


@pytest.mark.parametrize(
    ("card", "reason"), [("9c", "played in trick 1"), ("Js", "discarded"), ("Td", "not dealt")]
)
def test_an_impossible_card_is_placed(file, card, reason):
    parts(file)[2][4][1] = card
    problem = read(file).problems[0]
    assert (problem.deal, problem.trick, problem.card) == (0, 5, card.upper())
    assert reason in problem.reason


@pytest.mark.parametrize(
    "ruleset", [{"min_rank": 2}, {"num_players": 3}, {"std": "yes"}, {"loner_lead": "ANY"}]
)
def test_a_house_rule_that_is_mistyped_or_bears_on_every_deal_is_refused_by_name(file, ruleset):
    file["metadata"]["ruleset"] |= ruleset
    with pytest.raises(EuchreError, match=next(iter(ruleset))):
        read(file)


def first_hand(is_wanted, rules=None):
    """The first finished hand of that kind in games of random moves."""
    hands = (hand for seed in range(300) for hand in whole_game(rules, seed).finished_hands)
    return next(hand for hand in hands if hand.maker and is_wanted(hand))


def makers_won(hand):
    """Whether they took each trick."""
    return [trick.winner in ("NS" if hand.maker in "NS" else "EW") for trick in hand.tricks]


@pytest.mark.parametrize(
    ("ruleset", "is_alone", "won", "makers_points"),
    [
        ({"fast_break": True}, False, [False, False, True, True, True], 0),
        ({"loner_march_score": 8}, True, [True] * 5, 8),
        ({"loner_euchred_score": 6}, True, [False] * 5, -6),
    ],
)
def test_a_house_rule_that_is_not_played_costs_only_the_deals_on_which_it_bears(
    file, ruleset, is_alone, won, makers_points
):
    hand = first_hand(lambda h: bool(h.sitting_out) == is_alone and makers_won(h) == won)
    file["deals"][1] = json.loads(record_text([hand], NAMES))["deals"][0]
    file["metadata"]["ruleset"] |= ruleset
    record, (name,) = read(file), ruleset
    north_south, east_west = record.points[1]
    assert (north_south - east_west) * (1 if hand.maker in "NS" else -1) == makers_points
    assert [(p.deal, p.kind, name in p.reason) for p in record.problems] == [
        (1, "unsupported", True)
    ]
    assert name in record.notes[0]
    assert set(to_arrays(record)["deal"]) == {0}


def test_the_fourth_token_buys_a_point(file):
    file["metadata"]["ruleset"]["four_trick_tokens"] = True
    hand = first_hand(lambda h: h.maker == "N" and not h.sitting_out and sum(makers_won(h)) == 4)
    file["deals"] = json.loads(record_text([hand], NAMES))["deals"] * 5
    record = read(file)
    assert [points[0] for points in record.points] == [1, 1, 1, 2, 1]
    assert [problem.deal for problem in record.problems] == [3]


def test_a_record_with_house_rules_can_be_sent_to_another_process(file):
    del file["metadata"]["description"]
    file["metadata"]["ruleset"] |= {"fast_break": True, "loner_march_score": 77}
    record = read(file)
    assert len(record.notes) == 2
    assert pickle.loads(pickle.dumps(record)).to_dict() == record.to_dict()


def test_an_unknown_house_rule_is_named_and_may_excuse_a_deal(file):
    file["metadata"]["ruleset"]["screw_all"] = True
    parts(file)[2][4][1] = "9c"
    record = read(file)
    assert "screw_all" in record.notes[0]
    assert {(problem.deal, problem.kind) for problem in record.problems} == {(0, "unsupported")}


@pytest.fixture
def joker(file):
    """Another program's record, in which West turns up the joker as a heart and takes three tricks."""
    del file["metadata"]["description"], file["deals"][1]
    file["metadata"]["ruleset"]["joker"] = True
    start, _, tricks = parts(file)
    start["upCard"] = "B"
    play = "Jh 9c Kh B, Ad 9s Qd 9d, Th Jd Tc Qs, Ah Ks Kc Qc, Ts As Ac Jc"
    tricks[:] = map(str.split, play.split(", "))
    return file


@pytest.mark.parametrize(
    "calls", ["Pass Pass Pass h", "Pass Pass Pass Order", "Pass " * 7 + "h"], ids=str.strip
)
def test_a_dealer_may_name_the_suit_of_a_joker_that_is_turned_up(joker, calls):
    parts(joker)[1]["calls"] = calls.split()
    record = read(joker)
    assert [(p.kind, "hearts is named" in p.reason) for p in record.problems] == [
        ("unsupported", True)
    ]
    assert record.points == [[0, 1]]
    assert not len(to_arrays(record, assumed=True)["action"])


def test_a_revoke_is_still_caught_under_the_suit_that_the_joker_stood_for(joker):
    parts(joker)[1]["calls"] = ["Pass"] * 3 + ["h"]
    parts(joker)[2][0][2], parts(joker)[2][2][3] = "Qs", "Kh"
    assert "revoke: South plays QS to a lead of hearts" in read(joker).problems[0].reason


def test_a_joker_that_is_ordered_up_is_not_taken_for_a_spade_unless_the_play_shows_it(joker):
    parts(joker)[2][:] = []
    (problem,) = read(joker).problems
    assert (problem.kind, "which suit" in problem.reason) == ("incomplete", True)


def test_house_rules_are_written_in_the_formats_own_terms():
    rules = "anything-goes,lowest_rank=7,joker=true,lone_march_points=5,lone_euchre_points=3"
    actions = (
        "go under, show 7C, show 8D, show TS, pass, pass, pass, pass, alone N, give B, discard AS"
    )
    game = position(
        actions, rules=rules, north="7C 8D TS AS KS", south="B AC KC QC JC", kitty="JH JD AH"
    )
    file = json.loads(record_text([game], NAMES))
    keys = (
        "min_rank joker allow_no_trump go_under partners_best loner_march_score loner_euchred_score"
    )
    assert [file["metadata"]["ruleset"][key] for key in keys.split()] == [7, *[True] * 4, 5, 3]
    assert file["deals"][0]["phases"][0]["calls"][-1] == "n"
    assert file["deals"][0]["phases"][0]["cardExchanges"] == [
        {"sender": 0, "receiver": 0, "cards": ["7c", "8d", "Ts"]},
        {"receiver": 0, "cards": ["Jh", "Jd", "Ah"]},
        {"sender": 2, "receiver": 0, "cards": ["B"]},
        {"sender": 0, "receiver": 0, "cards": ["As"]},
    ]
    del file["metadata"]["description"]
    assert read(file).rules == game.rules


def blurred(cards, chance):
    """As given, not at all, in part, or with placeholders."""
    vague = [chance.choice([card, "Xx", card[0] + "x", "X" + card[-1]]) for card in cards]
    vague = ["Xx" if card == "B" else token for card, token in zip(cards, vague, strict=True)]
    some = [card for card in cards if chance.random() < 0.6]
    return chance.choice([cards, cards, [], some, vague, ["Xx"] * len(cards)])


def hide_cards(deal, chance, is_ours):
    start, bidding = deal["initialState"], deal["phases"][0]
    hands, exchanges = start["playerCards"], bidding.pop("cardExchanges", [])
    start["playerCards"] = chance.choice([hands, [], [blurred(hand, chance) for hand in hands]])
    if "discard" in bidding and (discard := blurred([bidding.pop("discard")], chance)):
        bidding["discard"] = discard[0]
    kept = [each for each in exchanges if chance.random() < 0.6]
    if is_ours and len(kept) < len(exchanges):  # or it would pass for a whole deal of ours
        start["playerCards"] = start["playerCards"][:3]
    if kept:
        bidding["cardExchanges"] = [e | {"cards": blurred(e["cards"], chance)} for e in kept]
    if start["upCard"] == "B" and bidding["calls"][-1] == "Order" and not is_ours:
        bidding["calls"][-1] = "s"  # or the record would not say which suit the joker stood for
    if start["upCard"] != "B" and chance.random() < 0.1:
        start["upCard"] = "X" + start["upCard"][1]


def with_hidden_cards(rules, seed):
    """A game's full record, and one that lacks some cards which were not played."""
    chance = random.Random(seed)
    if not (is_ours := chance.random() < 0.5):  # other programs have only EGN's own settings
        file = json.loads(record_text([Game(rules, 0)], NAMES))
        del file["metadata"]["description"]
        rules = read(file).rules
    full = egn_of(whole_game(rules, seed))
    file = copy.deepcopy(full)
    if not is_ours:
        del file["metadata"]["description"]
    for deal in file["deals"]:
        hide_cards(deal, chance, is_ours)
    return full, file


def rows_of(record):
    arrays = to_arrays(record)
    columns = ("deal", "seat", "observation", "action_mask", "action")
    return {
        tuple(value.tobytes() for value in row)
        for row in zip(*(arrays[name] for name in columns), strict=True)
    }


@settings(max_examples=80, derandomize=True)
@given(any_rules | strategies.just("anything-goes"), seeds)
@pytest.mark.release
def test_a_record_that_lacks_hidden_cards_is_scored_and_holds_nothing_false(rules, seed):
    full, record = map(read, with_hidden_cards(rules, seed))
    assert (record.problems, record.points) == ([], full.points)
    assert rows_of(record) <= rows_of(full)
    arrays = to_arrays(record, assumed=True)
    assert arrays["action_mask"][np.arange(len(arrays["action"])), arrays["action"]].all()
    with contextlib.suppress(EuchreError):
        assert story(record.to_game()) == story(full.to_game())


@pytest.mark.release
@settings(max_examples=60, derandomize=True)
@given(any_rules | strategies.just("anything-goes"), seeds)
def test_a_record_that_lacks_played_cards_or_trump_holds_nothing_false(rules, seed):
    (full, file), chance = with_hidden_cards(rules, seed), random.Random(seed)
    for deal in (deal for deal in file["deals"] if len(deal["phases"]) == 2):
        tricks, loss = deal["phases"][1]["tricks"], chance.randrange(5)
        if loss == 0:
            del tricks[chance.randrange(5) :]
        elif loss == 1:
            chance.choice(tricks)[chance.randrange(2)] = "Xx"
        elif loss == 2 and deal["initialState"]["upCard"] != "B":
            deal["initialState"]["upCard"] = "Xx"
    full, record = read(full), read(file)
    assert {problem.kind for problem in record.problems} <= {"incomplete"}
    assert all(got in (None, real) for got, real in zip(record.points, full.points, strict=True))
    assert rows_of(record) <= rows_of(full)


@pytest.mark.release
@settings(max_examples=40, derandomize=True)
@given(any_rules | strategies.just("anything-goes"), seeds)
def test_a_revoke_that_the_later_play_proves_is_caught_whatever_is_hidden(rules, seed):
    full, file = with_hidden_cards(rules, seed)
    for number, hand in enumerate(read(full).to_game().finished_hands):
        if not hand.tricks:
            continue
        # The last to play to the fourth trick follows suit, loses, and has another suit left.
        game, (fourth, fifth) = state_of(hand), hand.tricks[3:]
        seat, card = fourth.plays[-1]
        last = dict(fifth.plays)[seat]
        led, played, left = (
            SUIT_OF[game.trump, CODE_OF[c]] for c in (fourth.plays[0][1], card, last)
        )
        if played == led and left not in (led, game.trump) and fourth.winner != seat:
            tricks = file["deals"][number]["phases"][1]["tricks"]
            place = fifth.plays.index((seat, last))
            tricks[3][-1], tricks[4][place] = tricks[4][place], tricks[3][-1]
            found = {(problem.deal, problem.trick, problem.card) for problem in read(file).problems}
            assert (number, 4, last) in found


@pytest.fixture
def under():
    """Another program's record. North shows 9S, TS and 9C, takes JH, JD and AH, and scores 1."""
    hands = HANDS | {"north": "9S TS 9C AS QD", "east": "KS KD TD TC JS", "west": "TH QH QC JC AD"}
    actions = (
        "go under, show 9S, show TS, show 9C, call H, discard JC, "
        "JH, TC, KH, 9H, JD, TD, 9D, TH, AH, JS, QS, QH, QD, KD, KC, AD, QC, AS, KS, AC"
    )
    rules = "going_under=any-three"
    file = egn_of(position(actions, rules=rules, kitty=["JH", "JD", "AH"], **hands))
    del file["metadata"]["description"]
    return file


TAKEN = {"receiver": 0, "cards": ["Jh", "Jd", "Ah"]}


@pytest.mark.parametrize("lists_hands", [True, False])
@pytest.mark.parametrize(
    "exchanges",
    [[TAKEN], [TAKEN | {"sender": 0}], [TAKEN | {"cards": ["Xx"] * 3}], []],
    ids=["taken", "taken from itself", "placeholders", "nothing"],
)
def test_going_under_need_not_be_given_in_full(under, exchanges, lists_hands):
    start, bidding, _ = parts(under)
    bidding["cardExchanges"] = exchanges
    if not lists_hands:
        del start["playerCards"]
    record = read(under)
    assert (record.final_score, record.problems) == ([1, 0], [])
    assert set(to_arrays(record)["action"]) <= {46}  # only going under itself can be known
    with pytest.raises(EuchreError, match="deal 1"):
        record.to_game()


def test_a_card_is_impossible_if_no_unrecorded_exchange_explains_it(under):
    _, bidding, tricks = parts(under)
    del bidding["cardExchanges"]
    tricks[4][1] = "Jc"
    problem = read(under).problems[0]
    assert (problem.reason, problem.trick) == ("North plays JC, which was discarded", 5)


def test_a_seat_without_three_low_cards_did_not_go_under(under):
    start, bidding, _ = parts(under)
    del bidding["cardExchanges"]
    start["playerCards"][0], start["playerCards"][3] = ["9s", "Ts", "Jc", "As", "Qd"], []
    del bidding["discard"]
    assert read(under).problems[0].reason == "North plays JH, which it was not dealt"


def test_silence_costs_no_rows_where_the_cards_show_that_nobody_went_under(file):
    del file["metadata"]["description"]
    rows = len(to_arrays(read(file))["action"])
    file["metadata"]["ruleset"]["go_under"] = True
    assert len(to_arrays(read(file))["action"]) == rows


@pytest.mark.parametrize("is_written", [True, False])
def test_a_farmers_hand_that_is_not_played_here_is_still_scored(under, is_written):
    under["metadata"]["ruleset"] |= {"go_under": False, "farmers": True}
    if not is_written:
        del parts(under)[1]["cardExchanges"]
    record = read(under)
    assert (record.points, [p.kind for p in record.problems]) == ([[1, 0]], ["unsupported"])
    assert len(to_arrays(record, assumed=True)["action"]) == 0


def test_one_unknown_discard_cannot_excuse_two_revokes():
    file = json.loads(record_text([position("call H, discard JS, JH, 9C, KH, 9H", **HANDS)], NAMES))
    _, bidding, tricks = parts(file)
    del bidding["discard"]
    tricks[0][3] = "Ad"  # West holds both 9H and TH
    assert [problem.kind for problem in read(file).problems] == ["incomplete", "illegal"]


@pytest.mark.parametrize(("tricks", "points"), [(4, [1, 0]), (3, None)])
def test_a_deal_that_stops_early_is_scored_once_its_points_are_certain(file, tricks, points):
    del parts(file)[0]["playerCards"], parts(file)[2][tricks:]
    record = read(file)
    assert (record.points[0], record.problems[0].kind) == (points, "incomplete")


def test_a_hand_that_is_saved_in_mid_play_has_not_scored_yet():
    game = position(PLAY.removesuffix(", AD, TS"), **HANDS)
    record = record_in(record_text([game], NAMES).encode())
    assert (record.points, record.final_score, record.notes) == ([None], [0, 0], [])


def test_an_unknown_card_that_cannot_win_its_trick_leaves_the_score_known(file):
    del parts(file)[0]["playerCards"]
    parts(file)[2][0][1] = "Xx"
    assert read(file).points[0] == [1, 0]


def test_a_deal_with_an_unknown_upcard_is_scored_if_one_trump_fits_the_play(file):
    parts(file)[0]["upCard"] = "Xx"
    record = read(file)
    assert record.points[0] == [1, 0]
    assert set(to_arrays(record, assumed=True)["deal"]) == {1}


@pytest.mark.release
@settings(max_examples=20, derandomize=True)
@given(any_rules | strategies.just("anything-goes"), seeds)
def test_the_tables_frames_show_a_card_only_where_it_really_was(rules, seed):
    full, record = map(read, with_hidden_cards(rules, seed))
    for real, deal in zip(full.deals, record.deals, strict=True):
        frames = recorded_frames(deal, [0, 0], 10)
        assert all(move["action"] != "show" for move in frames[-1]["before_play"])
        if deal.is_certain:
            for frame, truth in zip(frames, recorded_frames(real, [0, 0], 10), strict=True):
                for seat, shown in frame["seats"].items():
                    assert set(shown["cards"]) <= set(truth["seats"][seat]["cards"])


def test_a_game_of_over_a_hundred_deals_is_saved():
    game = Game("redeal", 0)
    while len(game.finished_hands) < 120:
        game.apply("pass")
    assert story(read(egn_of(game)).to_game()) == story(game)


def test_a_call_that_the_ruleset_does_not_allow_skips_only_that_deal(file):
    parts(file)[1]["calls"] = ["Pass"] * 4 + ["n"]
    record = read(file)
    assert record.points == [None, [1, 0]]
    assert "no trump is called" in record.problems[0].reason


def test_a_game_of_fixed_length_ends_with_its_deals(file):
    file["metadata"] = {"players": NAMES, "initialScore": [11, 0], "ruleset": {"num_deals": 2}}
    record = read(file)
    assert (record.final_score, record.finished, record.problems) == ([13, 0], True, [])


@pytest.mark.parametrize(("code", "ranks"), [(0, "9TJQKA"), (1, "89TJQKA"), (2, "789TJQKA")])
def test_a_packed_deal_equals_the_plain_one(file, code, ranks):
    del file["metadata"]["description"]
    file["metadata"]["ruleset"]["min_rank"] = int(ranks[0])
    start, bidding, tricks = parts(file)
    start["playerCards"][1][start["playerCards"][1].index("9c")] = tricks[0][1] = ranks[0] + "c"
    deck = [rank + suit for rank in ranks for suit in "shcd"]
    fields = [(3, 4), (3, 3), (3, 3), (code, 2), (deck.index("9h"), 5), (1, 1)]
    for hand in start["playerCards"]:
        fields += [(5, 4), *((deck.index(card), 5) for card in hand)]
    fields += [(2, 3), (0, 1), (1, 1), (0, 1), (1, 1), (deck.index(bidding["discard"]), 5), (0, 1)]
    fields += [(1, 1), (5, 3)]
    for card in (card for trick in tricks for card in trick):
        fields.append((deck.index(card), (len(deck) - 1).bit_length()))
        deck.remove(card)
    bits = "".join(f"{value:0{width}b}" for value, width in fields) + "001010"
    bits += "0" * (-len(bits) % 8)
    packed = base64.urlsafe_b64encode(int(bits, 2).to_bytes(len(bits) // 8)).decode().rstrip("=")
    plain = story(read(file).to_game())
    file["deals"][0] = packed
    assert story(read(file).to_game()) == plain
    file["deals"][0] = packed[:20]
    assert read(file).points == [None, [1, 0]]


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(file):
    text = json.dumps(file, indent=2).replace("\n", "\r\n")
    assert story(record_in(text.encode("utf-8-sig")).to_game()) == story(read(file).to_game())


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "it is empty"),
        (b'{"fileType": "Chess"}', "not the record of a Euchre game"),
        (b'```\n{"fileType": "Euchre Game Notation"}\n```', "other text around the record"),
        (b"we won 10 to 7", "not the record of a Euchre game"),
        (b"\x89PNG\r\n\x1a\n", "it is a picture"),
        (b"\0\0\0\x18ftypheic", "it is a picture"),
        (rb"{\rtf1\ansi", "it is an office document"),
        (b"{} {}", "give each game its own file"),
        (b"%PDF-1.7", "it is a PDF document"),
        ('{"title": "Zoë"}'.encode("cp1252"), "UTF-8"),
        (b'{"fileType": "Euchre Ga', "breaks off before its end"),
        (b'{\n"a": 1\n"b": 2}', "damaged in line 3"),
        (b'{"a":' + b"[" * 100_000, "damaged in line 1"),
        (b" " * 2**23, "over 4 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_gets_one_line(refused, tmp_path, content, reason):
    (tmp_path / "bad.egn").write_bytes(content)
    assert reason in refused("review", "bad.egn")


def test_a_mistake_in_the_shape_is_placed_and_explained(file):
    parts(file)[2][1][2] = 9
    del file["deals"][1]["initialState"]["dealer"]
    assert list(map(str, read(file).problems)) == [
        'deal 1: entry 3 of entry 2 of "tricks" should be a string',
        'deal 2: "dealer" is missing',
    ]
    file["metadata"]["initialScore"] = "0-0"
    with pytest.raises(EuchreError, match='"initialScore" should be a list'):
        read(file)


def test_a_record_with_no_deals_is_read_but_not_reviewed(file, refused, tmp_path):
    (tmp_path / "new.egn").write_text(json.dumps(file | {"deals": []}))
    assert read_record("new.egn").points == []
    assert "new.egn: it holds no deals" in refused("review", "new.egn")
    with pytest.raises(EuchreError, match="no deals"):
        review(read(file | {"deals": []}))


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


PARSERS_WORDS = r"\n|[Ii]nput|[Ff]ield|valid|JSON"
JUNK = [None, -1, 2, 7, 10**30, 0.5, True, "", "Xx", "Jh", "R", "Pass", "Order", "s", [], {}, [[]]]


@functools.cache
def two_deals(rules, seed):
    file = egn_of(whole_game(rules, seed))
    return json.dumps(file | {"deals": file["deals"][:2]})


@pytest.mark.release
@settings(max_examples=500)
@given(strategies.sampled_from(PRESETS), seeds)
def test_a_damaged_file_is_read_in_part_or_refused_clearly(rules, seed):
    chance, file = random.Random(seed), json.loads(two_deals(rules, seed % 5))
    for _ in range(chance.randint(1, 4)):
        parent, key = chance.choice(list(places(file)))
        if chance.random() < 0.3:
            del parent[key]
        else:
            parent[key] = copy.deepcopy(chance.choice(JUNK))
    try:
        record = read(file)
    except EuchreError as error:
        assert not re.search(PARSERS_WORDS, str(error))
        return
    assert not any(re.search(PARSERS_WORDS, problem.reason) for problem in record.problems)
    unscored = {number for number, points in enumerate(record.points) if points is None}
    assert unscored <= {problem.deal for problem in record.problems}
    with contextlib.suppress(EuchreError):
        record.to_game()
    arrays = to_arrays([record], assumed=True)
    assert arrays["action_mask"][np.arange(len(arrays["action"])), arrays["action"]].all()


@pytest.mark.parametrize("rules", PRESETS)
def test_arrays_hold_what_each_seat_saw_and_did(rules):
    game = played("rules", rules=rules)
    arrays = to_arrays([read(egn_of(game))], player="e")
    env, expected = (euchre_v0 if rules in BASIC_PRESETS else euchre_v1).env(rules), []
    env.reset(seed=0)
    for action in (action for hand in game.finished_hands for action in hand.actions):
        observation = env.last()[0]
        if env.agent_selection == "player_1" and observation["action_mask"].sum() > 1:
            expected.append((observation["observation"], env.action_from_text(action)))
        env.step(env.action_from_text(action))
    observations, actions = zip(*expected, strict=True)
    assert np.array_equal(arrays["observation"], observations)
    assert arrays["action"].tolist() == list(actions)


@pytest.mark.release
def test_a_folder_may_hold_as_many_records_as_a_match_writes_by_default(file, tmp_path):
    text = json.dumps(file | {"deals": []})
    for number in range(20_000):
        (tmp_path / f"{number}.egn").write_text(text)
    assert len(read_records(tmp_path)) == 20_000
