"""`on_illegal`: whether an illegal answer ends a measurement, or is counted and replaced."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from .._util.arrays import Array
from .._util.errors import check_choice
from ..agents import BatchAgent
from ..agents.asking import ask
from ..agents.names import public_names
from ..agents.seats import Seats
from ..agents.tally import Tally


class IllegalCount(NamedTuple):
    agent: str
    illegal: int
    answers: int  # one for each real choice

    @property
    def share(self) -> float:
        return self.illegal / max(self.answers, 1)


@dataclass(frozen=True, kw_only=True)
class WithIllegalCounts:
    """The part of a result that tells of illegal answers."""

    illegal_counts: tuple[IllegalCount, ...] = ()  # for each agent, with on_illegal="random"

    @property
    def illegal_share(self) -> float:
        """The share of an agent's moves that were replaced; the highest, if several had any."""
        return max((count.share for count in self.illegal_counts), default=0.0)

    def _illegal_fields(self) -> dict[str, Any]:
        if not self.illegal_counts:
            return {}
        counts = [count._asdict() for count in self.illegal_counts]
        return {"illegal_share": self.illegal_share, "illegal_counts": counts}

    def _illegal_note(self) -> str:
        """To follow a headline."""
        notes = [
            f"; {count.share:.1%} of {count.agent}'s answers were illegal and replaced at random "
            f"({count.illegal:,} of {count.answers:,})"
            for count in self.illegal_counts
            if count.illegal
        ]
        return "".join(notes) or ("; no answer was illegal" if self.illegal_counts else "")


class _Forgiven(BatchAgent):
    """An agent that is asked with a tally, so that `ask` replaces its illegal answers."""

    def __init__(self, agent: BatchAgent, tally: Tally) -> None:
        self._agent, self.tally = agent, tally
        self.name, self.traits = agent.name, agent.traits

    def choose(self, seats: Seats) -> Array:
        self.tally.add(answers=len(seats))
        return ask(self._agent, replace(seats, tally=self.tally))

    def see_endings(self, seats: Seats) -> None:
        self._agent.see_endings(seats)

    def fresh(self) -> BatchAgent:
        twin = self._agent.fresh()
        return self if twin is self._agent else _Forgiven(twin, self.tally)

    def close(self) -> None:
        self._agent.close()


class Referee:
    """It holds the agents of one measurement to `on_illegal`."""

    def __init__(self, on_illegal: str) -> None:
        check_choice("on_illegal", on_illegal, ("raise", "random"))
        self._forgives = on_illegal == "random"
        self._watched: dict[BatchAgent, _Forgiven] = {}

    def watch(self, agent: BatchAgent) -> BatchAgent:
        """What to seat in the agent's place. Whoever loaded the agent still closes it."""
        if not self._forgives:
            return agent
        return self._watched.setdefault(agent, _Forgiven(agent, Tally()))

    def counts(self) -> tuple[IllegalCount, ...]:
        public = public_names(one.name for one in self._watched)
        return tuple(
            IllegalCount(public[one.name], one.tally.illegal, one.tally.answers)
            for one in self._watched.values()
        )
