"""Each example must learn. The budgets are in steps, so that a busy machine changes nothing."""

import runpy

import nbclient
import nbformat
import pytest
from helpers import ROOT, Passer

from euchre_env import evaluate, load_agent

# Against random. A player that only passes gets 0.74, so these need some skill with the cards too.
LEARNT = {"sb3": 1.0, "cleanrl": 1.0, "tianshou": 0.95, "torchrl": 1.0, "card": 1.0, "clone": 1.0}


def short_match(first, second, **_):
    return evaluate(first, second, deals=2000)


@pytest.fixture
def example(monkeypatch, tmp_path, capsys):
    def run(script, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.argv", [script, *map(str, arguments)])
        monkeypatch.setattr("euchre_env.evaluate", short_match)
        runpy.run_path(str(ROOT / "examples" / script), run_name="__main__")
        result = short_match("out.onnx", "random")
        assert f"Against random: {result}" in capsys.readouterr().out
        return result.mean

    return run


def test_a_player_that_only_passes_meets_no_threshold():
    assert 0.6 < short_match(Passer, "random").mean < min(LEARNT.values()) - 0.05


@pytest.mark.release
@pytest.mark.parametrize(
    ("script", "budget"),
    [
        ("sb3_maskable_ppo.py", ["--seconds", 1e6, "--steps", 400_000]),
        ("sb3_self_play.py", []),
        ("cleanrl_ppo.py", ["--seconds", 1e6, "--steps", 600_000]),
        ("tianshou_dqn.py", ["--seconds", 1e6, "--steps", 450_000]),
        ("torchrl_self_play.py", ["--seconds", 1e6, "--steps", 1_000_000]),
        ("card_transformer.py", ["--updates", 15]),
    ],
)
def test_each_library_learns_exports_and_evaluates(example, script, budget):
    assert example(script, *budget, "--out", "out.onnx") > LEARNT[script.partition("_")[0]]


@pytest.mark.release
def test_a_player_is_cloned_from_its_records(euchre, example):
    euchre("eval", "rules", "random", "--games", 40, "--record", "records")
    assert (
        example("clone_from_records.py", "records", "--player", "rules", "--out", "out.onnx")
        > LEARNT["clone"]
    )


@pytest.mark.release
def test_the_notebook_goes_round_the_loop_and_ends_with_a_better_player(tmp_path):
    notebook = nbformat.read(ROOT / "examples/workbench.ipynb", 4)
    check = "gain = evaluate(second, first, deals=10_000); assert gain.mean > gain.ci95"
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    nbclient.execute(notebook, cwd=str(tmp_path))
    results = [out for cell in notebook.cells for out in cell.get("outputs", []) if "data" in out]
    assert len(results) >= 9
    assert all("text/html" in out["data"] for out in results)


@pytest.mark.release
def test_an_agent_scores_the_same_in_openspiel_as_here():
    example = runpy.run_path(str(ROOT / "examples/openspiel_ismcts.py"))
    agent, tables = load_agent("rules"), []
    evaluate(agent, agent, deals=100, rules=example["RULES"], on_game=tables.append)
    for hand in (game.finished_hands[0] for game in tables[::2]):
        state = example["in_spiel"](hand.dealt, hand.upcard, hand.dealer)
        bots = [example["OurBot"](agent) for _ in range(4)]
        while not state.is_terminal():
            state.apply_action(bots[state.current_player()].step(state))
        assert state.returns()[0] == hand.points["NS"] - hand.points["EW"]
    assert sum(example["duplicate_points"](agent, 10, seed) for seed in range(30)) > 15


@pytest.mark.release
def test_a_language_model_is_measured_against_par(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["language_model.py", "--games", "2", "--rules", "target=1"])
    result = runpy.run_path(str(ROOT / "examples/language_model.py"))["result"]
    (count,) = result.illegal_counts
    assert result.hands == 2
    assert count.illegal < count.answers <= capsys.readouterr().out.count("It chooses")
