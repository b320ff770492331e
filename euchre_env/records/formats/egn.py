"""Reading and writing Euchre Game Notation."""

import itertools
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, SkipValidation, ValidationError
from pydantic_core import from_json

from ..._util.arguments import Flag, checked, converted
from ..._util.errors import ConfigError, StorageError
from ..._util.files import check_writable, save_output, user_path
from ...core.bits import members
from ...core.cards import NONE
from ...core.one_game import OneGame
from ...core.state import DEFENDING, PLAYING
from ...game import Game, Hand
from ...game.notation import SEAT_NAMES, TRUMPS
from ...game.position import state_of
from ...players.spec import public_names
from ..deal import Deal
from ..record import Record, contents_of, not_a_record
from ..written import (
    ORDERED_UP,
    PASSED,
    UNKNOWN_CALL,
    Cards,
    Exchanges,
    Unread,
    WrittenDeal,
    WrittenGame,
)
from . import egn_schema as schema
from .egn_binary import unpack
from .egn_schema import (
    MOST_DEALS,
    DealExtras,
    Description,
    Extras,
    HouseRules,
    house_rules_of,
    meanings_of,
    ruleset_of,
    spell,
    written_card,
    written_cards,
    written_exchanges,
)

Shape = TypeVar("Shape", bound=BaseModel)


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


def json_of(text: str) -> dict[str, Any]:
    if not text.lstrip().startswith("{"):
        if re.search(r'"fileType"\s*:\s*"Euchre', text):
            raise StorageError(
                "it has other text around the record; keep only from { to the last }"
            )
        raise not_a_record()
    try:
        return dict(from_json(text))
    except ValueError as error:
        message = str(error)
    if message.startswith("EOF"):
        raise StorageError("it breaks off before its end; save or download it again")
    place = re.search(r"line (\d+) column (\d+)", message)
    where = f" in line {place[1]}, near character {place[2]}" if place else ""
    if message.startswith("recursion"):
        raise StorageError(f"it is damaged{where}: it has far too many brackets inside each other")
    if message.startswith("trailing characters"):
        raise StorageError(
            f"it goes on after the game has ended{where}; give each game its own file"
        )
    raise StorageError(
        f"it is damaged{where}: look there for a missing or stray comma, quotation mark or bracket"
    )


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


CALLS = {"Pass": PASSED, "Order": ORDERED_UP, "x": UNKNOWN_CALL} | {t.lower(): t for t in TRUMPS}
_CALLS_IN_ANY_CASE = {text.lower(): call for text, call in CALLS.items()}


def _call(text: str) -> str:
    if (word := text.strip().lower()) not in _CALLS_IN_ANY_CASE:
        raise StorageError(f"{word!r} is not a call")
    return _CALLS_IN_ANY_CASE[word]


def _written_deal(deal: schema.Deal, house_rules: HouseRules, was_packed: bool) -> WrittenDeal:
    start, bidding, play = deal.initial_state, deal.bidding, deal.play
    hands = list(map(written_cards, start.player_cards or []))
    # We write every card, so in a whole deal of ours silence means that nobody went under.
    is_whole = house_rules.is_ours and list(map(len, hands)) == [5] * 4
    gives_every_exchange = is_whole or house_rules.extras.nothing_omitted
    return WrittenDeal(
        dealer=start.dealer,
        upcard=written_card(start.up_card),
        hands=hands,
        calls=list(map(_call, bidding.calls)),
        is_alone=bool(bidding.is_alone or play.is_alone),
        lone_defender=bidding.alone_defender,
        discard=written_cards([bidding.discard] if bidding.discard else []),
        exchanges=meanings_of(bidding.card_exchanges or []),
        tricks=list(map(written_cards, play.tricks)),
        gives_every_exchange=gives_every_exchange and not was_packed,  # packing drops them
        may_hide_a_farmers_hand=house_rules.has_farmers,
        counts_joker_as_spade=house_rules.is_ours,
    )


def _names(metadata: schema.Metadata) -> list[str]:
    names = [player if isinstance(player, str) else player.name for player in metadata.players]
    if len(names) > 4:
        raise StorageError(f"it lists {len(names)} players, and only four are played here")
    names += [""] * (4 - len(names))
    return [name[:64] or f"Seat {seat}" for seat, name in enumerate(names)]


