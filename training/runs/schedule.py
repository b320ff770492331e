"""Where a run stands in its schedules, which are laid out again when its budget changes."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from euchre_env._util.checkpoints import Manifest

from ..setup.config import BUDGETS

_RESTART = 4  # an extension by a quarter of the new budget, or more, starts the schedules again


def share_spent(settings: Mapping[str, Any], clock: Mapping[str, Any]) -> float:
    """Of the budget that is nearest its end, so that the schedules end when the run does.

    Beside a count, time is heeded only from its halfway point. So a run that keeps pace with its
    time is the same on every machine, and one that does not still lowers its rate to zero.
    """
    shares = {key: clock[key] / settings[key] for key in BUDGETS if settings.get(key)}
    if len(shares) > 1 and "seconds" in shares:
        shares["seconds"] = 2 * shares["seconds"] - 1
    return float(min(max(shares.values(), default=0), 1))


class Schedule(NamedTuple):
    """A straight line from this point, where the budget was last set, to the budget's end."""

    spent: float = 0.0
    progress: float = 0.0

    def progress_at(self, spent: float) -> float:
        if spent >= 1:
            return 1
        return self.progress + (1 - self.progress) * (spent - self.spent) / (1 - self.spent)

    def rebudgeted(self, saved: Manifest, settings: Mapping[str, Any]) -> Self:
        """A longer budget brings a warm restart, as by then the learning rate may have run out.

        The restart is the fuller the more is added, since a few updates at a high rate would only
        shake the weights. A shorter budget goes on from where the run stands, and falls faster.
        """
        before, now = (share_spent(each, vars(saved)) for each in (saved.config, settings))
        if now == before:
            return self
        added = max(before - now, 0)
        return type(self)(now, max(self.progress_at(before) - _RESTART * added, 0))
