"""One update's hands, which a method plays with its own networks in the learner's seats."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, starmap
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from euchre_env import ConfigError
from euchre_env._util.arrays import Array
from euchre_env.toolkit import (
    CALLER,
    CALLING,
    CARD_PLAY,
    FAST,
    SIGNS,
    BatchAgent,
    Encoding,
    Games,
    Memory,
    Seats,
    Tables,
    state,
)

from .chances import policy_of

Logits = Callable[[Tensor, Tensor], Tensor]  # from observations and masks
Ask = Callable[[Seats, Tensor, Tensor], Tensor]  # the same, for logits that depend on who chooses


@dataclass
class Decisions:
    """The learner's real choices, a row for each. Those of one hand are in the order made."""

    observations: Tensor
    masks: Tensor
    log_policy: Tensor  # of every action, as it was when the choice was drawn
    actions: Tensor
    returns: Tensor  # what the hand paid the seat that chose
    hands: Array  # the number of the hand
    games: Games  # the whole position, hidden cards included, for a critic

    def __len__(self) -> int:
        return len(self.hands)

    def minibatches(self, count: int) -> tuple[Tensor, ...]:
        """The rows, shuffled and split."""
        return torch.randperm(len(self)).to(self.actions.device).tensor_split(count)

    def following(self) -> Array:
        """For each row, that of the same seat's next choice in the hand, or -1 after its last."""
        choosers = 4 * self.hands + self.games.to_act
        order = np.argsort(choosers, kind="stable")
        goes_on = np.diff(choosers[order]) == 0
        following = np.full(len(self), -1)
        following[order[:-1][goes_on]] = order[1:][goes_on]
        return following


class Host(Protocol):
    """What the trainer does for whole games."""

    def seat_games(self, count: int, players_per_seat: int, random: np.random.Generator) -> Array:
        """As `Hands.seating`."""

    def payoffs(self, games: Games) -> Array:
        """As `Hands.payoffs`."""


class Played(NamedTuple):
    """Hands as they were dealt, and as they ended."""

    dealt: Games
    finished: Games


class Help(NamedTuple):
    """An agent that does one part for the learner, and for the learner's past selves."""

    agent: BatchAgent
    part: int  # CALLING or CARD_PLAY
    helped: list[int]  # as in `Hands.seating`


