"""One kind of hand in a calling chart: whether to call with it, and then whether to go alone."""

from typing import Any, NamedTuple

import numpy as np

from .._util.arrays import Array
from .._util.intervals import Estimate, estimate

BIDS = ("pass", "call", "alone")
TOLERANCE = 0.1  # points: an answer is sure once it is shown to cost less than this
_LOOKS = 5  # about how often an answer is judged before it is settled; each look may mislead
_LONERS_EDGE = 0.02  # points that going alone must gain, so that a tie takes partner along


class Choice(NamedTuple):
    """Of one bid over another."""

    bid: str
    rival: str
    lead: Estimate
    is_sure: bool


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

    def _choice(self, usual: str, other: str, edge: float = 0) -> Choice:
        """The `usual` bid, unless the other gains more than `edge` on it."""
        gains = self._worth[other] - self._worth[usual]
        gains = gains[~np.isnan(gains)]
        if gains.mean() > edge:
            return self._judged(other, usual, gains)
        return self._judged(usual, other, -gains)

    def _judged(self, bid: str, rival: str, leads: Array) -> Choice:
        lead, margin = estimate(leads, self._swing, comparisons=_LOOKS)
        return Choice(bid, rival, estimate(leads, self._swing), lead - margin > -TOLERANCE)

    def _decide(self) -> None:
        calls = [bid for bid in self.bids if bid != "pass"]
        how = self._choice("call", "alone", _LONERS_EDGE) if len(calls) == 2 else None
        call = how.bid if how else calls[0]
        whether = self._choice(call, "pass") if "pass" in self.bids else None
        best = whether.bid if whether else call
        # A pass must beat both ways of calling, unless one of them is known to be the better.
        hurdles = [whether] if whether else []
        if best == "pass" and how and not how.is_sure:
            hurdles.append(self._choice("pass", how.rival, edge=np.inf))
        is_sure = all(choice.is_sure for choice in hurdles)
        choices = [*hurdles, how] if how and best != "pass" else hurdles
        doubts = {bid for each in choices if not each.is_sure for bid in (each.bid, each.rival)}
        self.bids_in_doubt = [bid for bid in BIDS if bid in doubts]
        self.report = {"best": best, "deals": self.deals}
        self.report["call"] = _answer("Pass" if best == "pass" else "Call", whether, is_sure)
        self.report["alone"] = None
        if best == "alone" or (best == "call" and how):
            words = "alone" if best == "alone" else "with partner"
            self.report["alone"] = _answer(words, how, not how or how.is_sure)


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
