"""What the page draws. A card goes into a scene only if its seat is among those shown."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

from ...core.bits import members
from ...core.cards import NONE
from ...core.one_game import OneGame
from ...core.state import DEFENDING, DISCARDING, PLAYING, ROUND_ONE, ROUND_TWO, SHOWING
from ...game import Hand, View
from ...game.drawing import SEAT_NAME, contract, in_symbols, outcome, side_of
from ...game.notation import ACTION_TEXT, CARD_TEXT, CODE_OF, SEATS, SUITS, sorted_for_display
from ...game.position import PHASES, state_of
from ...game.refusals import why_illegal
from ...records.deal import Deal

Json = dict[str, Any]


def _bids(game: OneGame) -> dict[str, str]:
    """Each seat's last word, in the round that is being bid or that made trump."""
    said, last_round = {}, ROUND_TWO if game.passes >= 4 else ROUND_ONE
    if game.phase == ROUND_TWO:  # the dealer's pass ended round one, and would never be seen
        said[SEATS[game.dealer]] = "turned down"
    for phase, seat, code in game.moves_made():
        text = ACTION_TEXT[phase][code]
        if phase == last_round or (phase == DEFENDING and text != "pass"):
            said[SEATS[seat]] = text
    return said


def _role(hand: Hand, seat: str) -> str | None:
    if hand.maker is None:
        return None
    if seat == hand.maker:
        return "caller"
    return "maker" if side_of(seat) == side_of(hand.maker) else "defender"


def _gained(hand: Hand, seat: str) -> list[str]:
    """The cards that the seat holds and was not dealt, until it has played one."""
    held, dealt = hand.hands[seat], hand.dealt[seat]
    return [card for card in held if card not in dealt] if len(held) >= len(dealt) else []


def scene(
    hand: Hand,
    viewer: str | None,
    names: Mapping[str, str] = SEAT_NAME,
    is_open: bool = False,
    is_blind: bool = False,
) -> Json:
    """For a seat, or with every card showing for nobody or if `is_open`.

    A viewer who `is_blind` has left the seat, and sees only what all four can.
    """
    game, seats, is_open = state_of(hand), {}, is_open or viewer is None
    seen, bids = game, _bids(game)
    for witness in () if is_open else SEATS if is_blind else [viewer]:
        seen = seen.seen_by(SEATS.index(witness or ""))
    for index, seat in enumerate(SEATS):
        is_shown = is_open or (seat == viewer and not is_blind)
        seats[seat] = {
            "count": game.hand_size(index),
            "cards": sorted_for_display(seen.hands[index], game.trump) if is_shown else None,
            "bid": bids.get(seat),
            "role": _role(hand, seat),
            "sitting_out": seat in hand.sitting_out,
        }
    size, moves = 4 - len(hand.sitting_out), seen.moves_made()
    return {
        "phase": hand.phase,
        "to_act": hand.to_act,
        "dealer": hand.dealer,
        "upcard": hand.upcard,
        "turned_down": game.passes >= 4,
        "taker": None if game.taker == NONE else SEATS[game.taker],
        "trump": hand.trump,
        "contract": contract(hand, names),
        "score": hand.score,
        "target": game.target,
        "tricks_won": hand.tricks_won,
        "seats": seats,
        "gained": _gained(hand, viewer) if viewer and not is_blind else [],
        "before_play": [
            {"phase": PHASES[phase], "seat": SEATS[seat], "action": ACTION_TEXT[phase][code]}
            for phase, seat, code in moves
            if phase != PLAYING
        ],
        "tricks": [
            trick._asdict() | {"complete": len(trick.plays) == size} for trick in hand.tricks
        ],
        "outcome": outcome(hand, viewer, names) if hand.phase == "over" else None,
    }


def _can_go_under(game: OneGame, cards: Iterable[int]) -> bool:
    game = game.copy()
    for code in CODE_OF["go under"], *cards:
        if code not in members(game.legal):
            return False
        game.apply(code)
    return True


def _farmers_sets(game: OneGame) -> list[list[str]]:
    """Each three cards that the seat to act could lay out, so that it can choose before it commits."""
    threes = combinations(members(game.hands[game.to_act]), 3)
    return [[CARD_TEXT[card] for card in three] for three in threes if _can_go_under(game, three)]


def choices_for(view: View) -> Json:
    """The legal actions, why each dimmed card cannot be chosen, and why a usual bid is missing."""
    game = state_of(view)
    has_cards = view.legal and (game.phase == SHOWING or game.phase >= DISCARDING)
    dimmed = members(game.hands[game.to_act] & ~game.legal) if has_cards else []
    usual = {ROUND_ONE: [f"call {SUITS[game.upcard_suit]}", "pass"]}.get(game.phase, [])
    if game.phase == ROUND_TWO and game.natural_trump:
        usual = [f"call {suit}" for suit in SUITS if suit != SUITS[game.upcard_suit]]
    missing = [CODE_OF[bid] for bid in usual if view.legal and bid not in view.legal]
    return {
        "legal": view.legal,
        "refusals": {CARD_TEXT[card]: in_symbols(why_illegal(game, card)) for card in dimmed},
        "farmers_sets": _farmers_sets(game) if "go under" in view.legal else [],
        "missing": next((why_illegal(game, code) for code in missing), None),
    }


def replay(
    positions: Iterable[OneGame], viewer: str | None = None, names: Mapping[str, str] = SEAT_NAME
) -> list[Json]:
    """A frame per position with every hand open, each with the move that led to it."""
    return [
        scene(hand, viewer, names, is_open=True) | {"move": next(iter(hand.history[-1:]), None)}
        for hand in map(Hand, positions)
    ]


def recorded_frames(deal: Deal, score: list[int], target: int | None) -> list[Json]:
    """As `replay`, at the record's own score, and with only the cards that the record gives."""
    frames = replay(deal.positions())
    for frame in frames:
        gained = deal.points if deal.points and frame["phase"] == "over" else [0, 0]
        frame |= {
            "score": {"NS": score[0] + gained[0], "EW": score[1] + gained[1]},
            "target": target,
        }
        frame["upcard"] = frame["upcard"] if deal.knows_upcard else None
        # The page names every card that was shown, so those that are unknown are left out.
        frame["before_play"] = [move for move in frame["before_play"] if move["action"] != "show"]
    return frames
