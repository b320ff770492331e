"""Follow a deal's main line as it is written, legal or not, to learn who played what."""

from ..._util.errors import EuchreError
from ...core.bits import members
from ...core.cards import ALONE, CALL, DEFEND_ALONE, GO_UNDER, HIDDEN, NONE, PASS
from ...core.dealing import NEVER_UNDER
from ...core.one_game import OneGame
from ...core.state import DEFENDING, DISCARDING, GIVING, HAND_OVER, ROUND_ONE, ROUND_TWO, SHOWING
from ...game.notation import TRUMPS
from . import schema
from .exchanges import read_exchanges
from .spelling import candidates, only_card


class StopError(EuchreError):
    """The line cannot be followed further. The arguments are those of a `Problem`, from its kind."""


class MainLine:
    def __init__(self, written: schema.Deal, table: OneGame) -> None:
        """`table` holds the rules and the score."""
        self.written, self.game = written, table.copy()
        self._deck, self.exchanges = (
            table.deck,
            read_exchanges(written.bidding.card_exchanges or []),
        )
        self._upcards = candidates(written.initial_state.up_card, self._deck)
        self.knows_upcard = only_card(self._upcards) != NONE
        self.game.dealer = written.initial_state.dealer
        self.game.upcard = members(self._upcards)[0]
        taken = [only_card(candidates(token, self._deck)) for token in self.exchanges.taken]
        self.game.kitty[:] = taken if len(taken) == 3 else [NONE] * 3
        self.game.start_hand()
        self.start = self.game.copy()
        self.codes: list[int] = []

    def _take(self, code: int) -> None:
        self.codes.append(code)
        self.game.apply(code)

    def follow(self) -> None:
        self._check_exchanges()
        self._follow_calls()
        self._follow_defence()
        goes_on = self._tricks or self.exchanges.gift
        if self.game.phase == DISCARDING and (goes_on or self.written.bidding.discard):
            self._take(HIDDEN)
        self._follow_gift()
        self._follow_tricks()
        if self.game.phase != HAND_OVER:
            cards = 5 * (4 - self.game.sitting_out.bit_count())
            played = sum(map(len, self._tricks))
            raise StopError("incomplete", f"play stops after {played} of {cards} cards")

    def _check_exchanges(self) -> None:
        game, (under, _, _, gift, _, others) = self.game, self.exchanges
        if others:
            raise StopError("unsupported", "cards are exchanged in a way that is not played here")
        if under != NONE and game.going_under == NEVER_UNDER:
            raise StopError("unsupported", "a seat trades with the kitty, but go_under is not set")
        if gift and not game.partners_best:
            raise StopError("unsupported", "a card is given, but partners_best is not set")

    def _go_under(self) -> None:
        """If it is the turn of the seat that does so."""
        game, shown = self.game, self.exchanges.shown
        if (game.phase, game.to_act, game.under) != (ROUND_ONE, self.exchanges.under, NONE):
            return
        cards = [only_card(candidates(token, self._deck)) for token in shown]
        if len(cards) > 3 or len(self.exchanges.taken) > 3:
            raise StopError("illegal", "going under trades three cards")
        self._take(GO_UNDER)
        for place, card in enumerate(cards):
            if card == NONE or (place == 2 and NONE in game.kitty):
                break
            self._take(card)
        if game.phase == SHOWING:
            raise StopError("incomplete", "the cards traded in going under are not all given")

    def _follow_gift(self) -> None:
        game, (_, _, _, gift, discard, _) = self.game, self.exchanges
        if gift and (game.phase, gift.receiver) != (GIVING, game.maker):
            raise StopError(
                "illegal", f"seat {gift.receiver} is given a card, but is no lone maker"
            )
        if game.phase == GIVING and (gift or self._tricks):
            self._take(self._face_down(gift.cards if gift else []))
            if discard or self._tricks:
                self._take(self._face_down(discard))

    def _face_down(self, tokens: list[str]) -> int:
        cards = self.named(tokens)
        return only_card(cards) if cards else HIDDEN

    @property
    def _tricks(self) -> list[list[str]]:
        return [trick for trick in self.written.play.tricks if trick]

    def _follow_calls(self) -> None:
        bid = ALONE if self.written.bidding.is_alone or self.written.play.is_alone else CALL
        calls = [call.strip().upper() for call in self.written.bidding.calls]
        if self.game.dealer_is_bound and calls[:3] == ["PASS"] * 3:
            del calls[:3]
        self._go_under()
        for call in calls:
            if self.game.phase > ROUND_TWO:
                raise StopError("illegal", "the calls go on after the bidding has ended")
            if call == "PASS":
                self._take(PASS)
            elif call == "N" and not self.game.no_trump:
                raise StopError("unsupported", "no trump is called, but allow_no_trump is not set")
            elif call in TRUMPS:
                self._take(bid + TRUMPS.index(call))
            elif call not in ("ORDER", "X"):
                raise StopError("unreadable", f"{call.lower()!r} is not a call")
            elif call == "X" or len({card // 8 for card in members(self._upcards)}) > 1:
                raise StopError("incomplete", "a call or its suit is unknown")
            elif self.game.phase != ROUND_ONE:
                raise StopError("illegal", "the upcard is ordered up in round two")
            else:
                self._take(bid + self.game.upcard_suit)
            self._go_under()
        if self.game.phase <= ROUND_TWO:
            raise StopError("incomplete", f"the bidding stops after {len(calls)} calls")
        if self.game.under != self.exchanges.under:
            raise StopError(
                "illegal", f"seat {self.exchanges.under} goes under, but has no turn to"
            )

    def _follow_defence(self) -> None:
        bidding = self.written.bidding
        defender = NONE if bidding.alone_defender is None else bidding.alone_defender
        was_asked = bool(self._tricks or bidding.discard or self.exchanges.gift)
        was_asked = was_asked or bidding.alone_defender is not None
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
        cards = candidates(token, self._deck, trump)
        if only_card(cards) == NONE:  # the hand and the rest of the play may leave one choice
            named = self.named([token for trick in self._tricks for token in trick])
            cards &= self._might_hold(self.game.to_act) & ~named
        if only_card(cards) == NONE:
            raise StopError("incomplete", f"the card {token} is unknown", trick, token)
        return only_card(cards)

    def _might_hold(self, seat: int) -> int:
        hand = self.listed()[seat]
        if hand.bit_count() < 5 or (seat == self.game.maker and self.game.gift != NONE):
            return self.game.deck
        picked_up = self._upcards if seat == self.game.taker else 0
        if seat == self.game.under:
            hand ^= self.named(self.exchanges.shown + self.exchanges.taken)
        return (hand | picked_up) & ~self.named(self.written_discard())

    def listed(self) -> list[int]:
        """What the record says each seat was dealt."""
        hands = [*(self.written.initial_state.player_cards or []), [], [], [], []]
        return [self.named(hand) for hand in hands[:4]]

    def written_discard(self) -> list[str]:
        return [self.written.bidding.discard] if self.written.bidding.discard else []

    def named(self, tokens: list[str]) -> int:
        """The cards that the tokens name beyond doubt."""
        meant = (candidates(token, self._deck, self.game.trump) for token in tokens)
        return sum({cards for cards in meant if only_card(cards) != NONE})
