"""Play every legal move out, on more and more deals, until each is known to be worse or level."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from .._util.arrays import Array
from .._util.intervals import Z95, Estimate, estimate
from ..core.games import Games
from ..core.sampling import sampled
from ..core.state import DISCARDING, PLAYING, ROUND_TWO
from ..core.win_chances import worth_to_actors
from ..game import View
from ..game.notation import ACTION_TEXT
from ..game.position import state_of
from ..play.agent import softmax
from ..search.beliefs import believed_deals
from ..search.master import ranked_actions
from ..search.open_hands import new_workspace, open_hand_results_of
from ..search.opponents import Reading
from .counting import Count, most_natural
from .facts import PlayOuts

HINT_DEALS = 500
_ROUNDS = (1, 1, 2, 4)  # in multiples of the deals asked for
_SOLVED_DEALS = (300, 3000)  # the second, if the first has too few that tell two cards apart
_TELLING_DEALS = 8
_FLUKES = 0.1  # gains for each loss with open cards, in a card that never gains in the play-outs
# In points at an even score.
_CLOSE = 0.06  # a cost whose whole interval lies within this is level
_NEGLIGIBLE = 0.02  # and a smaller one than this is never worse, however clear
_HOPELESS = 0.25  # a move that is clearly this far behind gets no more deals
_STANDARD_ERRORS = 3  # a game has some 150 decisions, and each is looked at several times

Standing = Literal["level", "unsure", "worse"]


def _least(cost: Estimate) -> float:
    return cost.mean - cost.ci95 * _STANDARD_ERRORS / Z95


def _is_close(cost: Estimate) -> bool:
    return abs(cost.mean) + cost.ci95 <= _CLOSE


def _only_loses(losses: Array) -> bool:
    return bool(losses.min() >= 0 and losses.max() > 0)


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
        self.view, self._reading, self._state, self._seed = view, reading, state_of(view), seed
        codes, logits = ranked_actions(reading.guide, self._state)
        self._codes = {ACTION_TEXT[self._state.phase][code]: int(code) for code in codes}
        self.policy = dict(zip(self._codes, softmax(logits).tolist(), strict=True))
        worth = worth_to_actors(Games.of([self._state]))
        # Each scale gives what a result for N-S is worth to the seat to act.
        self.points, self.chances = worth.points[0].astype(float), worth.chances[0]
        self.weighed = self.points if by_points else worth.weighed[0]
        self.outs = {move: PlayOuts(self._state, move, Games.empty(0)) for move in self._codes}
        self._solved: dict[tuple[int, int], Array] = {}

        random, hopeful = np.random.default_rng(seed), list(self._codes)
        for multiple in rounds:
            self._play_out(hopeful, multiple * deals, random)
            self.scale = self._scale_for(hopeful)
            self.advised = self._choice(hopeful)
            hopeful = [move for move in hopeful if _least(self.cost(move, self.scale)) < _HOPELESS]
            if not self.moves_that_are("unsure"):
                break

    def _play_out(self, moves: Sequence[str], count: int, random: np.random.Generator) -> None:
        worlds = believed_deals(self._reading, self._state, count, random)
        played = worlds.played_on(np.array([self._codes[move] for move in moves]), whole=True)
        for move, records in zip(moves, np.split(played.data, len(moves)), strict=True):
            games = Games(np.concatenate([self.outs[move].games.data, records]))
            self.outs[move] = PlayOuts(self._state, move, games)

    def _scale_for(self, moves: Sequence[str]) -> Array:
        """The worth for the game or, where no card makes any difference to that, the points."""
        worths = np.array([self._values(move, self.weighed) for move in moves])
        is_tie = self._state.phase > ROUND_TWO and (worths == worths[0]).all()
        scale: Array = self.points if is_tie else self.weighed
        return scale

    def _choice(self, moves: Sequence[str]) -> str:
        best = max(moves, key=lambda move: self._values(move, self.scale).mean())
        equals = [move for move in moves if move == best or self.is_as_good(move, best)]
        sound = [m for m in equals if not any(self.is_dominated(m, self.points, e) for e in equals)]
        natural = most_natural(self._state, sound or equals)
        if natural == "pass":  # nobody passes up a call that cannot fail, unless waiting gains
            for call in (move for move in moves if move.startswith("call")):
                is_safe = not self.outs[call].chance("we are euchred").share
                is_close = _is_close(self.cost(call, self.scale, best))
                if is_safe and is_close and self.standing(call, best) != "worse":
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

    def _losses(self, move: str, scale: Array, against: str) -> Array:
        values, others = (self._values(each, scale) for each in (move, against))
        losses: Array = others[: len(values)] - values[: len(others)]
        return losses

    def cost(self, move: str, scale: Array, against: str | None = None) -> Estimate:
        """What a move loses on the same deals to another, by default the advised one."""
        against = against or self.advised
        if move == against:
            return Estimate(0.0, 0.0)
        return self._estimate(self._losses(move, scale, against), scale)

    def _solved_points(self, card: int, count: int) -> Array:
        """What N-S score after a card if all hands are open, on deals drawn from all that fit."""
        if (card, count) not in self._solved:
            deals = sampled(self._state, self._state.to_act, count, self._seed).records
            workspace, results = new_workspace(), np.empty(count, int)
            for row in range(count):
                open_hand_results_of(deals, row, 1 << card, workspace)
                results[row] = workspace[-1][card]
            self._solved[card, count] = results
        return self._solved[card, count]

    def _solved_losses(self, move: str, scale: Array, against: str) -> Array:
        """What a move loses to another with open cards: nothing for a bid, or for equal cards."""
        game, cards = self._state, (self._codes[move], self._codes[against])
        if game.phase not in (DISCARDING, PLAYING) or Count(game).are_touching(*cards):
            return np.zeros(1)
        for count in _SOLVED_DEALS:
            points, others = (self._solved_points(card, count) for card in cards)
            losses: Array = scale[others] - scale[points]
            if losses.min() < 0 or np.count_nonzero(losses) >= _TELLING_DEALS:
                break
        return losses

    def is_dominated(self, move: str, scale: Array, against: str | None = None) -> bool:
        """Whether a card loses to another, however seldom, with next to nothing to gain."""
        against = against or self.advised
        if move == against or _least(self.cost(against, scale, move)) > 0:
            return False  # it does gain, against players who cannot see the cards
        solved = self._solved_losses(move, scale, against)
        if _only_loses(solved) and np.count_nonzero(solved) >= _TELLING_DEALS:
            return True
        if not _only_loses(self._losses(move, scale, against)):
            return False
        if solved.any() or self._state.phase != PLAYING:
            return bool((solved < 0).sum() < _FLUKES * (solved > 0).sum())
        # With open cards nobody guesses wrong, so giving up a sure trick can look free.
        secures_trick = Count(self._state).secures_trick
        return secures_trick(self._codes[against]) and not secures_trick(self._codes[move])

    def standing(self, move: str, against: str | None = None) -> Standing:
        cost, points = (self.cost(move, scale, against) for scale in (self.scale, self.points))
        is_costly = _least(cost) > 0 and cost.mean > _NEGLIGIBLE
        if is_costly or self.is_dominated(move, self.scale, against):
            return "worse"
        are_points_known = _is_close(points) or abs(points.mean) > points.ci95
        return "level" if _is_close(cost) and are_points_known else "unsure"

    def is_as_good(self, move: str, against: str | None = None) -> bool:
        """Whether a move is shown to be level for the game, and in plain points too."""
        against = against or self.advised
        return (
            _is_close(self.cost(move, self.points, against))
            and self.standing(move, against) == "level"
            and not self.is_dominated(move, self.points, against)
            and not _only_loses(self._solved_losses(move, self.points, against))
        )

    @property
    def others(self) -> list[str]:
        """All but the advised move, from the best down."""
        others = (move for move in self._codes if move != self.advised)
        return sorted(others, key=lambda move: self.cost(move, self.scale).mean)

    def moves_that_are(self, standing: Standing) -> list[str]:
        return [move for move in self.others if self.standing(move) == standing]
