"""Facts about how moves compare, whatever the stage of the hand."""

from ...core.cards import NONE
from ...game import View
from ...game.position import state_of
from ..phrases import compared, counted, doing, instead, often, percent, the
from ..play_outs import Chance
from . import Fact


class OnlyChoice(Fact):
    def words(self, view: View) -> str:
        return "it is your only choice"


class Decided(Fact):
    def words(self, view: View) -> str:
        return "the points are already decided, so any card will do"


class Outcome(Fact):
    """The result in which two moves differ most: both are chances that "we net" so many points."""

    ours: Chance
    other: Chance

    def words(self, view: View) -> str:
        game, least = state_of(view), int(self.ours.subject or 0)
        if game.maker != NONE:
            if (game.maker ^ game.to_act) & 1:
                aim = "euchre them" if least > 0 else "stop the march"
            else:
                aim = "take all five" if least > 1 else "make it"
            return f"you {aim} {compared(view, self.ours, self.other)}"
        if least > 0:
            points = f" at least {counted(least, 'point')}" if least > 1 else ""
            return f"your side scores{points} {compared(view, self.ours, self.other)}"
        points = f" at least {counted(1 - least, 'point')}" if least else ""
        return (
            f"they score{points} {often(1 - self.ours.share)}, "
            f"against {percent(1 - self.other.share)} {instead(view, self.other.move)}"
        )


class Gain(Fact):
    """The last resort, where no one result stands out."""

    other: str
    points: float  # weighed by the score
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
    """The other move scores more points on average."""

    other: str

    def words(self, view: View) -> str:
        return f"at this score it wins the game more often than {doing(view, self.other)}, which scores more"
