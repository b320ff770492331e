"""How an agent does on saved positions."""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np

from .._util.arguments import Flag, checked
from .._util.intervals import Estimate, estimate
from .._util.progress import progress_bar
from ..game.drawing import CARD_STYLES, move_words, position_html
from ..game.saved_positions import PositionsLike, SavedPosition, as_positions
from ..loading import Roster
from ..play.agent import AgentLike, OwnTable
from ..players.spec import public_name

_SWING, _MOST_SHOWN = 1.0, 12


@dataclass(frozen=True)
class PositionScores:
    agent: str
    positions: list[SavedPosition]
    moves: list[str]  # the agent's, one for each position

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

    @property
    def judged(self) -> int:
        """How many of the positions name a bad move."""
        return sum(1 for one in self.positions if one.bad)

    def to_dict(self) -> dict[str, Any]:
        mean, ci95 = self.points or (None, None)
        counts = {"positions": len(self.positions), "judged": self.judged, "failed": self.failed}
        figures = {"points_per_position": mean, "ci95": ci95}
        return {"agent": self.agent} | counts | figures | {"moves": self.moves}

    def __repr__(self) -> str:
        if not self.judged and not self.points:
            return (
                f"These positions mark no move as bad. {self.agent} plays: {', '.join(self.moves)}"
            )
        lines = []
        if self.judged:
            avoided = self.judged - len(self.failed)
            lines.append(
                f"{self.agent} avoids the bad move in {avoided} of {self.judged} positions."
            )
        if unjudged := len(self.positions) - self.judged:
            lines.append(f"No move is marked as bad in {unjudged} of the {len(self.positions)}.")
        if self.points:
            lines.append(f"Against the better move, it scores {self.points} points a position.")
        return " ".join(lines)

    def _repr_html_(self) -> str:
        views = ((self.positions[n].view, self.moves[n]) for n in self.failed[:_MOST_SHOWN])
        cards = "".join(position_html(v, f'It chose "{move_words(v, move)}".') for v, move in views)
        return f'{CARD_STYLES}<p>{escape(repr(self))}</p><div class="euchre-grid">{cards}</div>'


@checked
def score_positions(
    agent: AgentLike, positions: PositionsLike, *, seed: int | None = 0, progress: Flag = False
) -> PositionScores:
    """Ask the agent for its move in each. One with a memory first sees its earlier turns of that hand."""
    saved, moves = as_positions(positions), list[str]()
    with Roster() as roster, progress_bar("asking", len(saved), progress) as show:
        table = OwnTable(player := roster.load(agent), seed)
        for position in saved:
            table.recall_game(position.view)
            moves.append(table.act(position.view))
            table.close()
            show(len(moves), f"{len(moves):,} positions")
    return PositionScores(public_name(player.name), saved, moves)
