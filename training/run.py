"""A training run: the loop around the learner, with its budget, checkpoints and evaluations."""

import math
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from os import PathLike
from pathlib import Path

import safetensors.torch

from euchre_env._util.arguments import Flag, checked
from euchre_env._util.checkpoints import POLICY, STATE, Manifest
from euchre_env._util.errors import ConfigError, StorageError
from euchre_env._util.files import write_atomically
from euchre_env._util.intervals import estimate
from euchre_env._util.progress import progress_bar, shout, warn
from euchre_env._util.seeds import Purpose, spread_seeds
from euchre_env.agents import Agent, load_agent
from euchre_env.agents.model import Model, load_model
from euchre_env.agents.policy import ModelAgent
from euchre_env.arena.playout import duplicate_points
from euchre_env.game.rules import as_rules

from . import checkpoint
from .config import ANY_RULES, MAY_CHANGE_ON_RESUME, Config, parse_overrides
from .export import actor_from_onnx, actor_to_onnx
from .hardware import Hardware
from .learner import Learner
from .metrics import INTERVAL, STRENGTH, Metrics
from .own_network import Maker, name_of
from .polisher import Polisher
from .run_folder import Settings, claimed, config_for, note_source

_LOG_EVERY = 10  # updates
_FEWEST_UPDATES = 20  # below this, a run from nothing is hardly better than random
_LEAST_CPU_SHARE = 0.4


@checked("config", "out", "resume")
def train(
    config: str | PathLike[str],
    out: str | PathLike[str],
    *,
    overrides: Iterable[str] = (),
    resume: Flag = False,
    network: str | Maker | None = None,
) -> Path:
    """Train from a shipped config's name or a TOML file, and return the path of the policy.

    `network(inputs, actions)` makes a module of your own, from observations to logits.
    """
    changes = parse_overrides(overrides)
    if network is not None:
        changes["network"] = network if isinstance(network, str) else name_of(network)
    settings, source = config_for(config, changes, Path(out), resume)
    return run_training(settings, Path(out), resume, source)


def run_training(
    config: Config, out: Path, resume: bool = False, source: Settings | None = None
) -> Path:
    with ExitStack() as stack:
        hardware = stack.enter_context(closing(Hardware(config)))
        config = Config.model_validate_json(
            hardware.bytes_from_leader(config.model_dump_json().encode())
        )
        start = actor_from_onnx(load_model(config.init), config.network) if config.init else None
        kind = Learner if config.method == "ppo" else Polisher
        learner = stack.enter_context(closing(kind(config, hardware, start)))
        opponent = stack.enter_context(load_agent(config.eval_opponent))
        try:
            if hardware.rank == 0:
                stack.enter_context(claimed(out, resume))
            run = _Run(learner, hardware, opponent, out)
            is_new = resume and not run.resume()
            if hardware.rank == 0:
                note_source(out, config, source)
            if is_new and hardware.rank == 0:
                shout(f"NOTHING TO RESUME: {out} holds no checkpoint, so a new run starts there")
            run.finish()
            if is_new and hardware.rank == 0:
                warn(f"nothing was resumed: {out} is a new run")
        except OSError as error:
            raise StorageError(
                f"cannot write to {out}: {error.strerror}; earlier checkpoints are intact"
            ) from None
    return out / POLICY


@contextmanager
def _interruptible() -> Iterator[threading.Event]:
    """Turn Ctrl-C into a request, so that the update in hand ends and is saved."""
    asked = threading.Event()
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGINT, signal.SIGTERM:
                stack.callback(signal.signal, number, signal.signal(number, lambda *_: asked.set()))
        yield asked


