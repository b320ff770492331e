"""Go over a record: grade each decision, sum up the players, and part luck from skill."""

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np

from .._util.arrays import Array
from .._util.threads import Threads, all_cores
from ..coach.facts import doing
from ..coach.reasons import facts_against, in_words
from ..coach.trial import HINT_DEALS, Trial
from ..core.bits import members
from ..core.cards import HIDDEN, NONE, bitboard
from ..core.games import Games
from ..core.one_game import OneGame
from ..core.state import HAND_OVER
from ..core.win_chances import chances_by_points, typical_table
from ..game import Hand, View
from ..game.drawing import contract, move_words
from ..game.notation import ACTION_TEXT, SEATS
from ..game.position import state_of
from ..play.tables import Tables
from ..players.spec import GuideModel, seated
from ..search.master import best_action
from ..search.opponents import Reading, reading_after
from ..search.rollouts import model_guide
from .deal import Deal, endings_seen
from .record import Record
from .written import Json

_PLAY_OUTS = 48


def _can_be_replayed(deal: Deal) -> bool:
    """Whether it was played out, and only cards that never moved are unknown."""
    end = deal.end()
    lacks_kitty = end.under != NONE and NONE in end.kitty
    return end.phase == HAND_OVER and HIDDEN not in deal.codes and not lacks_kitty


def _draw_unknown_cards(game: OneGame, random: np.random.Generator) -> None:
    """Fill up the hand of a seat that sat out, which never showed its cards, and the kitty."""
    unplaced = members(game.deck & ~sum(game.dealt) & ~(1 << game.upcard))
    spare = random.permutation([card for card in unplaced if card not in game.kitty]).tolist()
    dealt = [
        hand | bitboard([spare.pop() for _ in range(5 - hand.bit_count())]) for hand in game.dealt
    ]
    game.set_deal(dealt=dealt, kitty=spare if NONE in game.kitty else None)


def expectations(
    model: GuideModel, deal: Deal, random: np.random.Generator
) -> tuple[Array, Array] | None:
    """N-S's expected points and chance of winning the game, before each move and after the last."""
    if not deal.is_sound or not deal.is_certain:
        return None
    # Dealers discard cheap cards, so a discard drawn at random would overrate the dealer's hand.
    deal = deal.with_stand_in or deal
    if deal.start is None or not _can_be_replayed(deal):
        return None
    start = Games.of([deal.start])
    games = start.take(np.zeros(_PLAY_OUTS, int))
    for row in games.rows:
        _draw_unknown_cards(games[row], random)
    stages = [games.data.copy()]
    for code in deal.codes:
        games.apply(games.rows, np.full(_PLAY_OUTS, code))
        stages.append(games.data.copy())
    games = Games(np.concatenate(stages))
    games.set_random_state(random.integers(2**62, size=len(games)))
    Tables(games, [seated(model, temperature=1)]).play()
    points = games.points.reshape(len(stages), -1)
    return points.mean(1), chances_by_points(typical_table(), start)[0][points].mean(1)


_SCREENING_SHARE = 0.5  # of the deals, for the quick search that clears most moves
_MISTAKE, _BLUNDER = 0.08, 0.4  # in points at an even score


@dataclass(frozen=True)
class Grade:
    grade: Literal["best", "good", "mistake", "blunder"]
    # The rest is only for a move that was shown to be worse, so that noise adds nothing to a total.
    better: str | None = None
    points_cost: float = 0
    points_cost_ci95: float = 0
    win_chance_cost: float | None = 0
    win_chance_cost_ci95: float | None = 0
    # The measure that grades, and that people are shown: points, weighed by the score.
    cost: float = 0
    cost_ci95: float = 0
    # In a player's words: "the 9♣" or "passing", then "Play the 10♥", and why.
    made: str | None = None
    advice: str | None = None
    reason: str | None = None


def grade(
    reading: Reading, view: View, taken: int, deals: int, seed: int, by_points: bool = False
) -> Grade:
    """A doubted move gets the very search that a hint makes, so the two agree."""
    state, no_chances = state_of(view), (None, None) if by_points else (0, 0)
    screening = max(2, int(deals * _SCREENING_SHARE))
    if best_action(reading, state, screening, np.random.default_rng([seed, 1]), by_points) == taken:
        return Grade("best", None, 0, 0, *no_chances)
    trial, made = Trial(reading, view, deals, seed, by_points), ACTION_TEXT[state.phase][taken]
    cost = trial.cost(made, trial.weighed)
    if trial.standing(made) != "worse" or cost.mean <= 0:
        return Grade("best" if made == trial.advised else "good", None, 0, 0, *no_chances)
    points, chance = trial.cost(made, trial.points), trial.cost(made, trial.chances)
    return Grade(
        "blunder" if cost.mean >= _BLUNDER else "mistake" if cost.mean > _MISTAKE else "good",
        trial.advised,
        points.mean,
        points.ci95,
        None if by_points else chance.mean,
        None if by_points else chance.ci95,
        cost.mean,
        cost.ci95,
        made=doing(view, made),
        advice=move_words(view, trial.advised),
        reason=in_words(view, facts_against(trial, made)),
    )


DEFAULT_DEALS = HINT_DEALS
_DEALS_RECALLED = 30  # in reading the players' styles; more than a game to ten points has


def review_in_steps(
    record: Record, number: int, model: GuideModel, deals: int, seed: int
) -> Iterator[Json | None]:
    """Grade one deal, yielding None after each decision and at last the deal's report."""
    deal = record.deals[number]
    by_points = bool(record.fixed_deals) or not deal.knows_score
    random = np.random.default_rng([seed, number])
    hands = list(map(Hand, deal.positions()))
    history = hands[-1].history if hands else []
    moves: list[Json] = [{"seat": seat, "action": text, "grade": None} for seat, text in history]
    known, guide = dict(deal.decisions()), model_guide(model)
    earlier = record.deals[:number][-_DEALS_RECALLED:]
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


def review_deals(record: Record, model: GuideModel, deals: int, seed: int) -> Iterator[Json]:
    """Each deal's report in turn, worked out on all cores."""
    stop = threading.Event()

    def report_on(number: int) -> Json:
        steps = review_in_steps(record, number, model, deals, seed)
        return next(step for step in steps if step or stop.is_set()) or {}

    return Threads(all_cores()).stream(report_on, range(len(record.deals)), on_end=stop.set)


def _total(moves: Sequence[Json], key: str) -> Json:
    if any(move[key] is None for move in moves):
        return {key: None, f"{key}_ci95": None}
    spread = math.hypot(*(move[f"{key}_ci95"] for move in moves))
    return {key: sum(move[key] for move in moves), f"{key}_ci95": spread}


def graded_moves(deals: Sequence[Json], seats: str) -> list[Json]:
    moves = (move for deal in deals for move in deal["moves"])
    return [move for move in moves if move["grade"] and move["seat"] in seats]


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
        **record.to_dict(),
        "players": [
            {"name": name, "seat": seat, **tally(graded_moves(deals, seat))}
            for name, seat in zip(record.players, SEATS, strict=True)
        ],
        "luck_and_skill": _luck_and_skill(deals),
        "deals": deals,
    }
