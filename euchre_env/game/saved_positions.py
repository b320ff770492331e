"""Positions that one keeps: a file with a request of the bot protocol on each line."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, Self

from pydantic import FiniteFloat, SkipValidation

from .._util.arguments import Flag, checked, converted
from .._util.errors import (
    ConfigError,
    EuchreError,
    ImpossiblePositionError,
    StorageError,
    misspelt_key,
)
from .._util.files import save_output, user_path
from .._util.progress import warn
from .drawing import CARD_STYLES, move_words, position_html
from .game import View
from .notation import ACTION_TEXT, split_list
from .position import state_of
from .protocol import REQUEST_KEYS
from .refusals import legal_code

POSITIONS_FORMAT = 1
MOST_POSITIONS, _MOST_BYTES = 10_000, 16 * 2**20
_BETWEEN_POSITIONS = re.compile(r"[\s,\[\]\ufeff]*")  # on lines, in an array, or in joined files
_NOTES = "bad", "better", "ci95", "cost", "values"
_KEYS = {*REQUEST_KEYS, *_NOTES, "view", "version"}


def _flattened(row: Any) -> dict[str, Any]:
    """The keys of a position and those under its `view`, but for any that are left empty."""
    parts = [row, row.get("view", {})] if isinstance(row, Mapping) else [row]
    if not all(isinstance(part, Mapping) for part in parts):
        raise ImpossiblePositionError("a position must be an object, as a bot's request is")
    outer, inner = (
        {key: value for key, value in part.items() if key != "view" and value not in (None, "")}
        for part in parts
    )
    for key in _KEYS & outer.keys() & inner.keys():
        if outer[key] != inner[key]:
            raise StorageError(f'"{key}" is both in "view" and beside it, and the two differ')
    flat = outer | inner
    if slip := misspelt_key(flat, _KEYS):
        raise StorageError(f"it has {slip}")
    return flat


@dataclass(frozen=True)
class SavedPosition:
    """A view of a seat that is to act, with whatever is known about its moves.

    Args:
        view: The position.
        bad: Moves to avoid. In a position from `par`, it is the move that was made.
        better: The move to prefer.
        cost: What the bad move costs against the better one, in points weighed by the score.
        ci95: Half the width of that cost's 95% interval.
        values: What each move gains on `better`.
    """

    view: View
    bad: list[str] = field(default_factory=list)
    better: str | None = None
    cost: float = 0
    ci95: float = 0
    values: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.view.legal:
            raise ImpossiblePositionError(f"{self.view.seat} is not to act, so has no choice")

    def to_dict(self) -> dict[str, Any]:
        """Write the position as one line of a file holds it: a bot's request, with the notes."""
        known = {key: getattr(self, key) for key in _NOTES if getattr(self, key)}
        return {"version": POSITIONS_FORMAT} | self.view.to_dict() | known

    @classmethod
    def from_dict(cls, row: Mapping[str, Any]) -> Self:
        """Read a position as `to_dict` writes it.

        Args:
            row: The request and its notes. Any of the keys may stand under `view`.
        """
        row = _flattened(row)
        version = converted('"version"', int, row.get("version", POSITIONS_FORMAT))
        if version != POSITIONS_FORMAT:
            raise StorageError(
                f"it has version {version}, but this release reads {POSITIONS_FORMAT}; "
                "upgrade euchre-env"
            )
        view = cls(View.from_dict(row)).view

        def spelt(action: str) -> str:
            return ACTION_TEXT[state_of(view).phase][legal_code(state_of(view), action)]

        gains = converted('"values"', dict[str, FiniteFloat | None], row.get("values", {}))
        values = {spelt(action): gain for action, gain in gains.items() if gain is not None}
        better = spelt(row["better"]) if "better" in row else None
        bad = list(map(spelt, split_list(row.get("bad", []), '"bad"')))
        if better in bad:
            raise StorageError(f'{better} is both "bad" and "better"')
        cost, ci95 = (converted(f'"{k}"', FiniteFloat, row.get(k, 0)) for k in ("cost", "ci95"))
        return cls(view, bad, better, cost, ci95, values)

    @property
    def verdict(self) -> str:
        """What is known about the moves, in words. It is empty if nothing is."""
        bad = " or ".join(f'"{move_words(self.view, action)}"' for action in self.bad)
        better = self.better and f'"{move_words(self.view, self.better)}"'
        if bad and better and self.cost:
            return f"{bad} costs {self.cost:.2f} ± {self.ci95:.2f} points against {better}."
        remarks = [f"Avoid {bad}."] if bad else []
        return " ".join([*remarks, f"Prefer {better}."] if better else remarks)

    def __str__(self) -> str:
        return f"{self.view}\n{self.verdict}".strip()

    def _repr_html_(self) -> str:
        return CARD_STYLES + position_html(self.view, self.verdict)


