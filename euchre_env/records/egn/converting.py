"""A game from another format as EGN, which has a place for a review's remarks."""

from dataclasses import replace
from typing import Any

from ...core.cards import NONE
from ..deal import Deal
from ..record import Record, contents_of
from ..written import Cards, Exchanges, Unread, WrittenDeal, WrittenGame
from . import schema
from .extras import DealExtras, Description, Extras
from .reading import CALLS
from .ruleset import ruleset_of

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


def _deal(deal: WrittenDeal | Unread, number: int) -> schema.Deal | str:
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


def _extras(written: WrittenDeal | Unread, deal: Deal, points: list[int] | None) -> DealExtras:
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
            number: _extras(written, contents.deals[number], game.stated_points.get(number))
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
        "deals": [_deal(deal, number) for number, deal in enumerate(game.deals)],
    }
    return replace(record, _contents=contents._replace(file=schema.File.model_validate(file)))
