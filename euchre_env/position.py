"""What anyone at the table can see, read from a game record. `Game` and `View` share it."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .core.cards import BEATERS, CARDS, NONE, bitboard
from .core.engine import start_hand
from .core.state import State, States
from .errors import ImpossiblePositionError
from .notation import (
    ACTION_TEXT,
    CARD_TEXT,
    SEATS,
    SIDES,
    SUITS,
    parse_card,
    parse_cards,
    parse_seat,
)
from .rules import Rules
from .states import blank_games, rules_of

PHASES = ("round one", "round two", "lone defence", "discard", "play", "over")


class Trick(NamedTuple):
    plays: list[tuple[str, str]]  # seat and card, in the order played
    winner: str  # so far, if the trick is in progress


def _seat(index: int) -> str | None:
    return None if index == NONE else SEATS[index]


class Position:
    _states: States  # of length one

    @property
    def _state(self) -> State:
        return self._states[0]

    @property
    def rules(self) -> Rules:
        return rules_of(self._state)

    @property
    def phase(self) -> str:
        """`round one`, `round two`, `lone defence`, `discard`, `play` or `over`."""
        return PHASES[int(self._state["phase"])]

    @property
    def to_act(self) -> str | None:
        return _seat(self._state["to_act"])

    @property
    def dealer(self) -> str:
        return SEATS[int(self._state["dealer"])]

    @property
    def upcard(self) -> str:
        return CARD_TEXT[int(self._state["upcard"])]

    @property
    def score(self) -> dict[str, int]:
        return dict(zip(SIDES, self._state["score"].tolist(), strict=True))

    @property
    def trump(self) -> str | None:
        trump = int(self._state["trump"])
        return None if trump == NONE else SUITS[trump]

    @property
    def maker(self) -> str | None:
        return _seat(self._state["maker"])

    @property
    def sitting_out(self) -> list[str]:
        return [seat for index, seat in enumerate(SEATS) if self._state["sitting_out"] >> index & 1]

    @property
    def tricks_won(self) -> dict[str, int]:
        return dict(zip(SIDES, self._state["tricks"].tolist(), strict=True))

    @property
    def actions(self) -> list[str]:
        """This hand so far, from the dealer's left."""
        return [ACTION_TEXT[code] for _, code in moves_of(self._state)]

    @property
    def history(self) -> list[tuple[str, str]]:
        """`actions`, each with its seat."""
        return [(SEATS[seat], ACTION_TEXT[code]) for seat, code in moves_of(self._state)]

    @property
    def tricks(self) -> list[Trick]:
        """This hand's tricks, the one in progress included."""
        plays = [(seat, code) for seat, code in moves_of(self._state) if code < CARDS]
        size = 4 - len(self.sitting_out)
        tricks = []
        for start in range(0, len(plays), size):
            trick = plays[start : start + size]
            winner, best = trick[0]
            for seat, card in trick:
                if BEATERS[self._state["trump"], best] >> card & 1:
                    winner, best = seat, card
            tricks.append(Trick([(SEATS[s], CARD_TEXT[c]) for s, c in trick], SEATS[winner]))
        return tricks


def moves_of(game: State) -> list[tuple[int, int]]:
    count = game["moves"]
    return list(zip(game["actors"][:count].tolist(), game["history"][:count].tolist(), strict=True))


def set_score(game: State, score: Mapping[str, int] | None) -> None:
    if score is None:
        return
    if not isinstance(score, Mapping) or set(score) != set(SIDES):
        raise ImpossiblePositionError(f'a score looks like {{"NS": 8, "EW": 9}}, not {score!r:.60}')
    for side, name in enumerate(SIDES):
        points: Any = score[name]
        if isinstance(points, bool) or not hasattr(points, "__index__"):
            raise ImpossiblePositionError(
                f"{name}'s score must be a whole number, not {points!r:.40}"
            )
        if not 0 <= points < int(game["target"]):
            raise ImpossiblePositionError(
                f"{name} cannot have {points} points during a game to {game['target']}"
            )
        game["score"][side] = points


def dealt_game(
    rules: Rules,
    hands: Mapping[str, str | Iterable[str]],
    upcard: str,
    dealer: str,
    score: Mapping[str, int] | None,
) -> States:
    """A record at the start of the bidding. Seats that `hands` leaves out hold nothing."""
    games = blank_games(rules)
    game = games[0]
    game["upcard"], game["dealer"] = parse_card(upcard), parse_seat(dealer)
    set_score(game, score)
    places = {int(game["upcard"]): "the upcard"}
    for name, hand in hands.items():
        seat, cards = parse_seat(name), parse_cards(hand)
        if len(cards) != 5:
            raise ImpossiblePositionError(f"{SEATS[seat]} must be dealt 5 cards, not {len(cards)}")
        for card in cards:
            if card in places:
                raise ImpossiblePositionError(
                    f"{CARD_TEXT[card]} is dealt twice: {places[card]} and in {SEATS[seat]}'s hand"
                )
            places[card] = f"in {SEATS[seat]}'s hand"
        game["dealt"][seat] = bitboard(cards)
    start_hand(game)
    return games
