"""Read one deal. Where the record can be read in several ways, keep what they agree on."""

from collections.abc import Sequence
from dataclasses import replace

from ...core.bits import members
from ...core.cards import HIDDEN, JOKER, NO_TRUMP, NONE, WORTH
from ...core.one_game import OneGame
from ...core.state import SHOWING
from ...game.notation import TRUMP_NAMES
from ...game.position import state_of
from ...game.rules import rules_of
from ..deal import Deal, Problem
from ..written import ORDERED_UP, UNKNOWN_CALL, Exchanges, WrittenCard, WrittenDeal
from .faults import check
from .main_line import MainLine, StopError, certain_points, only_card


class _Reading:
    """A deal as it went if its exchanges were these."""

    def __init__(self, line: MainLine, number: int) -> None:
        self.line, self.problems = line, list[Problem]()
        points: int | None = None
        try:
            line.follow()
            points = line.game.points
        except StopError as stop:
            self.problems.append(Problem(number, *stop.args))
            if self.problems[0].kind == "incomplete":
                points = certain_points(line)
        self.points = None if points is None else [max(points, 0), max(-points, 0)]
        self.piles, faults = check(line)
        self.problems += [Problem(number, "illegal", *fault) for fault in faults]
        if line.takes_joker_for_no_spade:
            reason = (
                f"the joker is turned up and {TRUMP_NAMES[line.game.trump]} is named, "
                "but here that joker counts as a spade"
            )
            self.problems.append(Problem(number, "unsupported", reason))
        self.is_legal = all(problem.kind == "incomplete" for problem in self.problems)

    def deal(self) -> Deal:
        line, piles = self.line, self.piles
        start = line.start.copy()
        start.set_deal(dealt=[piles.surely_dealt(seat) for seat in range(4)], kitty=self._kitty())
        deal = Deal(
            start,
            piles.codes(),
            kept=[piles.surely_kept(seat) for seat in range(4)],
            points=self.points,
            problems=self.problems,
            is_sound=self.is_legal and line.knows_upcard,
            knows_upcard=line.knows_upcard,
            piles=piles if piles.unknown else None,
        )
        # An observation holds the order in which cards were shown, which cannot be worked out.
        shows = [at for at, move in enumerate(line.game.moves_made()) if move.phase == SHOWING]
        is_partly_written = len(line.exchanges.shown or []) < len(shows)
        if is_partly_written or line.game.shown[:].count(HIDDEN) > 1:
            deal.is_certain, deal.doubted = False, set(range(shows[0], len(deal.codes)))
        return deal

    def _kitty(self) -> list[int]:
        """Its top cards, as far as they are known, in their order if that is written."""
        line, taken = self.line, self.piles.taken
        if not line.game.allows_going_under:
            return []
        written = (line.exchanges.taken or []) if taken.size else line.written.kitty[:3]
        if taken.size and taken.sure != line.named(written):
            return members(taken.sure)
        return [only_card(line.named([card])) for card in written]


class DealReader:
    def __init__(self, written: WrittenDeal, number: int, table: OneGame) -> None:
        """`table` holds the rules and the score."""
        self._written, self._number, self._table = written, number, table
        self._meanings = written.exchanges

    def deal(self) -> Deal:
        """An illegal deal is scored as it is written, if it can be followed to its end."""
        readings = self._readings(self._table)
        if not readings:
            reason = _why_unsupported(self._meanings[0], self._table) if self._meanings else None
            return self._unsupported(
                reason or "cards are exchanged in a way that is not played here"
            )
        legal = [reading for reading in readings if reading.is_legal]
        if not legal:
            if self._fits_a_farmers_hand():
                return self._unsupported(
                    "the play fits only a farmer's hand, which is not recorded"
                )
            return _least_blamed(readings).deal()
        if legal[0].line.exchanges not in self._meanings and len(legal) > 1:
            deal = _without_going_under(readings[0], legal)
        else:
            deal = legal[0].deal()
            for other in legal[1:]:
                _doubt_differences(deal, other.deal())
        if deal.is_sound:
            deal.with_stand_in = self._with_stand_in(legal[0])
        lacks_trump = legal[0].line.lacks_trump
        deal.points = agreed_points(self._legal_under_some_trump() if lacks_trump else legal)
        if deal.points is None and not deal.problems:
            reason = "the score depends on an exchange of cards that is not recorded"
            deal.problems = [Problem(self._number, "incomplete", reason)]
        return deal

    def _read(self, table: OneGame, exchanges: Exchanges, trump: int = NONE) -> _Reading:
        return _Reading(MainLine(self._written, table, exchanges, trump), self._number)

    def _readings(self, table: OneGame, trump: int = NONE) -> list[_Reading]:
        """First the exchanges as written, then with a seat going under that the record omits."""
        meanings = [each for each in self._meanings if not _why_unsupported(each, table)]
        readings = [self._read(table, each, trump) for each in meanings]
        if not table.allows_going_under:
            return readings
        if self._written.gives_every_exchange and any(reading.is_legal for reading in readings):
            return readings
        for silent in (each for each in meanings if each.under == NONE):
            readings += [self._read(table, silent._replace(under=seat), trump) for seat in range(4)]
        return readings

    def _legal_under_some_trump(self) -> list[_Reading]:
        trumps = range(NO_TRUMP + 1 if self._table.no_trump else NO_TRUMP)
        readings = (each for trump in trumps for each in self._readings(self._table, trump))
        return [reading for reading in readings if reading.is_legal]

    def _fits_a_farmers_hand(self) -> bool:
        if not self._written.may_hide_a_farmers_hand:
            return False
        table = OneGame.blank(replace(rules_of(self._table), going_under="any-three"))
        return any(reading.is_legal for reading in self._readings(table))

    def _unsupported(self, reason: str) -> Deal:
        """The tricks still give the score, but nothing says who held what before them."""
        written = replace(self._written, hands=[], kitty=[], discard=[])
        line = MainLine(written, self._table, Exchanges())
        reading = _Reading(line, self._number)
        problems = [Problem(self._number, "unsupported", reason)]
        played = line.game.played[:]
        return Deal(
            line.start, line.codes, played, reading.points, problems, knows_upcard=line.knows_upcard
        )

    def _with_stand_in(self, reading: _Reading) -> Deal | None:
        """Most records leave the discard out. Stand in the cheapest card that fits."""
        line, discard = reading.line, reading.piles.discard
        if discard.is_known:
            return None
        for card in sorted(members(discard.possible), key=lambda c: WORTH[line.game.trump, c]):
            written = replace(self._written, discard=[WrittenCard.exactly(card)])
            tried = _Reading(MainLine(written, self._table, line.exchanges), self._number)
            if tried.is_legal and len(tried.line.codes) == len(line.codes):
                return tried.deal()
        return None


