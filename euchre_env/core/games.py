"""Many games, as Python code holds them. `rows` picks some, and results follow its order."""

import functools
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from .._util.arrays import Array
from .._util.seeds import scrambled
from . import bulk
from .cards import CODES, NONE
from .engine import write_foregone
from .one_game import OneGame
from .settings import SETTINGS, Settings
from .state import GAME, MOST_ACTIONS, State, States

_FIRST_SETTING = getattr(State, next(iter(SETTINGS))).offset
_SETTING_BYTES = slice(_FIRST_SETTING, _FIRST_SETTING + len(SETTINGS))
_SETTING_HASHES = np.random.default_rng(0).integers(2**63, size=len(SETTINGS))


class _Field:
    """One field of every record, as an array. Outside the core, it is only read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, games: "Games", owner: type) -> Array:
        return games.field(self._name)


class Games:
    phase, to_act, dealer, passes = _Field(), _Field(), _Field(), _Field()
    maker, alone, lone_defender = _Field(), _Field(), _Field()
    tricks, points, score, target = _Field(), _Field(), _Field(), _Field()
    dealt, history, turns, random_state = _Field(), _Field(), _Field(), _Field()
    hands, kitty, moves = _Field(), _Field(), _Field()

    def __init__(self, data: Array) -> None:
        # numpy copies records field by field, which is many times slower than copying their bytes.
        self.data = data
        self._array = np.frombuffer(data, GAME)
        self.records: States = self._array  # for kernels

    @classmethod
    def empty(cls, count: int) -> Self:
        return cls(np.empty((count, GAME.itemsize), np.uint8))

    @classmethod
    def of(cls, games: Iterable[OneGame]) -> Self:
        """Copies of these."""
        data = bytearray().join(game.data for game in games)
        return cls(np.frombuffer(data, np.uint8).reshape(-1, GAME.itemsize))

    @classmethod
    def new(cls, settings: Settings, seeds: Array) -> Self:
        games = cls.of([OneGame.blank(settings)]).take(np.zeros(len(seeds), int))
        games.seed(games.rows, seeds)
        games.start(games.rows)
        return games

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, row: int) -> OneGame:
        """Not a copy: a change to it is a change here."""
        return OneGame.over(self.data[row])

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.data.copy(),)

    @functools.cached_property
    def rows(self) -> Array:
        return np.arange(len(self))

    def field(self, name: str) -> Array:
        """Of every game, as the record stores it."""
        return self._array[name]

    def set_setting(self, name: str, rows: Array, stored: Array | int) -> None:
        """`stored` is as `Setting.stored` gives it: one for all these games, or one for each."""
        self._array[name][rows] = stored

    def settings(self, rows: Array) -> Array:
        """`[row, setting]`, as they are stored."""
        return self.data[rows, _SETTING_BYTES]

    def set_settings(self, rows: Array, stored: Array) -> None:
        self.data[rows, _SETTING_BYTES] = stored

    def set_score(self, score: Array | int) -> None:
        """`[game, side]`, or anything that broadcasts to it. Fractions are dropped."""
        self.score[:] = score

    def set_random_state(self, seeds: Array) -> None:
        """Restart the stream that each game's agents draw from. Its later deals stay as they were."""
        self.random_state[:, 0] = seeds

    def set_deals(self, dealt: Array, kitty: Array | None = None) -> None:
        """Give each game `dealt[game, seat]` and perhaps `kitty[game]`, and open the bidding."""
        self.dealt[:] = dealt
        if kitty is not None:
            self.kitty[:] = kitty
        self.restart_hands()

    def take(self, rows: Array | slice) -> Self:
        """Copies for an array of rows; the games themselves for a slice."""
        return type(self)(self.data[rows])

    def copy(self) -> Self:
        return type(self)(self.data.copy())

    def seed(self, rows: Array, seeds: Array) -> None:
        bulk.seed_games(self.records, rows, seeds)

    def stir_random_state(self, amounts: Array) -> None:
        """Make copies of a game draw different random numbers. Their later deals stay alike."""
        self.random_state[:, 0] += amounts.astype(np.uint64) * np.uint64(0xD1B54A32D192ED03)

    def side_keys(self, rows: Array) -> Array:
        """`[row, side]`: random numbers by which pools draw. They tell nothing about the cards."""
        return scrambled(self.random_state[rows] ^ self.field("shuffler")[rows], np.arange(2))

    def start(self, rows: Array) -> None:
        bulk.start_games(self.records, rows)

    def restart_hands(self) -> None:
        bulk.restart_hands(self.records)

    def are_illegal(self, rows: Array, codes: Array) -> Array:
        """A flag for each row."""
        bulk.write_is_illegal(self.records, rows, codes, flags := np.empty(len(rows), bool))
        return flags

    def apply(self, rows: Array, codes: Array) -> None:
        bulk.apply_codes(self.records, rows, codes)

    def find_turns(self, rows: Array, seating: Array, stop_when_forced: bool = False) -> Array:
        """Make the forced moves, and say who then acts, by `seating[game, seat, part]`.

        With `stop_when_forced`, the CALLER is left to make its own forced moves.
        """
        whose = np.empty(len(rows), np.int64)
        bulk.find_turns(self.records, rows, seating, stop_when_forced, whose)
        return whose

    def have_choices(self, rows: Array) -> Array:
        """A flag for each row."""
        bulk.write_has_choice(self.records, rows, flags := np.empty(len(rows), bool))
        return flags

    def score_settled(self, rows: Array) -> Array:
        """Flag the hands whose points are already certain, and give them those points."""
        bulk.score_settled(self.records, rows, flags := np.empty(len(rows), bool))
        return flags

    def score_foregone(self, rows: Array) -> Array:
        """As `score_settled`, but it looks ahead, and so also flags hands that no play can change."""
        scratch = self.empty(MOST_ACTIONS).records, np.empty(MOST_ACTIONS, np.int64)
        write_foregone(self.records, rows, *scratch, flags := np.empty(len(rows), bool))
        return flags

    def deal_next_hands(self, rows: Array) -> Array:
        """Deal again where the game goes on, and give those rows."""
        bulk.deal_next_hands(self.records, rows, going := np.empty(len(rows), bool))
        return rows[going]

    def redealers(self) -> Array:
        """Who would deal after a pass-out."""
        bulk.write_redealers(self.records, seats := np.empty(len(self), np.int64))
        return seats

    def views(self, rows: Array, seat: int = NONE) -> Self:
        """What a seat, by default that to act, has seen. Each view has a random stream of its own."""
        bulk.write_views(self.records, rows, seat, (views := self.empty(len(rows))).records)
        return views

    def view_keys(self, rows: Array) -> Array:
        """Numbers that are equal where the seats to act have seen the same, under the same rules."""
        bulk.write_view_keys(self.records, rows, keys := np.empty(len(rows), np.int64))
        return keys

    def distinct_views(self, rows: Array) -> tuple[Array, Array]:
        """One index into `rows` for each different view, and each row's place among those."""
        keys, settings = self.view_keys(rows), self.settings(rows)
        if (settings != settings[:1]).any():  # the same cards under other rules are another view
            keys ^= settings @ _SETTING_HASHES
        return np.unique(keys, return_index=True, return_inverse=True)[1:]

    def legal_flags(self) -> Array:
        """`[game, code]`: whether the seat to act may choose that code."""
        bulk.write_legal(self.records, legal := np.empty(len(self), np.int64))
        return (legal[:, None] >> np.arange(CODES) & 1).astype(bool)

    def random_codes(self) -> Array:
        """A legal action for each game. This and the other draws use each game's own stream."""
        bulk.draw_codes(self.records, codes := np.empty(len(self), np.int64))
        return codes

    def draw_columns(self, rows: Array, probabilities: Array) -> Array:
        columns = np.zeros(len(rows), np.int64)
        bulk.draw_columns(self.records, rows, probabilities, columns)
        return columns
