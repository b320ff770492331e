"""Work out the hands of a recorded deal, and find its revokes and impossible cards."""

from collections.abc import Iterator
from typing import Any

from ..._util.errors import StorageError
from ...core.bits import members
from ...core.cards import ALL_CARDS, HIDDEN, NONE, WORTH
from ...core.one_game import OneGame
from ...core.state import DISCARDING, HAND_OVER, PLAYING
from ...game.notation import CARD_TEXT, SEAT_NAMES, SUIT_NAMES, texts
from ...game.refusals import why_illegal
from ..deal import Deal, Problem
from . import schema
from .main_line import MainLine, StopError, named_cards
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
    if deal.is_sound and cards.assume_discard():
        deal.assumed_by = cards.taker
    deal.start, deal.codes = line.start.copy(), cards.codes()
    deal.start.dealt[:] = cards.dealt()
    deal.start.start_hand()
    return deal


class _Cards:
    """Where each card was."""

    def __init__(self, line: MainLine) -> None:
        game = line.game
        self._line, self.taker, self._trump = line, game.taker, game.trump
        self._upcard = 1 << game.upcard if line.knows_upcard else 0
        self._listed, self._played = line.listed(), game.played[:]
        self._discard = 0
        if self.taker != NONE:
            self._discard = named_cards(line.written_discard(), self._trump)
            unplayed = (self._listed[self.taker] | self._upcard) & ~self._played[self.taker]
            if not self._discard and game.phase == HAND_OVER and unplayed.bit_count() == 1:
                self._discard = unplayed

    def dealt(self) -> list[int]:
        return [
            (listed | played | self._discard * (seat == self.taker)) & ~self._upcard
            for seat, (listed, played) in enumerate(zip(self._listed, self._played, strict=True))
        ]

    def codes(self) -> list[int]:
        discard = only_card(self._discard) if self._discard else HIDDEN
        return [discard if code == HIDDEN else code for code in self._line.codes]

    def assume_discard(self) -> bool:
        """Most records leave the discard out. Stand in the cheapest card that it could have been."""
        if self._discard or HIDDEN not in self._line.codes:
            return False
        dealt = self.dealt()
        if dealt[self.taker].bit_count() == 5:
            choices = (dealt[self.taker] | self._upcard) & ~self._played[self.taker]
            for card in members(choices):  # a card of a suit that it failed to follow had gone
                self._discard = 1 << card
                choices ^= any(self.illegal_moves()) << card
        elif self._played[self.taker].bit_count() == 5:
            choices = self._line.game.deck & ~self._upcard & ~sum(dealt)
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
        for card in members(self._discard):
            if card in places and not (self._listed[self.taker] | self._upcard) >> card & 1:
                yield f"the discard, {CARD_TEXT[card]}, {places[card]}", None, CARD_TEXT[card]
            places[card] = "was discarded"
        gone, game = self._discard, self._line.start.copy()
        for code in self._line.codes:
            if game.phase == PLAYING:
                seat, trick = game.to_act, sum(game.tricks) + 1
                own = (self._listed[seat] | self._upcard * (seat == self.taker)) & ~gone
                if self._listed[seat].bit_count() == 5 and self._upcard:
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

    def illegal_moves(self) -> Iterator[Fault]:
        game = self._line.start.copy()
        for seat, hand in enumerate(self.dealt()):
            # Only cards that the seat surely held can convict it; any other might excuse a call.
            game.hands[seat] = hand
        for code in self.codes():
            phase, seat, held = game.phase, game.to_act, game.hands[game.to_act]
            if phase < DISCARDING and held.bit_count() != 5:
                game.hands[seat] = ALL_CARDS
            name, legal = SEAT_NAMES[seat], game.legal
            if phase == PLAYING and held >> code & 1 > legal >> code & 1:
                reason = (
                    f"revoke: {name} plays {CARD_TEXT[code]} to a lead of "
                    f"{SUIT_NAMES[game.led]} while holding {', '.join(texts(legal))}"
                )
                yield reason, sum(game.tricks) + 1, CARD_TEXT[code]
            elif phase != PLAYING and code != HIDDEN and self._upcard and not legal >> code & 1:
                yield (f"{name}: {why_illegal(game, code)}",)
            game.hands[seat] = held
            game.apply(code)
            if phase == DISCARDING and (code == HIDDEN or not self._upcard):
                game.hands[self.taker] = self._played[self.taker]