def written_game(data: dict[str, Any]) -> WrittenGame:
    if data.get("fileType") != schema.FILE_TYPE:
        raise not_a_record()
    unknown_keys: set[str] = set()
    file = shaped(schema.File, data, unknown_keys)
    if file.version.partition(".")[0] != "1":
        raise StorageError(f"it has EGN version {file.version:.20}, and only 1.x can be read")
    house_rules, score = house_rules_of(file.metadata), file.metadata.initial_score
    if min(score, default=0) < 0 and not house_rules.fixed_deals:
        raise StorageError(f"its starting score, {score[0]} to {score[1]}, is below zero")
    game = WrittenGame(
        players=_names(file.metadata),
        rules=house_rules.rules,
        deals=[],
        initial_score=score or None,
        final_score=file.metadata.final_score,
        fixed_deals=house_rules.fixed_deals,
        gives_every_card_played=house_rules.extras.nothing_omitted,
        unplayed_rules=house_rules.unplayed,
        notes=house_rules.notes,
        parsed=file,
    )
    for number, deal in enumerate(list(file.deals)):
        extras = house_rules.extras.deals.get(number, DealExtras())
        if extras.points:
            game.stated_points[number] = extras.points
        try:
            if was_packed := isinstance(deal, str):
                unpacked, lost_lines = unpack(
                    deal, number, extras.lone_defender not in (None, NONE)
                )
            else:
                unpacked, lost_lines = deal, False
            if lost_lines:
                game.notes.append(
                    f"deal {number + 1}: its alternative lines are damaged, and left out"
                )
            file.deals[number] = shaped(schema.Deal, unpacked, unknown_keys)
            written = _written_deal(file.deals[number], house_rules, was_packed)
            game.deals.append(extras.added_to(written))
        except StorageError as error:
            game.deals.append(Unread(*extras.unread) if extras.unread else Unread(str(error)))
    if unknown_keys:
        game.notes.append(f"unknown keys are ignored: {', '.join(sorted(unknown_keys)):.200}")
    return game


MOST_RECORDED_PAIRS = 100_000
_NAME_LENGTH = 64
_COMMAND_OR_PATH = re.compile(r"exec:|[/\\]")  # in an agent's name, these may be private


def _defenders_have_answered(game: OneGame) -> bool:
    return game.phase != DEFENDING and any(move.phase == DEFENDING for move in game.moves_made())


def _extras(hand: Hand) -> DealExtras:
    """A defence against makers who are not alone, unless later moves show that there was none."""
    game = state_of(hand)
    if game.alone or not _defenders_have_answered(game):
        return DealExtras()
    if game.lone_defender == NONE and game.moves_made()[-1].phase != DEFENDING:
        return DealExtras()
    return DealExtras(lone_defender=game.lone_defender)


def _deal(hand: Hand, number: int) -> dict[str, Any]:
    game = state_of(hand)
    moves, passes = game.moves_made(), game.passes
    bidding: dict[str, Any] = {
        "phaseNumber": 0,
        "type": "EUCHRE_BIDDING",
        # EGN's calls start at the dealer's left, so those whom a joker skips are said to pass.
        "calls": ["Pass"] * (3 if game.dealer_is_bound and game.maker != NONE else passes),
    }
    if game.maker != NONE:
        bidding["calls"].append("Order" if passes < 4 else TRUMPS[game.trump].lower())
        bidding["isAlone"] = bool(game.alone)
    if game.alone and _defenders_have_answered(game):
        bidding["aloneDefender"] = game.lone_defender
    if game.discard != NONE:
        bidding["discard"] = spell(game.discard)
    if exchanges := written_exchanges(game):
        bidding["cardExchanges"] = exchanges
    cards = [spell(move.code) for move in moves if move.phase == PLAYING]
    size = 4 - len(hand.sitting_out)
    tricks = [cards[start : start + size] for start in range(0, len(cards), size)]
    play = [{"phaseNumber": 1, "type": "TRICK_PLAY", "tricks": tricks}] if tricks else []
    return {
        "dealNumber": number,
        "initialState": {
            "dealer": game.dealer,
            "upCard": spell(game.upcard),
            "playerCards": [list(map(spell, members(dealt))) for dealt in game.dealt],
        },
        "phases": [bidding, *play],
    }


def record_text(hands: Sequence[Hand], players: Sequence[str], date: str | None = None) -> str:
    if not hands:
        raise ConfigError("no hand of this game has finished yet")
    if len(hands) > schema.MOST_DEALS:
        raise ConfigError(f"a record holds at most {schema.MOST_DEALS} deals, not {len(hands)}")
    if len(players) != 4 or isinstance(players, str):
        raise ConfigError("give four players' names, for N, E, S and W")
    first, last = hands[0], hands[-1]
    extras = Extras(deals=dict(enumerate(map(_extras, hands))))
    metadata = {
        "description": str(Description(first.rules, extras)),
        **({"date": date} if date else {}),
        "players": [str(name)[-_NAME_LENGTH:] for name in players],
        "initialScore": list(first.score_before.values()),
        "finalScore": list(last.score.values()),
        "ruleset": ruleset_of(first.rules),
    }
    deals = [_deal(hand, number) for number, hand in enumerate(hands)]
    file = {
        "fileType": schema.FILE_TYPE,
        "version": schema.VERSION,
        "metadata": metadata,
        "deals": deals,
    }
    return as_text(file)


def as_text(file: dict[str, Any]) -> str:
    """Indented, but with a hand or a trick on one line."""
    short_words = r'\[\n(?: +"\w{1,5}",?\n)+ +\]'
    text = json.dumps(file, indent=1)
    return re.sub(short_words, lambda found: json.dumps(json.loads(found[0])), text) + "\n"


