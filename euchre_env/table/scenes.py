"""What the page draws. A card goes into a scene only if its seat is among those shown."""

from collections.abc import Iterable
from typing import Any

from ..core import engine
from ..core.cards import DISCARD, NONE
from ..core.state import DISCARDING, PLAYING
from ..game import Hand
from ..legality import why_illegal
from ..narration import contract, in_symbols, outcome, side_of
from ..notation import ACTION_TEXT, CARD_TEXT, SEATS, is_card, members, sorted_for_display, texts
from ..states import copy_of
from .sitting import HUMAN, Sitting

Json = dict[str, Any]


def _bids(hand: Hand) -> dict[str, str]:
    """Each seat's last word, in the round that is being bid or that made trump."""
    said, passes = dict[str, str](), int(hand._state["passes"])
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
    game, bids, seats = hand._state, _bids(hand), {}
    for index, seat in enumerate(SEATS):
        held = int(game["hands"][index])
        picking_up = game["phase"] == DISCARDING and game["to_act"] == index
        seats[seat] = {
            "count": 5 + int(picking_up) - int(game["played"][index]).bit_count(),
            "cards": sorted_for_display(held, game["trump"]) if seat in shown else None,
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
        "turned_down": bool(game["passes"] >= 4),
        "taker": None if game["taker"] == NONE else SEATS[int(game["taker"])],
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
    game = hand._state
    if game["phase"] not in (DISCARDING, PLAYING):
        return {}
    base, legal = DISCARD if game["phase"] == DISCARDING else 0, engine.legal(game)
    return {
        CARD_TEXT[card]: in_symbols(why_illegal(game, base + card))
        for card in members(game["hands"][game["to_act"]])
        if not legal >> (base + card) & 1
    }


def table_state(sitting: Sitting) -> Json:
    hand, my_turn = sitting.hand, sitting.is_humans_turn
    names = "id", "version", "kind", "partner", "opponents", "origin"
    return {name: getattr(sitting, name) for name in names} | {
        "rules": hand.rules.to_dict(),
        "hand_number": len(sitting.hands) - 1,
        "is_won": sitting.is_won,
        "scene": scene(hand, SEATS if sitting.kind == "watch" else HUMAN),
        "legal": texts(engine.legal(hand._state)) if my_turn else [],
        "refusals": _refusals(hand) if my_turn else {},
    }


def replay(positions: Iterable[Hand]) -> list[Json]:
    """A frame per position with every hand open, each with the move that led to it."""
    return [
        scene(hand, SEATS) | {"move": next(iter(hand.history[-1:]), None)} for hand in positions
    ]


def positions_of(finished: Hand) -> list[Hand]:
    states = copy_of(finished._states)
    states["score"] = list(finished.score_before.values())
    engine.start_hand(states[0])
    positions = [Hand(copy_of(states))]
    for action in finished.actions:
        engine.apply(states[0], ACTION_TEXT.index(action))
        positions.append(Hand(copy_of(states)))
    return positions
