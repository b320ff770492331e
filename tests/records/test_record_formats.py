"""Binary EGN, matches and PTN, each against the plain EGN of the same game."""

import base64
import json
import random
import re

import pytest
from helpers import position, seeds
from hypothesis import given, settings, strategies
from test_records import (
    HANDS,
    PARSERS_WORDS,
    PLAY,
    egn_of,
    read,
    record_in,
    records_in,
    story,
    whole_game,
)

from euchre_env import EuchreError
from euchre_env.game.notation import parse_card
from euchre_env.game.position import state_of
from euchre_env.records import read_record, read_records, review, to_arrays
from euchre_env.records.formats import FORMATS
from euchre_env.records.reviews import annotated
from euchre_env.records.written import WrittenCard, WrittenDeal, WrittenGame

TRICKSTERS_RULES = "no_trump=true,partners_best=true,going_under=any-three,target=6"
OPTIONS = dict.fromkeys(["stickTheDealer", "allowNotrump", "callForBest", "goUnder"], True)


def varint(number):
    number %= 2**64
    low, rest = number & 127, number >> 7
    return bytes([low | 128]) + varint(rest) if rest else bytes([low])


def message(fields):
    """Protobuf's wire format, written out so that it tests our field numbers."""
    parts = []
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                parts += [varint(number << 3), varint(value)]
            elif value is not None:
                body = message(value) if isinstance(value, dict) else value.encode()
                parts += [varint(number << 3 | 2), varint(len(body)), body]
    return b"".join(parts)


def binary_phase(phase):
    if "tricks" in phase:
        return {2: {1: 1, 3: [{1: trick} for trick in phase["tricks"]]}}
    exchanges = phase.get("cardExchanges", [])
    return {
        1: {
            2: phase["calls"],
            3: phase.get("isAlone"),
            4: phase.get("aloneDefender"),
            5: phase.get("discard"),
            6: [
                {1: each.get("sender"), 2: each["receiver"], 3: each["cards"]} for each in exchanges
            ],
            7: {1: 0, 2: {1: ["bold"]}},
        }
    }


def binary_deal(deal):
    start = deal["initialState"]
    hands = [{1: hand} for hand in start["playerCards"]]
    return {
        2: {1: start.get("dealer"), 2: start["upCard"], 4: hands},
        3: list(map(binary_phase, deal["phases"])),
    }


def binary(file):
    keys = (
        "std min_rank winning_score canadian loner_lead farmers partners_best go_under joker "
        "allow_no_trump fast_break four_trick_tokens loner_march_score loner_euchred_score "
        "defend_alone"
    )
    metadata, is_packed = file["metadata"], isinstance(file["deals"][0], str)
    ruleset = metadata["ruleset"] | {"loner_lead": "LONER" in metadata["ruleset"]["loner_lead"]}
    heading = {
        3: metadata["description"],
        4: [{1: "Zoë"}, {2: {1: "e", 2: {1: "17", 2: "club"}}}, {1: "s"}, {1: "w"}],
        5: metadata["initialScore"],
        7: {number: ruleset.get(key) for number, key in enumerate(keys.split(), 1)},
    }
    deals = file["deals"] if is_packed else list(map(binary_deal, file["deals"]))
    return bytes([is_packed]) + message({1: file["fileType"], 2: "1.4", 3: heading, 4: deals})


@pytest.mark.parametrize(
    "rules",
    [
        "anything-goes,target=7",
        "british,lone_lead=left-of-loner,lowest_rank=8,lone_march_points=5,lone_euchre_points=3",
        "canadian_loner=true,target=3",
    ],
)
def test_an_expanded_binary_game_comes_back_equal(rules):
    game = whole_game(rules, 1)
    record = record_in(binary(egn_of(game)))
    assert (record.players, record.rules) == (["Zoë", "e", "s", "w"], game.rules)
    assert (record.problems, record.notes) == ([], [])
    assert story(record.to_game()) == story(game)
    without_magic_byte = record_in(binary(egn_of(game))[1:])
    assert story(without_magic_byte.to_game()) == story(game)


