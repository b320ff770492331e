"""Cards that a record has in two places, or in the hand of a seat that cannot have held them."""

from collections.abc import Iterator

from ...core.bits import members
from ...core.cards import CARDS, NONE
from ...core.one_game import OneGame
from ...core.state import DISCARDING, GIVING, PLAYING, SHOWING
from ...game.notation import CARD_TEXT, SEAT_NAMES, texts
from .main_line import Fault, MainLine
from .piles import Pile, Piles, possible_in, sure_in

_VERBS = {SHOWING: "shows", DISCARDING: "discards", GIVING: "gives", PLAYING: "plays"}
_FATES = {SHOWING: "was shown to go under", DISCARDING: "was discarded"}


def impossible_cards(line: MainLine, piles: Piles) -> list[Fault]:
    tracker = _Tracker(piles)
    faults = list(tracker.deal())
    for game, code in line.moves():
        if code < CARDS:
            faults += tracker.part_with(game, code)
    return [*faults, *_hands_too_long(piles)]


class _Tracker:
    """Follows the cards through a deal. It keeps their places as phrases, for the faults."""

    def __init__(self, piles: Piles) -> None:
        self._piles = piles
        self._last_seen: dict[int, str] = {}  # of cards that are still in the game
        self._gone: dict[int, str] = {}

    def deal(self) -> Iterator[Fault]:
        piles = self._piles
        places = {piles.upcard: "is the upcard"}
        for name, hand in zip(SEAT_NAMES, piles.dealt, strict=True):
            places[hand] = f"was dealt to {name}"
        places |= {piles.taken: "was taken from the kitty", piles.left: "was left in the kitty"}
        for pile, place in places.items():
            for card in members(pile.sure):
                if other_place := self._last_seen.get(card):
                    text = CARD_TEXT[card]
                    yield Fault(f"{text} {place}, but {other_place}", card=text)
                self._last_seen[card] = place

    def part_with(self, game: OneGame, card: int) -> Iterator[Fault]:
        if why_not := self._why_not_held(game, card):
            move = f"{SEAT_NAMES[game.to_act]} {_VERBS[game.phase]} {CARD_TEXT[card]}"
            yield Fault.of_card(f"{move}, which {why_not}", game, card)
        if game.phase == GIVING:
            self._last_seen[card] = "was given away"
        elif game.phase == PLAYING:
            self._gone[card] = f"was played in trick {sum(game.tricks) + 1}"
        else:
            self._gone[card] = _FATES[game.phase]

    def _why_not_held(self, game: OneGame, card: int) -> str | None:
        """None if the seat to act may have held the card."""
        if card in self._gone:
            return self._gone[card]
        sources = self._sources(game)
        if sure_in(sources) >> card & 1:
            return None
        if card in self._last_seen:  # and that place is none of this seat's
            return self._last_seen[card]
        return None if possible_in(sources) >> card & 1 else "it was not dealt"

    def _sources(self, game: OneGame) -> list[Pile]:
        """The piles from which the seat to act may have its next card."""
        piles, seat = self._piles, game.to_act
        destination = {
            SHOWING: piles.shown,
            DISCARDING: piles.discard if game.gift == NONE else piles.gift_discard,
            GIVING: piles.gift,
            PLAYING: piles.played[seat],
        }[game.phase]
        sources = piles.sources(seat, destination)
        if piles.gift in sources and not piles.gift.is_known:  # it may be any of the partner's
            sources.remove(piles.gift)
            sources += piles.sources(seat ^ 2, piles.gift)
        return sources


def _hands_too_long(piles: Piles) -> Iterator[Fault]:
    for seat, name in enumerate(SEAT_NAMES):
        if (hand := piles.surely_dealt(seat)).bit_count() > 5:
            cards = ", ".join(texts(hand))
            yield Fault(f"{name} would have been dealt more than five cards: {cards}")
