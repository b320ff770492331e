"""What the page draws. A card goes into a scene only if its seat is among those shown."""

from collections.abc import Iterable
from typing import Any

from ..core.bits import members
from ..core.cards import NONE
from ..core.one_game import OneGame
from ..core.state import DISCARDING, PLAYING
from ..game import Hand
from ..game.narration import contract, in_symbols, outcome, side_of
from ..game.notation import CARD_TEXT, SEATS, is_card, sorted_for_display
from ..game.position import state_of
from ..game.refusals import why_illegal
from .table_game import HUMAN, TableGame

Json = dict[str, Any]


def _bids(hand: Hand) -> dict[str, str]:
    """Each seat's last word, in the round that is being bid or that made trump."""
    said, passes = dict[str, str](), state_of(hand).passes
    for move, (seat, action) in enumerate(hand.history):
        if move == 4 and passes >= 4:
            said.clear()
        if move > passes and action == "pass":
            continue  # it declined to defend alone
        if not is_card(action) and not action.startswith("discard"):
            said[seat] = action
    return said


def _role(hand: Hand, seat: str) -> str | None:
    if hand.maker is None:
        return None
    if seat == hand.maker:
        return "caller"
    return "maker" if side_of(seat) == side_of(hand.maker) else "defender"


def scene(hand: Hand, shown: Iterable[str]) -> Json:
    game, bids, seats = state_of(hand), _bids(hand), {}
    for index, seat in enumerate(SEATS):
        seats[seat] = {
            "count": game.hand_size(index),
            "cards": sorted_for_display(game.hands[index], game.trump) if seat in shown else None,
            "bid": bids.get(seat),
            "role": _role(hand, seat),
            "sitting_out": seat in hand.sitting_out,
        }
    size = 4 - len(hand.sitting_out)
    return {
        "phase": hand.phase,
        "to_act": hand.to_act,
        "dealer": hand.dealer,
        "upcard": hand.upcard,
        "turned_down": game.passes >= 4,
        "taker": None if game.taker == NONE else SEATS[game.taker],
        "trump": hand.trump,
        "contract": contract(hand),
        "score": hand.score,
        "tricks_won": hand.tricks_won,
        "seats": seats,
        "tricks": [
            trick._asdict() | {"complete": len(trick.plays) == size} for trick in hand.tricks
        ],
        "outcome": outcome(hand) if hand.phase == "over" else None,
    }


def _refusals(hand: Hand) -> dict[str, str]:
    """Why each dimmed card of the seat to act cannot be chosen."""
    game = state_of(hand)
    if game.phase not in (DISCARDING, PLAYING):
        return {}
    return {
        CARD_TEXT[card]: in_symbols(why_illegal(game, card))
        for card in members(game.hands[game.to_act] & ~game.legal)
    }


def table_state(table: TableGame) -> Json:
    hand, my_turn = table.hand, table.is_humans_turn
    names = "id", "version", "kind", "partner", "opponents", "origin"
    return {name: getattr(table, name) for name in names} | {
        "rules": hand.rules.to_dict(),
        "hand_number": len(table.hands) - 1,
        "is_won": table.is_won,
        "scene": scene(hand, SEATS if table.kind == "watch" else HUMAN),
        "legal": table.view().legal if my_turn else [],
        "refusals": _refusals(hand) if my_turn else {},
    }


def replay(positions: Iterable[OneGame]) -> list[Json]:
    """A frame per position with every hand open, each with the move that led to it."""
    return [
        scene(hand, SEATS) | {"move": next(iter(hand.history[-1:]), None)}
        for hand in map(Hand, positions)
    ]