class _Run:
    def __init__(self, learner: Learner, hardware: Hardware, opponent: Agent, out: Path) -> None:
        self._learner, self._hardware, self._opponent = learner, hardware, opponent
        self._config, self._out = learner.config, out
        self._started, self._hands, self._earlier_seconds = 0.0, 0, 0.0
        self._leads = hardware.rank == 0

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def resume(self) -> bool:
        found = checkpoint.latest(self._out, warn) if self._leads else None
        manifest, state = (
            (found[0].model_dump_json().encode(), found[1][STATE]) if found else (b"", b"")
        )
        manifest, state = map(self._hardware.bytes_from_leader, (manifest, state))
        if not manifest:
            return False
        saved = Manifest.model_validate_json(manifest)
        for key, value in self._config.model_dump().items():
            if key not in MAY_CHANGE_ON_RESUME and saved.config.get(key, value) != value:
                raise ConfigError(
                    f"{self._out} was trained with {key} = {saved.config[key]}, not {value}; "
                    "resume with the same config, or start a new run with init"
                )
        self._learner.restore(safetensors.torch.load(state), saved.updates)
        self._earlier_seconds, self._hands = saved.seconds, saved.hands
        if found:
            write_atomically(self._out / POLICY, found[1][POLICY])
        return True

    def _compile(self) -> None:
        """Do all that is slow the first time before the clock starts, on a copy."""
        with progress_bar("compiling", 1, self._leads):
            self._learner.rehearse()
            self._evaluate(actor_to_onnx(self._learner.average, {}), 2)

    def _complete_last_row(self, metrics: Metrics) -> None:
        """A kill may have come between the last checkpoint and its evaluation."""
        if (updates := self._learner.updates) and STRENGTH not in metrics.rows.get(updates, {}):
            clock = {"updates": updates, "hands": self._hands, "seconds": self._earlier_seconds}
            metrics.extend(clock, self._evaluate((self._out / POLICY).read_bytes()))
        if updates:
            metrics.publish(self._opponent.name)

    def _warn_if_starved(self, cpu_share: float) -> None:
        config, updates = self._config, self._learner.updates
        is_by_time = config.seconds and updates < (config.updates or math.inf)
        if is_by_time and (updates < _FEWEST_UPDATES or cpu_share < _LEAST_CPU_SHARE):
            warn(
                f"this run was starved: its {config.seconds:g} seconds made only {updates} updates "
                f"({self._hands:,} hands), with {cpu_share:.0%} of a core, so its player is weak; "
                "continue it with --resume and more seconds, or set updates in place of seconds"
            )

    def _progress(self) -> tuple[float, bool]:
        """The place in the schedules, and whether the budget is spent."""
        config, updates = self._config, self._learner.updates
        by_time = (
            self._hardware.from_leader(self._seconds / config.seconds) if config.seconds else 0
        )
        by_steps = updates / config.updates if config.updates else 0
        spent = updates > 0 and max(by_time, by_steps) >= 1
        return min(by_steps if config.updates else by_time, 1), spent

    def finish(self) -> None:
        config, learner = self._config, self._learner
        self._compile()
        if metrics := Metrics(self._out, learner.updates) if self._leads else None:
            self._complete_last_row(metrics)
        self._started, cpu = time.monotonic() - self._earlier_seconds, time.process_time()
        progress, spent = self._progress()
        saved_at, strength = self._seconds, ""
        since, hands_then = self._seconds, self._hands
        with _interruptible() as asked, progress_bar("training", 1, self._leads) as show:
            while not spent:
                values = learner.update(progress)
                self._hands += config.hands_per_update * self._hardware.ranks
                progress, spent = self._progress()
                stopping = self._hardware.any(asked.is_set())
                if metrics:
                    speed = (self._hands - hands_then) / (self._seconds - since)
                    metrics.add(values | {"hands_per_second": speed})
                    clock = {"updates": learner.updates, "hands": self._hands}
                    if spent or stopping or self._seconds - saved_at >= config.checkpoint_seconds:
                        saved_at = self._seconds
                        metrics.write(clock | {"seconds": round(saved_at, 2)})
                        result = self._evaluate(self._save())
                        metrics.extend({"updates": learner.updates}, result)
                        metrics.publish(self._opponent.name)
                        strength = f", {result[STRENGTH]:+.3f} against {self._opponent.name}"
                    elif learner.updates % _LOG_EVERY == 0:
                        metrics.write(clock | {"seconds": round(self._seconds, 2)})
                    show(progress, f"{self._hands:,} hands, {speed:,.0f}/s{strength}")
                    since, hands_then = self._seconds, self._hands
                if stopping and not spent:
                    if self._leads:
                        warn(f"stopped and saved; continue {self._out} with --resume")
                    raise KeyboardInterrupt
        if self._leads and strength:
            self._warn_if_starved(
                (time.process_time() - cpu) / (self._seconds - self._earlier_seconds)
            )

    def _save(self) -> bytes:
        manifest = Manifest(
            updates=self._learner.updates,
            hands=self._hands,
            seconds=round(self._seconds, 2),
            ranks=self._hardware.ranks,
            config=self._config.model_dump(),
        )
        provenance = {
            "source": "euchre train",
            "hands": str(self._hands),
            "config": self._config.model_dump_json(),
        }
        policy = actor_to_onnx(self._learner.average, provenance)
        checkpoint.save(self._out, manifest, self._learner.tensors(), policy)
        checkpoint.prune(self._out, self._config.keep_checkpoints)
        return policy

    def _evaluate(self, policy: bytes, deals: int = 0) -> dict[str, float]:
        config = self._config
        commonest = max(config.rules, key=config.rules.__getitem__)
        rules = as_rules(None if commonest == ANY_RULES else commonest)
        seeds = spread_seeds(deals or config.eval_deals, Purpose.VALIDATION)
        agent = ModelAgent(Model(policy, "the policy"))
        result = estimate(duplicate_points(agent, self._opponent, rules, seeds))
        return {STRENGTH: result.mean, INTERVAL: result.ci95}
