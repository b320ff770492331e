"""From an EGN file's JSON to a written game."""

from typing import Any

from ..._util.errors import StorageError
from ...core.cards import NONE
from ...game.notation import TRUMPS
from ..refusals import not_a_record
from ..written import ORDERED_UP, PASSED, UNKNOWN_CALL, Unread, WrittenDeal, WrittenGame
from . import schema
from .exchanges import meanings_of
from .extras import DealExtras
from .mistakes import shaped
from .packed import unpack
from .ruleset import HouseRules, house_rules_of
from .spelling import written_card, written_cards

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
