"""A whole game, in text notation."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from .core import engine
from .core.state import HAND_OVER, States
from .errors import ImpossiblePositionError
from .legality import legal_code
from .notation import SEATS, SIDES, parse_seat, texts
from .position import Position, dealt_game
from .rules import RulesLike, as_rules
from .states import as_seed, copy_of, from_bytes, new_games
from .view import View


class Hand(Position):
    """One deal with all its cards showing: a finished hand, or the one being played."""

    def __init__(self, states: States) -> None:
        self._states = states

    @property
    def dealt(self) -> dict[str, list[str]]:
        """Each seat's five cards as dealt."""
        return dict(zip(SEATS, map(texts, self._state["dealt"]), strict=True))

    @property
    def hands(self) -> dict[str, list[str]]:
        """The cards each seat holds now."""
        return dict(zip(SEATS, map(texts, self._state["hands"]), strict=True))

    @property
    def points(self) -> dict[str, int]:
        """What each side scored in this hand."""
        points = int(self._state["points"])
        return {"NS": max(points, 0), "EW": max(-points, 0)}

    @property
    def score_before(self) -> dict[str, int]:
        """The score at which this hand was dealt."""
        return {side: total - self.points[side] for side, total in self.score.items()}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_states": self._states.tobytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _states=from_bytes(state["_states"]))


class Game(Hand):
    """A game to the target score. The next hand is dealt as soon as one ends."""

    def __init__(self, rules: RulesLike = None, seed: int | None = None) -> None:
        super().__init__(new_games(as_rules(rules), np.array([as_seed(seed)])))
        self._finished: tuple[Hand, ...] = ()

    @classmethod
    def from_deal(
        cls,
        hands: Mapping[str, str | Iterable[str]],
        upcard: str,
        dealer: str,
        score: Mapping[str, int] | None = None,
        rules: RulesLike = None,
        seed: int | None = None,
    ) -> Self:
        """A game whose first hand is this deal. `seed` decides the later ones."""
        if not isinstance(hands, Mapping) or sorted(map(parse_seat, hands)) != [0, 1, 2, 3]:
            raise ImpossiblePositionError("a deal needs one hand for each of N, E, S and W")
        states = dealt_game(as_rules(rules), hands, upcard, dealer, score)
        engine.seed_streams(states[0], as_seed(seed))
        return cls._of(states)

    @classmethod
    def _of(cls, states: States, finished: tuple[Hand, ...] = ()) -> Self:
        game = cls.__new__(cls)
        game._states, game._finished = states, finished
        return game

    @property
    def is_over(self) -> bool:
        return bool(self._state["phase"] == HAND_OVER)

    @property
    def winner(self) -> str | None:
        """`NS` or `EW`, once the game is won."""
        return SIDES[int(self._state["score"].argmax())] if engine.is_won(self._state) else None

    @property
    def finished_hands(self) -> list[Hand]:
        """Every hand that has ended, pass-outs included, oldest first."""
        return list(self._finished)

    def legal_actions(self) -> list[str]:
        return texts(engine.legal(self._state))

    def apply(self, action: str) -> None:
        """Take an action for the seat to act, or raise a `ValueError` and change nothing."""
        state = self._state
        engine.apply(state, legal_code(state, action))
        if state["phase"] == HAND_OVER:
            self._finished += (Hand(copy_of(self._states)),)
            if not engine.is_won(state):
                engine.next_hand(state)

    def view(self, seat: str | None = None) -> View:
        """All that a seat has seen of this hand; by default the seat to act."""
        if seat is None and self.is_over:
            raise ImpossiblePositionError("the game is over and nobody is to act; name a seat")
        index = int(self._state["to_act"]) if seat is None else parse_seat(seat)
        return View._of(self._states, index)

    def copy(self) -> Self:
        return self._of(copy_of(self._states), self._finished)

    def __repr__(self) -> str:
        return f"<Game {self.score}, dealer {self.dealer}, actions {self.actions}>"
