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

    def _trumps(self) -> list[str]:
        parts = ["the joker"] if "B" in self.trumps else []
        rest = len(self.trumps) - len(parts) - len(self.bowers)
        if self.bowers:
            parts.append("both bowers" if len(self.bowers) == 2 else f"the {self.bowers[0]} bower")
        if self.suit != "N" and (rest or not parts):
            parts.append(counted(rest, "other trump" if parts else "trump"))
        return parts

    def summary(self, with_aces: bool = True) -> str:
        parts = self._trumps()
        if self.suit == "N":
            parts.append(counted(len(self.aces), "ace"))
        elif self.aces and with_aces:
            parts.append(
                "a side ace" if len(self.aces) == 1 else counted(len(self.aces), "side ace")
            )
        return listed(parts) + (" (counting the upcard)" if self.has_upcard else "")

    def words(self, view: View) -> str:
        start = "your partner picks up a trump, and " if self.partner_has_upcard else ""
        if "pass" not in view.legal:
            start = "you may not pass, and "
        return f"{start}you have {self.summary()}"


class SureTricks(Fact):
    holding: Holding
    tricks: int

    def words(self, view: View) -> str:
        start = f"with {self.holding.summary(with_aces=False)} you are sure of"
        if self.tricks == 5:
            return f"{start} all five tricks"
        return f"{start} {counted(self.tricks, 'trick')}, so you cannot be euchred"


class TooWeak(Fact):
    holding: Holding
    gives: str | None  # "right bower" or "joker", if that is the upcard and an opponent's to take
    euchred: Chance

    def words(self, view: View) -> str:
        call, hand = doing(view, self.euchred.move), self.holding.summary()
        gift = f" offers them the {self.gives}, and" if self.gives else ""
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
    euchre_points: int | None  # None where a defender could raise them by going alone
    lone_points: int
    would_lose: bool  # the game, to a loner's march
    lone_march: Chance

    def words(self, view: View) -> str:
        prize = "the game" if self.would_lose else counted(self.lone_points, "point")
        risk = "risk a euchre"
        if self.euchre_points:
            risk = f"give up {counted(self.euchre_points, 'point')} if you must,"
        return (
            f"{risk} to block a loner: "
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
        aim, name = "next" if self.is_next else "round two", SUIT_NAME[self.suit]
        return f"wait for {aim}: your side gets to call {name} {often(self.called.share)}"


class CouldWait(Fact):
    """Passing is just as good as the advised call, since this suit may be called later."""

    waiting: WaitsToCall

    def words(self, view: View) -> str:
        name = SUIT_NAME[self.waiting.suit]
        return f"it is just as good to pass and wait for {f'next, {name}' if self.waiting.is_next else name}"


class WaitsToEuchre(Fact):
    euchres: Chance

    def words(self, view: View) -> str:
        return f"let them call: after a pass you euchre them {often(self.euchres.share)}"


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


class NoBonus(Fact):
    def words(self, view: View) -> str:
        return "under these rules, playing alone earns no extra points"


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


class WorthDefendingAlone(Fact):
    points: int
    alone: Chance
    together: Chance

    def words(self, view: View) -> str:
        return (
            f"a lone defender's euchre scores {counted(self.points, 'point')}, "
            f"and your side euchres them {compared(view, self.alone, self.together)}"
        )


class FewLoneEuchres(Fact):
    alone: Chance

    def words(self, view: View) -> str:
        return f"alone you would need three tricks, and you take them {often(self.alone.share)}"


class Swap(Fact):
    """The three cards that going under puts in the kitty."""

    cards: tuple[str, ...]
    is_advised: bool

    def words(self, view: View) -> str:
        swap = f"swap {the(*self.cards)} for three unseen cards"
        if self.is_advised:
            return f"{swap}, which may be better, and then bid"
        return f"to go under, {swap}"
