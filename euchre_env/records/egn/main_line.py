"""Follow a deal's main line as it is written, legal or not, to learn who played what."""

from ..._util.errors import EuchreError
from ...core.bits import members
from ...core.cards import ALONE, CALL, DEFEND_ALONE, HIDDEN, NONE, PASS
from ...core.one_game import OneGame
from ...core.state import DEFENDING, DISCARDING, HAND_OVER, ROUND_ONE, ROUND_TWO
from ...game.notation import SUITS
from . import schema
from .spelling import candidates, only_card


class StopError(EuchreError):
    """The line cannot be followed further. The arguments are those of a `Problem`, from its kind."""


class MainLine:
    def __init__(self, written: schema.Deal, table: OneGame) -> None:
        """`table` holds the rules and the score."""
        self.written, self.game = written, table.copy()
        self._upcards = candidates(written.initial_state.up_card)
        self.knows_upcard = only_card(self._upcards) != NONE
        self.game.dealer = written.initial_state.dealer
        self.game.upcard = members(self._upcards)[0]
        self.game.start_hand()
        self.start = self.game.copy()
        self.codes: list[int] = []

    def _take(self, code: int) -> None:
        self.codes.append(code)
        self.game.apply(code)

    def follow(self) -> None:
        if self.written.bidding.card_exchanges:
            raise StopError(
                "unsupported",
                "cards are exchanged (farmers, go_under or partners_best), which is not played here",
            )
        self._follow_calls()
        self._follow_defence()
        if self.game.phase == DISCARDING and (self._tricks or self.written.bidding.discard):
            self._take(HIDDEN)
        self._follow_tricks()
        if self.game.phase != HAND_OVER:
            cards = 5 * (4 - self.game.sitting_out.bit_count())
            played = sum(map(len, self._tricks))
            raise StopError("incomplete", f"play stops after {played} of {cards} cards")

    @property
    def _tricks(self) -> list[list[str]]:
        return [trick for trick in self.written.play.tricks if trick]

    def _follow_calls(self) -> None:
        bid = ALONE if self.written.bidding.is_alone or self.written.play.is_alone else CALL
        for call in (call.strip().upper() for call in self.written.bidding.calls):
            if self.game.phase > ROUND_TWO:
                raise StopError("illegal", "the calls go on after the bidding has ended")
            if call == "PASS":
                self._take(PASS)
            elif call in SUITS:
                self._take(bid + SUITS.index(call))
            elif call == "N":
                raise StopError("unsupported", "no trump (allow_no_trump) is not played here")
            elif call not in ("ORDER", "X"):
                raise StopError("unreadable", f"{call.lower()!r} is not a call")
            elif call == "X" or len({card // 8 for card in members(self._upcards)}) > 1:
                raise StopError("incomplete", "a call or its suit is unknown")
            elif self.game.phase != ROUND_ONE:
                raise StopError("illegal", "the upcard is ordered up in round two")
            else:
                self._take(bid + self.game.upcard // 8)
        if self.game.phase <= ROUND_TWO:
            raise StopError("incomplete", f"the bidding stops after {len(self.codes)} calls")

    def _follow_defence(self) -> None:
        bidding = self.written.bidding
        defender = NONE if bidding.alone_defender is None else bidding.alone_defender
        was_asked = self._tricks or bidding.discard or bidding.alone_defender is not None
        while was_asked and self.game.phase == DEFENDING:
            self._take(DEFEND_ALONE if self.game.to_act == defender else PASS)
        if defender != self.game.lone_defender:
            raise StopError("illegal", f"seat {defender} defends alone, which it may not do here")

    def _follow_tricks(self) -> None:
        size = 4 - self.game.sitting_out.bit_count()
        for number, trick in enumerate(self._tricks, 1):
            if self.game.phase == HAND_OVER:
                raise StopError("illegal", "cards are played after the hand has ended", number)
            if len(trick) > size or (len(trick) < size and number < len(self._tricks)):
                raise StopError("illegal", f"{len(trick)} cards for {size} players", number)
            for token in trick:
                self._take(self._card(token, number))

    def _card(self, token: str, trick: int) -> int:
        trump = self.game.trump
        cards = candidates(token, trump)
        if only_card(cards) == NONE:  # the hand and the rest of the play may leave one choice
            named = named_cards([token for trick in self._tricks for token in trick], trump)
            cards &= self._might_hold(self.game.to_act) & ~named
        if only_card(cards) == NONE:
            raise StopError("incomplete", f"the card {token} is unknown", trick, token)
        return only_card(cards)

    def _might_hold(self, seat: int) -> int:
        hand = self.listed()[seat]
        if hand.bit_count() < 5:
            return self.game.deck
        picked_up = self._upcards if seat == self.game.taker else 0
        return (hand | picked_up) & ~named_cards(self.written_discard(), self.game.trump)

    def listed(self) -> list[int]:
        """What the record says each seat was dealt."""
        hands = [*(self.written.initial_state.player_cards or []), [], [], [], []]
        return [named_cards(hand, self.game.trump) for hand in hands[:4]]

    def written_discard(self) -> list[str]:
        return [self.written.bidding.discard] if self.written.bidding.discard else []


def named_cards(tokens: list[str], trump: int) -> int:
    """The cards that the tokens name beyond doubt."""
    return sum({cards for token in tokens if only_card(cards := candidates(token, trump)) != NONE})
