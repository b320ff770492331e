"""The shape and spelling of Euchre Game Notation, and what its parts mean here."""

import functools
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)
from pydantic.alias_generators import to_camel

from ..._util.errors import StorageError
from ...core.cards import (
    ALL_CARDS,
    JACK,
    JOKER,
    NO_TRUMP,
    NONE,
    OF_RANK,
    PRINTED,
    SAME_COLOUR,
    SUIT_CARDS,
)
from ...core.one_game import OneGame
from ...core.settings import MOST_TARGET, SETTINGS
from ...game.notation import CARD_TEXT, RANKS, SUITS
from ...game.rules import Rules, as_rules
from ..written import (
    Cards,
    Exchanges,
    UnplayedRule,
    WrittenCard,
    WrittenDeal,
    fast_break,
    four_trick_tokens,
    lone_euchre_pays,
    lone_march_pays,
    tricksters_rule,
)

# The shape of an EGN file. It reads the keys of every 1.x version, and writes those of 1.4.
#
# Keys that it does not know are kept, for an annotated copy.

FILE_TYPE, VERSION = "Euchre Game Notation", "1.4"
MOST_DEALS = 2000  # the published schema stops at 100, which a long game can pass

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


def as_json(part: BaseModel) -> dict[str, Any]:
    return part.model_dump(by_alias=True, exclude_none=True)


_TOKEN = re.compile(r"([789NTJQKAX]|10)([CDHSXTNG])|([RLB])")


def spell(card: int) -> str:
    return CARD_TEXT[card].capitalize()


@functools.lru_cache(1024)
def written_card(token: str) -> WrittenCard:
    """Text that names no card stands for none."""
    match = _TOKEN.fullmatch(token.strip().upper())
    if not match:
        return WrittenCard.any_of(token, 0)
    return WrittenCard(
        token, tuple(_meant(match[1], match[2], match[3], trump) for trump in range(NO_TRUMP + 1))
    )


def written_cards(tokens: list[str]) -> Cards:
    return list(map(written_card, tokens))


def _meant(rank: str, suit: str, bower: str, trump: int) -> int:
    if bower == "B":
        return 1 << JOKER
    if bower:
        rank, suit = RANKS[JACK], "T" if bower == "R" else "N"
    rank = {"N": "9", "10": "T"}.get(rank, rank)
    of_rank = int(ALL_CARDS if rank == "X" else OF_RANK[RANKS.index(rank)])
    if suit in SUITS:
        return of_rank & int(PRINTED[SUITS.index(suit)])
    if suit == "X" or trump == NO_TRUMP:
        return of_rank
    if suit == "G":
        return of_rank & int(PRINTED[trump ^ 1] | PRINTED[trump ^ 2])
    named = trump if suit == "T" else trump ^ SAME_COLOUR
    return of_rank & int(SUIT_CARDS[trump, named] if rank == "X" else PRINTED[named])


RULES_FORMAT, EXTRAS_FORMAT = 1, 2
_TAG = re.compile(r"\[euchre-env\s+(\d{1,9}):\s*([^\]]*)\]")


class DealExtras(BaseModel, extra="forbid"):
    # EGN has a lone defender only against a loner. -1 says that both defenders have declined.
    lone_defender: Annotated[int, Field(ge=-1, le=3)] | None = None
    kitty: Annotated[list[Card], Field(max_length=60)] = []
    leader: Seat | None = None  # to the first trick
    other_exchanges: bool = False  # cards were exchanged in a way that is not played here
    points: Score | None = None  # as the source gives them, where the play does not
    unread: tuple[str, Literal["unreadable", "unsupported"]] | None = None

    def added_to(self, deal: WrittenDeal) -> WrittenDeal:
        return replace(
            deal,
            lone_defender=deal.lone_defender if self.lone_defender is None else self.lone_defender,
            kitty=written_cards(self.kitty),
            leader=self.leader,
            exchanges=[] if self.other_exchanges else deal.exchanges,
        )


class Extras(BaseModel, extra="forbid"):
    nothing_omitted: bool = False  # every exchange and every card that was played is written
    unplayed_rules: Annotated[list[str], Field(max_length=10)] = []
    deals: dict[int, DealExtras] = {}  # by their places in the file


