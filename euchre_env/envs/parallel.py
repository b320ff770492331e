"""PettingZoo's Parallel API: every seat answers, and only the action of the seat to act counts."""

from collections.abc import Mapping
from typing import Any

from gymnasium import Space
from pettingzoo import ParallelEnv

from .._util.arrays import Array
from .._util.errors import IllegalActionError
from ..game import Game, View
from ..game.rule_mixes import MixLike
from .aec import AGENTS, EuchreAEC, EuchreAECv1
from .call_order import OutOfOrderError

PerAgent = dict[str, Any]


class EuchreParallel(ParallelEnv):  # type: ignore[misc]  # PettingZoo ships no types
    """Takes the arguments of the AEC environment. Waiting seats are offered only `pass`."""

    metadata, _turn_by_turn = EuchreAEC.metadata, EuchreAEC

    def __init__(self, rules: MixLike = None, **options: Any) -> None:
        turns = self._turns = self._turn_by_turn(rules, **options)
        self._pass = turns._encoding.pass_action  # noqa: SLF001
        self.possible_agents, self.agents = list(AGENTS), list[str]()
        self.observation_spaces, self.action_spaces = turns.observation_spaces, turns.action_spaces
        self.state_space, self.render_mode = turns.state_space, turns.render_mode

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[PerAgent, PerAgent]:
        self._turns.reset(seed, options)
        self.agents = list(AGENTS)
        return self._observe()

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[PerAgent, PerAgent, PerAgent, PerAgent, PerAgent]:
        turns = self._turns
        if not self.agents:
            raise OutOfOrderError("no episode is under way; call reset()")
        if turns.agent_selection not in actions:
            raise IllegalActionError(f"{turns.agent_selection} is to act, but was given no action")
        turns.step(actions[turns.agent_selection])
        if turns.terminations[AGENTS[0]] or turns.truncations[AGENTS[0]]:
            self.agents = []
        observations, infos = self._observe()
        return observations, turns.rewards, dict(turns.terminations), dict(turns.truncations), infos

    def _observe(self) -> tuple[PerAgent, PerAgent]:
        observations = {agent: self._turns.observe(agent) for agent in AGENTS}
        infos = {agent: dict(info) for agent, info in self._turns.infos.items()}
        for agent, info in infos.items():
            mask = (info if "action_mask" in info else observations[agent])["action_mask"]
            info["is_to_act"] = int(mask.any())
            mask[self._pass] |= not info["is_to_act"]
        return observations, infos

    @property
    def game(self) -> Game:
        return self._turns.game

    def view(self, agent: str | None = None) -> View:
        return self._turns.view(agent)

    def action_to_text(self, action: int) -> str:
        """For the seat to act."""
        return self._turns.action_to_text(action)

    def action_from_text(self, text: str) -> int:
        return self._turns.action_from_text(text)

    def state(self) -> Array:
        return self._turns.state()

    def render(self) -> Any:
        return self._turns.render()


class EuchreParallelv1(EuchreParallel):
    """With encoding 2, for every setting."""

    metadata, _turn_by_turn = EuchreAECv1.metadata, EuchreAECv1
