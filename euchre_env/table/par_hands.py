"""Stored hands against par. Each is measured once for a seat, in a small step, and is kept."""

import contextlib
import functools
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .._util.errors import AgentError
from ..agents import BatchAgent
from ..agents.model import SHIPPED
from ..arena.par.measure import PAR
from ..arena.par.played import gains_in, would_repeat
from ..game.notation import SEATS
from ..game.position import state_of
from .levels import LEVELS, load_level
from .store import Store
from .table_game import TableGame

# Why a hand is left out. Par has to ask the other three what they would do with other cards.
LEFT_OUT = {
    "friends": "with friends",
    "master": "with the Master",
    "own": "with a computer player that par cannot ask",
    "changed": "with a computer player that has changed since",
}


class SeatsHand(NamedTuple):
    game: str
    number: int
    seat: str


class _LeftOutError(Exception):
    """Holds a key of LEFT_OUT."""


def counted_hands(store: Store, person_id: str) -> list[SeatsHand]:
    """Those in a person's statistics, oldest first."""
    query = """SELECT game, number, seat FROM credits JOIN games ON id = game
        WHERE person = ? AND counted ORDER BY coalesce(ended, started), games.rowid, number"""
    with store.reading() as sql:
        return [SeatsHand(*row) for row in sql.execute(query, (person_id,))]


@functools.cache
def _built_in(key: str) -> BatchAgent:
    return load_level(key, seed=0)


def _candidates(key: str, served: Mapping[str, BatchAgent]) -> list[BatchAgent]:
    """Nothing is loaded by a stored name, which may be a command, or a file that has changed."""
    if key == "master":  # it is slow, and remembers the game
        raise _LeftOutError("master")
    if key in (*LEVELS, *SHIPPED):  # each shipped model was once called the champion
        return [_built_in(name) for name in (SHIPPED if key == "champion" else [key])]
    traits = served[key].traits if key in served else None
    if traits and traits.repeats and traits.thread_safe and not traits.remembers:
        return [served[key]]
    raise _LeftOutError("own")


def _player_at(
    seat: str, table: TableGame, last: int, served: Mapping[str, BatchAgent]
) -> BatchAgent:
    if any(table.movers_at(seat, last)):
        raise _LeftOutError("friends")
    own = [state_of(table.hands[n]) for n in range(last + 1) if not any(table.movers_at(seat, n))]
    for player in _candidates(table.computer_for(seat), served):
        with contextlib.suppress(AgentError):  # an old model does not know every rule
            if not player.traits.repeats or would_repeat(player, SEATS.index(seat), own):
                return player
    raise _LeftOutError("changed")


def measure(store: Store, hand: SeatsHand, served: Mapping[str, BatchAgent]) -> None:
    """Keep the hand's result, or the reason why it has none. `served` are the table's agents."""
    table = store.load(hand.game)
    played, seats = state_of(table.hands[hand.number]), [s for s in SEATS if s != hand.seat]
    try:
        others = {SEATS.index(seat): _player_at(seat, table, hand.number, served) for seat in seats}
        seed = zlib.crc32(f"{table.seed} {hand.number}".encode())
        gains = gains_in(played, SEATS.index(hand.seat), _built_in(PAR), others, seed)
        result: list[float | str | None] = [*gains, None]
    except _LeftOutError as reason:
        result = [None, None, str(reason)]
    except AgentError:  # a player did not make its moves again
        result = [None, None, "changed"]
    with store.transaction() as sql:
        sql.execute("INSERT OR IGNORE INTO par_hands VALUES (?, ?, ?, ?, ?, ?)", (*hand, *result))


def unmeasured(store: Store, hands: Sequence[SeatsHand]) -> list[SeatsHand]:
    with store.reading() as sql:
        done = set(map(tuple, sql.execute("SELECT game, number, seat FROM par_hands")))
    return [hand for hand in hands if hand not in done]


def measuring(
    store: Store, hands: Sequence[SeatsHand], served: Mapping[str, BatchAgent]
) -> Iterator[bool | None]:
    """A job for the queue of searches, with a step for each hand that still has no result."""
    query = "SELECT 1 FROM par_hands WHERE game = ? AND number = ? AND seat = ?"
    for hand in hands:
        with store.reading() as sql:
            is_measured = sql.execute(query, hand).fetchone()
        if not is_measured:
            measure(store, hand, served)
            yield None
    yield True


def reconsider_own_players(store: Store) -> None:
    """Hands were left out for want of models that may be served this time."""
    with store.transaction() as sql:
        sql.execute("DELETE FROM par_hands WHERE left_out = 'own'")
