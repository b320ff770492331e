"""Many agents on shared deals: `rate`, `compare` and `crossplay`."""

import functools
import itertools
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .._util.arguments import Flag, checked
from .._util.arrays import Array
from .._util.checkpoints import POLICY, is_finished, runs_in
from .._util.errors import ConfigError
from .._util.files import user_path
from .._util.intervals import Estimate, crossed_estimate, estimate
from .._util.progress import progress_bar, warn
from .._util.seeds import Purpose
from ..game.rules import Rules, RulesLike
from ..play.agent import AgentLike
from ..players.pool import is_pool
from ..players.spec import public_names, split_options
from .entrants import AgentsLike, Named, find_entrants, listed, named, rules_for
from .match import DEFAULT_DEALS, check_results, given_or_drawn, match_seeds
from .tournament_results import CompareResult, CrossplayResult, Rating, RatingResult
from .workers import play_duplicates

MOST_ENTRANTS = 200


@checked
def rate(
    agents: AgentsLike,
    *,
    anchor: AgentLike = "rules",
    deals: int = DEFAULT_DEALS,
    rules: RulesLike = None,
    seed: int | None = 0,
    workers: int | None = None,
    progress: Flag = False,
) -> RatingResult:
    """Play every two agents on the same `deals`. The anchor joins the field, with rating 0.

    A run folder stands for its checkpoints, and any other folder for its models and runs.
    """
    given = named([*listed(agents), anchor])
    entrants, anchor_name, seed = find_entrants(given), given[-1].name, given_or_drawn(seed)
    if not 2 <= (size := len(entrants)) <= MOST_ENTRANTS:
        raise ConfigError(
            f"rating takes 2 to {MOST_ENTRANTS} agents, the anchor included, not {size}"
        )
    if anchor_name not in (entrant.name for entrant in entrants):
        raise ConfigError(f"the anchor must be one agent, but {anchor_name} holds several")
    check_results(size, "agents", deals)
    seeds = match_seeds(deals, seed, purpose=Purpose.RATING)
    rules = rules_for((entrant.agent for entrant in entrants), rules)
    public = public_names(entrant.name for entrant in entrants)
    public_runs = public_names(entrant.run for entrant in entrants if entrant.run)
    entrants.sort(key=lambda entrant: entrant.name)  # so that the order given changes nothing
    pairs = list(itertools.combinations(range(size), 2))
    # Each pair has a match and a difference in rating, which are one figure if it is the only pair.
    # All differences count, since any agent might have come out best.
    comparisons = 2 * len(pairs) if size > 2 else 1
    totals, cross = np.zeros((size, deals)), {}
    with progress_bar("rating", len(pairs), progress) as show:
        for number, (one, other) in enumerate(pairs):
            lineup, points = [entrants[one].agent, entrants[other].agent] * 2, np.empty(0)
            for chunk in play_duplicates(lineup, rules, seeds, workers=workers):
                points = np.concatenate([points, chunk.results])
                show(number + len(points) / deals, f"pair {number + 1} of {len(pairs)}")
            totals[one] += points
            totals[other] -= points
            mean, ci95 = cross[one, other] = estimate(points, comparisons=comparisons)
            cross[other, one] = Estimate(0 - mean, ci95)

    # In a full round robin the least-squares rating is the mean result. Working per deal lets the
    # intervals allow for the luck that the matches share.
    ratings = totals / size
    anchor_index = [entrant.name for entrant in entrants].index(anchor_name)
    ranking = np.argsort(-ratings.mean(1), kind="stable").tolist()

    def lead(one: int, other: int) -> Estimate:
        if one == other:
            return Estimate(0.0, 0.0)
        return estimate(ratings[one] - ratings[other], comparisons=comparisons)

    rows = []
    for index in ranking:
        entrant = entrants[index]
        rating, behind = lead(index, anchor_index), lead(ranking[0], index)
        run = public_runs[entrant.run] if entrant.run else None
        training = entrant.seconds, entrant.hands, entrant.generation
        rows.append(Rating(public[entrant.name], *rating, *behind, run, *training))
    cross_table = [[cross.get((one, other)) for other in ranking] for one in ranking]
    return RatingResult(rows, cross_table, public[anchor_name], deals, seed, rules)


MOST_RUNS = 32


