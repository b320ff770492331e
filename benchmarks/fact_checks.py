"""Checks of what the coach states as certain, on whole deals that fit the view.

They share no code with the coach: cards are ranked here afresh, and only `View.sample` is used.
"""

from itertools import pairwise

OTHER_SUIT = {"C": "S", "S": "C", "D": "H", "H": "D"}
SEATS = "NESW"


def trumps_of(trump):
    if trump == "N":
        return ["B"]
    return ["B", f"J{trump}", f"J{OTHER_SUIT[trump]}", *(rank + trump for rank in "AKQT987")]


class Checker:
    """Each method takes a fact's fields, and says whether it is true."""

    def __init__(self, view, advised, samples=60):
        self.view, self.me, self.card = view, view.seat, advised.split()[-1]
        self.advised, self.trump = advised, view.trump
        self.deals = [game.hands for game in view.sample(samples, seed=1)]
        place = SEATS.index(self.me)
        self.left, self.partner, self.right = (SEATS[(place + step) % 4] for step in (1, 2, 3))
        playing = [s for s in (self.left, self.partner, self.right) if s not in view.sitting_out]
        self.others, self.opponents = playing, [s for s in playing if s != self.partner]
        last = view.tricks[-1] if view.tricks else None
        self.plays = dict(last.plays) if last and len(last.plays) <= len(playing) else {}
        self.winner = last.winner if self.plays else None
        self.best = self.plays.get(self.winner)

    def is_true(self, fact):
        fields = dict(fact)
        return getattr(self, fields.pop("kind"))(**fields)

    def suit(self, card):
        return self.trump if card in trumps_of(self.trump) else card[1]

    def beats(self, card, other):
        if self.suit(card) != self.suit(other):
            return self.suit(card) == self.trump
        if self.suit(card) == self.trump:
            return trumps_of(self.trump).index(card) < trumps_of(self.trump).index(other)
        return "789TJQKA".index(card[0]) > "789TJQKA".index(other[0])

    def may_hold(self, *seats):
        return {card for deal in self.deals for seat in seats for card in deal[seat]}

    def holds_none(self, seat, suit):
        return suit not in map(self.suit, self.may_hold(seat))

    def is_safe(self, card):
        later = [seat for seat in self.opponents if seat not in self.plays]
        return not any(self.beats(theirs, card) for theirs in self.may_hold(*later))

    def is_sure(self, card):
        return self.is_safe(card) and (not self.best or self.beats(card, self.best))

    def is_top(self, card):
        live = (c for c in self.may_hold(*self.others) if self.suit(c) == self.suit(card))
        return not any(self.beats(other, card) for other in live)

    def are_threats(self, seats, card):
        """Each has yet to play, and is not known to be unable to beat it."""
        are_later = all(seat in self.opponents and seat not in self.plays for seat in seats)
        return are_later and all(any(self.beats(c, card) for c in self.may_hold(s)) for s in seats)

    def is_kept(self, card):
        return card is None or (card != self.card and card in self.view.holding)

    def is_ruff(self, card):
        return self.suit(card) == self.trump != self.suit(next(iter(self.plays.values()), card))

    def need(self, seat):
        return self.view.rules.target - self.view.score["NS" if seat in "NS" else "EW"]

    def hand_if_called(self):
        takes = self.view.dealer == self.me or self.view.rules.pick_up == "maker"
        return self.view.holding + [self.view.upcard] * (takes and self.view.phase == "round one")

    def _only_figures(self, **fields):
        return True

    # These hold only chances or costs, which `hints.py` checks against a larger search.
    Gain = AsGood = WinsAsOften = Unsure = ForTheGame = _only_figures
    WaitsToEuchre = WaitsForPartner = _only_figures

    def _more_often(self, **chances):
        first, second = chances.values()
        return first["share"] > second["share"]

    Outcome = KeepsLikelier = LikelierTrick = FewLoneMarches = _more_often

    def _less_often(self, **chances):
        return self._more_often(**dict(reversed(chances.items())))

    WorthMoreLater = SaferSuit = NeedsPartner = _less_often

    def OnlyChoice(self):
        return len(self.view.legal) == 1

    def Decided(self):
        makers = "NS" if self.view.maker in "NS" else "EW"
        made, lost = (self.view.tricks_won[s] for s in (makers, {"NS": "EW", "EW": "NS"}[makers]))
        return lost >= 3 or (made >= 3 and lost >= 1)

    def Touching(self, cards):
        live = self.may_hold(*self.others) | set(self.plays.values())
        return all(
            self.suit(card) == self.suit(self.card)
            and all(self.beats(other, card) == self.beats(other, self.card) for other in live)
            for card in cards
        )

    def OnlyWinner(self, card, seat, to_beat, is_sure):
        winners = [each for each in self.view.legal if self.beats(each, self.best)]
        is_right = winners == [card] and (seat, to_beat) == (self.winner, self.best)
        return is_right and (not is_sure or self.is_sure(card))

    def Beats(self, card, other, seat, to_beat, is_ruff, is_sure):
        return (
            (seat, to_beat) == (self.winner, self.best)
            and self.beats(card, to_beat)
            and not self.beats(other, to_beat)
            and is_ruff == (self.suit(card) != self.suit(to_beat))
            and (not is_sure or self.is_sure(card))
        )

    def ThirdHandHigh(self, card, ours, other):
        is_highest = not any(self.beats(each, card) for each in self.view.legal)
        is_third = next(iter(self.plays)) == self.partner
        return is_third and is_highest and ours["share"] > other["share"]

    def HighEnough(self, card, other, threats, is_ruff, is_sure):
        is_right = self.beats(card, other) and is_ruff == self.is_ruff(card)
        return is_right and self.are_threats(threats, other) and (not is_sure or self.is_sure(card))

    def Outranks(self, card, other, between, is_sure):
        are_between = all(self.beats(card, each) and self.beats(each, other) for each in between)
        return are_between and (not is_sure or self.is_sure(card))

    def Tells(self, card, other):
        return self.Touching([other])

    def LowEnough(self, card, other, is_ruff, is_sure):
        is_right = self.beats(other, card) and self.beats(card, self.best)
        return is_right and is_ruff == self.is_ruff(card) and (not is_sure or self.is_sure(card))

    def CoversPartner(self, card, partners, threats, is_sure):
        is_right = partners == self.plays[self.partner] and self.are_threats(threats, partners)
        return is_right and (not is_sure or self.is_sure(card))

    def TakesTheLead(self, card, partners):
        return partners == self.plays[self.partner] == self.best and self.beats(card, partners)

    def PartnersTrick(self, partners, saved, is_sure):
        is_right = (self.winner, self.best) == (self.partner, partners) and self.is_kept(saved)
        return is_right and (not is_sure or self.is_safe(partners))

    def LeavesToPartner(self, saved, partner_takes):
        return self.partner not in self.plays and self.is_kept(saved)

    def CannotWin(self, seat, to_beat, saved):
        can_win = any(self.beats(card, to_beat) for card in self.view.legal)
        return (seat, to_beat) == (self.winner, self.best) and not can_win and self.is_kept(saved)

    def MakesVoid(self, card, suit):
        suits = [self.suit(held) for held in self.view.holding if held != card]
        return self.suit(card) == suit and suit not in suits and self.trump in suits

    def Stopper(self, kept, loner, takes_a_trick):
        has_none = not self.view.tricks_won["NS" if self.me in "NS" else "EW"]
        return self.opponents == [loner] == [self.view.maker] and has_none and self.is_kept(kept)

    def Guards(self, kept, honour):
        is_pair = self.suit(kept) == self.suit(honour) and self.beats(honour, kept)
        return is_pair and self.is_kept(kept) and self.is_kept(honour)

    def KeepsTop(self, kept, suit):
        return self.is_kept(kept) and self.suit(kept) == suit and self.is_top(kept)

    def KeepsTrump(self, kept):
        return self.is_kept(kept) and self.suit(kept) == self.trump

    def Saves(self, later):
        return self.is_kept(later["subject"])

    def SureWinner(self, card):
        return self.is_sure(card)

    def TopOfSuit(self, card, suit):
        return self.suit(card) == suit and self.is_top(card)

    def DrawsTrumps(self, card, seats, is_sure, protected):
        are_dry = all(self.holds_none(s, self.trump) for s in self.opponents if s not in seats)
        is_right = self.suit(card) == self.trump and (not is_sure or self.is_sure(card))
        return are_dry and is_right and self.is_kept(protected)

    def TrumpToPartner(self, card):
        return self.view.maker == self.partner and self.suit(card) == self.trump

    def LeadsLow(self, card, other, higher):
        return self.beats(other, card) and all(self.beats(each, other) for each in higher)

    def HoldsTrumps(self, trumps, is_defending):
        are_kept = all(self.KeepsTrump(card) for card in trumps)
        return are_kept and is_defending == (self.view.maker in self.opponents)

    def NoTrumpsToDraw(self, kept):
        return self.KeepsTrump(kept) and all(self.holds_none(s, self.trump) for s in self.opponents)

    def PartnerRuffs(self, suit, has_shown_out, trumps_it):
        is_void = self.holds_none(self.partner, suit)
        return self.suit(self.card) == suit and (not has_shown_out or is_void)

    def ShownOut(self, seat, suit, other):
        return seat in self.opponents and self.suit(other) == suit and self.holds_none(seat, suit)

    def BestForLoner(self, card, is_trump):
        is_best = not any(self.beats(held, card) for held in self.view.holding)
        return is_best and is_trump == (self.suit(card) == self.trump)

    def Holding(self, suit, trumps, bowers, aces, has_upcard, partner_has_upcard):
        hand, order = self.hand_if_called(), trumps_of(suit)
        jacks = zip(("right", "left"), order[1:], strict=False)
        return (
            list(trumps) == [card for card in order if card in hand]
            and list(bowers) == [name for name, card in jacks if card in hand]
            and set(aces) == {card for card in hand if card[0] == "A" and card not in order}
            and has_upcard == (len(hand) == 6)
            and (not partner_has_upcard or (self.view.dealer == self.partner and len(hand) == 5))
        )

    def SureTricks(self, suit, trumps, tricks):
        """At worst, each of their trumps takes the best of ours that it can."""
        order, hand = trumps_of(suit), self.hand_if_called()
        gets_upcard = self.view.phase == "round one" and self.view.dealer in self.opponents
        theirs = self.may_hold(*self.opponents)
        if gets_upcard and self.view.upcard not in hand:
            theirs.add(self.view.upcard)
        winners = threats = 0
        for card in order:
            if card in theirs:
                threats += 1
            elif card in hand and threats:
                threats -= 1
            elif card in hand:
                winners += 1
        return winners >= tricks >= 3

    def TooWeak(self, holding, gives_bower, euchred):
        is_given = self.view.upcard == f"J{holding['suit']}" and self.view.dealer in self.opponents
        return self.Holding(**holding) and (not gives_bower or is_given)

    def LongerSuit(self, suit, trumps, other, other_trumps):
        counts = [len(set(self.view.holding) & set(trumps_of(each))) for each in (suit, other)]
        return counts == [trumps, other_trumps] and trumps > other_trumps

    def _is_next(self, suit):
        upcard_suit = "S" if self.view.upcard == "B" else self.view.upcard[1]
        return suit == OTHER_SUIT[upcard_suit]

    def CallsNext(self, turned_down):
        is_next = self._is_next(self.card) and self.card == OTHER_SUIT[turned_down]
        return is_next and self.view.dealer in self.opponents

    def WaitsToCall(self, suit, is_next, called):
        return is_next == self._is_next(suit)

    def CouldWait(self, waiting):
        return self.WaitsToCall(**waiting)

    def BlocksLoner(self, euchre_points, lone_points, would_lose, lone_march):
        steps = euchre_points, self.need(self.left), lone_points + 1
        is_fatal = all(low < high for low, high in pairwise(steps))
        return lone_points == self.view.rules.lone_march_points and would_lose == is_fatal

    def LastChance(self):
        return self.need(self.left) == 1

    def WorthALoner(self, points, march):
        return points == self.view.rules.lone_march_points

    def NoNeedForALoner(self, need):
        return need == self.need(self.me) <= 2

    def SwapsLowCards(self, cards):
        return len(cards) >= 3 and all(c in self.view.holding and c[0] in "789T" for c in cards)