def test_a_condensed_binary_game_holds_packed_deals():
    file = egn_of(position(PLAY, **HANDS))
    # Version 1, dealer 3, upcard 1; one phase, of bidding: an order, not alone; the end mark.
    bits = "0001 11 00001 001 0 1 0 0 0 1010 0".replace(" ", "")
    alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
    file["deals"] = ["".join(alphabet[int(six, 2)] for six in re.findall("." * 6, bits))]
    for record in record_in(binary(file)), record_in(binary(file)[1:]):
        assert record.problems[0].reason == "play stops after 0 of 20 cards"
        assert "North called hearts" in repr(record)


def packed_play(tricks, played=()):
    """Each card is its place among those that are not yet played."""
    deck = [rank + suit for rank in "9TJQKA" for suit in "shcd" if rank + suit not in played]
    bits = f"1 {len(tricks):03b}"
    for card in (card for trick in tricks for card in trick):
        bits += f"{deck.index(card):0{(len(deck) - 1).bit_length()}b}"
        deck.remove(card)
    return bits + "0"


def packed(bits):
    octets = re.findall(".{1,8}", bits.replace(" ", ""))
    return base64.urlsafe_b64encode(bytes(int(each.ljust(8, "0"), 2) for each in octets)).decode()


def test_the_alternative_lines_of_a_packed_deal_are_kept_in_a_copy():
    file = egn_of(position(PLAY, **HANDS))
    tricks = file["deals"][0]["phases"][1]["tricks"]
    mid_trick, lone = [["9h"], ["Jd", "Tc", "9d", "Th"]], [["Jh", "9c", "Kh"]]
    bits = (
        f"0001 11 00001 010 0 1 0 0 {packed_play(tricks)} 1 {2:08b}"
        f"{4:016b} 0001 {packed_play(mid_trick, tricks[0][:3])}"
        f"{0:016b} 0010 0 0000 00 01 1 0 {packed_play(lone)} 1010"
    )
    (deal,) = json.loads(copy_of(read(file | {"deals": [packed(bits)]})))["deals"]
    first, second = deal["alternativeLines"]
    assert (first["branchIndex"], first["phases"][0]["tricks"]) == (4, mid_trick)
    bidding, play = second["phases"]
    assert (bidding["calls"], bidding["isAlone"], play["tricks"]) == (
        ["Pass"] * 5 + ["s"],
        True,
        lone,
    )
    cut_short = read(file | {"deals": [packed(bits[:-12])]})
    assert (cut_short.points, "lines are damaged" in cut_short.notes[0]) == ([[1, 0]], True)


def test_a_lone_defender_against_partners_is_kept_where_packing_cannot_drop_it():
    play = "call H, defend alone, JH, 9C, KH, JD, TC, 9D, AH, QD, QS, 9S, AS, KC, KS, AC, TS"
    game = position(play, rules="defend_alone=always", **HANDS)
    file = egn_of(game)
    bidding, tricks = file["deals"][0]["phases"][0], file["deals"][0]["phases"][1]["tricks"]
    assert (bidding["isAlone"], "aloneDefender" in bidding) == (False, False)
    assert story(read(file).to_game()) == story(game)

    # As in the test above, but with a second phase, of five tricks.
    record = read(
        file | {"deals": [packed(f"0001 11 00001 010 0 1 0 0 {packed_play(tricks)} 0 1010")]}
    )
    assert (record.problems, record.points) == ([], [[1, 0]])


def test_a_binary_field_that_is_absent_is_not_a_zero_and_one_that_is_unknown_is_named():
    file = egn_of(position(PLAY, **HANDS))
    del file["deals"][0]["initialState"]["dealer"]
    record = record_in(binary(file) + message({9: "new"}))
    assert record.problems[0].reason == '"dealer" is missing'
    assert "later version" in record.notes[0]
    with pytest.raises(EuchreError, match="cut short"):
        record_in(binary(file)[:-3])


def match(*files):
    seatings = ["a", "b", "c", "d"], ["a", "c", "b", "e"], ["e", "d", "c", "b"]
    games = [
        {"gameIndex": index, "players": seatings[index], "gameData": file}
        for index, file in enumerate(files)
    ]
    names = zip("abcde", ["Ann", "Bo", "Cy", "Di", "Di"], strict=True)
    metadata = {"players": [{"id": key, "name": name} for key, name in names]}
    return {
        "fileType": "Euchre Match Notation",
        "version": "1.0",
        "metadata": metadata,
        "games": games[::-1],
    }


