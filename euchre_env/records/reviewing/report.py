"""Go over a record: grade each decision, sum up the players, and part luck from skill."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import Any

import numpy as np

from ...agents.pairs import GuideModel
from ...agents.search.company import reading_after
from ...agents.search.guide import model_guide
from ...coach.trial import HINT_DEALS
from ...game import Hand
from ...game.narration import contract
from ...game.notation import SEATS
from ..deal import endings_seen
from ..record import Record, contents_of
from .expectations import expectations
from .grading import grade

DEFAULT_DEALS = HINT_DEALS
_DEALS_RECALLED = 30  # in reading the players' styles; more than a game to ten points has
Json = dict[str, Any]


def review_deal(record: Record, number: int, model: GuideModel, deals: int, seed: int) -> Json:
    return next(filter(None, review_in_steps(record, number, model, deals, seed)))


def review_in_steps(
    record: Record, number: int, model: GuideModel, deals: int, seed: int
) -> Iterator[Json | None]:
    """None after each decision, and then the deal's report."""
    deal = contents_of(record).deals[number]
    by_points = bool(contents_of(record).fixed_deals) or not deal.knows_score
    random = np.random.default_rng([seed, number])
    hands = list(map(Hand, deal.positions()))
    history = hands[-1].history if hands else []
    moves: list[Json] = [{"seat": seat, "action": text, "grade": None} for seat, text in history]
    known, guide = dict(deal.decisions()), model_guide(model)
    earlier = contents_of(record).deals[:number][-_DEALS_RECALLED:]
    readings = {seat: reading_after(guide, endings_seen(earlier, seat)) for seat in SEATS}
    for move, view in deal.decisions_with_assumed():
        moves[move] |= asdict(
            grade(readings[view.seat], view, deal.codes[move], deals, seed, by_points)
        )
        moves[move]["assumed"] = move not in known
        yield None
    expected = expectations(model, deal, random)
    yield {
        "dealer": hands[0].dealer if hands else None,
        "contract": contract(hands[-1]) if hands else None,
        "points": deal.points,
        "par": float(expected[0][0]) if expected else None,
        "win_chances": expected[1].round(4).tolist() if expected and not by_points else None,
        "assumed": bool(expected and deal.with_stand_in),  # those two rest on a stand-in discard
        "moves": moves,
    }


def review_deals(
    record: Record, model: GuideModel, deals: int, seed: int, workers: int
) -> Iterator[Json]:
    pool = ThreadPoolExecutor(workers)
    try:
        numbers = range(len(record.points))
        yield from pool.map(lambda n: review_deal(record, n, model, deals, seed), numbers)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _total(moves: Sequence[Json], key: str) -> Json:
    if any(move[key] is None for move in moves):
        return {key: None, f"{key}_ci95": None}
    spread = math.hypot(*(move[f"{key}_ci95"] for move in moves))
    return {key: sum(move[key] for move in moves), f"{key}_ci95": spread}


def graded_moves(deals: Sequence[Json], seats: str) -> list[Json]:
    return [m for deal in deals for m in deal["moves"] if m["grade"] and m["seat"] in seats]


def tally(moves: Sequence[Json]) -> Json:
    grades = [move["grade"] for move in moves]
    return {
        "decisions": len(moves),
        "best": grades.count("best"),
        "mistakes": grades.count("mistake"),
        "blunders": grades.count("blunder"),
        **_total(moves, "cost"),
        **_total(moves, "points_cost"),
        **_total(moves, "win_chance_cost"),
    }


def _luck_and_skill(deals: Sequence[Json]) -> Json:
    """N-S's margin over the deals that have a par, as three parts that add up to it."""
    deals = [deal for deal in deals if deal["par"] is not None]
    ours, theirs = (_total(graded_moves(deals, side), "points_cost") for side in ("NS", "EW"))
    margin = sum(deal["points"][0] - deal["points"][1] for deal in deals)
    cards, skill = sum(deal["par"] for deal in deals), theirs["points_cost"] - ours["points_cost"]
    return {
        "deals": len(deals),
        "assumed_deals": sum(bool(deal.get("assumed")) for deal in deals),
        "margin": margin,
        "luck_of_the_deal": cards,
        "skill": skill,
        "skill_ci95": math.hypot(ours["points_cost_ci95"], theirs["points_cost_ci95"]),
        "luck_in_play": margin - cards - skill,
    }


def report_of(record: Record, deals: list[Json]) -> Json:
    return {
        "version": 1,
        "rules": record.rules.to_dict(),
        "initial_score": record.initial_score,
        "final_score": record.final_score,
        "finished": record.finished,
        "points": record.points,
        "problems": [asdict(problem) for problem in record.problems],
        "notes": record.notes,
        "players": [
            {"name": name, "seat": seat, **tally(graded_moves(deals, seat))}
            for name, seat in zip(record.players, SEATS, strict=True)
        ],
        "luck_and_skill": _luck_and_skill(deals),
        "deals": deals,
    }
