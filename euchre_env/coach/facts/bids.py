"""Facts about the bidding."""

from ...game import View
from ...game.narration import SUIT_NAME
from ..phrases import compared, counted, doing, listed, often, the
from ..play_outs import Chance
from . import Fact


class Holding(Fact):
    """The hand if that suit is trump, with the upcard where this seat would take it."""

    suit: str
    trumps: tuple[str, ...]
    bowers: tuple[str, ...]  # of "right" and "left"
    aces: tuple[str, ...]  # in side suits
    has_upcard: bool
    partner_has_upcard: bool

    def summary(self) -> str:
        if self.suit == "N":
            return counted(len(self.aces), "ace")
        parts, rest = [], len(self.trumps) - len(self.bowers)
        if self.bowers:
            parts.append("both bowers" if len(self.bowers) == 2 else f"the {self.bowers[0]} bower")
        if rest or not self.bowers:
            parts.append(counted(rest, "other trump" if self.bowers else "trump"))
        if self.aces:
            parts.append(
                "a side ace" if len(self.aces) == 1 else counted(len(self.aces), "side ace")
            )
        return listed(parts)

    def words(self, view: View) -> str:
        if self.has_upcard:
            return f"counting the upcard, you have {self.summary()}"
        if self.partner_has_upcard:
            return f"your partner picks up a trump, and you have {self.summary()}"
        return f"you have {self.summary()}"


class SureTricks(Fact):
    suit: str
    trumps: tuple[str, ...]
    tricks: int

    def words(self, view: View) -> str:
        if self.tricks == 5:
            return "your trumps are sure of all five tricks"
        return f"your trumps are sure of {counted(self.tricks, 'trick')}, so you cannot be euchred"


class TooWeak(Fact):
    holding: Holding
    gives_bower: bool  # the upcard is the right bower, and an opponent would take it
    euchred: Chance

    def words(self, view: View) -> str:
        call, hand = doing(view, self.euchred.move), self.holding.summary()
        gift = " hands them the right bower, and" if self.gives_bower else ""
        return f"{call} with {hand}{gift} gets you euchred {often(self.euchred.share)}"


class LongerSuit(Fact):
    suit: str
    trumps: int
    other: str
    other_trumps: int

    def words(self, view: View) -> str:
        return (
            f"you have {counted(self.trumps, 'trump')} in {SUIT_NAME[self.suit]}, "
            f"and {counted(self.other_trumps, 'trump')} in {SUIT_NAME[self.other]}"
        )


class CallsNext(Fact):
    turned_down: str

    def words(self, view: View) -> str:
        return (
            f"this is next: the dealer turned down {SUIT_NAME[self.turned_down]}, "
            "which makes a bower of that colour less likely there"
        )


class BlocksLoner(Fact):
    euchre_points: int
    lone_points: int
    would_lose: bool  # the game, to a loner's march but not to a euchre
    lone_march: Chance

    def words(self, view: View) -> str:
        prize = "the game" if self.would_lose else counted(self.lone_points, "point")
        return (
            f"give up {counted(self.euchre_points, 'point')} if you must, to block a loner: "
            f"after a pass they go alone and take {prize} {often(self.lone_march.share)}"
        )


class LastChance(Fact):
    """The other side needs one point, so that a euchre costs no more than their making it."""

    def words(self, view: View) -> str:
        return "they need only one point, so being euchred is no worse than letting them make it"


class WaitsToCall(Fact):
    suit: str
    is_next: bool
    called: Chance

    def words(self, view: View) -> str:
        name = SUIT_NAME[self.suit]
        aim = (
            f"for next: your side gets to call {name}"
            if self.is_next
            else f"for {name}: your side gets to call that suit"
        )
        return f"wait {aim} {often(self.called.share)}"


class CouldWait(Fact):
    """Passing is just as good as the advised call, since this suit may be called later."""

    waiting: WaitsToCall

    def words(self, view: View) -> str:
        name = SUIT_NAME[self.waiting.suit]
        return f"it is just as good to pass and wait for {f'next, {name}' if self.waiting.is_next else name}"


class WaitsToEuchre(Fact):
    euchres: Chance

    def words(self, view: View) -> str:
        return f"let them call: after a pass you euchre them, for two points, {often(self.euchres.share)}"


class WaitsForPartner(Fact):
    lone_march: Chance

    def words(self, view: View) -> str:
        return f"leave it to your partner, who goes alone and takes all five {often(self.lone_march.share)}"


class WorthALoner(Fact):
    points: int
    march: Chance

    def words(self, view: View) -> str:
        return f"alone you take all five, for {counted(self.points, 'point')}, {often(self.march.share)}"


class NoNeedForALoner(Fact):
    need: int

    def words(self, view: View) -> str:
        return f"you need only {counted(self.need, 'point')} to win, so a loner's bonus is no use to you"


class NeedsPartner(Fact):
    ours: Chance
    alone: Chance

    def words(self, view: View) -> str:
        return (
            f"you need your partner's help: you are euchred {compared(view, self.ours, self.alone)}"
        )


class FewLoneMarches(Fact):
    ours: Chance
    alone: Chance

    def words(self, view: View) -> str:
        return f"with your partner's help you take all five {compared(view, self.ours, self.alone)}"


class SwapsLowCards(Fact):
    cards: tuple[str, ...]

    def words(self, view: View) -> str:
        return f"you can swap three low cards, of {the(*self.cards)}, for three from the kitty"
