"""What is wrong with a written deal. Only what the record proves counts."""

from collections.abc import Iterator

from ...core.bits import members
from ...core.cards import ALL_CARDS, CALL, CARDS, DEFEND_ALONE, HIDDEN, NONE, SUIT_CARDS, SUIT_OF
from ...core.one_game import OneGame
from ...core.state import DISCARDING, GIVING, PLAYING, ROUND_TWO, SHOWING
from ...game.notation import CARD_TEXT, SEAT_NAMES, TRUMP_NAMES, texts
from ...game.refusals import why_illegal
from .main_line import Fault, MainLine
from .piles import Pile, Piles, possible_in, sure_in


def illegal_moves(line: MainLine, piles: Piles) -> list[Fault]:
    faults = []
    for game, code in line.moves():
        if game.phase == PLAYING:
            faults.append(_revoke(game, code, piles))
        elif _can_be_judged(line, code):
            faults.append(_forbidden(game, code, piles))
    return [fault for fault in faults if fault]


def _can_be_judged(line: MainLine, code: int) -> bool:
    names_trump = CALL <= code < DEFEND_ALONE
    if names_trump and line.takes_joker_for_no_spade:  # by a rule that is not played here
        return False
    return code != HIDDEN and line.knows_upcard


def _revoke(game: OneGame, card: int, piles: Piles) -> Fault | None:
    seat = game.to_act
    if not game.table or SUIT_OF[game.trump, card] == game.led:
        return None
    held = piles.surely_kept(seat) & ~game.played[seat]
    could_follow = held & int(SUIT_CARDS[game.trump, game.led])
    if not could_follow:
        return None
    reason = (
        f"revoke: {SEAT_NAMES[seat]} plays {CARD_TEXT[card]} to a lead of "
        f"{TRUMP_NAMES[game.led]} while holding {', '.join(texts(could_follow))}"
    )
    return Fault.of_card(reason, game, card)


def _forbidden(game: OneGame, code: int, piles: Piles) -> Fault | None:
    """For a move before the play. Whether a card was the seat's own is not asked here."""
    hand = _hand_in_bidding(game, piles)
    is_known = game.phase <= ROUND_TWO and hand.bit_count() == 5
    game.assume_hand(game.to_act, hand if is_known else ALL_CARDS)  # any card might excuse a move
    if game.legal >> code & 1:
        return None
    return Fault(f"{SEAT_NAMES[game.to_act]}: {why_illegal(game, code)}")


def _hand_in_bidding(game: OneGame, piles: Piles) -> int:
    """The cards that the seat to act surely holds."""
    hand = piles.surely_dealt(game.to_act)
    if game.to_act == game.under:
        return hand & ~piles.shown.possible | piles.taken.sure
    return hand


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


def check(line: MainLine) -> tuple[Piles, list[Fault]]:
    """The cards, worked out as far as the record allows, and its faults.

    Anything at all follows from a contradiction. So where the record holds one, moves are judged
    by the cards as they are written, and nothing is deduced.
    """
    as_written = Piles(line)
    if faults := impossible_cards(line, as_written):
        return as_written, faults + illegal_moves(line, as_written)

    deduced = Piles(line)
    if contradiction := deduced.narrow():
        return as_written, [Fault(contradiction), *illegal_moves(line, as_written)]
    if faults := illegal_moves(line, deduced):
        return deduced, faults

    # Each move is legal for some choice of the unknown cards. One choice must serve them all.
    deduced.assume_legal_play()
    if contradiction := deduced.narrow():
        reason = f"no choice of the unknown cards makes the play legal: {contradiction}"
        return as_written, [Fault(reason)]
    return deduced, []
