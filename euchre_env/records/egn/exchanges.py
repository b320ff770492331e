"""EGN's `cardExchanges`, which hold going under and partner's best.

The format gives each a sender, a receiver and cards, and says no more. We write four kinds:

- the kitty to a seat, with no sender: the cards taken in going under;
- that seat to itself, just before: the cards that it showed;
- a partner to the lone maker: the gift;
- the maker to itself, just after: its discard.

Another program may leave out any of these, or their cards, so a list can have several meanings.
"""

from collections.abc import Iterator
from typing import Any

from ...core.cards import NONE
from ...core.one_game import OneGame
from ..written import Exchanges
from . import schema
from .spelling import spell, written_cards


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


def meanings_of(written: list[schema.Exchange]) -> list[Exchanges]:
    """All that a list of exchanges may mean, the likeliest first. There may be none."""
    meanings = [Exchanges()]
    for exchange in written:
        meanings = [longer for found in meanings for longer in _continued(found, exchange)]
    return meanings


def _seat(written: int | None) -> int:
    return written if written is not None and 0 <= written < 4 else NONE


def _continued(found: Exchanges, exchange: schema.Exchange) -> Iterator[Exchanges]:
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
