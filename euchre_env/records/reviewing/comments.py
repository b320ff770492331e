"""A review in words, and as annotations in the EGN file that it came from."""

import copy

from ...game.narration import pretty
from ...game.notation import is_card
from ..egn import schema
from ..egn.writing import as_text
from ..record import Record, contents_of
from .report import Json

TAGS = {"mistake": "[?]", "blunder": "[??]"}


def cost_of(move: Json) -> str:
    cost = f"{move['points_cost']:.2f} ± {move['points_cost_ci95']:.2f} points"
    if move["win_chance_cost"] is not None:
        chance = f"{move['win_chance_cost']:.1%} ± {move['win_chance_cost_ci95']:.1%}"
        cost += f" and {chance} of the game"
    return cost


def comment_on(move: Json) -> str:
    """For a move with a better one."""
    caveat = " (its discard is assumed)" if move["assumed"] else ""
    better = f"{pretty(move['better'])} was better than {pretty(move['action'])}"
    return f"{better}, by {cost_of(move)}{caveat}"


def luck_and_skill(report: Json, side: str) -> str:
    parts = report["luck_and_skill"]
    return (
        f"Over {parts['deals']} deal{'s' * (parts['deals'] != 1)}, the margin for {side} is "
        f"{parts['margin']:+} points: {parts['luck_of_the_deal']:+.1f} from the cards dealt, "
        f"{parts['skill']:+.1f} ± {parts['skill_ci95']:.1f} from better or worse decisions, and "
        f"{parts['luck_in_play']:+.1f} from how those decisions happened to turn out."
    )


def _annotate(deal: schema.Deal, moves: list[Json]) -> None:
    bidding, play = deal.bidding, deal.play
    for index, move in enumerate(moves):
        if move["grade"] not in TAGS:
            continue
        if is_card(move["action"]):
            notes = play.play_annotations = play.play_annotations or {}
            place = sum(is_card(earlier["action"]) for earlier in moves[:index])
        else:  # a discard or a lone defence has no place of its own, so it goes on the last call
            notes = bidding.call_annotations = bidding.call_annotations or {}
            place = min(index, len(bidding.calls) - 1)
        text = f"{TAGS[move['grade']]} {comment_on(move)}"
        if text not in notes.setdefault(str(place), []):
            notes[str(place)].append(text)


def annotated(record: Record, report: Json) -> str:
    """The record in EGN 1.4, with its own notes and lines kept and each mistake marked."""
    file = copy.deepcopy(contents_of(record).file)
    file.version = schema.VERSION
    for deal, reviewed in zip(file.deals, report["deals"], strict=True):
        if isinstance(deal, schema.Deal):
            _annotate(deal, reviewed["moves"])
    return as_text(schema.as_json(file))
