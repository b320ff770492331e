"""A calling chart as one HTML page that needs no other file."""

from html import escape
from pathlib import Path
from typing import Any

from .._util.outputs import ReportFile
from ..game import Rules

CHART_REPORT = ReportFile(
    "a calling chart", Path("chart.html"), rb"<!doctype html>.*<title>Euchre calling chart</title>"
)
_CSS = """
body { font: 15px/1.4 system-ui, sans-serif; max-width: 50rem; margin: 1.5rem auto; padding: 0 .7rem }
table { border-collapse: collapse; width: 100% } small { color: #444; white-space: nowrap }
td { vertical-align: top } td div + div b { font-weight: 400 }
th, td { padding: .25rem .5rem; border: 2px solid white; text-align: left }
thead th { position: sticky; top: 0; background: white }
.pass { background: #e8e8e8 } .either { background: #d3e3f5 }
.call { background: #bfe6c8 } .alone { background: #f8dc8c }
@media (max-width: 40rem) { body { font-size: 13px } th, td { padding: .2rem } small { display: block } }
"""


def _cell(cell: dict[str, Any] | None) -> str:
    if not cell:
        return "<td></td>"
    answers = filter(None, (cell["call"], cell["alone"]))
    lines = (
        f"<div><b>{each['words']}</b> <small>{each['figure']}</small></div>" for each in answers
    )
    return f'<td class="{cell["best"]}">{"".join(lines)}</td>'


def chart_page(chart: dict[str, Any]) -> str:
    head = "".join(f"<th>{title}</th>" for title in ("Your trumps", *chart["columns"]))
    rows = (
        f"<tr><th>{row['trumps']}</th>{''.join(map(_cell, row['cells']))}</tr>"
        for row in chart["rows"]
    )
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Euchre calling chart</title><style>{_CSS}</style>
<h1>{escape(chart["title"])}</h1><p>{chart["legend"]}
Rules: {escape(str(Rules.from_dict(chart["rules"])))}.</p>
<table><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody></table></html>
"""
