"""The open-hand solver: tricks taken when everyone sees all cards and plays perfectly.

It runs null-window searches on frame slots, where a lower bit is a higher card, with touching
cards merged, likely moves first, sure trump tricks counted, and a transposition table.
"""

import numpy as np

from .cards import BEATERS, DECK, SUIT_CARDS, SUIT_OF
from .engine import next_active, playable
from .frame import AS_SLOTS, CARD_AT, SLOT_OF, as_slots
from .jit import cast_to_int, count_bits, highest_bit, kernel, lowest_bit
from .state import Array, State


def _in_slots(boards: Array) -> Array:
    return np.array([sum(AS_SLOTS[0, s, b >> 6 * s & 63] for s in range(4)) for b in boards], int)


_BEATERS = _in_slots(BEATERS[0, CARD_AT[0]])
_SUIT = _in_slots(SUIT_CARDS[0, SUIT_OF[0, CARD_AT[0]]])
_TRUMPS = int(_SUIT[0])
_TOPS = int(np.bitwise_or.reduce(_SUIT & -_SUIT))

_TABLE_BITS = 12
_NODE = np.dtype(
    [
        (name, np.int32)
        for name in ("seat", "leader", "led", "best", "best_seat", "need", "moves", "first", "card")
    ]
    + [("entry", np.int32), ("key", np.int64), ("check", np.int64)],
    align=True,
)
_ENTRY = np.dtype(
    [("key", np.int64), ("check", np.int32), ("least", np.int16), ("most", np.int16)], align=True
)
Solver = tuple[Array, Array, Array]
_UNKNOWN = -1


def new_solver() -> Solver:
    """Scratch space for one thread. Table keys name the whole position, so it is never cleared."""
    return np.zeros(4, np.int64), np.zeros(22, _NODE), np.zeros(1 << _TABLE_BITS, _ENTRY)


@kernel
def _distinct(moves: int, live: int) -> int:
    """Keep only the top card of each run that no live card interrupts."""
    gaps = DECK & ~live & ~_TOPS
    return moves & ~((((moves << 1) & ~_TOPS) + gaps) & ~_TOPS)


@kernel
def _sure_trumps(ours: int, theirs: int) -> int:
    """Trumps in one hand that are above all of the opponents': each takes a trick."""
    return count_bits(ours & _TRUMPS & ((theirs & -theirs) - 1))


@kernel
def _known_result(node: State, hands: Array, table: Array) -> int:
    """Between tricks: 1 or 0 if it is clear without search whether N-S get their need."""
    left = count_bits(hands[node.seat & 3])
    north_south, east_west = hands[0] | hands[2], hands[1] | hands[3]
    if node.need <= max(_sure_trumps(hands[0], east_west), _sure_trumps(hands[2], east_west)):
        return 1
    lost = max(_sure_trumps(hands[1], north_south), _sure_trumps(hands[3], north_south))
    if node.need > left - lost:
        return 0
    if left >= 3:
        node.key = north_south << 24 | east_west
        node.check = (hands[0] | hands[1]) << 2 | node.seat
        mixed = (node.key + node.check * 0x2545F491) * 0x5851F42D4C957F2D
        node.entry = mixed >> (64 - _TABLE_BITS) & ((1 << _TABLE_BITS) - 1)
        entry = table[node.entry]
        if entry.key == node.key and entry.check == node.check:
            if entry.least >= node.need:
                return 1
            if entry.most < node.need:
                return 0
    return _UNKNOWN


@kernel
def _remember(node: State, table: Array, reached: int) -> None:
    entry = table[node.entry]
    if entry.key != node.key or entry.check != node.check:
        entry.key, entry.check, entry.least, entry.most = node.key, node.check, 0, 5
    if reached:
        entry.least = node.need
    else:
        entry.most = node.need - 1


@kernel
def _list_moves(node: State, hands: Array) -> None:
    seat = node.seat & 3
    live = hands[0] | hands[1] | hands[2] | hands[3]
    if node.led:
        node.moves = _distinct(playable(hands[seat], node.led), live | 1 << node.best)
        winners = node.moves & _BEATERS[node.best]
        # Winners that the next opponent cannot top are the likeliest refutation.
        behind = (seat + 1) & 3
        threats = playable(hands[behind], node.led) if behind != node.leader else 0
        threats &= node.led | _TRUMPS
        if node.best_seat == seat ^ 2 and not threats & _BEATERS[node.best]:
            node.first = node.moves & ~winners
        else:
            safe = winners & ((threats & -threats) - 1)
            node.first = safe if safe else winners
    else:
        node.moves = _distinct(hands[seat], live)
        left, right = hands[(seat + 1) & 3], hands[(seat + 3) & 3]
        node.first, rest = 0, node.moves
        while rest:
            card = lowest_bit(rest)
            rest &= rest - 1
            replies = playable(left, _SUIT[card]) | playable(right, _SUIT[card])
            node.first |= (not replies & _BEATERS[card]) << card


@kernel
def _descend(node: State, child: State, card: int, sitting_out: int) -> None:
    takes_over = not node.led or _BEATERS[node.best] >> card & 1
    child.best = card if takes_over else node.best
    child.best_seat = node.seat if takes_over else node.best_seat
    child.led = node.led if node.led else _SUIT[card]
    child.seat = next_active(sitting_out, node.seat)
    child.leader, child.need = node.leader, node.need
    if child.seat == node.leader:
        child.seat = child.leader = child.best_seat
        child.need -= ~child.best_seat & 1
        child.led = 0


@kernel
def _reaches(solver: Solver, sitting_out: int) -> int:
    """Whether N-S can take the tricks that the root node needs."""
    hands, stack, table = solver
    depth = 0
    while True:
        node = stack[depth]
        node.entry = _UNKNOWN
        reached = _UNKNOWN if node.led else _known_result(node, hands, table)
        if reached == _UNKNOWN:
            _list_moves(node, hands)
        while reached != _UNKNOWN:
            if depth == 0:
                return reached
            depth -= 1
            node = stack[depth]
            hands[node.seat & 3] |= 1 << node.card
            if node.moves and reached == node.seat & 1:
                reached = _UNKNOWN  # not what this seat wants, and it has more to try
            elif node.entry != _UNKNOWN:
                _remember(node, table, reached)
        first = node.moves & node.first
        if first and not node.led:
            node.card = lowest_bit(first)
        else:
            node.card = highest_bit(first if first else node.moves)
        node.moves ^= 1 << node.card
        hands[node.seat & 3] ^= 1 << node.card
        depth += 1
        _descend(node, stack[depth], node.card, sitting_out)


@kernel
def solve(game: State, solver: Solver, guess: int) -> int:
    """The tricks that N-S end with, once card play has begun. A good guess saves searches."""
    hands, stack, _ = solver
    frame = 2 * game.trump
    for seat in range(4):
        hands[seat] = 0 if game.sitting_out >> seat & 1 else as_slots(game.hands[seat], frame)
    root = stack[0]
    root.seat, root.leader, root.best_seat, root.led = game.to_act, game.leader, game.best_seat, 0
    if game.table:
        root.led = as_slots(SUIT_CARDS[game.trump, game.led], frame)
        root.best = SLOT_OF[frame, game.best_card]
    least, most = cast_to_int(game.tricks[0]), cast_to_int(5 - game.tricks[1])
    while least < most:
        goal = min(max(guess, least + 1), most)
        root.need = goal - game.tricks[0]
        if _reaches(solver, game.sitting_out):
            least = goal
        else:
            most = goal - 1
    return least
