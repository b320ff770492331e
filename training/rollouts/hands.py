"""One update's hands or whole games, which a method plays with its own networks."""

import math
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
    kernel,
    state,
)

from ..export.as_policy import ILLEGAL

_LOWEST_LEGAL = ILLEGAL / 2


Logits = Callable[[Tensor, Tensor], Tensor]  # from observations and masks
Ask = Callable[[Seats, Tensor, Tensor], Tensor]  # the same, for logits that depend on who chooses
Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]  # observations, states -> logits, states


@dataclass
class Decisions:
    """The learner's real choices, a row for each. Those of one hand are in the order made.

    Attributes:
        observations: What the seat saw, in the run's encoding.
        masks: True for each legal action.
        log_policy: The log-probability of every action when the choice was drawn.
        actions: The action that was taken.
        returns: What the hand paid the seat that chose.
        hands: The number of the hand.
        games: The whole position, hidden cards included, for a critic.
    """

    observations: Tensor
    masks: Tensor
    log_policy: Tensor
    actions: Tensor
    returns: Tensor
    hands: Array
    games: Games

    def __len__(self) -> int:
        return len(self.hands)

    def minibatches(self, count: int) -> tuple[Tensor, ...]:
        """Shuffle the numbers of the rows, and split them into minibatches.

        Args:
            count: The number of minibatches.
        """
        return torch.randperm(len(self)).to(self.actions.device).tensor_split(count)

    def following(self) -> Array:
        """Give for each row that of its seat's next choice in the hand, or -1 after its last."""
        choosers = 4 * self.hands + self.games.to_act
        order = np.argsort(choosers, kind="stable")
        goes_on = np.diff(choosers[order]) == 0
        following = np.full(len(self), -1)
        following[order[:-1][goes_on]] = order[1:][goes_on]
        return following


class Host(Protocol):
    """The trainer's seating and rewards, which whole games need more of as they go on."""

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
    """One update's hands, dealt and seated, for a method to play once."""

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
        """Finish every hand, drawing the learner's actions from the softmax of its logits.

        Args:
            logits: `logits(observations, masks)` gives a row of logits for each observation.
        """
        recorder = self._recorder(logits)
        self.finish(recorder)
        return recorder.decisions(self.payoffs, self.games)

    def play_mixed(self, policies: Sequence[Logits], followed: Array) -> Decisions:
        """Finish every hand, with each of the learner's seats following one of several policies.

        Args:
            policies: Functions such as `play` takes.
            followed: `followed[hand, seat]` is the number of that seat's policy.
        """

        def ask(seats: Seats, observations: Tensor, masks: Tensor) -> Tensor:
            numbers = followed[seats.tables, seats.seats]
            logits = observations.new_zeros(masks.shape)
            for number, policy in enumerate(policies):
                rows = self.tensor(np.flatnonzero(numbers == number))
                logits[rows] = policy(observations.index_select(0, rows), masks[rows])
            return logits

        recorder = Recorder(self, ask)
        self.finish(recorder)
        return recorder.decisions(self.payoffs, self.games)

    def play_in_parts(self, calling: Logits, cards: Logits) -> tuple[Decisions, Decisions]:
        """Finish every hand with a policy for each part, and give each part's decisions.

        Args:
            calling: The logits for bids, as `play` takes them.
            cards: The logits for discards and card play.
        """
        caller, player = self._recorder(calling), self._recorder(cards)
        self.finish(caller, player)
        bids = caller.decisions(self.payoffs, self.games)
        return bids, player.decisions(self.payoffs, self.games)

    def split(self, size: int) -> list["Hands"]:
        """Split the hands into shards, which threads can play side by side.

        Args:
            size: About how many hands a shard has. Players that threads may not share get them all.
        """
        players = [*self.others, *([self.help.agent] if self.help else [])]
        count = max(round(len(self.games) / size), 1)
        if count == 1 or not all(player.traits.thread_safe for player in players):
            return [self]
        edges = np.linspace(0, len(self.games), count + 1).astype(int)
        shards = starmap(slice, pairwise(edges))
        return [
            replace(
                self,
                games=self.games.take(rows),
                seating=self.seating[rows],
                payoffs=self.payoffs[rows],
                random=random,
                from_positions=len(range(self.from_positions)[rows]),
            )
            for rows, random in zip(shards, self.random.spawn(count), strict=True)
        ]

    def _recorder(self, logits: Logits) -> "Recorder":
        return Recorder(self, lambda _, observations, masks: logits(observations, masks))

    def count_played(self) -> int:
        """Count the hands that have been played to their end."""
        games = self.in_games.finished if self.in_games else self.games
        return int((games.phase == state.HAND_OVER).sum())

    def check_unplayed(self) -> None:
        """Refuse hands that have been played already."""
        if self.in_games or (self.games.phase == state.HAND_OVER).all():
            raise ConfigError("an update's hands can be played only once; keep what play gave")

    def finish(self, caller: BatchAgent, player: BatchAgent | None = None) -> None:
        """Finish every hand with any agent in the learner's seats.

        Args:
            caller: The agent that bids.
            player: The agent that discards and plays; by default the caller.
        """
        self.check_unplayed()
        with self.tables(self.games, self.games.rows, caller, player or caller) as tables:
            self.run(tables)

    def lineup(self, hands: Array) -> tuple[list[BatchAgent], Array]:
        """Give the other players, and their numbers by `[hand, seat, part]`; the learner's is CALLER.

        Args:
            hands: The numbers of the hands.
        """
        players, seating = list(self.others), np.repeat(self.seating[hands, :, None], 2, axis=2)
        if self.help:
            is_helped = np.isin(self.seating[hands], self.help.helped)
            seating[is_helped, self.help.part] = len(players)
            players.append(self.help.agent)
        return players, seating

    def tables(self, games: Games, hands: Array, caller: BatchAgent, player: BatchAgent) -> Tables:
        """Seat the hands' players at other games, such as roll-outs that branch from them.

        Args:
            games: The games to play.
            hands: For each game, the number of the hand whose seating it has.
            caller: The agent that bids in the learner's seats.
            player: The agent that discards and plays in them.
        """
        players, seating = self.lineup(hands)
        numbers = np.empty(2, int)
        players += dict.fromkeys([caller, player])
        numbers[CALLING], numbers[CARD_PLAY] = players.index(caller), players.index(player)
        return Tables(games, players, np.where(seating == CALLER, numbers, seating))

    def tensor(self, array: Array) -> Tensor:
        """Put an array on the run's device."""
        return torch.from_numpy(array).to(self.device)


