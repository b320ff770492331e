"""A method together with the hands that it plays: all of a run that a checkpoint holds."""

from collections.abc import Callable, Mapping

import numpy as np
import torch
from torch import Tensor

from euchre_env import ConfigError
from euchre_env._util.seeds import SEEDS, Purpose
from euchre_env.toolkit import ENCODINGS, Encoding, Model, ModelAgent, Tables, as_rules, is_built_in

from ..export.onnx_files import policy_to_onnx
from ..export.pairs import for_one_task
from ..methods import method_class
from ..methods.base import DivergedError, Method, Setup
from ..methods.saving import note_new_instance
from ..play.self_play import SelfPlay
from ..setup.config import ANY_RULES, Config
from ..setup.hardware import Hardware
from .curves import INTERVAL, STRENGTH

_PAST = "modules/past."
_COUNTERS = {"version", "updates", "hands", "seconds", "hands_per_second", STRENGTH, INTERVAL}
_MOST_IDLE_UPDATES = 1000


def encoding_for(config: Config, start: Model | None) -> Encoding:
    """The first that the method, or the model that it starts from, reads and that fits the rules."""
    versions = (start.encoding.version,) if start else method_class(config.method).encodings(config)
    if config.encoding and config.encoding not in versions:
        reader = config.init or getattr(config, "network", config.method)
        known = " or ".join(map(str, versions))
        raise ConfigError(f"encoding is {config.encoding}, but {reader} reads encoding {known}")
    named = [as_rules(name) for name in config.rules if name != ANY_RULES]
    for version in [config.encoding] if config.encoding else versions:
        if not (lacking := [name for rules in named for name in ENCODINGS[version].lacks(rules)]):
            return ENCODINGS[version]
    raise ConfigError(
        f"encoding {version} cannot express the setting {lacking[0]}; start from nothing with "
        "encoding = 2, or from a model that reads it, such as champion"
    )


class Learner:
    def __init__(self, config: Config, hardware: Hardware, start: Model | None = None) -> None:
        kind, self.encoding = method_class(config.method), encoding_for(config, start)
        if start:
            config = config.model_copy(update=kind.shape_of(start, config))
        self.config, self._hardware, self.updates = config, hardware, 0
        self.hands_played = 0  # in the last update, by all ranks
        self._last_played_at = 0  # an update's number
        hardware.seed(config.seed)
        self.method = self.new_method()
        if start:
            self.method.start_from(start)
        self.play = SelfPlay(config, self.encoding, hardware, self.method.policy())

    def new_method(self) -> Method:
        method = method_class(self.config.method)(Setup(self.config, self.encoding, self._hardware))
        note_new_instance(method)
        return method

    def update(self, progress: float, run: Callable[..., None] = Tables.play) -> dict[str, float]:
        """Deal a batch of hands and learn from it. `progress` runs from 0 to 1 over the run."""
        # Seeding each update afresh leaves no random state for a checkpoint to hold.
        key = [Purpose.TRAINING, self.config.seed, self._hardware.ranks.rank, self.updates]
        random = np.random.default_rng(key)
        self._hardware.seed(int(random.spawn(1)[0].integers(SEEDS)))
        hands = self.play.deal(random, run)
        try:
            metrics = {
                key: float(x) for key, x in (self.method.update(hands, progress) or {}).items()
            }
        except DivergedError as error:
            raise DivergedError(f"{error} at update {self.updates + 1}") from None
        if taken := sorted(metrics.keys() & _COUNTERS):
            raise ConfigError(
                f'the trainer logs "{taken[0]}" itself; give your metric another name'
            )
        self.updates += 1
        self.hands_played = int(self._hardware.ranks.total(torch.tensor([hands.count_played()])))
        self._check_progress()
        return metrics | self.play.take_note(hands, self.method.policy(), self.updates)

    def _check_progress(self) -> None:
        """A method need not play its hands, but then a count of them would never be reached."""
        config = self.config
        if self.hands_played:
            self._last_played_at = self.updates
        is_idle = self.updates - self._last_played_at >= min(self.updates, _MOST_IDLE_UPDATES)
        if is_idle and not (config.updates or config.seconds):
            raise ConfigError(
                f"{type(self.method).__name__} plays none of its hands, so it would never spend a "
                'budget of them; call hands.play in update, or set "updates" or "seconds"'
            )

    def export(self, provenance: Mapping[str, str]) -> bytes:
        metadata = {**provenance, **self.method.metadata()}
        content = policy_to_onnx(self.method.policy(), self.encoding, metadata)
        helper, name = self.play.helper, self.config.helper
        if helper is None:
            return content
        if is_built_in(name):
            return for_one_task(content, self.config.learn, name)
        is_plain_model = isinstance(helper, ModelAgent) and not helper.temperature
        can_be_held = is_plain_model and helper.traits.models[0].is_self_contained()
        other = helper.traits.models[0] if can_be_held else ""
        return for_one_task(content, self.config.learn, other)

    def tensors(self) -> dict[str, Tensor]:
        """All that resuming needs, besides the config and the number of updates."""
        past = {_PAST + name: value for name, value in self.play.past.state_dict().items()}
        return self.method.state() | past | {"outcomes": torch.from_numpy(self.play.outcomes)}

    def restore(self, tensors: Mapping[str, Tensor], updates: int) -> None:
        past = {name: value for name, value in tensors.items() if name.startswith(_PAST)}
        self.play.past.load_state_dict({name.removeprefix(_PAST): x for name, x in past.items()})
        self.method.restore({name: value for name, value in tensors.items() if name not in past})
        self.play.outcomes[:], self.updates = tensors["outcomes"].numpy(), updates
        self._last_played_at = updates

    def close(self) -> None:
        self.play.close()
