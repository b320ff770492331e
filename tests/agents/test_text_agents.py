import copy
import json
import pickle
import re
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from helpers import AMONG_RULES, INTERRUPTIBLE, Passer, bot, position, press_ctrl_c

from euchre_env import AgentError, ConfigError, TextAgent, evaluate, par
from euchre_env.toolkit import BatchAgent


def first_choice(prompt):
    return "I choose " + re.search(r"Your choices:\n- (.*?):", prompt)[1]


class Mumbler:
    def act(self, view):
        return "hmm"


class NeverBids(Passer):
    def act(self, view):
        return None if view.phase.startswith("round") else super().act(view)


class OutOfRange(BatchAgent):
    def choose(self, seats):
        return np.full(len(seats), 99)


def test_it_asks_again_once_with_the_reason():
    view = position("call H, discard 9H, AS", north="AS 9C TC QC KC", east="KS QS AD KD QD").view()
    prompts, answers = [], iter(["the ace of diamonds", "Sorry. KS.", "hmm", "well"])
    agent = TextAgent(lambda prompt: prompts.append(prompt) or next(answers))
    assert agent.act(view) == "KS"
    assert prompts[0] == view.to_prompt()
    assert prompts[1].startswith(prompts[0])
    assert '"the ace of diamonds", which could not be used: must follow spades' in prompts[1]
    with pytest.raises(AgentError, match="'well' at its second try"):
        agent.act(view)


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("measure", ["evaluate", "par"])
def test_calls_reach_the_concurrency_and_never_pass_it(measure, workers):
    lock, inside, counts, full = threading.Lock(), set(), [], threading.Event()

    def ask(prompt):
        with lock:
            inside.add(threading.get_ident())
            counts.append(len(inside))
            if len(inside) == 8:
                full.set()
        assert full.wait(10), "the very first calls must be made side by side"
        time.sleep(0.0005)
        with lock:
            inside.remove(threading.get_ident())
        return first_choice(prompt)

    if measure == "par":
        par(TextAgent(ask), games=12, rules="target=1", workers=workers, **AMONG_RULES)
    else:
        evaluate(TextAgent(ask), "rules", deals=70, workers=workers)
    assert max(counts) == 8


def test_a_match_does_not_depend_on_the_concurrency():
    class InTurn:
        def act(self, view):
            return first_choice(view.to_prompt()).removeprefix("I choose ")

    results = [evaluate(one, "rules", deals=20) for one in (InTurn, TextAgent(first_choice, 5))]
    assert np.array_equal(results[0].samples, results[1].samples)


def test_an_error_in_ask_is_not_taken_for_an_answer_and_the_agent_plays_again():
    calls = []

    def ask(prompt):
        calls.append(prompt)
        if len(calls) == 1:
            raise TimeoutError("no reply")
        return first_choice(prompt)

    agent = TextAgent(ask, concurrency=1)
    with pytest.raises(TimeoutError, match="no reply"):
        evaluate(agent, "rules", deals=4, on_illegal="random")
    assert len(calls) == 1
    assert evaluate(agent, "rules", deals=4, on_illegal="random").illegal_share == 0


def test_copies_and_a_closed_agent_play():
    view = position().view()
    with TextAgent(first_choice) as agent:
        copies = [copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))]
    assert [one.act(view) for one in (agent, *copies)] == ["pass"] * 3


def test_bad_arguments_are_named(refused):
    async def later(prompt):
        return "pass"

    for arguments in ("a model",), (later,), (first_choice, 0):
        with pytest.raises(AgentError, match=r"ask must|concurrency must"):
            TextAgent(*arguments)
    with pytest.raises(ConfigError, match='did you mean "random"'):
        par("rules", on_illegal="randm")
    assert "on_illegal" in refused("eval", "rules", "rules", "--on-illegal", "skip")


@pytest.mark.slow
def test_ctrl_c_ends_a_match_whose_calls_hang(tmp_path):
    (tmp_path / "slow.py").write_text(
        "import time, euchre_env\n"
        "agent = euchre_env.TextAgent(lambda _: print('asked', flush=True) or time.sleep(600))\n"
    )
    command = [sys.executable, "-m", "euchre_env", "eval", f"py:{tmp_path}/slow.py:agent", "rules"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **INTERRUPTIBLE
    ) as process:
        try:
            assert b"asked" in process.stdout.readline()
            press_ctrl_c(process)
            assert b"Traceback" not in process.communicate(timeout=20)[1]
            assert process.returncode == 130
        finally:
            process.kill()


@pytest.mark.parametrize("agent", [Mumbler, OutOfRange, TextAgent(lambda _: "hmm")])
def test_an_agent_that_is_never_legal_plays_as_random_does(agent):
    with pytest.raises(AgentError):
        evaluate(agent, "rules", deals=10)
    result = evaluate(agent, "rules", deals=10, on_illegal="random")
    assert result.illegal_share == 1
    assert np.array_equal(result.samples, evaluate("random", "rules", deals=10).samples)


def test_each_agent_has_its_own_count_whatever_the_workers():
    one, other = (
        evaluate("rules", NeverBids, deals=130, on_illegal="random", workers=n) for n in (1, 2)
    )
    assert one == other
    rules, never_bids = one.illegal_counts
    assert rules.illegal == 0 < never_bids.illegal < never_bids.answers
    assert one.illegal_share == never_bids.illegal / never_bids.answers
    assert f"{one.illegal_share:.1%} of NeverBids's answers were illegal" in str(one)


def test_legal_answers_are_left_alone():
    strict, lenient = (
        evaluate("rules", "random", deals=50, on_illegal=way) for way in ("raise", "random")
    )
    assert (strict.mean, strict.illegal_share) == (lenient.mean, lenient.illegal_share)
    assert "no answer was illegal" in str(lenient)


def test_par_counts_the_measured_seat():
    result = par(Mumbler, games=2, on_illegal="random", **AMONG_RULES)
    assert result.mean == par("random", games=2, **AMONG_RULES).mean
    assert result.to_dict()["illegal_share"] == 1
    assert "100.0% of Mumbler's answers" in str(result)


@pytest.mark.parametrize(
    "body", ["answer('ZZ')", "print('oops', flush=True)", """print('{"error": "x"}', flush=True)"""]
)
def test_a_bot_is_forgiven_in_the_command(euchre, tmp_path, body):
    match = bot(tmp_path, body), "rules", "--deals", 2, "--workers", 1
    status, out, _ = euchre("eval", *match, "--on-illegal", "random", "--json")
    assert (status, json.loads(out)["illegal_share"]) == (0, 1)


def test_half_of_a_pair_is_forgiven_in_the_par_command(euchre, tmp_path):
    (tmp_path / "mine.py").write_text("class Mine:\n    def act(self, view): return 'hmm'\n")
    table = "--partner", "rules", "--opponents", "rules", "--reference", "rules"
    options = "--games", 2, "--worst", 0, "--on-illegal", "random", "--json"
    _, out, _ = euchre("par", "rules+py:mine.py:Mine", *table, *options)
    assert 0 < json.loads(out)["illegal_share"] < 1


def test_a_bot_that_dies_still_ends_the_match(tmp_path):
    with pytest.raises(AgentError, match="ended with status 3"):
        evaluate(bot(tmp_path, "sys.exit(3)"), "rules", deals=2, workers=1, on_illegal="random")
