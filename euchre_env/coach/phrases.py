"""The pieces of which the coach's sentences are made."""

from collections.abc import Sequence

from ..game import View
from ..game.narration import SEAT_NAME, SUIT_NAME, move_words, pretty
from ..game.notation import is_card
from .play_outs import Chance

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six")


def counted(number: int, thing: str) -> str:
    return f"{_NUMBERS[number]} {thing}" if number == 1 else f"{_NUMBERS[number]} {thing}s"


def listed(things: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(things[:-1])} {word} {things[-1]}" if len(things) > 1 else things[0]


def the(*cards: str, word: str = "and") -> str:
    return f"the {listed(list(map(pretty, cards)), word)}"


def one_of(suit: str) -> str:
    """As in "the highest spade"."""
    return SUIT_NAME[suit].removesuffix("s")


def seats(*names: str, word: str = "or") -> str:
    return listed([SEAT_NAME[name] for name in names], word)


def doing(view: View, *moves: str) -> str:
    """Alternatives as a noun: "the Q♠ or K♠", or "calling spades"."""
    if is_card(moves[0]):
        return the(*moves, word="or")
    if moves[0].split()[0] in ("discard", "give", "show"):
        verb = moves[0].split()[0].removesuffix("e")
        return f"{verb}ing {the(*(move.split()[1] for move in moves), word='or')}"
    parts = (move_words(view, move).lower().partition(" ") for move in moves)
    return listed([f"{verb}ing{space}{rest}" for verb, space, rest in parts], "or")


def percent(share: float) -> str:
    """Never rounded to all or nothing."""
    return f"{share if share in (0, 1) else min(max(share, 0.01), 0.99):.0%}"


def often(share: float) -> str:
    if share in (0, 1):
        return "in every deal tried" if share else "in none of the deals tried"
    return f"about {percent(share)} of the time"


def instead(view: View, move: str) -> str:
    words = move_words(view, move)
    return f"with {the(move)}" if is_card(move) else f"if you {words[0].lower()}{words[1:]}"


def compared(view: View, ours: Chance, other: Chance) -> str:
    return f"{often(ours.share)}, against {percent(other.share)} {instead(view, other.move)}"
