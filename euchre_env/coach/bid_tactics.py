"""Find what speaks for one bid against another."""

from collections.abc import Iterator
from itertools import islice

from ..core.bits import members
from ..core.cards import ACE, JACK, LOW_CARDS, NO_TRUMP, OF_RANK, SAME_COLOUR, SUIT_CARDS, ranked
from ..core.engine import MAKER_TAKES
from ..core.state import ROUND_ONE, ROUND_TWO
from ..game.notation import CARD_TEXT, TRUMPS
from ..game.position import state_of
from .counting import sure_tricks
from .facts import Fact
from .facts import bids as facts
from .play_outs import PlayOuts
from .trial import Trial

_RISKY = 0.3  # a call that is euchred this often is weak, and one that is euchred less is not
_HOPELESS = 0.45
_WORTH_WAITING = 0.18
_NOTABLE_LONER = 0.025
_FAIR_LONER = 0.08
_EUCHRE_POINTS = _MARCH_POINTS = 2


def _verb(move: str) -> str:
    return move.split()[0]


def _suit(move: str) -> int:
    return TRUMPS.index(move.split()[1])


class BidTactics:
    def __init__(self, trial: Trial, rival: str) -> None:
        self._game, self._bid, self._rival = state_of(trial.view), trial.advised, rival
        self._seat = self._game.to_act
        self._ours, self._theirs = trial.outs[trial.advised], trial.outs[rival]

    def against_rival(self) -> list[Fact]:
        match _verb(self._bid), _verb(self._rival):
            case "go", _:
                low = members(self._game.hands[self._seat] & LOW_CARDS)
                return [facts.SwapsLowCards(tuple(CARD_TEXT[card] for card in low))]
            case "pass", "call" | "alone":
                return list(self._passing())
            case "call", "alone" if _suit(self._bid) == _suit(self._rival):
                return list(self._keeping_partner())[:1]
            case "call" | "alone", "pass":
                return list(self._calling_to_defend())[:1] or self.on_its_own()
            case "call", "call" | "alone":
                return list(self._choosing_suit())[:1] or self.on_its_own()
        return self.on_its_own()

    def on_its_own(self) -> list[Fact]:
        if self._bid == "pass" and _verb(self._rival) in ("call", "alone"):
            return list(self._passing())[:1]
        if _verb(self._bid) not in ("call", "alone"):
            return []
        holding, tricks = self._holding(self._bid), self._sure_tricks(self._bid)
        found: list[Fact] = [holding]
        if tricks >= 3:
            found = [facts.SureTricks(holding.suit, holding.trumps, tricks)]
        elif _verb(self._bid) == "call" and self._is_next(_suit(self._bid)):
            found.append(facts.CallsNext(TRUMPS[self._game.upcard_suit]))
        march = self._ours.chance("we march")
        wants_bonus = _verb(self._bid) == "alone" and self._need(self._seat) > _MARCH_POINTS
        if wants_bonus and tricks < 5 and march.share > _FAIR_LONER:
            found.append(facts.WorthALoner(self._game.lone_march_points, march))
        return found

    def _need(self, seat: int) -> int:
        return self._game.target - self._game.score[seat & 1]

    def _is_next(self, suit: int) -> bool:
        """For the side that did not turn the upcard down."""
        game = self._game
        return suit == game.upcard_suit ^ SAME_COLOUR and bool((self._seat ^ game.dealer) & 1)

    def _taker(self) -> int:
        return self._seat if self._game.pick_up == MAKER_TAKES else self._game.dealer

    def _hand(self) -> int:
        takes_upcard = self._game.phase == ROUND_ONE and self._taker() == self._seat
        return self._game.hands[self._seat] | (1 << self._game.upcard if takes_upcard else 0)

    def _holding(self, bid: str) -> facts.Holding:
        suit, hand = _suit(bid), self._hand()
        jacks = {"right": 8 * suit + JACK, "left": 8 * (suit ^ SAME_COLOUR) + JACK}
        aces = hand & int(OF_RANK[ACE]) & ~int(SUIT_CARDS[suit, suit])
        return facts.Holding(
            TRUMPS[suit],
            tuple(CARD_TEXT[card] for card in ranked(suit, suit) if hand >> card & 1),
            tuple(name for name, card in jacks.items() if suit != NO_TRUMP and hand >> card & 1),
            tuple(CARD_TEXT[card] for card in members(aces)),
            hand != self._game.hands[self._seat],
            self._game.phase == ROUND_ONE
            and self._taker() == self._seat ^ 2
            and _verb(bid) == "call",
        )

    def _sure_tricks(self, bid: str) -> int:
        game = self._game
        theirs = game.unseen_by(self._seat)
        if game.phase == ROUND_ONE and (self._taker() ^ self._seat) & 1:
            theirs |= 1 << game.upcard
        return min(sure_tricks(_suit(bid), self._hand(), theirs), 5)

    def _passing(self) -> Iterator[Fact]:
        """What is wrong with the call and, unless that says it all, the best thing to wait for."""
        game, euchred = self._game, self._theirs.chance("we are euchred")
        if euchred.share > _RISKY:
            is_theirs = game.phase == ROUND_ONE and (self._taker() ^ self._seat) & 1
            gives_bower = bool(is_theirs) and game.upcard == 8 * game.upcard_suit + JACK
            yield facts.TooWeak(self._holding(self._rival), gives_bower, euchred)
        if euchred.share < _HOPELESS:
            yield from islice(self._hopes(), 1)

    def _hopes(self) -> Iterator[Fact]:
        if (lone_march := self._ours.chance("partner marches alone")).share > _FAIR_LONER:
            yield facts.WaitsForPartner(lone_march)
        if waiting := self.waiting():
            yield waiting
        if (euchres := self._ours.chance("we euchre them")).share > _WORTH_WAITING:
            yield facts.WaitsToEuchre(euchres)
        if lone_march.share > _NOTABLE_LONER:
            yield facts.WaitsForPartner(lone_march)

    def waiting(self) -> facts.WaitsToCall | None:
        """The suit that a pass in round one waits for."""
        after_pass = self._ours if self._bid == "pass" else self._theirs
        calls = [after_pass.chance("we call later", suit) for suit in TRUMPS]
        called = max(calls, key=lambda chance: chance.share)
        if self._game.phase != ROUND_ONE or called.share < _WORTH_WAITING:
            return None
        suit = str(called.subject)
        return facts.WaitsToCall(suit, suit == TRUMPS[self._game.upcard_suit ^ SAME_COLOUR], called)

    def _keeping_partner(self) -> Iterator[Fact]:
        if (need := self._need(self._seat)) <= _MARCH_POINTS:
            yield facts.NoNeedForALoner(need)
        euchred, alone = self._ours.chance("we are euchred"), self._theirs.chance("we are euchred")
        if alone.exceeds(euchred):
            yield facts.NeedsPartner(euchred, alone)
        march, alone = self._ours.chance("we march"), self._theirs.chance("we march")
        if march.exceeds(alone):
            yield facts.FewLoneMarches(march, alone)

    def _calling_to_defend(self) -> Iterator[Fact]:
        if self._need(self._seat + 1) == 1 and self._ours.chance("we are euchred").share > _RISKY:
            yield facts.LastChance()
        yield from self._blocking(self._ours, self._theirs)

    def rival_blocks(self) -> bool:
        return any(self._blocking(self._theirs, self._ours))

    def _blocking(self, after_call: PlayOuts, after_pass: PlayOuts) -> Iterator[Fact]:
        game, need = self._game, self._need(self._seat + 1)
        price = game.lone_euchre_points if _verb(after_call.move) == "alone" else _EUCHRE_POINTS
        lone_march, lone_points = after_pass.chance("they march alone"), game.lone_march_points
        made, scored = (outs.chance("we net", 1).share for outs in (after_call, after_pass))
        is_sacrifice = made < min(0.5, scored + 0.1)  # and not simply the likelier way to score
        if is_sacrifice and price < min(need, lone_points) and lone_march.share > _NOTABLE_LONER:
            yield facts.BlocksLoner(price, lone_points, need <= lone_points, lone_march)

    def _choosing_suit(self) -> Iterator[Fact]:
        ours, other = self._holding(self._bid), self._holding(self._rival)
        is_plain_choice = self._game.phase == ROUND_TWO and other.suit != TRUMPS[NO_TRUMP]
        if is_plain_choice and len(ours.trumps) > len(other.trumps):
            yield facts.LongerSuit(ours.suit, len(ours.trumps), other.suit, len(other.trumps))
