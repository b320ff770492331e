"""Setting a run up, the same on every rank, so that every fault shows before training."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.torch
from pydantic import SkipValidation
from torch import nn

from euchre_env import StorageError, load_agent
from euchre_env._util.arguments import Flag, checked
from euchre_env._util.checkpoints import POLICY
from euchre_env._util.errors import ConfigError
from euchre_env._util.files import user_path
from euchre_env._util.progress import progress_bar, warn
from euchre_env._util.user_code import name_of
from euchre_env.toolkit import Model

from ..methods.actor import Maker
from ..methods.base import Method
from ..setup.hardware import Hardware
from ..setup.ranks import LostRankError, Ranks
from . import checkpoint
from .folder import CONFIG, claimed, config_for, is_restart, note_source, parse_overrides, validated
from .learner import Learner, Start
from .loop import Run
from .validation import Callback, Watcher

_NO_HOUSE_RULES = (
    "this run uses encoding 1, so its model cannot play house rules, nor the benchmark's "
    "transfer track; a new run with encoding = 2 can"
)


@checked
def train(
    config: str | PathLike[str] | dict[str, Any],
    out: str | PathLike[str],
    *,
    overrides: SkipValidation[Iterable[str] | Mapping[str, Any]] = (),
    resume: Flag = False,
    network: SkipValidation[str | Maker | None] = None,
    method: SkipValidation[str | type[Method] | None] = None,
    callback: Callback | None = None,
) -> Path:
    """Train from a shipped config's name, a TOML file or a dict, and return the path of the policy.

    `network(inputs, actions)` makes a module of your own, and `method` is a subclass of `Method`.
    `callback(metrics)` is called after each update, on rank 0, and ends the run by returning False.
    """
    changes, folder = parse_overrides(overrides), user_path(out)
    for key, own in {"network": network, "method": method}.items():
        if isinstance(own, nn.Module) or not (own is None or isinstance(own, str) or callable(own)):
            raise ConfigError(
                f"{key} is a name, or a class or function that makes one, not {own!r:.60}"
            )
        if own is not None:
            changes[key] = own if isinstance(own, str) else name_of(own)

    with ExitStack() as stack:
        ranks, start = Ranks(), Start()
        with ranks.together():
            if ranks.leads:
                resume = resume or is_restart(folder)
                settings, source = config_for(config, changes, folder, resume)
                if resume:
                    stack.enter_context(claimed(folder, resume))
                start = Start.read(settings, folder if resume else None)
        start = start.from_leader(ranks)
        with ranks.together():
            settings = validated(json.loads(start.config), "rank 0's config")
        hardware = Hardware(settings, ranks)
        stack.enter_context(hardware.in_use())
        with ranks.together():
            learner = stack.enter_context(
                closing(Learner(settings, hardware, start.init(settings)))
            )
            opponent = stack.enter_context(
                load_agent(settings.eval_opponent if ranks.leads else "rules")
            )
        stack.enter_context(hardware.using_cores(learner.method.shares_work))
        _check_same_files(learner.play.digests(), ranks)
        run = Run(learner, ranks, opponent, folder, watcher := Watcher(callback))
        with progress_bar("compiling", 1, ranks.leads):
            _rehearse(learner, hardware, start.init(settings), run)
        try:
            run.begin(start)
            with ranks.together():
                if ranks.leads:
                    if not resume:
                        stack.enter_context(claimed(folder, resume))
                    note_source(folder, learner.config, source)
                    if learner.encoding.version == 1:
                        warn(_NO_HOUSE_RULES)
            run.finish()
        except LostRankError as error:
            raise LostRankError(f"{error}; continue {out} with --resume") from None
        except OSError as error:
            raise StorageError(
                f"cannot write to {out}: {error.strerror}; earlier checkpoints are intact"
            ) from None
        with ranks.together():
            if watcher.error:
                raise watcher.error
    return folder / POLICY


def _check_same_files(digests: dict[str, bytes], ranks: Ranks) -> None:
    """Each rank loads the other players and the positions itself, perhaps from a stale copy."""
    for key, digest in digests.items():
        if ranks.any(ranks.broadcast(digest) != digest):
            raise ConfigError(f'"{key}" does not name the same file for every rank; copy rank 0\'s')


def _rehearse(learner: Learner, hardware: Hardware, init: Model | None, run: Run) -> None:
    """Take a stand-in through an update, a checkpoint and an evaluation, before the clock starts.

    That compiles every kernel, and meets any fault of the user's network or method in seconds.
    """
    table = {"self": 1.0, "rules": 1.0}
    small = {"hands_per_update": 32, "opponents": table, "partners": table}
    with closing(Learner(learner.config.model_copy(update=small), hardware, init)) as stand_in:
        stand_in.update(0)
        with hardware.ranks.together(), hardware.ranks.excused():
            saved = checkpoint.packed(stand_in.tensors())
            stand_in.method = stand_in.new_method()
            stand_in.restore(safetensors.torch.load(saved), 1)
            if hardware.ranks.leads:
                run.evaluate(stand_in.export({}), deals=2)


def train_seeds(
    config: str, out: Path, count: int, overrides: list[str], resume: bool
) -> Iterator[Path]:
    """From the config's seed upwards. Each policy is given as its run ends."""
    if int(os.getenv("WORLD_SIZE", "1")) > 1:
        raise ConfigError("--seeds does not run under torchrun; start a process for each seed")
    runs = sorted(out.glob("seed-*"), key=lambda run: (len(run.name), run.name))
    if (out / CONFIG).exists() or (not resume and any(out.glob("*"))):
        raise ConfigError(
            f"{out} is not empty; choose another folder, or continue its seeds with --resume"
        )
    # Runs that have not begun take the settings of the first, as resumed ones keep their own.
    first = config_for(config, parse_overrides(overrides), (runs or [out])[0], resume)[0]
    out.mkdir(parents=True, exist_ok=True)  # so that a job killed from here on can be resumed
    for seed in range(first.seed, first.seed + count):
        folder, settings = (
            out / f"seed-{seed}",
            first.model_dump(exclude_unset=True) | {"seed": seed},
        )
        yield train(config, folder, overrides=settings, resume=folder.exists())
