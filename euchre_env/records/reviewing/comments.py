"""A review in words, and as annotations in the EGN file that it came from."""

import copy
import re

from ...game.narration import points_text
from ...game.notation import SEATS, is_card
from ..egn import schema
from ..egn.writing import as_text
from ..record import Record, contents_of
from .report import Json

TAGS = {"mistake": "[?]", "blunder": "[??]"}


def comment_on(move: Json) -> str:
    """For a move with a better one."""
    cost = f"{move['cost']:.2f} ± {move['cost_ci95']:.2f} points"
    caveat = (
        " A discard or an exchange is not recorded, so it is assumed." if move["assumed"] else ""
    )
    made = move["made"][0].upper() + move["made"][1:]
    return f"{made} cost {cost}. {move['advice']} instead. {move['reason']}{caveat}"


def luck_and_skill(report: Json, side: str, *, for_east_west: bool = False) -> str:
    parts = dict(report["luck_and_skill"])
    if for_east_west:
        for key in "margin", "luck_of_the_deal", "skill", "luck_in_play":
            parts[key] = -parts[key]
    text = (
        f"Over {parts['deals']} deal{'s' * (parts['deals'] != 1)}, the margin for {side} is "
        f"{points_text(parts['margin'], sign='+')}: {parts['luck_of_the_deal']:+z.1f} from the cards dealt, "
        f"{parts['skill']:+z.1f} ± {parts['skill_ci95']:.1f} from better or worse decisions, and "
        f"{parts['luck_in_play']:+z.1f} from how those decisions happened to turn out."
    )
    if parts["assumed_deals"]:
        text += (
            f" In {parts['assumed_deals']} of them the discard is not recorded, "
            "and the cards are valued as if it was the cheapest that fits."
        )
    return text


def _annotate(deal: schema.Deal, moves: list[Json]) -> None:
    bidding, play = deal.bidding, deal.play
    for index, move in enumerate(moves):
        if move["grade"] not in TAGS:
            continue
        if is_card(move["action"]):
            notes = play.play_annotations = play.play_annotations or {}
            place = sum(is_card(earlier["action"]) for earlier in moves[:index])
        else:  # a move that is no call has no place of its own, so it goes on the nearest call
            notes = bidding.call_annotations = bidding.call_annotations or {}
            earlier = (move["action"].split()[0] for move in moves[:index])
            place = sum(verb in ("pass", "call", "alone") for verb in earlier)
            is_bound = moves[0]["seat"] == SEATS[deal.initial_state.dealer]
            place = (
                len(bidding.calls) - 1 if is_bound else max(min(place, len(bidding.calls) - 1), 0)
            )
        text = f"{TAGS[move['grade']]} {comment_on(move)}"
        if text not in notes.setdefault(str(place), []):
            notes[str(place)].append(text)


def annotated(record: Record, report: Json) -> str:
    """The record in EGN 1.4 or later, with its own notes and lines kept and each mistake marked."""
    file = copy.deepcopy(contents_of(record).file)
    if re.match(r"1(\.[0-3](\.|$)|$)", file.version):  # its keys have been brought up to date
        file.version = schema.VERSION
    for deal, reviewed in zip(file.deals, report["deals"], strict=True):
        if isinstance(deal, schema.Deal):
            _annotate(deal, reviewed["moves"])
    return as_text(schema.as_json(file))