class Description(NamedTuple):
    """Our part of one."""

    rules: Rules
    extras: Extras

    def __str__(self) -> str:
        deals = {place: deal for place, deal in self.extras.deals.items() if deal != DealExtras()}
        extras = self.extras.model_copy(update={"deals": deals})
        if extras == Extras():
            return f"[euchre-env {RULES_FORMAT}: {self.rules}]"
        written = extras.model_dump_json(exclude_defaults=True)
        return f"[euchre-env {EXTRAS_FORMAT}: {self.rules}] {written}"


def our_description(text: str) -> Description | None:
    """None for a file that another program wrote."""
    if not (tag := _TAG.search(text)):
        return None
    if int(tag[1]) == RULES_FORMAT:
        return Description(as_rules(tag[2]), Extras())
    if int(tag[1]) != EXTRAS_FORMAT:
        raise StorageError(f"it has record format {tag[1]}; upgrade euchre-env")
    try:
        written, _ = json.JSONDecoder().raw_decode(text[tag.end() :].lstrip())
        extras = Extras.model_validate(written)
    except (ValueError, RecursionError):
        raise StorageError(f"its description is damaged or cut short after {tag[0]:.200}") from None
    return Description(as_rules(tag[2]), extras)


# EGN's `cardExchanges`, which hold going under and partner's best.
#
# The format gives each a sender, a receiver and cards, and says no more. We write four kinds:
#
# - the kitty to a seat, with no sender: the cards taken in going under;
# - that seat to itself, just before: the cards that it showed;
# - a partner to the lone maker: the gift;
# - the maker to itself, just after: its discard.
#
# Another program may leave out any of these, or their cards, so a list can have several meanings.


def written_exchanges(game: OneGame) -> list[dict[str, Any]]:
    def exchange(sender: int, receiver: int, cards: list[int]) -> dict[str, Any]:
        spelt = [spell(card) for card in cards if card != NONE]
        source = {} if sender == NONE else {"sender": sender}
        return source | {"receiver": receiver, "cards": spelt}

    exchanges = []
    if game.under != NONE:
        exchanges.append(exchange(game.under, game.under, game.shown))
    if game.shown[2] != NONE:
        exchanges.append(exchange(NONE, game.under, game.kitty))
    if game.gift != NONE:
        exchanges.append(exchange(game.maker ^ 2, game.maker, [game.gift]))
    if game.gift_discard != NONE:
        exchanges.append(exchange(game.maker, game.maker, [game.gift_discard]))
    return exchanges


def meanings_of(written: list[Exchange]) -> list[Exchanges]:
    """All that a list of exchanges may mean, the likeliest first. There may be none."""
    meanings = [Exchanges()]
    for exchange in written:
        meanings = [longer for found in meanings for longer in _continued(found, exchange)]
    return meanings


def _seat(written: int | None) -> int:
    return written if written is not None and 0 <= written < 4 else NONE


def _continued(found: Exchanges, exchange: Exchange) -> Iterator[Exchanges]:
    """`found` with one more exchange, as each step that it may be."""
    sender, receiver = _seat(exchange.sender), _seat(exchange.receiver)
    cards = written_cards(exchange.cards)
    seat = receiver if sender == NONE else sender
    if seat == NONE:
        return
    is_drawn = sender == NONE
    is_laid_away = not is_drawn and receiver in (sender, NONE)
    is_to_partner = not is_drawn and receiver == sender ^ 2
    is_one_card = len(cards) <= 1

    follows_gift = found.maker == sender and found.gift is not None and found.gift_discard is None
    if is_one_card and follows_gift and (is_laid_away or is_to_partner):
        yield found._replace(gift_discard=cards)
        return
    if found.under in (NONE, seat):
        if is_laid_away and found.shown is None:
            yield found._replace(under=seat, shown=cards)
        # A program that always names a sender has only the seat itself to name for the kitty.
        may_be_taken = is_drawn or (sender == receiver and len(cards) == 3)
        if may_be_taken and found.taken is None:
            yield found._replace(under=seat, taken=cards)
    if is_one_card:
        if (is_drawn or is_to_partner) and found.gift is None and found.maker in (NONE, receiver):
            yield found._replace(maker=receiver, gift=cards)
        if (is_laid_away or is_to_partner) and found.maker == NONE:
            yield found._replace(maker=sender, gift_discard=cards)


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
