import json

import pytest
from browsing import open_menu, sit_down
from helpers import any_rules, played, position, seeds
from hypothesis import given, settings, strategies
from playwright.sync_api import expect
from test_browser_friends import invite_group, play_to_the_end, sit
from test_records import HANDS, PLAY, egn_of, parts, read, with_hidden_cards

from euchre_env.game.position import state_of
from euchre_env.records import write_record
from euchre_env.table.session.reviews import cards_to_draw, position_to_play

# East goes alone in round two and takes five tricks. West never shows a card.
LONE_HANDS = {"north": "JH JD AH 9D TD", "east": "JS JC AS KS QS", "south": "KH QH AC KC QC"}


def only_the_play(game):
    file = egn_of(game)
    for deal in file["deals"]:
        del deal["initialState"]["playerCards"]
        deal["phases"][0].pop("discard", None)
    return file


def drawn_for(file, move):
    (deal,) = read(file).deals
    return cards_to_draw(deal, list(deal.positions())[move])


def loner():
    game = position("pass, pass, pass, pass, pass, alone S", **LONE_HANDS)
    while not game.finished_hands:
        game.apply(game.legal_actions()[0])
    return game


def test_only_the_hand_that_sat_out_is_drawn():
    file = only_the_play(loner())
    (deal,) = read(file).deals
    hands = [position_to_play(deal, 5, seed).dealt for seed in range(3)]
    for seat, cards in LONE_HANDS.items():
        assert all(set(dealt[seat[0].upper()]) == set(cards.split()) for dealt in hands)
    assert len({tuple(dealt["W"]) for dealt in hands}) > 1
    assert drawn_for(file, 5) == ["your partner's hand"]
    assert drawn_for(file, 4) == ["the hand on your right"]


def test_an_unknown_discard_is_named_and_a_whole_record_draws_nothing():
    game = position(PLAY, **HANDS)
    assert drawn_for(egn_of(game), 0) == []
    with_kitty = position(PLAY, rules="going_under=any-three", **HANDS)
    assert drawn_for(egn_of(with_kitty), 0) == ["the top of the kitty"]
    file = only_the_play(game)
    assert drawn_for(file, 0) == ["the discard"]
    del parts(file)[2][4]
    parts(file)[0]["playerCards"] = [HANDS["north"].split()]
    assert drawn_for(file, 0) == [
        "one card of the hand on your left",
        "one card of your partner's hand",
        "one card of the hand on your right",
        "the discard",
    ]


@settings(max_examples=12)
@given(any_rules | strategies.just("anything-goes"), seeds)
def test_playing_on_keeps_every_known_card_and_the_recorded_moves_stay_legal(rules, seed):
    file = with_hidden_cards(rules, seed)[1]
    if len(phases := file["deals"][0]["phases"]) == 2:
        del phases[1]["tricks"][1 + seed % 5 :]
    deal = read(file).deals[0]
    for move, view in list(deal.decisions())[-1:]:
        game = state_of(position_to_play(deal, move, seed))
        assert not any(deal.start.dealt[seat] & ~game.dealt[seat] for seat in range(4))
        assert [hand.bit_count() for hand in game.dealt] == [5] * 4
        assert game.hands[game.to_act] == state_of(view).hands[game.to_act]
        assert game.legal >> deal.codes[move] & 1


def test_cards_that_are_played_after_an_unknown_one_are_kept():
    file = only_the_play(position(PLAY, **HANDS))
    parts(file)[0]["playerCards"] = [HANDS["north"].split()]
    parts(file)[2][1][1] = "Xx"  # East's, which cannot win the trick
    dealt = position_to_play(read(file).deals[0], 0, seed=0).dealt
    assert set(dealt["S"]) == set(HANDS["south"].split())
    assert set(dealt["E"]) > {"AS", "KS", "9C", "QD"}


def upload(page, path):
    open_menu(page, "Past games")
    page.set_input_files("input[type=file]", path)


@pytest.mark.release
def test_a_review_is_listed_and_playing_on_says_what_is_drawn_and_leads_back(page, table, tmp_path):
    (tmp_path / "club night.egn").write_text(json.dumps(only_the_play(loner())))
    sit_down(page, table)
    upload(page, tmp_path / "club night.egn")
    page.wait_for_selector(".review .stepper")
    page.select_option(".findings select", "E")
    expect(page.locator(".findings")).to_contain_text("margin for East and West is +4 points")
    expect(page.locator(".findings")).to_contain_text("East and West 4, North and South 0")
    expect(page.locator(".findings")).to_contain_text("East and West's chance")
    page.locator(".stepper input").fill("5")
    expect(page.locator(".caption")).to_contain_text("(East) chose: Go alone in spades.")

    page.locator(".stepper input").fill("9")
    expect(page.locator(".caption")).to_contain_text("East took the trick")
    expect(page.locator("dialog .played")).to_have_count(3)
    page.get_by_role("button", name="Forward").click()
    expect(page.locator(".caption")).to_contain_text("(East) chose: Lead the")
    expect(page.locator("dialog .played")).to_have_count(0)

    caption = page.inner_text(".caption")
    page.get_by_role("button", name="Play on from here").click()
    expect(page.locator(".drawn")).to_have_text("your partner's hand")
    page.get_by_role("button", name="Play on", exact=True).click()
    expect(page.locator(".question")).to_contain_text("Practice")
    page.reload()
    page.click('[data-key="leave"]')
    expect(page.locator(".caption")).to_have_text(caption)

    page.keyboard.press("Escape")
    open_menu(page, "Past games")
    listed = page.locator(".uploads li", has_text="club night.egn")
    expect(listed).to_contain_text("n and s against e and w: 0 to 4, unfinished")
    listed.get_by_role("button", name="Review").click()
    page.wait_for_selector(".review .stepper")


WATCH_CAPTIONS = """() => new MutationObserver(() => {
    const caption = document.querySelector('.review .caption');
    if (caption) (window.captions ??= new Set()).add(caption.textContent);
}).observe(document.body, {subtree: true, childList: true, characterData: true})"""


@pytest.mark.release
def test_the_position_stays_while_grading_goes_on(page, table, tmp_path):
    write_record(played("random", "rules", seed=2), tmp_path / "game.egn")
    sit_down(page, table)
    page.evaluate(WATCH_CAPTIONS)
    upload(page, tmp_path / "game.egn")
    expect(page.locator(".going")).to_have_count(1)
    expect(page.locator(".going")).to_have_count(0, timeout=120_000)
    assert page.evaluate("window.captions.size") == 1


@pytest.mark.release
def test_a_friend_who_plays_on_is_led_back_to_that_decision(new_page, page, table):
    link = invite_group(host := new_page(), table, rules={"target": 1})
    for seat in "NW":
        host.click(f'[data-key="withdraw {seat}"]')
    host.keyboard.press("Escape")
    play_to_the_end({"S": host, "E": sit(page, link, "Zoë", "E")})
    page.get_by_role("button", name="Review the game").click()
    expect(page.locator(".findings")).to_contain_text("margin for East and West")
    page.locator(".stepper input").fill("0")
    caption = page.inner_text(".caption")
    page.get_by_role("button", name="Play on from here").click()
    page.click('[data-key="leave"]')
    expect(page.locator(".caption")).to_have_text(caption)
