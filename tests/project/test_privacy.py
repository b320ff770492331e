"""Nothing leaves the machine, and other accounts cannot read the table's key."""

import os
import shutil
import socket
import stat
import subprocess
import sys

import platformdirs
import pytest
from helpers import ROOT, not_on_windows

from euchre_env.table.store.store import Store

PLAY = "from euchre_env import Game, load_agent; load_agent('champion').act(Game().view())"


def users_environment(home, **chosen):
    """Without the variables by which ONNX Runtime tells that it runs in CI, and keeps quiet."""
    cache = os.getenv("NUMBA_CACHE_DIR") or str(platformdirs.user_cache_path("euchre-env"))
    needed = "PATH", "PYTHONPATH", "SYSTEMROOT"
    kept = {name: os.environ[name] for name in needed if name in os.environ}
    return kept | {"HOME": str(home), "NUMBA_CACHE_DIR": cache} | chosen


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_playing_a_model_opens_no_connection_and_leaves_no_identifier(tmp_path):
    """The one connection that the program makes itself shows that the trace would see others."""
    (home := tmp_path / "home").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        control = f"import socket; socket.socket().connect(('127.0.0.1', {port}))"
        trace = [
            "strace",
            "-f",
            "--seccomp-bpf",
            "-e",
            "trace=connect,sendto,sendmmsg",
            "-o",
            "calls",
        ]
        command = [*trace, sys.executable, "-c", f"{PLAY}; {control}"]
        subprocess.run(command, cwd=tmp_path, env=users_environment(home), check=True)
    (call,) = (line for line in (tmp_path / "calls").read_text().splitlines() if "AF_INET" in line)
    assert f"htons({port})" in call
    assert not [path for path in home.rglob("*") if path.is_file()]


@pytest.mark.parametrize(("chosen", "found"), [({}, "1"), ({"ORT_DISABLE_TELEMETRY": "0"}, "0")])
def test_telemetry_is_off_before_the_runtime_loads_unless_the_user_has_chosen(
    tmp_path, chosen, found
):
    facts = "os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules"
    code = f"import euchre_env, os, sys; print({facts})"
    environment = users_environment(tmp_path, **chosen)
    said = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert said.split() == [found, "False"]


@not_on_windows("a file has no mode there, and the user's own folders are private")
def test_only_its_owner_can_read_the_database(tmp_path):
    old = shutil.copy(ROOT / "tests/stored/table-2.sqlite3", tmp_path / "euchre.sqlite3")
    old.chmod(0o644)
    for folder in tmp_path, tmp_path / "new":
        assert stat.S_IMODE(Store(folder).path.stat().st_mode) == 0o600
