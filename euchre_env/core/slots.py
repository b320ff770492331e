"""Cards moved to slots in an order of one's own choosing, a whole bitboard at a time."""

from collections.abc import Sequence

import numpy as np

from .._util.arrays import Array
from .cards import NONE
from .jit import kernel


def slot_table(orders: Sequence[Sequence[int]] | Array) -> Array:
    """For `as_slots`. Each order lists the card or code in each slot, or NONE for an empty one."""
    table, holds = np.zeros((len(orders), np.max(orders) // 8 + 1, 256), np.int64), np.arange(256)
    for number, order in enumerate(orders):
        for slot, card in enumerate(map(int, order)):
            if card != NONE:
                table[number, card // 8] |= (holds >> card % 8 & 1) << slot
    return table


@kernel
def as_slots(table: Array, order: int, cards: int) -> int:
    slots = 0
    for byte in range(table.shape[1]):
        slots |= table[order & 15, byte, cards >> (8 * byte) & 255]
    return slots
