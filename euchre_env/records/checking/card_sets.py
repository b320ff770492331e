"""Sets of cards, as bitboards."""

import functools
import operator
from collections.abc import Iterable

from ...core.cards import NONE


def only_card(cards: int) -> int:
    return cards.bit_length() - 1 if cards.bit_count() == 1 else NONE


def union(sets: Iterable[int]) -> int:
    return functools.reduce(operator.or_, sets, 0)
