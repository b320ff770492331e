"""The settings of a game, and the three presets."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from .errors import ConfigError, check_choice

MOST_TARGET = 100

# In the order in which the core numbers them.
CHOICES = {
    "after_pass_out": ("next-dealer", "same-dealer"),
    "pick_up": ("dealer", "maker"),
    "defend_alone": ("never", "against-loner", "always"),
    "lone_lead": ("left-of-dealer", "left-of-loner"),
}


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The house rules. The defaults are the `standard` preset; docs/rules.md explains each."""

    target: int = 10
    stick_the_dealer: bool = True
    after_pass_out: Literal["next-dealer", "same-dealer"] = "next-dealer"
    name_turned_down: bool = False
    pick_up: Literal["dealer", "maker"] = "dealer"
    discard_upcard: bool = True
    defend_alone: Literal["never", "against-loner", "always"] = "never"
    lone_lead: Literal["left-of-dealer", "left-of-loner"] = "left-of-dealer"
    canadian_loner: bool = False
    natural_trump: bool = False

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name in CHOICES:
                check_choice(name, value, CHOICES[name])
            elif name == "target":
                if type(value) is not int or not 1 <= value <= MOST_TARGET:
                    raise ConfigError(
                        f"target must be a whole number from 1 to {MOST_TARGET}, not {value!r}"
                    )
            elif not isinstance(value, bool):
                raise ConfigError(f"{name} must be true or false, not {value!r}")

    @staticmethod
    def preset(name: str) -> "Rules":
        """`standard`, `redeal` or `maker-takes`."""
        check_choice("preset", name, PRESETS)
        return PRESETS[name]

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> "Rules":
        """Missing settings take their standard value."""
        for name in settings:
            check_choice("setting", name, (field.name for field in fields(cls)))
        return cls(**settings)

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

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
}

RulesLike = Rules | str | Mapping[str, Any] | None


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
        if not equals:
            base = Rules.preset(name)
        elif value.isdecimal() and len(value) < 10:
            settings[name] = int(value)
        else:
            settings[name] = {"true": True, "false": False}.get(value, value)
    return Rules.from_dict(asdict(base) | settings)
