"""Agents made from other agents."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._util.arrays import Array
from ..core.cards import CODES
from ..core.state import DISCARDING
from ..play.agent import BatchAgent, Traits, ask, ask_once, certain_logits
from ..play.seats import Seats


def joint_traits(agents: Sequence[BatchAgent]) -> Traits:
    each = [agent.traits for agent in agents]
    return Traits(
        remembers=any(traits.remembers for traits in each),
        repeats=all(traits.repeats for traits in each),
        thread_safe=all(traits.thread_safe for traits in each),
        fast=all(traits.fast for traits in each),
        deals_at_once=min(traits.deals_at_once for traits in each),
        models=tuple(model for traits in each for model in traits.models),
        is_pool=any(traits.is_pool for traits in each),
        side_by_side=any(traits.side_by_side for traits in each),
    )


class DelegatingAgent(BatchAgent):
    """Hands each seat on to one of several agents."""

    def _parts(self, seats: Seats) -> list[tuple[BatchAgent, Array]]:
        """Each agent that has any of these seats, with its rows."""
        raise NotImplementedError

    def choose(self, seats: Seats) -> Array:
        codes = np.empty(len(seats), np.int64)
        for agent, rows in self._parts(seats):
            ask_part = (
                ask_once if agent.traits.remembers else ask
            )  # `logits` may have asked already
            codes[rows] = ask_part(agent, seats.take(rows))
        return codes

    def logits(self, seats: Seats) -> Array | None:
        parts = [
            (agent, rows, agent.logits(seats.take(rows))) for agent, rows in self._parts(seats)
        ]
        if all(own is None for _, _, own in parts):
            return None
        logits = np.empty((len(seats), CODES))
        for agent, rows, own in parts:
            logits[rows] = certain_logits(ask_once(agent, seats.take(rows))) if own is None else own
        return logits


class SplitAgent(DelegatingAgent):
    """One agent bids; another discards and plays the cards."""

    def __init__(self, caller: BatchAgent, player: BatchAgent, seed: int | None = None) -> None:
        super().__init__(seed)
        self._caller, self._player = caller, player
        self.traits = joint_traits([caller, player])

    @staticmethod
    def helped(
        agent: BatchAgent, task: str, helper: BatchAgent, seed: int | None = None
    ) -> "SplitAgent":
        """The agent does its task, `calling` or `play`, and the helper does the rest."""
        caller, player = (agent, helper) if task == "calling" else (helper, agent)
        return SplitAgent(caller, player, seed)

    def _parts(self, seats: Seats) -> list[tuple[BatchAgent, Array]]:
        is_calling = seats.records.phase < DISCARDING
        parts = (self._caller, is_calling), (self._player, ~is_calling)
        return [(agent, np.flatnonzero(flags)) for agent, flags in parts if flags.any()]

    def see_endings(self, seats: Seats) -> None:
        for agent in self._caller, self._player:
            if agent.traits.remembers:
                agent.see_endings(seats)

    def fresh(self) -> BatchAgent:
        caller, player = self._caller.fresh(), self._player.fresh()
        if caller is self._caller and player is self._player:
            return self
        twin = SplitAgent(caller, player)
        twin.name = self.name
        return twin

    def close(self) -> None:
        super().close()
        self._caller.close()
        self._player.close()


class ScoreBlindAgent(BatchAgent):
    """Is always shown a score of 0-0, to measure what knowing the score is worth."""

    def __init__(self, agent: BatchAgent, seed: int | None = None) -> None:
        super().__init__(seed)
        self._agent, self.traits = agent, agent.traits

    def choose(self, seats: Seats) -> Array:
        return self._agent.choose(_at_nil(seats))

    def logits(self, seats: Seats) -> Array | None:
        return self._agent.logits(_at_nil(seats))

    def see_endings(self, seats: Seats) -> None:
        self._agent.see_endings(_at_nil(seats))


def _at_nil(seats: Seats) -> Seats:
    records = seats.records.copy()
    records.set_score(0)
    return replace(seats, records=records)
