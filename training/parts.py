"""Calling and card play have networks of their own, so that either can be frozen."""

from typing import NamedTuple

from euchre_env.encoding import Encoding


class Part(NamedTuple):
    name: str
    encoding: Encoding
    inputs: int  # it reads this much of the observation
    first_action: int
    actions: int

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def columns(self) -> slice:
        return slice(self.first_action, self.first_action + self.actions)


def parts_of(encoding: Encoding, read_all: bool = False) -> tuple[Part, Part]:
    cards, inputs = encoding.pass_action, encoding.size if read_all else encoding.calling_size
    calling = Part("calling", encoding, inputs, cards, encoding.actions - cards)
    return calling, Part("play", encoding, encoding.size, 0, cards)
