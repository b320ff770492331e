"""Game records in Euchre Game Notation (EGN); see docs/records.md."""

from .arrays import to_arrays
from .record import Record, read_record
from .review import review
from .writing import write_record

__all__ = ["Record", "read_record", "review", "to_arrays", "write_record"]
