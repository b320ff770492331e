"""A whole game, and what one seat has seen of it. Each makes the other, so they share a file."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeVar

from .._util.arguments import checked, checked_index
from .._util.arrays import Array
from .._util.errors import ConfigError, IllegalActionError, ImpossiblePositionError
from .._util.seeds import as_seed, spread_seeds
from ..core.one_game import OneGame
from ..core.sampling import sampled
from ..core.state import HAND_OVER
from ..encoding import Encoding
from .notation import SEATS, SIDES, parse_action, parse_seat, split_list, texts
from .position import Hand, Position, state_of
from .prompts import prompt_for
from .protocol import dealt_game, read_request
from .refusals import action_from_text, action_to_text, legal_code, legal_in_order
from .rules import RulesLike, as_rules, encoding_for

MOST_SAMPLES = 100_000


class Game(Hand):
    """A game to the target score. The next hand is dealt as soon as one ends."""

    _finished: tuple[Hand, ...] = ()
    _encoding: int | None = None  # that of the environment which it came from

    def __init__(self, rules: RulesLike = None, seed: int | None = None) -> None:
        super().__init__(OneGame.new(as_rules(rules), as_seed(seed)))

    @classmethod
    def from_deal(
        cls,
        hands: Mapping[str, str | Iterable[str]],
        upcard: str,
        dealer: str,
        *,
        kitty: str | Iterable[str] | None = None,
        score: Mapping[str, int] | None = None,
        rules: RulesLike = None,
        seed: int | None = None,
    ) -> Self:
        """A game whose first hand is this deal, with its `kitty` from the top.

        `seed` decides the later deals, and the kitty's order if that is not given.
        """
        if not isinstance(hands, Mapping) or sorted(map(parse_seat, hands)) != [0, 1, 2, 3]:
            raise ImpossiblePositionError("a deal needs one hand for each of N, E, S and W")
        state = dealt_game(as_rules(rules), hands, upcard, dealer, score, kitty)
        state.seed(as_seed(seed))
        if kitty is None:
            state.stack_kitty()
        return game_at(state, (), cls)

    @property
    def is_over(self) -> bool:
        return self._state.phase == HAND_OVER

    @property
    def winner(self) -> str | None:
        """`NS` or `EW`, once the game is won."""
        return max(SIDES, key=self.score.__getitem__) if self._state.is_won else None

    @property
    def finished_hands(self) -> list[Hand]:
        """Every hand that has ended, pass-outs included, oldest first."""
        return list(self._finished)

    def legal_actions(self) -> list[str]:
        """In the order of the action mask."""
        return legal_in_order(self._state, self._encoding)

    def apply(self, action: str) -> None:
        """Take an action for the seat to act, or raise a `ValueError` and change nothing."""
        state = self._state
        state.apply(legal_code(state, action))
        if state.phase == HAND_OVER:
            self._finished += (Hand(state.copy()),)
            if not state.is_won:
                state.next_hand()

    def view(self, seat: str | None = None) -> "View":
        """All that a seat has seen of this hand; by default the seat to act."""
        if seat is None and self.is_over:
            raise ImpossiblePositionError("the game is over and nobody is to act; name a seat")
        viewer = self._state.to_act if seat is None else parse_seat(seat)
        return View(self._state, viewer, self._encoding, self._finished)

    def at(self, hand: int, move: int) -> Self:
        """A copy of the game as it stood before that move of that hand. Both count from 0."""
        hands: list[Hand | Game] = [*self._finished] if self.is_over else [*self._finished, self]
        hand = checked_index("hand", hand, len(hands))
        *positions, last = state_of(hands[hand]).replay()
        positions += [] if last.phase == HAND_OVER else [last]
        position = positions[checked_index("move", move, len(positions))]
        return game_at(position, self._finished[:hand], type(self), self._encoding)

    def position(self, hand: int, move: int) -> "View":
        """What the seat that made that move of that hand had seen."""
        return self.at(hand, move).view()

    def copy(self) -> Self:
        return game_at(self._state, self._finished, type(self), self._encoding)

    __copy__ = copy


Kind = TypeVar("Kind", bound=Game)


def game_at(
    state: OneGame, finished: Iterable[Hand], kind: type[Kind], encoding: int | None = None
) -> Kind:
    """A game that goes on from a copy of this record."""
    game = kind.__new__(kind)
    vars(game).update(_state=state.copy(), _finished=tuple(finished), _encoding=encoding)
    return game


def encoding_spoken_by(game: Game) -> int | None:
    """That of the environment which it came from, if it came from one."""
    return game._encoding  # noqa: SLF001


class View(Position):
    """One seat's knowledge of the hand in play. It holds no other card, and never changes."""

    def __init__(
        self,
        state: OneGame,
        seat: int,
        encoding: int | None = None,
        finished: Iterable[Hand] | None = None,
    ) -> None:
        """`finished` are the game's finished hands, where those are known."""
        self._state, self._seat, self._encoding = state.seen_by(seat), seat, encoding
        self._endings: list[View] | None = None
        if finished is not None:
            self._endings = [_ending(hand, seat) for hand in finished]
            if state.phase == HAND_OVER and self._endings[-1:] == [self]:
                self._endings.pop()

    @property
    def seat(self) -> str:
        return SEATS[self._seat]

    @property
    def hand(self) -> list[str]:
        """The five cards as dealt."""
        return texts(self._state.dealt[self._seat])

    @property
    def holding(self) -> list[str]:
        """The cards held now."""
        return texts(self._state.hands[self._seat])

    @property
    def legal(self) -> list[str]:
        """The legal actions, in the order of the action mask; none unless this seat is to act."""
        is_to_act = self._state.to_act == self._seat
        return legal_in_order(self._state, self._encoding) if is_to_act else []

    def in_encoding(self, encoding: int) -> "View":
        """The same view, with its observation, its integers and `legal` in that encoding."""
        other = copy.copy(self)
        vars(other).update(_encoding=self._spoken(encoding).version)
        return other

    def observation(self, encoding: int | None = None) -> dict[str, Array]:
        """The `observation` and `action_mask` that the environments give this seat.

        A view from an environment speaks that environment's encoding. Any other speaks 1, or 2
        under rules that 1 cannot express.
        """
        observations, masks = self._spoken(encoding).observations(self._state, seat=self._seat)
        return {"observation": observations[0], "action_mask": masks[0]}

    def action_to_text(self, action: int, encoding: int | None = None) -> str:
        """What an index of `action_mask` means here."""
        return action_to_text(self._spoken(encoding), self._acting(), action)

    def action_from_text(self, text: str, encoding: int | None = None) -> int:
        """The index in `action_mask` of a legal action."""
        return action_from_text(self._spoken(encoding), self._acting(), text)

    def _spoken(self, encoding: int | None) -> Encoding:
        return encoding_for([self.rules], self._encoding if encoding is None else encoding)

    def _acting(self) -> OneGame:
        if self._state.to_act != self._seat:
            raise IllegalActionError(f"{self.seat} is not to act, so actions have no meaning")
        return self._state

    def to_prompt(self) -> str:
        """The rules in play, the hand so far and the choices, in plain English."""
        return prompt_for(self)

    def to_dict(self) -> dict[str, Any]:
        """A request of the bot protocol."""
        keys: tuple[str, ...] = "seat", "dealer", "score", "upcard", "hand", "actions", "legal"
        keys += ("kitty",) * bool(self.kitty)
        return {"rules": self.rules.to_dict()} | {key: getattr(self, key) for key in keys}

    @classmethod
    def from_dict(cls, request: Mapping[str, Any]) -> Self:
        """Rebuild a view from text, refusing one that no game could reach."""
        view = cls(*read_request(request))
        claimed = split_list(request.get("legal", view.legal), "legal")
        if set(map(parse_action, claimed)) != set(view.legal):
            raise ImpossiblePositionError(
                f'"legal" does not fit the position, where it is {view.legal}'
            )
        return view

    @checked
    def sample(self, count: int = 1, seed: int | None = None, policy: Any = None) -> list[Game]:
        """Games at this point, drawn from the deals that agree with all that was seen.

        They are drawn uniformly or, given a model's name, by how likely it makes the others' moves.
        """
        if not 0 <= count <= MOST_SAMPLES:
            raise ConfigError(f"count must be from 0 to {MOST_SAMPLES:,}, not {count}")
        seed = as_seed(seed)
        if policy is None:
            deals = sampled(self._state, self._seat, count, seed)
        else:
            from ..search.beliefs import equally_believed  # the one import against the layers

            deals = equally_believed(policy, self._state, self._seat, count, seed)
        deals.seed(deals.rows, spread_seeds(count, seed))
        return [game_at(deals[row], (), Game, self._encoding) for row in range(count)]

    def __eq__(self, other: object) -> bool:
        """Views of one position are equal, whichever encodings they speak."""
        return isinstance(other, View) and self._facts() == other._facts()

    def _facts(self) -> dict[str, Any]:
        return {key: value for key, value in self.to_dict().items() if key != "legal"}

    def __hash__(self) -> int:
        return hash((self._seat, *self.hand, *self.actions))

    def __repr__(self) -> str:
        return f"View.from_dict({self.to_dict()})"


def _ending(hand: Hand, seat: int) -> View:
    """Each is made once, as every later view of that seat holds it."""
    made: dict[int, View] = vars(hand).setdefault("_endings_seen", {})
    if seat not in made:
        made[seat] = View(state_of(hand), seat)
    return made[seat]


def endings_before(view: View) -> list[View] | None:
    """How this game's earlier hands ended, as that seat saw it; None for a view without a game."""
    return view._endings  # noqa: SLF001
