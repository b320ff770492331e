"""Reading a config: a flat TOML table, with overrides, checked against its method's settings."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from euchre_env._util.errors import ConfigError, unknown
from euchre_env._util.files import user_path

from ..methods import method_class
from ..setup.config import Config

MOST_CONFIG_BYTES = 2**20


def shipped_configs() -> list[str]:
    names = (entry.name for entry in files("euchre_configs").iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def load_config(source: str | PathLike[str], overrides: Iterable[str] = ()) -> Config:
    """A shipped config by name or a TOML file by path, with `key=value` overrides."""
    return validated(read_settings(source) | parse_overrides(overrides), Path(source).name)


def read_settings(source: str | PathLike[str]) -> dict[str, Any]:
    path = user_path(source)
    if str(source) in shipped_configs():
        path = Path(str(files("euchre_configs") / f"{source}.toml"))
    elif not path.exists():
        raise ConfigError(f"no such file, and {unknown('config', source, shipped_configs())}")
    try:
        if path.stat().st_size > MOST_CONFIG_BYTES:
            raise ConfigError(f"{path.name} is over the limit of 1 MiB for a config")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ConfigError(f"{path.name} is not UTF-8 text; save it as UTF-8") from None
    except (OSError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"{path.name}: {error}") from None


def plain(value: Any) -> Any:
    """NumPy's numbers and arrays, paths and tuples, as a TOML file would have given them."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {plain(key): plain(member) for key, member in value.items()}
    return list(map(plain, value)) if isinstance(value, list | tuple) else value


def parse_overrides(overrides: Iterable[str] | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(overrides, Mapping):
        return dict(plain(overrides))
    return dict(map(_parse_override, [overrides] if isinstance(overrides, str) else overrides))


def _parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ConfigError(f'--set takes key=value, not "{text}"')
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key, value  # a bare word or path


def validated(settings: dict[str, Any], source: str) -> Config:
    method = str(settings.get("method", "ppo"))
    kind = method_class(method).Config
    try:
        return kind.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            message = unknown("key", key, kind.model_fields)
            message += (
                "" if method == "ppo" else f" (the method is {method}, which has keys of its own)"
            )
        elif key:
            message = f'"{key}" is {problem["input"]!r:.60}: {problem["msg"].lower()}'
        else:
            message = problem["msg"].removeprefix("Value error, ")
        raise ConfigError(f"{source}: {message}") from None
