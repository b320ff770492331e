"""PTN's layout: tags such as `[Dealer "W"]`, each with the bare lines that follow it."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..._util.errors import StorageError
from .spelling import NOTHING

DAMAGED_LINE = "damaged line"  # the name of a tag that stands in for one, with its number
# Older records leave the quotes within a value unescaped, and some closing brackets out.
_TAG = re.compile(r'\[\s*(\w+)\s*["“](.*)["”]\s*\]?\s*(?:[%;].*)?')
# Other text in brackets is a remark, such as the "[image: deal.png]" of a mail.
_MEANT_AS_TAG = re.compile(
    r'\[\s*(?:\w*\s*["“]|(?:Event|Game\w+|Deal|Dealer|Undealt|Auction|Cards\w+|Play)\b)',
    re.IGNORECASE,
)
_COMMENT = re.compile(r"[%;].*|\{.*")


class Tag(NamedTuple):
    name: str  # in lower case
    value: str
    lines: list[list[str]]  # the words of each

    def rows(self, is_entry: Callable[[str], object]) -> Iterator[list[str]]:
        """The lines that start with such entries, or mostly hold them. The rest are remarks."""
        for words in self.lines:
            fits = [bool(is_entry(word)) for word in words if word != NOTHING]
            if all(fits[:2]) or fits.count(True) >= fits.count(False):
                yield words if any(map(is_entry, words[4:])) else words[:4]


class Tags(list[Tag]):
    """Those of one deal."""

    def every(self, name: str) -> list[Tag]:
        return [tag for tag in self if tag.name == name.lower()]

    def only(self, name: str) -> Tag:
        """An empty one if it is not there."""
        first, *others = self.every(name) or [Tag(name.lower(), "", [])]
        if others:
            raise StorageError(f"it has {name} twice; each deal should start with Event")
        return first

    def value(self, name: str) -> str:
        return self.only(name).value


def deals_in(text: str) -> Iterator[Tags]:
    """Text above the first tag is passed over, as the message that a record was sent with."""
    tags = Tags()
    for number, quoted in enumerate(text.splitlines(), 1):
        line = quoted.strip().lstrip("> \t\ufeff")  # as in a reply, or where files were joined
        if found := _TAG.fullmatch(line):
            value = re.sub(r'\\(["\\])', r"\1", found[2]).strip()
            tag = Tag(found[1].lower(), value, [])
            if tag.name == "event" and len(tags) > 1:
                yield tags
                tags = Tags()
            tags.append(tag)
        elif tags and _MEANT_AS_TAG.match(line):
            tags.append(Tag(DAMAGED_LINE, str(number), []))
        elif tags and (words := _COMMENT.sub("", line).replace(",", " ").split()):
            tags[-1].lines.append(words)
    yield tags
