"""The PettingZoo environments, with the AEC and the Parallel API."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np
from gymnasium import Space
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.env_logger import EnvLogger

from .._util.arguments import Flag, checked
from .._util.arrays import Array
from .._util.errors import IllegalActionError
from .._util.seeds import as_seed
from ..core.cards import NONE
from ..core.games import Games
from ..core.one_game import OneGame
from ..encoding.base import FIRST
from ..game import Game, Hand, View, refusals
from ..game.game import game_at
from ..game.rules import MixLike, RuleMix, rule_names
from . import episodes, spaces
from . import options as given
from .episodes import Forfeits, OnIllegal
from .rendering import render
from .spaces import new_lesson

# The order of calls to which PettingZoo's `OrderEnforcingWrapper` holds its own environments.
#
# Ours checks it by itself, since every call and attribute would otherwise pass through that wrapper.


class OutOfOrderError(IllegalActionError, AssertionError):
    """PettingZoo raises an `AssertionError`, so a caller may catch either."""


def before_reset(call: str) -> OutOfOrderError:
    return OutOfOrderError(f"reset() needs to be called before {call}.")


class SetByReset:
    """Stands in for an attribute until `reset` gives the instance its own."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: object, owner: type) -> Any:
        if env is None:
            return self
        raise AttributeError(f"{self._name} cannot be accessed before reset")


class _TakingTurns(Protocol):
    agents: list[str]
    agent_selection: str
    has_moved_on: bool


@dataclass
class AgentsInTurn:
    """What `agent_iter` gives. Without its check, a loop that forgets to step would never end."""

    env: _TakingTurns
    max_iter: int

    def __iter__(self) -> Iterator[str]:
        env, left = self.env, self.max_iter
        while env.agents and left > 0:
            if not env.has_moved_on:
                raise OutOfOrderError("need to call step() or reset() in a loop over `agent_iter`")
            env.has_moved_on, left = False, left - 1
            yield env.agent_selection


AGENTS = ("player_0", "player_1", "player_2", "player_3")
_SEATS = {agent: seat for seat, agent in enumerate(AGENTS)}
_NO_REWARDS = dict.fromkeys(AGENTS, 0.0)
_WHERE_THE_MASK_IS = (
    'With flat=True the mask is info["action_mask"]. Tianshou\'s PettingZooEnv does not look there, '
    "so give it flat=False: its networks get the same flat vector."
)


