"""EGN's `cardExchanges`, which hold going under and partner's best.

The format gives each a sender, a receiver and cards, and says no more. We write four kinds:

- the kitty to a seat, with no sender: the cards taken in going under;
- that seat to itself, just before: the cards that it showed;
- a partner to the lone maker: the gift;
- the maker to itself, just after: its discard.
"""

from typing import Any, NamedTuple

from ...core.cards import NONE
from ...core.one_game import OneGame
from . import schema
from .spelling import spell


class Exchanges(NamedTuple):
    under: int
    shown: list[str]
    taken: list[str]
    gift: schema.Exchange | None
    gift_discard: list[str]
    others: list[schema.Exchange]


def written_exchanges(game: OneGame) -> list[dict[str, Any]]:
    def exchange(sender: int, receiver: int, cards: list[int]) -> dict[str, Any]:
        spelt = [spell(card) for card in cards if card != NONE]
        return ({} if sender == NONE else {"sender": sender}) | {
            "receiver": receiver,
            "cards": spelt,
        }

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


def read_exchanges(written: list[schema.Exchange]) -> Exchanges:
    """Cards sent to a receiver that is no seat are laid away, as those sent to oneself are."""
    found = Exchanges(NONE, [], [], None, [], [])
    for each in written:
        sender, receiver = (s if s in range(4) else NONE for s in (each.sender, each.receiver))
        assert sender is not None and receiver is not None
        is_laid_away = sender != NONE and receiver in (sender, NONE)
        if is_laid_away and found.gift and sender == found.gift.receiver and len(each.cards) == 1:
            found = found._replace(gift_discard=each.cards)
        elif is_laid_away and found.under in (NONE, sender) and not found.shown:
            found = found._replace(under=sender, shown=each.cards)
        elif sender == NONE != receiver and found.under in (NONE, receiver) and not found.taken:
            found = found._replace(under=receiver, taken=each.cards)
        elif sender == receiver ^ 2 and len(each.cards) <= 1 and not found.gift:
            found = found._replace(gift=each)
        elif found.gift and receiver == found.gift.sender == sender ^ 2 and len(each.cards) == 1:
            found = found._replace(gift_discard=each.cards)  # handed back to the partner
        else:
            found.others.append(each)
    return found
