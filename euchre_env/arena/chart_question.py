"""What a calling chart is asked: the seat, upcard and score, and the hands that can be held."""

import itertools
from typing import NamedTuple

import numpy as np

from .._util.arrays import Array
from .._util.errors import ConfigError
from ..core.bits import members
from ..core.cards import ACE, JOKER, OF_RANK, SAME_COLOUR, SUIT_CARDS, ranked
from ..game import Rules
from ..game.deals import dealt_game
from ..game.narration import pretty
from ..game.notation import CARD_TEXT, SEATS, SUIT_NAMES, parse_action, parse_score, parse_seat

POSITIONS = ("first", "second", "third", "dealer")
COLUMNS = ("No side ace", "One side ace", "Two or more")
SOUTH = 2  # the seat that asks
_OTHER_COLOUR = 1  # `suit ^ _OTHER_COLOUR` is one of the two suits of the other colour
_HONOURS = ("Joker", "Right", "Left", "Ace")


def position_of(seat: str, dealer: str) -> int:
    """From the dealer's left; by default the first."""
    word = seat.lower().removesuffix("seat").strip()
    places = {w: n for n, name in enumerate(POSITIONS) for w in (name, str(n + 1))} | {"fourth": 3}
    if word in places or not (word or dealer):
        if dealer:
            raise ConfigError(f"the seat {seat} already says who deals, so leave out --dealer")
        return places.get(word, 0)
    if not dealer:
        raise ConfigError(
            f"give the seat as {', '.join(POSITIONS)}, or say who deals with --dealer"
        )
    mine = parse_seat(word or "S")
    return (mine - parse_seat(dealer, mine) - 1) & 3


def _hands_of(cards: Array) -> Array:
    """Every five of them, in rising order."""
    hands = np.zeros((1, 1), np.int64)
    for _ in range(5):  # add each card that is above all those held
        hands = (hands | cards)[hands < cards][:, None]
    return np.sort(hands[:, 0])


class Holding(NamedTuple):
    """A row of the chart."""

    name: str
    trumps: int  # how many
    hands: list[Array]  # every hand with these trumps, for each of COLUMNS


class Question:
    """`position` counts from the dealer's left. Naming a `trump` asks about round two.

    The rules treat the suits alike, so `start` has a heart turned up whatever the upcard's suit, and
    `suit` stands to it as the trump does to the upcard. So like questions get the very same chart.
    """

    def __init__(
        self, position: int, upcard: str, score: str, rules: Rules, trump: str | None = None
    ) -> None:
        dealer, points = SEATS[1 - position], parse_score(score, "S")
        asked = dealt_game(rules, {}, upcard, dealer, points, None)
        suit = "CDHSN".index(parse_action(f"call {trump}")[-1]) if trump else asked.upcard_suit
        if suit > 3:
            raise ConfigError("the chart sorts hands by their trumps, so it needs a suit")
        self._upcard, self._suit_name = CARD_TEXT[asked.upcard], SUIT_NAMES[suit]
        as_heart = upcard if asked.upcard == JOKER else f"{self._upcard[0]}H"
        start = dealt_game(rules, {}, as_heart, dealer, points, None)
        self.position, self.rules, self.start = position, rules, start
        self.is_round_two = suit != asked.upcard_suit
        relation = suit ^ asked.upcard_suit
        self.suit = start.upcard_suit ^ (
            relation if relation in (0, SAME_COLOUR) else _OTHER_COLOUR
        )
        if start.dealer_is_bound and (position != 3 or self.is_round_two):
            raise ConfigError("a turned-up joker binds the dealer, so there is no such bid")
        earlier_turns = position + 4 if self.is_round_two else position
        self.passes = 0 if start.dealer_is_bound else earlier_turns
        self.cards = 1 << np.array(members(start.deck ^ 1 << start.upcard))  # as bitboards
        self.hands = _hands_of(self.cards)

    def __str__(self) -> str:
        seat = "Dealer" if self.position == 3 else f"{POSITIONS[self.position].capitalize()} seat"
        bid = f"Naming {self._suit_name} in round two" if self.is_round_two else "Round one"
        points = "\u2013".join(map(str, self.start.score))
        return f"{seat}, {pretty(self._upcard)} up, at {points}. {bid}."

    def holdings(self) -> list[Holding]:
        """The most trumps first, and among those the highest."""
        hands = self.hands
        trumps, honours = int(SUIT_CARDS[self.suit, self.suit]), ranked(self.suit, self.suit)[:4]
        counts, held = np.bitwise_count(hands & trumps), hands[:, None] >> np.array(honours) & 1
        aces = np.bitwise_count(hands & int(OF_RANK[ACE]) & ~trumps).clip(max=2)
        strengths = np.ravel_multi_index((counts, *held.T), (6, 2, 2, 2, 2))
        rows = []
        for strength, example in zip(*np.unique(strengths, return_index=True), strict=True):
            names, count = list(itertools.compress(_HONOURS, held[example])), int(counts[example])
            if small := count - len(names):
                names.append(f"{small} small")
            columns = [hands[(strengths == strength) & (aces == n)] for n in range(len(COLUMNS))]
            rows.append(Holding(", ".join(names) or "No trumps", count, columns))
        return rows[::-1]
