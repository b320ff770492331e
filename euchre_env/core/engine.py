"""The rules of Euchre: dealing, legal actions, and what each action does."""

import numpy as np

from .cards import (
    ALONE,
    BEATERS,
    CALL,
    CARDS,
    DECK,
    DEFEND_ALONE,
    DISCARD,
    HIDDEN_DISCARD,
    NONE,
    PASS,
    PRINTED,
    SUIT_CARDS,
    SUIT_OF,
)
from .jit import cast_to_int, count_bits, draw, kernel, lowest_bit, random_bit
from .state import (
    AGAINST_LONER,
    ALWAYS,
    DEFENDING,
    DISCARDING,
    HAND_OVER,
    LEFT_OF_LONER,
    MAKER_TAKES,
    MOST_ACTIONS,
    MOST_PASS_OUTS,
    PLAYING,
    ROUND_ONE,
    ROUND_TWO,
    SAME_DEALER,
    State,
)


@kernel
def seed_streams(game: State, seed: int) -> None:
    game.luck[0] = np.uint64(seed)
    game.shuffler[0] = np.uint64(draw(game.luck))
    game.luck[0] = np.uint64(draw(game.luck))


@kernel
def start_hand(game: State) -> None:
    """Open the bidding on the cards in `dealt` and `upcard`."""
    for seat in range(4):
        game.hands[seat] = game.dealt[seat]
        game.played[seat] = game.voids[seat] = 0
    for card in range(CARDS):
        game.trick_of[card] = 0
    for move in range(MOST_ACTIONS):
        game.history[move] = game.actors[move] = 0
    game.tricks[0] = game.tricks[1] = game.table = game.leads = 0
    game.moves = game.passes = game.points = game.sitting_out = 0
    game.trump = game.maker = game.lone_defender = game.taker = game.discard = NONE
    game.leader = game.led = game.best_card = game.best_seat = NONE
    game.phase = ROUND_ONE
    game.to_act = (game.dealer + 1) & 3


@kernel
def deal(game: State) -> None:
    deck = DECK
    for seat in range(4):
        before = deck
        for _ in range(5):
            deck ^= 1 << random_bit(game.shuffler, deck)
        game.dealt[seat] = before ^ deck
    game.upcard = random_bit(game.shuffler, deck)
    start_hand(game)


@kernel
def start_game(game: State) -> None:
    game.score[0] = game.score[1] = game.pass_outs = 0
    game.dealer = draw(game.shuffler) & 3
    deal(game)


@kernel
def next_dealer(game: State, passed_out: bool) -> int:
    stays = passed_out and game.after_pass_out == SAME_DEALER
    return cast_to_int((game.dealer + (not stays)) & 3)


@kernel
def next_hand(game: State) -> None:
    game.dealer = next_dealer(game, game.maker == NONE)
    deal(game)


@kernel
def is_won(game: State) -> bool:
    return bool(max(game.score[0], game.score[1]) >= game.target)


@kernel
def is_stalled(game: State) -> bool:
    return bool(game.pass_outs >= MOST_PASS_OUTS)


@kernel
def is_stuck(game: State, seat: int) -> bool:
    return bool(game.stick_the_dealer and game.passes == 7 and seat == game.dealer)


@kernel
def maker_is_alone(game: State) -> bool:
    return bool(game.maker != NONE and game.sitting_out >> (game.maker ^ 2) & 1)


@kernel
def playable(hand: int, led_suit_cards: int) -> int:
    """The cards that may be played: the led suit if the hand has any, else all."""
    following = hand & led_suit_cards
    return following if following else hand


