"""The facts about bidding, and finding those that speak for one bid against another."""

from collections.abc import Iterator
from itertools import islice

from ..core.bits import members
from ..core.cards import (
    ACE,
    ALONE,
    CALL,
    DEFEND_ALONE,
    JACK,
    JOKER,
    NO_TRUMP,
    NONE,
    OF_RANK,
    SAME_COLOUR,
    SUIT_CARDS,
    bitboard,
    ranked,
)
from ..core.one_game import OneGame
from ..core.state import DEFENDING, ROUND_ONE, ROUND_TWO
from ..game import View
from ..game.drawing import SUIT_NAME
from ..game.notation import CARD_TEXT, CODE_OF, TRUMPS
from ..game.position import state_of
from .counting import sure_tricks
from .facts import Chance, Fact, PlayOuts, compared, counted, doing, listed, often, the
from .trial import Trial


class Holding(Fact):
    """The hand if that suit is trump, with the upcard where this seat would take it."""

    suit: str
    trumps: tuple[str, ...]
    bowers: tuple[str, ...]  # of "right" and "left"
    aces: tuple[str, ...]  # in side suits
    has_upcard: bool
    partner_has_upcard: bool

    def _trumps(self) -> list[str]:
        parts = ["the joker"] if "B" in self.trumps else []
        rest = len(self.trumps) - len(parts) - len(self.bowers)
        if self.bowers:
            parts.append("both bowers" if len(self.bowers) == 2 else f"the {self.bowers[0]} bower")
        if self.suit != "N" and (rest or not parts):
            parts.append(counted(rest, "other trump" if parts else "trump"))
        return parts

    def summary(self, with_aces: bool = True) -> str:
        parts = self._trumps()
        if self.suit == "N":
            parts.append(counted(len(self.aces), "ace"))
        elif self.aces and with_aces:
            parts.append(
                "a side ace" if len(self.aces) == 1 else counted(len(self.aces), "side ace")
            )
        return listed(parts) + (" (counting the upcard)" if self.has_upcard else "")

    def words(self, view: View) -> str:
        start = "your partner picks up a trump, and " if self.partner_has_upcard else ""
        if "pass" not in view.legal:
            start = "you may not pass, and "
        return f"{start}you have {self.summary()}"


class SureTricks(Fact):
    holding: Holding
    tricks: int

    def words(self, view: View) -> str:
        start = f"with {self.holding.summary(with_aces=False)} you are sure of"
        if self.tricks == 5:
            return f"{start} all five tricks"
        return f"{start} {counted(self.tricks, 'trick')}, so you cannot be euchred"


class TooWeak(Fact):
    holding: Holding
    gives: str | None  # "right bower" or "joker", if that is the upcard and an opponent's to take
    euchred: Chance

    def words(self, view: View) -> str:
        call, hand = doing(view, self.euchred.move), self.holding.summary()
        gift = f" offers them the {self.gives}, and" if self.gives else ""
        return f"{call} with {hand}{gift} gets you euchred {often(self.euchred.share)}"


class LongerSuit(Fact):
    suit: str
    trumps: int
    other: str
    other_trumps: int

    def words(self, view: View) -> str:
        return (
            f"you have {counted(self.trumps, 'trump')} in {SUIT_NAME[self.suit]}, "
            f"and {counted(self.other_trumps, 'trump')} in {SUIT_NAME[self.other]}"
        )


class CallsNext(Fact):
    turned_down: str

    def words(self, view: View) -> str:
        return (
            f"this is next: the dealer turned down {SUIT_NAME[self.turned_down]}, "
            "which makes a bower of that colour less likely there"
        )


class BlocksLoner(Fact):
    euchre_points: int | None  # None where a defender could raise them by going alone
    lone_points: int
    would_lose: bool  # the game, to a loner's march
    lone_march: Chance

    def words(self, view: View) -> str:
        prize = "the game" if self.would_lose else counted(self.lone_points, "point")
        risk = "risk a euchre"
        if self.euchre_points:
            risk = f"give up {counted(self.euchre_points, 'point')} if you must,"
        return (
            f"{risk} to block a loner: "
            f"after a pass they go alone and take {prize} {often(self.lone_march.share)}"
        )


