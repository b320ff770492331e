"""Duplicate matches: every deal or game is played from both sides."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from pydantic import InstanceOf, StrictBool
from rich.table import Table

from .._util.arguments import Flag, checked, converted
from .._util.arrays import Array
from .._util.errors import ConfigError, check_choice
from .._util.intervals import SWING, Estimate, anytime_half_width, estimate, share_estimate
from .._util.progress import progress_bar
from .._util.seeds import Purpose, as_seed, spread_seeds
from ..game import Game
from ..game.rules import MixLike, RuleMix, Rules
from ..loading import Roster
from ..play.agent import AgentLike, BatchAgent, ask
from ..play.seats import Seats, Tally
from ..players.spec import public_names
from ..report.render import notebook_cell, table_html
from .entrants import mix_for, under
from .workers import play_duplicates


class IllegalCount(NamedTuple):
    agent: str
    illegal: int
    answers: int  # one for each real choice

    @property
    def share(self) -> float:
        return self.illegal / max(self.answers, 1)


@dataclass(frozen=True, kw_only=True)
class WithIllegalCounts:
    """The part of a result that tells of illegal answers."""

    illegal_counts: tuple[IllegalCount, ...] = ()  # for each agent, with on_illegal="random"

    @property
    def illegal_share(self) -> float:
        """The share of an agent's moves that were replaced; the highest, if several had any."""
        return max((count.share for count in self.illegal_counts), default=0.0)

    def _illegal_fields(self) -> dict[str, Any]:
        if not self.illegal_counts:
            return {}
        counts = [count._asdict() for count in self.illegal_counts]
        return {"illegal_share": self.illegal_share, "illegal_counts": counts}

    def _illegal_note(self) -> str:
        """To follow a headline."""
        notes = [
            f"; {count.share:.1%} of {count.agent}'s answers were illegal and replaced at random "
            f"({count.illegal:,} of {count.answers:,})"
            for count in self.illegal_counts
            if count.illegal
        ]
        return "".join(notes) or ("; no answer was illegal" if self.illegal_counts else "")


class _Forgiven(BatchAgent):
    """An agent that is asked with a tally, so that `ask` replaces its illegal answers."""

    def __init__(self, agent: BatchAgent, tally: Tally) -> None:
        self._agent, self.tally = agent, tally
        self.name, self.traits = agent.name, agent.traits

    def choose(self, seats: Seats) -> Array:
        self.tally.add(answers=len(seats))
        return ask(self._agent, replace(seats, tally=self.tally))

    def see_endings(self, seats: Seats) -> None:
        self._agent.see_endings(seats)

    def fresh(self) -> BatchAgent:
        twin = self._agent.fresh()
        return self if twin is self._agent else _Forgiven(twin, self.tally)

    def close(self) -> None:
        self._agent.close()


class Referee:
    """It holds the agents of one measurement to `on_illegal`."""

    def __init__(self, on_illegal: str) -> None:
        check_choice("on_illegal", on_illegal, ("raise", "random"))
        self._forgives = on_illegal == "random"
        self._watched: dict[BatchAgent, _Forgiven] = {}

    def watch(self, agent: BatchAgent) -> BatchAgent:
        """What to seat in the agent's place. Whoever loaded the agent still closes it."""
        if not self._forgives:
            return agent
        return self._watched.setdefault(agent, _Forgiven(agent, Tally()))

    def counts(self) -> tuple[IllegalCount, ...]:
        public = public_names(one.name for one in self._watched)
        return tuple(
            IllegalCount(public[one.name], one.tally.illegal, one.tally.answers)
            for one in self._watched.values()
        )


DEFAULT_DEALS = 10_000
MOST_PAIRS = 10**8  # 16 bytes each
MOST_RESULTS = 2 * 10**8  # of all the matches of a report
_FIRST_LOOK = 100  # pairs; before this the spread is too poorly known


@dataclass(frozen=True)
class Sequential:
    """Stop once one side is clearly ahead, or the two are clearly within `margin` of each other.

    The chance of a wrong verdict is at most `error_rate`, however early the match stops.
    """

    margin: float = 0.01
    error_rate: float = 0.05

    def __post_init__(self) -> None:
        vars(self).update({name: converted(name, float, x) for name, x in vars(self).items()})
        if not 0 < self.error_rate <= 0.5:
            raise ConfigError(f"error rate must be above 0 and at most 0.5, not {self.error_rate}")
        if not 0 <= self.margin <= 4:
            raise ConfigError(f"margin must be from 0 to 4, not {self.margin}")

    def verdict(self, leads: Array, swing: float = SWING) -> str:
        lead, half_width = leads.mean(), anytime_half_width(leads, self.error_rate, swing)
        if len(leads) < _FIRST_LOOK:
            return "undecided"
        if abs(lead) > half_width:
            return "first" if lead > 0 else "second"
        return "level" if abs(lead) + half_width < self.margin else "undecided"


