"""The shape of an EGN file. It reads the keys of every 1.x version, and writes those of 1.4.

Keys that it does not know are kept, for an annotated copy.
"""

from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)
from pydantic.alias_generators import to_camel

FILE_TYPE, VERSION = "Euchre Game Notation", "1.4"
MOST_DEALS = 2000  # the published schema stops at 100, which a long game can pass

# Version 1.0 had these. They hold display settings, or what follows from the play.
_RETIRED = {"kitty", "initialLead", "timings", "views", "viewSwitches", "videoUrl", "$schema"}
LATER_FIELDS = "fields of a later version"  # a key that stands for a binary file's unknown fields
_OLD_NAMES = {
    "player_cards": "playerCards",
    "card_exchanges": "cardExchanges",
    "calls_annotations": "callAnnotations",
    "tricks_annotations": "playAnnotations",
    "matchId": "gameId",
}


def _without_blanks(cards: Any) -> Any:
    return [card for card in cards if card != ""] if isinstance(cards, list) else cards


Card = Annotated[str, Field(max_length=8)]
Cards = Annotated[list[Card], BeforeValidator(_without_blanks), Field(max_length=10)]
Notes = dict[Annotated[str, Field(pattern=r"^[0-9]{1,5}$")], list[str]]
Score = Annotated[list[Annotated[int, Field(ge=-999, le=999)]], Field(min_length=2, max_length=2)]
Seat = Annotated[int, Field(ge=0, le=3)]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, alias_generator=to_camel, extra="allow")

    @model_validator(mode="before")
    @classmethod
    def _modernise(cls, data: Any, info: ValidationInfo) -> Any:
        """The validation context, if there is one, is a set that collects unknown keys."""
        if not isinstance(data, dict):
            return data
        given = {
            _OLD_NAMES.get(key, key): value
            for key, value in data.items()
            if value is not None and key not in _RETIRED
        }
        if info.context is not None:
            info.context.update(set(given).difference(map(to_camel, cls.model_fields)))
        given.pop(LATER_FIELDS, None)
        return given


class Exchange(_Part):
    """A sender that is left out, or is no seat, is the kitty."""

    sender: int | None = None
    receiver: int
    cards: Cards = []


class Bidding(_Part):
    phase_number: int = 0
    type: Literal["EUCHRE_BIDDING"]
    calls: Annotated[list[Card], Field(max_length=16)]
    is_alone: bool = False
    alone_defender: int | None = None
    discard: Card | None = None
    card_exchanges: Annotated[list[Exchange], Field(max_length=8)] | None = None
    call_annotations: Notes | None = None


class Play(_Part):
    phase_number: int = 1
    type: Literal["TRICK_PLAY"]
    tricks: Annotated[list[Cards], Field(max_length=10)]
    is_alone: bool | None = None
    play_annotations: Notes | None = None


Phase = Annotated[Bidding | Play, Field(discriminator="type")]


class Line(_Part):
    branch_index: int
    phases: list[Phase]


class Start(_Part):
    dealer: Seat
    up_card: Card
    player_cards: Annotated[list[Cards], Field(max_length=4)] | None = None


class Deal(_Part):
    deal_number: int = 0
    initial_state: Start
    phases: Annotated[list[Phase], Field(max_length=2)]
    alternative_lines: list[Line] | None = None

    @model_validator(mode="after")
    def _one_phase_of_each_type(self) -> "Deal":
        if len({phase.type for phase in self.phases}) < len(self.phases):
            twice = "bidding" if isinstance(self.phases[0], Bidding) else "play"
            raise ValueError(f"the {twice} is given twice")
        return self

    @property
    def bidding(self) -> Bidding:
        found = (phase for phase in self.phases if isinstance(phase, Bidding))
        return next(found, Bidding(type="EUCHRE_BIDDING", calls=[]))

    @property
    def play(self) -> Play:
        found = (phase for phase in self.phases if isinstance(phase, Play))
        return next(found, Play(type="TRICK_PLAY", tricks=[]))


class Player(_Part):
    id: str | None = None
    name: str
    player_ids: list[dict[str, str]] | None = None


class Metadata(_Part):
    game_id: str | None = None
    title: str | None = None
    description: str | None = None
    date: str | None = None
    players: list[str | Player]
    initial_score: Score | Annotated[list[int], Field(max_length=0)]  # empty if it is not known
    final_score: Score | None = None
    ruleset: dict[str, Any] | None = None


class File(_Part):
    file_type: Literal["Euchre Game Notation"]
    version: str
    metadata: Metadata
    # Checked one by one, so that a damaged deal does not hide the others.
    deals: Annotated[list[Any], Field(max_length=MOST_DEALS)]


def as_json(part: BaseModel) -> dict[str, Any]:
    return part.model_dump(by_alias=True, exclude_none=True)
