"""Following a run: evaluations, early stopping, and reading it back for study."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from euchre_env import StorageError
from euchre_env._util.arguments import checked
from euchre_env._util.arrays import Array
from euchre_env._util.checkpoints import POLICY, STOPPED, checkpoints_of, is_checkpoint, runs_in
from euchre_env._util.files import user_path
from euchre_env._util.intervals import Estimate, estimate
from euchre_env._util.seeds import Purpose, spread_seeds
from euchre_env.report.plots import as_svg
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

from ..setup.config import ANY_RULES, Config
from ..setup.private import public
from .folder import own_settings
from .metrics import INTERVAL, STRENGTH, Row, learning_curves, logged

Callback = Callable[[dict[str, float]], object]


class Watcher:
    """An error of the callback stops the run too. It is kept, to be raised once the run is saved."""

    def __init__(self, callback: Callback | None) -> None:
        self._callback, self.wants_to_stop = callback, False
        self.error: Exception | None = None

    def show(self, metrics: Row) -> None:
        if self._callback is None:
            return
        try:
            answer = self._callback(metrics)
        except Exception as error:
            answer, self.error = False, error
        self.wants_to_stop = answer is False or answer is np.False_


def is_evaluation_due(config: Config, before: float, now: float) -> bool:
    """Whether the count of hands has reached another multiple of `eval_every`."""
    return now // config.eval_every > before // config.eval_every


def has_levelled_off(config: Config, rows: Iterable[Row]) -> bool:
    """Whether `patience` evaluations have passed since the last clear gain.

    A gain is clear if it is larger than its 95% interval. It is measured from the last clear one,
    so that small steps add up and a lucky evaluation does not raise the bar. All comes from the
    log, and with `eval_every` the evaluation of a stop is left out, so resuming changes nothing.
    """
    level, waited, counted_at = -math.inf, 0, 0.0
    for row in rows:
        if STRENGTH not in row:
            continue
        if config.eval_every and not is_evaluation_due(config, counted_at, row["hands"]):
            continue
        counted_at = row.get("hands", 0)
        waited += 1
        if row[STRENGTH] - level > row[INTERVAL]:
            level, waited = row[STRENGTH], 0
    return 0 < config.patience <= waited


def by_merit(checkpoints: list[Path], rows: Iterable[Row], patience: int) -> list[Path]:
    """The one that is the run's policy comes first: the newest or, with `patience`, the strongest."""
    strengths = {row["updates"]: row[STRENGTH] for row in rows if patience and STRENGTH in row}
    updates = {folder: int(folder.name) for folder in checkpoints}
    merits = {folder: (strengths.get(count, -math.inf), count) for folder, count in updates.items()}
    return sorted(checkpoints, key=merits.__getitem__, reverse=True)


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


@dataclass(frozen=True, repr=False)
class SavedRun:
    folder: Path
    config: dict[str, Any]
    checkpoints: list[Path]  # oldest first; each names an agent
    metrics: list[Row]  # the rows of the log, oldest first

    @property
    def policy(self) -> Path:
        return self.folder / POLICY

    @property
    def _opponent(self) -> str:
        rules = rules_by_share(self.config["rules"])[0]
        return opponent_under(self.config["eval_opponent"], rules)

    def __repr__(self) -> str:
        method = self.config.get("method", "ppo")
        lines = [f"Run {self.folder}: {method}, seed {self.config['seed']}"]
        if self.metrics:
            last = self.metrics[-1]
            clock = "updates", "hands", "seconds"
            lines.append(", ".join(f"{key} {last[key]:,.0f}" for key in clock if key in last))
        lines.append(f"checkpoints: {', '.join(path.name for path in self.checkpoints) or 'none'}")
        if evaluations := [row for row in self.metrics if STRENGTH in row]:
            ranked = by_merit(self.checkpoints, evaluations, self.config.get("patience", 0))
            by_update = {f"{row['updates']:07}": row for row in evaluations}
            row = by_update.get(ranked[0].name if ranked else "", evaluations[-1])
            points, ci95 = row[STRENGTH], row[INTERVAL]
            lines.append(f"{points:+.3f} ± {ci95:.3f} points a hand against {self._opponent}")
        if self.checkpoints and (note := self.checkpoints[-1] / STOPPED).exists():
            lines.append(f"stopped by {note.read_text('utf-8').strip()}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        curves = as_svg(learning_curves(self.metrics, self._opponent)) if self.metrics else ""
        return f"<div><pre>{escape(repr(self))}</pre>{curves}</div>"


@checked
def load_run(folder: str | PathLike[str]) -> SavedRun:
    """The settings, checkpoints and metrics of a run, which may still be training."""
    run = user_path(folder)
    if not run.is_dir():
        raise StorageError(f"there is no run folder at {run}")
    if is_checkpoint(run):
        raise StorageError(f"{run} is a checkpoint; load its run, {run.absolute().parent.parent}")
    if "hands_per_update" not in (config := own_settings(run)):
        inner = "".join(f"; load one of the runs in it, such as {one}" for one in runs_in(run)[:1])
        raise StorageError(f"{run} is not a run folder{inner}")
    rows = logged(run)
    return SavedRun(run, config, checkpoints_of(run), [rows[updates] for updates in sorted(rows)])
