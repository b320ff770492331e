"""Prints constraints for pip that hold each library to the lowest version that we claim."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in *project["dependencies"], *extras["train"], *extras["examples"]:
    if not requirement.startswith(project["name"]):
        print("==".join(re.match(r"([\w-]+)>=([\d.]+)", requirement).groups()))
