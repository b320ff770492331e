"""How an agent plays: counts from hands in which it holds all four seats."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from rich import box
from rich.console import Console
from rich.table import Table

from .._util.arguments import Flag, checked
from .._util.arrays import Array
from .._util.errors import ConfigError
from .._util.files import ReportFile
from .._util.intervals import Estimate, estimate, share_estimate
from .._util.progress import printable, progress_bar
from ..core.cards import GO_UNDER, NONE, PASS
from ..core.games import Games
from ..core.state import ROUND_ONE, SIGNS
from ..game.rules import Rules, RulesLike
from ..loading import Roster
from ..play.agent import BatchAgent
from ..play.tables import Tables
from ..players.club import bidding_strength
from ..players.spec import public_names
from ..report.plots import as_svg, page
from ..report.render import as_text, notebook_cell
from .entrants import AgentsLike, listed, named, rules_for, under
from .match import given_or_drawn, match_seeds

POSITIONS = ("first seat", "dealer's partner", "third seat", "dealer")
TOO_FEW = "too few to tell"
Figures = dict[str, dict[str, Estimate | None]]


@dataclass(frozen=True, eq=False)
class Style:
    name: str
    hands: Games  # finished
    round_one: Array  # per bid: position, hand strength, and whether it was a call

    def samples(self) -> dict[str, dict[str, Array]]:
        """By section and title, the samples whose mean is the figure; flags make a percentage."""
        hands = self.hands
        made = hands.take(np.flatnonzero(hands.maker != NONE))
        alone, tricks = made.alone == 1, made.tricks[made.rows, made.maker & 1]
        points = made.points * SIGNS[made.maker]
        sections = {
            f"Calls in round {name}, of the chances to bid": {
                seat: hands.passes[hands.passes >= turn] == turn
                for turn, seat in enumerate(POSITIONS, first_turn)
            }
            for name, first_turn in (("one", 0), ("two", 4))
        }
        return sections | {
            "Contracts": {
                "hands passed out": hands.maker == NONE,
                "calls made in round one": made.passes < 4,
                "calls that were loners": alone,
                "calls defended alone": made.lone_defender != NONE,
            },
            "Results": {
                "marches, of calls with partner": tricks[~alone] == 5,
                "euchres, of calls with partner": tricks[~alone] < 3,
                "marches, of loners": tricks[alone] == 5,
                "euchres, of loners": tricks[alone] < 3,
            },
            "Points a hand": {
                "scored as makers": points.clip(min=0),
                "scored as defenders": (-points).clip(min=0),
                "net to the dealer's side": hands.points * SIGNS[hands.dealer],
            },
        }

    def figures(self) -> Figures:
        """By section and title. A figure that rests on fewer than two hands is None."""
        return {
            section: {title: figure_of(samples) for title, samples in titles.items()}
            for section, titles in self.samples().items()
        }

    def __repr__(self) -> str:
        return f"<style of {self.name}>"


def figure_of(samples: Array) -> Estimate | None:
    if len(samples) < 2:
        return None
    return share_estimate(samples) if samples.dtype == bool else estimate(samples)


def figure_text(samples: Array) -> str:
    if (figure := figure_of(samples)) is None:
        return TOO_FEW
    return figure.as_percentage() if samples.dtype == bool else str(figure)


def _as_dicts(figures: Figures) -> dict[str, Any]:
    return {
        section: {title: figure._asdict() if figure else None for title, figure in titles.items()}
        for section, titles in figures.items()
    }


@dataclass(frozen=True, eq=False)
class StyleResult:
    styles: list[Style]  # in the order given
    deals: int
    seed: int
    rules: Rules

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": 1,
            "styles": [
                {"agent": style.name, "figures": _as_dicts(style.figures())}
                for style in self.styles
            ],
            "deals": self.deals,
            "seed": self.seed,
            "rules": self.rules.to_dict(),
        }

    @checked
    def save(self, out: Path | None = None) -> Path:
        """Write the page, by default to `style.html` or the next free name."""
        pass

        return STYLE_REPORT.save(out, style_page(self.styles, self.rules))

    def show(self, console: Console) -> None:
        heading = f"Each agent in all four seats of {self.deals:,} deals{under(self.rules)}"
        console.print(f"{heading}, with 95% intervals", soft_wrap=True)
        table = Table("", box=box.SIMPLE)
        for style in self.styles:
            table.add_column(printable(style.name), overflow="fold")
        samples = [style.samples() for style in self.styles]
        for section, titles in samples[0].items():
            table.add_row(section)
            for title in titles:
                table.add_row(f"  {title}", *(figure_text(own[section][title]) for own in samples))
        console.print(table)

    def __repr__(self) -> str:
        return as_text(self.show, columns=2 * len(self.styles))

    def _repr_html_(self) -> str:
        pass

        return notebook_cell(style_html(self.styles, self.rules))


STYLE_REPORT = ReportFile(
    "a style report", Path("style.html"), rb"<!doctype html>.*<title>Euchre style report</title>"
)
_COLOURS = ("#1b6ca8", "#d1600f", "#2a8a4a", "#a23b8f", "#6b6b6b", "#b59a00")
_FEWEST_BIDS = 10  # for a point on the chart
_CSS = """
thead th { position: sticky; top: 0; background: white; border-bottom: 2px solid }
tbody tr:first-child th { padding-top: 1.1rem; border-bottom: 1px solid #ccc }
"""


def _with_small_interval(figure: str) -> str:
    return figure.replace("±", "<small>±") + "</small>"


def _cell(samples: Array, colour: str) -> str:
    if (figure := figure_of(samples)) is None:
        return f"<td><small>{TOO_FEW}</small></td>"
    text = _with_small_interval(figure_text(samples))
    if samples.dtype != bool:
        return f"<td>{text}</td>"
    bar = f"background: linear-gradient(90deg, {colour}44 {figure.mean:.1%}, transparent 0)"
    return f'<td style="{bar}">{text}</td>'


def _chart(styles: Sequence[Style]) -> str:
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    for position, axes in enumerate(figure.subplots(1, 4, sharex=True, sharey=True)):
        for style, colour in zip(styles, _COLOURS, strict=False):
            _, strengths, called = style.round_one[style.round_one[:, 0] == position].T
            bins = np.round(strengths * 5) / 5
            levels = [level for level in np.unique(bins) if (bins == level).sum() >= _FEWEST_BIDS]
            axes.plot(levels, [called[bins == x].mean() for x in levels], ".-", color=colour)
        axes.set_title(POSITIONS[position])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(alpha=0.3)
    figure.supxlabel("hand strength: tricks expected by a club player's count", size="medium")
    return as_svg(figure)


def style_html(styles: Sequence[Style], rules: Rules) -> str:
    names = [
        f'<span style="color: {colour}">■ {escape(style.name)}</span>'
        for style, colour in zip(styles, _COLOURS, strict=False)
    ]
    figures, sections = [style.samples() for style in styles], []
    for section, titles in figures[0].items():
        rows = [f'<tr><th colspan="{len(styles) + 1}">{section}</th></tr>']
        for title in titles:
            cells = map(_cell, (own[section][title] for own in figures), _COLOURS)
            rows.append(f"<tr><td>{title}</td>{''.join(cells)}</tr>")
        sections.append(f"<tbody>{''.join(rows)}</tbody>")
    return f"""<p>Each agent played all four seats of the same {len(styles[0].hands):,} deals at 0&ndash;0.
Rules: {escape(str(rules))}. Intervals are 95%.</p>
<h2>Round-one calls against hand strength</h2><p>{" &nbsp; ".join(names)}</p>{_chart(styles)}
<table><thead><tr><th></th>{"".join(f"<th>{name}</th>" for name in names)}</tr></thead>
{"".join(sections)}</table>"""


def style_page(styles: Sequence[Style], rules: Rules) -> str:
    return page("Euchre style report", f"<h1>Style report</h1>\n{style_html(styles, rules)}", _CSS)


MOST_STYLES = 6
MOST_DEALS = 10**6


def _play(agent: BatchAgent, games: Games) -> list[tuple[int, float, bool]]:
    bids = []

    def note_bids(rows: Array, codes: Array) -> None:
        is_bid = (games.phase[rows] == ROUND_ONE) & (codes != GO_UNDER)
        for row, code in zip(rows[is_bid], codes[is_bid], strict=True):
            strength = bidding_strength(games.records[row], games[row].upcard_suit)
            bids.append((games[row].passes, strength, code != PASS))

    with Tables(games, [agent]) as tables:
        tables.play(before_moves=note_bids)
    return bids


@checked
def style(
    agents: AgentsLike,
    *,
    deals: int = 20_000,
    rules: RulesLike = None,
    seed: int | None = 0,
    progress: Flag = False,
) -> StyleResult:
    """Each agent holds all four seats of the same `deals`."""
    given = named(listed(agents))
    if len(given) > MOST_STYLES:
        raise ConfigError(f"a style report holds at most {MOST_STYLES} agents, not {len(given)}")
    if not 2 <= deals <= MOST_DEALS:
        raise ConfigError(f"deals must be from 2 to {MOST_DEALS:,}, not {deals}")
    seeds, styles = match_seeds(deals, seed := given_or_drawn(seed)), []
    public = public_names(one.name for one in given)
    with ExitStack() as stack, progress_bar("playing", len(given), progress) as show:
        loaded = [stack.enter_context(Roster()).load(one.agent) for one in given]
        rules = rules_for(loaded, rules)
        for number, (agent, (name, _)) in enumerate(zip(loaded, given, strict=True)):
            games, bids, chunk = Games.new(rules, seeds), [], agent.traits.deals_at_once
            for start in range(0, len(games), chunk):
                bids += _play(agent, games.take(slice(start, start + chunk)))
                show(number + start / len(games), name)
            styles.append(Style(public[name], games, np.array(bids).reshape(-1, 3)))
    return StyleResult(styles, deals, seed, rules)
