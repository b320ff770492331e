"""The table as a spectator sees it, every hand showing: as text or as a picture."""

import functools
from pathlib import Path
from typing import TYPE_CHECKING

import gymnasium
import numpy as np

from .._util.arrays import Array
from ..game import Hand
from ..game.drawing import contract, encodable, pretty
from ..game.notation import SEAT_NAMES, SEATS, is_card, sorted_for_display
from ..game.position import state_of

if TYPE_CHECKING:
    from PIL.ImageDraw import ImageDraw
    from PIL.ImageFont import FreeTypeFont

_SIZE = (720, 540)
_CARD = (38, 54)
_HAND_AT = {"N": (360, 100), "E": (585, 285), "S": (360, 470), "W": (135, 285)}
_TRICK_AT = {"N": (360, 225), "E": (410, 285), "S": (360, 345), "W": (310, 285)}


def render(hand: Hand, mode: str | None) -> str | Array | None:
    if mode == "rgb_array":
        return _picture(hand)
    if mode == "ansi":
        return _text(hand)
    if mode == "human":
        print(encodable(_text(hand)), end="\n\n")
    else:
        gymnasium.logger.warn("render() does nothing without a render_mode")
    return None


def _headline(hand: Hand) -> str:
    score, tricks = hand.score, hand.tricks_won
    return (
        f"N-S {score['NS']}, E-W {score['EW']} | upcard {pretty(hand.upcard)} | "
        f"{contract(hand)} | tricks {tricks['NS']}-{tricks['EW']}"
    )


def _seats(hand: Hand) -> list[tuple[str, str, list[str]]]:
    seats = []
    for index, seat in enumerate(SEATS):
        marks = {"dealer": hand.dealer, "to act": hand.to_act}
        notes = [mark for mark, whose in marks.items() if whose == seat]
        if seat in hand.sitting_out:
            notes.append("sits out")
        cards = sorted_for_display(state_of(hand).hands[index], state_of(hand).trump)
        seats.append((seat, ", ".join([SEAT_NAMES[index], *notes]), cards))
    return seats


def _text(hand: Hand) -> str:
    lines = [_headline(hand)]
    lines += [f"  {label:24} {' '.join(map(pretty, cards))}" for _, label, cards in _seats(hand)]
    bids = [f"{seat} {pretty(action)}" for seat, action in hand.history if not is_card(action)]
    if bids:
        lines.append(f"  bids: {', '.join(bids)}")
    for number, trick in enumerate(hand.tricks, 1):
        lines.append(f"  trick {number}: " + ", ".join(f"{s} {pretty(c)}" for s, c in trick.plays))
    return "\n".join(lines)


@functools.cache
def _font(size: int) -> "FreeTypeFont":
    import matplotlib
    from PIL import ImageFont

    return ImageFont.truetype(Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSans.ttf", size)


def _draw_card(canvas: "ImageDraw", card: str, x: float, y: float) -> None:
    width, height = _CARD
    box = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    canvas.rounded_rectangle(box, 5, "white", "#333")
    colour = "#c01c28" if card[-1] in "DH" else "black"
    face = "Jkr★" if card == "B" else pretty(card)
    canvas.text((x, y - 12), face[:-1], colour, _font(19), "mm")
    canvas.text((x, y + 11), face[-1], colour, _font(24), "mm")


def _picture(hand: Hand) -> Array:
    from PIL import Image, ImageDraw

    image = Image.new("RGB", _SIZE, "#1d5c3a")
    canvas = ImageDraw.Draw(image)
    canvas.text((_SIZE[0] / 2, 20), _headline(hand), "white", _font(14), "mm")
    for seat, label, cards in _seats(hand):
        x, y = _HAND_AT[seat]
        colour = "#ffd866" if seat == hand.to_act else "white"
        canvas.text((x, y - 42), label, colour, _font(14), "mm")
        for place, card in enumerate(cards):
            _draw_card(canvas, card, x + (place - (len(cards) - 1) / 2) * (_CARD[0] + 2), y)
    if hand.trump is None:
        _draw_card(canvas, hand.upcard, _TRICK_AT["N"][0], _TRICK_AT["W"][1])
    for trick in hand.tricks[-1:]:
        for seat, card in trick.plays:
            _draw_card(canvas, card, *_TRICK_AT[seat])
    return np.array(image)
