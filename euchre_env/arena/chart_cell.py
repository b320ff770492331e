"""One kind of hand in a calling chart: whether to call with it, and then whether to go alone."""

from typing import Any, NamedTuple

import numpy as np

from .._util.arrays import Array
from .._util.intervals import Estimate, estimate

BIDS = ("pass", "call", "alone")
PRECISION = 0.1  # points: the 95% interval at which two bids that are still level are tied
_NEGLIGIBLE = 0.03  # points: a smaller lead is a tie, however many deals show it
_LOOKS = 10  # about how often an answer is judged before it is settled; each look may mislead
_WHETHER = {"pass": "Pass", "call": "Call", "alone": "Call", "either": "Call or pass"}
_HOW = {"call": "with partner", "alone": "alone", "either": "alone or not"}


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
        self.report: dict[str, Any] | None = None
        self._worth = {bid: np.empty(0) for bid in BIDS}  # by deal; NaN where it was not played

    @property
    def deals(self) -> int:
        return len(self._worth["pass"])

    def add(self, worth: Array) -> None:
        """`[bid, deal]`, for all of BIDS."""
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
        is_clear = lead.mean > estimate(leads, self._swing, comparisons=_LOOKS).ci95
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


def _answer(words: str, choice: Choice | None, is_sure: bool) -> dict[str, Any]:
    """Without a choice, the rules allow nothing else."""
    lead, ci95 = choice.lead if choice else (None, None)
    return {
        "words": words if is_sure else f"{words}?",
        "is_sure": is_sure,
        "lead": lead,
        "ci95": ci95,
        "figure": f"{lead:+z.2f} ± {ci95:.2f}" if choice else "",
    }
