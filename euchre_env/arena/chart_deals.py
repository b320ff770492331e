"""Deals for a calling chart: those on which the model's seats all pass until South's turn."""

import numpy as np

from .._util.arrays import Array
from ..agents.search.guide import Guide
from ..core.cards import PASS
from ..core.games import Games
from .chart_question import SOUTH, Question

_UNKNOWN, _PASSES, _BIDS = range(3)


class PassedDeals:
    """Few deals reach round two. But a bid rests on one hand, so the model is asked about each once."""

    def __init__(self, question: Question, guide: Guide, random: np.random.Generator) -> None:
        self._question, self._guide, self._random = question, guide, random
        self._answers = np.full((question.passes, len(question.hands)), _UNKNOWN, np.int8)

    def around(self, hands: Array) -> tuple[Games, Array]:
        """Deal once round each of South's hands. Gives the games that reach it, and their indices."""
        cards, start = self._question.cards, self._question.start
        keys = self._random.random((len(hands), len(cards)), np.float32)
        shuffled = cards[np.argsort(np.where(hands[:, None] & cards, np.inf, keys))]
        dealt = np.insert(shuffled[:, :15].reshape(-1, 3, 5).sum(2), SOUTH, hands, axis=1)
        rows = np.arange(len(hands))
        for turn, answers in enumerate(self._answers):
            if (seat := (start.dealer + 1 + turn) & 3) == SOUTH:
                continue
            held = np.searchsorted(self._question.hands, dealt[rows, seat])
            if (is_new := answers[held] == _UNKNOWN).any():
                new, firsts = np.unique(held[is_new], return_index=True)
                examples = rows[is_new][firsts]
                games = self._after_passes(dealt[examples], shuffled[examples], turn)
                codes = self._guide.codes_at(games, games.rows)
                answers[new] = np.where(codes == PASS, _PASSES, _BIDS)
            rows = rows[answers[held] == _PASSES]
        return self._after_passes(dealt[rows], shuffled[rows], self._question.passes), rows

    def _after_passes(self, dealt: Array, shuffled: Array, passes: int) -> Games:
        start = self._question.start
        games = Games.of([start]).take(np.zeros(len(dealt), int))
        kitty = np.log2(shuffled[:, 15:18]).round() if start.allows_going_under else None
        games.set_deals(dealt, kitty)
        games.stir_luck(self._random.integers(2**32, size=len(games)))
        for _ in range(passes):
            games.apply(games.rows, np.full(len(games), PASS))
        return games
