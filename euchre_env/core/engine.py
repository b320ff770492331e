"""The rules of a hand: the legal actions, and what each one does."""

from .._util.arrays import Array
from .bits import count_bits, lowest_bit
from .cards import (
    ALONE,
    BEATERS,
    CALL,
    DEFEND_ALONE,
    NONE,
    PASS,
    PRINTED,
    SUIT_CARDS,
    SUIT_OF,
)
from .jit import kernel
from .scoring import end_hand, points_for
from .settings import choice
from .state import DEFENDING, DISCARDING, PLAYING, ROUND_ONE, ROUND_TWO, State

AGAINST_LONER, ALWAYS = choice("defend_alone", "against-loner"), choice("defend_alone", "always")
MAKER_TAKES = choice("pick_up", "maker")
_LEFT_OF_LONER = choice("lone_lead", "left-of-loner")


@kernel
def upcard_suit(game: State) -> int:
    return game.upcard >> 3


@kernel
def is_stuck(game: State, seat: int) -> bool:
    return game.stick_the_dealer and game.passes == 7 and seat == game.dealer


@kernel
def playable(hand: int, led_suit_cards: int) -> int:
    """The cards that may be played: the led suit if the hand has any, else all."""
    following = hand & led_suit_cards
    return following if following else hand


@kernel
def wins_so_far(beaters: Array, best: int, card: int) -> bool:
    """Whether a card takes over a trick from its best card, which is NONE for a lead."""
    return bool(best == NONE or beaters[best] >> card & 1)


@kernel
def _legal_bids(game: State) -> int:
    seat, turned = game.to_act, 1 << upcard_suit(game)
    suits = turned if game.phase == ROUND_ONE else 15 if game.name_turned_down else 15 ^ turned
    if is_stuck(game, seat):
        return suits << CALL | suits << ALONE
    if game.natural_trump:
        for suit in range(4):
            if not game.hands[seat] & PRINTED[suit]:
                suits &= ~(1 << suit)
    must_go_alone = game.canadian_loner and game.phase == ROUND_ONE and seat == game.dealer ^ 2
    return 1 << PASS | (0 if must_go_alone else suits << CALL) | suits << ALONE


@kernel
def legal(game: State) -> int:
    """A bit for each action code that the seat to act may choose."""
    hand = game.hands[game.to_act & 3]
    if game.phase == PLAYING:
        return playable(hand, SUIT_CARDS[game.trump, game.led]) if game.table else hand
    if game.phase <= ROUND_TWO:
        return _legal_bids(game)
    if game.phase == DEFENDING:
        return 1 << PASS | 1 << DEFEND_ALONE
    if game.phase == DISCARDING:
        return hand if game.discard_upcard else hand & ~(1 << game.upcard)
    return 0


@kernel
def next_active(sitting_out: int, seat: int) -> int:
    seat = (seat + 1) & 3
    seat = (seat + (sitting_out >> seat & 1)) & 3
    return (seat + (sitting_out >> seat & 1)) & 3


@kernel
def _start_play(game: State) -> None:
    leader = next_active(game.sitting_out, game.dealer)
    if game.lone_lead == _LEFT_OF_LONER and game.sitting_out:
        if game.alone and game.lone_defender != NONE:
            leader = game.lone_defender
        else:
            leader = next_active(game.sitting_out, game.maker if game.alone else game.lone_defender)
    game.phase = PLAYING
    game.to_act = game.leader = leader


@kernel
def _pick_up(game: State) -> None:
    taker = game.maker if game.pick_up == MAKER_TAKES else game.dealer
    if game.passes >= 4 or game.sitting_out >> taker & 1:
        _start_play(game)
    else:
        game.hands[taker] |= 1 << game.upcard
        game.phase = DISCARDING
        game.to_act = game.taker = taker


@kernel
def _first_defender(game: State) -> int:
    left = (game.dealer + 1) & 3
    return left if (left ^ game.maker) & 1 else (left + 1) & 3


@kernel
def _bid(game: State, action: int) -> None:
    seat = game.to_act
    if action == PASS:
        game.passes += 1
        game.to_act = (seat + 1) & 3
        if game.passes == 4:
            game.phase = ROUND_TWO
        elif game.passes == 8:
            end_hand(game, 0)
        return
    game.maker, game.alone = seat, action >= ALONE
    game.trump = action - (ALONE if game.alone else CALL)
    game.sitting_out = game.alone << (seat ^ 2)
    if game.defend_alone == ALWAYS or (game.alone and game.defend_alone == AGAINST_LONER):
        game.phase = DEFENDING
        game.to_act = _first_defender(game)
    else:
        _pick_up(game)


@kernel
def _defend(game: State, action: int) -> None:
    seat = game.to_act
    if action == DEFEND_ALONE:
        game.lone_defender = seat
        game.sitting_out |= 1 << (seat ^ 2)
    elif seat == _first_defender(game):
        game.to_act = seat ^ 2
        return
    _pick_up(game)


@kernel
def _discard(game: State, card: int) -> None:
    game.discard = card
    game.hands[game.to_act] &= ~(1 << card)
    _start_play(game)


@kernel
def _play(game: State, card: int) -> None:
    seat, bit, suit = game.to_act & 3, 1 << card, SUIT_OF[game.trump, card]
    if not game.table:
        game.led = suit
        game.leads |= bit
    if wins_so_far(BEATERS[game.trump], game.best_card, card):
        game.best_card, game.best_seat = card, seat
    game.voids[seat] |= (suit != game.led) << game.led
    game.hands[seat] &= ~bit
    game.played[seat] |= bit
    game.table |= bit
    game.to_act = next_active(game.sitting_out, seat)
    if game.to_act == game.leader:
        game.tricks[game.best_seat & 1] += 1
        game.to_act = game.leader = game.best_seat
        game.table = 0
        game.led = game.best_card = game.best_seat = NONE
        if game.tricks[0] + game.tricks[1] == 5:
            end_hand(game, points_for(game, game.tricks[0]))


@kernel
def apply(game: State, action: int) -> None:
    """Take a legal action. A finished hand stays on the table until `next_hand`."""
    game.history[game.moves] = action
    game.turns[game.moves] = 4 * game.phase + game.to_act
    game.moves += 1
    if game.phase == PLAYING:
        _play(game, action)
    elif game.phase <= ROUND_TWO:
        _bid(game, action)
    elif game.phase == DEFENDING:
        _defend(game, action)
    else:
        _discard(game, action)


@kernel
def is_forced(game: State) -> bool:
    return count_bits(legal(game)) == 1


@kernel
def take_forced(game: State) -> None:
    while is_forced(game):
        apply(game, lowest_bit(legal(game)))
