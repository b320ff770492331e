"""Claiming a run's folder, and the settings with which the run in it goes on."""

import contextlib
import json
import shutil
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import filelock

from euchre_env._util.checkpoints import CHECKPOINTS, checkpoints_of, read_manifest
from euchre_env._util.errors import ConfigError, StorageError
from euchre_env._util.files import write_atomically

from .config import Config, read_settings, shipped_configs, validated

_LOCK, _SOURCE, CONFIG = "run.lock", "source.json", "config.json"
Settings = dict[str, Any]


@contextlib.contextmanager
def claimed(out: Path, resume: bool) -> Iterator[None]:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        if not resume:
            raise ConfigError(
                f"{out} is not empty; choose another folder, or continue with --resume"
            )
        is_run = (out / CONFIG).exists() or checkpoints_of(out)
        if not is_run and {path.name for path in out.glob("[!.]*")} - {_LOCK}:
            raise ConfigError(f"{out} is not a run folder, so it cannot be resumed")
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


def _read_json(path: Path) -> Settings:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_text("utf-8-sig")))
    return {}


def _own_settings(out: Path) -> Settings:
    for folder in reversed(checkpoints_of(out)):
        with contextlib.suppress(StorageError):
            return read_manifest(folder).config
    return _read_json(out / CONFIG)


def config_for(
    source: str | PathLike[str], changes: Settings, out: Path, resume: bool
) -> tuple[Config, Settings]:
    """The config, and a note of its source for `note_source`.

    A resumed run keeps its own settings, but for `changes` and what was edited in its file.
    """
    settings = read_settings(source)
    note = {"version": 1, "name": str(source), "settings": settings}
    if resume and (own := _own_settings(out)):
        earlier = _read_json(out / _SOURCE)
        # A shipped config may change with a release, which is no wish of the user's.
        is_same = str(source) in shipped_configs() and earlier.get("name", source) == source
        before = settings if is_same else earlier.get("settings", {})
        dropped = {key: Config.model_fields[key].default for key in before.keys() - settings.keys()}
        settings = own | dropped | {k: v for k, v in settings.items() if before.get(k) != v}
    return validated(settings | changes, Path(source).name), note


def note_source(out: Path, config: Config, source: Settings | None) -> None:
    write_atomically(out / CONFIG, config.model_dump_json(indent=2))
    if source:
        write_atomically(out / _SOURCE, json.dumps(source, indent=2))
