"""What each legal action is worth in one position, and why the advised one is best."""

from dataclasses import asdict, dataclass
from os import PathLike

from rich import box
from rich.console import Console
from rich.table import Table

from .._util.arguments import checked
from .._util.errors import ImpossiblePositionError
from .._util.seeds import as_seed
from ..game import View
from ..game.drawing import CARD_STYLES, encodable, move_words, position_html, pretty
from ..play.agent import check_deals
from ..players.spec import GuideModel, load_guide_model
from ..report.render import DisplayedDict, paragraph, table_html
from ..search.opponents import reading_for
from ..search.rollouts import model_guide
from .facts import Fact
from .reasons import facts_for_hint, in_words
from .trial import HINT_DEALS, Trial

LEGEND = """policy: how likely the network is to make the move, before any search.
points: what your side gains in this hand on average, less what the other side gains.
cost in wins: the chance of winning the game that is lost against the first move.
Each ± is half of a 95% interval."""


class Advice(DisplayedDict):
    view: View | None = None  # the position that it is about

    def _table(self) -> Table:
        table = Table("action", "policy", "points", "wins the game", "cost in wins", box=box.SIMPLE)
        for option in self["actions"]:
            cost = f"{option['win_chance_cost']:+z.1%} ± {option['win_chance_cost_ci95']:.1%}"
            table.add_row(
                encodable(pretty(option["action"])),
                f"{option['probability']:4.0%}",
                f"{option['points']:+z.2f} ± {option['points_ci95']:.2f}",
                f"{option['win_chance']:.1%} ± {option['win_chance_ci95']:.1%}",
                "best" if option["action"] == self["best"] else cost,
            )
        return table

    def show(self, console: Console) -> None:
        console.print(encodable(f"\n{self['advice']}"), soft_wrap=True)
        console.print(self._table())

    def _html(self) -> str:
        advice = paragraph(self["advice"])
        if self.view is not None:
            advice = CARD_STYLES + position_html(self.view, self["advice"])
        legend = "<br>".join(LEGEND.splitlines())
        return f"{advice}{table_html(self._table())}<p><small>{legend}</small></p>"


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
