"""What the critic knows and the actor does not: the other hands, and open-hand results."""

from euchre_env.core.cards import CARDS, PASS
from euchre_env.core.club import hand_strength
from euchre_env.core.engine import is_settled, legal
from euchre_env.core.frame import ACTION_OF, SUIT_AT, frame_of
from euchre_env.core.hindsight import open_hand_results
from euchre_env.core.jit import kernel, lowest_bit
from euchre_env.core.observation import write_cards
from euchre_env.core.solver import Solver
from euchre_env.core.state import ROUND_TWO, Array, States

_HANDS = 0  # left, partner and right
_STRENGTHS = _HANDS + 3 * CARDS  # while bidding: of each seat in each suit
_STRANGERS = _STRENGTHS + 16  # the seats that the learner does not play
_BEST_REWARD = _STRANGERS + 4
_BEST_TRICKS = _BEST_REWARD + 1  # one-hot
SETTLED = _BEST_TRICKS + 6
RESULTS = SETTLED + 1  # each action's reward, then the tricks it gives up against the best


def secrets_size(actions: int) -> int:
    return RESULTS + 2 * actions


@kernel
def write_secrets(
    games: States,
    rows: Array,
    seating: Array,
    payoffs: Array,
    first_action: int,
    workspace: tuple[States, Solver, Array, Array],
    out: Array,
) -> None:
    scratch, solver, tricks, points = workspace
    actions = (out.shape[1] - RESULTS) // 2
    for index, row in enumerate(rows):
        game, secrets = games[row], out[index]
        me = game.to_act
        frame = frame_of(game, me)
        secrets[:] = 0
        secrets[SETTLED] = is_settled(game)
        for offset in range(4):
            seat = (me + offset) & 3
            secrets[_STRANGERS + offset] = seating[row, seat] >= 0
            if offset:
                write_cards(secrets, _HANDS + CARDS * (offset - 1), frame, game.hands[seat])
            for place in range(4 if first_action else 0):
                strength = hand_strength(game.hands[seat], SUIT_AT[frame, place])
                secrets[_STRENGTHS + 4 * offset + place] = strength - 1.5
        open_hand_results(games, row, scratch, solver, tricks, points)
        solved = legal(game) & ~((game.phase <= ROUND_TWO) << PASS)
        best_reward, best_tricks, codes = -9.0, 0, solved
        while codes:
            code = lowest_bit(codes)
            codes &= codes - 1
            reward = payoffs[row, points[code] + 4] * (1 - 2 * (me & 1))
            secrets[RESULTS + ACTION_OF[frame, code] - first_action] = reward
            tricks[code] = 5 - tricks[code] if me & 1 else tricks[code]
            best_reward, best_tricks = max(best_reward, reward), max(best_tricks, tricks[code])
        secrets[_BEST_REWARD] = best_reward
        secrets[_BEST_TRICKS + best_tricks] = 1
        while solved:
            code = lowest_bit(solved)
            solved &= solved - 1
            place = RESULTS + actions + ACTION_OF[frame, code] - first_action
            secrets[place] = best_tricks - tricks[code]
