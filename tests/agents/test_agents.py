import gc
import io
import json
import shlex
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import (
    EUCHRE,
    INTERRUPTIBLE,
    PRESETS,
    any_rules,
    bot,
    not_on_windows,
    position,
    press_ctrl_c,
    seeds,
    somewhere,
)
from hypothesis import given, settings

from euchre_env import AgentError, Game, View, evaluate, load_agent
from euchre_env.core.sampling import sampled
from euchre_env.core.state import HAND_OVER
from euchre_env.encoding import ENCODINGS
from euchre_env.game.game import endings_before
from euchre_env.play.model import shipped
from euchre_env.players.process import answer_requests


@settings(max_examples=25)
@given(any_rules, seeds)
@pytest.mark.slow
def test_agents_answer_legally_from_text_alone_even_after_senseless_play(rules, seed):
    view = somewhere(rules, seed).view()
    for name in "random", "rules", "pimc", "champion", "master:deals=16", "rules+champion":
        action = load_agent(name, 0).act(view)
        assert action in view.legal
        if not (name.startswith("master") and endings_before(view)):  # which it would learn from
            assert action == load_agent(name, 0).act(View.from_dict(view.to_dict()))


@pytest.mark.parametrize(
    ("stronger", "weaker", "deals", "least"),
    [
        ("rules", "random", 500, 1),
        pytest.param("pimc", "rules", 20_000, 0, marks=pytest.mark.release),
        ("champion", "rules", 5000, 0.13),
    ],
)
@pytest.mark.slow
def test_the_ladder_of_strength(stronger, weaker, deals, least):
    result = evaluate(stronger, weaker, deals=deals)
    assert result.mean - result.ci95 > least


@pytest.mark.parametrize("rules", PRESETS)
@pytest.mark.slow
def test_the_champion_wins_whole_games_under_each_preset(rules):
    result = evaluate("champion", "rules", games=400, rules=rules)
    assert result.mean - result.ci95 > 0.56


@pytest.mark.parametrize("name", ["rules", "champion", "master"])
@pytest.mark.parametrize(("points", "bid"), [(0, "alone H"), (9, "call H")])
def test_a_loner_is_tried_only_when_it_can_pay(name, points, bid):
    game = position("pass, pass, pass", west="JH JD AH AS KS", score={"NS": 5, "EW": points})
    assert load_agent(name, 0).act(game.view()) == bid


@pytest.mark.parametrize("name", ["rules", "champion", "master"])
def test_nobody_goes_alone_into_the_right_bower(name):
    view = position(north="JD AH KH 9H QC", upcard="JH").view()
    assert load_agent(name, 0).act(view) != "alone H"


@pytest.mark.parametrize("name", ["rules", "pimc", "champion", "master"])
def test_partners_winning_ace_is_not_ruffed(name):
    hands = {"north": "9S 9C TC JC QC", "east": "AS KC AC AH KH", "south": "TS KS JH JD TH"}
    game = position("call H, discard 9H, 9S, AS, TS", west="QH 9D TD QD KD", **hands)
    assert load_agent(name, 0).act(game.view()).endswith("D")


@settings(max_examples=40)
@given(any_rules, seeds)
def test_sampled_deals_share_a_network_call_only_if_they_look_alike(rules, seed):
    view, encoding = somewhere(rules, seed).view(), ENCODINGS[2]
    deals, rows = sampled(view._state, view._seat, 300, 0), np.arange(300)
    while len(rows := rows[deals.phase[rows] != HAND_OVER]):
        observations, masks = encoding.observations(deals, rows)
        firsts, places = deals.distinct_views(rows)
        assert np.array_equal(observations[firsts][places], observations)
        deals.apply(rows, encoding.codes_of(deals, rows, masks.argmax(1)))


def test_a_loner_makes_master_believe_in_a_strong_hand():
    view = position("alone H", west="9S TS AS KS 9D").view()
    deals = view.sample(500, seed=0, policy="champion")
    holds_right_bower = np.array(["JH" in deal.view("N").hand for deal in deals])
    assert holds_right_bower.mean() > 0.5


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("champoin", 'did you mean "champion"'),
        ("missing.onnx", "no model"),
        ("pimc:dealz=5", 'did you mean "deals"'),
        ("master:deals=0", "deals must be from"),
        ("exec:no-such-program", "cannot start"),
    ],
)
def test_a_wrong_name_says_what_is_wrong(name, reason):
    with pytest.raises(AgentError, match=reason):
        load_agent(name)


@pytest.mark.parametrize("length", [0, 10, 100_000])
def test_a_truncated_model_is_named(tmp_path, length):
    (tmp_path / "cut.onnx").write_bytes(shipped().content[:length])
    with pytest.raises(AgentError, match=r"cut\.onnx is not a readable ONNX model"):
        load_agent(tmp_path / "cut.onnx")


@pytest.mark.slow
def test_euchre_bot_plays_as_the_agent_it_serves():
    outside = f"exec:{shlex.join([*EUCHRE, 'bot', 'rules'])}"
    assert not evaluate(outside, "rules", deals=60, rules="maker-takes").samples.any()


def test_euchre_bot_answers_a_bad_request_and_goes_on():
    answers = io.StringIO()
    requests = f"{{\n{{}}\n{json.dumps(Game(seed=0).view().to_dict())}\r\n"
    answer_requests(load_agent("rules"), io.BytesIO(requests.encode()), answers)
    assert [list(json.loads(line)) for line in answers.getvalue().splitlines()] == [
        ["error"],
        ["error"],
        ["action"],
    ]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("sys.exit('out of cheese')", "ended with status 1 before answering: out of cheese"),
        ("time.sleep(60)", "no answer in 3 seconds"),
        ("print('hello', flush=True)", "answered 'hello'"),
        ("answer('AS')", "time to bid"),
        ("print('x' * 10**6, flush=True)", "over the limit"),
    ],
)
@pytest.mark.slow
def test_a_faulty_bot_gets_a_clear_error(tmp_path, body, reason):
    name = bot(tmp_path, body).replace("exec:", "exec:seconds=0.5:")
    with load_agent(name) as agent, pytest.raises(AgentError, match=reason):
        agent.act(Game(seed=0).view())


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    "interrupt",
    [press_ctrl_c, pytest.param(subprocess.Popen.terminate, marks=not_on_windows("no SIGTERM"))],
)
@pytest.mark.slow
def test_no_process_is_left_after_an_interruption(tmp_path, interrupt):
    pids = Path(tmp_path / "pids")
    body = (
        "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(100)']); "
        f"print(os.getpid(), child.pid, file=open({str(pids)!r}, 'a'), flush=True); time.sleep(100)"
    )
    match = subprocess.Popen(
        [*EUCHRE, "eval", bot(tmp_path, body), "rules"],
        stderr=subprocess.PIPE,
        **INTERRUPTIBLE,
    )
    wait_for(lambda: pids.exists() and pids.read_text())
    interrupt(match)
    assert b"Traceback" not in match.communicate(timeout=30)[1]
    assert match.returncode == 130
    wait_for(lambda: not any(map(is_running, pids.read_text().split())))


def test_an_outside_agent_that_is_dropped_leaves_no_process(tmp_path):
    pid = tmp_path / "pid"
    body = f"print(os.getpid(), file=open({str(pid)!r}, 'w'), flush=True); answer('pass')"
    agent = load_agent(bot(tmp_path, body))
    agent.act(Game(seed=0).view())
    assert is_running(pid.read_text())
    del agent
    gc.collect()
    wait_for(lambda: not is_running(pid.read_text()))
