"""Work out the hands of a recorded deal, and find its revokes and impossible cards."""

import functools
import operator
from collections.abc import Iterable, Iterator
from typing import Any

from ..._util.errors import StorageError
from ...core.bits import members
from ...core.cards import ALL_CARDS, CARDS, HIDDEN, NONE, WORTH, bitboard
from ...core.one_game import OneGame
from ...core.state import DISCARDING, HAND_OVER, PLAYING
from ...game.notation import CARD_TEXT, SEAT_NAMES, TRUMP_NAMES, texts
from ...game.refusals import why_illegal
from ..deal import Deal, Problem
from . import schema
from .main_line import MainLine, StopError
from .spelling import only_card

Fault = tuple[Any, ...]  # a reason, then perhaps a trick and a card


def read_deal(written: schema.Deal, number: int, table: OneGame) -> Deal:
    """An illegal deal is scored as it is written, if it can be followed to its end."""
    deal = Deal()
    try:
        line = MainLine(written, table)
        try:
            line.follow()
            points = line.game.points
            deal.points = [max(points, 0), max(-points, 0)]
        except StopError as stop:
            deal.problems.append(Problem(number, *stop.args))
        cards = _Cards(line)
    except StorageError as error:
        return Deal(problems=[Problem(number, "unreadable", str(error))])
    faults = [*cards.impossible(), *cards.illegal_moves()]
    deal.problems += [Problem(number, "illegal", *fault) for fault in faults]
    deal.is_sound = line.knows_upcard and {p.kind for p in deal.problems} <= {"incomplete"}
    known = functools.reduce(operator.or_, cards.dealt()) | line.knows_upcard << line.game.upcard
    deal.made_up = (1 << line.game.upcard) & ~known
    if deal.is_sound and cards.assume_discard():
        deal.assumed_by, deal.guessed_move = cards.taker, line.codes.index(HIDDEN)
        deal.made_up |= _set_of([cards.codes()[deal.guessed_move]]) & ~known
    deal.knows_upcard = line.knows_upcard
    if cards.loses_a_gift:
        deal.assumed_by = line.game.maker
    deal.start, deal.codes = line.start.copy(), cards.codes()
    deal.start.dealt[:] = cards.dealt()
    deal.start.start_hand()
    return deal


def _set_of(codes: Iterable[int]) -> int:
    """The cards among them."""
    return bitboard({code for code in codes if 0 <= code < CARDS})


