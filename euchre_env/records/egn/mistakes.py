"""What is wrong with a file's JSON or its shape, in a card player's words and not the parser's."""

import re
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from ..._util.errors import StorageError
from ..refusals import not_a_record
from .schema import MOST_DEALS

Shape = TypeVar("Shape", bound=BaseModel)


class _Words(NamedTuple):
    name: str
    should_be: str
    item: str = ""  # the name of one of its entries, with a place for the number
    item_should_be: str = ""


_CARD = 'a card such as "Jh"'
_CARDS = 'a list of at most ten cards such as "Jh"'
_SEAT = "a seat from 0 (North) to 3 (West)"
_SCORE = "two whole numbers, one for each side"
_NOTES = "lists of remarks, each under the number of its move"
_WORDS = {
    "version": _Words("the version of its notation", 'written like "1.4", in quotes'),
    "metadata": _Words("the heading", "a section that gives the players and the starting score"),
    "players": _Words("the list of players", "four names", "player {}", "given by name"),
    "initialScore": _Words("the starting score", _SCORE),
    "finalScore": _Words("the final score", _SCORE),
    "ruleset": _Words("the list of house rules", "a section that names each rule"),
    "gameId": _Words("the game's label", "text in quotes"),
    "title": _Words("the title", "text in quotes"),
    "description": _Words("the description", "text in quotes"),
    "date": _Words("the date", "text in quotes"),
    "deals": _Words("the list of deals", f"a list of at most {MOST_DEALS:,} deals"),
    "dealNumber": _Words("the deal's number", "a whole number"),
    "initialState": _Words("the start of the deal", "a section that gives the dealer and upcard"),
    "dealer": _Words("the dealer", _SEAT),
    "upCard": _Words("the upcard", _CARD),
    "playerCards": _Words("the list of hands", "at most four hands", "hand {}", _CARDS),
    "phases": _Words("the account of the deal", "the bidding and then the play, each marked so"),
    "phaseNumber": _Words("the number of the bidding or the play", "a whole number"),
    "calls": _Words("the bidding", "at most 16 calls", "call {}", '"Pass", "Order" or a suit'),
    "isAlone": _Words("the mark for going alone", "true or false"),
    "aloneDefender": _Words("the lone defender", _SEAT),
    "discard": _Words("the discard", _CARD),
    "cardExchanges": _Words("the list of exchanged cards", "at most eight exchanges"),
    "sender": _Words("the seat that gives cards", _SEAT),
    "receiver": _Words("the seat that gets cards", _SEAT),
    "cards": _Words("what is exchanged", _CARDS),
    "tricks": _Words("the play", "a list of five tricks", "trick {}", _CARDS),
    "callAnnotations": _Words("the commentary on the bidding", _NOTES),
    "playAnnotations": _Words("the commentary on the play", _NOTES),
    "alternativeLines": _Words("the list of other lines of play", "a list of such lines"),
    "branchIndex": _Words("the move at which it branches off", "a whole number"),
}


def json_of(text: str) -> dict[str, Any]:
    if not text.lstrip().startswith("{"):
        if re.search(r'"fileType"\s*:\s*"Euchre', text):
            raise StorageError(
                "it has other text around the record; keep only from { to the last }"
            )
        raise not_a_record()
    try:
        return dict(from_json(text))
    except ValueError as error:
        message = str(error)
    if message.startswith("EOF"):
        raise StorageError("it breaks off before its end; save or download it again")
    place = re.search(r"line (\d+) column (\d+)", message)
    where = f" in line {place[1]}, near character {place[2]}" if place else ""
    if message.startswith("recursion"):
        raise StorageError(f"it is damaged{where}: it has far too many brackets inside each other")
    if message.startswith("trailing characters"):
        raise StorageError(
            f"it goes on after the game has ended{where}; give each game its own file"
        )
    raise StorageError(
        f"it is damaged{where}: look there for a missing or stray comma, quotation mark or bracket"
    )


def shaped(shape: type[Shape], data: Any, unknown_keys: set[str]) -> Shape:
    """The data as that part of a file. Keys that it does not have are added to `unknown_keys`."""
    try:
        return shape.model_validate(data, context=unknown_keys)
    except ValidationError as error:
        raise StorageError(_explain(error)) from None


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    if problem["type"] == "value_error":  # from a check of our own
        return problem["msg"].removeprefix("Value error, ")
    path = problem["loc"]
    named = [at for at, key in enumerate(path) if key in _WORDS]
    if not named:
        return "it is not written as a deal, with a dealer, an upcard, bidding and play"
    words, within = _WORDS[str(path[named[-1]])], path[named[-1] + 1 :]
    where = "in another line of play, " if "alternativeLines" in path[: named[-1]] else ""
    if within and words.item and isinstance(within[0], int):
        return f"{where}{words.item.format(within[0] + 1)} should be {words.item_should_be}"
    if problem["type"] == "missing" and not within:
        return f"{where}{words.name} is missing"
    return f"{where}{words.name} should be {words.should_be}"