class Recorder(BatchAgent):
    """The agent in the learner's seats, which draws its actions and records each decision."""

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
            no_rows = np.zeros(0, int)
            self.choose(Seats(hands.games.views(no_rows), no_rows, Memory(0)))
        columns = list(zip(*self._steps, strict=True))
        observations, masks = map(torch.cat, columns[:2])
        numbers, records, log_policy, actions = map(np.concatenate, columns[2:])
        faced = Games(records)
        returns = payoffs[numbers, finished.points[numbers]] * SIGNS[faced.to_act]
        logs, taken, paid = map(hands.tensor, (log_policy, actions, returns.astype(np.float32)))
        return Decisions(observations, masks, logs, taken, paid, numbers, faced)


@dataclass
class Events:
    """All that the learner's seats were shown: their real choices, and the end of each hand.

    Attributes:
        decisions: The real choices. Their `hands` are numbered across all the games.
        observations: Those of the decisions, row for row, and then those of the finished hands.
        sequences: `[seat of a game, step]`: rows of `observations` in order, padded with -1.
    """

    decisions: Decisions
    observations: Tensor
    sequences: Tensor


def play_games(
    hands: Hands, step: Step, initial_state: Tensor, players_per_seat: int = 2
) -> Events:
    """Play games from 0-0 to their end, as many as make about `hands_per_update` hands.

    Args:
        hands: The update's hands, in whose place the games are played.
        step: `step(observations, states)` gives logits and the next states. It is called at each
            real choice, and with each finished hand.
        initial_state: The state with which each of the learner's seats starts a game.
        players_per_seat: How many players this update draws from each other seat's pool. Each game
            draws its own from those, and keeps them to its end.
    """
    hands.check_unplayed()
    if hands.from_positions or not hands.host:
        raise ConfigError('whole games start at 0-0 on a fresh deal, so leave out "positions"')
    # A game lasts about as many hands as it takes points to win.
    count = 1 + int(np.searchsorted(hands.games.target.cumsum()[:-1], len(hands.games)))
    games = hands.games.take(slice(count)).copy()
    games.set_score(0)
    seating = hands.host.seat_games(count, players_per_seat, hands.random)
    whole = replace(hands, games=games, seating=seating)
    learner = _RecurrentRecorder(whole, step, initial_state)

    dealt, finished, payoffs = [], [], []
    rows, so_far = games.rows, 0
    with whole.tables(games, rows, learner, learner) as tables:
        tables.players = {n: player for n, player in tables.players.items() if n in tables.seating}
        while len(rows):
            learner.hand_numbers[rows] = so_far + np.arange(len(rows))
            so_far += len(rows)
            dealt.append(games.data[rows])
            payoffs.append(hands.host.payoffs(games.take(rows)))
            hands.run(tables, rows=rows)
            finished.append(games.data[rows])
            rows = games.deal_next_hands(rows)
    hands.in_games = Played(Games(np.concatenate(dealt)), Games(np.concatenate(finished)))
    return learner.events(learner.decisions(np.concatenate(payoffs), hands.in_games.finished))


