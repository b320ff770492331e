"""What EGN has no place for. We keep it in the file's description, after our rules."""

import json
import re
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

from ..._util.errors import StorageError
from ...game.rules import Rules, as_rules
from ..written import WrittenDeal
from .schema import Card, Score, Seat
from .spelling import written_cards

RULES_FORMAT, EXTRAS_FORMAT = 1, 2
_TAG = re.compile(r"\[euchre-env\s+(\d{1,9}):\s*([^\]]*)\]")


class DealExtras(BaseModel, extra="forbid"):
    # EGN has a lone defender only against a loner. -1 says that both defenders have declined.
    lone_defender: Annotated[int, Field(ge=-1, le=3)] | None = None
    kitty: Annotated[list[Card], Field(max_length=60)] = []
    leader: Seat | None = None  # to the first trick
    other_exchanges: bool = False  # cards were exchanged in a way that is not played here
    points: Score | None = None  # as the source gives them, where the play does not
    unread: tuple[str, Literal["unreadable", "unsupported"]] | None = None

    def added_to(self, deal: WrittenDeal) -> WrittenDeal:
        return replace(
            deal,
            lone_defender=deal.lone_defender if self.lone_defender is None else self.lone_defender,
            kitty=written_cards(self.kitty),
            leader=self.leader,
            exchanges=[] if self.other_exchanges else deal.exchanges,
        )


class Extras(BaseModel, extra="forbid"):
    nothing_omitted: bool = False  # every exchange and every card that was played is written
    unplayed_rules: Annotated[list[str], Field(max_length=10)] = []
    deals: dict[int, DealExtras] = {}  # by their places in the file


class Description(NamedTuple):
    """Our part of one."""

    rules: Rules
    extras: Extras

    def __str__(self) -> str:
        deals = {place: deal for place, deal in self.extras.deals.items() if deal != DealExtras()}
        extras = self.extras.model_copy(update={"deals": deals})
        if extras == Extras():
            return f"[euchre-env {RULES_FORMAT}: {self.rules}]"
        written = extras.model_dump_json(exclude_defaults=True)
        return f"[euchre-env {EXTRAS_FORMAT}: {self.rules}] {written}"


def our_description(text: str) -> Description | None:
    """None for a file that another program wrote."""
    if not (tag := _TAG.search(text)):
        return None
    if int(tag[1]) == RULES_FORMAT:
        return Description(as_rules(tag[2]), Extras())
    if int(tag[1]) != EXTRAS_FORMAT:
        raise StorageError(f"it has record format {tag[1]}; upgrade euchre-env")
    try:
        written, _ = json.JSONDecoder().raw_decode(text[tag.end() :].lstrip())
        extras = Extras.model_validate(written)
    except (ValueError, RecursionError):
        raise StorageError(f"its description is damaged or cut short after {tag[0]:.200}") from None
    return Description(as_rules(tag[2]), extras)
