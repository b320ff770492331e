"""The `rules` agent: a club player's rules of thumb. It reads only what the seat to act has seen."""

import numpy as np

from .cards import (
    ACE,
    ALONE,
    BEATERS,
    CALL,
    DEFEND_ALONE,
    DISCARD,
    HIGHER,
    KING,
    NONE,
    PASS,
    SAME_COLOUR,
    SUIT_CARDS,
    SUIT_OF,
    WORTH,
)
from .engine import legal, maker_is_alone, next_active, unseen_cards
from .jit import cast_to_int, count_bits, kernel, lowest_bit
from .state import DEFENDING, DISCARDING, MAKER_TAKES, PLAYING, ROUND_ONE, State

# Roughly the tricks that a trump is good for, by its WORTH: nine, ten, queen, ..., right bower.
_TRUMP_TRICKS = np.array([0, 0, 0, 0, 0, 0, 0.5, 0.52, 0.56, 0.62, 0.7, 0.84, 1.05])
# The strength needed to call, by round and by seat from the dealer's left.
_CALL_AT = np.array([[2.3, 2.15, 2.65, 2.05], [1.95, 2.0, 2.05, 1.95]])
_ALONE_AT = 3.2
_DEFEND_ALONE_AT = 3.7


@kernel
def hand_strength(hand: int, trump: int) -> float:
    """About how many tricks five cards take with this trump."""
    trumps = count_bits(hand & SUIT_CARDS[trump, trump])
    strength = 0.0
    for suit in range(4):
        cards = hand & SUIT_CARDS[trump, suit]
        if suit == trump:
            while cards:
                strength += _TRUMP_TRICKS[WORTH[trump, lowest_bit(cards)]]
                cards &= cards - 1
        elif not cards:
            strength += 0.15 if trumps >= 2 else 0.0
        else:
            ace, king = cards >> (6 * suit + ACE) & 1, cards >> (6 * suit + KING) & 1
            strength += ace * (0.45 if suit == trump ^ SAME_COLOUR else 0.52)
            strength += king * (0.2 if ace else 0.1)
    return strength


@kernel
def _cheapest(cards: int, trump: int) -> int:
    choice = lowest_bit(cards)
    while cards:
        if WORTH[trump, lowest_bit(cards)] < WORTH[trump, choice]:
            choice = lowest_bit(cards)
        cards &= cards - 1
    return choice


@kernel
def _dearest(cards: int, trump: int) -> int:
    choice = lowest_bit(cards)
    while cards:
        if WORTH[trump, lowest_bit(cards)] > WORTH[trump, choice]:
            choice = lowest_bit(cards)
        cards &= cards - 1
    return choice


@kernel
def _throw_away(cards: int, hand: int, trump: int, unseen: int) -> int:
    """The least useful card: make a void while there are trumps, keep bosses and their guards."""
    choice, lowest = NONE, 1000
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        suit = SUIT_OF[trump, card]
        others = hand & SUIT_CARDS[trump, suit] & ~(1 << card)
        value = WORTH[trump, card]
        if suit == trump:
            value += 30
        elif not HIGHER[trump, card] & unseen:
            value += 15
        elif not others:
            value -= 4 if hand & SUIT_CARDS[trump, trump] else 0
        elif (
            count_bits(others) == 1 and count_bits(HIGHER[trump, lowest_bit(others)] & unseen) == 1
        ):
            value += 1
        if value < lowest:
            choice, lowest = card, value
    return choice


@kernel
def choose_discard(game: State) -> int:
    seat = game.to_act
    cards = legal(game) >> DISCARD
    return DISCARD + _throw_away(cards, game.hands[seat], game.trump, unseen_cards(game, seat))


@kernel
def bidding_strength(game: State, suit: int) -> float:
    """The strength of the seat to act in a suit, allowing for where the upcard would go."""
    seat = game.to_act
    hand = cast_to_int(game.hands[seat])
    if game.phase != ROUND_ONE:
        return hand_strength(hand, suit)
    if game.pick_up == MAKER_TAKES or seat == game.dealer:
        six = hand | 1 << game.upcard
        return hand_strength(
            six ^ 1 << _throw_away(hand, six, suit, unseen_cards(game, seat)), suit
        )
    upcard = _TRUMP_TRICKS[WORTH[suit, game.upcard]] - 0.5
    return float(hand_strength(hand, suit) + upcard * (0.7 if seat == game.dealer ^ 2 else -0.6))


@kernel
def _choose_bid(game: State, options: int) -> int:
    seat, turned = game.to_act, game.upcard // 6
    position = (seat - game.dealer - 1) & 3
    best_suit, best = NONE, -9.0
    for suit in range(4):
        if options >> (ALONE + suit) & 1:
            strength = bidding_strength(game, suit)
            if game.phase != ROUND_ONE:
                # The dealer's side turned down this colour, so its bowers are likelier ours.
                strength += 0.12 if (suit == turned ^ SAME_COLOUR) != (position & 1) else -0.05
            if strength > best:
                best_suit, best = suit, strength
    if best_suit == NONE:
        return PASS
    our_need = game.target - game.score[seat & 1]
    their_need = game.target - game.score[~seat & 1]
    may_call = options >> (CALL + best_suit) & 1
    alone_at = _ALONE_AT - (0.25 if their_need <= 2 else 0.0)
    if best >= alone_at and (our_need > 2 or not may_call):
        return ALONE + best_suit
    call_at = _CALL_AT[game.phase, position]
    if game.phase == ROUND_ONE and game.pick_up == MAKER_TAKES:
        call_at = 2.15
    if their_need == 1:
        call_at -= 0.2  # a euchre costs no more than their point would
    elif their_need == 2:
        call_at += 0.1
    if may_call and (best >= call_at or not options >> PASS & 1):
        return CALL + best_suit
    return PASS


