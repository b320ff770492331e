"""The wheel, installed outside the checkout. Its dependencies are borrowed from this environment."""

import json
import os
import re
import shutil
import site
import subprocess
import sys
import venv
import zipfile
from importlib.metadata import PathDistribution, distribution
from pathlib import Path

import pytest
from helpers import ROOT, TINY
from packaging.requirements import Requirement


def run(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    leftovers = shutil.ignore_patterns(".*", "*.safetensors", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, folder / "source", ignore=leftovers)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder]
    run(*build, folder / "source", check=True)
    return next(folder.glob("*.whl"))


def needed(package, extras, found):
    """The installed packages that this one's metadata asks for, and those that they ask for."""
    for wanted in map(Requirement, package.requires or []):
        applies = not wanted.marker or any(
            wanted.marker.evaluate({"extra": e}) for e in ["", *extras]
        )
        if applies and (wanted.name, *wanted.extras) not in found:
            other = found[wanted.name, *wanted.extras] = distribution(wanted.name)
            needed(other, wanted.extras, found)
    return found.values()


def install(wheel, folder):
    """A new environment that holds the wheel and only what it declares. Gives its `bin`."""
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    run(*pip, "install", "--no-deps", "--no-index", wheel, check=True)
    borrow_dependencies(folder)
    return folder / "bin"


def borrow_dependencies(folder, *extras):
    packages = Path(site.getsitepackages([str(folder)])[0])
    for package in needed(PathDistribution(next(packages.glob("euchre_env-*"))), extras, {}):
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(package.locate_file(name))


def own_files(folder):
    packages = Path(site.getsitepackages([str(folder)])[0])
    return {
        path: path.stat().st_mtime_ns
        for top in packages.glob("euchre_*")
        for path in top.rglob("*")
    }


def test_the_wheel_holds_the_model_the_page_and_the_licence(wheel):
    sizes = {file.filename: file.file_size for file in zipfile.ZipFile(wheel).infolist()}
    assert {
        "euchre_env/py.typed",
        "euchre_env/__init__.pyi",
        "euchre_env/table/static/engine/core.wasm",
        "euchre_configs/quick.toml",
        "euchre_configs/costly-positions.jsonl",
    } <= sizes.keys()
    page = (ROOT / "euchre_env/table/static").rglob("*.*")
    assert {file.relative_to(ROOT).as_posix() for file in page} <= sizes.keys()
    for folder, package in ("euchre_env", "euchre_env"), ("training", "euchre_training"):
        modules = (file.relative_to(ROOT / folder) for file in (ROOT / folder).rglob("*.py"))
        assert {f"{package}/{module.as_posix()}" for module in modules} <= sizes.keys()
    assert {"euchre_env/table/session/levels_par.json", "euchre_models/styles.npz"} <= sizes.keys()
    assert any(name.endswith("/LICENSE") for name in sizes)
    assert max(sizes[f"euchre_models/{name}.onnx"] for name in ("champion", "champion-1")) <= 10**7


@pytest.mark.release
def test_the_base_install_plays_without_torch_and_the_train_extra_is_enough(wheel, tmp_path):
    """In one environment, so that the rules are compiled once."""
    scripts = install(wheel, tmp_path / "venv")
    before = own_files(tmp_path / "venv")
    assert "No module named 'torch'" in run(scripts / "python", "-c", "import torch").stderr
    match = run(
        scripts / "euchre", "eval", "champion", "random", "--deals", 99, "--json", cwd=tmp_path
    )
    assert json.loads(match.stdout)["points_per_hand"] > 1
    modules = "import euchre_env.table.server, euchre_env.arena.style, euchre_env.euchre_v0"
    run(scripts / "python", "-c", modules, cwd=tmp_path, check=True)
    refusal = run(scripts / "euchre", "train", "quick", cwd=tmp_path)
    assert (refusal.returncode, '"train" extra' in refusal.stderr) == (2, True)

    borrow_dependencies(tmp_path / "venv", "train")
    settings = [word for setting in (*TINY, "updates=2") for word in ("--set", setting)]
    done = run(scripts / "euchre", "train", "quick", *settings, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "play --opponents runs/quick/policy.onnx" in done.stdout
    assert own_files(tmp_path / "venv") == before, "it wrote into its own install"


@pytest.mark.release
def test_the_base_install_publishes_the_same_site_as_a_checkout(wheel, tmp_path, euchre):
    """A model of one's own is also tried in Node, by the wheel's copy of the engine."""
    command = "publish", "champion", ROOT / "tests/stored/memory-2.onnx", "--rules", "standard"
    done = run(install(wheel, tmp_path / "venv") / "euchre", *command, "--out", "installed")
    assert done.returncode == 0, done.stderr
    assert euchre(*command, "--out", "checkout")[0] == 0
    # The worker lists the checksum of every other file.
    installed, checkout = (path.read_bytes() for path in tmp_path.glob("*/service-worker.js"))
    assert installed == checkout


def test_help_imports_neither_numba_nor_torch():
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = run(sys.executable, "-m", "euchre_env", "--help", env=environment)
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "typer" in imported
    assert not imported & {"numba", "torch"}
