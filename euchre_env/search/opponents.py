"""Who a search takes the other seats to be: players that it knows, or styles that it reads."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Protocol, Self

import numpy as np

from .._util.arrays import Array
from ..core.bulk import CALLING, CARD_PLAY
from ..core.games import Games
from ..core.one_game import OneGame
from ..core.sampling import sampled
from ..core.state import DISCARDING, ROUND_TWO
from ..game import View
from ..game.game import endings_before
from ..game.notation import parse_seat
from ..game.position import state_of
from ..play.agent import softmax
from .rollouts import Determinizations, RolloutPolicy
from .styles import CHAMPION, chances_by_style, shipped_styles

# Before it has seen a seat play. The training strangers share what is left.
_FIRST_GUESS = {
    "champion-2": 0.15,
    "rules": 0.04,
    "any club player": 0.15,
    "any network player": 0.06,
}
_ONE_STYLE = 0.6  # the chance that a seat's cards are in the style of its bids
_CHANGE = 0.03  # the chance, after each hand, that a seat starts to play like someone else
_SLIP = 0.01  # any move may be one, so that no style and no deal is ever ruled out
_DEALS_PER_ENDING = 24  # to stand for the cards that a finished hand did not show
_IMITATED = ("champion", "champion-2")
# A seat is a copy of a policy, or only resembles it. Each pair is (copy, lookalike).
_BIDS = np.array([[0.15, 0.8], [0.0003, 0.003]], np.float32)  # temperatures, then shares of slips
_CARDS = np.array([[0.3, 1.5], [0.005, 0.08]], np.float32)


class OpponentModel(Protocol):
    @property
    def guide(self) -> RolloutPolicy:
        """The searching seat's own policy."""

    @property
    def odds(self) -> Array:
        """`[seat, style of bids, style of cards]`, which add up to one for each seat."""

    def chances(self, games: Games, codes: Array) -> Array:
        """`[game, style]`: the chance that the seat to act makes that move."""

    def worlds(self, deals: Games, styles: Array, seat: int) -> Determinizations:
        """With players for `styles[deal, seat, part]`, and one for the searching `seat`."""


def part_of(phase: int) -> int:
    return CALLING if phase < DISCARDING else CARD_PLAY


@dataclass(frozen=True)
class Copies:
    """Every seat plays like one policy."""

    guide: RolloutPolicy
    odds = np.tile(np.eye(2) / 2, (4, 1, 1))

    def chances(self, games: Games, codes: Array) -> Array:
        temperatures, slips = _BIDS if games.phase[0] <= ROUND_TWO else _CARDS
        chances = np.ones((len(games), len(slips)), np.float32)
        rows = np.flatnonzero(games.have_choices(games.rows))
        firsts, places = games.distinct_views(rows)
        logits = self.guide.logits_at(games, rows[firsts])
        taken = softmax(logits / temperatures[:, None, None])[:, places, codes[rows]].T
        choices = np.isfinite(logits).sum(1)[places, None]
        chances[rows] = (1 - slips) * taken + slips / choices
        return chances

    def worlds(self, deals: Games, styles: Array, seat: int) -> Determinizations:
        return Determinizations.of_one_position(deals, self.guide)


@functools.cache
def first_odds() -> Array:
    names = shipped_styles().names
    rest = (1 - sum(_FIRST_GUESS.values())) / (len(names) - len(_FIRST_GUESS))
    shares = np.array([_FIRST_GUESS.get(name, rest) for name in names])
    joint = _ONE_STYLE * np.diag(shares) + (1 - _ONE_STYLE) * np.outer(shares, shares)
    return np.tile(joint.astype(np.float32), (4, 1, 1))


@dataclass(frozen=True)
class Reading:
    """What one seat makes of the others' styles, after the hands that it has seen.

    This is the belief over types of PLASTIC (Barrett and others, 2017).
    """

    guide: RolloutPolicy
    odds: Array = field(default_factory=first_odds)

    def chances(self, games: Games, codes: Array) -> Array:
        chances: Array = (1 - _SLIP) * chances_by_style(games, codes) + _SLIP / 3
        return chances

    def worlds(self, deals: Games, styles: Array, seat: int) -> Determinizations:
        styles[:, seat] = CHAMPION
        if self.guide.name in _IMITATED:
            return Determinizations(deals, [], np.zeros((len(deals), 4), np.int64), styles=styles)
        seating = np.tile(np.where(np.arange(4) == seat, 0, 1), (len(deals), 1))
        return Determinizations(deals, [self.guide], seating, styles=styles)

    def after(self, ending: OneGame, seat: int) -> Self:
        """Once this seat has seen how another hand ended."""
        deals = sampled(ending, seat, _DEALS_PER_ENDING, seed=0)
        replays = deals.copy()
        replays.restart_hands()
        fits = np.ones((4, 2, len(deals), self.odds.shape[1]))
        for move, (phase, actor, _) in enumerate(ending.moves_made()):
            codes = deals.history[:, move].astype(np.int64)
            if actor != seat:
                fits[actor, part_of(phase)] *= self.chances(replays, codes)
            replays.apply(replays.rows, codes)
        odds = self.odds * (fits[:, CALLING].swapaxes(1, 2) @ fits[:, CARD_PLAY])
        odds /= odds.sum((1, 2), keepdims=True)
        return replace(
            self, odds=((1 - _CHANGE) * odds + _CHANGE * first_odds()).astype(np.float32)
        )


def reading_after(guide: RolloutPolicy, endings: Iterable[View]) -> Reading:
    reading = Reading(guide)
    for ending in endings:
        reading = reading.after(state_of(ending), parse_seat(ending.seat))
    return reading


def reading_for(guide: RolloutPolicy, view: View) -> Reading:
    """A view from a game brings that game's earlier hands."""
    return reading_after(guide, endings_before(view) or ())
