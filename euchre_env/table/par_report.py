"""How good a player is: the result against par of their measured hands, beside the levels'."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._util.arrays import Array
from .._util.intervals import Estimate, estimate
from ..arena.par.result import UNSEEN_MISTAKE
from .levels import LEVELS, LEVELS_PAR
from .par_hands import LEFT_OUT, SeatsHand
from .store import Store

PARTS = {"total": "Overall", "calling": "Calling", "play": "Play"}
RECENT = 100  # hands behind each point of the course
FEWEST_HANDS = 10  # hands for a figure: the interval of fewer would take in every level
_MOST_POINTS = 60
_MEANING = (
    "Par is what a champion would have scored in your seat, holding your cards. So the luck of "
    "the cards plays no part: a good hand does not raise this figure, and a bad one does not "
    "lower it. Wherever you chose differently, both choices are played out on many deals that "
    "fit what you had seen, so a lucky guess is not taken for skill."
)
_READING = (
    "A figure of -0.10 would mean a point given away every ten hands. Points count as they bear "
    "on winning the game, so those that you do not need count for nothing. The ± is the "
    "margin of error (95%), which shrinks as you play. Play includes the discard, and a hint "
    "that you follow counts as your own choice. The levels were measured among Champions, under "
    "the standard rules."
)
_LEAVES_OUT = (
    "Hands with friends or with the Master are left out, because par cannot ask them what they "
    "would have done with other cards. So are those with a model that has a memory, or that this "
    "table was not started with. Replays and games that you watch do not count either."
)


def _figures(gains: Array) -> dict[str, Any]:
    """From `gains[hand, task]`."""
    columns = zip(PARTS, [gains.sum(1), *gains.T], strict=True)
    return {part: estimate(each, UNSEEN_MISTAKE).as_points_per_hand() for part, each in columns}


def _course(gains: Array, days: Sequence[str]) -> list[dict[str, Any]]:
    """The figures of the RECENT hands up to each of some evenly spaced hands."""
    ends = np.unique(
        np.linspace(FEWEST_HANDS, len(gains), _MOST_POINTS).round().astype(int)
    ).tolist()
    return [
        {"hand": end, "date": days[end - 1], **_figures(gains[max(0, end - RECENT) : end])}
        for end in ends
    ]


def _levels() -> dict[str, Any]:
    measured = json.loads(LEVELS_PAR.read_text(encoding="utf-8"))["levels"]
    return {key: {"label": level.label, **measured[key]} for key, level in LEVELS.items()}


def par_report(store: Store, hands: Sequence[SeatsHand]) -> dict[str, Any]:
    """Of these hands, oldest first, as far as they have been measured. `result` may be None."""
    query = """SELECT game, number, seat, calling, play, left_out, coalesce(ended, started) AS date
        FROM par_hands JOIN games ON id = game"""
    with store.reading() as sql:
        kept = {tuple(row)[:3]: row for row in sql.execute(query)}
    rows = [kept[hand] for hand in hands if hand in kept]
    measured = [row for row in rows if not row["left_out"]]
    gains = np.array([[row["calling"], row["play"]] for row in measured])
    is_enough = len(measured) >= FEWEST_HANDS
    return {
        "hands": len(measured),
        "waiting": len(hands) - len(rows),
        "left_out": dict(Counter(row["left_out"] for row in rows if row["left_out"])),
        "result": _figures(gains) if is_enough else None,
        "course": _course(gains, [row["date"] for row in measured]) if is_enough else [],
        "levels": _levels(),
    }


def _as_estimate(figure: dict[str, float]) -> Estimate:
    return Estimate(figure["points_per_hand"], figure["ci95"])


def in_hundredths(figure: dict[str, float]) -> str:
    mean, ci95 = _as_estimate(figure)
    return f"{mean:+z.2f} ± {max(ci95, 0.01):.2f}"


def _hands(count: int) -> str:
    return "1 hand" if count == 1 else f"{count:,} hands"


def _standing(result: dict[str, Any], levels: dict[str, Any]) -> str:
    """A level is called better or worse only where the two intervals show it."""
    own, below, level_with, above = _as_estimate(result["total"]), [], [], []
    for level in sorted(levels.values(), key=lambda level: _as_estimate(level["total"])):
        theirs = _as_estimate(level["total"])
        if abs(own.mean - theirs.mean) <= np.hypot(own.ci95, theirs.ci95):
            level_with.append(f"the {level['label']}")
        elif theirs.mean < own.mean:
            below.append(level["label"])
        else:
            above.append(level["label"])
    places = [f"ahead of the {label}" for label in below[-1:]]
    places += [f"behind the {label}" for label in above[:1]]
    sentences = [f"You are {' and '.join(places)}."] if places else []
    if level_with:
        *others, last = level_with
        names = f"{', '.join(others)} or {last}" if others else last
        sentences.append(f"So far your result cannot be told from that of {names}.")
    return " ".join(sentences)


def in_words(report: dict[str, Any]) -> dict[str, Any]:
    """What the page and the terminal say of a report. `rows` is a table of PARTS, best first."""
    result, hands = report["result"], report["hands"]
    players = list(report["levels"].values())
    headline = f"Your figure appears after {FEWEST_HANDS} hands that count. You have {hands}."
    if result:
        players.append({"label": "You", **result})
        headline = (
            f"Against par you score {in_hundredths(result['total'])} points a hand, over "
            f"{_hands(hands)}. {_standing(result, report['levels'])}"
        )
    players.sort(key=lambda player: _as_estimate(player["total"]), reverse=True)
    counts = [f"{_hands(count)} {LEFT_OUT[why]}" for why, count in report["left_out"].items()]
    return {
        "headline": headline,
        "parts": PARTS,
        "rows": [[one["label"], *(in_hundredths(one[part]) for part in PARTS)] for one in players],
        "course": f"Over time, averaging up to {RECENT} hands",
        "meaning": _MEANING,
        "reading": _READING,
        "left_out": f"{_LEAVES_OUT} Left out so far: {'; '.join(counts)}."
        if counts
        else _LEAVES_OUT,
    }
