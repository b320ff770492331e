"""How a result shows itself: in a terminal, as its `repr`, and in a notebook, from the same tables."""

import io
from collections.abc import Callable
from html import escape
from typing import Any

from rich.console import Console
from rich.table import Table

_TEXT_WIDTH, _COLUMN_WIDTH = 100, 9
_CELL_STYLES = """<style>
.euchre-result svg { max-width: 100%; height: auto }
.euchre-result table { border-collapse: collapse; margin: .6em 0; table-layout: auto }
.euchre-result th, .euchre-result td { padding: .2em .7em; text-align: left }
.euchre-result td { font-variant-numeric: tabular-nums }
.euchre-result caption { caption-side: top; text-align: left; white-space: nowrap }
</style>"""


def as_text(show: Callable[[Console], None], columns: int = 0) -> str:
    """What `show` prints, without colours, and with room for that many more columns of figures."""
    text = io.StringIO()
    console = Console(
        file=text,
        width=_TEXT_WIDTH + _COLUMN_WIDTH * columns,
        color_system=None,
        force_jupyter=False,
        markup=False,
        highlight=False,
        emoji=False,
    )
    show(console)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines()).strip("\n")


def paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def table_html(table: Table) -> str:
    def row(tag: str, cells: tuple[object, ...]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    caption = f"<caption>{escape(str(table.title))}</caption>" if table.title else ""
    head = row("th", tuple(column.header for column in table.columns))
    rows = zip(*(column.cells for column in table.columns), strict=True)
    body = "".join(row("td", cells) for cells in rows)
    return f"<table>{caption}<thead>{head}</thead><tbody>{body}</tbody></table>"


def notebook_cell(*parts: str) -> str:
    """`parts` are HTML. The classes keep MathJax from reading dollar signs in names as formulas."""
    classes = "euchre-result tex2jax_ignore mathjax_ignore"
    return f'{_CELL_STYLES}<div class="{classes}">{"".join(parts)}</div>'


class DisplayedDict(dict[str, Any]):
    """A report that programs use as a dict. With a key taken out, it shows as a plain one."""

    def show(self, console: Console) -> None:
        raise NotImplementedError

    def _html(self) -> str:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        return dict(self)

    def __repr__(self) -> str:
        try:
            return as_text(self.show)
        except KeyError:
            return super().__repr__()

    def _repr_html_(self) -> str | None:
        try:
            return notebook_cell(self._html())
        except KeyError:
            return None