class EuchreAEC(AECEnv):  # type: ignore[misc]  # PettingZoo ships no types
    """Four seats taking turns; docs/environment.md explains the arguments."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": "euchre_v0",
        "render_modes": given.RENDER_MODES,
        "render_fps": 1,
        "is_parallelizable": False,
    }

    _version = 1

    agents: Any = SetByReset()
    agent_selection: Any = SetByReset()
    rewards: Any = SetByReset()
    terminations: Any = SetByReset()
    truncations: Any = SetByReset()
    infos: Any = SetByReset()

    @checked
    def __init__(
        self,
        rules: MixLike = None,
        *,
        episode: given.Episode = "game",
        reward: given.Reward = None,
        flat: Flag = False,
        skip_forced: Flag = False,
        show_endings: Flag = False,
        on_illegal: OnIllegal = "raise",
        render_mode: str | None = None,
    ) -> None:
        self.rules, encoding = given.rules_and_encoding(rules, self._version)
        self._encoding, self.render_mode = encoding, given.checked_render_mode(render_mode)
        self._mode, self._forfeits = given.episode_mode(episode, reward), Forfeits(on_illegal, 1)
        self._flat, self._skip_forced = flat, skip_forced or show_endings
        self._show_endings = show_endings
        self._shown_to = NONE  # the seat that is looking at a finished hand
        self._drawn: dict[str, str] = {}  # for the infos
        self.possible_agents = list(AGENTS)
        self.observation_spaces = {
            agent: spaces.observation_space(encoding, flat) for agent in AGENTS
        }
        lesson = new_lesson([self.rules], encoding, episode, skip_forced, show_endings)
        self.action_spaces = {agent: spaces.action_space(encoding, lesson) for agent in AGENTS}
        self.state_space = spaces.state_space(encoding)
        self._games = given.new_games([self.rules], 1)
        self._was_reset = False  # the first reset seeds it, so that earlier copies deal differently
        self.has_moved_on = False  # since `agent_iter` last gave an agent
        # For the kernels to write in. They are paired because CPython reads every attribute more
        # slowly from an object that has 30 or more.
        self._action_and_code = np.zeros(1, np.int64), np.zeros(1, np.int64)
        self._rows_and_masks = encoding.observations(self._games)
        self._finished: tuple[Hand, ...] = ()

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        games = self._games.copy()
        if seed is not None or not self._was_reset:
            games.seed(games.rows, np.array([as_seed(seed)]))
        if given.start_games(games, games.rows, options, self.rules) and games.score.any():
            vars(self.action_spaces[AGENTS[0]])["lesson"]["shows_scores"] = True
        if isinstance(self.rules, RuleMix):
            self._drawn = {"rules": rule_names(games, games.rows)[0]}
        self._games, self._finished, self._was_reset = games, (), True
        self._shown_to, self.has_moved_on = NONE, True
        self.agents = list(AGENTS)
        self.rewards = dict.fromkeys(AGENTS, 0.0)
        self._cumulative_rewards = dict.fromkeys(AGENTS, 0.0)
        self.terminations = dict.fromkeys(AGENTS, False)
        self.truncations = dict.fromkeys(AGENTS, False)
        self._show(self._first_to_act())

    def _first_to_act(self, is_forfeit: bool = False) -> int:
        """It also makes the infos, which stay the same through a hand."""
        if self._skip_forced:
            episodes.skip_to_choices(self._games.records)
        north_south, east_west = self._games.score[0].tolist()
        shared = {"forfeit": is_forfeit, **self._drawn}
        north = {"our_score": north_south, "their_score": east_west, **shared}
        east = {"our_score": east_west, "their_score": north_south, **shared}
        self.infos = dict(zip(AGENTS, (north, east, north.copy(), east.copy()), strict=True))
        return int(self._games.to_act[0])

    def agent_iter(self, max_iter: int = 2**63) -> Iterable[str]:
        if not self._was_reset:
            raise before_reset("agent_iter()")
        return AgentsInTurn(self, max_iter)

    def step(self, action: Any) -> None:
        if not self._was_reset:
            raise before_reset("step")
        self.has_moved_on = True
        if not self.agents:
            EnvLogger.warn_step_after_terminated_truncated()
            return
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            if self.agents:
                self.agent_selection = self.agents[0]
            return
        records, encoding = self._games.records, self._encoding
        if type(action) is not int or not 0 <= action < encoding.actions:
            action = refusals.as_action(action)
            if not 0 <= action < encoding.actions:
                raise refusals.illegal_action(encoding, self._games[0], action, f"{agent}: ")
        if self._shown_to != NONE:
            self._cumulative_rewards[agent], self._shown_to = 0.0, self._shown_to + 1
            self._show(self._shown_to if self._shown_to < len(AGENTS) else self._settle())
            return
        actions, codes = self._action_and_code
        actions[0] = action
        encoding.decode(records, FIRST, actions, codes)
        seat = episodes.step_first(records, codes.item(), self._skip_forced)
        if seat == episodes.ILLEGAL:
            self._check_forfeit(agent, action)
        self._cumulative_rewards[agent] = 0.0
        if seat >= 0:
            self.rewards = _NO_REWARDS.copy()
        else:
            seat = self._end_hand(forfeited=seat == episodes.ILLEGAL)
        self._show(seat)

    def _check_forfeit(self, agent: str, action: int) -> None:
        """Raises, unless this illegal action may forfeit the episode."""
        try:
            if not self._forfeits.are_allowed:
                game = self._games[0]
                raise refusals.illegal_action(self._encoding, game, action, f"{agent}: ")
            self._forfeits.check_one_more()
        except IllegalActionError as error:
            if self._flat:
                raise IllegalActionError(f"{error}. {_WHERE_THE_MASK_IS}") from None
            raise

    def _end_hand(self, forfeited: bool) -> int:
        """Gives the seat that is asked next, as `_settle` and `_pay` do."""
        game = self._games.records[0]
        if forfeited:
            self._forfeits.count(forfeited=1, played_out=0)
            return self._pay(episodes.forfeit(game, self._mode), episodes.TERMINATED, forfeited)
        self._finished += (Hand(OneGame.over(bytearray(self._games.data))),)
        if self._show_endings and episodes.goes_on(game, self._mode):
            self._shown_to, self.rewards = 0, _NO_REWARDS.copy()
            return 0
        return self._settle()

    def _settle(self) -> int:
        self._shown_to = NONE
        reward, status = episodes.settle_first(self._games.records, self._mode)
        if status != episodes.GOING:
            self._forfeits.count(forfeited=0, played_out=1)
        return self._pay(reward, status)

    def _pay(self, reward: int, status: int, is_forfeit: bool = False) -> int:
        self.rewards = dict(zip(AGENTS, [float(reward), float(-reward)] * 2, strict=True))
        self._accumulate_rewards()
        self.terminations = dict.fromkeys(AGENTS, status == episodes.TERMINATED)
        self.truncations = dict.fromkeys(AGENTS, status == episodes.TRUNCATED)
        return max(self._first_to_act(is_forfeit), 0)

    def _show(self, seat: int) -> None:
        self.agent_selection = AGENTS[seat]
        if self._flat:
            self.infos = {
                agent: info | {"action_mask": self._mask_of(agent)}
                for agent, info in self.infos.items()
            }
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> Any:
        if not self._was_reset:
            raise before_reset("observe")
        seat, (rows, masks) = _SEATS[agent], self._rows_and_masks
        self._encoding.observe(self._games.records, FIRST, seat, rows, masks)
        if seat == self._shown_to:
            masks[0, self._encoding.pass_action] = 1
        if self._flat:
            return rows[0].copy()
        return {"observation": rows[0].copy(), "action_mask": masks[0].copy()}

    def _mask_of(self, agent: str) -> Array:
        seat = _SEATS[agent]
        mask: Array = self._encoding.observations(self._games, FIRST, seat)[1][0]
        mask[self._encoding.pass_action] |= seat == self._shown_to
        return mask

    def _dealt(self, call: str) -> Games:
        """Until the first reset, the game holds a deal that nobody will play."""
        if not self._was_reset:
            raise before_reset(call)
        return self._games

    def state(self) -> Array:
        """Every card, for a centralised critic."""
        return self._encoding.states(self._dealt("state")).ravel()

    def view(self, agent: str | None = None) -> View:
        """What an `Agent` needs in order to act for that seat; by default the one selected."""
        game = self._dealt("view")[0]
        return View(game, _SEATS[agent or self.agent_selection], self._version, self._finished)

    @property
    def game(self) -> Game:
        """A copy of this episode's game, with its finished hands."""
        if not self._was_reset:
            raise AttributeError("game cannot be accessed before reset")
        return game_at(self._games[0], self._finished, Game, self._version)

    def action_to_text(self, action: int) -> str:
        game = self._dealt("action_to_text")[0]
        return refusals.action_to_text(self._encoding, game, action)

    def action_from_text(self, text: str) -> int:
        game = self._dealt("action_from_text")[0]
        return refusals.action_from_text(self._encoding, game, text)

    def render(self) -> Any:
        return render(Hand(self._dealt("render")[0]), self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""


class EuchreAECv1(EuchreAEC):
    """With encoding 2, for every setting."""

    metadata: ClassVar[dict[str, Any]] = EuchreAEC.metadata | {"name": "euchre_v1"}
    _version = 2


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