def _why_unsupported(exchanges: Exchanges, table: OneGame) -> str | None:
    if exchanges.under != NONE and not table.allows_going_under:
        return "a seat trades with the kitty, but its rules do not allow going under"
    if exchanges.maker != NONE and not table.partners_best:
        return "a card is given, but its rules do not allow partner's best"
    return None


def agreed_points(readings: Sequence[_Reading | Deal]) -> list[int] | None:
    points = [reading.points for reading in readings]
    return points[0] if points and all(each == points[0] for each in points) else None


def _doubt_differences(deal: Deal, other: Deal) -> None:
    """A decision is in doubt unless the seat saw and did the same in the other reading."""
    deal.is_certain = False
    theirs = {move: bytes(state_of(view).data) for move, view in other.decisions()}
    agreed = {
        move
        for move, view in deal.decisions()
        if theirs.get(move) == bytes(state_of(view).data) and other.codes[move] == deal.codes[move]
    }
    deal.doubted = set(range(len(deal.codes))) - agreed


def _without_going_under(as_written: _Reading, legal: list[_Reading]) -> Deal:
    """Someone went under, but the record does not show who. It holds the moves as written."""
    line = as_written.line
    start = line.start.copy()
    start.set_deal(dealt=[line.named(line.listed(seat)) for seat in range(4)])
    return Deal(
        start,
        line.codes,
        kept=line.game.played[:],
        problems=legal[0].problems,
        knows_upcard=line.knows_upcard,
        is_certain=False,
    )


def _least_blamed(readings: list[_Reading]) -> _Reading:
    """The first that can be scored, or another that excuses some of its faults and adds none."""

    def faults(reading: _Reading) -> set[object]:
        return {(each.trick, each.card) if each.card else each.reason for each in reading.problems}

    first = next((reading for reading in readings if reading.points), readings[0])
    excusing = [reading for reading in readings if faults(reading) <= faults(first)]
    return min(excusing, key=lambda reading: len(faults(reading)))


def leaves_jokers_suit_open(written: WrittenDeal, table: OneGame) -> bool:
    return written.upcard.among(table.deck) == 1 << JOKER and not written.counts_joker_as_spade


def _faults(deal: Deal) -> int:
    return sum(problem.kind == "illegal" for problem in deal.problems)


def deal_after_a_joker(written: WrittenDeal, number: int, table: OneGame) -> Deal:
    def read(calls: list[str]) -> Deal:
        return DealReader(replace(written, calls=calls), number, table).deal()

    if len(written.calls) > 4:
        # A notation that names suits only in round two must write four passes before the choice.
        return min(read(written.calls), read(written.calls[4:]), key=_faults)
    if written.calls[-1:] != [ORDERED_UP]:
        return read(written.calls)

    passes = written.calls[:-1]
    under_each_suit = [read([*passes, suit]) for suit in "SCDH"]
    fitting = [deal for deal in under_each_suit if not _faults(deal)]
    if len(fitting) <= 1:
        return min(under_each_suit, key=_faults)
    reason = "the joker is ordered up, and the record does not show which suit it stood for"
    return replace(
        read([*passes, UNKNOWN_CALL]),
        points=agreed_points(fitting),
        problems=[Problem(number, "incomplete", reason)],
        is_sound=False,
    )
