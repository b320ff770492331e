"""What each legal action is worth in one position, and why the advised one is."""

from dataclasses import asdict, dataclass
from os import PathLike

from .._util.arguments import checked
from .._util.errors import ImpossiblePositionError
from .._util.seeds import as_seed
from ..agents.base import check_deals
from ..agents.pairs import GuideModel, load_guide_model
from ..agents.search.company import reading_for
from ..agents.search.guide import model_guide
from ..game import View
from ..game.narration import move_words
from .display import Advice
from .facts import Fact
from .reasons import facts_for_hint, in_words
from .trial import HINT_DEALS, Trial


@dataclass(frozen=True)
class Option:
    """Values are for the side of the seat to act. Each `_ci95` is half a 95% interval's width."""

    action: str
    probability: float  # that the policy takes it
    points: float
    points_ci95: float
    win_chance: float
    win_chance_ci95: float
    # Against the advised action on the same deals, so these intervals are the narrower.
    points_cost: float
    points_cost_ci95: float
    win_chance_cost: float
    win_chance_cost_ci95: float
    standing: str  # "advised", "level", "unsure" or "worse"
    words: str  # the move, as a player would say it
    reason: str  # for the advised action


@checked
def advise(
    view: View, *, model: str | PathLike[str] = "champion", deals: int = 2000, seed: int | None = 0
) -> Advice:
    """What `euchre advise --json` prints."""
    trial = trial_for(load_guide_model(model), view, deals, as_seed(seed))
    facts = facts_for_hint(trial)
    options = options_in(trial, facts)
    advice = Advice(
        best=trial.advised,
        advice=hint_from(options),
        facts=[fact.as_json() for fact in facts],
        actions=list(map(asdict, options)),
    )
    advice.view = view
    return advice


def hint_from(options: list[Option]) -> str:
    return f"{options[0].words}. {options[0].reason}"


def trial_for(model: GuideModel, view: View, deals: int = HINT_DEALS, seed: int = 0) -> Trial:
    if not view.legal:
        waiting = f"{view.to_act} is to act, not {view.seat}" if view.to_act else "the hand is over"
        raise ImpossiblePositionError(f"{waiting}: there is nothing to choose")
    return Trial(reading_for(model_guide(model), view), view, check_deals(deals), seed)


def options_for(model: GuideModel, view: View) -> list[Option]:
    """A hint at the table."""
    trial = trial_for(model, view)
    return options_in(trial, facts_for_hint(trial))


def options_in(trial: Trial, facts: list[Fact]) -> list[Option]:
    """Every legal action: the advised one, and then from the best down."""
    reason = in_words(trial.view, facts)
    return [
        Option(
            move,
            trial.policy[move],
            *trial.value(move, trial.points),
            *trial.value(move, trial.chances),
            *trial.cost(move, trial.points),
            *trial.cost(move, trial.chances),
            standing="advised" if move == trial.advised else trial.standing(move),
            words=move_words(trial.view, move),
            reason=reason if move == trial.advised else "",
        )
        for move in (trial.advised, *trial.others)
    ]
