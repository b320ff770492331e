"""Kernels that call each other, and the bit tricks that depend on the processor."""

import numpy as np
from numba import njit

from euchre_env.core import bits
from euchre_env.toolkit import kernel


@kernel
def scaled(number, factor):
    return number * factor


@kernel
def plus(number, more=1):
    return number + more


@kernel
def factorial(number):
    return 1 if number < 2 else number * factorial(number - 1)


@kernel
def all_together(number):
    return scaled(number, 2) + scaled(factor=0.5, number=number) + plus(number) + factorial(number)


def test_kernels_call_each_other_as_numbas_own_functions_do():
    assert all_together(4) == 8 + 2 + 5 + 24
    assert not scaled.signatures  # it was only inlined
    assert njit(lambda number: scaled(number, 3))(2) == scaled(2, 3) == 6


def test_every_processor_gets_the_same_bits():
    extract = njit(lambda value, mask: bits.extract_bits(value, mask))
    for value, mask in np.random.default_rng(0).integers(1, 2**47, (50, 2)).tolist():
        under = bits.members(mask)
        packed = sum((value >> place & 1) << order for order, place in enumerate(under))
        assert extract(value, mask) == bits._extract_by_loop(value, mask) == packed
        n = value % len(under)
        assert bits.nth_bit(mask, n) == bits._nth_bit_by_halving(mask, n) == under[n]
