import json
import re
import shlex

import pytest
import typer
from helpers import ROOT

from euchre_env import Rules
from euchre_env.cli import app
from euchre_env.encoding import ENCODINGS
from euchre_env.game.rules import PRESETS
from euchre_training.config import Config

PAGES = [ROOT / "README.md", ROOT / "models/README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: str(p.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(f"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def table_under(page, heading):
    section = (ROOT / "docs" / page).read_text().partition(f"# {heading}\n")[2]
    rows = re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0].splitlines()[2:]
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]


def observation_rows():
    return [[f"{b.start}-{b.stop - 1}", f"`{b.name}`", b.meaning] for b in ENCODINGS[1].blocks]


def action_rows():
    groups = [(0, 7), (7, 12), (12, 18), (18, 24), (24, 25), (25, 29), (29, 33), (33, 34)]
    assert groups[-1][1] == len(ENCODINGS[1].action_labels)
    return [
        [f"{a}-{b - 1}" if b > a + 1 else str(a), ", ".join(ENCODINGS[1].action_labels[a:b])]
        for a, b in groups
    ]


def config_rows():
    fields = Config.model_fields.items()
    in_toml = (re.sub(r'"(\w+)":', r"\1 =", json.dumps(field.default)) for _, field in fields)
    return [[f"`{k}`", f"`{d}`", f.description] for (k, f), d in zip(fields, in_toml, strict=True)]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), names)


@each_page
def test_links_lead_somewhere_and_commands_have_their_flags(page):
    for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text()):
        assert (page.parent / target).exists()
    commands = typer.main.get_command(app).commands
    for line in re.findall(r"^euchre (.*)", "".join(blocks(page, "sh")), re.MULTILINE):
        name, *words = shlex.split(line, comments=True)
        flags = {flag for option in commands[name].params for flag in option.opts}
        assert {word for word in words if word.startswith("--")} <= flags


def test_the_environment_page_equals_the_code():
    assert table_under("environment.md", "Observation space") == observation_rows()
    assert table_under("environment.md", "Action space") == action_rows()
    facts = dict(table_under("environment.md", "Environments"))
    assert facts["Observation shape"] == f"({ENCODINGS[1].size},)"
    assert facts["State shape"] == f"({ENCODINGS[1].state_size},)"


def test_the_config_table_equals_the_code():
    assert table_under("training.md", "Config") == config_rows()


def test_the_settings_table_equals_the_presets():
    rows = {row[0].strip("`"): row[2:] for row in table_under("rules.md", "Settings")}
    presets = [rules.to_dict() for rules in PRESETS.values()]
    assert rows == {key: [str(p[key]).lower() for p in presets] for key in Rules().to_dict()}
