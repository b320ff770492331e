"""The shape of a file in Euchre Game Notation (EGN), and of the description that we put in it.

The models read the keys of every 1.x version. Keys that they do not know are kept, for an
annotated copy. A mistake in the shape is told in a player's words.
"""

import json
import re
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic.alias_generators import to_camel

from ..._util.errors import StorageError
from ...core.settings import MOST_TARGET, SETTINGS
from ...game.rules import Rules, as_rules
from ..written import (
    LONE_SCORES,
    MOST_DEALS,
    MOST_UNPLAYED_RULES,
    Json,
    UnplayedRule,
    unplayed_rules,
    unplayed_score,
)

FILE_TYPE, VERSION = "Euchre Game Notation", "1.4"

# Version 1.0 had these. They hold display settings, or what follows from the play.
_RETIRED = {"kitty", "initialLead", "timings", "views", "viewSwitches", "videoUrl", "$schema"}
LATER_FIELDS = "fields of a later version"  # a key that stands for a binary file's unknown fields
_OLD_NAMES = {
    "player_cards": "playerCards",
    "card_exchanges": "cardExchanges",
    "calls_annotations": "callAnnotations",
    "tricks_annotations": "playAnnotations",
    "matchId": "gameId",
}


def _without_blanks(cards: Any) -> Any:
    return [card for card in cards if card != ""] if isinstance(cards, list) else cards


Card = Annotated[str, Field(max_length=8)]
CardList = Annotated[list[Card], BeforeValidator(_without_blanks), Field(max_length=10)]
Notes = dict[Annotated[str, Field(pattern=r"^[0-9]{1,5}$")], list[str]]
Score = Annotated[list[Annotated[int, Field(ge=-999, le=999)]], Field(min_length=2, max_length=2)]
Seat = Annotated[int, Field(ge=0, le=3)]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, alias_generator=to_camel, extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _modernise(cls, data: Any, info: ValidationInfo) -> Any:
        """The validation context, if there is one, is a set that collects unknown keys."""
        if not isinstance(data, dict):
            return data
        given = {
            _OLD_NAMES.get(key, key): value
            for key, value in data.items()
            if value is not None and key not in _RETIRED
        }
        if info.context is not None:
            info.context.update(set(given).difference(map(to_camel, cls.model_fields)))
        given.pop(LATER_FIELDS, None)
        return given


class Exchange(_Part):
    """A sender that is left out, or is no seat, is the kitty."""

    sender: int | None = None
    receiver: int
    cards: CardList = []


class Bidding(_Part):
    phase_number: int = 0
    type: Literal["EUCHRE_BIDDING"]
    calls: Annotated[list[Card], Field(max_length=16)]
    is_alone: bool = False
    alone_defender: int | None = None
    discard: Card | None = None
    card_exchanges: Annotated[list[Exchange], Field(max_length=8)] | None = None
    call_annotations: Notes | None = None


class Play(_Part):
    phase_number: int = 1
    type: Literal["TRICK_PLAY"]
    tricks: Annotated[list[CardList], Field(max_length=10)]
    is_alone: bool | None = None
    play_annotations: Notes | None = None


Phase = Annotated[Bidding | Play, Field(discriminator="type")]


class Line(_Part):
    branch_index: int
    phases: list[Phase]


class Start(_Part):
    dealer: Seat
    up_card: Card
    player_cards: Annotated[list[CardList], Field(max_length=4)] | None = None


class Deal(_Part):
    deal_number: int = 0
    initial_state: Start
    phases: Annotated[list[Phase], Field(max_length=2)]
    alternative_lines: list[Line] | None = None

    @model_validator(mode="after")
    def _one_phase_of_each_type(self) -> "Deal":
        if len({phase.type for phase in self.phases}) < len(self.phases):
            twice = "bidding" if isinstance(self.phases[0], Bidding) else "play"
            raise ValueError(f"the {twice} is given twice")
        return self

    @property
    def bidding(self) -> Bidding:
        found = (phase for phase in self.phases if isinstance(phase, Bidding))
        return next(found, Bidding(type="EUCHRE_BIDDING", calls=[]))

    @property
    def play(self) -> Play:
        found = (phase for phase in self.phases if isinstance(phase, Play))
        return next(found, Play(type="TRICK_PLAY", tricks=[]))


class Player(_Part):
    id: str | None = None
    name: str
    player_ids: list[dict[str, str]] | None = None


class Metadata(_Part):
    game_id: str | None = None
    title: str | None = None
    description: str | None = None
    date: str | None = None
    players: list[str | Player]
    initial_score: Score | Annotated[list[int], Field(max_length=0)]  # empty if it is not known
    final_score: Score | None = None
    ruleset: dict[str, Any] | None = None


