"""Records as arrays, for imitation and offline learning."""

from collections.abc import Iterable
from os import PathLike

import numpy as np

from .._util.arguments import converted
from .._util.arrays import Array
from .._util.errors import ConfigError, unknown
from ..game.notation import ACTION_TEXT
from ..game.position import state_of
from ..game.rules import encoding_for
from .record import Record, as_record, contents_of

RecordLike = Record | str | PathLike[str]


def to_arrays(
    records: RecordLike | Iterable[RecordLike],
    player: str | None = None,
    encoding: int | None = None,
) -> dict[str, Array]:
    """A row for each real choice in the legal deals, by everyone or by the player of that name."""
    is_many = isinstance(records, Iterable) and not isinstance(records, str)
    read = list(map(as_record, records if is_many else [records]))  # type: ignore[arg-type]
    names = dict.fromkeys(name for record in read for name in record.players)
    if read and converted("player", str | None, player) not in (None, *names):
        raise ConfigError(f"{unknown('player', player, names):.300}")
    chosen, rows = encoding_for([record.rules for record in read], encoding), []
    for index, record in enumerate(read):
        for number, deal in enumerate(contents_of(record).deals):
            for move, view in deal.decisions():
                seat, phase = state_of(view).to_act, state_of(view).phase
                if player in (None, record.players[seat]):
                    points = np.array(deal.points or (np.nan, np.nan))
                    action = ACTION_TEXT[phase][deal.codes[move]]
                    rows.append(
                        {
                            **view.observation(chosen.version),
                            "action": view.action_from_text(action, chosen.version),
                            "points": points[seat & 1] - points[1 - (seat & 1)],
                            "seat": seat,
                            "record": index,
                            "deal": number,
                            "assumed": seat == deal.assumed_by,
                        }
                    )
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
