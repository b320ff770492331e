"""Positions as players type them."""

import pytest

from euchre_env import View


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
    ],
)
def test_a_position_as_players_type_it(typed):
    clean = {"seat": "S", "dealer": "N", "hand": "JD JH KS QS TC", "upcard": "9H"}
    clean["actions"] = ["pass", "call H", "discard", "AS"]
    assert View.from_dict(clean | typed) == View.from_dict(clean)
