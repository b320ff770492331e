"""Unpack a deal that EGN holds as a base64 string."""

import base64
import copy
from contextlib import suppress
from typing import Any, Self

from ..._util.errors import StorageError

Json = dict[str, Any]

_SUITS = "shcd"
_RANKS = ("9TJQKA", "89TJQKA", "789TJQKA")  # by the deck's code; the next adds sixes
_END = 0b1010


class _Bits:
    def __init__(self, text: str) -> None:
        bare = text.rstrip("=")
        try:
            data = base64.b64decode(bare + "=" * (-len(bare) % 4), altchars=b"-_", validate=True)
        except ValueError:
            raise StorageError(
                "the packed deal is damaged: it has a stray or missing letter"
            ) from None
        self._bits = "".join(f"{byte:08b}" for byte in data)
        self._at = 0

    def read(self, width: int) -> int:
        self._at += width
        if self._at > len(self._bits):
            raise StorageError("the packed deal is cut short")
        return int(self._bits[self._at - width : self._at] or "0", 2)

    def card(self, among: list[str]) -> str:
        index = self.read((len(among) - 1).bit_length())
        if index >= len(among):
            raise StorageError("the packed deal names a card that is not in the deck")
        return among[index]

    def notes(self) -> dict[str, list[str]] | None:
        if not self.read(1):
            return None
        return {
            str(self.read(8)): [self._text() for _ in range(self.read(8))]
            for _ in range(self.read(8))
        }

    def _text(self) -> str:
        return bytes(self.read(8) for _ in range(self.read(16))).decode(errors="replace")


class _Line:
    """Reads a line of play from some point on: the start of the deal, or where it branches off."""

    def __init__(self, bits: _Bits, version: int, upcard: str, deck: list[str]) -> None:
        self._bits, self._version, self._upcard, self._deck = bits, version, upcard, deck
        self._calls: list[str] = []
        self._played: list[str] = []
        self._players = 4

    def branch(self, moves: int) -> Self:
        """A line that shares that many calls and cards with this one."""
        line = copy.copy(self)
        played = self._played[: max(moves - len(self._calls), 0)]
        vars(line).update(_calls=self._calls[:moves], _played=played)
        return line

    def phases(self, count: int, has_lone_defender: bool = False) -> list[Json]:
        read = self._bits.read
        return [self._play() if read(1) else self._bidding(has_lone_defender) for _ in range(count)]

    def _bidding(self, has_lone_defender: bool) -> Json:
        bits, calls, shared = self._bits, self._calls, len(self._calls)
        others = ["Pass", *(suit for suit in _SUITS if suit != self._upcard[1])]
        while len(calls) < 8 and calls[-1:] in ([], ["Pass"]):
            round_one = len(calls) < 4
            calls.append(("Pass", "Order")[bits.read(1)] if round_one else others[bits.read(2)])
        is_alone = bits.read(1) == 1
        phase: Json = {"type": "EUCHRE_BIDDING", "calls": calls[shared:], "isAlone": is_alone}
        if self._version >= 2 and is_alone and bits.read(1):
            phase["aloneDefender"], has_lone_defender = bits.read(3), True
        if self._version >= 3 and bits.read(1):
            phase["discard"] = bits.card(self._deck)
        self._players = 4 - [is_alone, has_lone_defender].count(True)
        return phase | {"callAnnotations": bits.notes()}

    def _play(self) -> Json:
        bits, played, tricks = self._bits, self._played, []
        if (count := bits.read(3)) > 5:
            raise StorageError("the packed deal is damaged: it has more than five tricks")
        for _ in range(count):
            start = len(played)
            for _ in range(self._players - start % self._players):  # a branch may start mid-trick
                played.append(bits.card([card for card in self._deck if card not in played]))
            tricks.append(played[start:])
        return {"type": "TRICK_PLAY", "tricks": tricks, "playAnnotations": bits.notes()}


def _alternative_lines(bits: _Bits, main: _Line) -> list[Json] | None:
    """None if they are damaged, which need not cost the main line."""
    lines = []
    with suppress(StorageError):
        for _ in range(bits.read(8)):
            moves = bits.read(16)
            lines.append({"branchIndex": moves, "phases": main.branch(moves).phases(bits.read(4))})
        if bits.read(4) == _END:
            return lines
    return None


def _deck(bits: _Bits, version: int) -> list[str]:
    players, code = (bits.read(3) + 1, bits.read(2)) if version > 1 else (4, 0)
    if players != 4:
        raise StorageError(f"the deal is packed for {players} players, and only four play here")
    if code >= len(_RANKS):
        raise StorageError("the deal is packed with sixes, and the longest deck here has sevens")
    return [rank + suit for rank in _RANKS[code] for suit in _SUITS]


def unpack(text: str, number: int, has_lone_defender: bool) -> tuple[dict[str, Any], bool]:
    """The deal as an EGN object, and whether it has alternative lines that cannot be read.

    A packed deal names a lone defender only against a loner, so the caller tells of any other.
    """
    bits = _Bits(text)
    version = bits.read(4)
    if not 1 <= version <= 3:
        raise StorageError(f"the deal is packed in version {version}; 1 to 3 can be read")
    start: dict[str, Any] = {"dealer": bits.read(2 if version == 1 else 3)}
    deck = _deck(bits, version)
    start["upCard"] = bits.card(deck)
    if version == 3 and bits.read(1):
        start["playerCards"] = [[bits.card(deck) for _ in range(bits.read(4))] for _ in range(4)]
    main = _Line(bits, version, start["upCard"], deck)
    phases = main.phases(bits.read(3), has_lone_defender)
    deal = {"dealNumber": number, "initialState": start, "phases": phases}
    if bits.read(1):
        lines = _alternative_lines(bits, main)
        return deal | {"alternativeLines": lines}, lines is None
    if bits.read(4) != _END:
        raise StorageError("the packed deal is damaged: its end mark is wrong")
    return deal, False
