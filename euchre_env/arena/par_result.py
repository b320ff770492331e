"""The result of `par`."""

from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._util.arrays import Array
from .._util.files import ReportFile
from .._util.intervals import Estimate, estimate, ratio_estimate
from ..game import Rules
from ..game.drawing import CARD_STYLES, position_html
from ..game.rules import RuleMix
from ..game.saved_positions import SavedPosition
from ..report.plots import as_svg, page
from .departures import ROLES, STAGES, TASKS, Departures, roles_of, stages_of
from .entrants import under
from .match import WithIllegalCounts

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
        pass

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


_TITLE = "Euchre par report"
PAR_REPORT = ReportFile("a par report", Path("par.html"), rb"<!doctype html>.*<title>Euchre par")
_LOSS, _GAIN = "#c0392b", "#1b6ca8"
_MOST_SHOWN = 24
_LEAST_SHARE, _FEWEST_GAMES = 0.2, 8  # of games that reach a hand, for it to be drawn


def _bars(axes: Axes, parts: dict[str, Estimate]) -> None:
    means, widths = np.transpose(list(parts.values()))
    colours = [_LOSS if mean < 0 else _GAIN for mean in means]
    axes.barh(list(parts), means, xerr=widths, color=colours, error_kw={"elinewidth": 1})
    axes.axvline(0, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.xaxis.set_major_locator(MaxNLocator(4))
    axes.set_xlabel("points a hand")


def _course(axes: Axes, result: ParResult) -> None:
    least = min(max(_LEAST_SHARE * result.games, _FEWEST_GAMES), result.games)
    drawn = [part for n, part in enumerate(result.by_hand) if result.games_reaching(n) >= least]
    means, widths = np.transpose(drawn)
    axes.errorbar(np.arange(len(drawn)) + 1, means, widths, fmt="o", color=_GAIN, elinewidth=1)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="hand of the game", ylabel="points")


def _charts(result: ParResult) -> str:
    """Each is a picture of its own, so that they stack on a narrow screen."""
    figures = [Figure(figsize=(3.6, 3), layout="constrained") for _ in range(3)]
    stages, roles, hands = (
        figure.add_subplot(title=f"By {title}")
        for figure, title in zip(figures, ["stage", "role", "hand"], strict=True)
    )
    _bars(stages, result.by_stage)
    _bars(roles, result.by_role)
    _course(hands, result)
    return "".join(f"<div>{as_svg(figure)}</div>" for figure in figures)


def _figures(title: str, parts: dict[str, Estimate]) -> str:
    rows = "".join(f"<tr><td>{name}</td><td>{part}</td></tr>" for name, part in parts.items())
    return f"<div><table><tr><th>{title}</th><th>points a hand</th></tr>{rows}</table></div>"


def par_html(result: ParResult) -> str:
    shown = result.worst[:_MOST_SHOWN]
    positions = "".join(position_html(one.view, one.verdict) for one in shown)
    worst = f'<h3>The costliest positions</h3><div class="euchre-grid">{positions}</div>'
    return f"""{CARD_STYLES}<p><b>{escape(result.headline)}</b></p>
<p>{escape(result.table)} Points are weighed by the score, and intervals are 95%.</p>
<div class="euchre-grid">{_charts(result)}</div>
<div class="euchre-grid">{_figures("Stage", result.by_stage)}{_figures("Role", result.by_role)}</div>
{worst if shown else ""}"""


def par_page(result: ParResult) -> str:
    return page(_TITLE, f"<h1>Where the points go</h1>{par_html(result)}")
