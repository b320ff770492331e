"""The strangers' styles and strengths, as strangers.md and strangers.png."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from euchre_env import Rules, evaluate, load_agent, strangers
from euchre_env.players.strangers import population
from euchre_env.toolkit import Games, Tables

DEALS = 10_000
MARKERS = {"club": "o", "network": "s", "counter": "^"}
COLOURS = {"train": "#1b6ca8", "test": "#d9731a"}
TITLES = {"train": "The training strangers", "test": "The test strangers"}
COLUMNS = (
    "| Name | Style | Makes trump | Of those, alone | Against `rules` |\n|---|---|---|---|---|"
)
INTRODUCTION = """\
# The strangers, one by one

[The benchmark](../../docs/benchmark.md#the-strangers) introduces them, and the
[glossary](../../docs/glossary.md) explains the terms. Here "the champion" is `champion-2`, and a slip
is a move made by chance. "Makes trump" is the share of hands in which a stranger is the maker, with
`rules` in the other three seats. Strength is points a hand in both seats, over 10,000 duplicate deals.
`python models/recipes/strangers.py models/recipes` writes this page and its picture.

![Each stranger's strength, against how often it makes trump](strangers.png)
"""


def figures_of(name):
    """Its strength, and how often it is the maker, and alone, with `rules` in the other seats."""
    games = Games.new(Rules(), np.arange(DEALS))
    Tables(games, [load_agent(name), load_agent("rules")], [0, 1, 1, 1]).play()
    is_maker = games.maker == 0
    strength = evaluate(name, "rules", deals=DEALS)
    return strength, 100 * is_maker.mean(), 100 * games.alone[is_maker].mean()


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path, help="in which to write the two files")
folder, lines = parser.parse_args().folder, [INTRODUCTION]
axes = Figure(figsize=(8, 5), layout="constrained").add_subplot()
for which, colour in COLOURS.items():
    lines += [f"## {TITLES[which]}\n", COLUMNS]
    for name in strangers(which):
        row, (strength, calls, loners) = population()[which][name], figures_of(name)
        figure = f"{strength.mean:+.2f} ± {strength.ci95:.2f}"
        lines.append(f"| `{name}` | {row['style']} | {calls:.0f}% | {loners:.0f}% | {figure} |")
        print(lines[-1], flush=True)
        label = f"{which}: {row['family']}"
        axes.plot(calls, strength.mean, MARKERS[row["family"]], color=colour, label=label)
        axes.annotate(name[-2:], (calls, strength.mean), (4, 2), textcoords="offset points", size=7)
    lines.append("")
for name in "rules", "champion-2":
    strength, calls, _ = figures_of(name)
    axes.plot(calls, strength.mean, "k*", markersize=10)
    axes.annotate(name, (calls, strength.mean), (-6, 4), textcoords="offset points", ha="right")
handles = dict(zip(*reversed(axes.get_legend_handles_labels()), strict=True))
axes.legend(handles.values(), handles.keys(), loc="lower right")
axes.set(xlabel="hands on which it makes trump (%)", ylabel="points a hand against rules")
axes.figure.savefig(folder / "strangers.png", dpi=110)
(folder / "strangers.md").write_text("\n".join(lines), "utf-8")