class LastChance(Fact):
    """The other side needs one point, so that a euchre costs no more than their making it."""

    def words(self, view: View) -> str:
        return "they need only one point, so being euchred is no worse than letting them make it"


class WaitsToCall(Fact):
    suit: str
    is_next: bool
    called: Chance

    def words(self, view: View) -> str:
        aim, name = "next" if self.is_next else "round two", SUIT_NAME[self.suit]
        return f"wait for {aim}: your side gets to call {name} {often(self.called.share)}"


class CouldWait(Fact):
    """Passing is just as good as the advised call, since this suit may be called later."""

    waiting: WaitsToCall

    def words(self, view: View) -> str:
        name = SUIT_NAME[self.waiting.suit]
        return f"it is just as good to pass and wait for {f'next, {name}' if self.waiting.is_next else name}"


class WaitsToEuchre(Fact):
    euchres: Chance

    def words(self, view: View) -> str:
        return f"let them call: after a pass you euchre them {often(self.euchres.share)}"


class WaitsForPartner(Fact):
    lone_march: Chance

    def words(self, view: View) -> str:
        return f"leave it to your partner, who goes alone and takes all five {often(self.lone_march.share)}"


class WorthALoner(Fact):
    points: int
    march: Chance

    def words(self, view: View) -> str:
        return f"alone you take all five, for {counted(self.points, 'point')}, {often(self.march.share)}"


class NoNeedForALoner(Fact):
    need: int

    def words(self, view: View) -> str:
        return f"you need only {counted(self.need, 'point')} to win, so a loner's bonus is no use to you"


class NoBonus(Fact):
    def words(self, view: View) -> str:
        return "under these rules, playing alone earns no extra points"


class NeedsPartner(Fact):
    ours: Chance
    alone: Chance

    def words(self, view: View) -> str:
        return (
            f"you need your partner's help: you are euchred {compared(view, self.ours, self.alone)}"
        )


class FewLoneMarches(Fact):
    ours: Chance
    alone: Chance

    def words(self, view: View) -> str:
        return f"with your partner's help you take all five {compared(view, self.ours, self.alone)}"


class WorthDefendingAlone(Fact):
    points: int
    alone: Chance
    together: Chance

    def words(self, view: View) -> str:
        return (
            f"a lone defender's euchre scores {counted(self.points, 'point')}, "
            f"and your side euchres them {compared(view, self.alone, self.together)}"
        )


class FewLoneEuchres(Fact):
    alone: Chance

    def words(self, view: View) -> str:
        return f"alone you would need three tricks, and you take them {often(self.alone.share)}"


class Swap(Fact):
    """The three cards that going under puts in the kitty."""

    cards: tuple[str, ...]
    is_advised: bool

    def words(self, view: View) -> str:
        swap = f"swap {the(*self.cards)} for three unseen cards"
        if self.is_advised:
            return f"{swap}, which may be better, and then bid"
        return f"to go under, {swap}"


_RISKY = 0.3  # a call that is euchred this often is weak, and one that is euchred less is not
_HOPELESS = 0.45
_WORTH_WAITING = 0.18
_NOTABLE_LONER = 0.025
_FAIR_LONER = 0.08


def _verb(move: str) -> str:
    return move.split()[0]


def _suit(move: str) -> int:
    return TRUMPS.index(move.split()[1])


def is_call(move: str) -> bool:
    return _verb(move) in ("call", "alone")


def _after(game: OneGame, code: int) -> OneGame:
    (after := game.copy()).apply(code)
    return after


def _points(contract: OneGame, seat: int, tricks: int) -> int:
    """What a seat's side gains by taking so many tricks."""
    return -contract.points_for(5 - tricks) if seat & 1 else contract.points_for(tricks)


def _useless_bonus(need: int, together: int, alone: int) -> Iterator[Fact]:
    """`together` and `alone` are the points for one result, with a partner and without."""
    if alone <= together:
        yield NoBonus()
    elif need <= together:
        yield NoNeedForALoner(need)


