"""Records of games: reading, writing and reviewing them. See docs/records.md."""

from .arrays import to_arrays
from .egn.writing import write_record
from .files import read_record, read_records
from .record import Record
from .reviewing.review import review

__all__ = ["Record", "read_record", "read_records", "review", "to_arrays", "write_record"]