@dataclass(frozen=True)
class MatchResult(WithIllegalCounts):
    """`mean` is the first side's points a hand, or with whole games its share of the wins."""

    mean: float
    ci95: float  # half the interval's width
    pairs: int
    whole_games: bool
    verdict: str | None  # of a sequential match: `first`, `second`, `level` or `undecided`
    samples: Array = field(repr=False, compare=False)
    rules: Rules | RuleMix = field(default_factory=Rules, repr=False)

    def to_dict(self) -> dict[str, Any]:
        measure, unit = ("win_rate", "games") if self.whole_games else ("points_per_hand", "deals")
        verdict = {"verdict": self.verdict} if self.verdict else {}
        figures = {measure: self.mean, "ci95": self.ci95, unit: self.pairs}
        return figures | verdict | self._illegal_fields()

    def __str__(self) -> str:
        figure = Estimate(self.mean, self.ci95)
        if self.whole_games:
            result, unit = f"{figure.as_percentage()} of games won", "games"
        else:
            result, unit = f"{figure} points a hand", "deals"
        return (
            f"{result}{under(self.rules)} ({self.pairs:,} duplicate {unit}){self._illegal_note()}"
        )

    def __repr__(self) -> str:
        return f"{self}; verdict: {self.verdict}" if self.verdict else str(self)

    def _repr_html_(self) -> str:
        figure = Estimate(self.mean, self.ci95)
        if self.whole_games:
            cells = {"games won": figure.as_percentage(), "duplicate games": f"{self.pairs:,}"}
        else:
            cells = {"points a hand": str(figure), "duplicate deals": f"{self.pairs:,}"}
        cells["rules"] = str(self.rules)
        if self.verdict:
            cells["verdict"] = self.verdict
        if self.illegal_counts:
            cells["illegal answers"] = f"{self.illegal_share:.1%}"
        table = Table(*cells)
        table.add_row(*cells.values())
        return notebook_cell(table_html(table))


def check_results(count: int, unit: str, deals: int) -> None:
    """For a report that keeps a result for each deal of `count` matches or agents."""
    if count * deals > MOST_RESULTS:
        raise ConfigError(f"{count} {unit} can have at most {MOST_RESULTS // count:,} deals")


def given_or_drawn(seed: int | None) -> int:
    """The seed for a report to name, so that it can be repeated."""
    return as_seed(None) if seed is None else seed


def match_seeds(
    count: int, seed: int | None, unit: str = "deals", purpose: Purpose = Purpose.MATCH
) -> Array:
    if not 2 <= count <= MOST_PAIRS:
        raise ConfigError(f"{unit} must be from 2 to {MOST_PAIRS:,}, not {count}")
    return spread_seeds(count, purpose, as_seed(seed))


@checked
def evaluate(
    first: AgentLike,
    second: AgentLike,
    *,
    deals: int | None = None,
    games: int | None = None,
    rules: MixLike = None,
    seed: int | None = 0,
    first_partner: AgentLike | None = None,
    second_partner: AgentLike | None = None,
    sequential: InstanceOf[Sequential] | StrictBool | None = None,
    workers: int | None = None,
    on_game: Callable[[Game], None] | None = None,
    progress: Flag = False,
    on_illegal: str = "raise",
) -> MatchResult:
    """Play `deals` hands at 0-0, or `games` whole games, each from both sides.

    Without `rules`, it plays those that the agents' models were trained for. Under `any` or a
    list of rules, and from a pool of agents, each pair of tables has one draw.
    `on_game` is given every table when it is done; `first` sits North at one, then East at the next.
    With `on_illegal="random"`, an illegal answer is counted and replaced by a random legal move.
    """
    referee = Referee(on_illegal)
    rule = Sequential() if sequential is True else sequential
    if deals is not None and games is not None:
        raise ConfigError("give a number of deals or of games, not both")
    whole_games, unit = games is not None, "deals" if games is None else "games"
    count = games if games is not None else DEFAULT_DEALS if deals is None else deals
    seeds = match_seeds(count, seed, unit)
    even, swing = (0.5, 1.0) if whole_games else (0.0, SWING)
    samples, done, total, next_look, verdict = np.empty(count), 0, 0.0, 0, None
    with Roster() as roster, progress_bar("playing", count, progress) as show:
        names = first, second, first_partner or first, second_partner or second
        lineup = list(map(roster.load, names))
        rules = mix_for(lineup, rules)
        lineup = list(map(referee.watch, lineup))
        chunks = play_duplicates(lineup, rules, seeds, whole_games, workers, bool(on_game))
        with closing(chunks):
            for results, tables in chunks:
                samples[done : done + len(results)] = results
                done, total = done + len(results), total + results.sum()
                if on_game:
                    for game in tables:
                        on_game(game)
                show(done, f"{done:,} {unit}, {total / done:+.3f}")
                if rule and done >= min(max(next_look, 2), count):
                    next_look = done + done // 50
                    verdict = rule.verdict(samples[:done] - even, swing)
                    if verdict != "undecided":
                        break
    samples = samples[:done]
    mean, ci95 = share_estimate(samples) if whole_games else estimate(samples)
    if rule:  # stopping on a lead would make the ordinary interval too narrow
        ci95 = anytime_half_width(samples, swing=swing)
    return MatchResult(
        mean, ci95, done, whole_games, verdict, samples, rules, illegal_counts=referee.counts()
    )
