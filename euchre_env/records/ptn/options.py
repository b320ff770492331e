"""From PTN's `GameOptionsJson` to `Rules`."""

from typing import Any

from pydantic_core import from_json

from ..._util.errors import StorageError
from ...core.settings import MOST_TARGET
from ...game import Rules
from ..unplayed_rules import UnplayedRule, tricksters_rule
from .tags import Tags

_PLAYED = ("stickTheDealer", "allowNotrump", "callForBest", "goUnder")
_FLAGS = (*_PLAYED, "aloneTake5")
_ALLOWED_FOR = {*_PLAYED, "gameOverScore", "variation", "noWatching", "noSuggestions"}
_MOST_NAMED = 10


def _options(tags: Tags) -> dict[str, Any]:
    try:
        options = from_json(tags.value("GameOptionsJson") or "{}")
    except ValueError:
        options = None
    if not isinstance(options, dict):
        raise StorageError("its options (GameOptionsJson) are damaged")
    for flag in _FLAGS:
        if not isinstance(options.setdefault(flag, False), bool):
            raise StorageError(f"the option {flag} should be true or false")
    return options


def other_game(tags: Tags) -> str | None:
    """Its name, if the deal is not one of Euchre."""
    code = tags.value("GameCode")
    if not code and not tags.every("Undealt"):
        raise StorageError("it has neither a GameCode nor an upcard, so it may not be Euchre")
    if code and code.lower() != "euchre":
        return f"{code:.40}"
    variation = _options(tags).get("variation")
    if variation:
        return "Bid Euchre" if variation == 1 else f"variation {variation!r:.20} of Euchre"
    return None


def _lowest_rank(tags: Tags) -> int:
    """No option that we know gives the deck, but the cards show it."""
    cards = tags.value("Deal") + tags.value("Undealt")
    return next((rank for rank in (7, 8) if str(rank) in cards), 9)


def rules_in(tags: Tags) -> tuple[Rules, list[UnplayedRule]]:
    options = _options(tags)
    target = options.get("gameOverScore", 10)
    if type(target) is not int or not 1 <= target <= MOST_TARGET:
        raise StorageError(f"the option gameOverScore should be from 1 to {MOST_TARGET}")
    rules = Rules(
        target=target,
        stick_the_dealer=options["stickTheDealer"],
        no_trump=options["allowNotrump"],
        partners_best=options["callForBest"],
        going_under="any-three" if options["goUnder"] else "never",
        lowest_rank=_lowest_rank(tags),
    )
    others = sorted(name for name, value in options.items() if value and name not in _ALLOWED_FOR)
    others.sort(key=lambda name: name not in _FLAGS)  # so that one which we can score is kept
    return rules, list(map(tricksters_rule, others[:_MOST_NAMED]))
