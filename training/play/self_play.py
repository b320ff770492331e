"""Deals each update's hands, fills the other seats, and keeps track of what a hand should pay."""

import hashlib
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from euchre_env import Policy
from euchre_env._util.arrays import Array
from euchre_env.toolkit import (
    CALLER,
    CALLING,
    CARD_PLAY,
    SIGNS,
    BatchAgent,
    Encoding,
    Games,
    Pool,
    Roster,
    Tables,
    cards,
    state,
)

from ..export.as_policy import Recurrent, as_policy
from ..export.modules import copied
from ..setup.config import Config
from ..setup.hardware import Hardware
from . import rewards
from .dealing import deal_hands
from .hands import Hands, Help
from .positions import Positions

_PAST_POLICIES, _SOUTH = 4, 2
_SELF, _PAST = BatchAgent(), BatchAgent()  # these keep places in the pools
_SEATS = {"partners": [0], "opponents": [1, 3]}  # South always learns, and the dealer is random


class SelfPlay:
    def __init__(
        self, config: Config, encoding: Encoding, hardware: Hardware, policy: nn.Module
    ) -> None:
        self._config, self._encoding, self._hardware = config, encoding, hardware
        self._positions = Positions(config, encoding)
        self._stack, self._pools = ExitStack(), {}
        for role in _SEATS:
            shares = getattr(config, role).items()
            members = {
                {"self": _SELF, "past": _PAST}.get(name, name): share for name, share in shares
            }
            self._pools[role] = self._stack.enter_context(Pool(members))
        agents = dict.fromkeys(agent for pool in self._pools.values() for agent in pool.agents)
        self.others = [agent for agent in agents if agent is not _SELF]
        self.helper = self._help = None
        if config.helper:
            task, part = ("play", CARD_PLAY) if config.learn == "calling" else ("calling", CALLING)
            self.helper = self._stack.enter_context(Roster()).load(config.helper, task)
            past = [number for number, agent in enumerate(self.others) if agent is _PAST]
            self._help = Help(self.helper, part, [CALLER, *past])
        self.past = nn.ModuleList(copied(policy) for _ in range(_PAST_POLICIES) if _PAST in agents)
        self.outcomes = rewards.no_outcomes(config)

    def agents(self) -> dict[str, list[BatchAgent]]:
        """The other players, by the setting that names them."""
        pools = {role: pool.agents for role, pool in self._pools.items()}
        return pools | {"helper": [self.helper] if self.helper else []}

    def digests(self) -> dict[str, bytes]:
        """Of what each setting's files hold, which can change while their names stay."""
        models = {key: digest_of(agents) for key, agents in self.agents().items()}
        return models | {"positions": self._positions.digest}

    def deal(self, random: np.random.Generator, run: Callable[..., None] = Tables.play) -> Hands:
        games = deal_hands(self._config, self._encoding, random)
        started = self._positions.start_some(games, random)
        self._fresh = slice(len(started), None)  # only these show how hands tend to end
        self._dealt = games.take(self._fresh).copy()
        payoffs = self.payoffs(games)
        others = list(self.others)
        if self.past:
            others[others.index(_PAST)] = self._as_agent(
                self.past[int(random.integers(_PAST_POLICIES))]
            )
        seating = np.full((len(games), 4), CALLER)
        for role, pool in self._pools.items():
            numbers = self._numbers(pool)
            seating[:, _SEATS[role]] = random.choice(numbers, (len(games), 1), p=pool.shares)
        for row in started:  # the learner takes the seat that is to act
            seating[row] = np.roll(seating[row], games.to_act[row] - _SOUTH)
        return Hands(
            *(games, seating, others, payoffs, self._encoding, self._hardware.device, random, run),
            help=self._help,
            from_positions=len(started),
            host=self,
        )

    def payoffs(self, games: Games) -> Array:
        return rewards.payoffs_of(self._config, games, self.outcomes)

    def seat_games(self, count: int, players_per_seat: int, random: np.random.Generator) -> Array:
        """Each seat is drawn on its own, by way of a short list, as each player costs calls.

        Every seat has its own list, so any one table is an independent draw from the pools.
        """
        seating = np.full((count, 4), CALLER)
        for role, pool in self._pools.items():
            for seat in _SEATS[role]:
                listed = random.choice(self._numbers(pool), players_per_seat, p=pool.shares)
                seating[:, seat] = random.choice(listed, count)
        return seating

    def _numbers(self, pool: Pool) -> list[int]:
        return [CALLER if agent is _SELF else self.others.index(agent) for agent in pool.agents]

    def _as_agent(self, module: nn.Module) -> BatchAgent:
        policy = as_policy(copied(module).cpu().eval(), self._encoding)

        @torch.no_grad()
        def call(*inputs: Array) -> Any:
            answer = policy(*map(torch.from_numpy, inputs))
            return (
                answer.numpy() if isinstance(answer, Tensor) else tuple(x.numpy() for x in answer)
            )

        initial = policy.initial.numpy() if isinstance(policy, Recurrent) else None
        agent = Policy(call, initial, encoding=self._encoding.version)
        agent.traits = agent.traits._replace(thread_safe=True)  # wherever the learner's network is
        return agent

    def take_note(self, hands: Hands, policy: nn.Module, updates: int) -> dict[str, float]:
        """Of how the hands ended, and now and then of the policy. Gives the metrics of the bids."""
        dealt, finished = hands.in_games or (self._dealt, hands.games.take(self._fresh))
        played = np.flatnonzero(finished.phase == state.HAND_OVER)
        dealt, finished = dealt.take(played), finished.take(played)
        counts = torch.from_numpy(rewards.count_outcomes(self.outcomes, dealt, finished))
        rewards.remember(self.outcomes, self._hardware.ranks.total(counts).numpy())
        snapshots, since = divmod(updates, self._config.past_every)
        if self.past and not since:
            self.past[snapshots % _PAST_POLICIES].load_state_dict(policy.state_dict())
        return _bid_rates(finished) if len(finished) else {}

    def close(self) -> None:
        self._stack.close()


def digest_of(agents: list[BatchAgent]) -> bytes:
    """Of the models that these agents play with."""
    digests = (model.digest() for agent in agents for model in agent.traits.models)
    return hashlib.sha256("".join(digests).encode()).digest()


def _bid_rates(games: Games) -> dict[str, float]:
    """The share of hands with each kind of contract. Rare bids die early if entropy is too low."""
    made, round_one = games.maker != cards.NONE, games.passes < 4
    alone = games.alone == 1
    kinds = {
        "round_one_call": round_one & ~alone,
        "round_one_alone": round_one & alone,
        "round_two_call": made & ~round_one & ~alone,
        "round_two_alone": made & ~round_one & alone,
        "defend_alone": games.lone_defender != cards.NONE,
        "pass_out": ~made,
        "euchred": games.points * SIGNS[games.maker] < 0,
    }
    return {f"bids/{kind}": float(found.mean()) for kind, found in kinds.items()}
