"""Spread duplicate tables over threads. The kernels and ONNX Runtime release the GIL."""

import threading
from collections import defaultdict, deque
from collections.abc import Generator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from typing import NamedTuple

from .._util.arrays import Array
from .._util.cores import all_cores
from .._util.errors import ConfigError
from .._util.python_names import PREFIX
from ..agents import Agent, AgentLike, as_agent
from ..agents.base import traits_of
from ..core.games import Games
from ..game import Game, Hand, Rules
from ..game.game import game_at
from ..game.position import state_of
from .playout import duplicate_tables, pair_results, play_out

MOST_WORKERS = 1024


class Played(NamedTuple):
    results: Array  # one per pair of tables
    games: list[Game]  # if asked for: two per pair


def _seat(players: Sequence[AgentLike], stack: ExitStack, shared: Sequence[Agent]) -> list[Agent]:
    agents = []
    for index, player in enumerate(players):
        is_shared = shared and traits_of(shared[index]).is_pure
        agent = shared[index] if is_shared else as_agent(player)
        agents.append(agent if agent is player else stack.enter_context(agent))
    return agents


def play_duplicates(
    lineup: Sequence[AgentLike],
    rules: Rules,
    seeds: Array,
    whole_games: bool = False,
    workers: int | None = None,
    keep_games: bool = False,
) -> Generator[Played, None, None]:
    """Results in the order of `seeds`, in chunks that do not depend on the number of workers."""
    workers = all_cores() if workers is None else workers
    if not 1 <= workers <= MOST_WORKERS:
        raise ConfigError(f"workers must be from 1 to {MOST_WORKERS}, not {workers}")
    players = [player for index, player in enumerate(lineup) if player not in lineup[:index]]
    order = [players.index(player) for player in lineup]
    stopped = threading.Event()
    idle: SimpleQueue[list[Agent]] = SimpleQueue()

    def check_stopped(*_: object) -> None:
        if stopped.is_set():
            raise CancelledError

    def play(chunk: Array) -> Played:
        games, seating = duplicate_tables(rules, chunk, order)
        hands: defaultdict[int, list[Hand]] = defaultdict(list)

        def keep(games: Games, rows: Array) -> None:
            for row in rows:
                hands[row].append(Hand(games[row].copy()))

        agents = idle.get()
        try:
            after_hand = keep if keep_games else None
            play_out(games, agents, seating, check_stopped, after_hand, whole_games, not keep_games)
        finally:
            idle.put(agents)
        kept = [game_at(state_of(some[-1]), some, Game) for some in hands.values()]
        return Played(pair_results(games, whole_games), kept)

    # Agents close before the pool is waited for, which frees a thread that an outside bot holds up.
    with ThreadPoolExecutor(workers) as pool, ExitStack() as stack:
        first = _seat(players, stack, [])
        size = min(traits_of(agent).chunk for agent in first)
        size = max(1, size // 4) if whole_games else size
        workers = min(workers, -(-len(seeds) // size))
        for agent, player in zip(first, players, strict=True):
            if not traits_of(agent).is_pure and (not isinstance(player, str) or PREFIX in player):
                workers = 1  # a user's object cannot be copied, and may not be thread-safe
        idle.put(first)
        for _ in range(workers - 1):
            idle.put(_seat(players, stack, first))
        stack.callback(stopped.set)
        pending: deque[Future[Played]] = deque()
        for start in range(0, len(seeds), size):
            pending.append(pool.submit(play, seeds[start : start + size]))
            if len(pending) >= (2 * workers if workers > 1 else 1):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