def test_a_match_gives_its_games_in_order_and_one_bad_game_costs_no_other(tmp_path):
    games = [whole_game("target=2", seed) for seed in range(3)]
    file = match(*map(egn_of, games))
    file["games"][0]["gameData"]["metadata"]["ruleset"]["num_players"] = 6
    file["games"][1]["playersOverride"] = file["games"][1].pop("players")
    (path := tmp_path / "match.emn").write_text(json.dumps(file))
    first, second, third = read_records(path)
    assert [story(one.to_game()) for one in (first, second)] == list(map(story, games[:2]))
    assert second.players == ["Ann", "Cy", "Bo", "Di (e)"]
    assert "num_players" in third.problems[0].reason
    assert set(to_arrays(path, player="Ann")["record"]) == {0, 1}
    with pytest.raises(EuchreError, match="holds 3 games; read them with read_records"):
        read_record(path)


def ptn_deal(hand, options):
    """Laid out as Trickster Cards does it."""

    def cards(names):
        return "".join(name[::-1] for name in names)

    def clockwise(first):
        return ("NESW" * 2)["NESW".index(first) :][:4]

    def call(action):
        verb, _, trump = action.partition(" ")
        symbol = dict(zip("CDHSN", [*"♣♦♥♠", "NT"], strict=True)).get(trump, "Pass")
        return symbol + ("alone" if verb == "alone" else "")

    def holding(seat):
        return ".".join("".join(c[0] for c in hand.dealt[seat] if c[1] == suit) for suit in "SHDC")

    bids = [call(a) for a in hand.actions if a.split()[0] in ("pass", "call", "alone")]
    escaped = json.dumps(options).replace('"', '\\"')
    lines = [
        "% PTN -----",
        '[Event "A deal"]',
        '[GameCode "Euchre"]',
        f'[GameOptionsJson "{escaped}"]',
        '[GameScores "W:{EW} {NS} {EW} {NS}"]'.format(**hand.score),
        '[North "Ann (1234 Res)"]',
        '[East "Bo (Auto)"]',
        f'[Dealer "{hand.dealer}"]',
        f'[Deal "{hand.dealer}:{" ".join(map(holding, clockwise(hand.dealer)))}"]',
        f'[Undealt "{cards([hand.upcard, *(hand.kitty or [])])}"]',
        f'[Auction "{clockwise(hand.dealer)[1]}"]',
        " ".join(bids + ["-"] * (-len(bids) % 4)),
    ]
    shown, was_given = [], False
    for seat, action in hand.history:
        verb, _, card = action.partition(" ")
        if verb == "show" and len(shown := [*shown, card]) == 3:
            lines.append(f'[CardsAdded "{seat}:{cards(hand.kitty)}"]')
            lines.append(f'[CardsRemoved "{seat}:{cards(shown)}"]')
        elif verb == "give" or (verb == "discard" and was_given):
            lines.append(f'[CardsPassed "{seat}:{clockwise(seat)[2]}:{cards([card])}"]')
            was_given = True
        elif verb == "discard":
            lines.append(f'[CardsAdded "{seat}:{cards([hand.upcard])}"]')
            lines.append(f'[CardsRemoved "{seat}:{cards([card])}"]')
    if hand.tricks:
        columns = clockwise(hand.tricks[0].plays[0][0])
        lines.append(f'[Play "{columns[0]}"]')
        for played in (dict(trick.plays) for trick in hand.tricks):
            lines.append(" ".join(played.get(seat, "-")[::-1] for seat in columns))
    return "\n".join(lines) + "\n"


def ptn(*hands, **options):
    return "\n".join(ptn_deal(hand, OPTIONS | options) for hand in hands)


@pytest.fixture
def deal():
    return ptn(*position(PLAY, rules="going_under=any-three", **HANDS).finished_hands)


