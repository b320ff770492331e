"""The hands that training plays, and what each result pays."""

import numpy as np

from euchre_env.chances import POINTS, chances_by_points, needs, payoffs_from, win_table
from euchre_env.core.bulk import start_games
from euchre_env.core.state import SETTINGS, Array, States
from euchre_env.rules import CHOICES, as_rules
from euchre_env.states import blank_games

from .config import ANY_RULES, Config

_FADE = 0.995  # of old outcomes, per update
_PRIOR_HANDS = 300  # a score's own outcomes outweigh those of all scores after this many hands
_RANDOM_TARGETS = np.array([5, 7, 10, 10, 10, 10, 11, 15])


def draw_from(shares: dict[str, float], count: int, random: np.random.Generator) -> Array:
    weights = np.array(list(shares.values()))
    return random.choice(len(weights), count, p=weights / weights.sum())


def deal_hands(config: Config, random: np.random.Generator) -> States:
    """One update's hands, at drawn settings and scores."""
    count = config.hands_per_update
    games = blank_games(as_rules(None), count)
    drawn = draw_from(config.rules, count, random)
    for index, name in enumerate(config.rules):
        rows = np.flatnonzero(drawn == index)
        for setting in SETTINGS:
            if name != ANY_RULES:
                games[setting][rows] = blank_games(as_rules(name))[setting]
            elif setting == "target":
                games[setting][rows] = random.choice(_RANDOM_TARGETS, len(rows))
            else:
                games[setting][rows] = random.integers(
                    len(CHOICES.get(setting, "01")), size=len(rows)
                )
    start_games(games, random.integers(2**62, size=count))
    under_way = random.random((count, 1)) >= config.fresh_score_share
    # The square root leans towards the end of the game, where the score changes what is right.
    games["score"] = under_way * np.sqrt(random.random((count, 2))) * games["target"][:, None]
    return games


def no_outcomes(config: Config) -> Array:
    """Counts of hands by the dealing side's need, the other side's need, and its points."""
    targets = [
        _RANDOM_TARGETS.max() if n == ANY_RULES else as_rules(n).target for n in config.rules
    ]
    return np.zeros((max(targets) + 1, max(targets) + 1, len(POINTS)))


def count_outcomes(like: Array, started: States, finished: States) -> Array:
    counts = np.zeros_like(like)
    dealers_points = finished["points"] * (1 - 2 * (started["dealer"] & 1))
    np.add.at(counts, (*needs(started), np.searchsorted(POINTS, dealers_points)), 1)
    return counts


def remember(outcomes: Array, counts: Array) -> None:
    outcomes *= _FADE
    outcomes += counts


def payoffs_of(config: Config, games: States, outcomes: Array) -> Array:
    """`[game, points + 4]`: the reward to N-S when the hand pays them those points."""
    points = np.arange(-4.0, 5.0)
    if config.reward == "points":
        return np.tile(points, (len(games), 1))
    overall = outcomes.sum((0, 1)) + 1
    overall /= overall.sum()
    chances = chances_by_points(win_table(outcomes + _PRIOR_HANDS * overall), games)
    return payoffs_from(chances, games, overall)
