"""Two sets of runs against each other, with an interval over both their seeds and the deals."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._util.arguments import Flag, checked
from .._util.arrays import Array
from .._util.intervals import Estimate, crossed_estimate
from .._util.progress import warn
from .._util.seeds import as_seed
from ..game.rules import RulesLike
from ..players.spec import public_names
from ..report.blocks import Blocks, HtmlOnly, Table
from .entrants import AgentsLike, Named, listed, members, named, rules_for, under
from .match import DEFAULT_DEALS, MOST_RESULTS, SharedDealsResult, match_seeds, play_matches


@dataclass(frozen=True, repr=False)
class CompareResult(SharedDealsResult):
    """The result of `compare`, for the first set.

    Attributes:
        mean: Its points a hand against the second set.
        ci95: Half the width of the 95% interval, over both seeds and deals.
        titles: The two sets as they were given.
        first: The runs of the first set.
        second: The runs of the second set.
        matrix: The points a hand of each of `first` against each of `second`.
    """

    mean: float
    ci95: float
    titles: tuple[str, str]
    first: list[str]
    second: list[str]
    matrix: list[list[float]]

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, for JSON."""
        data = super().to_dict()
        del data["titles"]
        return {"points_per_hand": data.pop("mean")} | data

    def blocks(self) -> Blocks:
        ours, theirs = self.titles
        figure = Estimate(self.mean, self.ci95)
        yield f"{ours} against {theirs}: {figure} points a hand{under(self.rules)}"
        yield f"{len(self.first)} by {len(self.second)} runs, on {self.deals:,} duplicate deals."
        for title, runs in {ours: self.first, theirs: self.second}.items():
            if len(runs) == 1:
                yield f"{title} is one agent, so the interval says nothing of its other seeds."
        rows = (
            [name, *(f"{points:+.3f}" for points in row)]
            for name, row in zip(self.first, self.matrix, strict=True)
        )
        yield HtmlOnly(Table(["", *self.second], rows, "Row against column"))


def _distinct(runs: list[Named], results: Array) -> list[int]:
    """The runs that are not copies. Results are compared, since equal models' files can differ."""
    kept: list[int] = []
    for index, own in enumerate(results):
        original = next((other for other in kept if np.array_equal(results[other], own)), None)
        if original is None:
            kept.append(index)
        else:
            copy, kept_run = runs[index].name, runs[original].name
            warn(f"{copy} scored as {kept_run} did on every deal, so they count as one")
    return kept


@checked
def compare(
    first: AgentsLike,
    second: AgentsLike,
    *,
    deals: int = DEFAULT_DEALS,
    rules: RulesLike = None,
    seed: int | None = 0,
    workers: int | None = None,
    progress: Flag = False,
) -> CompareResult:
    """Play every run of one set against every run of another, with an interval over seeds and deals.

    The other arguments are as in `evaluate`.

    Args:
        first: The set whose result is given: a folder of runs or models, a list of agents, or one.
        second: The set that it plays.
    """
    our_agents = listed(first)
    given = named(our_agents + listed(second))
    sets = given[: len(our_agents)], given[len(our_agents) :]
    ours, theirs = map(members, sets)
    lineups = [[one.agent, other.agent] * 2 for one, other in itertools.product(ours, theirs)]
    seed = as_seed(seed)
    seeds = match_seeds(deals, seed, most=MOST_RESULTS // len(lineups))
    rules = rules_for((run.agent for run in ours + theirs), rules)
    points = np.array(list(play_matches(lineups, rules, seeds, workers, progress)))
    points = points.reshape(len(ours), len(theirs), deals)
    rows, columns = _distinct(ours, points), _distinct(theirs, points.swapaxes(0, 1))
    points = points[np.ix_(rows, columns)]
    public = public_names(one.name for one in [*given, *ours, *theirs])
    our_title, their_title = (", ".join(public[one.name] for one in own) for own in sets)
    return CompareResult(
        *crossed_estimate(points),
        titles=(our_title, their_title),
        first=[public[ours[row].name] for row in rows],
        second=[public[theirs[column].name] for column in columns],
        matrix=points.mean(2).tolist(),
        deals=deals,
        seed=seed,
        rules=rules,
    )
