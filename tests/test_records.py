import base64
import copy
import json
import random

import gymnasium
import numpy as np
import pytest
from helpers import BASIC_PRESETS, PRESETS, any_rules, played, position, seeds, somewhere, steered
from hypothesis import given, settings, strategies

from euchre_env import EuchreError, Game, euchre_v0, euchre_v1, evaluate
from euchre_env.records import read_record, to_arrays, write_record
from euchre_env.records.egn.writing import record_text
from euchre_env.records.record import parse_record

NAMES = ["n", "e", "s", "w"]
HANDS = {
    "north": "JH JD AH 9S TS",
    "east": "AS KS 9C TC QD",
    "south": "KH QS AC KC 9D",
    "west": "TH JS QC JC AD",
}
# North orders up 9H and takes four tricks.
PLAY = (
    "call H, discard JS, JH, 9C, KH, 9H, JD, TC, 9D, TH, AH, QD, QS, JC, "
    "9S, AS, KC, QC, KS, AC, AD, TS"
)


def egn_of(game):
    return json.loads(record_text(game.finished_hands, NAMES))


def read(file):
    return parse_record(json.dumps(file).encode())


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
    arrays = to_arrays([record])
    assert set(arrays["seat"][arrays["assumed"]]) == {3}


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
    "ruleset",
    [{"min_rank": 2}, {"num_players": 3}, {"loner_march_score": 8}, {"screw_all": True}]
    + [{key: True} for key in ("fast_break", "four_trick_tokens")],
)
def test_a_house_rule_that_is_not_played_is_named(file, ruleset):
    file["metadata"]["ruleset"] |= ruleset
    with pytest.raises(EuchreError, match=next(iter(ruleset))):
        read(file)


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


@settings(max_examples=60)
@given(any_rules, seeds, strategies.sets(strategies.sampled_from(["hands", "discard", "gift"])))
def test_a_record_that_leaves_out_hidden_cards_is_scored_and_blames_nobody(rules, seed, left_out):
    game = whole_game(rules, seed)
    for deal in (file := egn_of(game))["deals"]:
        bidding = deal["phases"][0]
        if "hands" in left_out:
            del deal["initialState"]["playerCards"]
        if "discard" in left_out:
            bidding.pop("discard", None)
        if "gift" in left_out:
            exchanges = bidding.get("cardExchanges", [])
            bidding["cardExchanges"] = [each for each in exchanges if len(each["cards"]) == 3]
    record = read(file)
    assert (record.problems, record.final_score) == ([], list(game.score.values()))
    arrays = to_arrays(record)
    assert arrays["action_mask"][np.arange(len(arrays["action"])), arrays["action"]].all()


def test_a_game_of_over_a_hundred_deals_is_saved():
    game = Game("redeal", 0)
    while len(game.finished_hands) < 120:
        game.apply("pass")
    assert story(read(egn_of(game)).to_game()) == story(game)


def test_a_call_that_the_ruleset_does_not_allow_skips_only_that_deal(file):
    parts(file)[1]["calls"] = ["Pass"] * 4 + ["n"]
    record = read(file)
    assert record.points == [None, [1, 0]]
    assert "allow_no_trump" in record.problems[0].reason


def test_a_game_of_fixed_length_ends_with_its_deals(file):
    file["metadata"] = {"players": NAMES, "initialScore": [11, 0], "ruleset": {"num_deals": 2}}
    record = read(file)
    assert (record.final_score, record.finished, record.problems) == ([13, 0], True, [])


def test_a_packed_deal_equals_the_plain_one(file):
    start, bidding, tricks = parts(file)
    deck = [rank + suit for rank in "9TJQKA" for suit in "shcd"]
    fields = [(3, 4), (3, 3), (3, 3), (0, 2), (deck.index("9h"), 5), (1, 1)]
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
    assert story(parse_record(text.encode("utf-8-sig")).to_game()) == story(read(file).to_game())


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "not an EGN file"),
        (b'{"fileType": "Chess"}', "fileType"),
        ("{}".encode("utf-16"), "UTF-8"),
        (b"[" * 100_000, "recursion limit"),
        (b" " * 2**23, "4 MiB"),
    ],
    ids=["empty", "other", "utf-16", "deep", "large"],
)
def test_a_file_that_cannot_be_read_gets_one_line(refused, tmp_path, content, reason):
    (tmp_path / "bad.egn").write_bytes(content)
    assert reason in refused("review", "bad.egn")


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


JUNK = [None, -1, 2, 7, 10**30, 0.5, True, "", "Xx", "Jh", "R", "Pass", "Order", "s", [], {}, [[]]]


@settings(max_examples=500)
@given(strategies.sampled_from(PRESETS), seeds)
def test_a_damaged_file_is_read_in_part_or_refused_clearly(rules, seed):
    chance, file = random.Random(seed), egn_of(whole_game(rules, seed % 5))
    file["deals"] = file["deals"][:2]
    for _ in range(chance.randint(1, 4)):
        parent, key = chance.choice(list(places(file)))
        if chance.random() < 0.3:
            del parent[key]
        else:
            parent[key] = copy.deepcopy(chance.choice(JUNK))
    try:
        record = read(file)
    except EuchreError as error:
        assert "\n" not in str(error)
        return
    unscored = {number for number, points in enumerate(record.points) if points is None}
    assert unscored <= {problem.deal for problem in record.problems}
    arrays = to_arrays([record])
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
