"""The benchmark: fixed deals on three tracks. Any change to what is played needs a new version."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import numpy as np
from pydantic import Field

from .._util.arguments import Flag, checked
from .._util.arrays import Array
from .._util.errors import AgentError, RefusalError
from .._util.intervals import SWING, Estimate, crossed_estimate
from .._util.progress import announce, warn
from ..agents import AgentLike, BatchAgent
from ..agents.model import Model
from ..agents.names import met_test_strangers, public_name, public_names
from ..agents.pool import Roster
from ..game.rules import as_rules
from .benchmark_result import BenchmarkResult, Track
from .illegal_answers import Referee
from .matches import evaluate
from .naming import AgentsLike, Named, listed, named
from .par.measure import PAR, par
from .seed_sets import members

VERSION = 1
SEED = 271_828_182  # which nobody should choose checkpoints on
DEALS, GAMES, GAMES_FOR_EACH_RULES = 20_000, 400, 80
HOUSE_RULES = ("british", "anything-goes", "maker-takes", "lowest_rank=7,joker=true")
TABLE = "strangers-test"
# What a search that is told who sits there reaches, from benchmarks/told_search.py.
TOLD_SEARCH = {"strangers": Estimate(0.037, 0.016), "transfer": Estimate(0.086, 0.031)}
_SWING_OF_A_GAME = 0.1  # a one-point mistake, spread over a game's hands


def _against_par(agent: AgentLike, rules: str, games: int, seed: int, progress: bool) -> Array:
    """A sample for each game. Their mean is the result, and their spread is the delta method's."""
    result = par(
        agent, TABLE, TABLE, games=games, rules=rules, seed=seed, worst=0, progress=progress
    )
    totals, hands = np.nansum(result.gains, 1), np.isfinite(result.gains).sum(1)
    samples: Array = result.mean + (totals - result.mean * hands) / hands.mean()
    return samples


def _under_house_rules(
    agent: BatchAgent, rules: str, games: int, seed: int, progress: bool
) -> Array:
    """A `RefusalError` says that it cannot play them, in words that are fit to publish."""
    for model in agent.traits.models:
        if lacking := model.encoding.lacks(as_rules(rules)):
            raise RefusalError(
                f"{public_name(model.name)} reads encoding {model.encoding.version}, "
                f"which cannot express the setting {', '.join(lacking)}"
            )
    try:
        return _against_par(agent, rules, games, seed, progress)
    except RefusalError as refusal:
        warn(reason := str(refusal))
    try:
        _against_par(agent, rules, games, seed, progress)
    except RefusalError:
        raise RefusalError(f"it refuses positions under {rules} rules") from None
    raise AgentError(f"{reason}; it played those deals at a second try, so that was a fault")


def _models_of(run: Named) -> tuple[Model, ...]:
    with Roster() as roster:
        return roster.load(run.agent).traits.models


def _warn_of_mixed_configs(models: list[Model]) -> None:
    """A row stands for the seeds of one method."""
    configs = []
    for model in models:
        with suppress(KeyError, TypeError, ValueError):  # not from our trainer
            configs.append(json.loads(model.metadata["config"]) | {"seed": 0})
    keys = {key for one in configs for key in one if one[key] != configs[0].get(key)}
    if keys:
        differences = ", ".join(sorted(keys))
        warn(f"these runs are averaged as seeds of one method, but differ in {differences:.200}")


@checked
def benchmark(
    agent: AgentsLike,
    *,
    share: Annotated[float, Field(gt=0, le=1)] = 1,
    on_illegal: str = "raise",
    progress: Flag = False,
) -> BenchmarkResult:
    """Measure an agent, or the seeds of one method as a folder of runs or a list.

    A `share` below 1 plays only the first so many of the deals, for a slow agent.
    """
    referee = Referee(on_illegal)
    given = named(listed(agent))
    runs = members(given)
    models = list(map(_models_of, runs))
    _warn_of_mixed_configs([own[0] for own in models if own])
    met_strangers = any(met_test_strangers(model) for own in models for model in own)
    deals, games, games_each = (
        max(2, round(share * size)) for size in (DEALS, GAMES, GAMES_FOR_EACH_RULES)
    )

    def partnership(one: AgentLike) -> Array:
        match = evaluate(one, PAR, deals=deals, rules="standard", seed=SEED, progress=progress)
        return match.samples

    def strangers(one: AgentLike) -> Array:
        return _against_par(one, "standard", games, SEED, progress)

    def transfer(one: BatchAgent) -> Array:
        by_rules = [
            _under_house_rules(one, rules, games_each, seed, progress)
            for seed, rules in enumerate(HOUSE_RULES, SEED + 1)
        ]
        samples: Array = np.mean(by_rules, 0)
        return samples

    def track(name: str, play: Callable[[BatchAgent], Array], swing: float) -> Track:
        samples = []
        for run in runs:
            if progress:
                announce(f"{name}: {run.name}")
            with Roster() as roster:
                samples.append(play(referee.watch(roster.load(run.agent))))
        by_run = np.mean(samples, 1).tolist()
        figure = crossed_estimate(np.array(samples), swing)
        if progress:  # so that it is not lost if the agent fails later
            announce(f"{name}: {figure}")
        return Track(figure, by_run, TOLD_SEARCH.get(name))

    tracks = {
        "partnership": track("partnership", partnership, SWING),
        "strangers": track("strangers", strangers, _SWING_OF_A_GAME),
    }
    try:
        tracks["transfer"] = track("transfer", transfer, _SWING_OF_A_GAME / len(HOUSE_RULES))
    except RefusalError as error:
        tracks["transfer"] = Track(None, [], TOLD_SEARCH["transfer"], cannot_play=str(error))
    public = public_names(one.name for one in [*given, *runs])
    title = ", ".join(public[one.name] for one in given)
    names, counts = [public[run.name] for run in runs], referee.counts()
    illegal = sum(one.illegal for one in counts) / max(sum(one.answers for one in counts), 1)
    return BenchmarkResult(VERSION, title, names, share, tracks, illegal, met_strangers)
