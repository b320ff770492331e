"""Work out where the cards of a recorded deal were, from those that the record names.

Every card starts in one pile (a dealt hand, the upcard, taken from or left in the kitty) and ends in
one (shown, discarded, played, still held). A gift is a pile on the way. Each pile has a known size,
so what is known of one narrows down the others.
"""

from dataclasses import dataclass

from ...core.bits import members
from ...core.cards import HIDDEN, LOW_CARDS, NONE, OF_RANK, SUIT_CARDS
from ...core.settings import choice
from ...core.state import PLAYING
from ...game.notation import SEAT_NAMES, texts
from ..written import Cards
from .main_line import MainLine, only_card, union

_THREE_OF_A_KIND = choice("going_under", "three-of-a-kind")


@dataclass(eq=False)
class Pile:
    name: str
    size: int  # 0 for a step that this deal does not have
    sure: int = 0  # the cards that are in it
    possible: int = 0  # the cards that may be

    @property
    def is_known(self) -> bool:
        return self.sure.bit_count() == self.size

    def count(self) -> None:
        if self.is_known:
            self.possible &= self.sure
        elif self.possible.bit_count() == self.size:
            self.sure |= self.possible

    def contradiction(self) -> str | None:
        if misplaced := self.sure & ~self.possible:
            return f"{self.name} cannot have included {', '.join(texts(misplaced))}"
        if self.sure.bit_count() > self.size:
            return f"{self.name} would be too many: {', '.join(texts(self.sure))}"
        if self.possible.bit_count() < self.size:
            return f"too few cards are left to be {self.name}"
        return None


def sure_in(piles: list[Pile]) -> int:
    return union(pile.sure for pile in piles)


def possible_in(piles: list[Pile]) -> int:
    return union(pile.possible for pile in piles)


def _keep_apart(piles: list[Pile]) -> None:
    """No card is in two of these."""
    for pile in piles:
        pile.possible &= ~sure_in([other for other in piles if other is not pile])


def _trace(pile: Pile, neighbours: list[Pile]) -> None:
    """Each card of the pile is also in one of the neighbours."""
    pile.possible &= possible_in(neighbours)
    for neighbour in neighbours:
        elsewhere = possible_in([other for other in neighbours if other is not neighbour])
        neighbour.sure |= pile.sure & neighbour.possible & ~elsewhere


