"""Advice in a player's words, and positions as players type them."""

import re

import pytest
from helpers import PRESETS, position, somewhere

from euchre_env import View, advise


@pytest.mark.parametrize("preset", PRESETS)
def test_a_hint_is_a_move_and_a_sentence_or_two_and_explains_better_figures(preset):
    for seed in range(12):
        report = advise(somewhere(preset, seed).view(), deals=60)
        best, *others = report["actions"]
        assert re.fullmatch(r"([A-Z][^.]*(\.\d\d[^.]*)?\. ?){2,3}", report["advice"])
        assert not re.search(r"\b[789TJQKA][CDHS]\b|-0\.00", report["advice"])
        if any(
            o["points"] > best["points"] or o["win_chance"] > best["win_chance"] for o in others
        ):
            assert re.search("as good|wins this game less|too little to trust", report["advice"])


def test_a_hint_gives_the_chance_that_the_search_found():
    report = advise(position(north="JH JD AH KH QH").view(), deals=100)
    assert report["advice"].startswith("Go alone in hearts. You take all five almost always")


def test_equal_cards_are_called_equal():
    game = position("call H, discard 9H", north="9S TS 9C TC JH")
    assert "as good" in advise(game.view(), deals=300)["advice"]


@pytest.mark.parametrize(
    "typed",
    [
        {"hand": "JdJhKsQsTc"},
        {"hand": "Jd Jh KQs 10c"},
        {"hand": "DJ HJ SK SQ C10", "upcard": "H9"},
        {"hand": "J♦️ J♥️ K♠️ Q♠️ 10♣️"},
        {"actions": "pass order up discard AS"},
        {"actions": "Pass, order it up; discard, ace of spades"},
        {"actions": "pass pick it up discard As"},
        {"dealer": "partner"},
    ],
)
def test_a_position_as_players_type_it(typed):
    clean = {"seat": "S", "dealer": "N", "hand": "JD JH KS QS TC", "upcard": "9H"}
    clean["actions"] = ["pass", "call H", "discard", "AS"]
    assert View.from_dict(clean | typed) == View.from_dict(clean)
