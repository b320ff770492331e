import itertools
import json
import re
import shlex

import pytest
import typer
from helpers import ROOT
from pydantic import BaseModel

from euchre_env import toolkit
from euchre_env.cli import app
from euchre_env.core.settings import SETTINGS
from euchre_env.encoding import ENCODINGS
from euchre_env.game.rules import PRESETS
from euchre_training import load_run, train
from euchre_training.methods import BUILT_IN
from euchre_training.methods.two_networks import TwoNetworksConfig
from euchre_training.setup.config import Config

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "models/README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda p: str(p.relative_to(ROOT)))


def blocks(page, language):
    return re.findall(
        f"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


def table_under(page, heading):
    section = (ROOT / "docs" / page).read_text("utf-8").partition(f"# {heading}\n")[2]
    rows = re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0].splitlines()[2:]
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]


def observation_rows(version):
    """The last two side suits of encoding 2 repeat the first."""
    blocks = (b for b in ENCODINGS[version].blocks if not b.name.startswith("off"))
    return [[f"{b.start}-{b.stop - 1}", f"`{b.name}`", b.meaning] for b in blocks]


def action_rows(version):
    labels, rows = ENCODINGS[version].action_labels, []
    for _, group in itertools.groupby(range(len(labels)), lambda n: labels[n].split()[0]):
        first, *rest = numbers = list(group)
        names = [labels[n] for n in numbers]
        words = ", ".join(names) if len(names) < 8 else f"{names[0]}, {names[1]}, ..., {names[-1]}"
        rows.append([f"{first}-{rest[-1]}" if rest else str(first), words])
    return rows


def config_rows(config, base=BaseModel):
    fields = [
        (k, field)
        for k, field in config.model_fields.items()
        if repr(field) != repr(base.model_fields.get(k))
    ]
    in_toml = (re.sub(r'"(\w+)":', r"\1 =", json.dumps(field.default)) for _, field in fields)
    return [[f"`{k}`", f"`{d}`", f.description] for (k, f), d in zip(fields, in_toml, strict=True)]


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(p, marks=[pytest.mark.release] if p.name == "research.md" else [])
        for p in PAGES
        if blocks(p, "python")
    ],
    ids=lambda p: p.name,
)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, str(page), "exec"), names)


@each_page
def test_links_lead_somewhere_and_commands_have_their_flags(page):
    for target in re.findall(r"\]\(([^)#:]+)[#)]", page.read_text("utf-8")):
        assert (page.parent / target).exists()
    commands = typer.main.get_command(app).commands
    for line in re.findall(r"^euchre (.*)", "".join(blocks(page, "sh")), re.MULTILINE):
        name, *words = shlex.split(line, comments=True)
        flags = {flag for option in commands[name].params for flag in option.opts}
        assert {word for word in words if word.startswith("--")} <= flags


@pytest.mark.parametrize("version", [1, 2])
def test_the_encodings_page_equals_the_code(version):
    assert table_under("encodings.md", f"Observation {version}") == observation_rows(version)
    assert table_under("encodings.md", f"Actions {version}") == action_rows(version)
    facts, encoding = (
        {row[0]: row[version] for row in table_under("environment.md", "Environments")},
        ENCODINGS[version],
    )
    assert facts["Action values"] == f"Discrete({encoding.actions})"
    assert facts["Observation shape"] == f"({encoding.size},)"
    assert facts["State shape"] == f"({encoding.state_size},)"


@pytest.mark.parametrize("version", [1, 2])
def test_the_encodings_page_gives_the_exact_value_of_every_block(version):
    headings = "Values in both encodings", f"Values in encoding {version}"
    cells = [row[0] for heading in headings for row in table_under("encodings.md", heading)]
    names = {re.sub("^(trump|next|off[12])_", "*_", b.name) for b in ENCODINGS[version].blocks}
    assert sorted(re.findall("`(.+?)`", " ".join(cells))) == sorted(names)


def test_the_config_table_equals_the_code():
    for heading, rows in config_tables().items():
        assert table_under("training.md", heading) == rows


def config_tables():
    return {
        "Keys of every run": config_rows(Config),
        "Keys of PPO and play-outs": config_rows(TwoNetworksConfig, Config),
        "Keys of PPO": config_rows(BUILT_IN["ppo"].Config, TwoNetworksConfig),
        "Keys of Deep Monte Carlo": config_rows(BUILT_IN["dmc"].Config, Config),
        "Keys of NFSP": config_rows(BUILT_IN["nfsp"].Config, Config),
        "Keys of plain PPO": config_rows(BUILT_IN["plain-ppo"].Config, Config),
        "Keys of MMD": config_rows(BUILT_IN["mmd"].Config, BUILT_IN["plain-ppo"].Config),
        "Keys of recurrent PPO": config_rows(
            BUILT_IN["recurrent"].Config, BUILT_IN["plain-ppo"].Config
        ),
    }


def test_the_toolkits_page_names_all_that_it_offers():
    page = (ROOT / "docs/toolkit.md").read_text("utf-8")
    assert [name for name in vars(toolkit) if name[0] != "_" and f"`{name}" not in page] == []


def setting_rows():
    def choices(row):
        values = [f"`{value}`".lower() for value in row.choices]
        return ", ".join(values) if len(values) < 9 else f"{values[0]} to {values[-1]}"

    return [
        [f"`{k}`", row.meaning, f"`{row.default}`".lower(), choices(row)]
        for k, row in SETTINGS.items()
    ]


def preset_rows():
    def changes(rules):
        return [f"`{k}={v}`".lower() for k, v in vars(rules).items() if v != SETTINGS[k].default]

    return [[f"`{name}`", ", ".join(changes(rules)) or "none"] for name, rules in PRESETS.items()]


def test_the_rules_page_equals_the_table_of_settings():
    assert table_under("rules.md", "Settings") == setting_rows()
    assert table_under("rules.md", "Presets") == preset_rows()


def test_the_config_on_the_research_page_trains_its_method(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = ROOT / "docs/research.md"
    classes = [block for block in blocks(page, "python") if re.search("class (Small|Monte)", block)]
    code = "\n".join(["import torch", *(block.partition("policy = train")[0] for block in classes)])
    (tmp_path / "mine.py").write_text(code)
    (tmp_path / "mine.toml").write_text(blocks(page, "toml")[0])
    train("mine.toml", "run", overrides={"hands": 64, "hands_per_update": 64, "eval_deals": 2})
    assert load_run("run").config["exploration"] == 0.1
