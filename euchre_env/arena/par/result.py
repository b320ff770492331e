"""A result against par, and where its points went."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..._util.arrays import Array
from ..._util.intervals import Estimate, estimate, ratio_estimate
from ...game import Rules
from ...game.rule_mixes import RuleMix
from ...game.saved_positions import SavedPosition
from ..illegal_answers import WithIllegalCounts
from ..stages import ROLES, STAGES, roles_of, stages_of
from ..trained_rules import under
from .departures import TASKS, Departures

UNSEEN_MISTAKE = 1.0  # points: intervals allow for one of this size that is too rare to be seen


class Lineup(NamedTuple):
    agent: str
    partner: str
    opponents: str
    reference: str


@dataclass(frozen=True)
class ParResult(WithIllegalCounts):
    """Figures are points a hand, weighed by the score. Those of the stages, or roles, add up to `mean`."""

    lineup: Lineup
    rules: Rules | RuleMix
    mean: float
    ci95: float  # half the interval's width
    unweighed: Estimate  # in plain points
    by_stage: dict[str, Estimate]
    by_role: dict[str, Estimate]
    by_task: dict[str, Estimate]  # calling, and play with the discard
    by_hand: list[Estimate]  # the first hand of a game, the second, and so on
    worst: list[SavedPosition]
    gains: Array = field(compare=False)  # [game, hand], with NaN after a game's end

    @property
    def games(self) -> int:
        return len(self.gains)

    @property
    def hands(self) -> int:
        return int(np.isfinite(self.gains).sum())

    def games_reaching(self, hand: int) -> int:
        return int(np.isfinite(self.gains[:, hand]).sum())

    def over_hands(self, start: int, stop: int | None = None) -> Estimate:
        """The result in those hands of each game, counted from 0."""
        return _per_hand(self.gains[:, start:stop])

    def to_dict(self) -> dict[str, Any]:
        return {
            **Estimate(self.mean, self.ci95).as_points_per_hand(),
            "hands": self.hands,
            "games": self.games,
            "unweighed": self.unweighed.as_points_per_hand(),
            "by_stage": {name: part.as_points_per_hand() for name, part in self.by_stage.items()},
            "by_role": {name: part.as_points_per_hand() for name, part in self.by_role.items()},
            "by_task": {name: part.as_points_per_hand() for name, part in self.by_task.items()},
            "by_hand": [
                {"hand": hand + 1, "hands": self.games_reaching(hand), **part.as_points_per_hand()}
                for hand, part in enumerate(self.by_hand)
            ],
            "worst": [position.to_dict() for position in self.worst],
            **self.lineup._asdict(),
            "rules": self.rules.to_dict(),
            **self._illegal_fields(),
        }

    @property
    def headline(self) -> str:
        return (
            f"{self.lineup.agent}: {Estimate(self.mean, self.ci95)} points a hand against par"
            f"{under(self.rules)} ({self.hands:,} hands of {self.games:,} games)"
            f"{self._illegal_note()}"
        )

    @property
    def table(self) -> str:
        _, partner, opponents, reference = self.lineup
        return (
            f"Par is what {reference} would score in that seat, with {partner} as its partner "
            f"and against {opponents}."
        )

    def __repr__(self) -> str:
        lines = [self.headline, self.table]
        for title, parts in ("By stage", self.by_stage), ("By role", self.by_role):
            lines += ["", title, *(f"  {name:13}{part}" for name, part in parts.items())]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from .page import par_html

        return par_html(self)


def _per_hand(gains: Array) -> Estimate:
    return ratio_estimate(np.nansum(gains, 1), np.isfinite(gains).sum(1), UNSEEN_MISTAKE)


def summarised(
    lineup: Lineup,
    rules: Rules | RuleMix,
    departures: Departures,
    hands: Array,
    weighed: Array,
    points: Array,
    worst: list[SavedPosition],
) -> ParResult:
    """`hands` has the length of each game; `weighed` and `points` have each departure's gain."""

    def total(gains: Array) -> Estimate:
        by_game = np.bincount(departures.games, gains, minlength=len(hands))
        return ratio_estimate(by_game, hands, UNSEEN_MISTAKE)

    def split(names: tuple[str, ...], kinds: Array) -> dict[str, Estimate]:
        return {name: total(np.where(kinds == n, weighed, 0)) for n, name in enumerate(names)}

    gains = np.where(np.arange(hands.max()) < hands[:, None], 0, np.nan)
    np.add.at(gains, (departures.games, departures.hands), weighed)
    reached = (column[np.isfinite(column)] for column in gains.T)
    usual, taken = departures.codes
    return ParResult(
        lineup,
        rules,
        *total(weighed),
        total(points),
        split(STAGES, stages_of(departures.positions, taken, usual)),
        split(ROLES, roles_of(departures.positions)),
        split(TASKS, departures.tasks),
        [estimate(column, UNSEEN_MISTAKE) for column in reached if len(column) > 1],
        worst,
        gains,
    )
