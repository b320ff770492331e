"""A batch in which each game waits: to be stepped, and when it has ended, to be reset."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._util.arguments import converted
from .._util.arrays import Array
from .._util.errors import IllegalActionError
from ..core.games import Games
from ..game.integer_actions import as_actions
from ..game.rule_mixes import MixLike
from ..game.rules import rules_of
from . import episodes
from . import options as given
from .batch import Batch, BatchStep


class WaitingBatch(Batch):
    """`Batch` deals again at once. This keeps each ending, and shows that until the game's reset.

    An ending is seen by the seat that moved last, which is offered only `pass`.
    """

    def __init__(self, size: int, rules: MixLike = None, **options: Any) -> None:
        super().__init__(size, rules, **options)
        self.encoding = self._encoding
        self._terminated, self._truncated = np.zeros((2, self.size), bool)
        self._last_positions, self._last_movers = Games.empty(self.size), np.zeros(self.size, int)

    @property
    def _ended(self) -> Array:
        return np.flatnonzero(self._terminated | self._truncated)

    @property
    def rules(self) -> Any:
        rules = super().rules
        for row in self._ended.tolist() if self._mix else ():
            rules[row] = rules_of(self._last_positions[row])
        return rules

    def reset_chosen(
        self, chosen: Array, seeds: Sequence[int | None] | None, options: given.Options
    ) -> BatchStep:
        """`seeds` has an entry for every game, chosen or not."""
        to_deal = chosen.copy()
        if not options:  # then the deal that waits behind an ending will do, unless it has a seed
            to_deal[self._ended] = False
            if seeds is not None:
                to_deal |= chosen & [seed is not None for seed in seeds]
        if not to_deal.all():
            options = converted("options", dict[str, Any], options or {}) | {"reset_mask": to_deal}
        step = self.reset(seeds, options)
        self._terminated[chosen] = self._truncated[chosen] = False
        return self._with_endings(step)

    def step_chosen(self, chosen: Array, actions: Any) -> BatchStep:
        """The other games stay as they are, whatever their actions, and pay nothing."""
        if len(over := self._ended[chosen[self._ended]]):
            raise IllegalActionError(f"game {over[0]} has ended; reset it before its next step")
        self._seed_once()
        before, actions = self._games.copy(), as_actions(actions, self.size)
        step = self.step(actions) if chosen.all() else self._step_only(chosen, actions, before)
        self._keep_endings(np.flatnonzero(step.terminated | step.truncated), before, actions)
        self._terminated |= step.terminated
        self._truncated |= step.truncated
        return self._with_endings(step)

    def _step_only(self, chosen: Array, actions: Array, before: Games) -> BatchStep:
        """A batch steps all its games, so the others make any legal move and are then put back."""
        step = self.step(np.where(chosen, actions, self.current().action_mask.argmax(1)))
        self._games.data[~chosen] = before.data[~chosen]
        step.rewards[~chosen] = 0
        return self.current()._replace(
            rewards=step.rewards,
            terminated=step.terminated & chosen,
            truncated=step.truncated & chosen,
        )

    def _keep_endings(self, rows: Array, before: Games, actions: Array) -> None:
        games = before.take(rows)
        self._last_movers[rows] = games.to_act
        codes = self.encoding.codes_of(games, games.rows, actions[rows])
        episodes.look_ahead(games.records, codes, self._skip_forced)
        for index in np.flatnonzero(self.forfeited[rows]).tolist():
            episodes.forfeit(games.records[index], self._mode)
        self._last_positions.data[rows] = games.data

    def _with_endings(self, step: BatchStep) -> BatchStep:
        ended = self._ended
        step.to_act[ended] = movers = self._last_movers[ended]
        for seat in set(movers.tolist()):
            rows = ended[movers == seat]
            step.observation[rows], _ = self.encoding.observations(self._last_positions, rows, seat)
        step.action_mask[ended] = np.arange(self.encoding.actions) == self.encoding.pass_action
        return step._replace(terminated=self._terminated.copy(), truncated=self._truncated.copy())

    def state(self) -> Array:
        states, ended = super().state(), self._ended
        states[ended] = self.encoding.states(self._last_positions, ended)
        return states

    def random_actions(self) -> Array:
        actions = super().random_actions()
        actions[self._ended] = self.encoding.pass_action
        return actions
