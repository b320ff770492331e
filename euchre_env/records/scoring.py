"""Make a `Record` of a written game: check each deal at its score, and add up the points."""

from dataclasses import replace

from .._util.errors import StorageError
from ..core.cards import NONE
from ..core.one_game import OneGame
from .checking.readings import DealReader, deal_after_a_joker, leaves_jokers_suit_open
from .deal import Deal, Problem
from .record import Contents, Record
from .written import UnplayedRule, Unread, WrittenDeal, WrittenGame

_NO_SCORE = "the score is not given, so it is counted from 0 to 0 and moves are graded by points"


def _checked(written: WrittenDeal | Unread, number: int, table: OneGame) -> Deal:
    if isinstance(written, Unread):
        return Deal(problems=[Problem(number, written.kind, written.reason)])
    try:
        if leaves_jokers_suit_open(written, table):
            return deal_after_a_joker(written, number, table)
        return DealReader(written, number, table).deal()
    except StorageError as error:
        return Deal(problems=[Problem(number, "unreadable", str(error))])


def _excused(problem: Problem, rule: UnplayedRule) -> Problem:
    if problem.kind != "illegal":
        return problem
    reason = f"{problem.reason}, unless the house rule {rule.name} allows it"
    return replace(problem, kind="unsupported", reason=reason)


def _allow_for(rules: list[UnplayedRule], deal: Deal, number: int, made: list[OneGame]) -> None:
    """`made` holds the earlier hands that had a maker, and this one is added to it."""
    if deal.start is None or not rules:
        return
    *_, game = deal.positions()
    for rule in rules:
        if rule.bears_on is None:
            deal.problems = [_excused(problem, rule) for problem in deal.problems]
        elif game.maker != NONE and rule.bears_on(game, made):
            reason = f"the house rule {rule.name} bears on it, and is not played here"
            deal.problems.append(Problem(number, "unsupported", reason))
            deal.points, deal.is_sound = rule.points(game), False
    if game.maker != NONE:
        made.append(game)


def record_of(game: WrittenGame) -> Record:
    deals: list[Deal] = []
    made: list[OneGame] = []
    score, knows_score = list(game.initial_score or [0, 0]), game.initial_score is not None
    notes = [*game.notes, *(rule.note for rule in game.unplayed_rules)]
    contents = Contents(game.parsed or game, game.fixed_deals, deals)
    record = Record(game.players, game.rules, list(score), score, notes, contents, knows_score)
    for number, written in enumerate(game.deals):
        table, is_won = OneGame.blank(game.rules), record.finished
        if not game.fixed_deals and max(score) < game.rules.target:
            table.set_score(score)
        deal = _checked(written, number, table)
        _allow_for(game.unplayed_rules, deal, number, made)
        if is_won:
            deal.problems.append(Problem(number, "illegal", "dealt after the game was won"))
            deal.is_sound = False
        # The points of a hand that was saved in mid-play may be certain, but they are not yet won.
        is_left_out = number == len(game.deals) - 1 and game.final_score == score
        if deal.stops_early and (is_left_out or game.gives_every_card_played):
            deal.points = None
        deal.points = game.stated_points.get(number, deal.points)
        deal.knows_score = knows_score
        if deal.points is None and not game.fixed_deals:
            knows_score = False
        deals.append(deal)
        for side, points in enumerate(deal.points or ()):
            score[side] += points
    if game.initial_score is None:
        notes.append(_NO_SCORE)
    elif game.final_score and game.final_score != score:
        stated, found = (" to ".join(map(str, each)) for each in (game.final_score, score))
        notes.append(f"the final score is given as {stated}, but the deals give {found}")
    return record