def swap_in(outs: PlayOuts, is_advised: bool) -> Swap:
    """The cards that were laid out in going under. One view decides that, so all deals agree."""
    return Swap(tuple(CARD_TEXT[card] for card in sorted(outs.games[0].shown)), is_advised)


def lone_defence(trial: Trial) -> Iterator[Fact]:
    """What speaks for the advised answer, of defending alone or with a partner."""
    game = state_of(trial.view)
    seat = game.to_act
    usual, raised = (_points(each, seat, 3) for each in (game, _after(game, DEFEND_ALONE)))
    together, alone = (trial.outs[m].chance("we euchre them") for m in ("pass", "defend alone"))
    if trial.advised == "pass":
        yield from _useless_bonus(game.need_of(seat), usual, raised)
        if alone.share < 0.5:
            yield FewLoneEuchres(alone)
    elif raised > usual and raised * alone.share > usual * together.share:
        yield WorthDefendingAlone(raised, alone, together)


class BidTactics:
    def __init__(self, trial: Trial, rival: str) -> None:
        self._game, self._bid, self._rival = state_of(trial.view), trial.advised, rival
        self._seat = self._game.to_act
        self._ours, self._theirs = trial.outs[trial.advised], trial.outs[rival]

    def against_rival(self) -> list[Fact]:
        match _verb(self._bid), _verb(self._rival):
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
        if self._bid == "pass":
            return list(self._passing())[:1] if is_call(self._rival) else []
        holding, tricks = self._holding(self._bid), self._sure_tricks(self._bid)
        found: list[Fact] = [holding]
        if tricks >= 3:
            found = [SureTricks(holding, tricks)]
        elif _verb(self._bid) == "call" and self._is_next(_suit(self._bid)):
            found.append(CallsNext(TRUMPS[self._game.upcard_suit]))
        march = self._ours.chance("we march")
        wants_bonus = _verb(self._bid) == "alone" and not any(self._useless_loner())
        if wants_bonus and tricks < 5 and march.share > _FAIR_LONER:
            found.append(WorthALoner(self._game.lone_march_points, march))
        return found

    def _contract(self, bid: str) -> OneGame:
        return _after(self._game, CODE_OF[bid])

    def _useless_loner(self) -> Iterator[Fact]:
        contracts = (_after(self._game, bid + _suit(self._bid)) for bid in (CALL, ALONE))
        together, alone = (_points(contract, self._seat, 5) for contract in contracts)
        return _useless_bonus(self._game.need_of(self._seat), together, alone)

    def _is_next(self, suit: int) -> bool:
        """Whether this is next against their deal, with a bower of that colour still unseen."""
        game = self._game
        bowers = bitboard(8 * each + JACK for each in (suit, game.upcard_suit))
        is_telling = game.upcard != JOKER and game.unseen_by(self._seat) & bowers
        is_their_deal = (self._seat ^ game.dealer) & 1
        return suit == game.upcard_suit ^ SAME_COLOUR and bool(is_telling and is_their_deal)

    def _is_upcard_theirs(self, bid: str) -> bool:
        taker = self._contract(bid).upcard_taker
        return taker != NONE and bool((taker ^ self._seat) & 1)

    def _hand(self, bid: str) -> int:
        takes_upcard = self._contract(bid).upcard_taker == self._seat
        return self._game.hands[self._seat] | (1 << self._game.upcard if takes_upcard else 0)

    def _holding(self, bid: str) -> Holding:
        suit, hand = _suit(bid), self._hand(bid)
        jacks = {"right": 8 * suit + JACK, "left": 8 * (suit ^ SAME_COLOUR) + JACK}
        aces = hand & int(OF_RANK[ACE]) & ~int(SUIT_CARDS[suit, suit])
        return Holding(
            TRUMPS[suit],
            tuple(CARD_TEXT[card] for card in ranked(suit, suit) if hand >> card & 1),
            tuple(name for name, card in jacks.items() if suit != NO_TRUMP and hand >> card & 1),
            tuple(CARD_TEXT[card] for card in members(aces)),
            hand != self._game.hands[self._seat],
            self._contract(bid).upcard_taker == self._seat ^ 2,
        )

    def _sure_tricks(self, bid: str) -> int:
        game, suit, hand = self._game, _suit(bid), self._hand(bid)
        theirs = game.unseen_by(self._seat)
        if self._is_upcard_theirs(bid):
            theirs |= 1 << game.upcard
        trumps = [card for card in ranked(suit, suit) if hand >> card & 1]
        if len(trumps) == 6:  # the lowest that may be discarded has to go
            trumps.remove([c for c in trumps if game.discard_upcard or c != game.upcard][-1])
        return sure_tricks(suit, bitboard(trumps), theirs)

    def _passing(self) -> Iterator[Fact]:
        """What is wrong with the call and, unless that says it all, the best thing to wait for."""
        game, euchred = self._game, self._theirs.chance("we are euchred")
        if euchred.share > _RISKY:
            prizes = {8 * game.upcard_suit + JACK: "right bower", JOKER: "joker"}
            gives = prizes.get(game.upcard) if self._is_upcard_theirs(self._rival) else None
            yield TooWeak(self._holding(self._rival), gives, euchred)
        if euchred.share < _HOPELESS:
            yield from islice(self._hopes(), 1)

    def _hopes(self) -> Iterator[Fact]:
        if (lone_march := self._ours.chance("partner marches alone")).share > _FAIR_LONER:
            yield WaitsForPartner(lone_march)
        if waiting := self.waiting():
            yield waiting
        if (euchres := self._ours.chance("we euchre them")).share > _WORTH_WAITING:
            yield WaitsToEuchre(euchres)
        if lone_march.share > _NOTABLE_LONER:
            yield WaitsForPartner(lone_march)

    def waiting(self) -> WaitsToCall | None:
        """The suit that a pass in round one waits for."""
        after_pass = self._ours if self._bid == "pass" else self._theirs
        calls = [after_pass.chance("we call later", suit) for suit in TRUMPS]
        called = max(calls, key=lambda chance: chance.share)
        if self._game.phase != ROUND_ONE or called.share < _WORTH_WAITING:
            return None
        suit = str(called.subject)
        return WaitsToCall(suit, suit == TRUMPS[self._game.upcard_suit ^ SAME_COLOUR], called)

    def _keeping_partner(self) -> Iterator[Fact]:
        yield from self._useless_loner()
        euchred, alone = self._ours.chance("we are euchred"), self._theirs.chance("we are euchred")
        if alone.exceeds(euchred):
            yield NeedsPartner(euchred, alone)
        march, alone = self._ours.chance("we march"), self._theirs.chance("we march")
        if march.exceeds(alone):
            yield FewLoneMarches(march, alone)

    def _calling_to_defend(self) -> Iterator[Fact]:
        need = self._game.need_of(self._seat + 1)
        if need == 1 and self._ours.chance("we are euchred").share > _RISKY:
            yield LastChance()
        yield from self._blocking(self._ours, self._theirs)

    def rival_blocks(self) -> bool:
        return any(self._blocking(self._theirs, self._ours))

    def _blocking(self, after_call: PlayOuts, after_pass: PlayOuts) -> Iterator[Fact]:
        game, contract = self._game, self._contract(after_call.move)
        need, price = game.need_of(self._seat + 1), -_points(contract, self._seat, 0)
        lone_march, lone_points = after_pass.chance("they march alone"), game.lone_march_points
        made, scored = (outs.chance("we net", 1).share for outs in (after_call, after_pass))
        is_sacrifice = made < min(0.5, scored + 0.1)  # and not simply the likelier way to score
        if is_sacrifice and price < min(need, lone_points) and lone_march.share > _NOTABLE_LONER:
            fixed_price = None if contract.phase == DEFENDING else price
            yield BlocksLoner(fixed_price, lone_points, need <= lone_points, lone_march)

    def _choosing_suit(self) -> Iterator[Fact]:
        ours, other = self._holding(self._bid), self._holding(self._rival)
        is_plain_choice = self._game.phase == ROUND_TWO and other.suit != TRUMPS[NO_TRUMP]
        if is_plain_choice and len(ours.trumps) > len(other.trumps):
            yield LongerSuit(ours.suit, len(ours.trumps), other.suit, len(other.trumps))
