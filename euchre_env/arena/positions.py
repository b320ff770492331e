"""How an agent does on saved positions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._util.arguments import Flag, checked
from .._util.intervals import Estimate, estimate
from .._util.progress import progress_bar
from ..game.drawing import move_words
from ..game.saved_positions import PositionsLike, SavedPosition, as_positions
from ..loading import Roster
from ..play.agent import AgentLike, OwnTable
from ..players.spec import public_name
from ..report.blocks import Blocks, Cards, Report

_SWING = 1.0  # points by which one position may differ from the rest
_MOST_SHOWN = 12


@dataclass(frozen=True, repr=False)
class PositionScores(Report):
    """The result of `score_positions`."""

    agent: str
    positions: list[SavedPosition]
    moves: list[str]  # the agent's, one for each position
    judged: int  # how many of the positions name a bad move

    @property
    def failed(self) -> list[int]:
        """The positions in which it made a bad move, counted from 0."""
        return [
            number for number, one in enumerate(self.positions) if self.moves[number] in one.bad
        ]

    @property
    def points(self) -> Estimate | None:
        """What its move gains on the better move, on average, where the positions give values."""
        pairs = zip(self.positions, self.moves, strict=True)
        values = [one.values[move] for one, move in pairs if move in one.values]
        return estimate(np.array(values), _SWING) if values else None

    def to_dict(self) -> dict[str, Any]:
        mean, ci95 = self.points or (None, None)
        counts = {"positions": len(self.positions), "judged": self.judged, "failed": self.failed}
        figures = {"points_per_position": mean, "ci95": ci95}
        return {"agent": self.agent} | counts | figures | {"moves": self.moves}

    def blocks(self) -> Blocks:
        if self.judged:
            avoided = self.judged - len(self.failed)
            yield f"{self.agent} avoids the bad move in {avoided} of {self.judged} positions."
        else:
            yield f"These positions mark no move as bad. {self.agent} plays: {', '.join(self.moves)}"
        if 0 < self.judged < len(self.positions):
            yield f"No move is marked as bad in the other {len(self.positions) - self.judged}."
        if self.points:
            yield f"Against the better move, it scores {self.points} points a position."
        if self.failed:
            yield f"It fails in positions {', '.join(str(number + 1) for number in self.failed)}."
        shown = ((self.positions[n].view, self.moves[n]) for n in self.failed[:_MOST_SHOWN])
        yield Cards([(view, f'It chose "{move_words(view, move)}".') for view, move in shown])


@checked
def score_positions(
    agent: AgentLike, positions: PositionsLike, *, seed: int | None = 0, progress: Flag = False
) -> PositionScores:
    """Ask an agent for its move in each saved position, and count the bad moves that it avoids.

    Args:
        agent: The agent. One with a memory first sees its earlier turns of that hand.
        positions: A file of positions, or the positions themselves.
        seed: Decides the agent's random choices.
        progress: Whether to show progress on stderr.
    """
    saved, moves = as_positions(positions), list[str]()
    with Roster() as roster, progress_bar("asking", len(saved), progress) as show:
        table = OwnTable(player := roster.load(agent), seed)
        for position in saved:
            table.recall_game(position.view)
            moves.append(table.act(position.view))
            table.close()
            show(len(moves), f"{len(moves):,} positions")
    judged = sum(1 for position in saved if position.bad)
    return PositionScores(public_name(player.name), saved, moves, judged)
