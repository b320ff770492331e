"""Facts about how moves compare, whatever the stage of the hand."""

from ...core.cards import NONE
from ...core.state import DEFENDING
from ...game import View
from ...game.position import state_of
from ..phrases import counted, doing, instead, often, percent, the
from ..play_outs import Chance
from . import Fact


class OnlyChoice(Fact):
    def words(self, view: View) -> str:
        return "it is your only choice"


class Decided(Fact):
    def words(self, view: View) -> str:
        return "the points are already decided, so any card will do"


def _result(view: View, chance: Chance) -> tuple[str, bool]:
    """What it means that "we net" so many points, and whether that tells of our success."""
    game, least = state_of(view), int(chance.subject or 0)
    # Until the defenders have chosen, a euchre may be worth more than one amount.
    if game.maker == NONE or (game.phase == DEFENDING and least > 2):
        points = least if least > 0 else 1 - least
        amount = f" at least {counted(points, 'point')}" if points > 1 else ""
        return (f"your side scores{amount}", True) if least > 0 else (f"they score{amount}", False)
    if (game.maker ^ game.to_act) & 1:
        return "your side euchres them" if least > 0 else "your side stops the march", True
    return "your side takes all five" if least > 1 else "your side makes it", True


class Outcome(Fact):
    """The result in which two moves differ most: both are chances that "we net" so many points."""

    ours: Chance
    other: Chance

    def words(self, view: View) -> str:
        result, is_ours = _result(view, self.ours)
        ours, other = (c.share if is_ours else 1 - c.share for c in (self.ours, self.other))
        otherwise = instead(view, self.other.move)
        if self.ours.share == 1:  # which may well be certain, so no figure is put on it
            return f"{otherwise}, {result} {'only ' if is_ours and other else ''}{often(other)}"
        return f"{result} {often(ours)}, against {percent(other)} {otherwise}"


class Prospects(Fact):
    """What the advised move leads to, where no other is worse and no tactic applies."""

    ours: Chance

    def words(self, view: View) -> str:
        return f"after this, {_result(view, self.ours)[0]} {often(self.ours.share)}"


class CanOnlyLose(Fact):
    other: str

    def words(self, view: View) -> str:
        return f"{doing(view, self.other)} is a needless risk: now and then it costs you"


class Gain(Fact):
    """The last resort, where no one result stands out."""

    other: str
    points: float
    ci95: float

    def words(self, view: View) -> str:
        return f"it is worth about {self.points:.2f} points more than {doing(view, self.other)}"


class AsGood(Fact):
    moves: tuple[str, ...]

    def words(self, view: View) -> str:
        if len(self.moves) == len(view.legal) - 1 > 1:
            return "every other choice is just as good"
        return f"{doing(view, *self.moves)} is just as good"


class Touching(Fact):
    """No card that still counts lies between these and the advised one, and they did as well."""

    cards: tuple[str, ...]

    def words(self, view: View) -> str:
        return f"{the(*self.cards, word='or')} is just as good, since they now rank as equals"


class WinsAsOften(Fact):
    """Level for the game, but not in points."""

    moves: tuple[str, ...]

    def words(self, view: View) -> str:
        return f"at this score, {doing(view, *self.moves)} wins the game about as often"


class Unsure(Fact):
    moves: tuple[str, ...]
    blocks_loner: bool  # it is a call that expects to be euchred

    def words(self, view: View) -> str:
        aim = ", to block a loner," if self.blocks_loner else ""
        return f"the search cannot tell whether {doing(view, *self.moves)}{aim} is better or worse"


class ForTheGame(Fact):
    other: str
    scores_more: bool  # the other move does, on average

    def words(self, view: View) -> str:
        rest = ", which scores more" if self.scores_more else ""
        return f"at this score it wins the game more often than {doing(view, self.other)}{rest}"
