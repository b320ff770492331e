"""Advice for people to read: in a terminal, or in a notebook."""

from rich import box
from rich.console import Console
from rich.table import Table

from .._util.displays import DisplayedDict, paragraph, table_html
from ..game import View
from ..game.drawing import CARD_STYLES, position_html
from ..game.narration import encodable, pretty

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
