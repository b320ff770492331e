"""Positions as players type them."""

import pytest

from euchre_env import EuchreError, View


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
        {"hand": "JD-JH-KS-QS-10C"},
        {"hand": "J-D J-H K-S Q-S 10-C", "upcard": "9-H"},
        {"hand": "Jd - Jh \u2013 K-Qs - 10c"},
        {"actions": "pass-order-up-discard-AS"},
        {"dealer": "partner"},
        {"upcard": "Xh"},
    ],
)
def test_a_position_as_players_type_it(typed):
    clean = {"seat": "S", "dealer": "N", "hand": "JD JH KS QS TC", "upcard": "9H"}
    clean["actions"] = ["pass", "call H", "discard", "AS"]
    assert View.from_dict(clean | typed) == View.from_dict(clean)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ({"hand": "JH JD Xh Xc xC"}, {"hand": "JH JD TH 9C TC"}),
        ({"hand": "JH Axxxc"}, {"hand": "JH AC 9C TC QC"}),
        ({"hand": "♥Jx ♣Ax ♦J"}, {"hand": "JH TH AC 9C JD"}),
        ({"rules": "lowest_rank=7"}, {"rules": "lowest_rank=7", "hand": "JH JD AH KS 7C"}),
        (
            {"actions": "pass order up discard Xc Xc Xc AC"},
            {"actions": "pass order up discard TC 9C QC AC"},
        ),
        (
            {"actions": "pass, order up, 9C, Xc"},
            {"hand": "JH JD AH KS TC", "actions": "pass, order up, 9C, TC"},
        ),
        (
            {"dealer": "S", "actions": "order up, discard Xc"},
            {"dealer": "S", "actions": "order up, discard 9C"},
        ),
    ],
)
def test_an_unnamed_small_card_is_the_lowest_that_is_named_nowhere_else(typed, meant):
    common = {"seat": "S", "dealer": "N", "upcard": "9H"}
    view = View.from_dict(common | {"hand": "JH JD AH KS Xc"} | typed)
    assert view == View.from_dict(common | {"hand": "JH JD AH KS 9C"} | meant)


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ({"hand": "JH JD Xh Xh Xh"}, "no small card in hearts is left for Xh"),
        ({"hand": "JH JD AH KS Xx"}, "not a card"),
        ({"actions": "pass, order up, Xc, Xc, Xc, Xd"}, "wins trick 1; give the winner's rank"),
    ],
)
def test_an_unnamed_card_is_refused_where_it_cannot_be_small_or_its_rank_decides(typed, reason):
    with pytest.raises(EuchreError, match=reason):
        View.from_dict(
            {"seat": "S", "dealer": "N", "upcard": "9H", "hand": "JH JD AH KS Xc"} | typed
        )


def test_advise_says_which_card_it_took_an_unnamed_one_for(euchre):
    position = "--hand", "JH JD AH Xc Xc", "--upcard", "9H", "--dealer", "right"
    status, output, _ = euchre("advise", *position, "--deals", 2)
    assert (status, "9♣ 10♣" in output) == (0, True)
