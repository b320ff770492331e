"""A joker that is turned up. Here it counts as a spade, but elsewhere the dealer names its suit."""

from dataclasses import replace

from ...core.cards import JOKER
from ...core.one_game import OneGame
from ..deal import Deal, Problem
from ..written import ORDERED_UP, UNKNOWN_CALL, WrittenDeal
from .readings import DealReader, agreed_points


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