@settings(max_examples=25)
@given(strategies.sampled_from([9, 7]), seeds)
def test_a_game_in_ptn_comes_back_equal(lowest_rank, seed):
    game = whole_game(f"{TRICKSTERS_RULES},lowest_rank={lowest_rank}", seed)
    (record,) = records_in(ptn(*game.finished_hands, gameOverScore=6).encode())
    assert (record.rules, record.problems, record.notes) == (game.rules, [], [])
    assert record.players == ["Ann", "Bo (Auto)", "South", "West"]
    again = record.to_game()
    assert story(again) == story(game)
    assert [hand.kitty for hand in again.finished_hands] == [h.kitty for h in game.finished_hands]


def test_deals_that_do_not_follow_on_are_games_of_their_own_and_a_damaged_one_costs_only_itself():
    hands = whole_game(TRICKSTERS_RULES.replace("=6", "=10"), 3).finished_hands
    first, second = records_in(ptn(hands[0], hands[2], hands[3]).encode())
    assert (len(first.points), second.initial_score) == (1, list(hands[1].score.values()))
    damaged = ptn(hands[0]) + ptn(hands[1]).replace('[Dealer "', '[Dealer "?') + ptn(hands[2])
    (record,) = records_in(damaged.encode())
    assert record.final_score == list(hands[2].score.values())
    assert set(to_arrays(record)["deal"]) == {0, 2}


def test_the_older_layout_of_ptn_and_one_unknown_hand_change_nothing(deal):
    older = deal.replace('\\"', '"').replace('Euchre"]', 'Euchre"').replace("% PTN", "% PBN")
    hidden = re.sub(r'(Deal "W:)\S+', r"\1-", deal)
    mailed = "Here is the deal:\r\n" + deal.replace("\n", " \r\n").replace("♥", "♥\ufe0f")
    expected = story(record_in(deal.encode()).to_game())
    for text in older, hidden, mailed:
        for encoding in "utf-8-sig", "utf-16":
            assert story(record_in(text.encode(encoding)).to_game()) == expected


@pytest.mark.parametrize(
    "remark",
    [
        *("Thanks!", "Sent from my iPhone", "-- ", "- Bob", "*", "```", "[image: deal.png]"),
        *("Why did my partner lead SA there?", "I pass on this one", "; a comment", "{ouch}"),
    ],
)
def test_a_remark_in_ptn_changes_nothing_wherever_it_stands(deal, remark):
    unfinished = position("call H, discard JS, JH, 9C", rules="going_under=any-three", **HANDS)
    for clean in deal, ptn(unfinished):
        expected, lines = record_in(clean.encode()).to_game(), clean.splitlines()
        for place in range(len(lines) - 9, len(lines) + 1):
            text = "\n".join([*lines[:place], remark, *lines[place:]])
            game = record_in(text.encode()).to_game()
            assert (story(game), game.actions) == (story(expected), expected.actions)


def test_ptn_is_read_from_a_quoted_mail_and_only_a_whole_sixth_trick_is_a_fault(deal):
    quoted = "".join(f"> {line} % seen\n" for line in deal.splitlines())
    curly = re.sub(r'(\[\w+ )"(.*)"', r"\1“\2”", deal)
    beside = deal.replace("HJ C9 HK H9", "HJ C9 HK H9 and what else could I do")
    for text in quoted, curly, beside, deal + "HA HA so funny", deal + "why SA":
        record = record_in(text.encode())
        assert (record.points, record.problems) == ([[1, 0]], [])
    sixth = record_in(f"{deal}HQ DT DK DA".encode())
    assert "after the hand has ended" in sixth.problems[0].reason


def reading_of(record):
    deals = [(deal.knows_score, deal.codes) for deal in record.deals]
    kitties = [deal.start and deal.start.kitty[:] for deal in record.deals]
    scores = record.initial_score, record.final_score, record.points, record.finished
    return record.players, record.rules, scores, record.notes, record.problems, deals, kitties


