"""The settings of a game, and the presets."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from operator import attrgetter
from typing import Any

from pydantic import SkipValidation

from .._util.errors import ConfigError, RefusalError, check_choice
from ..core.games import Games
from ..core.settings import BASIC_SETTINGS, SETTINGS, Settings
from ..core.state import State
from ..encoding import ENCODINGS, Encoding

ANY_RULES = "any"  # every setting is drawn at random
_stored_settings = attrgetter(*SETTINGS)


@dataclass(frozen=True, kw_only=True)
class Rules(Settings):
    """The house rules. The defaults are the `standard` preset; docs/rules.md explains each."""

    def __post_init__(self) -> None:
        for name, (default, _, _, choices) in SETTINGS.items():
            value = getattr(self, name)
            if isinstance(default, str):
                check_choice(name, value, choices)
            elif value not in tuple(choices) or (value is True and not isinstance(default, bool)):
                numbers = f"a whole number from {min(choices)} to {max(choices)}"
                kind = "true or false" if isinstance(default, bool) else numbers
                raise ConfigError(f"{name} must be {kind}, not {value!r}")
            object.__setattr__(self, name, type(default)(value))  # numpy's scalars become Python's

    @staticmethod
    def preset(name: str) -> "Rules":
        """`standard`, `redeal`, `maker-takes`, `british` or `anything-goes`."""
        check_choice("preset", name, PRESETS)
        return PRESETS[name]

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> "Rules":
        """Missing settings take their standard value."""
        for name in settings:
            check_choice("setting", name, SETTINGS)
        return cls(**settings)

    def to_dict(self) -> dict[str, Any]:
        """A house rule is left out while it has its default, so that older readers still work."""
        settings = vars(self).items()
        return {k: v for k, v in settings if k in BASIC_SETTINGS or v != SETTINGS[k].default}

    def __str__(self) -> str:
        """The nearest preset and what differs from it, as `--rules` takes them."""
        spellings = [
            [name, *(f"{k}={v}".lower() for k, v in vars(self).items() if v != getattr(preset, k))]
            for name, preset in PRESETS.items()
        ]
        return ",".join(sorted(spellings, key=len)[0])


PRESETS = {
    "standard": Rules(),
    "redeal": Rules(stick_the_dealer=False, after_pass_out="same-dealer"),
    "maker-takes": Rules(
        stick_the_dealer=False,
        name_turned_down=True,
        pick_up="maker",
        defend_alone="always",
        lone_lead="left-of-loner",
    ),
    "british": Rules(
        joker=True,
        joker_binds_dealer=True,
        defend_alone="always",
        target=11,
        stick_the_dealer=False,
    ),
    "anything-goes": Rules(no_trump=True, going_under="any-three", partners_best=True),
}

RulesLike = SkipValidation[Rules | str | Mapping[str, Any] | None]  # `as_rules` checks it


def as_rules(rules: RulesLike) -> Rules:
    """Rules from a `Rules`, a mapping, or text such as `redeal` or `redeal,target=5`."""
    if rules is None:
        return PRESETS["standard"]
    if isinstance(rules, Rules):
        return rules
    if isinstance(rules, Mapping):
        return Rules.from_dict(rules)
    if not isinstance(rules, str):
        raise ConfigError(f"rules must be a preset's name or a table of settings, not {rules!r}")
    settings: dict[str, Any] = {}
    base = PRESETS["standard"]
    for part in rules.lower().split(","):
        name, equals, value = (piece.strip() for piece in part.partition("="))
        if name == ANY_RULES:
            raise ConfigError(
                f'"{ANY_RULES}" draws every setting, so it takes no changes, and only the '
                "environments, eval, par and training can play it; give one set of rules"
            )
        if not equals:
            base = Rules.preset(name)
        elif value.isdecimal() and len(value) < 10:
            settings[name] = int(value)
        else:
            settings[name] = {"true": True, "false": False}.get(value, value)
    return Rules.from_dict(asdict(base) | settings)


def rules_of(game: State) -> Rules:
    return _rules_from(_stored_settings(game))


@functools.lru_cache(4096)  # under `any`, nearly every game has its own
def _rules_from(stored: tuple[int, ...]) -> Rules:
    rows = zip(SETTINGS.items(), stored, strict=True)
    return Rules(**{name: row.value(value) for (name, row), value in rows})


def encoding_for(rules: Iterable[Rules], version: int | None = None) -> Encoding:
    """That version, unless it cannot express all these rules; by default the first that can."""
    return _encoding_for(frozenset(rules), version)


@functools.lru_cache
def _encoding_for(rules: frozenset[Rules], version: int | None) -> Encoding:
    if version is not None and version not in ENCODINGS:
        raise ConfigError(
            f"encoding must be {' or '.join(map(str, ENCODINGS))}, not {version!r:.40}"
        )
    lacking = {
        number: sorted({name for each in rules for name in encoding.lacks(each)})
        for number, encoding in ENCODINGS.items()
    }
    able = [number for number, names in lacking.items() if not names]
    if not able:
        names = ", ".join(lacking[max(lacking)])
        raise ConfigError(f"no encoding can express the setting {names}; it needs a new one")
    if version is not None and version not in able:
        raise RefusalError(
            f"encoding {version} cannot express the setting {', '.join(lacking[version])}; "
            "use euchre_v1, a -v1 environment, or encoding=2"
        )
    return ENCODINGS[able[0] if version is None else version]


def encoding_of(games: Games, version: int | None = None) -> Encoding:
    """`encoding_for` the rules of these games."""
    misfits = ENCODINGS.get(version or 1, ENCODINGS[1]).misfits(games)
    return encoding_for([rules_of(games[row]) for row in misfits[:1]], version)
