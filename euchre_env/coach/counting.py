"""What a seat can be certain of, and which of several equal moves a card player would expect."""

from collections.abc import Sequence

from ..core.bits import members
from ..core.cards import BEATERS, HIGHER, SUIT_CARDS, SUIT_OF, WORTH, ranked
from ..core.engine import wins_so_far
from ..core.one_game import OneGame
from ..core.state import DISCARDING, GIVING, PLAYING
from ..game.notation import CODE_OF


class Count:
    """For the seat to act, once trump is known. Sets of cards are bitboards."""

    def __init__(self, game: OneGame) -> None:
        self.game, self.seat, self.partner = game, game.to_act, game.to_act ^ 2
        self.hand, self.trumps = game.hands[self.seat], self.cards_of(game.trump)
        clockwise = [(self.seat + step) & 3 for step in (1, 2, 3)]
        others = [seat for seat in clockwise if not game.sitting_out >> seat & 1]
        self.opponents = [seat for seat in others if seat != self.partner]
        self.still_to_play = others[: len(others) - game.table.bit_count()]  # to this trick
        self._unseen = game.unseen_by(self.seat)
        self._live, self.they_may_hold = self.may_hold(*others), self.may_hold(*self.opponents)

    def suit_of(self, card: int) -> int:
        return int(SUIT_OF[self.game.trump, card])

    def cards_of(self, suit: int) -> int:
        return int(SUIT_CARDS[self.game.trump, suit])

    def is_trump(self, card: int) -> bool:
        return self.suit_of(card) == self.game.trump

    def beats(self, card: int, other: int) -> bool:
        return bool(BEATERS[self.game.trump, other] >> card & 1)

    def has_shown_out(self, seat: int, suit: int) -> bool:
        return bool(self.game.voids[seat] >> suit & 1)

    def may_hold(self, *seats: int) -> int:
        """The cards that any of these seats may have."""
        game, held = self.game, 0
        for seat in seats:
            cards = self._unseen if seat == game.taker else self._unseen & ~(1 << game.upcard)
            for suit in members(game.voids[seat]):
                cards &= ~self.cards_of(suit)
            held |= cards
        return held

    def threats_to(self, card: int) -> list[int]:
        """The opponents who have yet to play, and might beat this card."""
        beaters = int(BEATERS[self.game.trump, card])
        later = [seat for seat in self.still_to_play if seat in self.opponents]
        return [seat for seat in later if self.may_hold(seat) & beaters]

    def takes_over(self, card: int) -> bool:
        return wins_so_far(BEATERS[self.game.trump], self.game.best_card, card)

    def is_sure_winner(self, card: int) -> bool:
        return self.takes_over(card) and not self.threats_to(card)

    def secures_trick(self, card: int) -> bool:
        """Whether the trick is sure to be this side's once the card is played."""
        is_partners = self.game.best_seat == self.partner
        return self.is_sure_winner(card) or (
            is_partners and not self.threats_to(self.game.best_card)
        )

    def above(self, card: int) -> int:
        """The higher cards of its suit that may still be in other hands."""
        return int(HIGHER[self.game.trump, card]) & self._live

    def are_touching(self, card: int, other: int) -> bool:
        """Whether they are of one suit, with no card between them that still counts."""
        between = int(HIGHER[self.game.trump, card] ^ HIGHER[self.game.trump, other])
        is_apart = between & self.game.table or self.above(card) != self.above(other)
        return self.suit_of(card) == self.suit_of(other) and not is_apart

    def held_with(self, card: int) -> list[int]:
        """The hand's other cards of that suit."""
        return members(self.hand & self.cards_of(self.suit_of(card)) & ~(1 << card))


def sure_tricks(trump: int, hand: int, theirs: int) -> int:
    """The tricks that a hand's trumps must take, since each of `theirs` can beat only one."""
    most = margin = 0
    for card in ranked(trump, trump):
        if hand >> card & 1:
            margin += 1
            most = max(most, margin)
        elif theirs >> card & 1:
            margin -= 1
    return most


def card_in(move: str) -> int:
    return CODE_OF[move.split()[-1]]


def most_natural(game: OneGame, moves: Sequence[str]) -> str:
    """`moves` are in the policy's order, which decides where nothing else does."""
    if game.phase not in (DISCARDING, GIVING, PLAYING):
        return moves[0]

    def worth(move: str) -> float:
        return float(WORTH[game.trump, card_in(move)])

    if game.phase != PLAYING:
        return max(moves, key=worth) if game.phase == GIVING else min(moves, key=worth)
    count = Count(game)
    tops = [m for m in moves if count.takes_over(card_in(m)) and not count.above(card_in(m))]
    if not game.table:
        if tops:
            return max(tops, key=worth)
        return min(
            (m for m in moves if count.are_touching(card_in(m), card_in(moves[0]))), key=worth
        )
    winners = [move for move in moves if count.is_sure_winner(card_in(move))] or tops
    return min(winners if winners and game.best_seat != count.partner else moves, key=worth)
