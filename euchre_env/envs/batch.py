"""Thousands of games that step and are observed in one compiled call."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy as shallow_copy
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from .._util.arguments import Flag, checked, checked_index, converted
from .._util.arrays import Array
from .._util.errors import ConfigError, ImpossiblePositionError
from .._util.seeds import as_seed, seeds_for_games, spread_seeds
from .._util.threads import Threads
from ..core.bulk import write_is_illegal
from ..core.cards import NONE
from ..core.games import Games
from ..core.state import HAND_OVER
from ..encoding.base import histories
from ..game import Game, Rules, View
from ..game.game import encoding_spoken_by
from ..game.notation import ACTION_TEXT, SEATS, parse_seat
from ..game.position import state_of
from ..game.refusals import as_actions, check_in_space, check_legal, from_texts
from ..game.rules import MixLike, RuleMix, as_rules, encoding_for, is_any, rules_of
from ..game.saved_positions import PositionsLike, as_positions
from ..loading import Roster
from ..play.agent import AgentLike, BatchAgent, ask_once
from ..play.seats import Memory, Seats
from . import episodes
from . import options as given
from .episodes import Forfeits, OnIllegal
from .spaces import new_lesson


class BatchStep(NamedTuple):
    """Where a game has just ended, the first three fields already belong to the next one."""

    observation: Array  # of the seat to act
    action_mask: Array
    to_act: Array  # 0 to 3 for N, E, S, W
    rewards: Array  # [game, seat]
    terminated: Array
    truncated: Array


class Endings(NamedTuple):
    """The hands that a step finished."""

    games: Array
    observation: Array  # [hand, seat]: the finished hand, as each seat saw it


class Batch:
    """All four seats of many games, for self-play.

    With `copy=False`, each call overwrites the arrays that the last one returned.
    """

    @checked
    def __init__(
        self,
        size: int,
        rules: MixLike = None,
        *,
        episode: given.Episode = "game",
        reward: given.Reward = None,
        skip_forced: Flag = False,
        show_endings: Flag = False,
        on_illegal: OnIllegal = "raise",
        threads: int = 1,
        copy: Flag = True,
        encoding: int | None = None,
    ) -> None:
        each: Sequence[Rules | RuleMix]
        if isinstance(rules, list | tuple) and len(rules) == size and not any(map(is_any, rules)):
            each = one_per_game = list(map(as_rules, rules))
            self._encoding = encoding_for(one_per_game, encoding)
        else:
            for_all, self._encoding = given.rules_and_encoding(rules, encoding)
            each = [for_all]
        size = given.checked_count(size, self._encoding)
        self._mix = each[0] if isinstance(each[0], RuleMix) else None
        self._mode, self._forfeits = given.episode_mode(episode, reward), Forfeits(on_illegal, size)
        if not 1 <= threads <= 1024:
            raise ConfigError(f"threads must be from 1 to 1024, not {threads}")
        self._skip_forced, self._show_endings = skip_forced or show_endings, show_endings
        self._copy, self._threads = copy, Threads(threads)
        self._is_mixed, self._is_seeded = len(set(each)) > 1 or bool(self._mix), False
        self._roster = Roster()
        self._watchers: dict[BatchAgent, set[int]] = {}  # the seats of each agent that remembers
        self._side_keys: Array | None = None  # once a pool has been asked
        self._hold(given.new_games(each, size), Memory(size))
        self.lesson = new_lesson(each, self._encoding, episode, skip_forced, show_endings)

    def _hold(self, games: Games, memory: Memory) -> None:
        self._games, self._memory, self.size = games, memory, len(games)
        threads = self._threads.count
        ends = (share * self.size // threads for share in range(threads + 1))
        self._shares = [slice(*pair) for pair in pairwise(ends)]
        self._last: BatchStep | None = None
        self.forfeited = np.zeros(self.size, bool)  # the games that the last step lost that way
        self.endings: Endings | None = None  # with `show_endings`, those of the last step

    @classmethod
    def from_games(cls, games: Iterable[Game], **options: Any) -> Self:
        """A batch that goes on from copies of these. Options are those of `Batch`, but for rules."""
        positions: list[Game] = converted("games", list[Game], games)
        if over := [index for index, game in enumerate(positions) if game.is_over]:
            raise ImpossiblePositionError(f"game {over[0]} is over, so it cannot be played on")
        if spoken := set(map(encoding_spoken_by, positions)) - {None}:
            if len(spoken) > 1 and "encoding" not in options:
                raise ConfigError(
                    "these games come from both versions of the environment; give encoding"
                )
            options.setdefault("encoding", spoken.pop())
        batch = cls(len(positions), [game.rules for game in positions], **options)
        batch._hold(copies := Games.of(map(state_of, positions)), Memory(len(positions)))
        copies.stir_random_state(copies.rows)
        batch.lesson["shows_scores"] |= bool(copies.score.any())
        batch._is_seeded = True
        if batch._skip_forced:
            episodes.skip_to_choices(copies.records)
        return batch

    @classmethod
    def from_positions(
        cls, positions: PositionsLike, deals: int = 1, seed: int | None = None, **options: Any
    ) -> Self:
        """A batch that starts from each position in turn, on that many deals that fit it."""
        views = [position.view for position in as_positions(positions)]
        given.checked_count(len(views) * converted("deals", int, deals), encoding_for([], None))
        seeds = spread_seeds(len(views), as_seed(seed)).tolist()
        sampled = (v.sample(deals, s, "champion") for v, s in zip(views, seeds, strict=True))
        return cls.from_games(chain.from_iterable(sampled), **options)

    @property
    def rules(self) -> Any:
        """The `Rules`, or a list with each game's if they differ or are drawn."""
        if self._mix:
            self._seed_once()
        each = [rules_of(self._games[row]) for row in range(self.size if self._is_mixed else 1)]
        return each if self._is_mixed else each[0]

    def take(self, indices: Any) -> Self:
        """A new batch of copies of these games, which may repeat."""
        self._seed_once()
        try:
            rows = self._games.rows[np.asarray(indices)].reshape(-1)
        except IndexError as error:
            raise ConfigError(f"indices must pick among the {self.size} games: {error}") from None
        if len(rows) > self.size or not len(rows):
            given.checked_count(len(rows), self._encoding)
        other = shallow_copy(self)
        watchers = {agent: set(seats) for agent, seats in self._watchers.items()}
        vars(other).update(_forfeits=shallow_copy(self._forfeits), _watchers=watchers)
        if self._side_keys is not None:
            vars(other).update(_side_keys=self._side_keys[rows])
        other._hold(games := self._games.take(rows), self._memory.branched(rows))  # noqa: SLF001
        games.stir_random_state(games.rows - rows)
        return other

    def _seed_once(self) -> None:
        """Not before the first use, so that copies of a batch that was never seeded differ."""
        if not self._is_seeded:
            self.reset()

    def reset(
        self, seed: int | Sequence[int | None] | None = None, options: given.Options = None
    ) -> BatchStep:
        """Each of `seed` and `options` is one for all games, or a list with one for each."""
        games, (chosen, options) = self._games.copy(), given.reset_mask(self.size, options)
        rows = np.flatnonzero(chosen | (not self._is_seeded))
        if not self._is_seeded:
            games.seed(games.rows, spread_seeds(self.size, as_seed(None)))
        if seed is not None:
            seeds = seeds_for_games(seed, self.size)
            seeded = [row for row in rows.tolist() if seeds[row] is not None]
            games.seed(np.array(seeded, np.int64), np.array([seeds[r] for r in seeded], np.int64))
        if given.start_games(games, rows, options, self._mix) and games.score[rows].any():
            self.lesson["shows_scores"] = True
        self._memory.forget(rows)
        self.forfeited = np.zeros(self.size, bool)
        self._games, self._is_seeded = games, True
        self._draw_anew(rows)
        return self.current()

    def _draw_anew(self, rows: Array) -> None:
        """Whom pools seat in these games."""
        if self._side_keys is not None:
            self._side_keys[rows] = self._games.side_keys(rows)

    def current(self) -> BatchStep:
        """The observations as the games stand, with no reward."""
        self._seed_once()
        return self._step(np.empty(0, np.int64))

    def step(self, actions: Any) -> BatchStep:
        """One action per game. If any is illegal and `on_illegal="raise"`, no game changes."""
        self._seed_once()
        games, rows, actions = self._games, self._games.rows, as_actions(actions, self.size)
        codes, illegal = np.empty(self.size, np.int64), np.empty(self.size, bool)
        if any(self._spread(self._decode, actions, codes, illegal)):
            if not self._forfeits.are_allowed:
                check_legal(self._encoding, games, rows, actions, codes)
            check_in_space(self._encoding, actions)
            self._forfeits.check_one_more()
        if self._watchers or self._show_endings:
            self._look_at_endings(codes)
        step, self.forfeited = self._step(codes), illegal
        if self._watchers or self._side_keys is not None:
            self._memory.forget(ended := np.flatnonzero(step.terminated | step.truncated))
            self._draw_anew(ended)
        if self._forfeits.are_allowed:
            forfeited = int(illegal.sum())
            self._forfeits.count(forfeited, int(step.terminated.sum()) - forfeited)
        return step

    def _decode(self, games: Games, actions: Array, codes: Array, illegal: Array) -> int:
        """Gives the number of illegal actions."""
        self._encoding.decode(games.records, games.rows, actions, codes)
        return write_is_illegal(games.records, games.rows, codes, illegal)

    def _look_at_endings(self, codes: Array) -> None:
        """The step itself deals again at once, so this looks ahead."""
        after = self._games.copy()
        episodes.look_ahead(after.records, codes, self._skip_forced)
        ended = np.flatnonzero(after.phase == HAND_OVER)
        if self._show_endings:
            by_seat = [self._encoding.observations(after, ended, seat)[0] for seat in range(4)]
            self.endings = Endings(ended, np.stack(by_seat, 1))
        for agent, seats in self._watchers.items() if len(ended) else ():
            for seat in sorted(seats):
                agent.see_endings(self._seats(after, ended, seat))

    def _seats(self, games: Games, rows: Array, viewer: int = NONE) -> Seats:
        views = games.views(rows, viewer)
        return Seats(views, rows, self._memory, viewer, side_keys=self._side_keys)

    def _step(self, codes: Array) -> BatchStep:
        size, encoding = self.size, self._encoding
        out = self._last or BatchStep(
            np.empty((size, encoding.size), np.float32),
            np.empty((size, encoding.actions), np.int8),
            np.empty(size, np.int8),
            np.empty((size, 4), np.float32),
            np.empty(size, bool),
            np.empty(size, bool),
        )
        self._last = None if self._copy else out
        self._spread(self._step_share, codes, *out)
        return out

    def _step_share(
        self, games: Games, codes: Array, observations: Array, masks: Array, *rest: Array
    ) -> None:
        (to_act, _, terminated, truncated), mix = rest, self._mix
        episodes.step_batch(games.records, codes, self._mode, self._skip_forced, not mix, *rest)
        if mix and len(ended := np.flatnonzero(terminated | truncated)):
            given.start_games(games, ended, None, mix)
            if self._skip_forced:
                episodes.skip_to_choices(games.records)
            np.copyto(to_act, games.to_act)
        self._encoding.observe(games.records, games.rows, NONE, observations, masks)

    def _spread(self, work: Callable[..., Any], *arrays: Array) -> list[Any]:
        """Call `work` with each thread's share of the games, and of the arrays."""
        if self._threads.count == 1:  # slicing would take a tenth of a step's time
            return [work(self._games, *arrays)]
        shares = [(self._games.take(s), *(array[s] for array in arrays)) for s in self._shares]
        return self._threads.map(lambda share: work(*share), shares)

    def random_actions(self) -> Array:
        """A uniformly drawn legal action for each game."""
        self._seed_once()
        self._spread(self._draw_actions, actions := np.empty(self.size, np.int64))
        return actions

    def _draw_actions(self, games: Games, actions: Array) -> None:
        codes = games.random_codes()
        self._encoding.encode(games.records, games.rows, codes[:, None], actions[:, None])

    def actions_from(self, agent: AgentLike, seats: Iterable[str] = SEATS) -> Array:
        """What the agent would do in each game where one of `seats` is to act, and -1 elsewhere."""
        self._seed_once()
        games, player, own_seats = (
            self._games,
            self._roster.load(agent),
            set(map(parse_seat, seats)),
        )
        if player.traits.is_pool and self._side_keys is None:
            self._side_keys = games.side_keys(games.rows)
        if player.traits.remembers:
            self._watchers.setdefault(player, set()).update(own_seats)
        rows = np.flatnonzero(np.isin(games.to_act, list(own_seats)))
        actions = np.full(self.size, -1)
        if len(rows):
            codes = ask_once(player, self._seats(games, rows))
            actions[rows] = self._encoding.actions_of(games, rows, codes)
        return actions

    def action_to_text(self, actions: Any) -> list[str]:
        """What a legal action for each game means."""
        self._seed_once()
        games, actions = self._games, as_actions(actions, self.size)
        codes = self._encoding.codes_of(games, games.rows, actions)
        check_legal(self._encoding, games, games.rows, actions, codes)
        return [ACTION_TEXT[phase][code] for phase, code in zip(games.phase, codes, strict=True)]

    def action_from_text(self, texts: Sequence[str]) -> Array:
        self._seed_once()
        return from_texts(self._encoding, self._games, texts)

    def state(self) -> Array:
        """Every card of every game, for a centralised critic."""
        self._seed_once()
        write = self._encoding.write_states
        states = np.empty((self.size, self._encoding.state_size), np.float32)
        self._spread(lambda games, out: write(games.records, games.rows, out), states)
        return states

    def history(self) -> Array:
        """`[game, token]`: what each seat to act has seen in this hand, padded with zeros."""
        self._seed_once()
        return histories(self._encoding, self._games)

    def view(self, index: int) -> View:
        """Of the seat to act in one game."""
        self._seed_once()
        index = checked_index("game", index, self.size)
        return View(game := self._games[index], game.to_act, self._encoding.version)

    def close(self) -> None:
        """Close the agents that `actions_from` has loaded, which its branches share."""
        self._memory.forget()
        self._roster.close()
