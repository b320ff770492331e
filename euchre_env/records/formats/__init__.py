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
    rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF.{4}WEBP|.{4}ftyp(hei|mif|avif)": "a picture",
    rb"%PDF": "a PDF document",
    rb"PK\x03\x04|\x1f\x8b|\{\\rtf": "an office document, or an archive (unpack it first)",
}


def written_games(content: bytes) -> list[WrittenGame]:
    """The games that a file holds, in whichever format it is."""
    if len(content) > MOST_RECORD_BYTES:
        raise StorageError(TOO_LARGE)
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
    raise StorageError(_why_no_record(file))


def _why_no_record(file: RecordFile) -> str:
    content, (*others, last) = file.content, FORMATS
    suffixes = f"A record is a file that ends in {', '.join(others)} or {last}"
    for signature, what_it_is in _OTHER_FILES.items():
        if re.match(signature, content, re.DOTALL):
            return f"it is {what_it_is}, and not the record of a Euchre game. {suffixes}"
    if not content.removeprefix(b"\xef\xbb\xbf").strip():
        return "it is empty"
    if content.lstrip().startswith((b"{", b"[", b"%", b"\xff\xfe", b"\xfe\xff")) and not file.text:
        return 'its letters cannot be read; open it in a text editor, and save it again as "UTF-8"'
    if file.text.lstrip().startswith("{"):
        try:
            from_json(file.text)
        except ValueError as error:
            if str(error).startswith("EOF"):
                return "it breaks off before its end; save or download it again"
            if str(error).startswith("trailing characters"):
                return "it goes on after the game has ended; give each game its own file"
            place = str(error).rpartition(" at ")[2]
            return f"it is damaged in {place}: look for a missing or stray comma, quote or bracket"
    elif re.search(r'"fileType"\s*:\s*"Euchre', file.text):
        return "it has other text around the record; keep only from { to the last }"
    return f"it is not the record of a Euchre game. {suffixes}"
