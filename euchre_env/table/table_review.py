"""One game's review as the page shows it. Each deal is graded once, and kept."""

import hashlib
import json
from collections.abc import Hashable
from dataclasses import replace
from itertools import islice

from ..agents.model import shipped
from ..game import Hand
from ..game.narration import in_symbols, move_words
from ..records.deal import Deal
from ..records.record import Record, contents_of
from ..records.reviewing.comments import comment_on, luck_and_skill
from ..records.reviewing.report import (
    DEFAULT_DEALS,
    graded_moves,
    report_of,
    review_in_steps,
    tally,
)
from .playing_on import cards_to_draw
from .scenes import Json, recorded_frames
from .searches import Job
from .store import Store

_AHEAD = 8  # deals that may be graded side by side


def _put_in_words(moves: list[Json], deal: Deal) -> None:
    for move, game in zip(moves, deal.positions(), strict=False):
        position, better = Hand(game), move.get("better")
        move["to_draw"] = cards_to_draw(deal, game)
        move["words"] = move_words(position, move["action"])
        move["better_words"] = better and move_words(position, better)
        move["comment"] = comment_on(move) if better else None


def _by_mover(players: list[Json], deals: list[Json], movers: list[list[str]]) -> list[Json]:
    """Each move gets its `player`. A seat that changed hands has a row for each who held it."""
    seats_name = {player["seat"]: player["name"] for player in players}
    for number, deal in enumerate(deals):
        for index, move in enumerate(deal["moves"]):
            move["player"] = movers[number][index] if movers else seats_name[move["seat"]]
    rows = []
    for seat, name in seats_name.items():
        own = graded_moves(deals, seat)
        for mover in dict.fromkeys(move["player"] for move in own) or [name]:
            made = [move for move in own if move["player"] == mover]
            rows.append({"name": mover, "seat": seat, **tally(made)})
    return rows


class TableReview:
    def __init__(
        self, store: Store, record: Record, movers: list[list[str]], grader: tuple[str, str]
    ) -> None:
        self._store, self.record, self._movers = store, record, movers
        self._keys = [self._key_of(number, grader) for number in range(len(record.points))]
        self._reports: dict[int, Json] = {}  # by deal, as far as they have been read

    def _key_of(self, number: int, grader: tuple[str, str]) -> str:
        """Reports are kept by the deal's content, so they are reused when the game has gone on."""
        _, fixed_deals, deals = contents_of(self.record)
        start = deals[number].start
        deal = start and bytes(start.data), replace(deals[number], start=None)
        return hashlib.sha256(ascii((grader, number, fixed_deals, *deal)).encode()).hexdigest()

    def _graded(self, number: int) -> Json | None:
        if number not in self._reports:
            query = "SELECT report FROM reviewed_deals WHERE key = ?"
            with self._store.reading() as sql:
                if row := sql.execute(query, (self._keys[number],)).fetchone():
                    self._reports[number] = json.loads(row["report"])
        return self._reports.get(number)

    def _grading(self, number: int) -> Job[Json]:
        for report in review_in_steps(self.record, number, shipped(), DEFAULT_DEALS, 0):
            if report:
                row = self._keys[number], json.dumps(report)
                with self._store.transaction() as sql:
                    sql.execute("INSERT OR IGNORE INTO reviewed_deals VALUES (?, ?)", row)
            yield report

    def jobs(self) -> dict[Hashable, Job[Json]]:
        """For the next few deals that have no grades."""
        ungraded = (number for number in range(len(self._keys)) if not self._graded(number))
        return {self._keys[number]: self._grading(number) for number in islice(ungraded, _AHEAD)}

    def report(self, have: int = 0) -> Json:
        """As far as it has got. The first `have` deals are left out of `deals`."""
        record, deals = self.record, list[Json]()
        while len(deals) < len(self._keys) and (deal := self._graded(len(deals))):
            deals.append(deal | {"moves": list(map(dict, deal["moves"]))})  # a copy to add to
        report, score = report_of(record, deals), record.initial_score
        _, fixed_deals, read = contents_of(record)
        report["players"] = _by_mover(report["players"], deals, self._movers)
        for number, (deal, written) in enumerate(zip(deals, read, strict=False)):
            if number >= have:
                deal["frames"] = recorded_frames(
                    written, score, None if fixed_deals else record.rules.target
                )
                deal["problems"] = [in_symbols(str(problem)) for problem in written.problems]
                _put_in_words(deal["moves"], written)
            score = [a + b for a, b in zip(score, written.points or (0, 0), strict=True)]
        return report | {
            "deals": deals[have:],
            "done": len(deals),
            "of": len(read),
            "summaries": {
                "NS": luck_and_skill(report, "North and South"),
                "EW": luck_and_skill(report, "East and West", for_east_west=True),
            },
        }
