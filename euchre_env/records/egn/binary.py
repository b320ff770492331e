"""Binary EGN (.egnb): a protobuf message that mirrors the JSON, after an optional magic byte."""

import functools
import re
from typing import Any

from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError

from ..._util.errors import StorageError
from .schema import FILE_TYPE, LATER_FIELDS, MOST_DEALS

Json = dict[str, Any]

_MAGIC_BYTES = (0, 1)  # of the expanded and the condensed form. No message starts with either
_PACKED_DEAL = re.compile(rb"[\w+/=-]*")
_FILE = {1: "string fileType", 2: "string version", 3: "Metadata metadata"}
# Each message's fields by number. They bear the names of the JSON's keys.
_MESSAGES = {
    "ExpandedFile": _FILE | {4: "repeated Deal deals"},
    "CondensedFile": _FILE | {4: "repeated string deals"},
    "EitherFile": {4: "repeated bytes deals"},
    "Metadata": {
        1: "string gameId",
        2: "string title",
        3: "string description",
        4: "repeated Player players",
        5: "repeated int32 initialScore",
        6: "string date",
        7: "Ruleset ruleset",
        8: "repeated int32 finalScore",
    },
    "Player": {1: "string name", 2: "KnownPlayer known"},
    "KnownPlayer": {1: "string name", 2: "repeated Id playerIds"},
    "Id": {1: "string id", 2: "string source"},
    "Ruleset": {
        1: "bool std",
        2: "int32 min_rank",
        3: "int32 winning_score",
        4: "bool canadian",
        5: "int32 loner_lead",
        6: "bool farmers",
        7: "bool partners_best",
        8: "bool go_under",
        9: "bool joker",
        10: "bool allow_no_trump",
        11: "bool fast_break",
        12: "bool four_trick_tokens",
        13: "int32 loner_march_score",
        14: "int32 loner_euchred_score",
        15: "bool defend_alone",
        16: "int32 num_players",
        17: "int32 num_deals",
    },
    "Deal": {
        1: "int32 dealNumber",
        2: "Start initialState",
        3: "repeated Phase phases",
        4: "repeated Line alternativeLines",
    },
    "Start": {1: "int32 dealer", 2: "string upCard", 4: "repeated Cards playerCards"},
    "Line": {1: "int32 branchIndex", 2: "repeated Phase phases"},
    "Phase": {1: "Bidding bidding", 2: "Play play"},
    "Bidding": {
        1: "int32 phaseNumber",
        2: "repeated string calls",
        3: "bool isAlone",
        4: "int32 aloneDefender",
        5: "string discard",
        6: "repeated Exchange cardExchanges",
        7: "repeated Note callAnnotations",
    },
    "Exchange": {1: "int32 sender", 2: "int32 receiver", 3: "repeated string cards"},
    "Play": {
        1: "int32 phaseNumber",
        3: "repeated Cards tricks",
        4: "repeated Note playAnnotations",
    },
    "Cards": {1: "repeated string cards"},
    "Note": {1: "int32 key", 2: "Texts value"},  # which is how protobuf holds an entry of a map
    "Texts": {1: "repeated string texts"},
}
_SCALARS = {
    kind: Field.Type.Value(f"TYPE_{kind.upper()}") for kind in ("string", "bytes", "int32", "bool")
}
_LEADS = {0: "LEFT_OF_DEALER", 1: "LEFT_OF_LONER"}
_FIRST_FIELD = bytes([0x0A, len(FILE_TYPE)]) + FILE_TYPE.encode()


@functools.cache
def message_class(name: str) -> Any:
    """In proto2, where a field that is absent is not taken for a zero."""
    file = FileDescriptorProto(name="egn.proto", syntax="proto2")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for number, declaration in fields.items():
            *repeated, kind, field_name = declaration.split()
            message.field.add(
                name=field_name,
                number=number,
                label=Field.LABEL_REPEATED if repeated else Field.LABEL_OPTIONAL,
                type=_SCALARS.get(kind, Field.TYPE_MESSAGE),
                type_name=None if kind in _SCALARS else f".{kind}",
            )
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))


def is_binary(content: bytes) -> bool:
    return _FIRST_FIELD in content


def decoded(content: bytes) -> Json:
    """As the JSON of the same game."""
    body = content[1:] if content[0] in _MAGIC_BYTES else content
    try:
        deals = message_class("EitherFile").FromString(body).deals
        if len(deals) > MOST_DEALS:
            raise StorageError(f"it holds more than {MOST_DEALS:,} deals")
        is_condensed = content[0] == 1 or all(map(_PACKED_DEAL.fullmatch, deals))
        message = message_class("CondensedFile" if is_condensed else "ExpandedFile").FromString(
            body
        )
        file: Json = json_format.MessageToDict(message, preserving_proto_field_name=True)
    except (DecodeError, UnicodeDecodeError):
        raise StorageError("it is damaged or cut short; save or download it again") from None
    size = message.ByteSize()
    message.DiscardUnknownFields()
    if message.ByteSize() < size:
        file[LATER_FIELDS] = True  # reported, as any key that is not known
    if "metadata" in file:
        file["metadata"] = _metadata(file["metadata"])
    deals = [deal if isinstance(deal, str) else _deal(deal) for deal in file.get("deals", [])]
    return file | {"deals": deals}


def _metadata(metadata: Json) -> Json:
    ruleset = metadata.get("ruleset", {})
    if "loner_lead" in ruleset:
        ruleset["loner_lead"] = _LEADS.get(ruleset["loner_lead"], "unknown")
    players = [
        {"name": ""} | player["known"] if "known" in player else player.get("name", "")
        for player in metadata.get("players", [])
    ]
    return {"initialScore": []} | metadata | {"players": players}


def _deal(deal: Json) -> Json:
    start = deal.get("initialState", {})
    if "playerCards" in start:
        start["playerCards"] = _lists_of_cards(start["playerCards"])
    for line in deal, *deal.get("alternativeLines", []):
        line["phases"] = list(map(_phase, line.get("phases", [])))
    return deal


def _phase(either: Json) -> Json:
    if "bidding" in either:
        phase = {"type": "EUCHRE_BIDDING", "calls": []} | either["bidding"]
    elif "play" in either:
        tricks = _lists_of_cards(either["play"].get("tricks", []))
        phase = either["play"] | {"type": "TRICK_PLAY", "tricks": tricks}
    else:
        return {}
    for name in phase.keys() & {"callAnnotations", "playAnnotations"}:
        notes = phase[name]
        phase[name] = {str(n.get("key", 0)): n.get("value", {}).get("texts", []) for n in notes}
    return dict(phase)


def _lists_of_cards(messages: list[Json]) -> list[list[str]]:
    return [message.get("cards", []) for message in messages]
