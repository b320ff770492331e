"""The record that holds one game. Seats are 0 to 3 for N E S W, and `seat & 1` is the side."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

State: TypeAlias = Any  # one element of a GAME array; kernels read its fields as attributes
States: TypeAlias = NDArray[Any]
Array: TypeAlias = NDArray[Any]

ROUND_ONE, ROUND_TWO, DEFENDING, DISCARDING, PLAYING, HAND_OVER = range(6)
NEVER, AGAINST_LONER, ALWAYS = range(3)
MOST_ACTIONS = 31  # eight bids, two defenders' answers, a discard and twenty cards
MOST_PASS_OUTS = 50  # in a row, before environments and matches give the game up

# The fields of `Rules`. A setting with named choices holds the index of its choice.
SETTINGS = (
    "target",
    "stick_the_dealer",
    "after_pass_out",
    "name_turned_down",
    "pick_up",
    "discard_upcard",
    "defend_alone",
    "lone_lead",
    "canadian_loner",
    "natural_trump",
)
NEXT_DEALER, SAME_DEALER = range(2)
DEALER_TAKES, MAKER_TAKES = range(2)
LEFT_OF_DEALER, LEFT_OF_LONER = range(2)

GAME = np.dtype(
    [
        # Two random streams, so that the deals do not depend on what the agents draw.
        ("shuffler", np.uint64, (1,)),
        ("luck", np.uint64, (1,)),
        ("hands", np.int32, (4,)),
        ("dealt", np.int32, (4,)),
        ("played", np.int32, (4,)),
        ("table", np.int32),  # the cards of the trick in progress
        ("leads", np.int32),  # the cards that opened a trick
        ("history", np.int8, (MOST_ACTIONS,)),
        ("actors", np.int8, (MOST_ACTIONS,)),
        ("moves", np.int8),  # the length of the history
        ("trick_of", np.int8, (24,)),  # per card: 1 to 5, or 0 if unplayed
        ("voids", np.int8, (4,)),  # per seat: a bit for each suit it failed to follow
        ("tricks", np.int8, (2,)),
        ("score", np.int8, (2,)),
        ("points", np.int8),  # this hand's result for N-S, negative if E-W scored
        ("pass_outs", np.int8),  # in a row
        ("phase", np.int8),
        ("dealer", np.int8),
        ("to_act", np.int8),
        ("upcard", np.int8),
        ("passes", np.int8),
        ("trump", np.int8),
        ("maker", np.int8),
        ("lone_defender", np.int8),
        ("sitting_out", np.int8),  # a bit per seat
        ("taker", np.int8),
        ("discard", np.int8),
        ("leader", np.int8),
        ("led", np.int8),  # the suit to follow
        ("best_card", np.int8),
        ("best_seat", np.int8),
        *((name, np.int8) for name in SETTINGS),
    ],
    align=True,
)
