"""Between EGN's `ruleset` and `Rules`."""

from typing import Any, NamedTuple

from ..._util.errors import StorageError
from ...core.settings import MOST_TARGET, SETTINGS
from ...game.rules import Rules
from ..unplayed_rules import (
    UnplayedRule,
    fast_break,
    four_trick_tokens,
    lone_euchre_pays,
    lone_march_pays,
    tricksters_rule,
)
from .extras import Extras, our_description
from .schema import Metadata

# EGN's keys that are a setting under another name.
_SAME = {
    "std": "stick_the_dealer",
    "winning_score": "target",
    "canadian": "canadian_loner",
    "min_rank": "lowest_rank",
    "joker": "joker",
    "allow_no_trump": "no_trump",
    "partners_best": "partners_best",
    "loner_march_score": "lone_march_points",
    "loner_euchred_score": "lone_euchre_points",
}
_DEFAULTS = {key: SETTINGS[name].default for key, name in _SAME.items()} | {
    "num_deals": 0,
    "defend_alone": False,
    "loner_lead": "LEFT_OF_DEALER",
    "go_under": False,
    "farmers": False,
}
_UNPLAYED = {"fast_break": fast_break, "four_trick_tokens": four_trick_tokens}
_LONE_SCORES = {"loner_march_score": lone_march_pays, "loner_euchred_score": lone_euchre_pays}
_KNOWN = _DEFAULTS | {"num_players": 4} | dict.fromkeys(_UNPLAYED, False)
_MOST_NAMED = 9
_ALWAYS_WRITTEN = ("std", "winning_score", "canadian", "defend_alone", "loner_lead")
_LEADS = {"LEFT_OF_DEALER": "left-of-dealer", "LEFT_OF_LONER": "left-of-loner"}
_KINDS = {bool: "true or false", int: "a whole number", str: " or ".join(_LEADS)}


class HouseRules(NamedTuple):
    rules: Rules
    fixed_deals: int  # the game's length, where it has no target
    notes: list[str]
    unplayed: list[UnplayedRule]
    is_ours: bool  # the description is one that we write
    extras: Extras
    has_farmers: bool  # a farmer's hand may be traded, by a rule that the file does not give


def ruleset_of(rules: Rules) -> dict[str, Any]:
    ruleset = {key: getattr(rules, name) for key, name in _SAME.items()} | {
        "defend_alone": rules.defend_alone != "never",
        "loner_lead": rules.lone_lead.upper().replace("-", "_"),
        "go_under": rules.going_under != "never",
    }
    return {k: v for k, v in ruleset.items() if k in _ALWAYS_WRITTEN or v != _DEFAULTS[k]}


def _checked(given: dict[str, Any]) -> dict[str, Any]:
    for name, value in given.items():
        if name in _KNOWN and type(value) is not type(_KNOWN[name]):
            raise StorageError(f"the house rule {name} should be {_KINDS[type(_KNOWN[name])]}")
    ruleset: dict[str, Any] = _KNOWN | given
    if ruleset["num_players"] != 4:
        raise StorageError(f"it has num_players = {ruleset['num_players']}, and only 4 play here")
    if ruleset["loner_lead"] not in _LEADS:
        raise StorageError(f"the house rule loner_lead should be {_KINDS[str]}")
    if ruleset["num_deals"] > 0 and given.get("winning_score"):
        raise StorageError("its rules give both a winning score and a fixed number of deals")
    if ruleset["num_deals"] <= 0 and not 1 <= ruleset["winning_score"] <= MOST_TARGET:
        raise StorageError(f"its winning score should be from 1 to {MOST_TARGET}")
    if ruleset["min_rank"] not in SETTINGS["lowest_rank"].choices:
        raise StorageError(f"it has min_rank = {ruleset['min_rank']}, but 7 to 9 are played here")
    for key in _LONE_SCORES:
        if not 0 <= ruleset[key] <= MOST_TARGET:
            raise StorageError(f"the house rule {key} should be from 0 to {MOST_TARGET}")
    return ruleset


def _take_out_unplayed(ruleset: dict[str, Any]) -> list[UnplayedRule]:
    """A setting whose value is not played here goes back to its default."""
    unplayed = [rule(key) for key, rule in _UNPLAYED.items() if ruleset[key]]
    for key, pays in _LONE_SCORES.items():
        if ruleset[key] not in SETTINGS[_SAME[key]].choices:
            unplayed.append(pays(f"{key} = {ruleset[key]}", ruleset[key]))
            ruleset[key] = _DEFAULTS[key]
    unknown = [key for key, value in ruleset.items() if value and key not in _KNOWN]
    return unplayed + [UnplayedRule(f"{key:.40}") for key in unknown[:_MOST_NAMED]]


def house_rules_of(metadata: Metadata) -> HouseRules:
    ruleset = _checked(metadata.ruleset or {})
    unplayed = _take_out_unplayed(ruleset)
    fixed_deals = max(ruleset["num_deals"], 0)
    rules = Rules.from_dict(
        {name: ruleset[key] for key, name in _SAME.items()}
        | {
            "target": 10 if fixed_deals else ruleset["winning_score"],
            "going_under": "any-three" if ruleset["go_under"] else "never",
            "defend_alone": "against-loner" if ruleset["defend_alone"] else "never",
            "lone_lead": _LEADS[ruleset["loner_lead"]],
        }
    )
    ours = our_description(metadata.description or "")
    if ours and ruleset_of(ours.rules) != ruleset_of(rules):
        raise StorageError(f"its house rules disagree with its description, {ours.rules!s:.200}")
    rules, extras = ours or (rules, Extras())
    unplayed += map(tricksters_rule, extras.unplayed_rules)
    notes = []
    has_farmers = ruleset["farmers"] and not ruleset["go_under"]
    if has_farmers:
        notes.append(
            "the house rule farmers is played here only as go_under: deals that use it are "
            "not graded, and the other grades take no account of it"
        )
    if fixed_deals:
        notes.append(f"the game lasts {fixed_deals} deals (num_deals), so it is graded by points")
    return HouseRules(rules, fixed_deals, notes, unplayed, ours is not None, extras, has_farmers)
