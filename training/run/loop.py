"""A training run: the loop around the learner, with its budget, checkpoints and evaluations."""

import json
import math
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import safetensors.torch
import torch

from euchre_env import ConfigError
from euchre_env._util.checkpoints import POLICY, Manifest, checkpoints_of
from euchre_env._util.progress import Show, progress_bar, warn
from euchre_env._util.seeds import Purpose, spread_seeds
from euchre_env.toolkit import BatchAgent, Model, Tables, met_test_strangers, names_test_stranger

from ..rollouts.self_play import digest_of
from ..setup.config import BUDGETS
from ..setup.private import masked, public
from ..setup.ranks import Abandoned, Ranks
from . import checkpoint
from .checkpoint import upgraded
from .learner import Learner, Start
from .metrics import INTERVAL, STRENGTH, Metrics
from .validation import (
    Watcher,
    by_merit,
    has_levelled_off,
    is_evaluation_due,
    opponent_under,
    rules_by_share,
    strength,
    with_helper,
)

_RESTART = 4  # an extension by a quarter of the new budget, or more, starts the schedules again


def share_spent(settings: Mapping[str, Any], clock: Mapping[str, Any]) -> float:
    """Of the budget that is nearest its end, so that the schedules end when the run does.

    Beside a count, time is heeded only from its halfway point. So a run that keeps pace with its
    time is the same on every machine, and one that does not still lowers its rate to zero.
    """
    shares = {key: clock[key] / settings[key] for key in BUDGETS if settings.get(key)}
    if len(shares) > 1 and "seconds" in shares:
        shares["seconds"] = 2 * shares["seconds"] - 1
    return float(min(max(shares.values(), default=0), 1))


class Schedule(NamedTuple):
    """A straight line from this point, where the budget was last set, to the budget's end."""

    spent: float = 0.0
    progress: float = 0.0

    def progress_at(self, spent: float) -> float:
        if spent >= 1:
            return 1
        return self.progress + (1 - self.progress) * (spent - self.spent) / (1 - self.spent)

    def rebudgeted(self, saved: Manifest, settings: Mapping[str, Any]) -> Self:
        """A longer budget brings a warm restart, as by then the learning rate may have run out.

        The restart is the fuller the more is added, since a few updates at a high rate would only
        shake the weights. A shorter budget goes on from where the run stands, and falls faster.
        """
        before, now = (share_spent(each, vars(saved)) for each in (saved.config, settings))
        if now == before:
            return self
        added = max(before - now, 0)
        return type(self)(now, max(self.progress_at(before) - _RESTART * added, 0))


_LOG_EVERY = 10  # updates
_FEWEST_UPDATES = 20  # below this, a run from nothing is hardly better than random
_LEAST_CPU_SHARE = 0.4


