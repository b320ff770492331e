"""The calling chart: whether to pass, call or go alone with each kind of hand.

A `Question` sorts the hands into cells. Each cell's bids are rolled out on deals where all earlier
seats pass, a step at a time, until one bid is clearly the best or the best two are tied.
"""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._util.arrays import Array
from .._util.errors import ConfigError
from .._util.intervals import SWING, Estimate, estimate
from ..core.bits import members
from ..core.cards import ACE, ALONE, CALL, NONE, OF_RANK, PASS, SAME_COLOUR, SUIT_CARDS, ranked
from ..core.games import Games
from ..core.win_chances import worth_to_actors
from ..game import Rules
from ..game.drawing import pretty
from ..game.notation import CARD_TEXT, SEATS, SUIT_NAMES, parse_action, parse_score, parse_seat
from ..game.protocol import dealt_game
from ..play.agent import check_deals
from ..players.spec import GuideModel
from ..report.blocks import Blocks, Heading, Table
from ..report.blocks import Cell as TableCell
from ..report.files import ReportPage
from ..search.rollouts import RolloutPolicy, TrueDeals, action_values, model_policy
from .entrants import check_four_handed

POSITIONS = ("first", "second", "third", "dealer")
COLUMNS = ("No side ace", "One side ace", "Two or more")
SOUTH = 2  # the seat that asks
_OTHER_COLOUR = 1  # `suit ^ _OTHER_COLOUR` is one of the two suits of the other colour
_HONOURS = ("Joker", "Right", "Left", "Ace")
_UNKNOWN, _PASSES, _BIDS = range(3)  # what the policy does with a hand

BIDS = ("pass", "call", "alone")
PRECISION = 0.1  # points: the 95% interval at which two bids that are still level are tied
_NEGLIGIBLE = 0.03  # points: a smaller lead is a tie, however many deals show it
_LOOKS = 10  # about how often an answer is judged before it is settled; each look may mislead
_CLOSE_CELLS = 20  # about how many cells of a chart are close enough for a look to mislead
_WHETHER = {"pass": "Pass", "call": "Call", "alone": "Call", "either": "Call or pass"}
_HOW = {"call": "with partner", "alone": "alone", "either": "alone or not"}
_COLOURS = {"pass": "#e8e8e8", "either": "#d3e3f5", "call": "#bfe6c8", "alone": "#f8dc8c"}

# Work is counted in roll-outs and not in seconds, so that a seed always gives the same chart.
_STEP_WORK = 1500
_SHUFFLES_PER_ROLLOUT = 150  # that take as long
_FIRST_DEALS, _MOST_DEALS_AT_ONCE = 16, 200  # for a cell
_DEALS_FOR_A_TIE = 1000  # about; for the progress bar
_RAREST = 500  # a cell is given up if fewer than one deal in this many comes to its bid
_PASS_RATE = 0.7  # a first guess, for one seat

CHART_REPORT = ReportPage("calling chart", Path("chart.html"))
Json = dict[str, Any]


def position_of(seat: str, dealer: str) -> int:
    """Read a seat as its place from the dealer's left, which by default is the first."""
    word = seat.lower().removesuffix("seat").strip()
    places = {w: n for n, name in enumerate(POSITIONS) for w in (name, str(n + 1))} | {"fourth": 3}
    if not dealer and (word in places or not word):
        return places.get(word, 0)
    if not dealer or word in places:
        raise ConfigError(
            f"give the seat as {', '.join(POSITIONS)}, or as N, E, S or W with --dealer"
        )
    mine = parse_seat(word or "S")
    return (mine - parse_seat(dealer, mine) - 1) & 3


class Holding(NamedTuple):
    """A row of the chart."""

    name: str
    trumps: int  # how many
    hands: list[Array]  # every hand with these trumps, for each of COLUMNS


