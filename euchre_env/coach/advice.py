"""What each legal action is worth in one position, and why the advised one is best."""

from dataclasses import asdict, dataclass
from os import PathLike

from .._util.arguments import checked
from .._util.errors import ImpossiblePositionError
from .._util.seeds import as_seed
from ..game import View
from ..game.drawing import move_words, pretty
from ..play.agent import check_deals
from ..players.spec import GuideModel, load_guide_model
from ..report.blocks import Blocks, Cards, HtmlOnly, ReportDict, Table, Text, TextOnly
from ..search.beliefs import posterior_at
from ..search.rollouts import model_policy
from .analysis import HINT_DEALS, Analysis
from .facts import Fact, in_words
from .reasons import facts_for_hint

LEGEND = Text(
    "policy: how likely the network is to make the move, before any search.",
    "points: what your side gains in this hand on average, less what the other side gains.",
    "cost in wins: the chance of winning the game that is lost against the first move.",
    "Each ± is half of a 95% interval.",
)


class Advice(ReportDict):
    """The `best` move, the `advice` in words, the `facts` behind it, and all `actions` with values."""

    view: View  # the position that it is about

    def blocks(self) -> Blocks:
        """List the advice and the table of actions. A terminal's caller adds `LEGEND` once."""
        rows = []
        for option in self["actions"]:
            cost = f"{option['win_chance_cost']:+z.1%} ± {option['win_chance_cost_ci95']:.1%}"
            row = (
                pretty(option["action"]),
                f"{option['probability']:4.0%}",
                f"{option['points']:+z.2f} ± {option['points_ci95']:.2f}",
                f"{option['win_chance']:.1%} ± {option['win_chance_ci95']:.1%}",
                "best" if option["action"] == self["best"] else cost,
            )
            rows.append(row)
        return [
            TextOnly("", self["advice"]),
            Cards([(self.view, self["advice"])]),
            Table(("action", "policy", "points", "wins the game", "cost in wins"), rows),
            HtmlOnly(LEGEND),
        ]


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
    """Say what to do in one position and why, with the value of each legal action.

    The result is a dict of what `euchre advise --json` prints, which shows itself as a table.

    Args:
        view: The view of the seat to act. One from a game brings that game's earlier hands.
        model: The model that plays on for this seat: a shipped one, a path, or `A+B`.
        deals: The deals to start with. A close call gets up to eight times as many.
        seed: The seed of the deals, or None for a random one.
    """
    analysis = analyse(load_guide_model(model), view, deals, as_seed(seed))
    facts = facts_for_hint(analysis)
    options = options_in(analysis, facts)
    advice = Advice(
        holding=view.holding,  # which shows the card that was taken for an X
        best=analysis.advised,
        advice=hint_from(options),
        facts=[fact.as_json() for fact in facts],
        actions=list(map(asdict, options)),
    )
    advice.view = view
    return advice


def hint_from(options: list[Option]) -> str:
    return f"{options[0].words}. {options[0].reason}"


def analyse(model: GuideModel, view: View, deals: int = HINT_DEALS, seed: int = 0) -> Analysis:
    if not view.legal:
        waiting = f"{view.to_act} is to act, not {view.seat}" if view.to_act else "the hand is over"
        raise ImpossiblePositionError(f"{waiting}: there is nothing to choose")
    return Analysis(view, posterior_at(view), model_policy(model), check_deals(deals), seed)


def options_for(model: GuideModel, view: View) -> list[Option]:
    """A hint at the table."""
    analysis = analyse(model, view)
    return options_in(analysis, facts_for_hint(analysis))


def options_in(analysis: Analysis, facts: list[Fact]) -> list[Option]:
    """Every legal action: the advised one, and then from the best down."""
    reason = in_words(facts)
    return [
        Option(
            move,
            analysis.probabilities[move],
            *analysis.value(move, analysis.points),
            *analysis.value(move, analysis.chances),
            *analysis.cost(move, analysis.points),
            *analysis.cost(move, analysis.chances),
            standing="advised" if move == analysis.advised else analysis.standing(move),
            words=move_words(analysis.view, move),
            reason=reason if move == analysis.advised else "",
        )
        for move in (analysis.advised, *analysis.others)
    ]