class Run:
    def __init__(
        self, learner: Learner, ranks: Ranks, opponent: BatchAgent, out: Path, watcher: Watcher
    ) -> None:
        self._learner, self._ranks, self._opponent = learner, ranks, opponent
        self._config, self._out, self._watcher = learner.config, out, watcher
        self._has_stopped_early = False
        self._started, self._hands, self._earlier_seconds = 0.0, 0, 0.0
        self._saved_updates, self._former_opponent = 0, ""
        self._digests = learner.play.digests() | {"eval_opponent": digest_of([opponent])}
        self._met_test_strangers = self._seats_test_strangers()
        self._schedule, self._stop = Schedule(), ranks.stop
        self._rules = rules_by_share(self._config.rules)[0]
        self._against, self._strength = opponent_under(opponent.name, self._rules), ""

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def _seats_test_strangers(self) -> bool:
        """Or a model that has met them. The benchmark is then no fair test of this run."""
        config, seated = self._config, self._learner.play.agents().values()
        names = [*config.opponents, *config.partners, config.helper, config.eval_opponent]
        agents = [self._opponent, *(agent for group in seated for agent in group)]
        models = [model for agent in agents for model in agent.traits.models]
        return any(map(names_test_stranger, names)) or any(map(met_test_strangers, models))

    def begin(self, start: Start) -> None:
        """From the checkpoint if there is one, and else from the leader's first weights."""
        learner, ranks = self._learner, self._ranks
        self._met_test_strangers |= start.met_test_strangers()
        if start.manifest:
            saved = Manifest.model_validate_json(start.manifest)
            tensors = upgraded(safetensors.torch.load(start.state), saved)
            changed = [
                key
                for key, digest in self._digests.items()
                if bytes(tensors.pop(f"digest/{key}", digest)) != digest
            ]
            if key := next((key for key in changed if key != "eval_opponent"), ""):
                raise ConfigError(
                    f'what "{key}" names has changed since {self._out} was saved; put the earlier '
                    f"file back, or start a new run with --set init={self._out}"
                )
            learner.restore(tensors, saved.updates)
            self._earlier_seconds, self._hands = saved.seconds, saved.hands
            self._saved_updates = saved.updates
            if changed or saved.config["eval_opponent"] != self._config.eval_opponent:
                self._former_opponent = public(saved.config["eval_opponent"])
            schedule = Schedule(*tensors["schedule"].tolist())
            self._schedule = schedule.rebudgeted(saved, self._config.model_dump())
            if ranks.leads:
                checkpoint.restore_policy(self._out, start.policy)
        elif ranks.count > 1:
            first = ranks.broadcast(checkpoint.packed(learner.tensors()))
            learner.restore(safetensors.torch.load(first), 0)

    def _open_metrics(self) -> Metrics:
        """A stop may have come between the last checkpoint and its evaluation."""
        metrics = Metrics(self._out, updates := self._learner.updates, self._former_opponent)
        if updates and STRENGTH not in metrics.rows.get(updates, {}):
            clock = {"updates": updates, "hands": self._hands, "seconds": self._earlier_seconds}
            metrics.extend(clock, self.evaluate((self._out / POLICY).read_bytes()))
        if updates:
            self._choose_policy(metrics)
            metrics.publish(self._against)
        return metrics

    def _warn_if_starved(self, cpu_share: float) -> None:
        config, updates = self._config, self._learner.updates
        is_by_time = share_spent(config.model_dump() | {"seconds": 0}, self._clock()) < 1
        if is_by_time and (updates < _FEWEST_UPDATES or cpu_share < _LEAST_CPU_SHARE):
            warn(
                f"this run was starved: its {config.seconds:g} seconds made only {updates} updates "
                f"({self._hands:,} hands), with {cpu_share:.0%} of a core, so its player is weak; "
                "continue it with --resume and more seconds, or set hands in place of seconds"
            )

    def _share_spent(self) -> float:
        clock = self._clock() | {"seconds": self._ranks.leaders_number(self._seconds)}
        return share_spent(self._config.model_dump(), clock)

    def finish(self) -> None:
        with ExitStack() as stack:
            with self._ranks.together(), self._ranks.excused():
                metrics = (
                    stack.enter_context(closing(self._open_metrics()))
                    if self._ranks.leads
                    else None
                )
            self._started, cpu = time.monotonic() - self._earlier_seconds, time.process_time()
            stack.enter_context(self._stop.listening())
            show = stack.enter_context(progress_bar("training", 1, self._ranks.leads))
            try:
                self._train(metrics, show)
            except Abandoned:
                if metrics:
                    if self._learner.updates > self._saved_updates:
                        self._checkpoint(metrics)
                    warn(f"stopped and saved; continue {self._out} with --resume")
                raise KeyboardInterrupt from None
        if self._strength and not self._has_stopped_early:
            self._warn_if_starved(
                (time.process_time() - cpu) / (self._seconds - self._earlier_seconds)
            )

    def _train(self, metrics: Metrics | None, show: Show) -> None:
        """Until the budget is spent or the run stops early. A signal raises `Abandoned` instead."""
        learner, ranks = self._learner, self._ranks
        spent, saved_at = self._share_spent(), self._seconds
        while not learner.updates or (spent < 1 and not self._stops_early(metrics)):
            began = self._seconds
            values = learner.update(self._schedule.progress_at(spent), self._play)
            self._hands += learner.hands_played
            speed, spent = learner.hands_played / (self._seconds - began), self._share_spent()
            with ranks.together(), ranks.excused():
                if metrics:
                    metrics.add(values := values | {"hands_per_second": speed})
                    clock, evaluation = self._clock(), {}
                    if spent >= 1 or self._is_checkpoint_due(saved_at):
                        saved_at = self._seconds
                        evaluation = self._checkpoint(metrics)
                    elif learner.updates % _LOG_EVERY == 0:
                        metrics.write(clock)
                    self._watcher.show(clock | values | evaluation)
                    show(spent, f"{self._hands:,} hands, {speed:,.0f}/s{self._strength}")
            if ranks.any(self._stop.is_made):
                raise Abandoned

    def _is_checkpoint_due(self, saved_at: float) -> bool:
        if self._config.eval_every and self._hands:
            before = self._hands - self._learner.hands_played
            return is_evaluation_due(self._config, before, self._hands)
        return self._seconds - saved_at >= self._config.checkpoint_seconds

    def _stops_early(self, metrics: Metrics | None) -> bool:
        """The leader decides, and saves the run if so."""
        reason = ""
        with self._ranks.together(), self._ranks.excused():
            if metrics and (reason := self._reason_to_stop(metrics)):
                if self._learner.updates > self._saved_updates:
                    self._checkpoint(metrics)
                if not self._watcher.error:
                    checkpoint.note_stop(self._out, reason)
        self._has_stopped_early = self._ranks.any(bool(reason))
        return self._has_stopped_early

    def _reason_to_stop(self, metrics: Metrics) -> str:
        if self._watcher.wants_to_stop:
            return "its callback"
        is_saved, config = self._learner.updates == self._saved_updates, self._config
        if is_saved and has_levelled_off(config, metrics.rows.values()):
            warn(
                f"stopped on a plateau after {self._hands:,} hands, with patience = "
                f"{config.patience}; to go on, resume with more patience, or with 0"
            )
            return "a plateau"
        return ""

    def _play(self, tables: Tables, **options: Any) -> None:
        """A lone rank need not wait for slow opponents before it stops: nothing is learnt yet."""
        if self._ranks.count > 1:
            tables.play(**options)
        elif threading.current_thread() is threading.main_thread():
            with self._stop.abandoning():
                tables.play(**options)
        else:  # which no signal interrupts
            options.setdefault("before_moves", lambda *_: self._stop.check())
            tables.play(**options)

    def _clock(self) -> dict[str, float]:
        seconds = math.ceil(self._seconds * 100) / 100  # upwards, so that a spent budget stays so
        return {"updates": self._learner.updates, "hands": self._hands, "seconds": seconds}

    def _checkpoint(self, metrics: Metrics) -> dict[str, float]:
        """An evaluation gives way to a request to stop, and is made up when the run is resumed."""
        clock = self._clock()
        if clock["updates"] not in metrics.rows:
            metrics.write(clock)
        policy, result = self._save(clock), {}
        self._choose_policy(metrics)
        with suppress(Abandoned), self._stop.abandoning():
            result = self.evaluate(policy)
        if result:
            metrics.extend({"updates": clock["updates"]}, result)
            self._strength = f", {result[STRENGTH]:+.3f} against {self._against}"
            if self._config.patience:
                self._choose_policy(metrics)
        metrics.publish(self._against)
        return result

    def _choose_policy(self, metrics: Metrics) -> None:
        ranked = by_merit(checkpoints_of(self._out), metrics.rows.values(), self._config.patience)
        checkpoint.publish(self._out, ranked)
        checkpoint.prune(self._out, self._config.keep_checkpoints, ranked[0])

    def _save(self, clock: dict[str, Any]) -> bytes:
        settings = self._config.model_dump(mode="json")
        manifest = Manifest(**clock, ranks=self._ranks.count, config=masked(settings))
        provenance = {
            "source": "euchre train",
            "hands": str(self._hands),
            "config": json.dumps(public(settings)),
        }
        if self._met_test_strangers:
            provenance["test_strangers"] = "true"
        policy = self._learner.export(provenance)
        notes = {"schedule": torch.tensor(self._schedule, dtype=torch.float64)}
        for key, digest in self._digests.items():
            notes[f"digest/{key}"] = torch.tensor(list(digest), dtype=torch.uint8)
        checkpoint.save(self._out, manifest, self._learner.tensors() | notes, policy)
        self._saved_updates = manifest.updates
        return policy

    def evaluate(self, policy: bytes, deals: int = 0) -> dict[str, float]:
        seeds = spread_seeds(deals or self._config.eval_deals, Purpose.VALIDATION)
        agent = with_helper(Model(policy, "the policy"), self._learner.play.helper)
        result = strength(agent, self._opponent, self._rules, seeds)
        return {STRENGTH: result.mean, INTERVAL: result.ci95}
