"""Unpack a deal that EGN holds as a base64 string."""

import base64
from typing import Any

from ..._util.errors import StorageError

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


def _bidding(bits: _Bits, version: int, upcard: str, deck: list[str]) -> dict[str, Any]:
    others = ["Pass", *(suit for suit in _SUITS if suit != upcard[1])]
    calls: list[str] = []
    while len(calls) < 8 and calls[-1:] in ([], ["Pass"]):
        round_one = len(calls) < 4
        calls.append(("Pass", "Order")[bits.read(1)] if round_one else others[bits.read(2)])
    phase: dict[str, Any] = {"type": "EUCHRE_BIDDING", "calls": calls, "isAlone": bits.read(1) == 1}
    if version >= 2 and phase["isAlone"] and bits.read(1):
        phase["aloneDefender"] = bits.read(3)
    if version >= 3 and bits.read(1):
        phase["discard"] = bits.card(deck)
    return phase | {"callAnnotations": bits.notes()}


def _play(bits: _Bits, players: int, deck: list[str]) -> dict[str, Any]:
    unplayed, tricks = list(deck), list[list[str]]()
    if (count := bits.read(3)) > 5:
        raise StorageError("the packed deal is damaged: it has more than five tricks")
    for _ in range(count):
        tricks.append([])
        for _ in range(players):
            tricks[-1].append(bits.card(unplayed))
            unplayed.remove(tricks[-1][-1])
    return {"type": "TRICK_PLAY", "tricks": tricks, "playAnnotations": bits.notes()}


def _deck(bits: _Bits, version: int) -> list[str]:
    players, code = (bits.read(3) + 1, bits.read(2)) if version > 1 else (4, 0)
    if players != 4:
        raise StorageError(f"the deal is packed for {players} players, and only four play here")
    if code >= len(_RANKS):
        raise StorageError("the deal is packed with sixes, and the longest deck here has sevens")
    return [rank + suit for rank in _RANKS[code] for suit in _SUITS]


def unpack(text: str, number: int, has_lone_defender: bool) -> tuple[dict[str, Any], bool]:
    """The deal's main line as an EGN object, and whether alternative lines follow it.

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
    phases, players = list[dict[str, Any]](), 4
    for _ in range(bits.read(3)):
        if bits.read(1):
            phases.append(_play(bits, players, deck))
        else:
            phases.append(_bidding(bits, version, start["upCard"], deck))
            loners = phases[-1]["isAlone"], has_lone_defender or "aloneDefender" in phases[-1]
            players = 4 - loners.count(True)
    has_lines = bits.read(1) == 1
    if not has_lines and bits.read(4) != _END:
        raise StorageError("the packed deal is damaged: its end mark is wrong")
    return {"dealNumber": number, "initialState": start, "phases": phases}, has_lines