class _Cards:
    """Where each card was."""

    def __init__(self, line: MainLine) -> None:
        game = line.game
        self._line, self.taker, self._trump = line, game.taker, game.trump
        self._upcard = 1 << game.upcard if line.knows_upcard else 0
        self._listed, self._played = line.listed(), game.played[:]
        # By seat: what it came by, and what it parted with unplayed, apart from the first discard.
        self._gained, self._parted = [0] * 4, [0] * 4
        self._gained[self.taker] = self._upcard * (self.taker != NONE)
        self._parted[game.under] |= _set_of(game.shown)
        self._gained[game.under] |= _set_of(game.kitty) * (game.shown[2] != NONE)
        self._parted[game.maker ^ 2] |= _set_of([game.gift])
        self._gained[game.maker] |= _set_of([game.gift])
        self._parted[game.maker] |= _set_of([game.gift_discard])
        self.loses_a_gift = HIDDEN in (game.gift, game.gift_discard)
        self._discard = 0
        if self.taker != NONE:
            self._discard, unplayed = line.named(line.written_discard()), self._unplayed()
            is_plain = game.phase == HAND_OVER and not self.loses_a_gift
            if not self._discard and is_plain and unplayed.bit_count() == 1:
                self._discard = unplayed

    def _had(self, seat: int) -> int:
        return self._listed[seat] | self._gained[seat]

    def _unplayed(self) -> int:
        """What the taker may have discarded."""
        return self._had(self.taker) & ~self._played[self.taker] & ~self._parted[self.taker]

    def dealt(self) -> list[int]:
        """After an unknown gift, the maker's cards may have been either partner's."""
        game, dealt = self._line.game, []
        for seat, listed in enumerate(self._listed):
            left = self._discard * (seat == self.taker) | _set_of(game.shown) * (seat == game.under)
            if game.gift != HIDDEN or seat != game.maker:
                left |= self._played[seat] | self._parted[seat]
            dealt.append((listed | left & ~self._gained[seat]) & ~self._upcard)
        return dealt

    def codes(self) -> list[int]:
        codes = list(self._line.codes)
        if self._discard and self._line.game.discard == HIDDEN:
            codes[codes.index(HIDDEN)] = only_card(self._discard)
        return codes

    def assume_discard(self) -> bool:
        """Most records leave the discard out. Stand in the cheapest card that it could have been."""
        if self._discard or self._line.game.discard != HIDDEN or self.loses_a_gift:
            return False
        dealt = self.dealt()
        if dealt[self.taker].bit_count() == 5:
            choices = self._unplayed()
            for card in members(choices):  # a card of a suit that it failed to follow had gone
                self._discard = 1 << card
                choices ^= any(self.illegal_moves()) << card
        elif self._played[self.taker].bit_count() == 5 and dealt[self.taker].bit_count() == 4:
            choices = self._line.game.deck & ~functools.reduce(operator.or_, dealt + self._gained)
        else:
            return False
        if not choices:
            self._discard, self._listed[self.taker] = 0, 0
            return False
        self._discard = 1 << min(members(choices), key=lambda card: WORTH[self._trump, card])
        return True

    def impossible(self) -> Iterator[Fault]:
        places = dict.fromkeys(members(self._upcard), "is the upcard")
        for seat, hand in enumerate(self._listed):
            for card in members(hand):
                if card in places:
                    reason = f"{SEAT_NAMES[seat]} is dealt {CARD_TEXT[card]}, which {places[card]}"
                    yield reason, None, CARD_TEXT[card]
                places[card] = f"was dealt to {SEAT_NAMES[seat]}"
        yield from self._impossible_exchanges(places)
        for card in members(self._discard):
            if card in places and not self._had(self.taker) >> card & 1:
                yield f"the discard, {CARD_TEXT[card]}, {places[card]}", None, CARD_TEXT[card]
            places[card] = "was discarded"
        gone, game = self._discard, self._line.start.copy()
        for code in self._line.codes:
            if game.phase == PLAYING:
                seat, trick = game.to_act, sum(game.tricks) + 1
                is_guess = game.gift == HIDDEN and seat == game.maker
                own = self._had(seat) | self._had(seat ^ 2) * is_guess
                own &= ~gone & ~self._parted[seat]
                if self._listed[seat].bit_count() == 5 and self._upcard and not is_guess:
                    places.setdefault(code, "it was not dealt")
                if code in places and not own >> code & 1:
                    reason = f"{SEAT_NAMES[seat]} plays {CARD_TEXT[code]}, which {places[code]}"
                    yield reason, trick, CARD_TEXT[code]
                gone, places[code] = gone | 1 << code, f"was played in trick {trick}"
            game.apply(code)
        for seat, hand in enumerate(self.dealt()):
            if hand.bit_count() > 5 and self._upcard:
                cards = ", ".join(texts(hand))
                yield (f"{SEAT_NAMES[seat]} would have been dealt more than five cards: {cards}",)

    def _impossible_exchanges(self, places: dict[int, str]) -> Iterator[Fault]:
        game = self._line.game
        moved = [(card, "is shown", game.under) for card in game.shown]
        moved += [(card, "is taken from the kitty", NONE) for card in game.kitty]
        moved += [
            (game.gift, "is given", game.maker ^ 2),
            (game.gift_discard, "is discarded", game.maker),
        ]
        for card, fate, seat in (move for move in moved if _set_of(move[:1])):
            own = 0 if seat == NONE else self._had(seat)
            own |= self._had(seat ^ 2) * (game.gift == HIDDEN and fate == "is discarded")
            if card in places and not own >> card & 1:
                yield f"{CARD_TEXT[card]} {fate}, but {places[card]}", None, CARD_TEXT[card]
            places[card] = fate

    def illegal_moves(self) -> Iterator[Fault]:
        game = self._line.start.copy()
        for seat, hand in enumerate(self.dealt()):
            # Only cards that the seat surely held can convict it; any other might excuse a call.
            game.hands[seat] = hand
        for code in self.codes():
            phase, seat, held = game.phase, game.to_act, game.hands[game.to_act]
            if phase < DISCARDING and held.bit_count() != game.hand_size(seat):
                game.hands[seat] = ALL_CARDS
            is_unknown = code == HIDDEN or game.gift == HIDDEN
            name, legal = SEAT_NAMES[seat], game.legal
            if phase == PLAYING and held >> code & 1 > legal >> code & 1:
                reason = (
                    f"revoke: {name} plays {CARD_TEXT[code]} to a lead of "
                    f"{TRUMP_NAMES[game.led]} while holding {', '.join(texts(legal))}"
                )
                yield reason, sum(game.tricks) + 1, CARD_TEXT[code]
            elif phase != PLAYING and not is_unknown and self._upcard and not legal >> code & 1:
                yield (f"{name}: {why_illegal(game, code)}",)
            game.hands[seat] = held
            game.apply(code)
            if phase == DISCARDING and (code == HIDDEN or not self._upcard):
                game.hands[seat] = self._played[seat] | _set_of([self._line.game.gift_discard])
