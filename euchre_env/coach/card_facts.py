"""Facts about the play of the cards. `card` is the advised one, and `other` the one it is set against."""

from ..game import View
from ..game.drawing import SUIT_NAME, pretty
from .facts import Chance, Fact, compared, often, one_of, percent, seats, the


def _sure(is_sure: bool) -> str:
    return ", and they cannot beat it" if is_sure else ""


class OnlyWinner(Fact):
    card: str
    seat: str
    to_beat: str
    is_sure: bool

    def words(self, view: View) -> str:
        beaten = f"{seats(self.seat)}'s {pretty(self.to_beat)}"
        return f"it is your only way to beat {beaten}{_sure(self.is_sure)}"


class Beats(Fact):
    card: str
    other: str | None
    seat: str
    to_beat: str
    is_ruff: bool
    is_sure: bool

    def words(self, view: View) -> str:
        beaten = (
            f"{'trumps' if self.is_ruff else 'beats'} {seats(self.seat)}'s {pretty(self.to_beat)}"
        )
        if not self.other:
            return f"it {beaten}"
        if self.is_sure:
            return f"it {beaten} and is sure of the trick, which {the(self.other)} cannot win"
        return f"it {beaten}, while {the(self.other)} cannot win"


class ThirdHandHigh(Fact):
    card: str
    ours: Chance
    other: Chance

    def words(self, view: View) -> str:
        return f"third hand plays high: your side takes the trick {compared(view, self.ours, self.other)}"


class HighEnough(Fact):
    """The other card would be winning too, but could still be beaten."""

    card: str
    other: str
    threats: tuple[str, ...]
    is_ruff: bool
    is_sure: bool

    def words(self, view: View) -> str:
        who, rest = seats(*self.threats), ", but not this one" if self.is_sure else ""
        if self.is_ruff:
            return f"trump high: {who} could overtrump {the(self.other)}{rest}"
        return f"{who} could beat {the(self.other)}{rest}"


class Outranks(Fact):
    card: str
    other: str
    between: tuple[str, ...]  # which an opponent may hold
    is_sure: bool

    def words(self, view: View) -> str:
        threat = f"{the(*self.between, word='or')} could beat {the(self.other)}"
        return (
            f"they cannot beat it, while {threat}"
            if self.is_sure
            else f"{threat}, but not this card"
        )


class Tells(Fact):
    """The other card ranks as its equal, so only what the table makes of the two can differ."""

    card: str
    other: str

    def words(self, view: View) -> str:
        return (
            f"{the(self.other)} ranks as its equal, but the others cannot know that you hold both"
        )


class LowEnough(Fact):
    card: str
    other: str
    is_ruff: bool
    is_sure: bool

    def words(self, view: View) -> str:
        if self.is_sure:
            return f"it is high enough to be sure of the trick, and saves {the(self.other)}"
        if self.is_ruff:
            return f"trump low, and save {the(self.other)} for a later trick"
        return f"it beats what has been played, and saves {the(self.other)} for a later trick"


class CoversPartner(Fact):
    card: str
    partners: str
    threats: tuple[str, ...]
    is_sure: bool

    def words(self, view: View) -> str:
        rest = ", but not this card" if self.is_sure else ""
        return (
            f"{seats(*self.threats)} could still beat your partner's {pretty(self.partners)}{rest}"
        )


class TakesTheLead(Fact):
    card: str
    partners: str

    def words(self, view: View) -> str:
        return (
            f"overtake your partner's {pretty(self.partners)}, so that the next lead can be yours"
        )


class PartnersTrick(Fact):
    partners: str
    saved: str | None
    is_sure: bool

    def words(self, view: View) -> str:
        state = "has the trick won" if self.is_sure else "is winning the trick"
        rule = f"do not waste {the(self.saved)} on it" if self.saved else "play low"
        return f"your partner's {pretty(self.partners)} {state}, so {rule}"


class LeavesToPartner(Fact):
    saved: str
    partner_takes: Chance

    def words(self, view: View) -> str:
        taken = often(self.partner_takes.share)
        return (
            f"save {the(self.saved)}: your partner, who has yet to play, takes this trick {taken}"
        )


class CannotWin(Fact):
    seat: str
    to_beat: str
    saved: str | None

    def words(self, view: View) -> str:
        rule = f"save {the(self.saved)}" if self.saved else "play low"
        return f"you cannot beat {seats(self.seat)}'s {pretty(self.to_beat)}, so {rule}"


class Cheapest(Fact):
    card: str

    def words(self, view: View) -> str:
        return "it keeps your higher cards for later"


class MakesVoid(Fact):
    card: str
    suit: str

    def words(self, view: View) -> str:
        jack = f"J{self.suit}"  # if it is still held, it is the left bower
        aside = f" ({the(jack)} is a trump)" if jack in set(view.holding) - {self.card} else ""
        return f"it is your last {one_of(self.suit)}{aside}, so you will be free to trump that suit"