class Question:
    """What a chart is about. `position` counts from the dealer's left; a `trump` asks of round two.

    The rules treat the suits alike, so `start` has a heart turned up whatever the upcard's suit, and
    `suit` stands to it as the trump does to the upcard. So like questions get the very same chart.
    """

    def __init__(
        self, position: int, upcard: str, score: str, rules: Rules, trump: str | None = None
    ) -> None:
        check_four_handed(rules, "the calling chart", "ask for advice on one hand")
        dealer, points = SEATS[1 - position], parse_score(score, "S")
        asked = dealt_game(rules, {}, upcard, dealer, points, None)
        suit = "CDHSN".index(parse_action(f"call {trump}")[-1]) if trump else asked.upcard_suit
        if suit > 3:
            raise ConfigError("the chart sorts hands by their trumps, so it needs a suit")
        self._upcard, self._suit_name = CARD_TEXT[asked.upcard], SUIT_NAMES[suit]
        as_heart = "B" if self._upcard == "B" else f"{self._upcard[0]}H"
        start = dealt_game(rules, {}, as_heart, dealer, points, None)
        self.position, self.rules, self.start = position, rules, start
        self.is_round_two = suit != asked.upcard_suit
        relation = suit ^ asked.upcard_suit
        self.suit = start.upcard_suit ^ (
            relation if relation in (0, SAME_COLOUR) else _OTHER_COLOUR
        )
        if start.dealer_is_bound and (position != 3 or self.is_round_two):
            raise ConfigError("a turned-up joker binds the dealer, so there is no such bid")
        earlier_turns = position + 4 if self.is_round_two else position
        self.passes = 0 if start.dealer_is_bound else earlier_turns
        self.cards = 1 << np.array(members(start.deck ^ 1 << start.upcard))  # as bitboards
        self.hands = np.sort(list(map(sum, itertools.combinations(self.cards.tolist(), 5))))

    def __str__(self) -> str:
        seat = "Dealer" if self.position == 3 else f"{POSITIONS[self.position].capitalize()} seat"
        bid = f"Naming {self._suit_name} in round two" if self.is_round_two else "Round one"
        points = "\u2013".join(map(str, self.start.score))
        return f"{seat}, {pretty(self._upcard)} up, at {points}. {bid}."

    def holdings(self) -> list[Holding]:
        """List the rows: the most trumps first, and among those the highest."""
        hands = self.hands
        trumps, honours = int(SUIT_CARDS[self.suit, self.suit]), ranked(self.suit, self.suit)[:4]
        counts, held = np.bitwise_count(hands & trumps), hands[:, None] >> np.array(honours) & 1
        aces = np.bitwise_count(hands & int(OF_RANK[ACE]) & ~trumps).clip(max=2)
        strengths = np.ravel_multi_index((counts, *held.T), (6, 2, 2, 2, 2))
        rows = []
        for strength, example in zip(*np.unique(strengths, return_index=True), strict=True):
            names, count = list(itertools.compress(_HONOURS, held[example])), int(counts[example])
            if small := count - len(names):
                names.append(f"{small} small")
            columns = [hands[(strengths == strength) & (aces == n)] for n in range(len(COLUMNS))]
            rows.append(Holding(", ".join(names) or "No trumps", count, columns))
        return rows[::-1]


