"""Choose the few facts that say why the advised move beats the one that a player would make."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from ..agents.loading import load_agent
from ..core.state import DISCARDING, PLAYING, ROUND_ONE, ROUND_TWO
from ..game import View
from ..game.position import state_of
from .bid_tactics import BidTactics
from .card_tactics import CardTactics
from .counting import Count
from .facts import Fact, verdicts
from .facts.bids import CouldWait
from .natural import card_in
from .phrases import percent
from .trial import Trial

_TELLING = 0.02  # the least difference in a chance that adds anything to a tactic
_TEMPTING_LONER = 0.1  # the chance of a march


def in_words(view: View, facts: Sequence[Fact]) -> str:
    sentences = (fact.words(view) for fact in facts)
    return " ".join(f"{text[0].upper()}{text[1:]}." for text in sentences)


def facts_for_hint(trial: Trial) -> list[Fact]:
    if not trial.others:
        return [verdicts.OnlyChoice()]
    if state_of(trial.view).is_settled:
        return [verdicts.Decided()]
    caveats = list(islice(_caveats(trial), 1))
    rivals = _rivals(trial)
    if not rivals:
        return [*_tactics(trial, trial.others[0], is_worse=False)[:2], *caveats]
    # A club player's choice is the likeliest one for a person, and failing that the next best.
    usual = load_agent("rules").act(trial.view)
    return facts_against(trial, usual if usual in rivals else rivals[0], caveats)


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
    has_figures = any(fact.chances for fact in facts)
    is_bid = state_of(trial.view).phase <= ROUND_TWO
    if not facts or (not has_figures and (is_bid or not caveats)):
        outcome = next(_outcomes(trial, rival), None)
        if outcome and (not facts or outcome.ours.share - outcome.other.share > _TELLING):
            facts.append(outcome)
    if not facts:
        facts.append(verdicts.Gain(rival, *trial.cost(rival, trial.scale)))
    points = trial.cost(rival, trial.points)
    if not caveats and len(facts) == 1 and points.mean + points.ci95 < 0:
        caveats = [verdicts.ForTheGame(rival)]
    return [*facts[: 3 - len(caveats)], *caveats]


def _tactics(trial: Trial, rival: str, is_worse: bool) -> list[Fact]:
    phase = state_of(trial.view).phase
    if phase <= ROUND_TWO:
        bids = BidTactics(trial, rival)
        return bids.against_rival() if is_worse else bids.on_its_own()
    if phase < DISCARDING:
        return []
    cards = CardTactics(trial, rival)
    return list(islice(cards.against_rival() if is_worse else cards.on_its_own(), 1))


def _outcomes(trial: Trial, rival: str) -> Iterator[verdicts.Outcome]:
    """The results that the advised move reaches more often, by how much of its gain each explains."""
    ours, theirs = trial.outs[trial.advised], trial.outs[rival]
    results = np.union1d(ours.games.points, theirs.games.points)
    found = []
    for lower, higher in pairwise(sorted(results, key=lambda result: trial.points[result])):
        least = int(trial.points[higher] if trial.points[higher] > 0 else trial.points[lower] + 1)
        fact = verdicts.Outcome(ours.chance("we net", least), theirs.chance("we net", least))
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
            and BidTactics(trial, unsure[0]).rival_blocks()
        )
        yield verdicts.Unsure(tuple(unsure), blocks)
    game, level = state_of(trial.view), trial.moves_that_are("level")
    if as_good := tuple(filter(trial.is_as_good, level)):
        if game.phase == PLAYING:
            count, card = Count(game), card_in(trial.advised)
            if all(count.are_touching(card, card_in(move)) for move in as_good):
                yield verdicts.Touching(as_good)
        if (
            game.phase == ROUND_ONE
            and as_good == ("pass",)
            and (waiting := BidTactics(trial, "pass").waiting())
        ):
            yield CouldWait(waiting)
        yield verdicts.AsGood(as_good)
    if level:
        yield verdicts.WinsAsOften(tuple(level))
