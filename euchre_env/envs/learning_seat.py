"""One learning seat in each of many games, with agents in the others. Under both Gymnasium envs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._util.arguments import Flag, checked
from .._util.arrays import Array
from .._util.seeds import SEEDS
from ..agents.pool import PoolLike
from ..core.games import Games
from ..game.integer_actions import check_in_space, check_legal
from ..game.notation import parse_seat
from ..game.rule_mixes import MixLike, RuleMix, rule_names
from . import episodes
from . import options as given
from .forfeits import Forfeits, OnIllegal
from .other_seats import OtherSeats
from .tasks import Task, new_lesson


class LearningSeat:
    @checked
    def __init__(
        self,
        count: int,
        *,
        rules: MixLike = None,
        episode: given.Episode = "game",
        reward: given.Reward = None,
        seat: str = "S",
        partner: PoolLike = "rules",
        opponents: PoolLike = "rules",
        task: Task = "full",
        helper: PoolLike = "rules",
        flat: Flag = False,
        skip_forced: Flag = False,
        show_endings: Flag = False,
        on_illegal: OnIllegal = "raise",
        encoding: int | None = None,
    ) -> None:
        self.seat, self.flat = parse_seat(seat), flat
        self._mode = given.episode_mode(episode, reward)
        self._skip_forced, self._show_endings = skip_forced or show_endings, show_endings
        self.rules, self.encoding = given.rules_and_encoding(rules, encoding)
        count = given.checked_count(count, self.encoding)
        self._forfeits, self._forfeited = Forfeits(on_illegal, count), np.zeros(count, bool)
        self.others = OtherSeats(given.new_games([self.rules], count), self.seat, task)
        # Games are seeded at their first reset, so that copies made before it deal differently.
        self.unseeded = np.ones(count, bool)
        self.on_hand_end: Callable[[Array], None] | None = None
        self._owed = np.zeros(count)  # to N-S, since the learner last acted
        self._status = np.full(count, episodes.TERMINATED, np.int8)
        self._rule_names = np.full(count, None) if isinstance(self.rules, RuleMix) else None
        self.others.set_pool("helper", helper)
        self.others.set_pool("partner", partner)
        self.others.set_pool("opponents", opponents)
        self.lesson = new_lesson(
            [self.rules], self.encoding, episode, skip_forced, show_endings, task, helper
        )

    @property
    def games(self) -> Games:
        return self.others.games

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        others = self.others
        games, seating, memory = (
            others.games.copy(),
            others.seating.copy(),
            others.memory.snapshot(),
        )
        owed, status, keys = self._owed.copy(), self._status.copy(), others.side_keys.copy()
        try:
            yield
        except BaseException:
            others.games, others.seating, others.memory = games, seating, memory
            self._owed, self._status, others.side_keys = owed, status, keys
            raise

    def reset(
        self,
        rows: Array,
        random: Callable[[], np.random.Generator],
        seeds: Sequence[int | None] = (),
        options: given.Options = None,
    ) -> None:
        """An episode may end before the learner's turn. It is then paid after one idle step."""
        with self._all_or_nothing():
            seeded = [index for index, seed in enumerate(seeds) if seed is not None]
            self.unseeded[rows[seeded]] = False
            if len(fresh := rows[self.unseeded[rows]]):
                self.games.seed(fresh, random().integers(SEEDS, size=len(fresh)))
            self.games.seed(rows[seeded], np.array([seeds[i] for i in seeded], np.int64))
            chosen = given.start_games(self.games, rows, options, self.rules, self.others.roles)
            if chosen and self.games.score[rows].any():
                self.lesson["shows_scores"] = True
            self.others.seat_anew(rows, chosen)
            self._owed[rows], self._status[rows] = 0, episodes.GOING
            self._play_others(rows)
        self.unseeded[rows] = self._forfeited[rows] = False
        if self._rule_names is not None:
            self._rule_names[rows] = rule_names(self.games, rows)

    def step(self, actions: Array) -> tuple[Array, Array, Array]:
        """The rewards, and which episodes are terminated and truncated."""
        check_in_space(self.encoding, actions)
        codes = self.encoding.codes_of(self.games, self.games.rows, actions)
        going = np.flatnonzero(self._status == episodes.GOING)
        shown = np.flatnonzero(self._status == episodes.SHOWING_END)
        illegal = np.zeros(len(actions), bool)
        illegal[going] = self.games.are_illegal(going, codes[going])
        if illegal.any():
            if not self._forfeits.are_allowed:
                check_legal(self.encoding, self.games, going, actions[going], codes[going])
            self._forfeits.check_one_more()
        with self._all_or_nothing():
            episodes.step_learners(self.games.records, codes, self._mode, self._owed, self._status)
            if len(shown):
                self._settle(shown)
            self._play_others(np.flatnonzero(self._status == episodes.GOING))
        self._forfeited = illegal
        forfeited = int(illegal.sum())
        if self._forfeits.are_allowed:
            ended = int(np.count_nonzero(self._status[going] == episodes.TERMINATED))
            self._forfeits.count(forfeited, ended - forfeited)
        rewards = 0 - self._owed if self.seat & 1 else self._owed
        self._owed = np.zeros_like(rewards)
        return rewards, self._status == episodes.TERMINATED, self._status == episodes.TRUNCATED

    def stop(self, chosen: Array) -> None:
        """Truncate these episodes where they stand."""
        self._status[chosen & (self._status != episodes.TERMINATED)] = episodes.TRUNCATED

    def _play_others(self, rows: Array) -> None:
        self.others.play(
            rows, after_hands=self._after_hands, stop_when_forced=not self._skip_forced
        )

    def _after_hands(self, rows: Array) -> Array:
        if self.on_hand_end:
            self.on_hand_end(rows)
        if self._show_endings:  # the episode's last hand is shown anyway, as its final observation
            pauses = np.array(
                [episodes.goes_on(self.games.records[row], self._mode) for row in rows]
            )
            self._status[rows[pauses]] = episodes.SHOWING_END
            rows = rows[~pauses]
        return self._settle(rows)

    def _settle(self, rows: Array) -> Array:
        """Pay for these hands, and give the rows in which another has been dealt."""
        episodes.settle_hands(self.games.records, rows, self._mode, self._owed, self._status)
        going: Array = rows[self._status[rows] == episodes.GOING]
        return going

    def observe(self, rows: Array | None = None) -> tuple[Any, dict[str, Array]]:
        """Observations and infos, as fresh arrays."""
        rows = self.games.rows if rows is None else rows
        features, masks = self.encoding.observations(self.games, rows, self.seat)
        # A seat with no move is offered `pass`, as an empty mask would break a softmax.
        masks[:, self.encoding.pass_action] |= self.games.to_act[rows] != self.seat
        score, side = self.games.score[rows].astype(np.int64), self.seat & 1
        info = {"our_score": score[:, side], "their_score": score[:, 1 - side]}
        info["forfeit"] = self._forfeited[rows]
        info |= self.others.drawn(rows)
        if self._rule_names is not None:
            info["rules"] = self._rule_names[rows]
        if self.flat:
            return features, info | {"action_mask": masks}
        return {"observation": features, "action_mask": masks}, info

    def masks(self, rows: Array | None = None) -> Array:
        observations, info = self.observe(rows)
        masks: Array = (info if self.flat else observations)["action_mask"].astype(bool)
        return masks

    def close(self) -> None:
        self.others.close()


def one_of(batch: Any, row: int) -> Any:
    """One game's part of a batch of observations or infos."""
    return (
        {key: value[row] for key, value in batch.items()} if isinstance(batch, dict) else batch[row]
    )
