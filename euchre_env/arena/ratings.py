"""A round robin on shared deals."""

import itertools

import numpy as np

from .._util.arguments import Flag, checked
from .._util.errors import ConfigError
from .._util.intervals import Estimate, estimate
from .._util.progress import progress_bar
from .._util.seeds import Purpose
from ..agents import AgentLike
from ..agents.names import public_names
from ..game.rules import RulesLike
from .entrants import find_entrants
from .matches import DEFAULT_DEALS, check_results, given_or_drawn, match_seeds
from .naming import AgentsLike, listed, named
from .rating_result import Rating, RatingResult
from .trained_rules import rules_for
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
