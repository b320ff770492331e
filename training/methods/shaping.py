"""Reward shaping that breaks ties as a person would: keep the high card, and take partner along."""

import numpy as np

from euchre_env._util.arrays import Array
from euchre_env.toolkit import (
    MAKER_TAKES,
    SIGNS,
    Games,
    State,
    States,
    Workspace,
    cards,
    count_bits,
    is_settled,
    kernel,
    legal,
    lowest_bit,
    need_of,
    open_hand_results,
    state,
    unseen_cards,
    upcard_suit,
)

from ..networks.pieces import Part
from .two_networks import TwoNetworksConfig

# In units of the config's `thrift`, which is the charge for the dearest card.
_WASTED_CARD = 3
_LONER = 2
_POINTLESS_LONER = 40  # when two points would win the game, or a march is impossible
_LOST_TRICK, _LOST_SPARE_TRICK = 6, 25  # before and after the points are certain
_DEAREST = 12  # the right bower


@kernel
def is_wasted(game: State, card: int) -> bool:
    """Whether a lower card of its suit would do as much for this trick. A lead is never wasted."""
    if not game.table and game.phase != state.DISCARDING:
        return False
    trump, seat = game.trump, game.to_act
    suit = cards.SUIT_CARDS[trump, cards.SUIT_OF[trump, card]]
    lower = suit & ~cards.HIGHER[trump, card] & ~(1 << card)
    held = lower & legal(game)
    if not game.table or not cards.BEATERS[trump, game.best_card] >> card & 1:
        return bool(held)
    is_last = count_bits(game.table) + count_bits(game.sitting_out) == 3
    threats = 0 if is_last else lower & unseen_cards(game, seat)
    held &= cards.BEATERS[trump, game.best_card]
    while held:
        if not cards.HIGHER[trump, lowest_bit(held)] & threats:
            return True
        held &= held - 1
    return False


@kernel
def upcard_stops_march(game: State) -> bool:
    """Whether ordering up would hand an opponent a trump that the seat to act cannot top."""
    to_opponent = game.pick_up != MAKER_TAKES and (game.to_act ^ game.dealer) & 1
    tops = cards.HIGHER[upcard_suit(game), game.upcard] & game.hands[game.to_act]
    return bool(game.phase == state.ROUND_ONE and to_opponent and not tops)


def charges_for(part: Part, faced: Games, action_maps: Array, config: TwoNetworksConfig) -> Array:
    """The charge for each `[decision, action of this part]`, in points."""
    charges = np.empty((len(faced), part.actions), np.float32)
    score_matters, settled_factor = config.reward == "win-chance", float(config.settled_thrift)
    write_charges(
        faced.records, action_maps, part.first_action, score_matters, settled_factor, charges
    )
    return config.thrift * charges


@kernel
def write_charges(
    games: States,
    action_maps: Array,
    first_action: int,
    score_matters: bool,
    settled_factor: float,
    out: Array,
) -> None:
    for row in range(len(games)):
        game = games[row]
        codes, charges = legal(game), out[row]
        needs_little = score_matters and need_of(game, game.to_act) <= 2
        pays_no_more = needs_little or game.lone_march_points == 2
        # Under partner's best a loner is also a way to get that card, and so to make three tricks.
        is_pointless = not game.partners_best and (pays_no_more or upcard_stops_march(game))
        charges[:] = 0
        while codes:
            code = lowest_bit(codes)
            codes &= codes - 1
            place = action_maps[row, code] - first_action
            if game.phase in (state.DISCARDING, state.PLAYING):
                charge = cards.WORTH[game.trump, code] / _DEAREST
                if is_wasted(game, code):
                    charge += _WASTED_CARD
                charges[place] = charge * (settled_factor if is_settled(game) else 1)
            elif code == cards.DEFEND_ALONE:
                charges[place] = _POINTLESS_LONER if needs_little else _LONER
            elif (
                cards.ALONE <= code < cards.DEFEND_ALONE
                and legal(game) >> (code - cards.ALONE + cards.CALL) & 1
            ):
                charges[place] = _POINTLESS_LONER if is_pointless else _LONER


@kernel
def add_trick_charges(
    games: States, action_maps: Array, workspace: Workspace, thrift: float, extra: float, out: Array
) -> None:
    """Take a trick even where the points do not depend on it. The solver counts the tricks.

    The charges are in points, and `extra` is added to the price of each trick.
    """
    for row in range(len(games)):
        game, tricks = games[row], workspace[2]
        open_hand_results(games, row, workspace)
        codes = legal(game)
        price = extra + thrift * (_LOST_SPARE_TRICK if is_settled(game) else _LOST_TRICK)
        while codes:
            code = lowest_bit(codes)
            codes &= codes - 1
            out[row, action_maps[row, code]] -= price * SIGNS[game.to_act] * tricks[code]