def copy_of(record):
    return annotated(record, {"deals": [{"moves": []} for _ in record.points]})


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("^", ""),
        (r"\{", '{"aloneTake5": true, "[odd] rule}": true, '),
        (".GameScores.*", ""),
        (r"(?s)(Event.*?Event.*?Dealer \")", r"\1?"),  # later deals are scored by the file alone
        (r'Dealer "', 'Dealer "?'),
        (r"\[Play", '[CardsAdded "N:HQDTDK"]\n[CardsAdded "E:S9STC9"]\n[Play'),
        (r'Play "[NEW]', 'Play "S'),
        (r".GameScores.*|(\S+ ){3}\S+\n(?=\n|$)", ""),  # each deal stops before its last trick
        (r'(Deal "\w:)\S+ \S+', r"\1- -"),
    ],
)
def test_an_annotated_copy_of_ptn_reads_as_the_original_did(old, new):
    hands = whole_game(TRICKSTERS_RULES.replace("=6", "=10"), 3).finished_hands[:5]
    assert any(hand.sitting_out for hand in hands)
    for record in records_in(re.sub(old, new, ptn(*hands)).encode()):
        assert reading_of(record_in(copy_of(record).encode())) == reading_of(record)


def test_an_annotated_copy_invents_no_score_and_keeps_a_later_versions_keys(deal):
    metadata = json.loads(copy_of(record_in(re.sub(".GameScores.*", "", deal).encode())))[
        "metadata"
    ]
    assert (metadata["initialScore"], "finalScore" in metadata) == ([], False)
    file = egn_of(position(PLAY, **HANDS)) | {"version": "1.6"}
    file["metadata"]["teamNames"], file["deals"][0]["clock"] = ["Us", "Them"], 17
    assert json.loads(copy_of(read(file))) == file


def test_a_deal_in_ptn_may_stop_in_mid_trick_and_give_no_score():
    game = position(PLAY.removesuffix(", AD, TS"), rules="going_under=any-three", **HANDS)
    text = re.sub(r".GameScores.*", "", ptn(game))
    record = record_in(text.encode())
    assert (record.problems[0].kind, record.points) == ("incomplete", [None])
    assert record.to_game().actions == game.actions
    assert "score is not given" in record.notes[0]
    assert to_arrays(record, assumed=True)["assumed"].all()


def test_a_loner_who_needs_all_five_costs_only_the_lone_deals(deal):
    games = (whole_game(TRICKSTERS_RULES, seed) for seed in range(50))
    loner = next(
        hand
        for hand in (game.finished_hands[0] for game in games)
        if hand.sitting_out and state_of(hand).points == 1
    )
    text = re.sub(r".GameScores.*", '[GameScores "N:3 5 3 5"]', ptn(loner, aloneTake5=True))
    record = record_in(text.encode())
    assert (record.initial_score, record.points) == ([3, 3], [[0, 2]])
    assert [(p.kind, "aloneTake5" in p.reason) for p in record.problems] == [("unsupported", True)]
    record = record_in(deal.replace("{", '{"aloneTake5": true, "noWatching": true, ').encode())
    assert (record.problems, ["aloneTake5" in note for note in record.notes]) == ([], [True])


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("HJ C9 HK H9", "HJ - HK H9", "plays before its turn"),
        ('[Auction "N"]', '[Contract "♠"]\n[Auction "N"]', "does not end in its Contract"),
        ('[Auction "N"]', '[Declarer "S"]\n[Auction "N"]', "North calls"),
        ('[Auction "N"]', "[Auction N]", "line 11 should be a tag"),
        ('[Play "N"]\nHJ', '[Play "N"]\nH1', "'H1' is not a card"),
        ('[Undealt "H9', '[Undealt "H9HJ', "JH was left in the kitty, but was dealt to North"),
        ("[Play", '[CardsAdded "N:HQDTDK"]\n[CardsAdded "E:S9STC9"]\n[Play', "not played here"),
    ],
)
def test_a_fault_in_a_deal_of_ptn_is_named(deal, old, new, reason):
    assert reason in record_in(deal.replace(old, new).encode()).problems[0].reason


def test_another_game_in_ptn_is_refused_by_name(deal):
    with pytest.raises(EuchreError, match="Bid Euchre, which is not played here"):
        record_in(deal.replace("{", '{"variation": 1, ').encode())
    with pytest.raises(EuchreError, match="Spades, which is not played here"):
        record_in(deal.replace('"Euchre"', '"Spades"').encode())