class Piles:
    def __init__(self, line: MainLine) -> None:
        """They hold what the record says, until `narrow` draws the conclusions."""
        self.game = game = line.game  # where the line stops
        self._codes, exchanges = line.codes, line.exchanges
        self.unfollowed = line.unfollowed()

        def written(name: str, size: int, cards: Cards | None) -> Pile:
            if not size:
                return Pile(name, 0)
            return Pile(name, size, line.named(cards), line.possible(cards, size))

        def one_card(name: str, card: int, cards: Cards | None) -> Pile:
            return written(name, 0 if card == NONE else 1, cards)

        shown = 3 - game.shown[:].count(NONE)
        self.dealt = [
            written(f"the cards dealt to {name}", 5, line.listed(seat))
            for seat, name in enumerate(SEAT_NAMES)
        ]
        self.upcard = Pile("the upcard", 1, line.upcards if line.knows_upcard else 0, line.upcards)
        self.shown = written("the cards shown to go under", shown, exchanges.shown)
        self.taken = written("the cards from the kitty", 3 if shown == 3 else 0, exchanges.taken)
        left = line.named(line.written.kitty) & ~self.taken.possible
        self.left = Pile("the cards left in the kitty", left.bit_count(), left, left)
        self.discard = one_card("the discard", game.discard, line.written.discard)
        self.gift = one_card("the partner's gift", game.gift, exchanges.gift)
        self.gift_discard = one_card(
            "the maker's discard", game.gift_discard, exchanges.gift_discard
        )
        self.played: list[Pile] = []
        self.held: list[Pile] = []  # where the record stops
        players = [move.seat for move in game.moves_made() if move.phase == PLAYING]
        for seat, name in enumerate(SEAT_NAMES):
            cards, plays = game.played[seat], players.count(seat)
            self.played.append(Pile(f"the cards played by {name}", plays, cards, cards))
            size = 5 + sum(pile.size for pile in self.gains(seat))
            size -= plays + sum(pile.size for pile in self.losses(seat))
            self.held.append(Pile(f"the cards left to {name}", size, 0, game.deck))
        if game.phase == PLAYING:  # a placeholder may have stopped the line before these cards
            for pile in self.shown, self.discard, self.gift_discard:
                pile.possible &= pile.sure | ~line.named_in_play()

    @property
    def starts(self) -> list[Pile]:
        return [*self.dealt, self.upcard, self.taken, self.left]

    @property
    def ends(self) -> list[Pile]:
        return [self.shown, self.discard, self.gift_discard, *self.played, *self.held]

    @property
    def unknown(self) -> list[Pile]:
        return [pile for pile in (*self.ends, self.gift, *self.starts) if not pile.is_known]

    def codes(self) -> list[int]:
        """The deal's moves, with the unwritten cards that follow from the rest."""
        game = self.game
        unwritten = []  # in the order of the moves
        shown = members(self.shown.sure) if self.shown.is_known else []
        unwritten_shown = [card for card in shown if card not in game.shown]
        for card in game.shown:
            if card == HIDDEN:
                unwritten.append(unwritten_shown.pop() if unwritten_shown else HIDDEN)
        for card, pile in (
            (game.discard, self.discard),
            (game.gift, self.gift),
            (game.gift_discard, self.gift_discard),
        ):
            if card == HIDDEN:
                unwritten.append(only_card(pile.sure) if pile.is_known else HIDDEN)
        return [unwritten.pop(0) if code == HIDDEN else code for code in self._codes]

    def gains(self, seat: int) -> list[Pile]:
        """What a seat came by after the deal."""
        game = self.game
        owners = {self.taken: game.under, self.upcard: game.taker, self.gift: game.maker}
        return [pile for pile, owner in owners.items() if owner == seat and pile.size]

    def losses(self, seat: int) -> list[Pile]:
        """What a seat parted with unplayed."""
        game = self.game
        owners = {
            self.shown: game.under,
            self.discard: game.taker,
            self.gift: game.maker ^ 2,
            self.gift_discard: game.maker,
        }
        return [pile for pile, owner in owners.items() if owner == seat and pile.size]

    def sources(self, seat: int, pile: Pile) -> list[Pile]:
        """Where the cards came from that a seat put on this pile."""
        if pile is self.shown:
            return [self.dealt[seat]]
        gains = self.gains(seat)
        if pile is self.discard:
            gains = [gain for gain in gains if gain is not self.gift]
        return [self.dealt[seat], *gains]

    def surely_dealt(self, seat: int) -> int:
        had = self.played[seat].sure | sure_in(self.losses(seat))
        return self.dealt[seat].sure | had & ~possible_in(self.gains(seat)) & ~self.upcard.sure

    def surely_kept(self, seat: int) -> int:
        """What a seat held after all its exchanges."""
        had = self.dealt[seat].sure | sure_in(self.gains(seat))
        kept = had & ~possible_in(self.losses(seat))
        return kept | self.played[seat].sure | self.held[seat].sure

    def assume_legal_play(self) -> None:
        """A seat holds nothing of a suit that it failed to follow, and keeps an upcard it must."""
        game = self.game
        for seat, held in enumerate(self.held):
            for suit, cards in enumerate(SUIT_CARDS[game.trump].tolist()):
                if game.voids[seat] >> suit & 1:
                    held.possible &= ~cards
        if not game.discard_upcard:
            self.discard.possible &= ~self.upcard.sure

    def narrow(self) -> str | None:
        """Deduce all that follows. If the record contradicts itself, stop and say how."""
        piles = [*self.starts, self.gift, *self.ends]
        groups = [self.starts, self.ends]  # each of piles that share no card
        links: list[tuple[Pile, list[Pile]]] = []  # a pile, and where its cards come from or go
        for seat in range(4):
            ins = [self.dealt[seat], *self.gains(seat)]
            outs = [*self.losses(seat), self.played[seat], self.held[seat]]
            groups += [ins, outs]
            sources = {out: self.sources(seat, out) for out in outs}
            links += sources.items()
            links += [(pile, [out for out in outs if pile in sources[out]]) for pile in ins]
        before = None
        while before != (now := [(pile.sure, pile.possible) for pile in piles]):
            before = now
            self._narrow_shown()
            for group in groups:
                _keep_apart(group)
            for pile, neighbours in links:
                _trace(pile, neighbours)
            for pile in piles:
                pile.count()
                if reason := pile.contradiction():
                    return reason
        return None

    def _narrow_shown(self) -> None:
        shown = self.shown
        shown.possible &= LOW_CARDS
        if self.game.going_under == _THREE_OF_A_KIND:
            for rank in OF_RANK.tolist():
                if shown.sure & ~rank or (shown.possible & rank).bit_count() < shown.size:
                    shown.possible &= ~rank
