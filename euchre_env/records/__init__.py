"""Records of games: reading, writing and reviewing them. See docs/records.md."""

from .files import read_record, read_records, to_arrays, write_record
from .record import Record
from .reviews import review

__all__ = ["Record", "read_record", "read_records", "review", "to_arrays", "write_record"]
