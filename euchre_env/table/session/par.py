"""Stored hands against par."""

import contextlib
import functools
import json
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._util.arrays import Array
from ..._util.errors import AgentError
from ..._util.intervals import Estimate, estimate
from ...arena.par import PAR, gains_in, would_repeat
from ...arena.par_result import UNSEEN_MISTAKE
from ...game.notation import SEATS
from ...game.position import state_of
from ...play.agent import BatchAgent
from ...play.model import SHIPPED
from ..store.store import Store
from .game import TableGame
from .levels import LEVELS, LEVELS_PAR, load_level

# Why a hand is left out. Par has to ask the other three what they would do with other cards.
LEFT_OUT = {
    "friends": "with friends",
    "master": "with the Master",
    "own": "with a computer player that par cannot ask",
    "changed": "with a computer player that has changed since",
}


class SeatsHand(NamedTuple):
    game: str
    number: int
    seat: str


class _LeftOutError(Exception):
    """Holds a key of LEFT_OUT."""


def counted_hands(store: Store, person_id: str) -> list[SeatsHand]:
    """Those in a person's statistics, oldest first."""
    query = """SELECT game, number, seat FROM credits JOIN games ON id = game
        WHERE person = ? AND counted ORDER BY coalesce(ended, started), games.rowid, number"""
    with store.reading() as sql:
        return [SeatsHand(*row) for row in sql.execute(query, (person_id,))]


@functools.cache
def _built_in(key: str) -> BatchAgent:
    return load_level(key, seed=0)


def _candidates(key: str, served: Mapping[str, BatchAgent]) -> list[BatchAgent]:
    """Nothing is loaded by a stored name, which may be a command, or a file that has changed."""
    if key == "master":  # it is slow, and remembers the game
        raise _LeftOutError("master")
    if key in (*LEVELS, *SHIPPED):  # each shipped model was once called the champion
        return [_built_in(name) for name in (SHIPPED if key == "champion" else [key])]
    traits = served[key].traits if key in served else None
    if traits and traits.repeats and traits.thread_safe and not traits.remembers:
        return [served[key]]
    raise _LeftOutError("own")


def _player_at(
    seat: str, table: TableGame, last: int, served: Mapping[str, BatchAgent]
) -> BatchAgent:
    if any(table.movers_at(seat, last)):
        raise _LeftOutError("friends")
    own = [state_of(table.hands[n]) for n in range(last + 1) if not any(table.movers_at(seat, n))]
    for player in _candidates(table.computer_for(seat), served):
        with contextlib.suppress(AgentError):  # an old model does not know every rule
            if not player.traits.repeats or would_repeat(player, SEATS.index(seat), own):
                return player
    raise _LeftOutError("changed")


def measure(store: Store, hand: SeatsHand, served: Mapping[str, BatchAgent]) -> None:
    """Keep the hand's result, or the reason why it has none. `served` are the table's agents."""
    table = store.load(hand.game)
    played, seats = state_of(table.hands[hand.number]), [s for s in SEATS if s != hand.seat]
    try:
        others = {SEATS.index(seat): _player_at(seat, table, hand.number, served) for seat in seats}
        seed = zlib.crc32(f"{table.seed} {hand.number}".encode())
        gains = gains_in(played, SEATS.index(hand.seat), _built_in(PAR), others, seed)
        result: list[float | str | None] = [*gains, None]
    except _LeftOutError as reason:
        result = [None, None, str(reason)]
    except AgentError:  # a player did not make its moves again
        result = [None, None, "changed"]
    with store.transaction() as sql:
        sql.execute("INSERT OR IGNORE INTO par_hands VALUES (?, ?, ?, ?, ?, ?)", (*hand, *result))


def unmeasured(store: Store, hands: Sequence[SeatsHand]) -> list[SeatsHand]:
    with store.reading() as sql:
        done = set(map(tuple, sql.execute("SELECT game, number, seat FROM par_hands")))
    return [hand for hand in hands if hand not in done]


def measuring(
    store: Store, hands: Sequence[SeatsHand], served: Mapping[str, BatchAgent]
) -> Iterator[bool | None]:
    """A job for the queue of searches, with a step for each hand that still has no result."""
    query = "SELECT 1 FROM par_hands WHERE game = ? AND number = ? AND seat = ?"
    for hand in hands:
        with store.reading() as sql:
            is_measured = sql.execute(query, hand).fetchone()
        if not is_measured:
            measure(store, hand, served)
            yield None
    yield True


def reconsider_own_players(store: Store) -> None:
    """Hands were left out for want of models that may be served this time."""
    with store.transaction() as sql:
        sql.execute("DELETE FROM par_hands WHERE left_out = 'own'")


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