@kernel
def legal_bids(game: State) -> int:
    seat = game.to_act
    turned = 1 << (game.upcard // 6)
    suits = turned if game.phase == ROUND_ONE else 15 if game.name_turned_down else 15 ^ turned
    if is_stuck(game, seat):
        return cast_to_int(suits << CALL | suits << ALONE)
    if game.natural_trump:
        for suit in range(4):
            if not game.dealt[seat] & PRINTED[suit]:
                suits &= ~(1 << suit)
    must_go_alone = game.canadian_loner and game.phase == ROUND_ONE and seat == game.dealer ^ 2
    return cast_to_int(1 << PASS | (0 if must_go_alone else suits << CALL) | suits << ALONE)


@kernel
def legal(game: State) -> int:
    """A bit for each action code that the seat to act may choose."""
    hand = cast_to_int(game.hands[game.to_act & 3])
    if game.phase == PLAYING:
        return playable(hand, SUIT_CARDS[game.trump, game.led]) if game.table else hand
    if game.phase <= ROUND_TWO:
        return legal_bids(game)
    if game.phase == DEFENDING:
        return 1 << PASS | 1 << DEFEND_ALONE
    if game.phase == DISCARDING:
        return (hand if game.discard_upcard else hand & ~(1 << game.upcard)) << DISCARD
    return 0


@kernel
def next_active(sitting_out: int, seat: int) -> int:
    seat = (seat + 1) & 3
    seat = (seat + (sitting_out >> seat & 1)) & 3
    return (seat + (sitting_out >> seat & 1)) & 3


@kernel
def first_leader(game: State) -> int:
    if game.lone_lead == LEFT_OF_LONER:
        if maker_is_alone(game):
            if game.lone_defender != NONE:
                return cast_to_int(game.lone_defender)
            return next_active(game.sitting_out, game.maker)
        if game.lone_defender != NONE:
            return next_active(game.sitting_out, game.lone_defender)
    return next_active(game.sitting_out, game.dealer)


@kernel
def start_play(game: State) -> None:
    game.phase = PLAYING
    game.to_act = game.leader = first_leader(game)


@kernel
def pick_up(game: State) -> None:
    taker = game.maker if game.pick_up == MAKER_TAKES else game.dealer
    if game.passes >= 4 or game.sitting_out >> taker & 1:
        start_play(game)
    else:
        game.hands[taker] |= 1 << game.upcard
        game.phase = DISCARDING
        game.to_act = game.taker = taker


@kernel
def first_defender(game: State) -> int:
    left = (game.dealer + 1) & 3
    return cast_to_int(left if (left ^ game.maker) & 1 else (left + 1) & 3)


@kernel
def end_hand(game: State, points: int) -> None:
    game.phase = HAND_OVER
    game.to_act = NONE
    game.points = points
    game.score[0 if points > 0 else 1] += abs(points)
    game.pass_outs = 0 if points else min(game.pass_outs + 1, MOST_PASS_OUTS)


@kernel
def bid(game: State, action: int) -> None:
    seat = game.to_act
    if action == PASS:
        game.passes += 1
        game.to_act = (seat + 1) & 3
        if game.passes == 4:
            game.phase = ROUND_TWO
        elif game.passes == 8:
            end_hand(game, 0)
        return
    alone = action >= ALONE
    game.maker = seat
    game.trump = (action - CALL) & 3
    game.sitting_out = alone << (seat ^ 2)
    if game.defend_alone == ALWAYS or (alone and game.defend_alone == AGAINST_LONER):
        game.phase = DEFENDING
        game.to_act = first_defender(game)
    else:
        pick_up(game)


@kernel
def defend(game: State, action: int) -> None:
    seat = game.to_act
    if action == DEFEND_ALONE:
        game.lone_defender = seat
        game.sitting_out |= 1 << (seat ^ 2)
    elif seat == first_defender(game):
        game.to_act = seat ^ 2
        return
    pick_up(game)


@kernel
def discard(game: State, action: int) -> None:
    if action != HIDDEN_DISCARD:
        game.discard = action - DISCARD
        game.hands[game.to_act] &= ~(1 << game.discard)
    start_play(game)


@kernel
def points_for(game: State, north_south_tricks: int) -> int:
    """What the contract pays N-S if they end with this many tricks."""
    makers_are_north_south = game.maker & 1 == 0
    tricks = north_south_tricks if makers_are_north_south else 5 - north_south_tricks
    if tricks == 5:
        points = 4 if maker_is_alone(game) else 2
    elif tricks >= 3:
        points = 1
    else:
        points = -2 if game.lone_defender == NONE else -4
    return points if makers_are_north_south else -points


@kernel
def play(game: State, card: int) -> None:
    seat = game.to_act & 3
    bit = 1 << card
    suit = SUIT_OF[game.trump, card]
    if not game.table:
        game.led = suit
        game.leads |= bit
    if not game.table or BEATERS[game.trump, game.best_card] & bit:
        game.best_card = card
        game.best_seat = seat
    game.voids[seat] |= (suit != game.led) << game.led
    game.hands[seat] &= ~bit
    game.played[seat] |= bit
    game.table |= bit
    trick = game.tricks[0] + game.tricks[1] + 1
    game.trick_of[card] = trick
    game.to_act = next_active(game.sitting_out, seat)
    if game.to_act == game.leader:
        game.tricks[game.best_seat & 1] += 1
        game.to_act = game.leader = game.best_seat
        game.table = 0
        game.led = game.best_card = game.best_seat = NONE
        if trick == 5:
            end_hand(game, points_for(game, game.tricks[0]))


@kernel
def apply(game: State, action: int) -> None:
    """Take a legal action. A finished hand stays on the table until `next_hand`."""
    game.history[game.moves] = action
    game.actors[game.moves] = game.to_act
    game.moves += 1
    if game.phase == PLAYING:
        play(game, action)
    elif game.phase <= ROUND_TWO:
        bid(game, action)
    elif game.phase == DEFENDING:
        defend(game, action)
    else:
        discard(game, action)


@kernel
def is_forced(game: State) -> bool:
    return count_bits(legal(game)) == 1


@kernel
def take_forced(game: State) -> None:
    while is_forced(game):
        apply(game, lowest_bit(legal(game)))


@kernel
def is_settled(game: State) -> bool:
    """Whether the tricks still to come can no longer change the points."""
    least, most = game.tricks[0], 5 - game.tricks[1]
    return bool(game.phase == PLAYING and points_for(game, least) == points_for(game, most))


@kernel
def redact(game: State, seat: int) -> None:
    """Erase all that this seat has not seen."""
    game.shuffler[0] = game.luck[0] = game.pass_outs = 0
    for other in range(4):
        if other != seat:
            game.hands[other] = game.dealt[other] = 0
    if game.discard != NONE and game.taker != seat:
        for move in range(game.moves):
            if game.history[move] >= DISCARD:
                game.history[move] = HIDDEN_DISCARD
        game.discard = NONE


@kernel
def unseen_cards(game: State, seat: int) -> int:
    """The cards that another seat might hold, for all this one knows."""
    seen = game.dealt[seat] | game.played[0] | game.played[1] | game.played[2] | game.played[3]
    if game.taker == NONE or game.taker == seat:
        seen |= 1 << game.upcard
    return cast_to_int(DECK & ~seen)
