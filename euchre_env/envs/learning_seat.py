"""One learning seat in each of many games, with agents in the others. Under both Gymnasium envs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np

from .._util.arrays import Array
from .._util.errors import ConfigError, check_choice
from .._util.seeds import as_seed
from ..agents import Agent, AgentLike, as_agent
from ..agents.base import take_turns
from ..core.games import Games
from ..encoding import ENCODINGS
from ..game.integer_actions import check_legal
from ..game.notation import parse_seat
from ..game.rules import RulesLike, as_rules
from . import episodes
from . import options as given

Pool = AgentLike | Sequence[AgentLike]
_TASKS = {
    "full": episodes.CALLS | episodes.PLAYS,
    "calling": episodes.CALLS,
    "play": episodes.PLAYS,
}


class LearningSeat:
    def __init__(
        self,
        count: int,
        *,
        rules: RulesLike = None,
        episode: given.Episode = "game",
        reward: given.Reward = None,
        seat: str = "S",
        partner: Pool = "rules",
        opponents: Pool = "rules",
        task: Literal["full", "calling", "play"] = "full",
        helper: Pool = "rules",
        flat: bool = False,
        skip_forced: bool = False,
        on_illegal: given.OnIllegal = "raise",
    ) -> None:
        check_choice("task", task, _TASKS)
        self.seat, self.flat = parse_seat(seat), flat
        self._mode, self._forfeits = given.episode_mode(episode, reward), given.forfeits(on_illegal)
        self._parts, self._skip_forced = _TASKS[task], bool(skip_forced)
        self.encoding = ENCODINGS[1]
        self.games = Games.new(
            as_rules(rules), as_seed(None) + np.arange(given.checked_count(count))
        )
        self.on_hand_end: Callable[[], None] | None = None
        self._owed = np.zeros(count)  # to N-S, since the learner last acted
        self._status = np.full(count, episodes.TERMINATED, np.int8)
        self._agents: list[Agent] = []
        self._owned: list[Agent] = []
        self._pools: dict[int, list[int]] = {}
        self._seated = np.full((count, episodes.HAND_ENDED + 1), -1)  # an agent per game and role
        self.set_pool(episodes.HELPER, helper)
        self.set_pool(episodes.PARTNER, partner)
        self.set_pool(episodes.OPPONENT, opponents)

    def set_pool(self, role: int, pool: Pool) -> None:
        """Each later episode draws one of these agents for the role."""
        players = list(pool) if isinstance(pool, list | tuple) else [pool]
        if not players:
            raise ConfigError("a pool needs at least one agent")
        agents = [as_agent(player) for player in players]  # type: ignore[arg-type]
        self._owned += [a for a, player in zip(agents, players, strict=True) if a is not player]
        self._pools[role] = list(range(len(self._agents), len(self._agents) + len(agents)))
        self._agents += agents
        self._release_unused()

    def _release_unused(self) -> None:
        used = sorted(set(np.unique(self._seated).tolist()).union(*self._pools.values()) - {-1})
        self._agents = [self._agents[index] for index in used]
        self._seated = np.where(self._seated < 0, -1, np.searchsorted(used, self._seated))
        self._pools = {role: list(map(used.index, pool)) for role, pool in self._pools.items()}
        for agent in [agent for agent in self._owned if agent not in self._agents]:
            self._owned.remove(agent)
            agent.close()

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        before = self.games.copy(), self._owed.copy(), self._status.copy(), self._seated.copy()
        try:
            yield
        except BaseException:
            self.games, self._owed, self._status, self._seated = before
            raise

    def reset(
        self,
        rows: Array,
        seeds: Sequence[int | None] = (),
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """An episode may end before the learner's turn. It is then paid after one idle step."""
        with self._all_or_nothing():
            seeded = [index for index, seed in enumerate(seeds) if seed is not None]
            self.games.seed(rows[seeded], np.array([as_seed(seeds[i]) for i in seeded], np.int64))
            self.games.start(rows)
            given.apply_reset_options(self.games, rows, options)
            for role, pool in sorted(self._pools.items()):
                self._seated[rows, role] = pool[0]
                for row in rows if len(pool) > 1 else ():
                    self._seated[row, role] = pool[self.games.draw_below(row, len(pool))]
            self._owed[rows], self._status[rows] = 0, episodes.GOING
            self._play_others(rows)

    def step(self, actions: Array) -> tuple[Array, Array, Array]:
        """The rewards, and which episodes are terminated and truncated."""
        codes = self.encoding.codes_of(self.games, self.games.rows, actions)
        if not self._forfeits:
            going = np.flatnonzero(self._status == episodes.GOING)
            check_legal(self.encoding, self.games, going, actions[going], codes[going])
        with self._all_or_nothing():
            episodes.step_learners(self.games.records, codes, self._mode, self._owed, self._status)
            self._play_others(np.flatnonzero(self._status == episodes.GOING))
        rewards = 0 - self._owed if self.seat & 1 else self._owed
        self._owed = np.zeros_like(rewards)
        return rewards, self._status == episodes.TERMINATED, self._status == episodes.TRUNCATED

    def _play_others(self, rows: Array) -> None:
        while len(rows):
            roles = np.empty(len(rows), np.int64)
            episodes.find_turns(
                self.games.records, rows, self.seat, self._parts, self._skip_forced, roles
            )
            take_turns(self.games, rows, self._agents, self._seated[rows, roles])
            if len(ended := rows[roles == episodes.HAND_ENDED]):
                if self.on_hand_end:
                    self.on_hand_end()
                episodes.settle_hands(
                    self.games.records, ended, self._mode, self._owed, self._status
                )
            rows = rows[(roles != episodes.LEARNER) & (self._status[rows] == episodes.GOING)]

    def observe(self, rows: Array | None = None) -> tuple[Any, dict[str, Array]]:
        """Observations and infos, as fresh arrays."""
        rows = self.games.rows if rows is None else rows
        features, masks = self.encoding.observations(self.games, rows, self.seat)
        # A seat with no move is offered `pass`, as an empty mask would break a softmax.
        masks[:, self.encoding.pass_action] |= self.games.to_act[rows] != self.seat
        score, side = self.games.score[rows].astype(np.int64), self.seat & 1
        info = {"our_score": score[:, side], "their_score": score[:, 1 - side]}
        if self.flat:
            return features, info | {"action_mask": masks}
        return {"observation": features, "action_mask": masks}, info

    def masks(self) -> Array:
        observations, info = self.observe()
        masks: Array = (info if self.flat else observations)["action_mask"].astype(bool)
        return masks

    def close(self) -> None:
        for agent in self._owned:
            agent.close()


def one_of(batch: Any, row: int) -> Any:
    """One game's part of a batch of observations or infos."""
    return (
        {key: value[row] for key, value in batch.items()} if isinstance(batch, dict) else batch[row]
    )
