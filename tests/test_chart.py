"""The calling chart, and the payoffs by which it and the search weigh a hand."""

import numpy as np
import pytest

from euchre_env import Rules
from euchre_env.core.games import Games
from euchre_env.core.win_chances import chances_by_points, payoffs_from, typical_table
from euchre_env.game.deals import dealt_game


def payoffs_at(score, tricks=(0, 0)):
    games = Games.of([dealt_game(Rules(), {}, "9H", "E", {"NS": score[0], "EW": score[1]}, None)])
    games.tricks[:] = tricks
    chances = chances_by_points(typical_table(), games)
    return payoffs_from(chances, games)[0], chances[0]


@pytest.mark.parametrize("score", [(9, 8), (9, 9), (9, 0), (0, 9)])
def test_a_spare_point_is_not_worth_one_lost_game_in_ten_thousand(score):
    payoffs, chances = payoffs_at(score)
    sign = 1 if score[0] == 9 else -1
    won, marched, euchred = sign * payoffs[sign * np.array([1, 2, -2])]
    assert chances[sign] == chances[2 * sign]
    assert marched > won > 0.9999 * marched + 0.0001 * euchred


def test_a_side_that_has_won_the_game_still_tries_for_the_march():
    payoffs, _ = payoffs_at((9, 8), tricks=(3, 0))
    assert payoffs[2] - payoffs[1] == pytest.approx(0.5)


def test_payoffs_follow_the_chance_of_winning_where_no_point_is_spare():
    payoffs, chances = payoffs_at((8, 5))
    assert np.corrcoef(payoffs, chances)[0, 1] == pytest.approx(1, abs=1e-12)
