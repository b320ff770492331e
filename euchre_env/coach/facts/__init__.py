"""What the coach can say. A fact holds what it claims as data, so that a test can check it.

Cards, seats, suits and moves are in the usual notation. A `Chance` comes from the play-outs, and
every other field is certain.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, dataclass_transform

from pydantic_core import to_jsonable_python

from ...game import View
from ..play_outs import Chance


@dataclass_transform(frozen_default=True)
@dataclass(frozen=True)
class Fact(ABC):
    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)

    @abstractmethod
    def words(self, view: View) -> str:
        """A sentence to the seat to act, without its capital and its full stop."""

    @property
    def chances(self) -> list[Chance]:
        values = (getattr(self, field.name) for field in fields(self))
        return [value for value in values if isinstance(value, Chance)]

    def as_json(self) -> dict[str, Any]:
        return {"kind": type(self).__name__, **to_jsonable_python(self)}
