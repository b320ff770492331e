"""Why a file is no record of any kind, in a card player's words."""

import json
import re

from .._util.errors import StorageError

MOST_RECORD_BYTES = 4 * 2**20
TOO_LARGE = "it is over 4 MB, which is too large to be the record of a game"
NO_DEALS = "it holds no deals, so there is nothing to review"
SUFFIXES = (".egn", ".egnb", ".emn", ".ptn")
_ADVICE = f"A record is a file that ends in {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}"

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


def not_a_record(what_it_is: str | None = None) -> StorageError:
    instead = f"{what_it_is}, and " if what_it_is else ""
    return StorageError(f"it is {instead}not the record of a Euchre game. {_ADVICE}")


def refuse_other_files(content: bytes) -> None:
    if len(content) > MOST_RECORD_BYTES:
        raise StorageError(TOO_LARGE)
    if not content.removeprefix(b"\xef\xbb\xbf").strip():
        raise StorageError("it is empty")
    if b"\n\x15Euchre Match Notation" in content:  # as protobuf writes the file's type
        raise StorageError("it is a binary match (.emnb); convert it to .emn first")
    for signature, what_it_is in _OTHER_FILES.items():
        if re.match(signature, content[:4096], re.DOTALL):
            raise not_a_record(what_it_is)


def text_of(content: bytes) -> str:
    try:
        return content.decode(json.detect_encoding(content))  # UTF-8, or the UTF-16 of PowerShell
    except UnicodeDecodeError:
        if not content.lstrip().startswith((b"{", b"[", b"%", b"\xff\xfe", b"\xfe\xff")):
            raise not_a_record() from None
        raise StorageError(
            "its letters are saved in a way that cannot be read here. "
            'Open it in a text editor, and save it again as "UTF-8"'
        ) from None
