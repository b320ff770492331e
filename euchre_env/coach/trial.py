"""Play every legal move out, on more and more deals, until each is known to be worse or level."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from .._util.arrays import Array
from .._util.intervals import Z95, Estimate, estimate
from ..agents.asking import softmax
from ..agents.search.agent import ranked_actions
from ..agents.search.belief import believed_deals
from ..agents.search.company import Reading
from ..core.games import Games
from ..core.state import ROUND_TWO
from ..core.win_chances import worth_to_actors
from ..game import View
from ..game.notation import ACTION_TEXT
from ..game.position import state_of
from .natural import most_natural
from .play_outs import PlayOuts

HINT_DEALS = 500
_ROUNDS = (1, 1, 2, 4)  # in multiples of the deals asked for
# In points at an even score.
_CLOSE = 0.06  # a cost whose whole interval lies within this is level
_NEGLIGIBLE = 0.02  # and a smaller one than this is never worse, however clear
_HOPELESS = 0.25  # a move that is clearly this far behind gets no more deals
_STANDARD_ERRORS = 3  # a game has some 150 decisions, and each is looked at several times

Standing = Literal["level", "unsure", "worse"]


class Trial:
    """Moves are actions as text. All are played out on the same deals, or on the first of them."""

    def __init__(
        self,
        reading: Reading,
        view: View,
        deals: int,
        seed: int,
        by_points: bool = False,
        rounds: Sequence[int] = _ROUNDS,
    ) -> None:
        self.view, self._reading, self._state = view, reading, state_of(view)
        codes, logits = ranked_actions(reading.guide, self._state)
        self._codes = {ACTION_TEXT[self._state.phase][code]: int(code) for code in codes}
        self.policy = dict(zip(self._codes, softmax(logits).tolist(), strict=True))
        worth = worth_to_actors(Games.of([self._state]))
        # Each scale gives what a result for N-S is worth to the seat to act.
        self.points, self.chances = worth.points[0].astype(float), worth.chances[0]
        self.weighed = self.points if by_points else worth.weighed[0]
        self.outs = {move: PlayOuts(self._state, move, Games.empty(0)) for move in self._codes}

        random, hopeful = np.random.default_rng(seed), list(self._codes)
        for multiple in rounds:
            self._play_out(hopeful, multiple * deals, random)
            self.advised = self._choice(hopeful)
            hopeful = [move for move in hopeful if self._least_cost(move) < _HOPELESS]
            if not self.moves_that_are("unsure"):
                break

    def _play_out(self, moves: Sequence[str], count: int, random: np.random.Generator) -> None:
        worlds = believed_deals(self._reading, self._state, count, random)
        played = worlds.played_on(np.array([self._codes[move] for move in moves]), whole=True)
        for move, records in zip(moves, np.split(played.data, len(moves)), strict=True):
            games = Games(np.concatenate([self.outs[move].games.data, records]))
            self.outs[move] = PlayOuts(self._state, move, games)

    def _choice(self, moves: Sequence[str]) -> str:
        worths = np.array([self._values(move, self.weighed) for move in moves])
        # Where no card makes any difference to the game, the points break the tie.
        is_tie = self._state.phase > ROUND_TWO and (worths == worths[0]).all()
        self.scale = self.points if is_tie else self.weighed
        self.advised = max(moves, key=lambda move: self._values(move, self.scale).mean())
        equals = [move for move in moves if move == self.advised or self.is_as_good(move)]
        natural = most_natural(self._state, equals)
        if natural == "pass":  # nobody passes up a call that cannot fail, unless waiting gains
            for call in (move for move in moves if move.startswith("call")):
                is_safe = not self.outs[call].chance("we are euchred").share
                if is_safe and self._is_close(call, self.scale) and self.standing(call) != "worse":
                    return call
        return natural

    def _values(self, move: str, scale: Array) -> Array:
        values: Array = scale[self.outs[move].games.points]
        return values

    def _estimate(self, samples: Array, scale: Array) -> Estimate:
        """It allows for a swing of two points that is too rare to have been seen."""
        return estimate(samples, 0 if self._state.is_settled else abs(scale[2] - scale[-2]) / 2)

    def value(self, move: str, scale: Array) -> Estimate:
        return self._estimate(self._values(move, scale), scale)

    def cost(self, move: str, scale: Array) -> Estimate:
        """Against the advised move on the same deals, which makes for a narrow interval."""
        if move == self.advised:
            return Estimate(0.0, 0.0)
        values = self._values(move, scale)
        return self._estimate(self._values(self.advised, scale)[: len(values)] - values, scale)

    def _least_cost(self, move: str) -> float:
        mean, ci95 = self.cost(move, self.scale)
        return mean - ci95 * _STANDARD_ERRORS / Z95

    def _is_close(self, move: str, scale: Array) -> bool:
        mean, ci95 = self.cost(move, scale)
        return abs(mean) + ci95 <= _CLOSE

    def standing(self, move: str) -> Standing:
        if self._least_cost(move) > 0 and self.cost(move, self.scale).mean > _NEGLIGIBLE:
            return "worse"
        points = self.cost(move, self.points)
        are_points_known = self._is_close(move, self.points) or abs(points.mean) > points.ci95
        return "level" if self._is_close(move, self.scale) and are_points_known else "unsure"

    def is_as_good(self, move: str) -> bool:
        """Shown to be level for the game, and in plain points too."""
        return self.standing(move) == "level" and self._is_close(move, self.points)

    @property
    def others(self) -> list[str]:
        """All but the advised move, from the best down."""
        others = (move for move in self._codes if move != self.advised)
        return sorted(others, key=lambda move: self.cost(move, self.scale).mean)

    def moves_that_are(self, standing: Standing) -> list[str]:
        return [move for move in self.others if self.standing(move) == standing]
