"""The training config: one flat table of settings, read from TOML."""

import tomllib
from collections.abc import Iterable, Mapping
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from euchre_env._util.errors import ConfigError, unknown
from euchre_env._util.python_names import PREFIX
from euchre_env.game.rules import as_rules

from .networks import network_class

MOST_CONFIG_BYTES = 2**20
ANY_RULES = "any"
MAY_CHANGE_ON_RESUME = {
    *("seconds", "updates", "device", "precision", "threads"),
    *("checkpoint_seconds", "keep_checkpoints", "eval_opponent", "eval_deals"),
}
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]
Widths = Annotated[list[Annotated[int, Field(ge=1, le=8192)]], Field(min_length=1, max_length=16)]
Schedule = Annotated[list[Weight], Field(min_length=2, max_length=2)]


def _setting(default: Any, meaning: str, **limits: Any) -> Any:
    return Field(default, description=meaning, **limits)


class Config(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    version: Literal[1] = _setting(1, "the config format")
    seed: int = _setting(0, "decides the first weights and every deal", ge=0, lt=2**62)
    seconds: Weight = _setting(0, "wall-time budget; 0 for none")
    updates: int = _setting(0, "step budget; 0 for none. If set, the schedules follow it", ge=0)
    init: str = _setting("", "start from this model: `champion`, a run, a checkpoint or its export")
    learn: Literal["both", "calling", "play"] = _setting("both", "the part that is not frozen")
    method: Literal["ppo", "playouts"] = _setting(
        "ppo", "`playouts` polishes the card play of a trained model"
    )

    rules: dict[str, Weight] = _setting(
        {"standard": 1.0},
        "share of hands under each set of rules; `any` draws every setting at random",
    )
    fresh_score_share: Share = _setting(
        0.3, "share of hands at 0-0; the rest start at a drawn score"
    )
    reward: Literal["win-chance", "points"] = _setting("win-chance", "what a hand pays")
    opponents: dict[str, Weight] = _setting(
        {"self": 1.0}, "share of hands against `self`, `past` or any agent"
    )
    partners: dict[str, Weight] = _setting({"self": 1.0}, "the same for the learner's partner")
    past_every: int = _setting(100, "updates between snapshots for `past`; four are kept", ge=1)

    network: str = _setting("perceptron", "`perceptron`, `suits`, or your own as `py:FILE:NAME`")
    encoding: int = _setting(0, "0 takes the first that suits the network and the rules", ge=0)
    calling_layers: Widths = _setting([192, 192, 192], "hidden widths of the calling network")
    play_layers: Widths = _setting([256, 256, 256], "hidden widths of the card-play network")
    critic_layers: Widths = _setting([128, 128], "hidden widths of both critics")

    hands_per_update: int = _setting(1024, "hands that each process plays", ge=16, le=2**20)
    minibatches: int = _setting(4, "gradient steps per update, in one pass", ge=1, le=1024)
    optimizer: Literal["muon", "adam"] = _setting("muon", "for hidden layers; the rest use Adam")
    learning_rate: Weight = _setting(2e-3, "at the start; it falls linearly to zero")
    warm_up: Share = _setting(0, "share of the run over which the policy's rate rises from zero")
    weight_decay: Weight = _setting(0.01, "decoupled, on hidden layers")
    clip: Weight = _setting(0.2, "PPO's limit on the change of a probability")
    trace_decay: Share = _setting(0.7, "lambda of the returns")
    advantage: Literal["all-actions", "taken-action"] = _setting(
        "all-actions", "learn from the critic's value of every legal action, or as plain PPO does"
    )
    surprise: Share = _setting(
        0.5, "with `all-actions`, weight of the critic's error on the one taken"
    )
    focus: Weight = _setting(
        0, "points at stake below which a decision is learnt from only by lot; 0 learns from all"
    )
    calling_entropy: Schedule = _setting([0.1, 0.005], "entropy bonus on bids, first and last")
    play_entropy: Schedule = _setting([0.03, 0.003], "entropy bonus on cards, first and last")
    calling_anchor: Schedule = _setting(
        [0.3, 0.05], "weight that ties bids to values, first and last"
    )
    play_anchor: Schedule = _setting([0.1, 0.004], "the same for cards")
    anchor_temperature: Weight = _setting(0.12, "points of value per unit of log-probability")
    thrift: Weight = _setting(0.01, "scale, in points, of the charges for high cards and loners")
    averaging: Share = _setting(0.9, "decay per update of the average of weights that is exported")

    device: str = _setting("auto", "`auto`, `cpu` or `cuda`", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    precision: Literal["auto", "float32", "bfloat16"] = _setting(
        "auto", "`auto` takes bfloat16 where the hardware has it"
    )
    threads: int = _setting(1, "torch threads per process", ge=1, le=1024)
    checkpoint_seconds: Weight = _setting(60, "time between checkpoints, each with an evaluation")
    keep_checkpoints: int = _setting(8, "the last two, and others spread over the run", ge=2)
    eval_opponent: str = _setting("rules", "the agent that checkpoints are measured against")
    eval_deals: int = _setting(4000, "duplicate deals per evaluation", ge=2, le=10**6)

    @field_validator("rules", "opponents", "partners", mode="before")
    @classmethod
    def _shares_from_names(cls, value: Any) -> Any:
        names = [value] if isinstance(value, str) else value
        is_names = isinstance(names, list) and all(isinstance(name, str) for name in names)
        return dict.fromkeys(names, 1.0) if is_names else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.seconds and not self.updates:
            raise ValueError('set a budget: "seconds" or "updates"')
        for key in ("rules", "opponents", "partners"):
            if not sum(getattr(self, key).values()):
                raise ValueError(f'"{key}" needs a share above zero')
        if self.learn != "both" and not self.init:
            raise ValueError(f'learn = "{self.learn}" freezes the other part, so it needs "init"')
        if self.method == "playouts" and self.learn != "play":
            raise ValueError('method = "playouts" teaches only cards, so it needs learn = "play"')
        for name in self.rules.keys() - {ANY_RULES}:
            as_rules(name)
        if not self.network.startswith(PREFIX):  # which runs code, so only once it is needed
            network_class(self.network)
        return self


def shipped_configs() -> list[str]:
    names = (entry.name for entry in files("euchre_configs").iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def load_config(source: str | PathLike[str], overrides: Iterable[str] = ()) -> Config:
    """A shipped config by name or a TOML file by path, with `key=value` overrides."""
    return validated(read_settings(source) | parse_overrides(overrides), Path(source).name)


def read_settings(source: str | PathLike[str]) -> dict[str, Any]:
    path = Path(source)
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


def with_changes(config: Config, changes: dict[str, Any], overrides: Iterable[str]) -> Config:
    settings = config.model_dump() | changes | parse_overrides(overrides)
    return validated(settings, "the options")


def parse_overrides(overrides: Iterable[str]) -> dict[str, Any]:
    if isinstance(overrides, Mapping):
        return dict(overrides)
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
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            message = unknown("key", key, Config.model_fields)
        elif key:
            message = f'"{key}" is {problem["input"]!r:.60}: {problem["msg"].lower()}'
        else:
            message = problem["msg"].removeprefix("Value error, ")
        raise ConfigError(f"{source}: {message}") from None
