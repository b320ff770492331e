"""Follow the recipe "Adding a setting" of docs/contributing.md on a copy of the package."""

import os
import re
import shutil
import subprocess
import sys
import textwrap

import pytest
from helpers import ROOT


def recipe():
    """The row and the kernel's lines, as the doc gives them."""
    doc = (ROOT / "docs/contributing.md").read_text("utf-8")
    return re.search(r"## Adding a setting.*?```text\n(.*?)\n```", doc, re.DOTALL)[1].split("\n\n")


def insert_after(path, pattern, lines):
    """After the last line that matches, indented by one level."""
    source = path.read_text("utf-8")
    end = list(re.finditer(pattern, source))[-1].end()
    path.write_text(source[:end] + textwrap.indent(lines + "\n", "    ") + source[end:], "utf-8")


@pytest.mark.slow
@pytest.mark.release
def test_one_row_and_its_use_in_a_kernel_are_all_that_a_setting_needs(tmp_path):
    package = shutil.copytree(ROOT / "euchre_env", tmp_path / "euchre_env")
    row, use = recipe()
    insert_after(package / "core/settings.py", r"= _row\((.*\)|(\n.*)*?\n    \))\n", row)
    insert_after(package / "core/engine.py", r"leader = next_active\(.*game\.dealer\)\n", use)
    checks = shutil.copy(ROOT / "tests/with_new_setting.py", tmp_path)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", checks],
        cwd=tmp_path,  # `python -m` imports from here first
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
