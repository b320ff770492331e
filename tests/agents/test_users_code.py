"""A user's own code is the code that plays, and cannot spoil or hold up a command."""

import json
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from helpers import EUCHRE, INTERRUPTIBLE, not_on_windows, press_ctrl_c

from euchre_env import Game, TextAgent, evaluate, load_agent

VIEW = Game(seed=0).view()
HELPER = "class Net:\n    place = {place}\nPLACE = {place}\n"
AGENT = """
{top}
class X:
    def act(self, view):
        {body}
        return view.legal[PLACE]
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def agent_in(folder, top="", body="PLACE = 0"):
    write(folder, {"agent.py": AGENT.format(top=top, body=body)})
    return f"py:{folder / 'agent.py'}:X"


@pytest.fixture(autouse=True)
def _own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.mark.parametrize("is_lazy", [False, True], ids=["at import", "in act"])
@pytest.mark.parametrize(
    ("helper", "others", "code"),
    [
        ("aid.py", {}, "from aid import PLACE"),
        ("aid.py", {"middle.py": "from aid import *"}, "import middle; PLACE = middle.PLACE"),
        ("kit/aid.py", {"kit/__init__.py": "from .aid import PLACE"}, "from kit import PLACE"),
        ("kit/aid.py", {"kit/__init__.py": ""}, "import kit.aid; PLACE = kit.aid.PLACE"),
        ("bare/in2/aid.py", {}, "from bare.in2 import aid; PLACE = aid.PLACE"),
        ("rich.py", {}, "from rich import PLACE"),
        ("statistics.py", {}, "import statistics as s; PLACE = s.PLACE"),
        ("late.py", {}, "import importlib; PLACE = importlib.import_module('late').PLACE"),
        ("box/late.py", {}, "import importlib; PLACE = importlib.import_module('box.late').PLACE"),
        ("kept.py", {}, r"import pickle; PLACE = pickle.loads(b'ckept\nNet\n.').place"),
        ("kept2.py", {}, r"import pickle; PLACE = pickle._loads(b'ckept2\nNet\n.').place"),
        ("aid.py", {}, "import aid, pickle; PLACE = pickle.loads(pickle.dumps(aid.Net())).place"),
        (
            "src/deep.py",
            {},
            "import os, sys; sys.path.insert(0, os.path.dirname(__file__) + '/src'); "
            "from deep import PLACE",
        ),
    ],
)
def test_each_agent_imports_its_own_neighbours(tmp_path, helper, others, code, is_lazy):
    agents = []
    for place in 0, 1:
        folder = tmp_path / str(place)
        write(folder, {helper: HELPER.format(place=place)} | others)
        name = agent_in(folder, body=code) if is_lazy else agent_in(folder, code, "pass")
        agents.append(load_agent(name))
    for place in 0, 1, 0, 1:
        assert agents[place].act(VIEW) == VIEW.legal[place]
        agents[place].close()
    assert not any(hasattr(__import__(name), "PLACE") for name in ("rich", "statistics"))


def test_a_module_in_the_working_folder_keeps_its_neighbours_too(tmp_path, monkeypatch):
    for folder, place in (tmp_path / "other", 0), (tmp_path, 1):
        write(folder, {"aid.py": HELPER.format(place=place)})
        agent_in(folder, "from aid import PLACE", "pass")
    monkeypatch.chdir(tmp_path)
    assert load_agent("py:other/agent.py:X").act(VIEW) == VIEW.legal[0]
    assert load_agent("py:agent:X").act(VIEW) == VIEW.legal[1]


def test_an_agent_gets_anothers_neighbour_only_by_asking_for_its_folder(tmp_path):
    write(first := tmp_path / "first", {"tuning.py": HELPER.format(place=1)})
    optional = "try:\n    from tuning import PLACE\nexcept ImportError:\n    PLACE = 0"
    asks = f"import sys\nif (p := {str(first)!r}) not in sys.path: sys.path.append(p)\n{optional}"
    for folder, top, place in ("first", optional, 1), ("lacks", optional, 0), ("asks", asks, 1):
        assert load_agent(agent_in(tmp_path / folder, top, "pass")).act(VIEW) == VIEW.legal[place]


def test_a_neighbour_that_the_program_has_imported_is_shared_with_it(tmp_path, monkeypatch):
    write(tmp_path, {"shared_aid.py": HELPER.format(place=0)})
    monkeypatch.syspath_prepend(tmp_path)
    __import__("shared_aid").PLACE = 1
    agent = load_agent(agent_in(tmp_path, "from shared_aid import PLACE", "pass"))
    assert agent.act(VIEW) == VIEW.legal[1]


def test_a_lone_neighbour_is_an_ordinary_module(tmp_path):
    write(tmp_path, {"lone_aid.py": HELPER.format(place=0), "json/notes.txt": ""})
    top = "import json, lone_aid; PLACE = json.loads('1')"
    assert load_agent(agent_in(tmp_path, top, "pass")).act(VIEW) == VIEW.legal[1]
    assert pickle.dumps(sys.modules["lone_aid"].Net, 0).startswith(b"clone_aid\nNet\n")


NOISE = (
    "print('print'); os.write(1, b'descriptor'); sys.__stdout__.write('original'); "
    "subprocess.run([sys.executable, '-c', 'import sys; print(sys.stdin.read())'])"
)
NOISY = f"import atexit, os, subprocess, sys; atexit.register(print, 'exit'); {NOISE}"


@pytest.mark.slow
def test_a_bot_that_prints_keeps_the_protocol_clean(tmp_path):
    agent = agent_in(tmp_path, NOISY, f"PLACE = 0; {NOISE}")
    requests = f"{json.dumps(VIEW.to_dict())}\n" * 2
    bot = subprocess.run(
        [*EUCHRE, "bot", agent], input=requests, capture_output=True, text=True, timeout=300
    )
    assert list(map(json.loads, bot.stdout.splitlines())) == [{"action": VIEW.legal[0]}] * 2
    assert all(word in bot.stderr for word in ("print", "descriptor", "original", "exit"))


@pytest.mark.parametrize(
    "command",
    [
        "eval AGENT rules --deals 2",
        "compare AGENT rules --deals 2",
        "rate AGENT --deals 2",
        "crossplay AGENT rules --deals 2",
        "par AGENT --games 2 --rules target=1 --worst 0",
    ],
)
def test_an_agent_that_prints_leaves_the_json_whole(euchre, tmp_path, command):
    agent = agent_in(tmp_path, "print('loading')", "PLACE = 0; print('thinking')")
    status, out, err = euchre(*[agent if w == "AGENT" else w for w in command.split()], "--json")
    assert status == 0 and json.loads(out)
    assert "loading" in err and "thinking" in err


@pytest.mark.parametrize(
    "error",
    [
        "TimeoutError()",
        "BrokenPipeError(32, 'Broken pipe')",
        "EOFError()",
        "KeyError('JS')",
        "GeneratorExit()",
        "CancelledError()",
    ],
)
def test_an_agents_exception_is_named_with_its_place(euchre, tmp_path, error):
    agent = agent_in(tmp_path, "from asyncio import CancelledError", f"raise {error}")
    status, _, err = euchre("eval", agent, "rules", "--deals", 2)
    assert status == 2 and "Traceback" in err and "euchre_env" not in err
    assert err.endswith(f"agent.py, line 5, raised {error}\n")


def test_a_mistake_that_an_agent_makes_with_our_objects_is_placed_too(refused, tmp_path):
    agent = agent_in(tmp_path, "from euchre_env import Rules", "Rules(target=-1)")
    assert "agent.py, line 5: " in refused("eval", agent, "rules", "--deals", 2)


@not_on_windows("a signal cannot be sent to one thread")
@pytest.mark.parametrize("waiter", ["match", "calls"])
def test_ctrl_c_is_acted_on_when_it_is_delivered_to_another_thread(waiter):
    """As it is now and then, while that thread starts a process."""
    released, waits = threading.Event(), []

    def hang(*_):
        if not released.wait(0.05):  # by when the main thread has begun to wait
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)
            waits.append(released.wait(30))
            released.set()

    class Hangs:
        act = hang

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            if waiter == "match":
                evaluate(Hangs, "rules", deals=2)
            else:
                TextAgent(hang).act(VIEW)
        assert not waits
    finally:
        released.set()
        signal.signal(signal.SIGINT, before)


HANGS = """
import time
class X:
    def act(self, view):
        print("hanging", flush=True)
        while True:
            try:
                time.sleep(1)
            except BaseException:
                pass
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "stop"),
    [
        pytest.param("eval rules", subprocess.Popen.terminate, marks=not_on_windows("no SIGTERM")),
        pytest.param("style", press_ctrl_c, marks=pytest.mark.release),
    ],
)
def test_an_agent_that_hangs_does_not_outlive_a_signal(tmp_path, command, stop):
    Path(tmp_path / "hangs.py").write_text(HANGS)
    words = [*EUCHRE, *command.split(), "py:hangs.py:X"]
    with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.PIPE, **INTERRUPTIBLE) as process:
        try:
            assert process.stdout.readline().strip() == b"hanging"
            stop(process)
            assert process.wait(30) == 130
        finally:
            process.kill()
