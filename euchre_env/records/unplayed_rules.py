"""House rules that records use and that are not played here: the deals on which each bears."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..core.cards import NONE
from ..core.one_game import OneGame
from ..core.state import HAND_OVER
from ..game import Hand
from ..game.narration import side_of
from ..game.notation import SEATS

_TOKENS_FOR_A_POINT = 4


class UnplayedRule(NamedTuple):
    """Of a rule that we know only by name, nobody can say where it bears."""

    name: str  # as the file has it
    # Given a hand with a maker and the hands before it. For an unfinished hand: whether it may.
    bears_on: Callable[[OneGame, Sequence[OneGame]], bool] | None = None
    # For a finished hand on which it bears. Those of the defenders are negative.
    makers_points: Callable[[OneGame], int] = lambda game: 0

    @property
    def note(self) -> str:
        effect = (
            "deals on which it bears are not graded, and the other grades take no account of it"
            if self.bears_on
            else "deals are scored and graded without it, unless they break the other rules"
        )
        return f"the house rule {self.name} is not played here: {effect}"

    def points(self, game: OneGame) -> list[int] | None:
        """For N-S and E-W."""
        if game.phase != HAND_OVER:
            return None
        points = self.makers_points(game)
        for_makers_first = [max(points, 0), max(-points, 0)]
        return for_makers_first if game.maker % 2 == 0 else for_makers_first[::-1]


def _makers_tricks(game: OneGame) -> int:
    return game.tricks[game.maker % 2]


def _defenders_tricks(game: OneGame) -> int:
    return game.tricks[1 - game.maker % 2]


def loner_needs_five(name: str) -> UnplayedRule:
    """It bears on every lone hand, as both sides then play for another aim."""

    def makers_points(game: OneGame) -> int:
        return game.lone_march_points if _makers_tricks(game) == 5 else -game.lone_euchre_points

    return UnplayedRule(name, lambda game, _: bool(game.alone), makers_points)


def tricksters_rule(option: str) -> UnplayedRule:
    """The rule that an option of Trickster Cards turns on."""
    return loner_needs_five(option) if option == "aloneTake5" else UnplayedRule(f"{option:.40}")


def lone_march_pays(name: str, points: int) -> UnplayedRule:
    def bears_on(game: OneGame, _: Sequence[OneGame]) -> bool:
        return bool(game.alone) and _defenders_tricks(game) == 0

    return UnplayedRule(name, bears_on, lambda _: points)


def lone_euchre_pays(name: str, points: int) -> UnplayedRule:
    def bears_on(game: OneGame, _: Sequence[OneGame]) -> bool:
        return bool(game.alone) and game.lone_defender == NONE and _makers_tricks(game) < 3

    return UnplayedRule(name, bears_on, lambda _: -points)


def fast_break(name: str) -> UnplayedRule:
    """Nobody scores if the defenders take the first two tricks and no more."""

    def bears_on(game: OneGame, _: Sequence[OneGame]) -> bool:
        finished = Hand(game).tricks[: min(sum(game.tricks), 2)]
        makers_won_one = any(trick.winner in side_of(SEATS[game.maker]) for trick in finished)
        return not makers_won_one and _defenders_tricks(game) <= 2

    return UnplayedRule(name, bears_on, lambda _: 0)


def four_trick_tokens(name: str) -> UnplayedRule:
    """Makers with a partner earn a token for exactly four tricks. Four tokens buy a point."""

    def may_earn_one(game: OneGame) -> bool:
        return not game.alone and _makers_tricks(game) <= 4 and _defenders_tricks(game) <= 1

    def bears_on(game: OneGame, earlier: Sequence[OneGame]) -> bool:
        if not may_earn_one(game):
            return False
        made = (hand for hand in earlier if hand.maker % 2 == game.maker % 2)
        tokens = sum(hand.phase == HAND_OVER and may_earn_one(hand) for hand in made)
        return (tokens + 1) % _TOKENS_FOR_A_POINT == 0

    return UnplayedRule(name, bears_on, lambda _: 2)
