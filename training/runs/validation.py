"""A run's policy against a fixed opponent, under the rules that the run trains for."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from euchre_env._util.arrays import Array
from euchre_env._util.intervals import Estimate, estimate
from euchre_env._util.seeds import Purpose, spread_seeds
from euchre_env.toolkit import (
    BatchAgent,
    Games,
    Model,
    ModelAgent,
    Roster,
    SplitAgent,
    as_rules,
    draw_settings,
    duplicate_tables,
    is_built_in,
    load_model,
    pair_points,
)

from ..setup.config import ANY_RULES
from ..setup.private import public
from .folder import own_settings

FINAL_DEALS = 5000


def rules_by_share(shares: dict[str, float]) -> list[str]:
    """The names of those that are played, the commonest first."""
    return sorted((name for name in shares if shares[name]), key=lambda name: -shares[name])


def opponent_under(name: str, rules: str) -> str:
    label: str = public(name)
    return label if rules == "standard" else f"{label} under {rules}"


def with_helper(model: Model, helper: BatchAgent | None) -> BatchAgent:
    agent = ModelAgent(model)
    return SplitAgent.helped(agent, model.task, helper) if helper else agent


def seated_name(policy: Path) -> str:
    """Of a run's policy as an agent. A helper that the file could not keep has to be named."""
    model = load_model(policy)
    if model.task == "full" or model.helper or is_built_in(model.metadata["helper"]):
        return str(policy)
    helper = own_settings(policy.parent)["helper"]
    return f"{policy}+{helper}" if model.task == "calling" else f"{helper}+{policy}"


def strength(agent: BatchAgent, opponent: BatchAgent, rules: str, seeds: Array) -> Estimate:
    """On duplicate deals. Under `any`, each has its own draw of the settings that both can play."""
    games = Games.new(as_rules(None if rules == ANY_RULES else rules), seeds)
    if rules == ANY_RULES:
        models = agent.traits.models + opponent.traits.models
        shared = set.intersection(*(set(model.encoding.settings) for model in models))
        draw_settings(games, games.rows, shared, np.random.default_rng(seeds[0]))
        games.start(games.rows)
    with Roster() as roster:  # an outside bot must not remember the last evaluation's deals
        lineup = [roster.load(agent), roster.load(opponent)] * 2
        with duplicate_tables(games, lineup) as tables:
            tables.play(is_decided=Games.score_settled)
    return estimate(pair_points(tables.games))


def final_strengths(policy: Path, opponent: str) -> Iterator[tuple[str, Estimate]]:
    """Under each of the run's sets of rules, on deals that it has not been evaluated on."""
    model = load_model(policy)
    config = own_settings(policy.parent)
    seeds = spread_seeds(FINAL_DEALS, Purpose.MATCH, 0)
    with Roster() as roster:
        helper = roster.load(config["helper"], model.other_task) if config.get("helper") else None
        for rules in rules_by_share(config["rules"]):
            yield rules, strength(with_helper(model, helper), roster.load(opponent), rules, seeds)
