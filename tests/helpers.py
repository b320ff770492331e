import contextlib
import os
import random
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pettingzoo
import pytest
import safetensors.numpy
from hypothesis import strategies

from euchre_env import ConfigError, Game, Rules, evaluate, load_agent
from euchre_env._util.checkpoints import checkpoints_of, read_checkpoint
from euchre_env.core.settings import BASIC_SETTINGS, PARTNERSHIP_SETTINGS, SETTINGS
from euchre_env.game.notation import texts
from euchre_env.game.position import state_of
from euchre_env.play.model import load_model

ROOT = Path(__file__).parent.parent
BASIC_PRESETS = ["standard", "redeal", "maker-takes"]
PRESETS = [*BASIC_PRESETS, "british", "anything-goes"]
# For long tests: the plainest and the richest rules always, and the others before a release.
MAIN_PRESETS = [
    name if name in ("standard", "anything-goes") else pytest.param(name, marks=pytest.mark.release)
    for name in PRESETS
]
EUCHRE = [sys.executable, "-m", "euchre_env"]
AMONG_RULES = {"partner": "rules", "opponents": "rules", "reference": "rules", "worst": 0}
TINY = [
    "seconds=0",
    "hands_per_update=64",
    "calling_layers=[16]",
    "play_layers=[16]",
    "critic_layers=[8]",
    "eval_deals=20",
]

IS_WINDOWS = os.name == "nt"
# For `Popen`, so that `press_ctrl_c` reaches that process alone. A shell's background job ignores
# Ctrl-C, and its children would inherit that.
INTERRUPTIBLE = (
    {"creationflags": subprocess.CREATE_NO_WINDOW}
    if IS_WINDOWS
    else {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
)
_CTRL_C_IN_A_CONSOLE = """
import ctypes, sys
windows = ctypes.windll.kernel32
windows.FreeConsole()
assert windows.AttachConsole(int(sys.argv[1]))
windows.SetConsoleCtrlHandler(None, True)
assert windows.GenerateConsoleCtrlEvent(0, 0)
"""

seeds = strategies.integers(0, 2**32)
FOUR_HANDED_CHOICES = {
    name: [9, 8, 7] if name == "lowest_rank" else list(row.choices)
    for name, row in SETTINGS.items()
    if name not in ("players", "hand_size", "suits")
}
any_rules = strategies.builds(
    Rules,
    **{name: strategies.sampled_from(values) for name, values in FOUR_HANDED_CHOICES.items()}
    | {"target": strategies.integers(1, 12)},
)
basic_rules = any_rules.map(lambda rules: Rules(**{n: getattr(rules, n) for n in BASIC_SETTINGS}))
HOUSE_RULES = [
    "lowest_rank=8",
    "lowest_rank=7",
    "joker=true",
    "joker=true,joker_binds_dealer=true",
    "no_trump=true",
    "going_under=three-of-a-kind",
    "going_under=any-three",
    "partners_best=true",
    "lone_march_points=2",
    "lone_march_points=5",
    "lone_euchre_points=4",
]


def two_handed_rules(chance):
    """Any of the combinations that two players may have, each as likely as the others."""
    names = [name for name in SETTINGS if name not in (*PARTNERSHIP_SETTINGS, "players")]
    while True:
        with contextlib.suppress(ConfigError):
            drawn = {name: chance.choice(list(SETTINGS[name].choices)) for name in names}
            return Rules(players=2, **drawn)


def deck(rules=None):
    return texts(state_of(Game(rules, 0)).deck)


def position(actions="", upcard="9H", dealer="W", score=None, rules=None, kitty=None, **named):
    """A game after these actions. Seats that are not named get the remaining cards in order."""
    hands = {name[0].upper(): cards.split() for name, cards in named.items()}
    spare = [
        c
        for c in deck(rules)
        if c != upcard and c not in (kitty or "") and not any(c in h for h in hands.values())
    ]
    for seat in "NESW":
        if seat not in hands:
            hands[seat], spare = spare[:5], spare[5:]
    game = Game.from_deal(hands, upcard, dealer, kitty=kitty, score=score, rules=rules, seed=0)
    for action in filter(None, actions.split(", ")):
        game.apply(action)
    return game


def steered(game, chance):
    """A random action that passes often enough for round two and pass-outs to occur."""
    legal = game.legal_actions()
    if "go under" in legal and chance.random() < 0.4:
        return "go under"
    return "pass" if "pass" in legal and chance.random() < 0.75 else chance.choice(legal)


def somewhere(rules, seed):
    """A game stopped at a random point."""
    game, chance = Game(rules, seed), random.Random(seed)
    for _ in range(chance.randrange(45)):
        before = game.copy()
        game.apply(steered(game, chance))
        if game.is_over:
            return before
    return game


def played(north_south, east_west=None, rules=None, seed=0):
    game = Game(rules, seed)
    ours, theirs = load_agent(north_south, seed), load_agent(east_west or north_south, seed)
    while not game.is_over:
        game.apply((ours if game.to_act in "NS" else theirs).act(game.view()))
    return game


def plays_as(one, other, deals=100):
    return not evaluate(one, other, deals=deals).samples.any()


def bot(folder, body):
    """An outside bot that runs `body` for each `request`."""
    script = folder / f"bot{len(list(folder.glob('bot*.py')))}.py"
    script.write_text(
        "import json, os, subprocess, sys, time\n"
        "def answer(action): print(json.dumps({'action': action}), flush=True)\n"
        f"for line in sys.stdin:\n    request = json.loads(line)\n    {body}\n",
        encoding="utf-8",
    )
    return f"exec:{shlex.join([sys.executable, str(script)])}"


def logged_bot(folder, body):
    """A `bot`, and a function that gives for each of its processes the lines which it was sent."""
    # A log for each process, since on Windows their appends to one file overwrite each other.
    log = f"{str(folder / 'requests-')!r} + str(os.getpid())"
    name = bot(folder, f"print(line, end='', file=open({log}, 'a'), flush=True); {body}")
    return name, lambda: [path.read_text().splitlines() for path in folder.glob("requests-*")]


def press_ctrl_c(process):
    """Interrupt a process that was started with `INTERRUPTIBLE`, as its user would."""
    if IS_WINDOWS:  # where only a process in the same console can
        command = [sys.executable, "-c", _CTRL_C_IN_A_CONSOLE, str(process.pid)]
        subprocess.run(command, check=True, capture_output=True, timeout=60)
    else:
        process.send_signal(signal.SIGINT)


def not_on_windows(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=reason)


class Passer:
    def act(self, view):
        return "pass" if "pass" in view.legal else view.legal[0]


def sets(*overrides):
    return [word for override in (*TINY, *overrides) for word in ("--set", override)]


def last_state(run):
    return safetensors.numpy.load(read_checkpoint(checkpoints_of(run)[-1])[1]["state.safetensors"])


def same_tensors(one, other):
    return one.keys() == other.keys() and all(np.array_equal(one[key], other[key]) for key in one)


def weights_of(model, part):
    """Those of an exported actor's calling or play network."""
    stored = onnx.load_from_string(load_model(model).content).graph.initializer
    found = {t.name: onnx.numpy_helper.to_array(t) for t in stored if t.name.startswith(f"{part}.")}
    assert found
    return found


needs_pettingzoos_registry = pytest.mark.skipif(
    not hasattr(pettingzoo, "make"), reason="PettingZoo has a registry from 1.27 on"
)
