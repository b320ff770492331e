"""A run's config and its folder: reading the one, claiming the other, and resuming with both."""

import ast
import json
import os
import re
import shutil
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any, get_origin

import filelock
import numpy as np
from pydantic import ValidationError

from euchre_env._util.checkpoints import CHECKPOINTS, POLICY, checkpoints_of, read_manifest
from euchre_env._util.errors import ConfigError, StorageError, unknown
from euchre_env._util.files import check_writable, unused_path, user_path, write_atomically
from euchre_env._util.progress import warn

from ..methods import method_class
from ..setup.config import BUDGETS, Config, needs_four_players
from ..setup.private import check_unmasked, masked, public, unmasked
from ..setup.ranks import this_launch
from .metrics import STRENGTH, logged

Settings = dict[str, Any]
CONFIG, _SOURCE, _LOCK = "config.json", "source.json", "run.lock"
_MOST_CONFIG_BYTES = 2**20
_TABLE_KEYS = {"partners", "opponents", "eval_opponent"}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.000")  # or a whole number, for those who write 50,000
_BARE_POINT = re.compile(r"(?<![\w.])\.(?=\d)")


def _shipped_configs() -> list[str]:
    names = (entry.name for entry in files("euchre_configs").iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def load_config(source: str | PathLike[str], overrides: Iterable[str] = ()) -> Config:
    """A shipped config by name or a TOML file by path, with `key=value` overrides."""
    return config_for(source, parse_overrides(overrides), Path(), resume=False)[0]


def _read_settings(source: str | PathLike[str]) -> Settings:
    if str(source) in _shipped_configs():
        folder = files("euchre_configs")
        settings = _read_toml((folder / f"{source}.toml").read_text(encoding="utf-8"))
        if "positions" in settings:  # they are shipped beside it
            settings["positions"] = str(folder / settings["positions"])
        return settings
    path = user_path(source)
    if not path.exists():
        raise ConfigError(f"no such file, and {unknown('config', source, _shipped_configs())}")
    try:
        if path.stat().st_size > _MOST_CONFIG_BYTES:
            raise ConfigError(f"{path.name} is over the limit of 1 MiB for a config")
        text = path.read_text(encoding="utf-8-sig")
        return _read_toml(text)
    except UnicodeDecodeError:
        raise ConfigError(f"{path.name} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        advice = "; write a path that has backslashes in single quotes" if "\\" in text else ""
        raise ConfigError(f"{path.name}: {error}{advice}") from None
    except (OSError, RecursionError) as error:
        raise ConfigError(f"{path.name}: {error}") from None


def _read_toml(text: str) -> Settings:
    """A number such as 50.000 stays text, until its setting is known."""
    return tomllib.loads(text, parse_float=lambda x: x if _THOUSANDS.fullmatch(x) else float(x))


def plain(value: Any) -> Any:
    """NumPy's numbers and arrays, paths and tuples, as a TOML file would have given them."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {plain(key): plain(member) for key, member in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def parse_overrides(overrides: Iterable[str] | Mapping[str, Any]) -> Settings:
    if isinstance(overrides, Mapping):
        return dict(plain(overrides))
    return dict(map(_parse_override, [overrides] if isinstance(overrides, str) else overrides))


def _parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ConfigError(f'--set takes key=value, not "{text}"')
    for spelling in value, _BARE_POINT.sub("0.", value):
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            return key, _read_toml(f"value = {spelling}")["value"]
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        if value.startswith(("[", "(", "{")) or value in ("True", "False"):
            return key, plain(ast.literal_eval(value))
    if value.startswith("[") and value.endswith("]"):  # a shell has taken the quotes off its names
        return key, [word.strip() for word in value[1:-1].split(",")]
    return key, value  # a bare word or path


def _as_meant(key: str, value: Any, kind: Any) -> Any:
    """For a setting of this type, where pydantic would refuse a plain meaning or guess at one."""
    if isinstance(value, bool) and kind in (int, float):
        raise ConfigError(f'"{key}" is a number, not {str(value).lower()}')
    if kind is int and _THOUSANDS.fullmatch(str(value)):
        whole, thousands = value.partition(".")[0], value.replace(".", "")
        raise ConfigError(f'"{key}" is {value}, which is ambiguous; write {whole} or {thousands}')
    if kind is str and type(value) is int:  # a run's folder may have a number for its name
        return str(value)
    if get_origin(kind) is list and isinstance(value, str | int | float):
        return [word.strip() for word in str(value).split(",")]
    return value


def validated(settings: Settings, source: str) -> Config:
    """The settings as their method's `Config`. An error names the `source` and the first fault."""
    method = str(settings.get("method", "ppo"))
    kind = method_class(method).Config
    types = {key: field.annotation for key, field in kind.model_fields.items()}
    try:
        meant = {key: _as_meant(key, x, types.get(key)) for key, x in settings.items()}
        config = kind.model_validate(meant)
        if config.players == 2:
            return kind.model_validate(kind.two_handed_defaults | meant)
        return config
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            message = unknown("key", key, kind.model_fields)
            if method != "ppo":
                message += f" (the method is {method}, which has keys of its own)"
        elif key:
            message = f'"{key}" is {problem["input"]!r:.60}: {problem["msg"].lower()}'
        else:
            message = problem["msg"].removeprefix("Value error, ")
        raise ConfigError(f"{source}: {message}") from None


def _check_resumable(out: Path) -> None:
    """A run with no checkpoint may start again only if it has nothing to lose."""
    if not out.is_dir():
        raise ConfigError(
            f"there is no folder {out} to resume; check its name, or leave out --resume to start a "
            "run, with --set init=MODEL to go on from a policy"
        )
    if checkpoints_of(out):
        return
    has_policy = (out / POLICY).exists()
    if has_policy or any(STRENGTH in key for row in logged(out).values() for key in row):
        raise ConfigError(
            f"{out} has results but no checkpoint to resume; to go on from a policy, train into "
            f"another folder with --set init={out / POLICY if has_policy else 'MODEL'}"
        )
    has_files = {path.name for path in out.glob("[!.]*")} - {_LOCK}
    if has_files and "hands_per_update" not in _read_json(out / CONFIG):
        raise ConfigError(f"{out} is not a run folder, so it cannot be resumed")


@contextmanager
def claimed(out: Path, resume: bool) -> Iterator[None]:
    """Lock the folder for this process, and clear away what a kill left half written."""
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
    """A new folder under `runs/`, unless torchrun has restarted the run."""
    first = Path("runs") / Path(config).stem
    return next(filter(is_restart, first.parent.glob("*")), unused_path(first))


def _read_json(path: Path) -> Settings:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(path.read_text("utf-8-sig")))
    return {}


def own_settings(out: Path) -> Settings:
    """The settings of the run in this folder, which are none if it holds no run."""
    for folder in reversed(checkpoints_of(out)):
        with suppress(StorageError):
            return dict(unmasked(read_manifest(folder).config))
    return dict(unmasked(_read_json(out / CONFIG)))


def config_for(
    source: str | PathLike[str] | Settings, changes: Settings, out: Path, resume: bool
) -> tuple[Config, Settings]:
    """The config, and a note of its source for `note_source`.

    A resumed run keeps its own settings, but for `changes` and what was edited in its file.
    """
    if isinstance(source, dict):
        settings, source = plain(source), "the config"
    else:
        settings = _read_settings(source)
    if resume:
        _check_resumable(out)
    note = {"version": 1, "name": str(source), "settings": settings}
    if launch := this_launch():
        note |= {"launch": launch, "process": os.getpid()}
    masked([note, changes])  # so that what is given again is known on any machine
    if resume and (own := own_settings(out)):
        settings = _with_edits(own, settings, str(source), out)
    if any(changes.get(key) for key in BUDGETS):  # it replaces the whole budget, in any unit
        changes = dict.fromkeys(BUDGETS, 0) | changes
    settings, name = settings | changes, Path(source).name
    check_unmasked(settings | {"init": ""})  # which a resumed run does not read
    if "rules" in changes and _part_of(changes, ["rules"], name).players == 2:
        settings |= _two_handed_table(_part_of(settings, _TABLE_KEYS - changes.keys(), name))
    return validated(settings, name), note


def _part_of(settings: Settings, keys: Iterable[str], source: str) -> Config:
    """A config with only these of the settings."""
    part = {key: settings[key] for key in keys if key in settings}
    return validated(part | {"updates": 1}, source)


def _two_handed_table(config: Config) -> Settings:
    """The changes that take the players who need four out of a config."""
    kept = {name: x for name, x in config.opponents.items() if not needs_four_players(name)}
    alone = {"self": 1.0}
    table: Settings = {"partners": alone, "opponents": kept if any(kept.values()) else alone}
    if needs_four_players(config.eval_opponent):
        table["eval_opponent"] = "rules"
    changes = {key: value for key, value in table.items() if value != getattr(config, key)}
    if changes:
        used = " and ".join(f"{key} = {json.dumps(public(x))}" for key, x in changes.items())
        warn(f"the config seats players that need a table of four, so this run has {used}")
    return changes


def _with_edits(own: Settings, given: Settings, name: str, out: Path) -> Settings:
    """A run's own settings, with what has been edited in its config since it last started."""
    earlier = unmasked(_read_json(out / _SOURCE))
    # A shipped config may change with a release, which is no wish of the user's.
    is_same = name in _shipped_configs() and earlier.get("name", name) == name
    before = given if is_same else earlier.get("settings", {})
    kept = {key: value for key, value in own.items() if key in given or key not in before}
    edits = {key: value for key, value in given.items() if before.get(key) != value}
    if edits.keys() & BUDGETS:
        edits |= {key: given.get(key, 0) for key in BUDGETS}
    return kept | edits


def note_source(out: Path, config: Config, source: Settings) -> None:
    write_atomically(out / CONFIG, json.dumps(masked(config.model_dump(mode="json")), indent=2))
    write_atomically(out / _SOURCE, json.dumps(masked(source), indent=2, default=str))
