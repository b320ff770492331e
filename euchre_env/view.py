"""What one seat has seen: the only thing that an agent is given."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .core import cards, engine
from .core.episodes import observe_first
from .core.frame import ACTIONS
from .core.layout import OBSERVATION_SIZE
from .core.sampling import new_ways, sample_deals
from .core.state import DISCARDING, GAME, HAND_OVER, PLAYING, Array, State, States
from .errors import ConfigError, EuchreError, IllegalActionError, ImpossiblePositionError
from .legality import legal_code, why_illegal
from .notation import (
    CARD_TEXT,
    SEATS,
    SUIT_NAMES,
    parse_action,
    parse_seat,
    split_list,
    texts,
)
from .position import Position, dealt_game
from .rules import as_rules
from .states import as_seed, copy_of, from_bytes, spread_seeds

if TYPE_CHECKING:
    from .game import Game


class View(Position):
    """One seat's knowledge of the hand in play. It holds no other card, and never changes."""

    _seat: int

    @classmethod
    def _of(cls, states: States, seat: int) -> Self:
        view = cls.__new__(cls)
        view._states, view._seat = copy_of(states), seat
        engine.redact(view._state, seat)
        return view

    @property
    def seat(self) -> str:
        return SEATS[self._seat]

    @property
    def hand(self) -> list[str]:
        """The five cards as dealt."""
        return texts(self._state["dealt"][self._seat])

    @property
    def holding(self) -> list[str]:
        """The cards held now."""
        return texts(self._state["hands"][self._seat])

    @property
    def legal(self) -> list[str]:
        """The legal actions; none unless this seat is to act."""
        return texts(engine.legal(self._state)) if self._state["to_act"] == self._seat else []

    def observation(self) -> dict[str, Array]:
        """The `observation` and `action_mask` that the environments give this seat."""
        return observation_of(self._states, self._seat)

    def to_dict(self) -> dict[str, Any]:
        """A request of the bot protocol."""
        return {
            "rules": self.rules.to_dict(),
            "seat": self.seat,
            "dealer": self.dealer,
            "score": self.score,
            "upcard": self.upcard,
            "hand": self.hand,
            "actions": self.actions,
            "legal": self.legal,
        }

    @classmethod
    def from_dict(cls, request: Mapping[str, Any]) -> Self:
        """Rebuild a view from text, refusing one that no game could reach."""
        if not isinstance(request, Mapping):
            raise ImpossiblePositionError(
                "a view must be an object with seat, dealer, upcard, hand"
            )
        for key in ("seat", "dealer", "upcard", "hand"):
            if key not in request:
                raise ImpossiblePositionError(f'the view has no "{key}"')
        seat = parse_seat(request["seat"])
        states = dealt_game(
            as_rules(request.get("rules")),
            {request["seat"]: request["hand"]},
            request["upcard"],
            request["dealer"],
            request.get("score"),
        )
        for number, action in enumerate(split_list(request.get("actions", []), "actions"), 1):
            try:
                _replay(states[0], seat, action)
            except EuchreError as error:
                raise ImpossiblePositionError(f"action {number}: {error}") from None
        view = cls._of(states, seat)
        view._sample(1, 0)
        if "legal" in request:
            claimed = {parse_action(action) for action in split_list(request["legal"], "legal")}
            if claimed != set(map(parse_action, view.legal)):
                raise ImpossiblePositionError(
                    f'"legal" does not fit the position, where it is {view.legal}'
                )
        return view

    def sample(self, count: int = 1, seed: int | None = None) -> list["Game"]:
        """Games at this point, drawn uniformly from the deals that agree with all that was seen."""
        from .game import Game

        if count < 0:
            raise ConfigError(f"cannot sample {count} deals")
        seed = as_seed(seed)
        deals = self._sample(count, seed)
        for deal, later_deals in zip(deals, spread_seeds(count, seed), strict=True):
            engine.seed_streams(deal, later_deals)
        return [Game._of(copy_of(deals[row : row + 1])) for row in range(count)]

    def _sample(self, count: int, seed: int) -> States:
        deals = np.empty(count, GAME)
        stream = np.array([seed], np.uint64)
        if not sample_deals(self._states, 0, self._seat, new_ways(), stream, deals):
            raise ImpossiblePositionError(
                "no deal fits: the unseen cards cannot fill the other hands, given what they showed"
            )
        return deals

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash((self._seat, *self.hand, *self.actions))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._states.tobytes(), self._seat)

    def __repr__(self) -> str:
        return f"View.from_dict({self.to_dict()})"


def _restore(data: bytes, seat: int) -> View:
    return View._of(from_bytes(data), seat)


def observation_of(games: States, seat: int) -> dict[str, Array]:
    observation, mask = np.empty(OBSERVATION_SIZE, np.float32), np.empty(ACTIONS, np.int8)
    observe_first(games, seat, observation, mask)
    return {"observation": observation, "action_mask": mask}


def _replay(game: State, viewer: int, action: str) -> None:
    actor = int(game["to_act"])
    if actor == viewer or game["phase"] == HAND_OVER:
        engine.apply(game, legal_code(game, action))
        return
    code = parse_action(action)
    if game["phase"] == DISCARDING:
        if code != cards.HIDDEN_DISCARD:
            raise IllegalActionError(
                f'{SEATS[actor]} discards face down here: write just "discard"'
            )
    elif game["phase"] == PLAYING:
        _check_card(game, viewer, code)
    else:
        game["dealt"][actor] = cards.DECK  # for all the viewer knows, it has a natural trump
        if not engine.legal(game) >> code & 1:
            raise IllegalActionError(why_illegal(game, code))
    engine.apply(game, code)


def _check_card(game: State, viewer: int, card: int) -> None:
    actor = int(game["to_act"])
    if card >= cards.CARDS:
        raise IllegalActionError(f"{SEATS[actor]} has to play a card here")
    cannot = f"{SEATS[actor]} cannot play {CARD_TEXT[card]}"
    suit = cards.SUIT_OF[game["trump"], card]
    if game["trick_of"][card]:
        raise IllegalActionError(f"{cannot}: it has been played")
    if card == game["upcard"] and actor != game["taker"]:
        raise IllegalActionError(f"{cannot}: it is the upcard, which that seat did not pick up")
    if not engine.unseen_cards(game, viewer) >> card & 1:
        raise IllegalActionError(f"{cannot}: it was dealt to {SEATS[viewer]}")
    if game["voids"][actor] >> suit & 1:
        raise IllegalActionError(f"{cannot}: it failed to follow {SUIT_NAMES[suit]} earlier")