@dataclass
class Hands:
    games: Games
    seating: Array  # [hand, seat]: an index into `others`, or CALLER for the learner
    others: list[BatchAgent]
    payoffs: Array  # [hand, points]: the reward to N-S when the hand pays them those points
    encoding: Encoding
    device: torch.device
    random: np.random.Generator  # for the method's own draws
    run: Callable[..., None] = Tables.play  # the trainer's gives way to a request to stop
    help: Help | None = None
    from_positions: int = 0  # the first so many hands start from saved positions
    host: Host | None = None
    in_games: Played | None = None  # the hands that `play_games` has played in place of these

    def play(self, logits: Logits) -> Decisions:
        """Finish every hand, drawing the learner's actions from the softmax of these logits."""
        self.finish(recorder := self._recorder(logits))
        return recorder.decisions(self.payoffs, self.games)

    def play_mixed(self, policies: Sequence[Logits], followed: Array) -> Decisions:
        """As `play`, where each seat plays by the policy whose number is `followed[hand, seat]`."""

        def ask(seats: Seats, observations: Tensor, masks: Tensor) -> Tensor:
            numbers = followed[seats.tables, seats.seats]
            logits = observations.new_zeros(masks.shape)
            for number, policy in enumerate(policies):
                rows = self.tensor(np.flatnonzero(numbers == number))
                logits[rows] = policy(observations.index_select(0, rows), masks[rows])
            return logits

        self.finish(recorder := Recorder(self, ask))
        return recorder.decisions(self.payoffs, self.games)

    def play_in_parts(self, calling: Logits, cards: Logits) -> tuple[Decisions, Decisions]:
        """As `play`, with one network for the bids and another for discards and card play."""
        caller, player = self._recorder(calling), self._recorder(cards)
        self.finish(caller, player)
        return caller.decisions(self.payoffs, self.games), player.decisions(
            self.payoffs, self.games
        )

    def split(self, size: int) -> list["Hands"]:
        """Into shards of about this size, which threads can play side by side.

        Players that threads may not share get all the hands at once.
        """
        players = [*self.others, *([self.help.agent] if self.help else [])]
        count = max(round(len(self.games) / size), 1)
        if count == 1 or not all(player.traits.thread_safe for player in players):
            return [self]
        edges = np.linspace(0, len(self.games), count + 1).astype(int)
        return [
            replace(
                self,
                games=self.games.take(rows),
                seating=self.seating[rows],
                payoffs=self.payoffs[rows],
                random=random,
                from_positions=len(range(self.from_positions)[rows]),
            )
            for rows, random in zip(
                starmap(slice, pairwise(edges)), self.random.spawn(count), strict=True
            )
        ]

    def _recorder(self, logits: Logits) -> "Recorder":
        return Recorder(self, lambda _, observations, masks: logits(observations, masks))

    def count_played(self) -> int:
        """The hands that have been played to their end."""
        games = self.in_games.finished if self.in_games else self.games
        return int((games.phase == state.HAND_OVER).sum())

    def check_unplayed(self) -> None:
        if self.in_games or (self.games.phase == state.HAND_OVER).all():
            raise ConfigError("an update's hands can be played only once; keep what play gave")

    def finish(self, caller: BatchAgent, player: BatchAgent | None = None) -> None:
        """Finish every hand with any agent, or one for each part, in the learner's seats."""
        self.check_unplayed()
        with self.tables(self.games, self.games.rows, caller, player or caller) as tables:
            self.run(tables)

    def tables(self, games: Games, hands: Array, caller: BatchAgent, player: BatchAgent) -> Tables:
        """For these games, seated as those of `hands` are. They may be branches of them."""
        seating = np.repeat(self.seating[hands, :, None], 2, axis=2)
        numbers = np.empty(2, int)
        numbers[CALLING] = len(self.others)
        numbers[CARD_PLAY] = len(self.others) if player is caller else len(self.others) + 1
        players = [*self.others, *dict.fromkeys([caller, player])]
        if self.help:
            is_helped = np.isin(self.seating[hands], self.help.helped)
            seating[is_helped, self.help.part] = len(players)
            players.append(self.help.agent)
        return Tables(games, players, np.where(seating == CALLER, numbers, seating))

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)


class Recorder(BatchAgent):
    """It plays the learner's seats at the hands' tables, and keeps each choice."""

    name, traits = "the learner", FAST._replace(repeats=False, thread_safe=False)

    def __init__(self, hands: Hands, ask: Ask) -> None:
        self._hands, self._ask = hands, ask
        self.hand_numbers = hands.games.rows.copy()  # of the hand in play at each table
        self._steps: list[tuple[Any, ...]] = []

    @torch.no_grad()
    def choose(self, seats: Seats) -> Array:
        hands, views = self._hands, seats.records
        seen, legal = hands.encoding.observations(views, views.rows)
        observations, masks = hands.tensor(seen), hands.tensor(legal.view(bool))
        logits = self._ask(seats, observations, masks).detach().float()
        if logits.shape != masks.shape:
            raise ConfigError(f"play needs logits {list(masks.shape)}, not {list(logits.shape)}")
        log_policy, chances = policy_of(logits.cpu().numpy(), legal)
        actions = views.draw_columns(views.rows, chances)
        numbers, faced = self.hand_numbers[seats.tables], hands.games.data[seats.tables]
        self._steps.append((observations, masks, numbers, faced, log_policy, actions))
        return hands.encoding.codes_of(views, views.rows, actions)

    def decisions(self, payoffs: Array, finished: Games) -> Decisions:
        """Both arguments have a row for each hand."""
        hands = self._hands
        if not self._steps:  # the learner had no choice in any hand
            self.choose(Seats(hands.games.views(none := np.zeros(0, int)), none, Memory(0)))
        columns = list(zip(*self._steps, strict=True))
        observations, masks = map(torch.cat, columns[:2])
        numbers, records, log_policy, actions = map(np.concatenate, columns[2:])
        faced = Games(records)
        returns = payoffs[numbers, finished.points[numbers]] * SIGNS[faced.to_act]
        logs, taken, paid = map(hands.tensor, (log_policy, actions, returns.astype(np.float32)))
        return Decisions(observations, masks, logs, taken, paid, numbers, faced)
