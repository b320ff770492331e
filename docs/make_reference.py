"""Write the reference pages from the code: `make reference`.

They are kept in the repository, so that they can be read there, and a test holds them to the code.
"""

import inspect
import itertools
import json
import re
from pathlib import Path
from pkgutil import resolve_name

import typer
from pydantic import BaseModel

from euchre_env.cli import app
from euchre_env.game.rules import PRESETS
from euchre_env.toolkit import ENCODINGS, SETTINGS
from euchre_training.methods import BUILT_IN

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Generated from the code by `make reference`. Do not edit. -->"
ENVIRONMENTS = [
    "euchre_env.envs.pettingzoo.EuchreAEC",
    "euchre_env.envs.pettingzoo.EuchreParallel",
    "euchre_env.envs.gymnasium.EuchreEnv",
    "euchre_env.envs.gymnasium.EuchreVectorEnv",
    "euchre_env.sb3.EuchreVecEnv",
    "euchre_env.torchrl.EuchreEnv",
]
LONG_LIST = 9  # so many values are shown as a range


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def exports(module):
    """The path of each class and function that it exports."""
    names = sorted(resolve_name(module).__all__, key=str.lower)
    return [f"{module}.{name}" for name in names if callable(resolve_name(f"{module}.{name}"))]


def api_section(module):
    """A table of first sentences, and then the lines that mkdocstrings expands on the site."""
    docstrings = {path: inspect.getdoc(resolve_name(path)) for path in exports(module)}
    yield f"## `{module}`"
    rows = [[f"`{path.split('.')[-1]}`", text.splitlines()[0]] for path, text in docstrings.items()]
    yield table(["Name", "Job"], rows)
    for path, text in docstrings.items():
        # Users call only those constructors whose arguments are described.
        is_for_users = "Args:" in text
        yield f"::: {path}" + (
            "" if is_for_users else "\n    options: {merge_init_into_class: false}"
        )


def api():
    yield "# Python API"
    yield "`make docs` adds each name's arguments and members to this page, as `help()` shows them."
    for module in "euchre_env", "euchre_env.records", "euchre_training":
        yield from api_section(module)
    yield "## Environments"
    yield "The [environments' names](../environment.md) make these classes, or their twins of `v1`."
    yield from (f"::: {path}" for path in ENVIRONMENTS)


def parameter_row(parameter):
    is_argument = parameter.param_type_name == "argument"
    name = (
        parameter.name.upper()
        if is_argument
        else " / ".join(parameter.opts + parameter.secondary_opts)
    )
    if parameter.required:
        default = "required"
    elif parameter.default is None or parameter.default is False or parameter.default == "":
        default = ""
    else:
        default = f"`{parameter.default}`"
    return [f"`{name}`", default, parameter.help]


def commands():
    yield "# Commands"
    yield "`euchre COMMAND --help` prints the same. A mistake in its input ends a command with status 2."
    for name, command in typer.main.get_command(app).commands.items():
        yield f"## `euchre {name}`"
        yield command.help
        yield table(["Argument", "Default", "Meaning"], map(parameter_row, command.params))


def key_rows(config):
    """The keys that this class adds to its base, or whose default or meaning it changes."""
    inherited = config.__base__.model_fields if config.__base__ is not BaseModel else {}
    for key, field in config.model_fields.items():
        if repr(field) != repr(inherited.get(key)):
            as_toml = re.sub(r'"(\w+)":', r"\1 =", json.dumps(field.default))
            yield [f"`{key}`", f"`{as_toml}`", field.description]


def config_keys():
    yield "# Config keys"
    yield "[Training](../training.md#configs) explains how to write a config."
    users = {}  # each class of settings, with the methods that have its keys
    for name, method in BUILT_IN.items():
        for config in reversed(method.Config.__mro__[:-2]):  # all but BaseModel and object
            users.setdefault(config, []).append(f"`{name}`")
    for config, names in users.items():
        if rows := list(key_rows(config)):
            yield f"## Keys of {'every run' if len(names) == len(BUILT_IN) else ', '.join(names)}"
            yield table(["Key", "Default", "Meaning"], rows)


def setting_row(name, setting):
    values = [f"`{value}`".lower() for value in setting.choices]
    choices = ", ".join(values) if len(values) < LONG_LIST else f"{values[0]} to {values[-1]}"
    return [f"`{name}`", setting.meaning, f"`{setting.default}`".lower(), choices]


def preset_row(name, rules):
    changes = [f"`{k}={v}`".lower() for k, v in vars(rules).items() if v != SETTINGS[k].default]
    return [f"`{name}`", ", ".join(changes) or "none"]


def settings():
    yield "# Settings and presets"
    yield "These are the fields of `Rules`. [Rules](../rules.md#settings) explains them."
    yield "## Settings"
    rows = itertools.starmap(setting_row, SETTINGS.items())
    yield table(["Field", "Meaning", "Default", "Choices"], rows)
    yield "## Presets"
    yield table(
        ["Preset", "Changes from the defaults"], itertools.starmap(preset_row, PRESETS.items())
    )


def action_rows(labels):
    """A row for each run of actions whose labels start with the same word."""
    for _, run in itertools.groupby(range(len(labels)), lambda n: labels[n].split()[0]):
        numbers = list(run)
        names = [labels[n] for n in numbers]
        if len(names) >= LONG_LIST:
            names = [*names[:2], "...", names[-1]]
        span = f"{numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else str(numbers[0])
        yield [span, ", ".join(names)]


def layouts():
    yield "# Observation and action layouts"
    yield "[Encodings](../encodings.md) gives the exact values, and the order of cards and suits."
    yield table(
        ["Encoding", "Observation size", "Actions", "State size"],
        [[str(n) for n in (v, e.size, e.actions, e.state_size)] for v, e in ENCODINGS.items()],
    )
    for version, encoding in ENCODINGS.items():
        yield f"## Observation {version}"
        rows = [[f"{b.start}-{b.stop - 1}", f"`{b.name}`", b.meaning] for b in encoding.blocks]
        yield table(["Index", "Block", "Meaning"], rows)
        yield f"## Actions {version}"
        yield table(["Action", "Meaning"], action_rows(encoding.action_labels))


def pages():
    """The text of each page, by its path."""
    writers = {
        "api": api,
        "commands": commands,
        "config": config_keys,
        "settings": settings,
        "layouts": layouts,
    }
    return {
        FOLDER / f"{name}.md": "\n\n".join([*write(), NOTICE]) + "\n"
        for name, write in writers.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8", newline="\n")