class File(_Part):
    file_type: Literal["Euchre Game Notation"]
    version: str
    metadata: Metadata
    # Checked one by one, so that a damaged deal does not hide the others.
    deals: Annotated[list[Any], Field(max_length=MOST_DEALS)]


class _Words(NamedTuple):
    name: str
    should_be: str
    item: str = ""  # the name of one of its entries, with a place for the number
    item_should_be: str = ""


_CARD = 'a card such as "Jh"'
_CARDS = 'a list of at most ten cards such as "Jh"'
_SEAT = "a seat from 0 (North) to 3 (West)"
_SCORE = "two whole numbers, one for each side"
_NOTES = "lists of remarks, each under the number of its move"
_WORDS = {
    "version": _Words("the version of its notation", 'written like "1.4", in quotes'),
    "metadata": _Words("the heading", "a section that gives the players and the starting score"),
    "players": _Words("the list of players", "four names", "player {}", "given by name"),
    "initialScore": _Words("the starting score", _SCORE),
    "finalScore": _Words("the final score", _SCORE),
    "ruleset": _Words("the list of house rules", "a section that names each rule"),
    "gameId": _Words("the game's label", "text in quotes"),
    "title": _Words("the title", "text in quotes"),
    "description": _Words("the description", "text in quotes"),
    "date": _Words("the date", "text in quotes"),
    "deals": _Words("the list of deals", f"a list of at most {MOST_DEALS:,} deals"),
    "dealNumber": _Words("the deal's number", "a whole number"),
    "initialState": _Words("the start of the deal", "a section that gives the dealer and upcard"),
    "dealer": _Words("the dealer", _SEAT),
    "upCard": _Words("the upcard", _CARD),
    "playerCards": _Words("the list of hands", "at most four hands", "hand {}", _CARDS),
    "phases": _Words("the account of the deal", "the bidding and then the play, each marked so"),
    "phaseNumber": _Words("the number of the bidding or the play", "a whole number"),
    "calls": _Words("the bidding", "at most 16 calls", "call {}", '"Pass", "Order" or a suit'),
    "isAlone": _Words("the mark for going alone", "true or false"),
    "aloneDefender": _Words("the lone defender", _SEAT),
    "discard": _Words("the discard", _CARD),
    "cardExchanges": _Words("the list of exchanged cards", "at most eight exchanges"),
    "sender": _Words("the seat that gives cards", _SEAT),
    "receiver": _Words("the seat that gets cards", _SEAT),
    "cards": _Words("what is exchanged", _CARDS),
    "tricks": _Words("the play", "a list of five tricks", "trick {}", _CARDS),
    "callAnnotations": _Words("the commentary on the bidding", _NOTES),
    "playAnnotations": _Words("the commentary on the play", _NOTES),
    "alternativeLines": _Words("the list of other lines of play", "a list of such lines"),
    "branchIndex": _Words("the move at which it branches off", "a whole number"),
}
Shape = TypeVar("Shape", bound=BaseModel)


def shaped(shape: type[Shape], data: Any, unknown_keys: set[str]) -> Shape:
    """The data as that part of a file. Keys that it does not have are added to `unknown_keys`."""
    try:
        return shape.model_validate(data, context=unknown_keys)
    except ValidationError as error:
        raise StorageError(_explain(error)) from None


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    if problem["type"] == "value_error":  # from a check of our own
        return problem["msg"].removeprefix("Value error, ")
    path = problem["loc"]
    named = [at for at, key in enumerate(path) if key in _WORDS]
    if not named:
        return "it is not written as a deal, with a dealer, an upcard, bidding and play"
    words, within = _WORDS[str(path[named[-1]])], path[named[-1] + 1 :]
    where = "in another line of play, " if "alternativeLines" in path[: named[-1]] else ""
    if within and words.item and isinstance(within[0], int):
        return f"{where}{words.item.format(within[0] + 1)} should be {words.item_should_be}"
    if problem["type"] == "missing" and not within:
        return f"{where}{words.name} is missing"
    return f"{where}{words.name} should be {words.should_be}"