class Stopper(Fact):
    kept: str
    loner: str
    takes_a_trick: Chance

    def words(self, view: View) -> str:
        return (
            f"one trick stops {seats(self.loner)}'s march, so keep {the(self.kept)}, "
            f"which takes one {often(self.takes_a_trick.share)}"
        )


class Guards(Fact):
    """The kept card can be played under a higher one, which would otherwise catch `honour`."""

    kept: str
    honour: str

    def words(self, view: View) -> str:
        return (
            f"keep {the(self.kept)} to guard {the(self.honour)}, which could fall to a higher lead"
        )


class KeepsTop(Fact):
    kept: str
    suit: str

    def words(self, view: View) -> str:
        name = "trump" if self.suit == view.trump else one_of(self.suit)
        return f"it keeps {the(self.kept)}, and nobody else can play a higher {name}"


class KeepsTrump(Fact):
    kept: str

    def words(self, view: View) -> str:
        return f"it keeps {the(self.kept)}, which is a trump"


class KeepsLikelier(Fact):
    """Each chance is that of a card taking a trick, if it is the one that is kept."""

    kept: Chance
    spent: Chance

    def words(self, view: View) -> str:
        return (
            f"keep {the(str(self.kept.subject))}: it takes a later trick {often(self.kept.share)}, "
            f"against {percent(self.spent.share)} for {the(str(self.spent.subject))}"
        )


class WorthMoreLater(Fact):
    now: Chance
    later: Chance

    def words(self, view: View) -> str:
        return (
            f"hold {the(self.now.move)} back: it takes a later trick {often(self.later.share)}, "
            f"against {percent(self.now.share)} if you play it now"
        )


class Saves(Fact):
    later: Chance

    def words(self, view: View) -> str:
        saved = the(str(self.later.subject))
        return f"it saves {saved}, which takes a later trick {often(self.later.share)}"


class SureWinner(Fact):
    card: str

    def words(self, view: View) -> str:
        return "they cannot beat it, so it is a sure trick"


class TopOfSuit(Fact):
    card: str
    suit: str

    def words(self, view: View) -> str:
        threat = "the joker" if view.trump == "N" else "a trump"
        return f"nobody else can play a higher {one_of(self.suit)}, so only {threat} can beat it"


class DrawsTrumps(Fact):
    card: str
    seats: tuple[str, ...]  # the opponents who may still hold one
    is_sure: bool
    protected: str | None  # a top card of a side suit

    def words(self, view: View) -> str:
        whose = (
            f"{seats(*self.seats)}, if there is one"
            if len(self.seats) == 1
            else "each opponent who has one"
        )
        start = "it cannot be beaten, and" if self.is_sure else "it"
        end = f", before you lead {the(self.protected)}" if self.protected else ""
        return f"{start} draws a trump from {whose}{end}"


class TrumpToPartner(Fact):
    card: str

    def words(self, view: View) -> str:
        return "your partner called, so lead a trump to help draw the opponents' trumps"


class LeadsLow(Fact):
    card: str
    other: str
    higher: tuple[str, ...]  # than the other, and perhaps an opponent's

    def words(self, view: View) -> str:
        threat = the(*self.higher, word="or") if len(self.higher) < 3 else "a higher card"
        return f"lead low, since {the(self.other)} could fall to {threat}"


class HoldsTrumps(Fact):
    trumps: tuple[str, ...]
    is_defending: bool

    def words(self, view: View) -> str:
        kept = the(*self.trumps) if len(self.trumps) < 3 else "your trumps"
        if self.is_defending:
            return f"a trump lead would do the makers' work, so hold {kept} back"
        return f"a side suit keeps {kept} in hand, to win the lead back"


class NoTrumpsToDraw(Fact):
    kept: str

    def words(self, view: View) -> str:
        return f"they have no trumps to draw, and cannot beat {the(self.kept)} later"


class PartnerRuffs(Fact):
    suit: str
    has_shown_out: bool
    trumps_it: Chance

    def words(self, view: View) -> str:
        has = "has" if self.has_shown_out else "may have"
        won = often(self.trumps_it.share)
        return f"your partner {has} no {SUIT_NAME[self.suit]}, and wins it with a trump {won}"


class ShownOut(Fact):
    """An opponent who cannot follow the other card's suit, and may hold a trump."""

    seat: str
    suit: str
    other: str

    def words(self, view: View) -> str:
        return (
            f"{seats(self.seat)} has no {SUIT_NAME[self.suit]}, and could trump {the(self.other)}"
        )


class SaferSuit(Fact):
    trumped: Chance
    other: Chance

    def words(self, view: View) -> str:
        return (
            f"they take {the(self.other.move)} with a trump {often(self.other.share)}, "
            f"against {percent(self.trumped.share)} for this card"
        )


class LikelierTrick(Fact):
    ours: Chance
    other: Chance

    def words(self, view: View) -> str:
        return f"your side takes this trick {compared(view, self.ours, self.other)}"


class BestForLoner(Fact):
    card: str
    is_trump: bool

    def words(self, view: View) -> str:
        if self.is_trump:
            return "your partner plays alone, and this is your highest trump"
        return "your partner plays alone, and you have no higher card to give"