class PassedDeals:
    """Few deals reach round two. But a bid rests on one hand, so the model is asked about each once."""

    def __init__(
        self, question: Question, policy: RolloutPolicy, random: np.random.Generator
    ) -> None:
        self._question, self._policy, self._random = question, policy, random
        self._answers = np.full((question.passes, len(question.hands)), _UNKNOWN, np.int8)

    def around(self, hands: Array) -> tuple[Games, Array]:
        """Deal once round each of South's hands. Gives the games that reach it, and their indices."""
        cards, start = self._question.cards, self._question.start
        keys = self._random.random((len(hands), len(cards)), np.float32)
        shuffled = cards[np.argsort(np.where(hands[:, None] & cards, np.inf, keys))]
        dealt = np.insert(shuffled[:, :15].reshape(-1, 3, 5).sum(2), SOUTH, hands, axis=1)
        rows = np.arange(len(hands))
        for turn, answers in enumerate(self._answers):
            seat = (start.dealer + 1 + turn) & 3
            if seat == SOUTH:
                continue
            held = np.searchsorted(self._question.hands, dealt[rows, seat])
            is_new = answers[held] == _UNKNOWN
            if is_new.any():
                new, firsts = np.unique(held[is_new], return_index=True)
                examples = rows[is_new][firsts]
                games = self._after_passes(dealt[examples], shuffled[examples], turn)
                codes = self._policy.codes_at(games, games.rows)
                answers[new] = np.where(codes == PASS, _PASSES, _BIDS)
            rows = rows[answers[held] == _PASSES]
        return self._after_passes(dealt[rows], shuffled[rows], self._question.passes), rows

    def _after_passes(self, dealt: Array, shuffled: Array, passes: int) -> Games:
        start = self._question.start
        games = Games.of([start]).take(np.zeros(len(dealt), int))
        kitty = np.log2(shuffled[:, 15:18]).round() if start.allows_going_under else None
        games.set_deals(dealt, kitty)
        games.stir_random_state(self._random.integers(2**32, size=len(games)))
        for _ in range(passes):
            games.apply(games.rows, np.full(len(games), PASS))
        return games


class Choice(NamedTuple):
    """The comparison of two bids, of which `bid` has paid at least as much as `rival`."""

    bid: str
    rival: str
    lead: Estimate  # of the verdict; in a tie, of the usual bid
    is_sure: bool
    verdict: str  # `bid`, or "either" for a tie


class Cell:
    """What each bid has paid so far. Two bids are compared on the deals on which both were played."""

    def __init__(self, hands: Array, swing: float) -> None:
        """`swing` is the most by which two bids are expected to differ on one deal."""
        self.hands, self._swing = hands, swing
        self.tries = 0  # deals dealt, with those on which an earlier seat called
        self.bids = list(BIDS)  # those that are legal and have a point, once a deal has shown them
        self.bids_in_doubt = list(BIDS)
        self.report: Json | None = None
        self._worth = {bid: np.empty(0) for bid in BIDS}  # by deal; NaN where it was not played

    @property
    def deals(self) -> int:
        return len(self._worth["pass"])

    def add(self, worth: Array) -> None:
        """Take in more results, by `[bid, deal]` for all of BIDS."""
        for bid, values in zip(BIDS, worth, strict=True):
            self._worth[bid] = np.append(self._worth[bid], values)
        self.bids = [bid for bid in BIDS if not np.isnan(self._worth[bid]).all()]
        if self.deals > 1:
            self._decide()

    def _choice(self, usual: str, other: str) -> Choice:
        """Compare two bids. The `usual` one wins, however narrowly, if it did worse on no deal."""
        leads = self._worth[usual] - self._worth[other]
        leads = leads[~np.isnan(leads)]
        gain, is_unbeaten = float(leads.mean()), leads.min() >= 0
        bid, rival = usual, other
        if gain < 0:
            bid, rival, leads = other, usual, -leads
        lead = estimate(leads, self._swing)
        is_clear = lead.mean > estimate(leads, self._swing, comparisons=_LOOKS * _CLOSE_CELLS).ci95
        is_sure = is_clear or lead.ci95 <= PRECISION
        if lead.mean > max(lead.ci95, _NEGLIGIBLE) or is_unbeaten:
            return Choice(bid, rival, lead, is_sure, verdict=bid)
        return Choice(bid, rival, lead._replace(mean=gain), is_sure, verdict="either")

    def _decide(self) -> None:
        calls = [bid for bid in self.bids if bid != "pass"]
        how = self._choice("call", "alone") if len(calls) == 2 else None
        call = how.bid if how else calls[0]
        whether = self._choice(call, "pass") if "pass" in self.bids else None
        is_pass = bool(whether and whether.verdict == "pass")
        # A pass must beat both ways of calling, unless one of them is known to be the better.
        hurdles = [whether] if whether else []
        if is_pass and how and not how.is_sure:
            hurdles.append(self._choice(how.rival, "pass"))
        choices = [*hurdles, how] if how and not is_pass else hurdles
        doubts = {bid for each in choices if not each.is_sure for bid in (each.bid, each.rival)}
        self.bids_in_doubt = [bid for bid in BIDS if bid in doubts]

        manner = how.verdict if how else call
        verdict = whether.verdict if whether else call
        if verdict in calls:
            verdict = "alone" if manner == "alone" else "call"
        self.report = {"best": verdict, "deals": self.deals, "alone": None}
        is_sure = all(choice.is_sure for choice in hurdles)
        self.report["call"] = _answer(_WHETHER[verdict], whether, is_sure)
        if "alone" in calls and not is_pass:
            self.report["alone"] = _answer(_HOW[manner], how, not how or how.is_sure)


