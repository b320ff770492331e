"""PTN's layout: tags such as `[Dealer "W"]`, each with the bare lines that follow it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..._util.errors import StorageError

DAMAGED_LINE = "damaged line"  # the name of a tag that stands in for one, with its number
# Older records leave the quotes within a value unescaped, and some closing brackets out.
_TAG = re.compile(r'\[\s*(\w+)\s*"(.*)"\s*\]?')


class Tag(NamedTuple):
    name: str  # in lower case
    value: str
    lines: list[str]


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
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if found := _TAG.fullmatch(line):
            value = re.sub(r'\\(["\\])', r"\1", found[2]).strip()
            tag = Tag(found[1].lower(), value, [])
            if tag.name == "event" and len(tags) > 1:
                yield tags
                tags = Tags()
            tags.append(tag)
        elif tags and line.startswith("["):
            tags.append(Tag(DAMAGED_LINE, str(number), []))
        elif tags and line and not line.startswith("%"):
            tags[-1].lines.append(line)
    yield tags