def test_a_new_format_needs_only_a_reader(monkeypatch, tmp_path):
    def games(file):
        if file.text.startswith("TOY"):
            upcard, *played = (WrittenCard.exactly(parse_card(w)) for w in file.text.split()[1:])
            tricks = [played[start : start + 4] for start in range(0, 20, 4)]
            deal = WrittenDeal(dealer=3, upcard=upcard, calls=["H"], tricks=tricks)
            yield WrittenGame(players=list("nesw"), deals=[deal], initial_score=[0, 0])

    monkeypatch.setitem(FORMATS, ".toy", games)
    (tmp_path / "deal.toy").write_text(" ".join(["TOY", "9H", *PLAY.split(", ")[2:]]))
    (record,) = read_records(tmp_path)
    assert (record.points, record.problems) == ([[1, 0]], [])
    assert set(to_arrays(record)["seat"]) == {0, 1, 2}
    assert reading_of(record_in(copy_of(record).encode())) == reading_of(record)
    with pytest.raises(EuchreError, match=r"\.ptn or \.toy"):
        record_in(b"we won")


def test_a_call_that_a_reader_passes_on_unread_costs_only_its_deal(monkeypatch):
    def games(file):
        deal = WrittenDeal(dealer=3, upcard=WrittenCard.exactly(parse_card("9H")), calls=["oder"])
        yield WrittenGame(players=list("nesw"), deals=[deal], initial_score=[0, 0])

    monkeypatch.setitem(FORMATS, ".toy", games)
    assert "'oder' is not a call" in str(record_in(b"TOY").problems)


@pytest.fixture(scope="module")
def contents():
    game = whole_game(TRICKSTERS_RULES.replace("=6", "=3"), 5)
    files = [egn_of(game), egn_of(position(PLAY, **HANDS))]
    return {
        "game.egnb": binary(files[0]),
        "match.emn": json.dumps(match(*files)).encode(),
        "deals.ptn": ptn(*game.finished_hands, gameOverScore=3).encode(),
    }


@settings(max_examples=150)
@given(seed=seeds)
def test_a_damaged_file_of_any_format_is_read_in_part_or_refused_clearly(contents, seed):
    chance = random.Random(seed)
    content = bytearray(chance.choice(list(contents.values())))
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(content))
        content[at : at + chance.choice([0, 1, 1, 9])] = chance.choices(content, k=1)
    try:
        reasons = [p.reason for record in records_in(bytes(content)) for p in record.problems]
    except EuchreError as error:
        reasons = [str(error)]
    assert not any(re.search(PARSERS_WORDS, reason) for reason in reasons)


@pytest.mark.release
def test_review_takes_every_format_and_annotates_each_game_in_egn(euchre, tmp_path, contents):
    (tmp_path / "in").mkdir()
    for name, content in contents.items():
        (tmp_path / "in" / name).write_bytes(content)
    status, output, _ = euchre("review", "in", "--deals", 2, "--json", "--annotate", "marked")
    names = ["deals.ptn", "game.egnb", "match.emn#1", "match.emn#2"]
    assert (status, list(json.loads(output)["games"])) == (0, names)
    originals, copies = read_records("in"), read_records("marked")
    assert [story(one.to_game()) for one in copies] == [story(one.to_game()) for one in originals]
    assert [one.players for one in copies] == [one.players for one in originals]


@pytest.mark.release
def test_the_table_lists_each_game_of_an_upload(table, contents, tmp_path):
    for name, content in contents.items():
        table.client.post("reviews", params={"name": name}, content=content).raise_for_status()
    uploads = table.ask("GET", "uploads")
    names = ["deals.ptn", "match.emn, game 1 of 2", "match.emn, game 2 of 2", "game.egnb"]
    assert [upload["name"] for upload in uploads] == names
    assert table.ask("GET", f"reviews/{uploads[2]['key']}")["final_score"] == [1, 0]
    assert table.client.get(f"reviews/{uploads[1]['key']}-3").status_code == 404
    (tmp_path / "match.emn").write_bytes(contents["match.emn"])
    assert len(review(tmp_path / "match.emn", deals=2)["games"]) == 2
