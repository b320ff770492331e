"""Stored hands against par. Each is measured once for a seat, in a small step, and is kept."""

import contextlib
import functools
import threading
import zlib
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from .._util.errors import AgentError
from ..agents import BatchAgent
from ..agents.model import SHIPPED
from ..arena.par.measure import PAR
from ..arena.par.played import gains_in, would_repeat
from ..core.one_game import OneGame
from ..game.notation import SEATS
from ..game.position import state_of
from .levels import LEVELS, load_level
from .store import Store
from .table_game import TableGame

# Why a hand is left out. Par has to ask the other three what they would do with other cards.
LEFT_OUT = {
    "friends": "with friends",
    "master": "with the Master",
    "own": "with a computer player of your own",
    "changed": "in which a friend or an older computer player had held a seat",
}
_AHEAD = 48  # hands: work that nobody waits for any more soon stops


class SeatsHand(NamedTuple):
    game: str
    number: int
    seat: str


class _LeftOutError(Exception):
    """Holds a key of LEFT_OUT."""


def counted_hands(store: Store, seat: str) -> list[SeatsHand]:
    """Those in this seat's statistics, oldest first."""
    query = """SELECT game, number FROM hands JOIN games ON id = game WHERE hands.counted
        ORDER BY coalesce(ended, started), games.rowid, number"""
    with store.transaction() as sql:
        return [SeatsHand(game, number, seat) for game, number in sql.execute(query)]


@functools.cache
def _built_in(key: str) -> BatchAgent:
    return load_level(key, seed=0)


def _player_at(seat: str, table: TableGame, so_far: Sequence[OneGame]) -> BatchAgent:
    """Only a built-in player is loaded: a stored name may be a command, or a file that has changed."""
    if (key := table.computer_at(seat)) is None:
        raise _LeftOutError("friends")
    if key == "master":  # it is slow, and remembers the game
        raise _LeftOutError("master")
    if key not in (*LEVELS, *SHIPPED):
        raise _LeftOutError("own")
    for name in SHIPPED if key == "champion" else [key]:  # each was once called the champion
        player = _built_in(name)
        with contextlib.suppress(AgentError):  # an old model does not know every rule
            if not player.traits.repeats or would_repeat(player, SEATS.index(seat), so_far):
                return player
    raise _LeftOutError("changed")


def measure(store: Store, hand: SeatsHand) -> None:
    """Keep the hand's result, or the reason why it has none."""
    table = store.load(hand.game)
    so_far = [state_of(each) for each in table.hands[: hand.number + 1]]
    seats = [seat for seat in SEATS if seat != hand.seat]
    try:
        others = {SEATS.index(seat): _player_at(seat, table, so_far) for seat in seats}
        seed = zlib.crc32(f"{table.seed} {hand.number}".encode())
        gains = gains_in(so_far[-1], SEATS.index(hand.seat), _built_in(PAR), others, seed)
        result: list[float | str | None] = [*gains, None]
    except _LeftOutError as reason:
        result = [None, None, str(reason)]
    except AgentError:  # a player did not make its moves again
        result = [None, None, "changed"]
    with store.transaction() as sql:
        sql.execute("INSERT OR IGNORE INTO par_hands VALUES (?, ?, ?, ?, ?, ?)", (*hand, *result))


def unmeasured(store: Store, hands: Sequence[SeatsHand]) -> list[SeatsHand]:
    with store.transaction() as sql:
        done = set(map(tuple, sql.execute("SELECT game, number, seat FROM par_hands")))
    return [hand for hand in hands if hand not in done]


class ParWork:
    """Measures hands in the background, one at a time."""

    def __init__(self, store: Store) -> None:
        self._store, self._pool = store, ThreadPoolExecutor(1)
        self._jobs: dict[SeatsHand, Future[None]] = {}
        self._lock = threading.Lock()

    def ask_for(self, hands: Sequence[SeatsHand]) -> None:
        """Start on the next few that have no result. Raises what an earlier step raised."""
        with self._lock:
            for hand, job in list(self._jobs.items()):
                if job.done():
                    self._jobs.pop(hand).result()
            for hand in unmeasured(self._store, hands)[:_AHEAD]:
                if hand not in self._jobs:
                    self._jobs[hand] = self._pool.submit(measure, self._store, hand)

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
