"""The PettingZoo AEC environment."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import Space
from pettingzoo import AECEnv

from ..core import engine, episodes
from ..core.cards import NONE
from ..core.layout import STATE_SIZE
from ..core.observation import write_state
from ..core.state import Array
from ..errors import IllegalActionError
from ..game import Game, Hand
from ..rules import RulesLike, as_rules
from ..states import as_seed, copy_of, new_games
from ..view import View, observation_of
from . import options as given
from . import spaces
from .rendering import render

AGENTS = ("player_0", "player_1", "player_2", "player_3")
_SEATS = {agent: seat for seat, agent in enumerate(AGENTS)}


class EuchreAEC(AECEnv):  # type: ignore[misc]  # PettingZoo ships no types
    """Four seats taking turns; docs/environment.md explains the arguments."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": "euchre_v0",
        "render_modes": given.RENDER_MODES,
        "render_fps": 1,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        rules: RulesLike = None,
        *,
        episode: given.Episode = "game",
        reward: given.Reward = None,
        flat: bool = False,
        skip_forced: bool = False,
        on_illegal: given.OnIllegal = "raise",
        render_mode: str | None = None,
    ) -> None:
        self.rules, self.render_mode = as_rules(rules), given.checked_render_mode(render_mode)
        self._mode, self._forfeits = given.episode_mode(episode, reward), given.forfeits(on_illegal)
        self._flat, self._skip_forced = flat, bool(skip_forced)
        self.possible_agents, self.agents = list(AGENTS), list[str]()
        self.agent_selection: str = AGENTS[0]
        self.observation_spaces = {agent: spaces.observation_space(flat) for agent in AGENTS}
        self.action_spaces = {agent: spaces.action_space() for agent in AGENTS}
        self.state_space = spaces.state_space()
        self._states = new_games(self.rules, np.array([as_seed(None)]))
        self._finished: tuple[Hand, ...] = ()

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        states = copy_of(self._states)
        if seed is not None:
            engine.seed_streams(states[0], as_seed(seed))
        engine.start_game(states[0])
        if options:
            given.apply_reset_options(states, np.arange(1), options)
        self._states, self._finished = states, ()
        self.agents = list(AGENTS)
        self.rewards = dict.fromkeys(AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0)
        self.terminations = dict.fromkeys(AGENTS, False)
        self.truncations = dict.fromkeys(AGENTS, False)
        self._show(self._first_to_act())

    def _first_to_act(self) -> int:
        state = self._states[0]
        if self._skip_forced:
            engine.take_forced(state)
        self._score = state["score"].tolist()
        return int(state["to_act"])

    def step(self, action: Any) -> None:
        if not self.agents:
            raise IllegalActionError("no episode is under way; call reset()")
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            if self.agents:
                self.agent_selection = self.agents[0]
            return
        action = given.as_action(action)
        seat = episodes.step_first(self._states, action, self._skip_forced)
        if seat == episodes.ILLEGAL and not self._forfeits:
            raise given.illegal_action(self._states[0], action, f"{agent}: ")
        self._cumulative_rewards[agent] = 0.0
        if seat >= 0:
            self.rewards = dict.fromkeys(AGENTS, 0.0)
        else:
            seat = self._end_hand(forfeited=seat != NONE)
        self._show(seat)

    def _end_hand(self, forfeited: bool) -> int:
        if forfeited:
            reward, status = episodes.forfeit(self._states[0], self._mode), episodes.TERMINATED
        else:
            self._finished += (Hand(copy_of(self._states)),)
            reward, status = episodes.settle(self._states[0], self._mode)
        self.rewards = dict(zip(AGENTS, [float(reward), float(-reward)] * 2, strict=True))
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(AGENTS, status == episodes.TERMINATED)
        self.truncations = dict.fromkeys(AGENTS, status == episodes.TRUNCATED)
        return max(self._first_to_act(), 0)

    def _show(self, seat: int) -> None:
        self.agent_selection = AGENTS[seat]
        north_south, east_west = self._score
        self.infos = {
            "player_0": {"our_score": north_south, "their_score": east_west},
            "player_1": {"our_score": east_west, "their_score": north_south},
            "player_2": {"our_score": north_south, "their_score": east_west},
            "player_3": {"our_score": east_west, "their_score": north_south},
        }
        if self._flat:
            for agent, info in self.infos.items():
                info["action_mask"] = observation_of(self._states, _SEATS[agent])["action_mask"]
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Any:
        observation = observation_of(self._states, _SEATS[agent])
        return observation["observation"] if self._flat else observation

    def state(self) -> Array:
        """Every card, for a centralised critic."""
        state = np.empty(STATE_SIZE, np.float32)
        write_state(self._states[0], state)
        return state

    def view(self, agent: str | None = None) -> View:
        """What an `Agent` needs in order to act for that seat; by default the one selected."""
        return View._of(self._states, _SEATS[agent or self.agent_selection])

    @property
    def game(self) -> Game:
        """A copy of this episode's game, with its finished hands."""
        return Game._of(copy_of(self._states), self._finished)

    def action_to_text(self, action: int) -> str:
        return given.action_to_text(self._states[0], action)

    def action_from_text(self, text: str) -> int:
        return given.action_from_text(self._states[0], text)

    def render(self) -> Any:
        return render(Hand(self._states), self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""