class _RecurrentRecorder(Recorder):
    """A recorder with a state for each table and seat, which notes the order of what each sees."""

    traits = Recorder.traits._replace(remembers=True)

    def __init__(self, hands: Hands, step: Step, initial_state: Tensor) -> None:
        super().__init__(hands, self._choice_logits)
        self._step = step
        places = 4 * len(hands.games)  # a place is a seat at a table
        self._states = initial_state.to(hands.device).expand(places, *initial_state.shape).clone()
        self._lengths = np.zeros(places, int)
        self._choices: list[Array] = []  # each is [event, (place, step)], as are the endings
        self._endings: list[Array] = []
        self._ending_observations: list[Tensor] = []

    def _advance(self, seats: Seats, observations: Tensor, log: list[Array]) -> Tensor:
        places = 4 * seats.tables + seats.seats
        log.append(np.stack([places, self._lengths[places]], 1))
        self._lengths[places] += 1
        rows = self._hands.tensor(places)
        logits, self._states[rows] = self._step(observations, self._states[rows])
        return logits

    def _choice_logits(self, seats: Seats, observations: Tensor, _masks: Tensor) -> Tensor:
        return self._advance(seats, observations, self._choices)

    @torch.no_grad()
    def see_endings(self, seats: Seats) -> None:
        observations = self._hands.tensor(seats.observations(self._hands.encoding.version)[0])
        self._ending_observations.append(observations)
        self._advance(seats, observations, self._endings)

    def events(self, decisions: Decisions) -> Events:
        places, steps = np.concatenate(self._choices + self._endings).T
        sequences = np.full((len(self._lengths), self._lengths.max()), -1)
        sequences[places, steps] = np.arange(len(places))
        observations = torch.cat([decisions.observations, *self._ending_observations])
        return Events(decisions, observations, self._hands.tensor(sequences[self._lengths > 0]))


def policy_of(logits: Array, masks: Array) -> tuple[Array, Array]:
    """The log-probabilities, and the chances with which to draw."""
    log_policy, chances = np.empty(masks.shape, np.float32), np.zeros(masks.shape, np.float32)
    _write_policies(np.ascontiguousarray(logits), masks, log_policy, chances)
    return log_policy, chances


@kernel
def write_log_policy(logits: Array, legal: Array, out: Array) -> None:
    highest, total = _LOWEST_LEGAL, 0.0
    for action in range(len(legal)):
        out[action] = ILLEGAL
        if legal[action]:
            out[action] = _LOWEST_LEGAL if logits[action] < _LOWEST_LEGAL else logits[action]
            highest = max(highest, out[action])
    for action in range(len(legal)):
        if legal[action]:
            total += math.exp(out[action] - highest)
    log_total = math.log(total)
    for action in range(len(legal)):
        if legal[action]:
            out[action] = out[action] - highest - log_total


@kernel
def _write_policies(logits: Array, masks: Array, log_policy: Array, chances: Array) -> None:
    for row in range(len(logits)):
        write_log_policy(logits[row], masks[row], log_policy[row])
        for action in range(masks.shape[1]):
            if masks[row, action]:
                chance = math.exp(log_policy[row, action])
                # If the network has diverged, any legal action is played; the loss then stops the run.
                chances[row, action] = 1 if math.isnan(chance) else chance
