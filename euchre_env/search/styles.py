"""One small network that imitates many styles of player, with a last layer for each style.

Nine in ten of its inputs are zero, and so are half of its hidden units, so compiled code runs it a
row at a time and skips those. That work is bound by reading weights from the cache, so they are kept
as bfloat16, two to a word. numba does not vectorise either inner loop well, so those are written
with LLVM's portable vectors.
"""

import functools
import math
from collections.abc import Callable
from importlib.resources import files
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from .._util.arrays import Array
from ..core.bits import as_index, count_bits, gumbel, low_bits, lowest_bit
from ..core.bulk import CALLING, CARD_PLAY
from ..core.cards import NONE
from ..core.compiler.jit import kernel
from ..core.engine import legal
from ..core.games import Games
from ..core.state import DISCARDING, States
from ..encoding.v2 import ENCODING

STYLES_FORMAT = 1
CHAMPION = 0  # the number of its style
_TEMPERATURE = 0.5  # in roll-outs. Some of the network's doubt is its own, and not the player's.
_observe = ENCODING.observe

_WORDS = 32  # summed at once, which makes 64 outputs and fills eight 256-bit registers
_BLOCK = 2 * _WORDS
_FLOATS, _INTEGERS = (ir.VectorType(kind, _WORDS) for kind in (ir.FloatType(), ir.IntType(32)))
_CACHE_LINE = 64  # bytes
_TINY = np.float32(1e-9)


class Inputs(NamedTuple):
    """The entries of a layer's input that are not zero."""

    places: Array
    values: Array