@checked
def write_record(
    game: Any,
    path: str | PathLike[str],
    players: SkipValidation[Sequence[str]] = SEAT_NAMES,
    *,
    overwrite: Flag = False,
) -> None:
    """Save every finished hand of a game or an environment, and the one in play if it has begun."""
    game = converted("game", Game, getattr(getattr(game, "unwrapped", game), "game", game))
    if not isinstance(players, str):
        shared = public_names(filter(_COMMAND_OR_PATH.search, map(str, players)))
        players = [shared.get(str(name), name) for name in players]
    save_output(user_path(path), record_text(hands_of(game), players), overwrite)


def hands_of(game: Game) -> list[Hand]:
    has_begun = not game.finished_hands or (game.actions and not game.is_over)
    return [*game.finished_hands, game] if has_begun else game.finished_hands


def match_recorder(folder: Path, lineup: Sequence[str], pairs: int) -> Callable[[Game], None]:
    """Saves the two tables of pair 1 as `000001a.egn` and `000001b.egn`, and so on."""
    if pairs > MOST_RECORDED_PAIRS:
        raise ConfigError(f"at most {MOST_RECORDED_PAIRS:,} deals or games can be recorded")
    if any(folder.glob("*.egn")):
        raise ConfigError(f"{folder} already holds records; choose another folder")
    check_writable(folder / "000001a.egn")
    numbers = itertools.count()

    def save(game: Game) -> None:
        pair, table = divmod(next(numbers), 2)
        players = [lineup[seat - table] for seat in range(4)]
        save_output(
            folder / f"{pair + 1:06}{'ab'[table]}.egn", record_text(hands_of(game), players)
        )

    return save


_SPELT_CALLS = {call: text for text, call in CALLS.items()}


def _spelt(cards: Cards) -> list[str]:
    return [card.text.capitalize() for card in cards]


def _exchanges(made: Exchanges) -> list[dict[str, Any]]:
    steps = [
        (made.under, made.under, made.shown),
        (NONE, made.under, made.taken),
        (made.maker ^ 2, made.maker, made.gift),
        (made.maker, made.maker, made.gift_discard),
    ]
    return [
        {"sender": None if sender == NONE else sender, "receiver": receiver, "cards": _spelt(cards)}
        for sender, receiver, cards in steps
        if cards is not None
    ]


def _converted_deal(deal: WrittenDeal | Unread, number: int) -> schema.Deal | str:
    if isinstance(deal, Unread):
        return ""  # a packed deal that holds nothing, so that the others keep their places
    start = {
        "dealer": deal.dealer,
        "upCard": _spelt([deal.upcard])[0],
        "playerCards": list(map(_spelt, deal.hands)),
    }
    bidding = {
        "type": "EUCHRE_BIDDING",
        "calls": [_SPELT_CALLS[call] for call in deal.calls],
        "isAlone": deal.is_alone,
        "aloneDefender": deal.lone_defender,
        "discard": next(iter(_spelt(deal.discard)), None),
        "cardExchanges": (_exchanges(deal.exchanges[0]) or None) if deal.exchanges else None,
    }
    play = {"type": "TRICK_PLAY", "tricks": list(map(_spelt, deal.tricks))}
    parts = {"dealNumber": number, "initialState": start, "phases": [bidding, play]}
    return schema.Deal.model_validate(parts)


def _converted_extras(
    written: WrittenDeal | Unread, deal: Deal, points: list[int] | None
) -> DealExtras:
    """Each only where it bears on the deal, since other programs allow a short description."""
    if isinstance(written, Unread):
        return DealExtras(unread=written, points=points)
    kitty_can_be_taken = deal.start is not None and deal.start.allows_going_under
    kitty_follows = deal.is_sound and list(map(len, written.hands)) == [5] * 4
    return DealExtras(
        kitty=_spelt(written.kitty) if kitty_can_be_taken or not kitty_follows else [],
        leader=None if deal.is_sound else written.leader,
        other_exchanges=not written.exchanges,
        points=points,
    )


def in_egn(record: Record) -> Record:
    """The same record, with an EGN file as the one that it came from."""
    contents = contents_of(record)
    if not isinstance(game := contents.file, WrittenGame):
        return record
    extras = Extras(
        nothing_omitted=game.gives_every_card_played,
        unplayed_rules=[rule.name for rule in game.unplayed_rules],
        deals={
            number: _converted_extras(
                written, contents.deals[number], game.stated_points.get(number)
            )
            for number, written in enumerate(game.deals)
        },
    )
    metadata = {
        "description": str(Description(game.rules, extras)),
        "players": game.players,
        "initialScore": game.initial_score or [],
        "finalScore": game.final_score,
        "ruleset": ruleset_of(game.rules),
    }
    file = {
        "fileType": schema.FILE_TYPE,
        "version": schema.VERSION,
        "metadata": metadata,
        "deals": [_converted_deal(deal, number) for number, deal in enumerate(game.deals)],
    }
    return replace(record, _contents=contents._replace(file=schema.File.model_validate(file)))
