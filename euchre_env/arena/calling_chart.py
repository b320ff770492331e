"""What calling is worth, for each kind of hand: by its trumps, and its aces in other suits."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._util.arrays import Array
from .._util.intervals import SWING
from ..agents.base import check_deals
from ..agents.pairs import GuideModel
from ..agents.search.guide import model_guide
from ..agents.search.worlds import Worlds
from ..core.cards import ALONE, CALL, PASS
from ..core.games import Games
from ..core.win_chances import worth_to_actors
from .chart_cell import BIDS, PRECISION, Cell
from .chart_deals import PassedDeals
from .chart_question import COLUMNS, SOUTH, Question

# Work is counted in play-outs and not in seconds, so that a seed always gives the same chart.
_STEP_WORK = 1500
_SHUFFLES_PER_PLAY_OUT = 150  # that take as long
_FIRST_DEALS, _MOST_DEALS_AT_ONCE = 16, 200  # for a cell
_DEALS_FOR_A_TIE = 1000  # about; for the progress bar
_RAREST = 500  # a cell is given up if fewer than one deal in this many comes to its bid
_PASS_RATE = 0.7  # a first guess, for one seat
Json = dict[str, Any]


def calling_charts(
    model: GuideModel, question: Question, deals: int | None = None, seed: int = 0
) -> Iterator[Json]:
    """Ever better charts, a fraction of a second apart: an empty one first, and last one that `is_done`.

    Given `deals`, every bid is played that often with every kind of hand. Otherwise each answer
    is played until one bid is clearly the better, or the two are tied.
    """
    chart = _Chart(model, question, None if deals is None else check_deals(deals), seed)
    while cells := chart.next_cells():
        yield chart.report(is_done=False)
        chart.play(cells)
    yield chart.report(is_done=True)


class _Chart:
    def __init__(self, model: GuideModel, question: Question, deals: int | None, seed: int) -> None:
        self._question, self._deals = question, deals
        self._guide, self._random = model_guide(model), np.random.default_rng(seed)
        self._passed = PassedDeals(question, self._guide, self._random)
        for_first_bidder = worth_to_actors(Games.of([question.start])).weighed[0]
        is_ours = question.start.to_act & 1 == SOUTH & 1
        self._worth = for_first_bidder if is_ours else -for_first_bidder
        self._codes = np.array([PASS, CALL + question.suit, ALONE + question.suit])
        rules, swing = question.rules, min(SWING, float(np.ptp(self._worth)))
        self._loner_can_gain = (
            rules.partners_best or self._worth[rules.lone_march_points] > self._worth[2]
        )
        self._rows = [
            (holding, [Cell(hands, swing) for hands in holding.hands])
            for holding in question.holdings()
        ]
        self._cells = [cell for _, cells in self._rows for cell in cells if len(cell.hands)]

    def _bids_to_play(self, cell: Cell) -> list[str]:
        return cell.bids if self._deals else cell.bids_in_doubt

    def _deals_wanted(self, cell: Cell) -> int:
        """In its next step."""
        if not len(cell.hands) or cell.tries >= _RAREST * (cell.deals + _FIRST_DEALS):
            return 0
        if self._deals:
            return min(self._deals - cell.deals, _MOST_DEALS_AT_ONCE)
        if not cell.bids_in_doubt:
            return 0
        return min(max(cell.deals // 2, _FIRST_DEALS), _MOST_DEALS_AT_ONCE)

    def next_cells(self) -> list[Cell]:
        """As many as make a step, from those with the fewest deals."""
        cells, work = list[Cell](), 0.0
        for cell in sorted(self._cells, key=lambda cell: cell.deals):
            if work < _STEP_WORK and (deals := self._deals_wanted(cell)):
                cells.append(cell)
                dealing = self._tries_per_deal(cell) / _SHUFFLES_PER_PLAY_OUT
                work += deals * (len(self._bids_to_play(cell)) + dealing)
        return cells

    def _tries_per_deal(self, cell: Cell) -> float:
        return min((cell.tries + _PASS_RATE**-self._question.passes) / (cell.deals + 1), _RAREST)

    def _hands_to_try(self, cell: Cell) -> Array:
        """Enough that about as many deals as it wants will come to South's bid."""
        count = math.ceil(self._deals_wanted(cell) * self._tries_per_deal(cell))
        cell.tries += count
        return self._random.choice(cell.hands, count)

    def play(self, cells: list[Cell]) -> None:
        """The cells' deals go through the network together, which is much the faster."""
        hands = [self._hands_to_try(cell) for cell in cells]
        owners = np.repeat(np.arange(len(cells)), list(map(len, hands)))
        games, reached = self._passed.around(np.concatenate(hands))
        owners = owners[reached]
        is_played = self._sensible_bids(games)
        is_played &= np.array([np.isin(BIDS, self._bids_to_play(cell)) for cell in cells])[owners]
        for number, cell in enumerate(cells):
            if self._deals:
                is_played[np.flatnonzero(owners == number)[self._deals - cell.deals :]] = False
        worth = self._play_out(games, is_played)
        for number, cell in enumerate(cells):
            if (own := (owners == number) & is_played.any(1)).any():
                cell.add(worth[own].T)

    def _sensible_bids(self, games: Games) -> Array:
        """`[game, bid]`: the legal bids, less a pointless loner. None where South may not call."""
        flags = games.legal_flags()[:, self._codes]
        _, may_call, may_go_alone = flags.T
        if not self._loner_can_gain:
            may_go_alone &= ~may_call
        flags[~(may_call | may_go_alone)] = False
        return flags

    def _play_out(self, games: Games, is_played: Array) -> Array:
        """`[game, bid]`: what it paid South, or NaN."""
        worth, (rows, bids) = np.full(is_played.shape, np.nan), np.nonzero(is_played)
        if len(rows):
            worlds = Worlds.of_one_position(games.take(rows), self._guide)
            worlds.positions = worlds.games.rows
            worth[rows, bids] = self._worth[worlds.points_after(self._codes[None, bids])[0]]
        return worth

    def _progress(self) -> float:
        most = self._deals or _DEALS_FOR_A_TIE
        left = [max(most - cell.deals, 0) for cell in self._cells if self._deals_wanted(cell)]
        return 1 - sum(left) / (most * len(self._cells))

    def _legend(self) -> str:
        if self._loner_can_gain:
            answers = "Each cell says whether to call, and then whether to go alone."
        else:
            answers = "Each cell says whether to call. Going alone gains nothing here."
        if self._question.is_round_two:
            caveat = "Only this suit is weighed, and your hand may have a better one."
        else:
            caveat = (
                "The left bower is also the right bower of the next suit, so a hand with it may "
                "wait for round two where a weaker one calls."
            )
        return (
            "Find your trumps as dealt, and your aces in other suits. Small trumps are the king and "
            f"below. {answers} “Call or pass” and “alone or not” are ties: measured to within "
            f"{PRECISION} points, the two are level. A question mark means that too few deals have "
            "been played to settle that answer. Figures give what an answer gains on the other "
            "choice, or in a tie what calling or taking partner along gains. They are in points "
            "weighed by the score, when all earlier seats have passed and champions play the hand. "
            "The chart is the same for every suit. A cell averages over "
            f"its hands: short side suits and kings make a hand stronger. {caveat}"
        )

    def report(self, is_done: bool) -> Json:
        rows = [
            {
                "trumps": holding.name,
                "count": holding.trumps,
                "cells": [cell.report for cell in cells],
            }
            for holding, cells in self._rows
            if any(cell.report or self._deals_wanted(cell) for cell in cells)
        ]
        return {
            "version": 3,
            "title": str(self._question),
            "legend": self._legend(),
            "columns": COLUMNS,
            "rows": rows,
            "rules": self._question.rules.to_dict(),
            "progress": 1.0 if is_done else self._progress(),
            "is_done": is_done,
        }
