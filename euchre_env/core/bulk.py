"""The single-game kernels over arrays of games. `rows` picks the games; results follow its order."""

import numpy as np

from .cards import DISCARD, HIDDEN_DISCARD
from .club import club_choice
from .engine import (
    apply,
    deal,
    is_settled,
    is_stalled,
    is_won,
    legal,
    next_hand,
    points_for,
    redact,
    seed_streams,
    start_game,
    start_hand,
    take_forced,
)
from .frame import ACTIONS, action_of, code_of
from .jit import cast_to_int, draw, kernel, random_bit, uniform
from .layout import OBSERVATION_SIZE
from .observation import observe, write_mask
from .state import GAME, HAND_OVER, Array, States


@kernel
def start_games(games: States, seeds: Array) -> None:
    for row in range(len(games)):
        seed_streams(games[row], seeds[row])
        start_game(games[row])


@kernel
def apply_codes(games: States, rows: Array, codes: Array) -> None:
    for index, row in enumerate(rows):
        apply(games[row], codes[index])


@kernel
def play_forced(games: States, rows: Array) -> int:
    """Move each game to its next real choice. Keep those with one in `rows`; return their number."""
    kept = 0
    for row in rows:
        game = games[row]
        take_forced(game)
        if game.phase != HAND_OVER:
            rows[kept] = row
            kept += 1
    return kept


@kernel
def drop_settled(games: States, rows: Array) -> int:
    """Give hands whose result is certain their points; keep the rest in `rows` and count them."""
    kept = 0
    for row in rows:
        game = games[row]
        if is_settled(game):
            game.points = points_for(game, game.tricks[0])
        else:
            rows[kept] = row
            kept += 1
    return kept


@kernel
def restart_hands(games: States) -> None:
    for row in range(len(games)):
        start_hand(games[row])


@kernel
def deal_next_hands(games: States, rows: Array) -> int:
    """Deal again where the game goes on; keep those games in `rows` and count them."""
    kept = 0
    for row in rows:
        if not is_won(games[row]) and not is_stalled(games[row]):
            next_hand(games[row])
            rows[kept] = row
            kept += 1
    return kept


@kernel
def _write_views(games: States, rows: Array, out: States) -> None:
    for index, row in enumerate(rows):
        out[index] = games[row]
        redact(out[index], games[row].to_act)
        out[index].luck[0] = np.uint64(draw(games[row].luck))


def views_of(games: States, rows: Array) -> States:
    """What the seats to act have seen, each with a fresh random stream drawn from its game."""
    views = np.empty(len(rows), GAME)
    _write_views(games, rows, views)
    return views


@kernel
def write_view_keys(games: States, rows: Array, keys: Array) -> None:
    """Among deals with one upcard, dealer and score, equal keys mean equal views for the actor."""
    for index, row in enumerate(rows):
        game = games[row]
        key = cast_to_int(game.dealt[game.to_act])
        for move in range(game.moves):
            code = game.history[move]
            is_hidden = code >= DISCARD and game.taker != game.to_act
            key = (key ^ key >> 29) * 0x2545F4914F6CDD1D + (HIDDEN_DISCARD if is_hidden else code)
        keys[index] = key


@kernel
def write_observations(games: States, rows: Array, observations: Array, masks: Array) -> None:
    for index, row in enumerate(rows):
        game = games[row]
        observe(game, game.to_act, observations[index])
        write_mask(game, game.to_act, masks[index])


def observations_of(games: States, rows: Array) -> tuple[Array, Array]:
    observations = np.empty((len(rows), OBSERVATION_SIZE), np.float32)
    masks = np.empty((len(rows), ACTIONS), np.int8)
    write_observations(games, rows, observations, masks)
    return observations, masks


@kernel
def _decode(games: States, rows: Array, actions: Array, codes: Array) -> None:
    for index, row in enumerate(rows):
        codes[index] = code_of(games[row], actions[index])


def codes_of(games: States, rows: Array, actions: Array) -> Array:
    codes = np.empty(len(rows), np.int64)
    _decode(games, rows, actions, codes)
    return codes


@kernel
def _encode(games: States, rows: Array, codes: Array, actions: Array) -> None:
    for index, row in enumerate(rows):
        actions[index] = action_of(games[row], codes[index])


def actions_of(games: States, rows: Array, codes: Array) -> Array:
    actions = np.empty(len(rows), np.int64)
    _encode(games, rows, codes, actions)
    return actions


@kernel
def sample_actions(games: States, rows: Array, probabilities: Array, actions: Array) -> None:
    """Draw a column of each row of probabilities, from that game's own stream."""
    for index, row in enumerate(rows):
        ticket = uniform(games[row].luck)
        for action in range(probabilities.shape[1]):
            if probabilities[index, action] > 0:
                actions[index] = action
                ticket -= probabilities[index, action]
                if ticket < 0:
                    break


@kernel
def random_choices(views: States, codes: Array) -> None:
    for row in range(len(views)):
        codes[row] = random_bit(views[row].luck, legal(views[row]))


@kernel
def club_choices(views: States, codes: Array) -> None:
    for row in range(len(views)):
        codes[row] = club_choice(views[row])


@kernel
def play_random_hands(games: States, hands: int) -> int:
    """Deal and play random hands in the first game. The sum of points fingerprints the run."""
    game, total = games[0], 0
    for _ in range(hands):
        game.score[0] = game.score[1] = 0
        deal(game)
        while game.phase != HAND_OVER:
            apply(game, random_bit(game.luck, legal(game)))
        total += game.points
    return total