def check_version(notation: str, version: str) -> None:
    if version.partition(".")[0] != "1":
        raise StorageError(f"it has {notation} version {version:.20}, and only 1.x can be read")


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
    "num_players": 4,
    "defend_alone": False,
    "loner_lead": "LEFT_OF_DEALER",
    "go_under": False,
    "farmers": False,
}
_UNPLAYED = {"fast_break": False, "four_trick_tokens": False}
_ALWAYS_WRITTEN = ("std", "winning_score", "canadian", "defend_alone", "loner_lead")
_LEADS = {"LEFT_OF_DEALER": "left-of-dealer", "LEFT_OF_LONER": "left-of-loner"}
_KINDS = {bool: "true or false", int: "a whole number", str: " or ".join(_LEADS)}


def ruleset_of(rules: Rules) -> Json:
    ruleset = {key: getattr(rules, name) for key, name in _SAME.items()} | {
        "defend_alone": rules.defend_alone != "never",
        "loner_lead": rules.lone_lead.upper().replace("-", "_"),
        "go_under": rules.going_under != "never",
    }
    return {k: v for k, v in ruleset.items() if k in _ALWAYS_WRITTEN or v != _DEFAULTS[k]}


def full_ruleset(given: Json) -> Json:
    """A file's ruleset, checked, and with the defaults of the keys that it leaves out."""
    known: Json = _DEFAULTS | _UNPLAYED
    for name, value in given.items():
        if name in known and type(value) is not type(known[name]):
            raise StorageError(f"the house rule {name} should be {_KINDS[type(known[name])]}")
    ruleset = known | given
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
    for key in LONE_SCORES:
        if not 0 <= ruleset[key] <= MOST_TARGET:
            raise StorageError(f"the house rule {key} should be from 0 to {MOST_TARGET}")
    return ruleset


def rules_in(ruleset: Json) -> tuple[Rules, list[UnplayedRule]]:
    """The rules that a full ruleset gives, and those of its keys that are not played here."""
    settings: Json = {name: ruleset[key] for key, name in _SAME.items()} | {
        "going_under": "any-three" if ruleset["go_under"] else "never",
        "defend_alone": "against-loner" if ruleset["defend_alone"] else "never",
        "lone_lead": _LEADS[ruleset["loner_lead"]],
    }
    if ruleset["num_deals"] > 0:
        del settings["target"]
    unplayed = unplayed_rules([key for key in ruleset if ruleset[key] and key not in _DEFAULTS])
    for key in LONE_SCORES:
        if ruleset[key] not in SETTINGS[_SAME[key]].choices:
            unplayed.append(unplayed_score(key, settings.pop(_SAME[key])))
    return Rules.from_dict(settings), unplayed


# What EGN has no place for goes in the description: the rules, and in format 2 `Extras` as well.
RULES_FORMAT, EXTRAS_FORMAT = 1, 2
_TAG = re.compile(r"\[euchre-env\s+(\d{1,9}):\s*([^\]]*)\]")
UnreadKind = Literal["unreadable", "unsupported"]


class DealExtras(BaseModel, extra="forbid"):
    # EGN has a lone defender only against a loner. -1 says that both defenders have declined.
    lone_defender: Annotated[int, Field(ge=-1, le=3)] | None = None
    kitty: Annotated[list[Card], Field(max_length=60)] = []
    leader: Seat | None = None  # to the first trick
    other_exchanges: bool = False  # cards were exchanged in a way that is not played here
    points: Score | None = None  # as the source gives them, where the play does not
    unread: tuple[str, UnreadKind] | None = None  # why the source's deal could not be read


class Extras(BaseModel, extra="forbid"):
    nothing_omitted: bool = False  # every exchange and every card that was played is written
    unplayed_rules: Annotated[list[str], Field(max_length=MOST_UNPLAYED_RULES)] = []
    deals: dict[int, DealExtras] = {}  # by their places in the file


def description_of(rules: Rules, extras: Extras) -> str:
    if extras == Extras():
        return f"[euchre-env {RULES_FORMAT}: {rules}]"
    return f"[euchre-env {EXTRAS_FORMAT}: {rules}] {extras.model_dump_json(exclude_defaults=True)}"


def our_description(text: str) -> tuple[Rules, Extras] | None:
    """What `description_of` wrote, or None for a file of another program."""
    if not (tag := _TAG.search(text)):
        return None
    if int(tag[1]) == RULES_FORMAT:
        return as_rules(tag[2]), Extras()
    if int(tag[1]) != EXTRAS_FORMAT:
        raise StorageError(f"it has record format {tag[1]}; upgrade euchre-env")
    try:
        written, _ = json.JSONDecoder().raw_decode(text[tag.end() :].lstrip())
        extras = Extras.model_validate(written)
    except (ValueError, RecursionError):
        raise StorageError(f"its description is damaged or cut short after {tag[0]:.200}") from None
    return as_rules(tag[2]), extras