def _answer(words: str, choice: Choice | None, is_sure: bool) -> Json:
    """Without a choice, the rules allow nothing else."""
    lead, ci95 = choice.lead if choice else (None, None)
    return {
        "words": words if is_sure else f"{words}?",
        "is_sure": is_sure,
        "lead": lead,
        "ci95": ci95,
        "figure": f"{lead:+z.2f} ± {ci95:.2f}" if choice else "",
    }


def calling_charts(
    model: GuideModel, question: Question, deals: int | None = None, seed: int = 0
) -> Iterator[Json]:
    """Ever better charts, a fraction of a second apart: an empty one first, and last one that `is_done`.

    Given `deals`, every bid is played that often with every kind of hand. Otherwise each answer
    is played until one bid is clearly the better, or the two are tied.
    """
    chart = _Chart(model, question, None if deals is None else check_deals(deals), seed)
    while cells := chart.next_cells():
        yield chart.report()
        chart.play(cells)
    yield chart.report()


class _Chart:
    def __init__(self, model: GuideModel, question: Question, deals: int | None, seed: int) -> None:
        self._question, self._deals = question, deals
        self._policy, self._random = model_policy(model), np.random.default_rng(seed)
        self._passed = PassedDeals(question, self._policy, self._random)
        for_first_bidder = worth_to_actors(Games.of([question.start])).weighed[0]
        is_ours = question.start.to_act & 1 == SOUTH & 1
        self._worth = for_first_bidder if is_ours else -for_first_bidder
        self._codes = np.array([PASS, CALL + question.suit, ALONE + question.suit])
        rules, swing = question.rules, min(SWING, float(np.ptp(self._worth)))
        self._loner_can_gain = (
            rules.partners_best or self._worth[rules.lone_march_points] > self._worth[2]
        )
        self._rows = [
            (holding, [Cell(hands, swing) for hands in holding.hands])
            for holding in question.holdings()
        ]
        self._cells = [cell for _, cells in self._rows for cell in cells if len(cell.hands)]

    def _bids_to_play(self, cell: Cell) -> list[str]:
        return cell.bids if self._deals else cell.bids_in_doubt

    def _deals_wanted(self, cell: Cell) -> int:
        """The deals for its next step."""
        if not len(cell.hands) or cell.tries >= _RAREST * (cell.deals + _FIRST_DEALS):
            return 0
        if self._deals:
            return min(self._deals - cell.deals, _MOST_DEALS_AT_ONCE)
        if not cell.bids_in_doubt:
            return 0
        return min(max(cell.deals // 2, _FIRST_DEALS), _MOST_DEALS_AT_ONCE)

    def next_cells(self) -> list[Cell]:
        """Pick as many cells as make a step, from those with the fewest deals."""
        cells, work = list[Cell](), 0.0
        for cell in sorted(self._cells, key=lambda cell: cell.deals):
            if work < _STEP_WORK and (deals := self._deals_wanted(cell)):
                cells.append(cell)
                dealing = self._tries_per_deal(cell) / _SHUFFLES_PER_ROLLOUT
                work += deals * (len(self._bids_to_play(cell)) + dealing)
        return cells

    def _tries_per_deal(self, cell: Cell) -> float:
        return min((cell.tries + _PASS_RATE**-self._question.passes) / (cell.deals + 1), _RAREST)

    def play(self, cells: list[Cell]) -> None:
        """The cells' deals go through the network together, which is much the faster."""
        hands = []
        for cell in cells:  # enough that about as many deals as it wants will come to South's bid
            count = math.ceil(self._deals_wanted(cell) * self._tries_per_deal(cell))
            hands.append(self._random.choice(cell.hands, count))
            cell.tries += count
        owners = np.repeat(np.arange(len(cells)), list(map(len, hands)))
        games, reached = self._passed.around(np.concatenate(hands))
        owners = owners[reached]
        is_played = self._sensible_bids(games)
        is_played &= np.array([np.isin(BIDS, self._bids_to_play(cell)) for cell in cells])[owners]
        for number, cell in enumerate(cells):
            if self._deals:
                is_played[np.flatnonzero(owners == number)[self._deals - cell.deals :]] = False
        codes = np.where(is_played, self._codes, NONE).T
        points = action_values(games, TrueDeals(), self._policy, codes=codes).points
        worth = np.where(is_played.T, self._worth[points], np.nan)  # [bid, deal], to South
        for number, cell in enumerate(cells):
            is_own = (owners == number) & is_played.any(1)
            if is_own.any():
                cell.add(worth[:, is_own])

    def _sensible_bids(self, games: Games) -> Array:
        """`[game, bid]`: the legal bids, less a pointless loner. None where South may not call."""
        flags = games.legal_flags()[:, self._codes]
        _, may_call, may_go_alone = flags.T
        if not self._loner_can_gain:
            may_go_alone &= ~may_call
        flags[~(may_call | may_go_alone)] = False
        return flags

    def _legend(self) -> str:
        if self._loner_can_gain:
            answers = "Each cell says whether to call, and then whether to go alone."
        else:
            answers = "Each cell says whether to call. Going alone gains nothing here."
        if self._question.is_round_two:
            caveat = "Only this suit is weighed, and your hand may have a better one."
        else:
            caveat = (
                "The left bower is also the right bower of the next suit, so a hand with it may "
                "wait for round two where a weaker one calls."
            )
        return (
            "Find your trumps as dealt, and your aces in other suits. Small trumps are the king and "
            f"below. {answers} “Call or pass” and “alone or not” are ties: measured to within "
            f"{PRECISION} points, the two are level. A question mark means that too few deals have "
            "been played to settle that answer. Figures give what an answer gains on the other "
            "choice, or in a tie what calling or taking partner along gains. They are in points "
            "weighed by the score, when all earlier seats have passed and champions play the hand. "
            "The chart is the same for every suit. A cell averages over "
            f"its hands: short side suits and kings make a hand stronger. {caveat}"
        )

    def report(self) -> Json:
        most = self._deals or _DEALS_FOR_A_TIE
        left = [max(most - cell.deals, 0) for cell in self._cells if self._deals_wanted(cell)]
        rows = [
            {
                "trumps": holding.name,
                "count": holding.trumps,
                "cells": [cell.report for cell in cells],
            }
            for holding, cells in self._rows
            if any(cell.report or self._deals_wanted(cell) for cell in cells)
        ]
        return {
            "version": 3,
            "title": str(self._question),
            "legend": self._legend(),
            "columns": COLUMNS,
            "rows": rows,
            "rules": self._question.rules.to_dict(),
            "progress": 1 - sum(left) / (most * len(self._cells)),
            "is_done": not left,
        }


def chart_blocks(chart: Json) -> Blocks:
    def shown(cell: Json | None) -> TableCell:
        if not cell:
            return TableCell("")
        answers = filter(None, (cell["call"], cell["alone"]))
        text = "\n".join(f"{answer['words']} {answer['figure']}" for answer in answers)
        return TableCell(text, colour=_COLOURS[cell["best"]])

    rows = ([row["trumps"], *map(shown, row["cells"])] for row in chart["rows"])
    return [
        Heading(chart["title"]),
        f"{chart['legend']} Rules: {Rules.from_dict(chart['rules'])}.",
        Table(["Your trumps", *chart["columns"]], rows),
    ]