def _inside(folder: Path) -> list[Path]:
    if not os.path.isdir(folder) or (folder / POLICY).exists():  # noqa: PTH112  never raises
        return []
    for run in sorted(path.parent for path in folder.glob("*/config.json")):
        if not is_finished(run):  # it would pull the set's figure down
            raise ConfigError(f"{run} did not finish; resume it, or move it out of {folder}")
    return runs_in(folder) + sorted(folder.glob("*.onnx"))


def _names_in(name: str) -> list[str]:
    """A folder of runs or of models stands for them all, each with the folder's options."""
    if is_pool(name):
        return [name]
    base, options = split_options(name)
    inside = _inside(user_path(base))
    return [f"{path}:{options}" if options else str(path) for path in inside] or [name]


def members(agents: Sequence[Named]) -> list[Named]:
    found: list[Named] = []
    for one in agents:
        found += named(_names_in(one.name)) if isinstance(one.agent, str) else [one]
    if len(found) > MOST_RUNS:
        raise ConfigError(f"a set holds at most {MOST_RUNS} agents, not {len(found)}")
    return found


def _play(
    lineups: list[list[AgentLike]], rules: Rules, seeds: Array, workers: int | None, progress: bool
) -> Array:
    """The first side's points, by lineup and then deal."""
    results = []
    with progress_bar("playing", len(lineups), progress) as show:
        for number, lineup in enumerate(lineups):
            show(number, f"match {number + 1} of {len(lineups)}")
            chunks = play_duplicates(lineup, rules, seeds, workers=workers)
            results.append(np.concatenate([chunk.results for chunk in chunks]))
    return np.array(results)


def _distinct(runs: list[Named], results: Array) -> list[int]:
    """The runs that are not copies. Results are compared, since equal models' files can differ."""
    names = [run.name for run in runs]
    kept: list[int] = []
    for index, own in enumerate(results):
        original = next((other for other in kept if np.array_equal(results[other], own)), None)
        if original is None:
            kept.append(index)
        else:
            warn(
                f"{names[index]} scored as {names[original]} did on every deal, so they count as one"
            )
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
    """Every run of one set against every run of the other, on the same deals.

    A set is a folder of runs or models, a list of agents, or one agent.
    """
    our_agents = listed(first)
    given, split = named(our_agents + listed(second)), len(our_agents)
    sets = given[:split], given[split:]
    ours, theirs = map(members, sets)
    lineups = [[one.agent, other.agent] * 2 for one, other in itertools.product(ours, theirs)]
    check_results(len(lineups), "matches", deals)
    seeds = match_seeds(deals, seed := given_or_drawn(seed))
    rules = rules_for((run.agent for run in ours + theirs), rules)
    points = _play(lineups, rules, seeds, workers, progress).reshape(len(ours), len(theirs), -1)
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


@checked
def crossplay(
    agents: AgentsLike,
    *,
    opponent: AgentLike = "rules",
    deals: int = DEFAULT_DEALS,
    rules: RulesLike = None,
    seed: int | None = 0,
    workers: int | None = None,
    progress: Flag = False,
) -> CrossplayResult:
    """Seat every two agents as partners, and each with itself, against two of `opponent`."""
    *given, against = named([*listed(agents), opponent])
    by_name = dict(members(given))
    partners = list(by_name.values())
    if (size := len(partners)) < 2:
        raise ConfigError("cross-play needs at least two agents, or a folder of runs")
    # The dealer is drawn at random, so a pairing is the same whichever of the two sits North.
    upper = np.triu_indices(size)
    lineups = [[partners[i], opponent, partners[j], opponent] for i, j in zip(*upper, strict=True)]
    check_results(len(lineups), "matches", deals)
    seeds = match_seeds(deals, seed := given_or_drawn(seed))
    rules = rules_for([*partners, opponent], rules)
    points = np.zeros((size, size, deals))
    points[upper] = points[upper[::-1]] = _play(lineups, rules, seeds, workers, progress)
    is_self = np.eye(size, dtype=bool)
    own, mixed = points[is_self].mean(0), points[~is_self].mean(0)
    summary = {"self_play": own, "cross_play": mixed, "gap": own - mixed}
    jointly = functools.partial(estimate, comparisons=len(lineups) + len(summary))
    cells = [list(map(jointly, row)) for row in points]
    public = public_names([*by_name, against.name])
    return CrossplayResult(
        agents=[public[name] for name in by_name],
        opponent=public[against.name],
        matrix=[[cell.mean for cell in row] for row in cells],
        ci95=[[cell.ci95 for cell in row] for row in cells],
        **{name: jointly(samples) for name, samples in summary.items()},
        deals=deals,
        seed=seed,
        rules=rules,
    )
