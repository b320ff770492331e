"""Read Euchre Match Notation (EMN): several EGN games, whose players may change seats."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from ..._util.errors import EuchreError, StorageError
from ...game.notation import SEAT_NAMES
from ..written import Json, Problem, RecordFile, WrittenGame
from .egn import written_game
from .egn_schema import check_version, shaped

FILE_TYPE = "Euchre Match Notation"
MOST_GAMES = 1000


class _Player(BaseModel, strict=True):
    id: str
    name: str


class _Match(BaseModel, strict=True):
    version: str
    players: list[_Player] = Field(validation_alias=AliasPath("metadata", "players"))
    games: Annotated[list[Any], Field(min_length=1, max_length=MOST_GAMES)]


class _Game(BaseModel, strict=True):
    index: int = Field(alias="gameIndex")
    # Version 1.0 has the first name, and later ones the second.
    seats: Annotated[list[str], Field(min_length=4, max_length=4)] = Field(
        validation_alias=AliasChoices("players", "playersOverride")
    )
    data: Json = Field(alias="gameData")


def _names_by_id(players: list[_Player]) -> dict[str, str]:
    """Reviews take one name for one person, so namesakes are told apart."""
    counts = Counter(player.name for player in players)
    return {p.id: p.name if counts[p.name] == 1 else f"{p.name:.40} ({p.id})" for p in players}


def _game(listed: Any, names: dict[str, str]) -> WrittenGame:
    game = shaped(_Game, listed)
    if strangers := [seat for seat in game.seats if seat not in names]:
        raise StorageError(f"its player {strangers[0]!r:.40} is not among those of the match")
    if isinstance(metadata := game.data.get("metadata"), dict):
        metadata["players"] = [names[seat] for seat in game.seats]
    return written_game(game.data)


def _place(listed: Any) -> float:
    index = listed.get("gameIndex") if isinstance(listed, dict) else None
    return index if isinstance(index, int) else float("inf")


def games(file: RecordFile) -> Iterator[WrittenGame]:
    """The games in their order. One that cannot be read keeps its place, and hides no other."""
    if file.data.get("fileType") != FILE_TYPE:
        return
    match = shaped(_Match, file.data)
    check_version("EMN", match.version)
    names = _names_by_id(match.players)
    for listed in sorted(match.games, key=_place):
        try:
            yield _game(listed, names)
        except EuchreError as error:
            unread = Problem("unreadable", f"the whole game is left out: {error}")
            yield WrittenGame(players=list(SEAT_NAMES), deals=[unread])
