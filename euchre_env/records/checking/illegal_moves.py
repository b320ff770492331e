"""Revokes, and other moves that the rules forbid whatever the unknown cards were."""

from ...core.cards import ALL_CARDS, CALL, DEFEND_ALONE, HIDDEN, SUIT_CARDS, SUIT_OF
from ...core.one_game import OneGame
from ...core.state import PLAYING, ROUND_TWO
from ...game.notation import CARD_TEXT, SEAT_NAMES, TRUMP_NAMES, texts
from ...game.refusals import why_illegal
from .main_line import Fault, MainLine
from .piles import Piles


def illegal_moves(line: MainLine, piles: Piles) -> list[Fault]:
    faults = []
    for game, code in line.moves():
        if game.phase == PLAYING:
            faults.append(_revoke(game, code, piles))
        elif _can_be_judged(line, code):
            faults.append(_forbidden(game, code, piles))
    return [fault for fault in faults if fault]


def _can_be_judged(line: MainLine, code: int) -> bool:
    names_trump = CALL <= code < DEFEND_ALONE
    if names_trump and line.takes_joker_for_no_spade:  # by a rule that is not played here
        return False
    return code != HIDDEN and line.knows_upcard


def _revoke(game: OneGame, card: int, piles: Piles) -> Fault | None:
    seat = game.to_act
    if not game.table or SUIT_OF[game.trump, card] == game.led:
        return None
    held = piles.surely_kept(seat) & ~game.played[seat]
    could_follow = held & int(SUIT_CARDS[game.trump, game.led])
    if not could_follow:
        return None
    reason = (
        f"revoke: {SEAT_NAMES[seat]} plays {CARD_TEXT[card]} to a lead of "
        f"{TRUMP_NAMES[game.led]} while holding {', '.join(texts(could_follow))}"
    )
    return Fault.of_card(reason, game, card)


def _forbidden(game: OneGame, code: int, piles: Piles) -> Fault | None:
    """For a move before the play. Whether a card was the seat's own is not asked here."""
    hand = _hand_in_bidding(game, piles)
    is_known = game.phase <= ROUND_TWO and hand.bit_count() == 5
    game.assume_hand(game.to_act, hand if is_known else ALL_CARDS)  # any card might excuse a move
    if game.legal >> code & 1:
        return None
    return Fault(f"{SEAT_NAMES[game.to_act]}: {why_illegal(game, code)}")


def _hand_in_bidding(game: OneGame, piles: Piles) -> int:
    """The cards that the seat to act surely holds."""
    hand = piles.surely_dealt(game.to_act)
    if game.to_act == game.under:
        return hand & ~piles.shown.possible | piles.taken.sure
    return hand
