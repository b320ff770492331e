"""Episodes for the environments: integer actions, rewards, endings, and whose turn it is."""

from .cards import NONE, PASS
from .engine import apply, is_forced, is_stalled, is_won, legal, next_hand, start_game, take_forced
from .frame import ACTIONS, action_of, code_of
from .jit import cast_to_int, kernel, lowest_bit, random_bit
from .observation import observe, write_mask, write_state
from .state import DISCARDING, HAND_OVER, Array, State, States

HAND, GAME_FOR_WIN, GAME_FOR_POINTS = range(3)  # what an episode is, and what it pays
GOING, TERMINATED, TRUNCATED = range(3)
ILLEGAL = -2
LEARNER, HELPER, PARTNER, OPPONENT, HAND_ENDED = range(5)
CALLS, PLAYS = 1, 2  # bits: the parts that a learner does itself
_MOST_POINTS = 4


@kernel
def legal_code_of(game: State, action: int) -> int:
    if not 0 <= action < ACTIONS:
        return ILLEGAL
    code = code_of(game, action)
    return code if legal(game) >> code & 1 else ILLEGAL


@kernel
def step_game(game: State, action: int, skip_forced: bool) -> int:
    """The next seat to act, NONE if the hand has ended, or ILLEGAL with the game unchanged."""
    code = legal_code_of(game, action)
    if code == ILLEGAL:
        return ILLEGAL
    apply(game, code)
    if skip_forced:
        take_forced(game)
    return cast_to_int(game.to_act)


# numba takes ten times as long to accept a record from Python as an array, hence these two.
@kernel
def step_first(games: States, action: int, skip_forced: bool) -> int:
    return step_game(games[0], action, skip_forced)


@kernel
def observe_first(games: States, seat: int, observation: Array, mask: Array) -> None:
    observe(games[0], seat, observation)
    write_mask(games[0], seat, mask)


@kernel
def settle(game: State, mode: int) -> tuple[int, int]:
    """After a hand: the reward to N-S and the episode's status. If it goes on, deal again."""
    points = cast_to_int(game.points)
    if mode == HAND or (mode == GAME_FOR_POINTS and is_won(game)):
        return points, TERMINATED
    if is_won(game):
        return (1 if points > 0 else -1), TERMINATED
    if is_stalled(game):
        return 0, TRUNCATED
    next_hand(game)
    return (points if mode == GAME_FOR_POINTS else 0), GOING


@kernel
def forfeit(game: State, mode: int) -> int:
    """End the episode with the worst reward that the side to act could get; return N-S's."""
    side = game.to_act & 1
    loss = 1 if mode == GAME_FOR_WIN else _MOST_POINTS
    if mode == GAME_FOR_POINTS:
        loss += game.target - game.score[1 - side] - 1
    game.phase, game.to_act = HAND_OVER, NONE
    return loss if side else -loss


@kernel
def first_illegal(games: States, actions: Array, status: Array) -> int:
    for row in range(len(games)):
        if status[row] == GOING and legal_code_of(games[row], actions[row]) == ILLEGAL:
            return row
    return NONE


@kernel
def step_batch(
    games: States, actions: Array, mode: int, skip_forced: bool, out: tuple[Array, ...]
) -> None:
    """Step every game, restart those that end, and observe the seats that act next."""
    observations, masks, to_act, rewards, terminated, truncated = out
    for row in range(len(games)):
        game, reward, status = games[row], 0, GOING
        seat = step_game(game, actions[row], skip_forced) if len(actions) else game.to_act
        if seat == ILLEGAL:
            reward, status = forfeit(game, mode), TERMINATED
        elif seat == NONE:
            reward, status = settle(game, mode)
        if status != GOING:
            start_game(game)
        if skip_forced:
            take_forced(game)
        observe(game, game.to_act, observations[row])
        write_mask(game, game.to_act, masks[row])
        to_act[row] = game.to_act
        rewards[row, 0] = rewards[row, 2] = reward
        rewards[row, 1] = rewards[row, 3] = -reward
        terminated[row], truncated[row] = status == TERMINATED, status == TRUNCATED


@kernel
def random_actions(games: States, actions: Array) -> None:
    for row in range(len(games)):
        game = games[row]
        actions[row] = action_of(game, random_bit(game.luck, legal(game)))


@kernel
def write_states(games: States, out: Array) -> None:
    for row in range(len(games)):
        write_state(games[row], out[row])


@kernel
def restart_games(games: States, rows: Array) -> None:
    for row in rows:
        start_game(games[row])


@kernel
def step_learners(games: States, actions: Array, mode: int, rewards: Array, status: Array) -> None:
    for row in range(len(games)):
        if status[row] == GOING and step_game(games[row], actions[row], False) == ILLEGAL:
            rewards[row] += forfeit(games[row], mode)
            status[row] = TERMINATED


@kernel
def find_turns(
    games: States, rows: Array, seat: int, parts: int, skip_forced: bool, whose: Array
) -> None:
    """Play forced moves, other than those the learner wants to see, and say who acts next."""
    for index, row in enumerate(rows):
        game = games[row]
        while True:
            if game.phase == HAND_OVER:
                turn = HAND_ENDED
            elif game.to_act == seat:
                turn = LEARNER if parts & (CALLS if game.phase < DISCARDING else PLAYS) else HELPER
            else:
                turn = PARTNER if game.to_act == seat ^ 2 else OPPONENT
            if not is_forced(game) or (turn == LEARNER and not skip_forced):
                break
            apply(game, lowest_bit(legal(game)))
        whose[index] = turn


@kernel
def settle_hands(games: States, rows: Array, mode: int, rewards: Array, status: Array) -> None:
    for row in rows:
        reward, status[row] = settle(games[row], mode)
        rewards[row] += reward


@kernel
def observe_seat(games: States, seat: int, observations: Array, masks: Array) -> None:
    """A seat with no move is offered `pass`, as an empty mask would break a softmax."""
    for row in range(len(games)):
        observe(games[row], seat, observations[row])
        write_mask(games[row], seat, masks[row])
        masks[row, PASS] |= games[row].to_act != seat
