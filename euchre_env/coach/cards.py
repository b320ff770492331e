"""The reasons for a card: what speaks for the advised one against another.

Each method yields the facts that hold, the most telling first, and a hint uses only the first.
"""

from collections.abc import Iterator

from ..core.bits import members
from ..core.cards import NO_TRUMP, WORTH
from ..core.state import GIVING, PLAYING
from ..game.drawing import SUIT_NAME, pretty
from ..game.notation import CARD_TEXT, SEATS, TRUMPS
from .analysis import Analysis
from .counting import Count, card_in
from .facts import Chance, Fact, compared, often, one_of, percent, seats, the

_WORTH_SAYING = 0.04  # the least difference in a chance that counts as a reason
_LIKELY = 0.25


def _card_names(cards: int) -> list[str]:
    return [CARD_TEXT[card] for card in members(cards)]


class CardTactics:
    """`_card` is the advised card and `_other` its rival. `_name` and `_rival` are those as text."""

    def __init__(self, analysis: Analysis, rival: str) -> None:
        self._view, self._game, self._count = analysis.view, analysis.game, Count(analysis.game)
        self._card, self._other = card_in(analysis.advised), card_in(rival)
        self._name, self._rival = CARD_TEXT[self._card], CARD_TEXT[self._other]
        self._ours, self._theirs = analysis.rollouts[analysis.advised], analysis.rollouts[rival]
        self._worths = WORTH[self._game.trump]
        self._is_cheaper = bool(self._worths[self._card] < self._worths[self._other])

    def against_rival(self) -> Iterator[Fact]:
        card, other = self._name, self._rival
        if self._game.phase != PLAYING:
            yield from self._giving() if self._game.phase == GIVING else self._throwing_away()
        elif self._count.are_touching(self._card, self._other):
            # Only what the table makes of the two can differ.
            words = (
                f"{the(other)} ranks as its equal, but the others cannot know that you hold both"
            )
            yield Fact("Tells", words, card=card, other=other)
        else:
            yield from self._following() if self._game.table else self._leading()
            ours, theirs = self._both("we take the trick")
            if ours.exceeds(theirs):
                words = f"your side takes this trick {compared(self._view, ours, theirs)}"
                yield Fact("LikelierTrick", words, ours=ours, other=theirs)
            yield from self._keeping()

    def on_its_own(self) -> Iterator[Fact]:
        """What makes the card the natural one, where the rival is no worse."""
        count, game, card = self._count, self._game, self._card
        if game.phase == GIVING:
            yield from self._giving()
            return
        choices = self._worths[members(game.legal)]
        is_cheapest = self._worths[card] == choices.min()
        if game.phase == PLAYING and count.takes_over(card):
            if count.is_sure_winner(card) or not count.above(card):
                yield self._top_card()
            if not game.table and count.is_trump(card):
                yield from self._drawing()
            if game.best_seat in count.opponents:
                yield self._beats(None)
        elif game.phase == PLAYING and is_cheapest:
            yield from self._playing_low(None)
        yield from self._voiding()
        if is_cheapest and self._worths[card] < choices.max():
            yield Fact("Cheapest", "it keeps your higher cards for later", card=self._name)

    def _both(self, event: str, subject: str | None = None) -> tuple[Chance, Chance]:
        return self._ours.chance(event, subject), self._theirs.chance(event, subject)

    def _threats_to(self, card: int) -> list[str]:
        return [SEATS[seat] for seat in self._count.threats_to(card)]

    def _winners(self) -> list[int]:
        return [card for card in members(self._game.legal) if self._count.takes_over(card)]

    def _best_so_far(self) -> tuple[str, str]:
        """The seat that is winning the trick, and its card."""
        return SEATS[self._game.best_seat], CARD_TEXT[self._game.best_card]

    def _following(self) -> Iterator[Fact]:
        count, other = self._count, self._rival
        is_partners = self._game.best_seat == count.partner
        if count.takes_over(self._card):
            yield from self._playing_to_win()
        elif count.takes_over(self._other):
            takes = self._ours.chance("partner takes the trick")
            if is_partners:
                yield from self._playing_low(other)
            elif count.partner in count.still_to_play and takes.share > _LIKELY:
                words = (
                    f"save {the(other)}: your partner, who has yet to play, "
                    f"takes this trick {often(takes.share)}"
                )
                yield Fact("LeavesToPartner", words, saved=other, partner_takes=takes)
        elif count.suit_of(self._card) != count.suit_of(self._other):
            if count.is_trump(self._other) and not is_partners:
                yield from self._playing_low(other)
            yield from self._throwing_away()
        elif self._is_cheaper:
            yield from self._stopping()
            yield from self._playing_low(other)

    def _playing_low(self, saved: str | None) -> Iterator[Fact]:
        seat, best = self._best_so_far()
        if self._game.best_seat == self._count.partner:
            is_sure = not self._count.threats_to(self._game.best_card)
            state = "has the trick won" if is_sure else "is winning the trick"
            rule = f"do not waste {the(saved)} on it" if saved else "play low"
            words = f"your partner's {pretty(best)} {state}, so {rule}"
            yield Fact("PartnersTrick", words, partners=best, saved=saved, is_sure=is_sure)
        elif not self._winners():
            rule = f"save {the(saved)}" if saved else "play low"
            words = f"you cannot beat {seats(seat)}'s {pretty(best)}, so {rule}"
            yield Fact("CannotWin", words, seat=seat, to_beat=best, saved=saved)

    def _playing_to_win(self) -> Iterator[Fact]:
        count, game, card = self._count, self._game, self._name
        is_sure, is_partners = count.is_sure_winner(self._card), game.best_seat == count.partner
        is_ruff = count.is_trump(self._card) and game.led != game.trump
        seat, best = self._best_so_far()
        ours, theirs = self._both("we take the trick")
        if not is_partners and self._winners() == [self._card]:
            words = f"it is your only way to beat {seats(seat)}'s {pretty(best)}"
            words += ", and they cannot beat it" if is_sure else ""
            yield Fact("OnlyWinner", words, card=card, seat=seat, to_beat=best, is_sure=is_sure)
        is_third = game.table.bit_count() == 2 and bool(count.still_to_play)
        is_highest = not any(count.beats(held, self._card) for held in count.held_with(self._card))
        if is_third and is_highest and not is_ruff and not is_sure and ours.exceeds(theirs):
            taken = compared(self._view, ours, theirs)
            words = f"third hand plays high: your side takes the trick {taken}"
            yield Fact("ThirdHandHigh", words, card=card, ours=ours, other=theirs)
        if count.takes_over(self._other):
            yield from self._choosing_winner(is_ruff, is_sure, ours.exceeds(theirs))
        elif not is_partners:
            yield self._beats(self._rival)
        elif ours.exceeds(theirs) and (threats := self._threats_to(game.best_card)):
            words = f"{seats(*threats)} could still beat your partner's {pretty(best)}"
            words += ", but not this card" if is_sure else ""
            yield Fact(
                "CoversPartner", words, card=card, partners=best, threats=threats, is_sure=is_sure
            )
        else:
            words = f"overtake your partner's {pretty(best)}, so that the next lead can be yours"
            yield Fact("TakesTheLead", words, card=card, partners=best)

    def _choosing_winner(self, is_ruff: bool, is_sure: bool, takes_more: bool) -> Iterator[Fact]:
        """Both cards beat what has been played."""
        other, threats = self._rival, self._threats_to(self._other)
        claims = {"card": self._name, "other": other, "is_ruff": is_ruff, "is_sure": is_sure}
        if self._is_cheaper:
            if is_sure:
                words = f"it is high enough to be sure of the trick, and saves {the(other)}"
            elif is_ruff:
                words = f"trump low, and save {the(other)} for a later trick"
            else:
                words = f"it beats what has been played, and saves {the(other)} for a later trick"
            yield Fact("LowEnough", words, **claims)
        elif takes_more and threats:
            if not is_ruff and not is_sure:
                yield from self._outranking()
            who, rest = seats(*threats), ", but not this one" if is_sure else ""
            start = f"trump high: {who} could overtrump" if is_ruff else f"{who} could beat"
            yield Fact("HighEnough", f"{start} {the(other)}{rest}", threats=threats, **claims)

    def _beats(self, other: str | None) -> Fact:
        count, (seat, best) = self._count, self._best_so_far()
        is_ruff = count.is_trump(self._card) and not count.is_trump(self._game.best_card)
        is_sure = count.is_sure_winner(self._card)
        words = f"it {'trumps' if is_ruff else 'beats'} {seats(seat)}'s {pretty(best)}"
        if other and is_sure:
            words += f" and is sure of the trick, which {the(other)} cannot win"
        elif other:
            words += f", while {the(other)} cannot win"
        cards = {"card": self._name, "other": other, "seat": seat, "to_beat": best}
        return Fact("Beats", words, **cards, is_ruff=is_ruff, is_sure=is_sure)

    def _outranking(self) -> Iterator[Fact]:
        count, card, other = self._count, self._name, self._rival
        held = count.may_hold(*count.threats_to(self._other))
        if between := _card_names(held & count.above(self._other) & ~count.above(self._card)):
            is_sure = count.is_sure_winner(self._card)
            risk = f"{the(*between, word='or')} could beat {the(other)}"
            words = (
                f"they cannot beat it, while {risk}" if is_sure else f"{risk}, but not this card"
            )
            yield Fact("Outranks", words, card=card, other=other, between=between, is_sure=is_sure)

    def _top_card(self) -> Fact:
        if self._count.is_sure_winner(self._card):
            return Fact("SureWinner", "they cannot beat it, so it is a sure trick", card=self._name)
        suit = TRUMPS[self._count.suit_of(self._card)]
        threat = "the joker" if self._game.trump == NO_TRUMP else "a trump"
        words = f"nobody else can play a higher {one_of(suit)}, so only {threat} can beat it"
        return Fact("TopOfSuit", words, card=self._name, suit=suit)

    def _leading(self) -> Iterator[Fact]:
        count = self._count
        if count.is_trump(self._card):
            if not count.is_trump(self._other):
                yield from self._drawing()
            else:
                yield from self._leading_low() if self._is_cheaper else self._outranking()
        if count.is_sure_winner(self._card) and not count.is_sure_winner(self._other):
            yield self._top_card()
        if not count.is_trump(self._card):
            yield from self._leading_side_suit()

    def _drawing(self) -> Iterator[Fact]:
        count, card = self._count, self._name
        holders = [SEATS[seat] for seat in count.opponents if count.may_hold(seat) & count.trumps]
        if not holders:
            return
        is_sure = count.is_sure_winner(self._card)
        if self._game.maker == count.partner and not is_sure:
            words = "your partner called, so lead a trump to help draw the opponents' trumps"
            yield Fact("TrumpToPartner", words, card=card)
        tops = (CARD_TEXT[c] for c in members(count.hand & ~count.trumps) if not count.above(c))
        top = next(tops, None)
        start = "it cannot be beaten, and" if is_sure else "it"
        whom = "each opponent who has one" if holders[1:] else f"{seats(*holders)}, if there is one"
        end = f", before you lead {the(top)}" if top else ""
        words = f"{start} draws a trump from {whom}{end}"
        yield Fact("DrawsTrumps", words, card=card, seats=holders, is_sure=is_sure, protected=top)

    def _leading_low(self) -> Iterator[Fact]:
        if higher := _card_names(self._count.above(self._other) & self._count.they_may_hold):
            threat = the(*higher, word="or") if len(higher) < 3 else "a higher card"
            words = f"lead low, since {the(self._rival)} could fall to {threat}"
            yield Fact("LeadsLow", words, card=self._name, other=self._rival, higher=higher)

    def _leading_side_suit(self) -> Iterator[Fact]:
        count = self._count
        is_one_suit = count.suit_of(self._card) == count.suit_of(self._other)
        is_only_top = not count.above(self._card) and count.above(self._other)
        takes_more = Chance.exceeds(*self._both("we take the trick"))
        if is_only_top and takes_more:
            yield self._top_card()
        if is_one_suit and takes_more:
            yield from self._outranking()
        yield from self._giving_a_ruff()
        if count.is_trump(self._other) and self._game.trump != NO_TRUMP:
            yield self._holding_trumps()
        yield from self._stopping()
        if not is_one_suit and not count.is_trump(self._other):
            yield from self._denying_a_ruff(takes_more)
        yield from self._voiding()
        if is_only_top:
            yield self._top_card()
        if is_one_suit and self._is_cheaper:
            yield from self._leading_low()

    def _giving_a_ruff(self) -> Iterator[Fact]:
        count, suit = self._count, self._count.suit_of(self._card)
        ruffs, other_ruffs = self._both("partner trumps it")
        if ruffs.share > _LIKELY and (count.is_trump(self._other) or ruffs.exceeds(other_ruffs)):
            is_out, name = count.has_shown_out(count.partner, suit), TRUMPS[suit]
            words = (
                f"your partner {'has' if is_out else 'may have'} no {SUIT_NAME[name]}, "
                f"and wins it with a trump {often(ruffs.share)}"
            )
            yield Fact("PartnerRuffs", words, suit=name, has_shown_out=is_out, trumps_it=ruffs)

    def _holding_trumps(self) -> Fact:
        count = self._count
        if not count.they_may_hold & count.trumps:
            words = f"they have no trumps to draw, and cannot beat {the(self._rival)} later"
            return Fact("NoTrumpsToDraw", words, kept=self._rival)
        trumps = _card_names(count.hand & count.trumps)
        kept = the(*trumps) if len(trumps) < 3 else "your trumps"
        is_defending = self._game.maker in count.opponents
        if is_defending:
            words = f"a trump lead would do the makers' work, so hold {kept} back"
        else:
            words = f"a side suit keeps {kept} in hand, to win the lead back"
        return Fact("HoldsTrumps", words, trumps=trumps, is_defending=is_defending)

    def _denying_a_ruff(self, takes_more: bool) -> Iterator[Fact]:
        count, other, suit = self._count, self._rival, self._count.suit_of(self._other)
        trumped, other_trumped = self._both("they trump it")
        if other_trumped.share <= trumped.share + _WORTH_SAYING:
            return
        for seat in count.opponents:
            if count.has_shown_out(seat, suit) and count.may_hold(seat) & count.trumps:
                who, name = SEATS[seat], TRUMPS[suit]
                words = f"{seats(who)} has no {SUIT_NAME[name]}, and could trump {the(other)}"
                yield Fact("ShownOut", words, seat=who, suit=name, other=other)
        if takes_more:
            words = (
                f"they take {the(other)} with a trump {often(other_trumped.share)}, "
                f"against {percent(trumped.share)} for this card"
            )
            yield Fact("SaferSuit", words, trumped=trumped, other=other_trumped)

    def _throwing_away(self) -> Iterator[Fact]:
        count, other = self._count, self._rival
        yield from self._stopping()
        if count.is_trump(self._other) and not count.is_trump(self._card):
            yield Fact("KeepsTrump", f"it keeps {the(other)}, which is a trump", kept=other)
        if not count.above(self._other) and count.above(self._card):
            suit = TRUMPS[count.suit_of(self._other)]
            name = "trump" if count.is_trump(self._other) else one_of(suit)
            words = f"it keeps {the(other)}, and nobody else can play a higher {name}"
            yield Fact("KeepsTop", words, kept=other, suit=suit)
        yield from self._voiding()
        yield from self._guarding()
        yield from self._keeping()

    def _if_kept(self) -> tuple[Chance, Chance]:
        """That the rival takes a later trick, and that the advised card would."""
        return (
            self._ours.chance("card takes a trick", self._rival),
            self._theirs.chance("card takes a trick", self._name),
        )

    def _stopping(self) -> Iterator[Fact]:
        game, count, other = self._game, self._count, self._rival
        if game.alone and game.maker in count.opponents and not game.tricks[count.seat & 1]:
            loner, (kept, spent) = SEATS[game.maker], self._if_kept()
            if kept.exceeds(spent):
                words = (
                    f"one trick stops {seats(loner)}'s march, so keep {the(other)}, "
                    f"which takes one {often(kept.share)}"
                )
                yield Fact("Stopper", words, kept=other, loner=loner, takes_a_trick=kept)

    def _voiding(self) -> Iterator[Fact]:
        count, suit = self._count, self._count.suit_of(self._card)
        is_last = not count.held_with(self._card) and not count.is_trump(self._card)
        can_be_led = count.they_may_hold & count.cards_of(suit)
        is_alike = not count.held_with(self._other) and not count.is_trump(self._other)
        if is_last and can_be_led and not is_alike and count.hand & count.trumps:
            name = TRUMPS[suit]
            jack = f"J{name}"  # if it is still held, it is the left bower
            has_left = jack != self._name and jack in self._view.holding
            aside = f" ({the(jack)} is a trump)" if has_left else ""
            words = f"it is your last {one_of(name)}{aside}, so you will be free to trump that suit"
            yield Fact("MakesVoid", words, card=self._name, suit=name)

    def _guarding(self) -> Iterator[Fact]:
        """The rival can be played under the one higher card, which would else catch an honour."""
        count, other, rest = self._count, self._rival, self._count.held_with(self._other)
        if len(rest) == 1 and rest[0] != self._card and count.beats(rest[0], self._other):
            honour, higher = CARD_TEXT[rest[0]], count.above(rest[0])
            guarded, bare = self._both("card takes a trick", honour)
            if higher.bit_count() == 1 and higher & count.they_may_hold and guarded.exceeds(bare):
                words = (
                    f"keep {the(other)} to guard {the(honour)}, which could fall to a higher lead"
                )
                yield Fact("Guards", words, kept=other, honour=honour)

    def _keeping(self) -> Iterator[Fact]:
        other, (kept, spent) = self._rival, self._if_kept()
        takes = f"takes a later trick {often(kept.share)}"
        if self._game.phase == PLAYING and self._count.takes_over(self._other):
            now = self._theirs.chance("card takes a trick", other)
            if kept.share > now.share + _WORTH_SAYING:
                against = f"against {percent(now.share)} if you play it now"
                words = f"hold {the(other)} back: it {takes}, {against}"
                yield Fact("WorthMoreLater", words, now=now, later=kept)
        if kept.share > spent.share + _WORTH_SAYING:
            against = f"against {percent(spent.share)} for {the(self._name)}"
            words = f"keep {the(other)}: it {takes}, {against}"
            yield Fact("KeepsLikelier", words, kept=kept, spent=spent)
        yield from self._guarding()
        if kept.share > _LIKELY:
            yield Fact("Saves", f"it saves {the(other)}, which {takes}", later=kept)

    def _giving(self) -> Iterator[Fact]:
        if self._worths[self._card] == self._worths[members(self._count.hand)].max():
            is_trump = self._count.is_trump(self._card)
            why = "this is your highest trump" if is_trump else "you have no higher card to give"
            words = f"your partner plays alone, and {why}"
            yield Fact("BestForLoner", words, card=self._name, is_trump=is_trump)
