"""The seats that an agent is asked about, and what each remembers."""

import copy
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .._util.arrays import Array
from ..core.cards import NONE
from ..core.games import Games
from ..game import View
from ..game.position import state_of
from ..game.rules import encoding_of


class Tally:
    """Threads may share it."""

    def __init__(self) -> None:
        self.answers = self.illegal = 0
        self._lock = threading.Lock()

    def add(self, answers: int = 0, illegal: int = 0) -> None:
        with self._lock:
            self.answers += answers
            self.illegal += illegal


class Memory:
    """One value for each agent, table and seat, which is None at the start of an episode."""

    def __init__(self, tables: int) -> None:
        self._tables = tables
        self._kept: dict[object, Array] = {}

    def of(self, agent: object) -> Array:
        """`[table, seat]`, to read and to write."""
        if agent not in self._kept:
            self._kept[agent] = np.full((self._tables, 4), None)
        return self._kept[agent]

    def forget(self, tables: Array | slice = slice(None)) -> None:
        """A value that has a `close` method is closed."""
        for agent, kept in list(self._kept.items()):
            values = kept[tables].ravel().tolist()
            kept[tables] = None
            for value in values:
                if hasattr(value, "close"):
                    value.close()
            if all(
                value is None for value in kept.flat
            ):  # so that an agent which has left is let go
                del self._kept[agent]

    def branched(self, tables: Array, seats: Sequence[int] = range(4)) -> "Memory":
        """For copies of these tables, which may repeat. Each gets values of its own, at these seats.

        With `tables[copy, seat]`, each seat of a copy comes from a table of its own.
        """
        other = Memory(len(tables))
        sources = np.broadcast_to(tables if tables.ndim == 2 else tables[:, None], (len(tables), 4))
        for agent, kept in self._kept.items():
            copies = other.of(agent)
            for seat in seats:
                for row, value in enumerate(kept[sources[:, seat], seat]):
                    copies[row, seat] = copy.deepcopy(value)
        return other

    @staticmethod
    def joined(memories: Sequence["Memory"]) -> "Memory":
        """With the tables of each in turn."""
        whole = Memory(sum(memory._tables for memory in memories))  # noqa: SLF001
        for agent in {agent for memory in memories for agent in memory._kept}:  # noqa: SLF001
            whole.of(agent)[:] = np.concatenate([memory.of(agent) for memory in memories])
        return whole

    def snapshot(self) -> "Memory":
        """The same values, so that it can undo their replacement but not a change within one."""
        return Memory.joined([self])


@dataclass(slots=True, eq=False)
class Seats:
    """One seat at each of some tables, with what it has seen and what it remembers."""

    records: Games  # with every card erased that the seat has not seen
    tables: Array
    memory: Memory
    viewer: int = NONE  # the seat that is shown these finished hands; NONE for the seats to act
    are_duplicates: bool = False  # tables 0 and 1 play the same deals, as do 2 and 3, and so on
    side_keys: Array | None = None  # [table, side]: what pools draw by, for a whole episode
    tally: Tally | None = None  # if there is one, an illegal code is counted there and replaced

    def __len__(self) -> int:
        return len(self.tables)

    @property
    def seats(self) -> Array:
        """0 to 3 for N, E, S and W."""
        return self.records.to_act if self.viewer == NONE else np.full(len(self), self.viewer)

    def take(self, rows: Array | slice) -> Self:
        return replace(self, records=self.records.take(rows), tables=self.tables[rows])

    def views(self) -> list[View]:
        """Each carries its seat's random stream, for an agent that hands it on to another."""
        views = []
        for row, seat in enumerate(self.seats.tolist()):
            views.append(View(record := self.records[row], seat))
            state_of(views[-1]).data[:] = (
                record.data
            )  # it is redacted already, apart from that stream
        return views

    def observations(self, encoding: int | None = None) -> tuple[Array, Array]:
        """With their masks. A finished hand offers `pass`, as an empty mask would break a softmax."""
        chosen = encoding_of(self.records, encoding)
        observations, masks = chosen.observations(self.records, self.records.rows, self.viewer)
        if self.viewer != NONE:
            masks[:, chosen.pass_action] = 1
        return observations, masks

    def codes_of(self, actions: Array, encoding: int | None = None) -> Array:
        """From an encoding's integer actions to the codes that `choose` gives."""
        actions = np.ascontiguousarray(actions, np.int64)
        return encoding_of(self.records, encoding).codes_of(
            self.records, self.records.rows, actions
        )

    def recall(self, agent: object) -> list[Any]:
        """What the agent last kept at each of these seats, or None."""
        values: list[Any] = self.memory.of(agent)[self.tables, self.seats].tolist()
        return values

    def keep(self, agent: object, values: Iterable[Any]) -> None:
        kept = self.memory.of(agent)
        for table, seat, value in zip(self.tables, self.seats, values, strict=True):
            kept[table, seat] = value
