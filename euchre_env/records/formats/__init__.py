"""The formats of records, and what to say of a file that is in none of them.

A format is one reader in `FORMATS`. It takes a `RecordFile`, yields nothing if the file is not in
its format, and otherwise yields the file's `WrittenGame`s or raises `StorageError`. Checking,
scoring, reviews and annotated copies need nothing more.
"""

import re

from pydantic_core import from_json

from ..._util.errors import StorageError
from ..written import RecordFile, WrittenGame
from . import egn, emn, ptn

# A file's format is told from its content. The suffix only picks out the records in a folder.
FORMATS = {
    ".egn": egn.games,
    ".egnb": egn.binary_games,
    ".emn": emn.games,
    ".ptn": ptn.games,
}

MOST_RECORD_BYTES, MOST_DEALS_IN_A_FILE = 4 * 2**20, 10_000
TOO_LARGE = "it is over 4 MB, which is too large to be the record of a game"

# What people pick by mistake, known by its first bytes.
_OTHER_FILES = {
    rb"\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*|BM.{4}\0{4}|RIFF.{4}WEBP": "a picture",
    rb".{4}ftyp(hei|mif|avif)": "a picture",
    rb".{4}ftyp|RIFF|ID3|OggS|\x1aE\xdf\xa3": "a video or a sound recording",
    rb"%PDF": "a PDF document",
    rb"PK\x03\x04.*\[Content_Types\]|\xd0\xcf\x11\xe0|\{\\rtf": "an office document",
    rb"PK\x03\x04|\x1f\x8b|7z\xbc\xaf|Rar!": "an archive (unpack it first)",
    rb"(?i)\s*<(!doctype html|html)": "a web page",
}


def written_games(content: bytes) -> list[WrittenGame]:
    """The games that a file holds, in whichever format it is."""
    _refuse_other_files(content)
    file, deals = RecordFile(content), 0
    for read in FORMATS.values():
        games = []
        for game in read(file):
            games.append(game)
            deals += len(game.deals)
            if deals > MOST_DEALS_IN_A_FILE:
                raise StorageError(f"it holds more than {MOST_DEALS_IN_A_FILE:,} deals")
        if games:
            return games
    raise StorageError(_damage_in(file) or _not_a_record())


def _not_a_record(what_it_is: str | None = None) -> str:
    instead = f"{what_it_is}, and " if what_it_is else ""
    *others, last = FORMATS
    return (
        f"it is {instead}not the record of a Euchre game. "
        f"A record is a file that ends in {', '.join(others)} or {last}"
    )


def _refuse_other_files(content: bytes) -> None:
    if len(content) > MOST_RECORD_BYTES:
        raise StorageError(TOO_LARGE)
    if not content.removeprefix(b"\xef\xbb\xbf").strip():
        raise StorageError("it is empty")
    if b"\n\x15Euchre Match Notation" in content:  # as protobuf writes the file's type
        raise StorageError("it is a binary match (.emnb); convert it to .emn first")
    for signature, what_it_is in _OTHER_FILES.items():
        if re.match(signature, content[:4096], re.DOTALL):
            raise StorageError(_not_a_record(what_it_is))


def _damage_in(file: RecordFile) -> str | None:
    """What is wrong with a file that no reader took, if it looks meant as a record."""
    starts_as_text = file.content.lstrip().startswith((b"{", b"[", b"%", b"\xff\xfe", b"\xfe\xff"))
    if starts_as_text and not file.text:
        return (
            "its letters are saved in a way that cannot be read here. "
            'Open it in a text editor, and save it again as "UTF-8"'
        )
    if file.text.lstrip().startswith("{"):
        try:
            from_json(file.text)
        except ValueError as error:
            return _json_error_in_words(str(error))
    elif re.search(r'"fileType"\s*:\s*"Euchre', file.text):
        return "it has other text around the record; keep only from { to the last }"
    return None


def _json_error_in_words(message: str) -> str:
    if message.startswith("EOF"):
        return "it breaks off before its end; save or download it again"
    place = re.search(r"line (\d+) column (\d+)", message)
    where = f" in line {place[1]}, near character {place[2]}" if place else ""
    if message.startswith("recursion"):
        return f"it is damaged{where}: it has far too many brackets inside each other"
    if message.startswith("trailing characters"):
        return f"it goes on after the game has ended{where}; give each game its own file"
    return (
        f"it is damaged{where}: look there for a missing or stray comma, quotation mark or bracket"
    )