PositionsLike = SkipValidation[str | PathLike[str] | Iterable[SavedPosition | View]]


@checked
def read_positions(path: str | PathLike[str]) -> list[SavedPosition]:
    """Read a file of saved positions.

    Args:
        path: A file of JSON objects, one to a line or in an array.
    """
    try:
        with user_path(path).open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise StorageError(f"{path} is not UTF-8 text; save it as that") from None
    too_many = StorageError(f"{path} is over the limit of {MOST_POSITIONS:,} positions or 16 MiB")
    if len(content) > _MOST_BYTES:
        raise too_many
    positions, ignored = list[SavedPosition](), set[str]()
    for line, row in _rows_in(text, path):
        if len(positions) == MOST_POSITIONS:
            raise too_many
        try:
            positions.append(SavedPosition.from_dict(row))
        except EuchreError as error:
            raise StorageError(f"{path}, line {line}: {error}") from None
        ignored |= _flattened(row).keys() - _KEYS
    if not positions:
        raise StorageError(f"{path} holds no positions")
    if ignored:
        warn(f"{path}: these keys mean nothing here, and are ignored: {sorted(ignored)!s:.200}")
    return positions


def _rows_in(text: str, path: str | PathLike[str]) -> Iterator[tuple[int, Any]]:
    """Each JSON value, with the line on which it starts."""
    # A data frame writes NaN for a value that is left out, and 9.0 for a score beside one.
    decoder = json.JSONDecoder(
        object_pairs_hook=_each_once,
        parse_constant=lambda word: None if word == "NaN" else float(word),
        parse_float=lambda word: int(word[:-2]) if word.endswith(".0") else float(word),
    )
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_POSITIONS.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            row, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise StorageError(
                f"{path}, line {line} is not JSON for one whole position: {error!s:.120}"
            ) from None
        yield line, row


def _each_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep only the last value of a key that is given twice."""
    table = dict(pairs)
    for key, value in pairs:
        if value is not table[key] and value != table[key]:
            raise ValueError(f'"{key}" is given twice')
    return table


def as_positions(positions: PositionsLike) -> list[SavedPosition]:
    if isinstance(positions, str | PathLike):
        return read_positions(positions)
    given = converted("positions", list[Any], positions)
    if wrong := [one for one in given if not isinstance(one, SavedPosition | View)]:
        raise ConfigError(f"positions are views or saved positions, not {wrong[0]!r:.60}")
    if not 1 <= len(given) <= MOST_POSITIONS:
        raise ConfigError(f"give from 1 to {MOST_POSITIONS:,} positions, not {len(given)}")
    return [SavedPosition(one) if isinstance(one, View) else one for one in given]


@checked
def write_positions(
    positions: PositionsLike, path: str | PathLike[str], *, overwrite: Flag = False
) -> None:
    """Write positions to a file, one JSON object to a line.

    Args:
        positions: Views, saved positions, or the path of another such file.
        path: Where to write them.
        overwrite: Whether a file that is already there may be replaced.
    """
    lines = (json.dumps(position.to_dict()) + "\n" for position in as_positions(positions))
    save_output(user_path(path), "".join(lines), overwrite)
