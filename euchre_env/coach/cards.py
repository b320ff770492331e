"""Find what speaks for one card against another. Each finder gives the most telling facts first."""

from collections.abc import Iterator
from dataclasses import replace

from ..core.bits import members
from ..core.cards import NO_TRUMP, WORTH
from ..core.state import GIVING, PLAYING
from ..game.notation import CARD_TEXT, SEATS, TRUMPS
from ..game.position import state_of
from . import card_facts as facts
from .counting import Count, card_in
from .facts import Chance, Event, Fact
from .trial import Trial

_WORTH_SAYING = 0.04  # the least difference in a chance that counts as a reason
_LIKELY = 0.25


def _names(seats: list[int]) -> tuple[str, ...]:
    return tuple(SEATS[seat] for seat in seats)


def _texts(cards: list[int]) -> tuple[str, ...]:
    return tuple(CARD_TEXT[card] for card in cards)


class CardTactics:
    def __init__(self, trial: Trial, rival: str) -> None:
        self._game = state_of(trial.view)
        self._count = Count(self._game)
        self._card, self._other = card_in(trial.advised), card_in(rival)
        self._card_text, self._other_text = CARD_TEXT[self._card], CARD_TEXT[self._other]
        self._ours, self._theirs = trial.outs[trial.advised], trial.outs[rival]

    def against_rival(self) -> Iterator[Fact]:
        if self._game.phase == GIVING:
            yield from self._giving()
        elif self._game.phase == PLAYING and self._count.are_touching(self._card, self._other):
            yield facts.Tells(self._card_text, self._other_text)
        elif self._game.phase != PLAYING:
            yield from self._throwing_away()
        else:
            yield from self._following() if self._game.table else self._leading()
            ours, other = self._both("we take the trick")
            if ours.exceeds(other):
                yield facts.LikelierTrick(ours, other)
            yield from self._keeping()

    def on_its_own(self) -> Iterator[Fact]:
        """What makes the card the natural one, where the rival is no worse."""
        count, game, card = self._count, self._game, self._card
        if game.phase == GIVING:
            yield from self._giving()
            return
        worths = WORTH[game.trump]
        is_cheapest = worths[card] == worths[members(game.legal)].min()
        if game.phase == PLAYING and count.takes_over(card):
            if count.is_sure_winner(card) or not count.above(card):
                yield self._top_card()
            if not game.table and count.is_trump(card):
                yield from self._drawing()
            if game.best_seat in count.opponents:
                yield replace(self._beats(), other=None)
        elif game.phase == PLAYING and is_cheapest:
            if game.best_seat == count.partner:
                yield replace(self._partners_trick(), saved=None)
            elif not self._winners():
                yield replace(self._cannot_win(), saved=None)
        yield from self._voiding()
        if is_cheapest and worths[card] < worths[members(game.legal)].max():
            yield facts.Cheapest(self._card_text)

    def _both(self, event: Event) -> tuple[Chance, Chance]:
        return self._ours.chance(event), self._theirs.chance(event)

    def _winners(self) -> list[int]:
        return [card for card in members(self._game.legal) if self._count.takes_over(card)]

    @property
    def _is_cheaper(self) -> bool:
        return bool(WORTH[self._game.trump, self._card] < WORTH[self._game.trump, self._other])

    def _partners_trick(self) -> facts.PartnersTrick:
        best = self._game.best_card
        return facts.PartnersTrick(
            CARD_TEXT[best], self._other_text, not self._count.threats_to(best)
        )

    def _cannot_win(self) -> facts.CannotWin:
        game = self._game
        return facts.CannotWin(SEATS[game.best_seat], CARD_TEXT[game.best_card], self._other_text)

    def _top_card(self) -> Fact:
        if self._count.is_sure_winner(self._card):
            return facts.SureWinner(self._card_text)
        return facts.TopOfSuit(self._card_text, TRUMPS[self._count.suit_of(self._card)])

    def _beats(self) -> facts.Beats:
        count, game = self._count, self._game
        return facts.Beats(
            self._card_text,
            self._other_text,
            SEATS[game.best_seat],
            CARD_TEXT[game.best_card],
            is_ruff=count.is_trump(self._card) and not count.is_trump(game.best_card),
            is_sure=count.is_sure_winner(self._card),
        )

    def _following(self) -> Iterator[Fact]:
        count, game = self._count, self._game
        is_partners = game.best_seat == count.partner
        if count.takes_over(self._card):
            yield from self._playing_to_win()
        elif count.takes_over(self._other):
            if is_partners:
                yield self._partners_trick()
            elif count.partner in count.still_to_play():
                partner_takes = self._ours.chance("partner takes the trick")
                if partner_takes.share > _LIKELY:
                    yield facts.LeavesToPartner(self._other_text, partner_takes)
        elif count.suit_of(self._card) != count.suit_of(self._other):
            if count.is_trump(self._other) and not is_partners and not self._winners():
                yield self._cannot_win()
            yield from self._throwing_away()
        elif self._is_cheaper:
            yield from self._stopping()
            if is_partners:
                yield self._partners_trick()
            elif not self._winners():
                yield self._cannot_win()

    def _playing_to_win(self) -> Iterator[Fact]:
        count, game, card, other = self._count, self._game, self._card_text, self._other_text
        is_sure = count.is_sure_winner(self._card)
        is_ruff = count.is_trump(self._card) and game.led != game.trump
        seat, best = SEATS[game.best_seat], CARD_TEXT[game.best_card]
        ours, theirs = self._both("we take the trick")
        is_third = game.table.bit_count() == 2 and bool(count.still_to_play())
        is_highest = not any(count.beats(held, self._card) for held in count.held_with(self._card))
        if game.best_seat != count.partner and self._winners() == [self._card]:
            yield facts.OnlyWinner(card, seat, best, is_sure)
        if is_third and is_highest and not is_ruff and not is_sure and ours.exceeds(theirs):
            yield facts.ThirdHandHigh(card, ours, theirs)
        if count.takes_over(self._other):
            if self._is_cheaper:
                yield facts.LowEnough(card, other, is_ruff, is_sure)
            elif ours.exceeds(theirs) and (threats := count.threats_to(self._other)):
                if not is_ruff and not is_sure:
                    yield from self._outranking()
                yield facts.HighEnough(card, other, _names(threats), is_ruff, is_sure)
        elif game.best_seat != count.partner:
            yield self._beats()
        elif ours.exceeds(theirs) and (threats := count.threats_to(game.best_card)):
            yield facts.CoversPartner(card, best, _names(threats), is_sure)
        else:
            yield facts.TakesTheLead(card, best)

    def _outranking(self) -> Iterator[Fact]:
        count = self._count
        between = count.above(self._other) & ~count.above(self._card)
        held = [count.may_hold(seat) for seat in count.threats_to(self._other)]
        if cards := [c for c in members(between) if any(hand >> c & 1 for hand in held)]:
            is_sure = count.is_sure_winner(self._card)
            yield facts.Outranks(self._card_text, self._other_text, _texts(cards), is_sure)

    def _leading(self) -> Iterator[Fact]:
        count = self._count
        if count.is_trump(self._card):
            yield from self._leading_trump()
        if count.is_sure_winner(self._card) and not count.is_sure_winner(self._other):
            yield facts.SureWinner(self._card_text)
        if not count.is_trump(self._card):
            yield from self._leading_side_suit()

    def _leading_trump(self) -> Iterator[Fact]:
        if not self._count.is_trump(self._other):
            yield from self._drawing()
        else:
            yield from self._leading_low() if self._is_cheaper else self._outranking()

    def _drawing(self) -> Iterator[Fact]:
        count, card = self._count, self._card_text
        holders = [seat for seat in count.opponents if count.may_hold(seat) & count.trumps]
        is_sure = count.is_sure_winner(self._card)
        if holders and self._game.maker == count.partner and not is_sure:
            yield facts.TrumpToPartner(card)
        if holders:
            tops = [c for c in members(count.hand & ~count.trumps) if not count.above(c)]
            protected = CARD_TEXT[tops[0]] if tops else None
            yield facts.DrawsTrumps(card, _names(holders), is_sure, protected)

    def _leading_low(self) -> Iterator[Fact]:
        if higher := members(self._count.above(self._other) & self._count.they_may_hold()):
            yield facts.LeadsLow(self._card_text, self._other_text, _texts(higher))

    def _leading_side_suit(self) -> Iterator[Fact]:
        count, game = self._count, self._game
        suit, other_suit = count.suit_of(self._card), count.suit_of(self._other)
        ours, theirs = self._both("we take the trick")
        if not count.above(self._card) and count.above(self._other) and ours.exceeds(theirs):
            yield self._top_card()
        if suit == other_suit and ours.exceeds(theirs):
            yield from self._outranking()
        ruffs, other_ruffs = self._both("partner trumps it")
        if ruffs.share > _LIKELY and (count.is_trump(self._other) or ruffs.exceeds(other_ruffs)):
            yield facts.PartnerRuffs(TRUMPS[suit], count.has_shown_out(count.partner, suit), ruffs)
        if count.is_trump(self._other) and game.trump != NO_TRUMP:
            if not count.they_may_hold() & count.trumps:
                yield facts.NoTrumpsToDraw(self._other_text)
            trumps = _texts(members(count.hand & count.trumps))
            yield facts.HoldsTrumps(trumps, game.maker in count.opponents)
        yield from self._stopping()
        trumped, other_trumped = self._both("they trump it")
        if (
            other_suit not in (suit, game.trump)
            and other_trumped.share > trumped.share + _WORTH_SAYING
        ):
            for seat in count.opponents:
                if count.has_shown_out(seat, other_suit) and count.may_hold(seat) & count.trumps:
                    yield facts.ShownOut(SEATS[seat], TRUMPS[other_suit], self._other_text)
            if ours.exceeds(theirs):
                yield facts.SaferSuit(trumped, other_trumped)
        yield from self._voiding()
        if not count.above(self._card) and count.above(self._other):
            yield self._top_card()
        if suit == other_suit and self._is_cheaper:
            yield from self._leading_low()

    def _throwing_away(self) -> Iterator[Fact]:
        count, other = self._count, self._other_text
        yield from self._stopping()
        if count.is_trump(self._other) and not count.is_trump(self._card):
            yield facts.KeepsTrump(other)
        if not count.above(self._other) and count.above(self._card):
            yield facts.KeepsTop(other, TRUMPS[count.suit_of(self._other)])
        yield from self._voiding()
        yield from self._guarding()
        yield from self._keeping()

    def _stopping(self) -> Iterator[Fact]:
        game, count = self._game, self._count
        if game.alone and game.maker in count.opponents and not game.tricks[count.seat & 1]:
            kept, spent = self._if_kept()
            if kept.exceeds(spent):
                yield facts.Stopper(self._other_text, SEATS[game.maker], kept)

    def _voiding(self) -> Iterator[Fact]:
        count, suit = self._count, self._count.suit_of(self._card)
        is_last = not count.held_with(self._card) and not count.is_trump(self._card)
        can_be_led = count.they_may_hold() & count.cards_of(suit)
        is_alike = not count.held_with(self._other) and not count.is_trump(self._other)
        if is_last and can_be_led and not is_alike and count.hand & count.trumps:
            yield facts.MakesVoid(self._card_text, TRUMPS[suit])

    def _guarding(self) -> Iterator[Fact]:
        count, rest = self._count, self._count.held_with(self._other)
        if len(rest) == 1 and rest[0] != self._card and count.beats(rest[0], self._other):
            honour = CARD_TEXT[rest[0]]
            guarded, bare = (
                o.chance("card takes a trick", honour) for o in (self._ours, self._theirs)
            )
            higher = count.above(rest[0])
            if higher.bit_count() == 1 and higher & count.they_may_hold() and guarded.exceeds(bare):
                yield facts.Guards(self._other_text, honour)

    def _if_kept(self) -> tuple[Chance, Chance]:
        """That the rival takes a later trick, and that the advised card would."""
        return (
            self._ours.chance("card takes a trick", self._other_text),
            self._theirs.chance("card takes a trick", self._card_text),
        )

    def _keeping(self) -> Iterator[Fact]:
        kept, spent = self._if_kept()
        if self._game.phase == PLAYING and self._count.takes_over(self._other):
            now = self._theirs.chance("card takes a trick", self._other_text)
            if kept.share > now.share + _WORTH_SAYING:
                yield facts.WorthMoreLater(now, kept)
        if kept.share > spent.share + _WORTH_SAYING:
            yield facts.KeepsLikelier(kept, spent)
        yield from self._guarding()
        if kept.share > _LIKELY:
            yield facts.Saves(kept)

    def _giving(self) -> Iterator[Fact]:
        worths = WORTH[self._game.trump]
        if worths[self._card] == worths[members(self._count.hand)].max():
            yield facts.BestForLoner(self._card_text, self._count.is_trump(self._card))
