"""A training run: the loop around the learner, with its budget, checkpoints and evaluations."""

import signal
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from os import PathLike
from pathlib import Path

import filelock
import safetensors.torch

from euchre_env._util.checkpoints import POLICY, STATE, Manifest
from euchre_env._util.errors import ConfigError, StorageError
from euchre_env._util.files import write_atomically
from euchre_env._util.intervals import estimate
from euchre_env._util.progress import progress_bar, warn
from euchre_env._util.seeds import Purpose, spread_seeds
from euchre_env.agents import Agent, load_agent
from euchre_env.agents.model import Model, load_model
from euchre_env.agents.policy import PolicyAgent
from euchre_env.arena.playout import duplicate_points
from euchre_env.game.rules import as_rules

from . import checkpoint
from .config import ANY_RULES, MAY_CHANGE_ON_RESUME, Config, load_config
from .export import actor_from_onnx, actor_to_onnx
from .hardware import Hardware
from .learner import Learner
from .metrics import INTERVAL, STRENGTH, Metrics

_LOG_EVERY = 10  # updates
_LOCK = "run.lock"


def train(
    config: str | PathLike[str],
    out: str | PathLike[str],
    *,
    overrides: Iterable[str] = (),
    resume: bool = False,
) -> Path:
    """Train from a shipped config's name or a TOML file, and return the path of the policy."""
    return run_training(load_config(config, overrides), Path(out), resume)


def run_training(config: Config, out: Path, resume: bool = False) -> Path:
    started = time.monotonic()
    with ExitStack() as stack:
        hardware = stack.enter_context(closing(Hardware(config)))
        start = actor_from_onnx(load_model(config.init)) if config.init else None
        learner = stack.enter_context(closing(Learner(config, hardware, start)))
        opponent = stack.enter_context(load_agent(config.eval_opponent))
        try:
            if hardware.rank == 0:
                stack.enter_context(_claimed(out, resume))
            run = _Run(learner, hardware, opponent, out, started)
            if resume:
                run.resume()
            run.finish()
        except OSError as error:
            raise StorageError(
                f"cannot write to {out}: {error.strerror}; earlier checkpoints are intact"
            ) from None
    return out / POLICY


@contextmanager
def _claimed(out: Path, resume: bool) -> Iterator[None]:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        if not resume:
            raise ConfigError(
                f"{out} is not empty; choose another folder, or continue with --resume"
            )
        if not (out / "config.json").exists() and {p.name for p in out.glob("[!.]*")} - {_LOCK}:
            raise ConfigError(f"{out} is not a run folder, so it cannot be resumed")
    out.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(out / _LOCK, blocking=False):
            yield
    except filelock.Timeout:
        raise ConfigError(f"another process is training in {out}") from None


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
    def __init__(
        self, learner: Learner, hardware: Hardware, opponent: Agent, out: Path, started: float
    ) -> None:
        self._learner, self._hardware, self._opponent = learner, hardware, opponent
        self._config, self._out = learner.config, out
        self._started, self._hands = started, 0
        self._leads = hardware.rank == 0

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def resume(self) -> None:
        found = checkpoint.latest(self._out, warn) if self._leads else None
        manifest, state = (
            (found[0].model_dump_json().encode(), found[1][STATE]) if found else (b"", b"")
        )
        manifest, state = map(self._hardware.bytes_from_leader, (manifest, state))
        if not manifest:
            return
        saved = Manifest.model_validate_json(manifest)
        for key, value in self._config.model_dump().items():
            if key not in MAY_CHANGE_ON_RESUME and saved.config.get(key, value) != value:
                raise ConfigError(
                    f"{self._out} was trained with {key} = {saved.config[key]}, not {value}; "
                    "resume with the same config, or start a new run with init"
                )
        self._learner.restore(safetensors.torch.load(state), saved.updates)
        self._started -= saved.seconds
        self._hands = saved.hands
        if found:
            write_atomically(self._out / POLICY, found[1][POLICY])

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
        if self._leads:
            write_atomically(self._out / "config.json", config.model_dump_json(indent=2))
        metrics = Metrics(self._out, learner.updates) if self._leads else None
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
                        result = self._evaluate(self._save())
                        metrics.write(clock | {"seconds": round(saved_at, 2)}, result)
                        metrics.draw(self._opponent.name)
                        strength = f", {result[STRENGTH]:+.3f} against {self._opponent.name}"
                    elif learner.updates % _LOG_EVERY == 0:
                        metrics.write(clock | {"seconds": round(self._seconds, 2)}, {})
                    show(progress, f"{self._hands:,} hands, {speed:,.0f}/s{strength}")
                    since, hands_then = self._seconds, self._hands
                if stopping and not spent:
                    if self._leads:
                        warn(f"stopped and saved; continue {self._out} with --resume")
                    raise KeyboardInterrupt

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

    def _evaluate(self, policy: bytes) -> dict[str, float]:
        config = self._config
        commonest = max(config.rules, key=config.rules.__getitem__)
        rules = as_rules(None if commonest == ANY_RULES else commonest)
        seeds = spread_seeds(config.eval_deals, Purpose.VALIDATION)
        agent = PolicyAgent(Model(policy, "the policy"))
        result = estimate(duplicate_points(agent, self._opponent, rules, seeds))
        return {STRENGTH: result.mean, INTERVAL: result.ci95}
