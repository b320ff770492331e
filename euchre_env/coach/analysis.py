"""Value every legal move, on more and more deals, until each is known to be worse or level."""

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
from ..search.master import ranked_actions
from ..search.open_hands import new_workspace, open_hand_results_of
from ..search.rollouts import Belief, RolloutPolicy, action_values
from .counting import Count, most_natural
from .facts import Rollouts

HINT_DEALS = 500
_ROUNDS = (1, 1, 2, 4)  # in multiples of the deals asked for
_SOLVED_DEALS = (300, 3000)  # the second, if the first has too few that tell two cards apart
_TELLING_DEALS = 8
_FLUKES = 0.1  # gains for each loss with open cards, in a card that never gains in the roll-outs
# In points at an even score.
_CLOSE = 0.06  # a cost whose whole interval lies within this is level
_NEGLIGIBLE = 0.02  # and a smaller one than this is never worse, however clear
_HOPELESS = 0.25  # a move that is clearly this far behind gets no more deals
_STANDARD_ERRORS = 3  # a game has some 150 decisions, and each is looked at several times

Standing = Literal["level", "unsure", "worse"]


def _lower_bound(cost: Estimate) -> float:
    return cost.mean - cost.ci95 * _STANDARD_ERRORS / Z95


def _is_close(cost: Estimate) -> bool:
    return abs(cost.mean) + cost.ci95 <= _CLOSE


def _only_loses(losses: Array) -> bool:
    return bool(losses.min() >= 0 and losses.max() > 0)


class Analysis:
    """One position's moves, as text. All are rolled out on the same deals, or on the first of them.

    A *scale* gives what each result for N-S is worth to the seat to act: `points`, `chances` of
    winning the game, or points `weighed` by the score. `scale` is the one that chose `advised`.
    """

    def __init__(
        self,
        view: View,
        belief: Belief,
        policy: RolloutPolicy,
        deals: int,
        seed: int,
        by_points: bool = False,
        rounds: Sequence[int] = _ROUNDS,
    ) -> None:
        self.view, self.game, self._seed = view, state_of(view), seed
        codes, logits = ranked_actions(policy, self.game)
        self._codes = {ACTION_TEXT[self.game.phase][code]: int(code) for code in codes}
        self.probabilities = dict(zip(self._codes, softmax(logits).tolist(), strict=True))
        position = Games.of([self.game])
        worth = worth_to_actors(position)
        self.points, self.chances = worth.points[0].astype(float), worth.chances[0]
        self.weighed = self.points if by_points else worth.weighed[0]
        self.rollouts = {move: Rollouts(self.game, move, Games.empty(0)) for move in self._codes}
        self._solved: dict[tuple[int, int], Array] = {}

        random, moves = np.random.default_rng(seed), list(self._codes)
        for multiple in rounds:
            codes = np.array([self._codes[move] for move in moves])
            endings = action_values(
                position, belief, policy, multiple * deals, random, codes=codes, to_the_end=True
            ).endings
            for move, records in zip(moves, np.split(endings.data, len(moves)), strict=True):
                games = Games(np.concatenate([self.rollouts[move].games.data, records]))
                self.rollouts[move] = Rollouts(self.game, move, games)
            # Where no card makes any difference to the game, the points decide.
            worths = np.array([self._values(move, self.weighed) for move in moves])
            is_tie = self.game.phase > ROUND_TWO and (worths == worths[0]).all()
            self.scale: Array = self.points if is_tie else self.weighed
            self.advised = self._choice(moves)
            moves = [m for m in moves if _lower_bound(self.cost(m, self.scale)) < _HOPELESS]
            if not self.moves_that_are("unsure"):
                break

    def _choice(self, moves: Sequence[str]) -> str:
        best = max(moves, key=lambda move: self._values(move, self.scale).mean())
        equals = [move for move in moves if move == best or self.is_as_good(move, best)]
        sound = [m for m in equals if not any(self.is_dominated(m, self.points, e) for e in equals)]
        natural = most_natural(self.game, sound or equals)
        if natural == "pass":  # nobody passes up a call that cannot fail, unless waiting gains
            for call in (move for move in moves if move.startswith("call")):
                is_safe = not self.rollouts[call].chance("we are euchred").share
                is_close = _is_close(self.cost(call, self.scale, best))
                if is_safe and is_close and self.standing(call, best) != "worse":
                    return call
        return natural

    def _values(self, move: str, scale: Array) -> Array:
        values: Array = scale[self.rollouts[move].games.points]
        return values

    def _estimate(self, samples: Array, scale: Array) -> Estimate:
        """Estimate a mean, allowing for a swing of two points that is too rare to have been seen."""
        swing = 0 if self.game.is_settled else float(abs(scale[2] - scale[-2])) / 2
        return estimate(samples, swing)

    def value(self, move: str, scale: Array) -> Estimate:
        return self._estimate(self._values(move, scale), scale)

    def losses(self, move: str, scale: Array, against: str) -> Array:
        """What a move loses to another, on each deal that both were played on."""
        values, others = (self._values(each, scale) for each in (move, against))
        losses: Array = others[: len(values)] - values[: len(others)]
        return losses

    def cost(self, move: str, scale: Array, against: str | None = None) -> Estimate:
        """What a move loses on the same deals to another, by default the advised one."""
        against = against or self.advised
        if move == against:
            return Estimate(0.0, 0.0)
        return self._estimate(self.losses(move, scale, against), scale)

    def _solved_points(self, card: int, count: int) -> Array:
        """What N-S score after a card if all hands are open, on deals drawn from all that fit."""
        if (card, count) not in self._solved:
            deals = sampled(self.game, self.game.to_act, count, self._seed).records
            workspace, results = new_workspace(), np.empty(count, int)
            for row in range(count):
                open_hand_results_of(deals, row, 1 << card, workspace)
                results[row] = workspace[-1][card]
            self._solved[card, count] = results
        return self._solved[card, count]

    def _solved_losses(self, move: str, scale: Array, against: str) -> Array:
        """What a move loses to another with open cards: nothing for a bid, or for equal cards."""
        game, cards = self.game, (self._codes[move], self._codes[against])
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
        if move == against or _lower_bound(self.cost(against, scale, move)) > 0:
            return False  # it does gain, against players who cannot see the cards
        solved = self._solved_losses(move, scale, against)
        if _only_loses(solved) and np.count_nonzero(solved) >= _TELLING_DEALS:
            return True
        if not _only_loses(self.losses(move, scale, against)):
            return False
        if solved.any() or self.game.phase != PLAYING:
            return bool((solved < 0).sum() < _FLUKES * (solved > 0).sum())
        # With open cards nobody guesses wrong, so giving up a sure trick can look free.
        secures_trick = Count(self.game).secures_trick
        return secures_trick(self._codes[against]) and not secures_trick(self._codes[move])

    def is_costly(self, move: str, against: str | None = None) -> bool:
        """Whether the mean cost alone shows a move to be worse."""
        cost = self.cost(move, self.scale, against)
        return _lower_bound(cost) > 0 and cost.mean > _NEGLIGIBLE

    def standing(self, move: str, against: str | None = None) -> Standing:
        if self.is_costly(move, against) or self.is_dominated(move, self.scale, against):
            return "worse"
        cost, points = (self.cost(move, scale, against) for scale in (self.scale, self.points))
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
