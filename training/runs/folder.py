"""Claiming a run's folder, and the settings with which the run in it goes on."""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import filelock

from euchre_env._util.checkpoints import CHECKPOINTS, POLICY, checkpoints_of, read_manifest
from euchre_env._util.errors import ConfigError, StorageError
from euchre_env._util.files import check_writable, unused_path, write_atomically

from ..setup.config import BUDGETS, Config
from ..setup.private import check_unmasked, masked, unmasked
from ..setup.ranks import this_launch
from .config_files import overridden, plain, read_settings, shipped_configs, validated
from .metrics import has_evaluations

_LOCK, _SOURCE, CONFIG = "run.lock", "source.json", "config.json"
Settings = dict[str, Any]


def _check_resumable(out: Path) -> None:
    """A run with no checkpoint may start again only if it has nothing to lose."""
    if checkpoints_of(out):
        return
    if (out / POLICY).exists():
        raise ConfigError(
            f"{out} has a policy but no checkpoint to resume; to go on from the policy, train into "
            f"another folder with --set init={out / POLICY}"
        )
    if has_evaluations(out):
        raise ConfigError(
            f"{out} has metrics but no checkpoint to resume; train into another folder, with "
            "--set init=MODEL to go on from a policy"
        )
    has_files = {path.name for path in out.glob("[!.]*")} - {_LOCK}
    if has_files and "hands_per_update" not in _read_json(out / CONFIG):
        raise ConfigError(f"{out} is not a run folder, so it cannot be resumed")


def check_exists(out: Path) -> None:
    if not out.is_dir():
        raise ConfigError(
            f"there is no folder {out} to resume; check its name, or leave out --resume to start a "
            "run, with --set init=MODEL to go on from a policy"
        )


@contextlib.contextmanager
def claimed(out: Path, resume: bool) -> Iterator[None]:
    if not resume and out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise ConfigError(f"{out} is not empty; choose another folder, or continue with --resume")
    check_writable(out / CONFIG)
    out.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(out / _LOCK, blocking=False):
            for leftover in out.glob(".*.partial"):  # of a kill
                leftover.unlink()
            for name in "partial", "pruned":
                shutil.rmtree(out / CHECKPOINTS / name, ignore_errors=True)
            yield
    except filelock.Timeout:
        raise ConfigError(f"another process is training in {out}") from None


def is_restart(out: Path) -> bool:
    """Whether an earlier process of this same torchrun trained here. No other run is taken over."""
    source = _read_json(out / _SOURCE)
    is_same_launch = bool(this_launch()) and source.get("launch") == this_launch()
    return is_same_launch and source.get("process") != os.getpid()


def default_folder(config: str) -> Path:
    """A new one under `runs/`, unless torchrun has restarted the run."""
    first = Path("runs") / Path(config).stem
    return next(filter(is_restart, first.parent.glob("*")), unused_path(first))


def _read_json(path: Path) -> Settings:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_text("utf-8-sig")))
    return {}


def own_settings(out: Path) -> Settings:
    """Those of the run in this folder, which are none if it holds no run."""
    for folder in reversed(checkpoints_of(out)):
        with contextlib.suppress(StorageError):
            return dict(unmasked(read_manifest(folder).config))
    return dict(unmasked(_read_json(out / CONFIG)))


def config_for(
    source: str | PathLike[str] | Settings, changes: Settings, out: Path, resume: bool
) -> tuple[Config, Settings]:
    """The config, and a note of its source for `note_source`.

    A resumed run keeps its own settings, but for `changes` and what was edited in its file.
    """
    settings, source = (
        (plain(source), "the config")
        if isinstance(source, dict)
        else (read_settings(source), source)
    )
    if resume:
        check_exists(out)
        _check_resumable(out)
    note = {"version": 1, "name": str(source), "settings": settings}
    if launch := this_launch():
        note |= {"launch": launch, "process": os.getpid()}
    masked([note, changes])  # so that what is given again is known on any machine
    if resume and (own := own_settings(out)):
        earlier = unmasked(_read_json(out / _SOURCE))
        # A shipped config may change with a release, which is no wish of the user's.
        is_same = str(source) in shipped_configs() and earlier.get("name", source) == source
        before = settings if is_same else earlier.get("settings", {})
        kept = {key: value for key, value in own.items() if key in settings or key not in before}
        edits = {key: value for key, value in settings.items() if before.get(key) != value}
        if edits.keys() & BUDGETS:
            edits |= {key: settings.get(key, 0) for key in BUDGETS}
        settings = kept | edits
    settings = overridden(settings, changes)
    check_unmasked(settings | {"init": ""})  # which a resumed run does not read
    return validated(settings, Path(source).name), note


def note_source(out: Path, config: Config, source: Settings | None) -> None:
    write_atomically(out / CONFIG, json.dumps(masked(config.model_dump(mode="json")), indent=2))
    if source:
        write_atomically(out / _SOURCE, json.dumps(masked(source), indent=2, default=str))
