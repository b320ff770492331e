"""Records as arrays, for imitation and offline learning."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Any

import numpy as np
from pydantic import SkipValidation

from .._util.arguments import Flag, checked
from .._util.arrays import Array
from .._util.errors import ConfigError, unknown
from ..game.notation import ACTION_TEXT
from ..game.position import state_of
from ..game.rules import encoding_for
from .deal import Deal
from .files import as_records
from .record import Record, contents_of

RecordLike = Record | str | PathLike[str]


@checked
def to_arrays(
    records: SkipValidation[RecordLike | Iterable[RecordLike]],
    player: str | None = None,
    encoding: int | None = None,
    *,
    assumed: Flag = False,
) -> dict[str, Array]:
    """A row for each real choice in the legal deals, by everyone or by the player of that name.

    A row holds only what the record gives. `assumed=True` adds the rows that rest on a guess,
    such as a stand-in for an unknown discard, and the column `assumed` marks them.
    """
    is_many = isinstance(records, Iterable) and not isinstance(records, str)
    sources: Iterable[RecordLike] = records if is_many else [records]  # type: ignore[assignment, list-item]
    read = [record for source in sources for record in as_records(source)]
    names = dict.fromkeys(name for record in read for name in record.players)
    if read and player not in (None, *names):
        raise ConfigError(f"{unknown('player', player, names):.300}")
    chosen, rows = encoding_for([record.rules for record in read], encoding), []
    for index, record in enumerate(read):
        for number, deal in enumerate(contents_of(record).deals):
            seats = [seat for seat in range(4) if player in (None, record.players[seat])]
            for row in _rows_of(deal, seats, chosen.version, assumed):
                rows.append(row | {"record": index, "deal": number})
    columns = {
        "observation": (np.float32, (chosen.size,)),
        "action_mask": (np.int8, (chosen.actions,)),
        "action": (np.int64, ()),
        "points": (np.float32, ()),
        "seat": (np.int8, ()),
        "record": (np.int64, ()),
        "deal": (np.int64, ()),
        "assumed": (np.bool_, ()),
    }
    return {
        name: np.array([row[name] for row in rows], dtype).reshape(-1, *shape)
        for name, (dtype, shape) in columns.items()
    }


def _rows_of(
    deal: Deal, seats: list[int], encoding: int, assumed: bool
) -> Iterator[dict[str, Any]]:
    known = dict(deal.decisions()) if deal.knows_score else {}  # an observation holds the score
    points = deal.points or (np.nan, np.nan)
    for move, view in deal.decisions_with_assumed() if assumed else known.items():
        seat, phase = state_of(view).to_act, state_of(view).phase
        if seat in seats:
            side = seat & 1
            yield {
                **view.observation(encoding),
                "action": view.action_from_text(ACTION_TEXT[phase][deal.codes[move]], encoding),
                "points": points[side] - points[1 - side],
                "seat": seat,
                "assumed": move not in known,
            }
