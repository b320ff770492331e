"""Playing on from a decision of a reviewed game: the position, and what had to be drawn for it."""

import numpy as np

from ..agents.model import shipped
from ..agents.search.guide import model_guide
from ..core.cards import GO_UNDER, NONE
from ..core.one_game import OneGame
from ..core.state import ROUND_ONE
from ..game import Hand
from ..records.checking.piles import Piles
from ..records.completing import completed
from ..records.deal import Deal
from .store import UnknownGameError

# Clockwise from the player, as the table is turned and the record's compass no longer holds.
_HANDS = (
    "your hand",
    "the hand on your left",
    "your partner's hand",
    "the hand on your right",
)
_CARDS = {1: "one card", 2: "two cards", 3: "three cards", 4: "four cards"}


def position_to_play(deal: Deal, move: int, seed: int) -> Hand:
    if move not in dict(deal.decisions_with_assumed()):
        raise UnknownGameError("that is no decision which can be played again")
    if move not in dict(deal.decisions()):  # its grade rests on the stand-in discard
        deal = deal.with_stand_in or deal
    return Hand(completed(deal, move, model_guide(shipped()), np.random.default_rng(seed)))


def cards_to_draw(deal: Deal, position: OneGame) -> list[str]:
    """What the record leaves out, in words for the player who is to act there."""
    parts = _unknown_piles(deal.piles, position.to_act) if deal.piles else []
    may_go_under = position.allows_going_under and position.phase == ROUND_ONE
    if may_go_under and GO_UNDER not in deal.codes and NONE in position.kitty:
        parts.append("the top of the kitty")
    return parts


def _unknown_piles(piles: Piles, seat: int) -> list[str]:
    parts = []
    for turn, hand in enumerate(_HANDS):
        held = piles.held[(seat + turn) % 4]
        if missing := held.size - held.sure.bit_count():
            parts.append(f"{_CARDS[missing]} of {hand}" if missing < 5 else hand)
    steps = {
        "the cards shown to go under": piles.shown,
        "the cards taken from the kitty": piles.taken,
        "the discard": piles.discard,
        "the card given to the lone maker": piles.gift,
        "the lone maker's discard": piles.gift_discard,
    }
    return parts + [words for words, pile in steps.items() if not pile.is_known]
