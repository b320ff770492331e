"""What the HTML reports share. A page needs no other file."""

import io
from collections.abc import Sequence
from html import escape
from typing import Any

from matplotlib.figure import Figure

from .._util.progress import printable

_CSS = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100% }
th, td { padding: .25rem .6rem; text-align: left; overflow-wrap: anywhere }
td { font-variant-numeric: tabular-nums } small { color: #666 } svg { width: 100%; height: auto }
"""


def as_svg(figure: Figure) -> str:
    drawing = io.StringIO()
    metadata = dict.fromkeys(["Date", "Creator", "Type", "Format"])
    figure.savefig(drawing, format="svg", metadata=metadata)
    return drawing.getvalue()[drawing.getvalue().index("<svg") :]


def as_png(figure: Figure) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()


class NotebookFigure(Figure):
    """Jupyter draws a plain `Figure` only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        return as_png(self)


def short_label(name: str, length: int) -> str:
    """For a plot. Paths tend to differ at their ends, so that is what is kept."""
    return printable(name if len(name) <= length else f"…{name[1 - length :]}")


def page(title: str, body: str, css: str = "") -> str:
    """`body` is HTML."""
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{escape(title)}</title><style>{_CSS}{css}</style>
{body}</html>
"""


def new_figure(width: float, height: float) -> Figure:
    """The size is in inches."""
    return NotebookFigure(figsize=(width, height), layout="constrained")


def add_legend(
    figure: Figure, curves: Sequence[Any], names: Sequence[str], side: str, columns: int
) -> None:
    """Name the curves outside the axes, on the "upper" or "lower" side."""
    # The names go in afterwards, since matplotlib leaves out a label that starts with "_".
    blanks = ["name"] * len(names)
    legend = figure.legend(curves, blanks, loc=f"outside {side} center", ncols=columns)
    for label, name in zip(legend.get_texts(), names, strict=True):
        label.set(text=short_label(name, 36), parse_math=False)
