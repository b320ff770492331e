"""What a run starts from. The leader reads it, and hands it to the other ranks as bytes."""

from pathlib import Path
from typing import Any, NamedTuple, Self

from euchre_env._util.checkpoints import POLICY, STATE, Manifest
from euchre_env._util.errors import ConfigError
from euchre_env._util.progress import warn
from euchre_env.toolkit import (
    Model,
    is_built_in,
    load_model,
    met_test_strangers,
    split_pair,
    trained_rules_of,
)

from ..export.pairs import merged, pair_model
from ..methods import method_class
from ..setup.config import BUDGETS, MAY_CHANGE_ON_RESUME, Config
from ..setup.private import unmasked
from ..setup.ranks import Ranks
from . import checkpoint
from .config_files import plain


class Start(NamedTuple):
    config: bytes = b""
    policy: bytes = b""  # the last checkpoint's, or else the model that `init` names
    manifest: bytes = b""  # this and the state are the last checkpoint's
    state: bytes = b""

    @classmethod
    def read(cls, config: Config, resumed: Path | None) -> Self:
        text = config.model_dump_json().encode()
        if resumed and (found := checkpoint.latest(resumed)):
            manifest, files = found
            manifest.config = unmasked(manifest.config)
            _check_unchanged(config, manifest, Model(files[POLICY], str(resumed)))
            return cls(text, files[POLICY], manifest.model_dump_json().encode(), files[STATE])
        if resumed:
            warn(f"{resumed} has not reached its first checkpoint, so it starts from the beginning")
        if not config.init:
            return cls(text)
        model, inherited = _init_model(config), dict[str, Any]()
        if "rules" not in config.model_fields_set and (rules := trained_rules_of(model)):
            inherited["rules"] = {str(rules): 1.0}
        if model.task == config.learn and not config.helper:  # it has no other part to freeze
            inherited["helper"] = model.metadata.get("helper", "")
            if not is_built_in(inherited["helper"]):
                raise ConfigError(f'{model.name} learnt only {model.task}, so it needs a "helper"')
        return cls(config.model_copy(update=inherited).model_dump_json().encode(), model.content)

    def from_leader(self, ranks: Ranks) -> Self:
        return type(self)(*map(ranks.broadcast, self))

    def met_test_strangers(self) -> bool:
        return bool(self.policy) and met_test_strangers(Model(self.policy, "the first model"))

    def init(self, config: Config) -> Model | None:
        """A resumed run finds the shape of its `init` model in its checkpoint, and needs no file."""
        return Model(self.policy, config.init) if config.init else None


def _init_model(config: Config) -> Model:
    """Two models become one, unless the run learns only the first, beside a helper."""
    names = split_pair(config.init)
    model = pair_model(*names) if names else load_model(config.init)
    if model.helper and not (config.helper and config.learn == model.task):
        halves = model.for_task("calling"), model.for_task("play")
        if names:
            halves[0].name, halves[1].name = names
        return Model(merged(*halves), config.init)
    if names and model.task not in ("full", config.learn):
        raise ConfigError(
            f"{model.metadata['helper']} has no network to start the {model.other_task} from; "
            f'to learn beside it, set learn = "{model.task}"'
        )
    return model


def _check_unchanged(config: Config, saved: Manifest, policy: Model) -> None:
    free = set(MAY_CHANGE_ON_RESUME)
    if config.init and config.method == saved.config.get("method", "ppo"):
        free.update(method_class(config.method).shape_of(policy, config))
    for key, value in config.model_dump(mode="json").items():
        # A key that is newer than the checkpoint had what is now its default.
        earlier = saved.config.get(key, plain(type(config).model_fields[key].default))
        if key not in free and earlier != value:
            raise ConfigError(
                f"{policy.name} was trained with {key} = {earlier}, not {value}; "
                "resume with the same config, or start a new run with init"
            )
        if key in BUDGETS and value != saved.config.get(key) and 0 < value < getattr(saved, key):
            raise ConfigError(
                f"{policy.name} has already spent {getattr(saved, key):,} {key}, not {value:,}"
            )