@kernel
def _bosses(cards: int, trump: int, unseen: int) -> int:
    bosses = 0
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        bosses |= (not HIGHER[trump, card] & unseen) << card
    return bosses


@kernel
def _side_lead(game: State, cards: int, unseen: int) -> int:
    """Cash a boss that is unlikely to be ruffed, or else lead towards a ruff by our side."""
    seat, trump = game.to_act, game.trump
    choice, highest = NONE, -1000
    rest = cards
    while rest:
        card = lowest_bit(rest)
        rest &= rest - 1
        suit = SUIT_OF[trump, card]
        if not HIGHER[trump, card] & unseen:
            value = 20 + count_bits(unseen & SUIT_CARDS[trump, suit])
        elif game.sitting_out:
            value = WORTH[trump, card]
        else:
            alone_in_suit = count_bits(cards & SUIT_CARDS[trump, suit]) == 1
            can_ruff = game.hands[seat] & SUIT_CARDS[trump, trump] != 0
            value = 4 * (alone_in_suit and can_ruff) - WORTH[trump, card]
        for offset in range(1, 4):
            voids = game.voids[(seat + offset) & 3]
            if voids >> suit & 1 and not voids >> trump & 1 and unseen & SUIT_CARDS[trump, trump]:
                value += 8 if offset == 2 else -8
        if value > highest:
            choice, highest = card, value
    return choice


@kernel
def _choose_lead(game: State, hand: int, unseen: int) -> int:
    seat, trump = game.to_act, game.trump
    trumps = hand & SUIT_CARDS[trump, trump]
    side = hand ^ trumps
    boss_trumps = _bosses(trumps, trump, unseen)
    if not side:
        return _dearest(trumps, trump) if boss_trumps else _cheapest(trumps, trump)
    dry = (game.voids[(seat + 1) & 3] & game.voids[(seat + 3) & 3]) >> trump & 1
    trumps_out = not dry and unseen & SUIT_CARDS[trump, trump] != 0
    first_round = not game.leads & SUIT_CARDS[trump, trump]
    safe = game.tricks[seat & 1] + count_bits(boss_trumps) >= 3
    if trumps and seat == game.maker:
        if boss_trumps and safe and (trumps_out or maker_is_alone(game) or count_bits(side) == 1):
            return _dearest(trumps, trump)
        if trumps_out and count_bits(trumps) >= 2:
            if boss_trumps and (first_round or count_bits(boss_trumps) >= 2 or game.sitting_out):
                return _dearest(trumps, trump)
            if first_round and (count_bits(trumps) >= 3 or _bosses(side, trump, unseen)):
                return _cheapest(trumps, trump)
    elif trumps and seat == game.maker ^ 2:
        if trumps_out and first_round and (game.tricks[0] + game.tricks[1] <= 1 or boss_trumps):
            return _dearest(trumps, trump)
    elif boss_trumps and safe:
        return _dearest(trumps, trump)
    return _side_lead(game, side, unseen)


@kernel
def _choose_follow(game: State, cards: int, unseen: int) -> int:
    seat, trump = game.to_act, game.trump
    winners = cards & BEATERS[trump, game.best_card]
    behind = next_active(game.sitting_out, seat)
    last = behind == game.leader
    following = cards & SUIT_CARDS[trump, game.led] != 0
    if winners and game.best_seat == seat ^ 2:
        threats = HIGHER[trump, game.best_card] & unseen
        ruffed = SUIT_OF[trump, game.best_card] != game.led
        if last or not threats or ruffed or game.voids[behind] >> game.led & 1:
            losers = cards & ~winners
            return _throw_away(losers if losers else cards, game.hands[seat], trump, unseen)
        if following and not _bosses(winners, trump, unseen) and count_bits(threats) <= 2:
            return _cheapest(cards, trump)
    if not winners:
        return _throw_away(cards, game.hands[seat], trump, unseen)
    if following and not last:
        bosses = _bosses(winners, trump, unseen)
        if bosses:
            return _cheapest(bosses, trump)
        if game.led != trump:
            return _dearest(winners, trump)
    return _cheapest(winners, trump)


@kernel
def club_choice(game: State) -> int:
    options, seat = legal(game), game.to_act
    if count_bits(options) == 1:
        return lowest_bit(options)
    if game.phase == PLAYING:
        unseen = unseen_cards(game, seat)
        if game.table:
            return _choose_follow(game, options, unseen)
        return _choose_lead(game, options, unseen)
    if game.phase == DISCARDING:
        return choose_discard(game)
    if game.phase == DEFENDING:
        worth_it = game.target - game.score[seat & 1] > 2
        strong = hand_strength(game.hands[seat], game.trump) >= _DEFEND_ALONE_AT
        return DEFEND_ALONE if worth_it and strong else PASS
    return _choose_bid(game, options)