def padded(size: int) -> int:
    return -(-size // _BLOCK) * _BLOCK


def packed(layer: Array) -> Array:
    """Pack weights from `[..., input, output]` to `[..., block, input, word]`.

    A word's lower half is a weight for the block's first 32 outputs. The whole word, read as a float,
    is one for the rest: its upper half is rounded with that lower half in place.
    """
    *_, outputs = layer.shape
    floats = np.zeros((*layer.shape[:-1], padded(outputs)), np.float32)
    floats[..., :outputs] = layer
    # Zeros are kept clear of the subnormal numbers, which some processors multiply very slowly.
    bits = np.where(abs(floats) < _TINY, -_TINY, floats).view(np.uint32)
    blocks = bits.reshape(*layer.shape[:-1], -1, 2, _WORDS).swapaxes(-3, -4)
    lower = (blocks[..., 0, :] + 0x8000) >> 16
    upper = (blocks[..., 1, :] + 0x8000 - lower) >> 16
    return _aligned(upper << 16 | lower)


def _aligned(words: Array) -> Array:
    """Copy to the start of a cache line, so that no vector straddles two."""
    room = np.empty(words.size + _CACHE_LINE, words.dtype)
    start = -room.ctypes.data % _CACHE_LINE // words.itemsize
    room[start : start + words.size] = words.ravel()
    return room[start : start + words.size].reshape(words.shape)


def _data(context: Any, builder: Any, signature: Any, arguments: Any, number: int) -> Any:
    return context.make_array(signature.args[number])(context, builder, arguments[number]).data


def _vector_at(builder: Any, pointer: Any, index: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer())


def _define_positive_bits(_: Any, floats: Any, start: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = _data(context, builder, signature, arguments, 0)
        vector = builder.load(_vector_at(builder, data, arguments[1], _FLOATS), align=4)
        flags = builder.fcmp_ordered(">", vector, _FLOATS(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(_WORDS)), ir.IntType(64))

    return numba.int64(floats, numba.int64), emit


def _define_sum_block(_: Any, out: Any, block: Any, places: Any, values: Any, count: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, words, rows, factors = (
            _data(context, builder, signature, arguments, n) for n in range(4)
        )
        index, fused = arguments[4].type, ["contract"]
        sums = [cgutils.alloca_once_value(builder, _FLOATS(None)) for _ in range(2)]
        with cgutils.for_range(builder, arguments[4]) as loop:
            start = builder.mul(builder.load(builder.gep(rows, [loop.index])), index(_WORDS))
            both = builder.load(_vector_at(builder, words, start, _INTEGERS), align=4)
            factor = builder.load(builder.gep(factors, [loop.index]))
            first = builder.insert_element(_FLOATS(None), factor, index(0))
            everywhere = builder.shuffle_vector(first, first, _INTEGERS(None))
            lower = builder.shl(both, _INTEGERS([16] * _WORDS))
            for total, half in zip(sums, (lower, both), strict=True):
                product = builder.fmul(everywhere, builder.bitcast(half, _FLOATS), flags=fused)
                builder.store(builder.fadd(builder.load(total), product, flags=fused), total)
        for number, total in enumerate(sums):
            place = _vector_at(builder, to, index(number * _WORDS), _FLOATS)
            builder.store(builder.load(total), place, align=4)

    return numba.void(out, block, places, values, numba.int64), emit


# A bit for each of `floats[start:start + 32]` that is above zero.
_positive_bits: Callable[[Array, int], int] = intrinsic(_define_positive_bits)
# `out[:64] = values[:count] @ block[places[:count]]`, with the block's words unpacked.
_sum_block: Callable[[Array, Array, Array, Array, int], None] = intrinsic(_define_sum_block)


@kernel
def gather(floats: Array, width: int, inputs: Inputs) -> int:
    """List the floats above zero, which is the ReLU, and then a 1 for the biases.

    Returns how many it listed. `floats` is read up to `padded(width)`.
    """
    count = 0
    for start in range(0, width, _BLOCK):
        bits = _positive_bits(floats, start) | _positive_bits(floats, start + _WORDS) << _WORDS
        if width - start < _BLOCK:
            bits &= low_bits(width - start)
        while bits:
            place = as_index(start + lowest_bit(bits))
            inputs.places[as_index(count)], inputs.values[as_index(count)] = place, floats[place]
            count, bits = count + 1, bits & (bits - 1)
    inputs.places[count], inputs.values[count] = width, 1
    return count + 1


@kernel
def multiply(layer: Array, inputs: Inputs, count: int, out: Array) -> None:
    for block in range(len(layer)):
        _sum_block(out[block * _BLOCK :], layer[block], inputs.places, inputs.values, count)


class _Network(NamedTuple):
    """Each layer is `packed`, with its biases as the weights of a last input."""

    trunk: tuple[Array, ...]
    heads_by_style: Array  # each gives every action's logit
    heads_by_action: Array  # each gives every style's


class _Scratch(NamedTuple):
    observation: Array
    mask: Array
    inputs: Inputs
    outputs: Array
    taken: Array  # each style's logit for the action that was taken


class Styles(NamedTuple):
    names: list[str]
    networks: tuple[_Network, _Network]  # by part


def stored_styles() -> dict[str, Array]:
    with (files("euchre_models") / "styles.npz").open("rb") as file:
        return dict(np.load(file, allow_pickle=False))


@functools.cache
def shipped_styles() -> Styles:
    stored = stored_styles()

    def network(part: str) -> _Network:
        trunk = tuple(packed(stored[f"{part}_layer_{number}"]) for number in range(3))
        heads = stored[f"{part}_heads"]  # [action, style, input]
        return _Network(trunk, packed(heads.transpose(1, 2, 0)), packed(heads.swapaxes(1, 2)))

    return Styles(stored["styles"].tolist(), (network("calling"), network("play")))


def _new_scratch() -> _Scratch:
    observation, values, outputs, taken = np.zeros((4, 1, padded(ENCODING.size)), np.float32)
    mask, places = np.empty((1, ENCODING.actions), np.int8), np.empty(values.size, np.int64)
    return _Scratch(observation, mask, Inputs(places, values[0]), outputs[0], taken[0])


@kernel
def _run_trunk(games: States, row: Array, network: _Network, scratch: _Scratch) -> int:
    """Leave the mask and the heads' inputs in `scratch`, and return the number of inputs."""
    _observe(games, row, NONE, scratch.observation, scratch.mask)
    floats = scratch.observation[0]
    for layer in network.trunk:
        count = gather(floats, layer.shape[1] - 1, scratch.inputs)
        multiply(layer, scratch.inputs, count, scratch.outputs)
        floats = scratch.outputs
    return gather(floats, network.heads_by_style.shape[2] - 1, scratch.inputs)


@kernel
def _answer(
    games: States,
    rows: Array,
    keys: Array,
    networks: tuple[_Network, _Network],
    scratch: _Scratch,
    styles: Array,
    actions: Array,
    chances: Array,
) -> None:
    """Sample `actions` in `styles[row, part]` or, given no styles, write their `chances`.

    `rows` is in the order of the views' `keys`, so that the trunk runs once for each view. The two
    jobs share a kernel because the encoding is slow to compile into it.
    """
    count, last_key = 0, 0
    for index, row in enumerate(rows):
        game = games[row]
        part = CALLING if game.phase < DISCARDING else CARD_PLAY
        if count_bits(legal(game)) == 1:  # only `chances` is asked then, and holds ones already
            continue
        if not count or keys[row] != last_key:
            count = _run_trunk(games, rows[index : index + 1], networks[part], scratch)
            last_key = keys[row]
        if len(styles):
            style = styles[row, part]
            actions[row] = _sample(networks[part], style, count, scratch, game.random_state)
        else:
            _write_chances(networks[part], actions[row], count, scratch, chances[row])


@kernel
def _sample(network: _Network, style: int, count: int, scratch: _Scratch, random: Array) -> int:
    """Sample an action by the Gumbel trick. The champion's style takes its likeliest one."""
    multiply(network.heads_by_style[style], scratch.inputs, count, scratch.outputs)
    choice, best = NONE, -math.inf
    for action in range(scratch.mask.shape[1]):
        if scratch.mask[0, action]:
            score = float(scratch.outputs[action])
            if style != CHAMPION:
                score += _TEMPERATURE * gumbel(random)
            if score > best:
                choice, best = action, score
    return choice


@kernel
def _write_chances(
    network: _Network, taken: int, count: int, scratch: _Scratch, out: Array
) -> None:
    """One over the sum of each legal action's odds against the one taken, for each style."""
    multiply(network.heads_by_action[taken], scratch.inputs, count, scratch.taken)
    for action in range(scratch.mask.shape[1]):
        if scratch.mask[0, action] and action != taken:
            multiply(network.heads_by_action[action], scratch.inputs, count, scratch.outputs)
            for style in range(len(out)):
                lead = scratch.outputs[style] - scratch.taken[style]
                out[style] += math.exp(min(lead, np.float32(30)))
    for style in range(len(out)):
        out[style] = 1 / out[style]


def _ask(games: Games, styles: Array, actions: Array, chances: Array) -> None:
    keys, networks = games.view_keys(games.rows), shipped_styles().networks
    _answer(games.records, keys.argsort(), keys, networks, _new_scratch(), styles, actions, chances)


def chances_by_style(games: Games, codes: Array) -> Array:
    """`[game, style]`: the chance that the seat to act makes that move."""
    chances = np.ones((len(games), len(shipped_styles().names)), np.float32)
    _ask(games, np.empty((0, 2), np.int64), ENCODING.actions_of(games, games.rows, codes), chances)
    return chances


def sample_by_style(views: Games, styles: Array) -> Array:
    """Sample a code for each seat to act, as it would play in `styles[view, part]`."""
    actions = np.empty(len(views), np.int64)
    _ask(views, styles, actions, np.empty((0, 0), np.float32))
    return ENCODING.codes_of(views, views.rows, actions)
