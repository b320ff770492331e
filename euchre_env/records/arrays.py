"""Records as arrays, for imitation and offline learning."""

from collections.abc import Iterable
from os import PathLike

import numpy as np

from .._util.arrays import Array
from ..encoding import ENCODINGS
from ..encoding.base import FIRST
from ..game.position import state_of
from .record import Record, contents_of, read_record

_COLUMNS = {
    "observation": (np.float32, (ENCODINGS[1].size,)),
    "action_mask": (np.int8, (ENCODINGS[1].actions,)),
    "action": (np.int64, ()),
    "points": (np.float32, ()),
    "seat": (np.int8, ()),
    "record": (np.int64, ()),
    "deal": (np.int64, ()),
    "assumed": (np.bool_, ()),
}


def to_arrays(
    records: Iterable[Record | str | PathLike[str]], player: str | None = None
) -> dict[str, Array]:
    """A row for each real choice in the legal deals, by everyone or by the player of that name."""
    rows = []
    for index, given in enumerate([records] if isinstance(records, str) else records):
        record = given if isinstance(given, Record) else read_record(given)
        for number, deal in enumerate(contents_of(record).deals):
            for move, view in deal.decisions():
                seat, code = state_of(view).to_act, np.array([deal.codes[move]])
                if player in (None, record.players[seat]):
                    points = np.array(deal.points or (np.nan, np.nan))
                    rows.append(
                        {
                            **view.observation(),
                            "action": ENCODINGS[1].actions_of(state_of(view), FIRST, code)[0],
                            "points": points[seat & 1] - points[1 - (seat & 1)],
                            "seat": seat,
                            "record": index,
                            "deal": number,
                            "assumed": seat == deal.assumed_by,
                        }
                    )
    return {
        name: np.array([row[name] for row in rows], dtype).reshape(-1, *shape)
        for name, (dtype, shape) in _COLUMNS.items()
    }
