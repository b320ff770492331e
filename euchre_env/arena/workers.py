"""Spread tables over threads. The kernels and ONNX Runtime release the GIL."""

import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from queue import SimpleQueue
from typing import NamedTuple, TypeVar

from .._util.arrays import Array
from .._util.errors import ConfigError
from .._util.threads import Threads, all_cores
from ..core.games import Games
from ..game import Game, Hand, Rules
from ..game.game import game_at
from ..game.position import state_of
from ..game.rules import RuleMix, seeded_games
from ..loading import Roster
from ..play.agent import FAST, AgentLike, BatchAgent
from ..play.tables import duplicate_tables, pair_points, pair_wins

MOST_WORKERS = 1024
Chunk = TypeVar("Chunk")
Result = TypeVar("Result")
Check = Callable[..., None]  # raises once the work is no longer wanted


class Played(NamedTuple):
    results: Array  # one per pair of tables
    games: list[Game]  # if asked for: two per pair


def _lineups(lineup: Sequence[AgentLike], workers: int, stack: ExitStack) -> list[list[BatchAgent]]:
    """One for each worker, or just one if threads can neither share nor copy one of the agents."""
    first = list(map(stack.enter_context(Roster()).load, lineup))
    others = [list(map(stack.enter_context(Roster()).load, first)) for _ in range(workers - 1)]
    shared = set(first).intersection(*others)
    return [first, *others] if all(agent.traits.thread_safe for agent in shared) else [first]


def in_threads(
    work: Callable[[list[BatchAgent], Chunk, Check], Result],
    lineup: Sequence[AgentLike],
    chunks_for: Callable[[list[BatchAgent]], Iterable[Chunk]],
    workers: int | None = None,
) -> Generator[Result, None, None]:
    """Yield `work(agents, chunk, check_stopped)` for each chunk, in order."""
    workers = all_cores() if workers is None else workers
    if not 1 <= workers <= MOST_WORKERS:
        raise ConfigError(f"workers must be from 1 to {MOST_WORKERS}, not {workers}")
    stopped = threading.Event()
    idle: SimpleQueue[list[BatchAgent]] = SimpleQueue()

    def check_stopped(*_: Array) -> None:
        if stopped.is_set():
            raise CancelledError

    def with_idle_agents(chunk: Chunk) -> Result:
        agents = idle.get()
        try:
            return work(agents, chunk, check_stopped)
        finally:
            idle.put(agents)

    with ExitStack() as stack:
        lineups = _lineups(lineup, workers, stack)
        for agents in lineups:
            idle.put(agents)
        stack.callback(stopped.set)
        # Agents close before the threads are waited for, which frees one that an outside bot holds.
        threads = Threads(len(lineups))
        yield from threads.stream(with_idle_agents, chunks_for(lineups[0]), on_end=stack.close)


def chunks_of(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def tables_at_once(agents: Sequence[BatchAgent], whole_games: bool) -> int:
    size = min(agent.traits.deals_at_once for agent in agents)
    if size >= FAST.deals_at_once and any(agent.traits.is_pool for agent in agents):
        size *= 4  # a pool divides the tables among its members
    return max(1, size // 4) if whole_games else size


def play_duplicates(
    lineup: Sequence[AgentLike],
    rules: Rules | RuleMix,
    seeds: Array,
    whole_games: bool = False,
    workers: int | None = None,
    keep_games: bool = False,
) -> Generator[Played, None, None]:
    """Yield results in the order of `seeds`, in chunks that do not depend on the workers."""

    def play(agents: list[BatchAgent], chunk: slice, check_stopped: Check) -> Played:
        tables = duplicate_tables(seeded_games(rules, seeds[chunk]), agents)
        games = tables.games
        hands: list[list[Hand]] = [[] for _ in games.rows] if keep_games else []

        def after_hands(rows: Array) -> Array:
            if keep_games:
                for row in rows:
                    hands[row].append(Hand(games[row].copy()))
            return games.deal_next_hands(rows) if whole_games else rows[:0]

        with tables:
            is_decided = None if whole_games or keep_games else Games.score_settled
            tables.play(before_moves=check_stopped, after_hands=after_hands, is_decided=is_decided)
        kept = [game_at(state_of(finished[-1]), finished, Game) for finished in hands]
        return Played(pair_wins(games) if whole_games else pair_points(games), kept)

    def chunks_for(agents: list[BatchAgent]) -> list[slice]:
        return chunks_of(len(seeds), tables_at_once(agents, whole_games))

    return in_threads(play, lineup, chunks_for, workers)
