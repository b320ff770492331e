"""Choose the few facts that say why the advised move beats the one that a player might make."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from ..core.cards import NONE
from ..core.state import DEFENDING, PLAYING, ROUND_ONE, ROUND_TWO, SHOWING
from ..game import View
from ..game.position import state_of
from ..loading import load_agent
from .bids import BidTactics, CouldWait, is_call, lone_defence, swap_in
from .cards import CardTactics
from .counting import Count, card_in
from .facts import Chance, Fact, counted, doing, instead, often, percent, the
from .trial import Trial


class OnlyChoice(Fact):
    def words(self, view: View) -> str:
        return "it is your only choice"


class Decided(Fact):
    def words(self, view: View) -> str:
        return "the points are already decided, so any card will do"


def _result(view: View, chance: Chance) -> tuple[str, bool]:
    """What it means that "we net" so many points, and whether that tells of our success."""
    game, least = state_of(view), int(chance.subject or 0)
    # Until the defenders have chosen, a euchre may be worth more than one amount.
    if game.maker == NONE or (game.phase == DEFENDING and least > 2):
        points = least if least > 0 else 1 - least
        amount = f" at least {counted(points, 'point')}" if points > 1 else ""
        return (f"your side scores{amount}", True) if least > 0 else (f"they score{amount}", False)
    if (game.maker ^ game.to_act) & 1:
        return "your side euchres them" if least > 0 else "your side stops the march", True
    return "your side takes all five" if least > 1 else "your side makes it", True


class Outcome(Fact):
    """The result in which two moves differ most: both are chances that "we net" so many points."""

    ours: Chance
    other: Chance

    def words(self, view: View) -> str:
        result, is_ours = _result(view, self.ours)
        ours, other = (c.share if is_ours else 1 - c.share for c in (self.ours, self.other))
        otherwise = instead(view, self.other.move)
        if self.ours.share == 1:  # which may well be certain, so no figure is put on it
            return f"{otherwise}, {result} {'only ' if is_ours and other else ''}{often(other)}"
        return f"{result} {often(ours)}, against {percent(other)} {otherwise}"


class Prospects(Fact):
    """What the advised move leads to, where no other is worse and no tactic applies."""

    ours: Chance

    def words(self, view: View) -> str:
        return f"after this, {_result(view, self.ours)[0]} {often(self.ours.share)}"


class CanOnlyLose(Fact):
    other: str

    def words(self, view: View) -> str:
        return f"{doing(view, self.other)} is a needless risk: now and then it costs you"


class Gain(Fact):
    """The last resort, where no one result stands out."""

    other: str
    points: float
    ci95: float

    def words(self, view: View) -> str:
        return f"it is worth about {self.points:.2f} points more than {doing(view, self.other)}"


class AsGood(Fact):
    moves: tuple[str, ...]

    def words(self, view: View) -> str:
        if len(self.moves) == len(view.legal) - 1 > 1:
            return "every other choice is just as good"
        return f"{doing(view, *self.moves)} is just as good"


class Touching(Fact):
    """No card that still counts lies between these and the advised one, and they did as well."""

    cards: tuple[str, ...]

    def words(self, view: View) -> str:
        return f"{the(*self.cards, word='or')} is just as good, since they now rank as equals"


class WinsAsOften(Fact):
    """Level for the game, but not in points."""

    moves: tuple[str, ...]

    def words(self, view: View) -> str:
        return f"at this score, {doing(view, *self.moves)} wins the game about as often"


class Unsure(Fact):
    moves: tuple[str, ...]
    blocks_loner: bool  # it is a call that expects to be euchred

    def words(self, view: View) -> str:
        aim = ", to block a loner," if self.blocks_loner else ""
        return f"the search cannot tell whether {doing(view, *self.moves)}{aim} is better or worse"


class ForTheGame(Fact):
    other: str
    scores_more: bool  # the other move does, on average

    def words(self, view: View) -> str:
        rest = ", which scores more" if self.scores_more else ""
        return f"at this score it wins the game more often than {doing(view, self.other)}{rest}"


_TELLING = 0.02  # the least difference in a chance that adds anything to a tactic
_LEAST_GAIN = 0.01  # in points; less would be written as none
_TEMPTING_LONER = 0.1  # the chance of a march


def in_words(view: View, facts: Sequence[Fact]) -> str:
    sentences = (fact.words(view) for fact in facts)
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in sentences)


def facts_for_hint(trial: Trial) -> list[Fact]:
    if not trial.others:
        return [OnlyChoice()]
    if state_of(trial.view).is_settled:
        return [Decided()]
    if state_of(trial.view).phase == SHOWING:  # the order of the three cards is no choice
        return [swap_in(trial.outs[trial.advised], is_advised=True)]
    caveats = list(islice(_caveats(trial), 1))
    if rivals := _rivals(trial):
        # A club player's choice is the likeliest one for a person, and failing that the next best.
        usual = load_agent("rules").act(trial.view)
        facts = facts_against(trial, usual if usual in rivals else rivals[0], caveats)
    else:
        nearest = next((move for move in trial.others if move != "go under"), "go under")
        facts = [*(_tactics(trial, nearest, is_worse=False)[:2] or [_prospects(trial)]), *caveats]
    if "go under" in trial.others and trial.standing("go under") != "worse":
        facts.append(swap_in(trial.outs["go under"], is_advised=False))
    return facts


def _rivals(trial: Trial) -> list[str]:
    """The worse moves that a player might be tempted by."""
    game, worse = state_of(trial.view), trial.moves_that_are("worse")
    if game.phase <= ROUND_TWO:
        if trial.others[0] not in worse:
            return []  # nobody who wavers between two bids is thinking of a third
        loners = (move for move in worse if move.startswith("alone"))
        wild = [
            move for move in loners if trial.outs[move].chance("we march").share < _TEMPTING_LONER
        ]
        return [move for move in worse if move not in wild] or worse
    if game.phase != PLAYING:
        return worse
    count, card = Count(game), card_in(trial.advised)
    return [move for move in worse if not count.are_touching(card, card_in(move))] or worse


def facts_against(trial: Trial, rival: str, caveats: Sequence[Fact] = ()) -> list[Fact]:
    """`rival` has been shown to be worse. To read at a glance, one sentence at most has figures."""
    facts = _tactics(trial, rival, is_worse=True)
    if not facts and trial.is_dominated(rival, trial.scale):
        facts = [CanOnlyLose(rival)]
    has_figures = any(fact.chances for fact in facts)
    is_bid = state_of(trial.view).phase <= ROUND_TWO
    if not facts or (not has_figures and (is_bid or not caveats)):
        outcome = next(_outcomes(trial, rival), None)
        if outcome and (not facts or outcome.ours.share - outcome.other.share > _TELLING):
            facts.append(outcome)
    points, chance = trial.cost(rival, trial.points), trial.cost(rival, trial.chances)
    if not facts and points.mean >= _LEAST_GAIN:
        facts.append(Gain(rival, *points))
    scores_more = points.mean + points.ci95 < 0
    if not facts or (not caveats and len(facts) == 1 and scores_more and chance.mean > 0):
        facts.append(ForTheGame(rival, scores_more))
    return [*facts[: 3 - len(caveats)], *caveats]


def _tactics(trial: Trial, rival: str, is_worse: bool) -> list[Fact]:
    phase = state_of(trial.view).phase
    if phase == SHOWING or trial.advised == "go under":
        return [swap_in(trial.outs[trial.advised], is_advised=True)]
    if phase == DEFENDING:
        return list(islice(lone_defence(trial), 1))
    if phase <= ROUND_TWO:
        bids = BidTactics(trial, rival)
        return bids.against_rival() if is_worse else bids.on_its_own()
    cards = CardTactics(trial, rival)
    return list(islice(cards.against_rival() if is_worse else cards.on_its_own(), 1))


def _prospects(trial: Trial) -> Prospects:
    """The result of the advised move that is most in doubt, or else the one that it reaches."""
    game = state_of(trial.view)
    goals = (1,) if game.maker == NONE else (-1, 1) if (game.maker ^ game.to_act) & 1 else (1, 2)
    chances = [trial.outs[trial.advised].chance("we net", least) for least in goals]
    return Prospects(min(chances, key=lambda c: (abs(c.share - 0.5), -c.share)))


def _outcomes(trial: Trial, rival: str) -> Iterator[Outcome]:
    """The results that the advised move reaches more often, by how much of its gain each explains."""
    ours, theirs = trial.outs[trial.advised], trial.outs[rival]
    results = np.union1d(ours.games.points, theirs.games.points)
    found = []
    for lower, higher in pairwise(sorted(results, key=lambda result: trial.points[result])):
        least = int(trial.points[higher] if trial.points[higher] > 0 else trial.points[lower] + 1)
        fact = Outcome(ours.chance("we net", least), theirs.chance("we net", least))
        gain = (fact.ours.share - fact.other.share) * (trial.scale[higher] - trial.scale[lower])
        if gain > 0 and percent(fact.ours.share) != percent(fact.other.share):
            found.append((gain, fact))
    for _, fact in sorted(found, key=lambda pair: -pair[0]):
        yield fact


def _caveats(trial: Trial) -> Iterator[Fact]:
    if unsure := trial.moves_that_are("unsure"):
        blocks = (
            trial.advised == "pass"
            and len(unsure) == 1
            and is_call(unsure[0])
            and BidTactics(trial, unsure[0]).rival_blocks()
        )
        yield Unsure(tuple(unsure), blocks)
    game, level = state_of(trial.view), trial.moves_that_are("level")
    if as_good := tuple(filter(trial.is_as_good, level)):
        if game.phase == PLAYING:
            count, card = Count(game), card_in(trial.advised)
            if all(count.are_touching(card, card_in(move)) for move in as_good):
                yield Touching(as_good)
        if (
            game.phase == ROUND_ONE
            and is_call(trial.advised)
            and as_good == ("pass",)
            and (waiting := BidTactics(trial, "pass").waiting())
        ):
            yield CouldWait(waiting)
        yield AsGood(as_good)
    if level:
        yield WinsAsOften(tuple(level))
