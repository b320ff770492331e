"""Records as arrays, for imitation and offline learning."""

from collections.abc import Iterable
from os import PathLike

import numpy as np

from ..core.frame import ACTIONS, action_of
from ..core.layout import OBSERVATION_SIZE
from ..core.state import Array
from .record import Record, read_record

_COLUMNS = {
    "observation": (np.float32, (OBSERVATION_SIZE,)),
    "action_mask": (np.int8, (ACTIONS,)),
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
        for number, deal in enumerate(record._deals):
            for move, view in deal.decisions():
                seat = view._seat
                if player in (None, record.players[seat]):
                    points = np.array(deal.points or (np.nan, np.nan))
                    rows.append(
                        {
                            **view.observation(),
                            "action": action_of(view._state, deal.codes[move]),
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
