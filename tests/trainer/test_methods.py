"""A method of one's own gets budgets, checkpoints, resuming, metrics and export for nothing."""

import json

import pytest
from helpers import last_state, same_tensors
from own_methods import Bookkeeper, Reinforce

from euchre_env import ConfigError, evaluate
from euchre_env._util.checkpoints import checkpoints_of
from euchre_training import train

pytestmark = pytest.mark.slow
SMALL = {"hands_per_update": 64, "eval_deals": 20, "checkpoint_seconds": 0}


def test_it_keeps_a_budget_of_hands_logs_and_resumes_bit_for_bit(tmp_path):
    config = SMALL | {"hands": 150, "step_size": 0.02, "opponents": ["self", "past", "random"]}
    policy = train(config | {"past_every": 1}, tmp_path, method=Reinforce)
    assert [int(folder.name) for folder in checkpoints_of(tmp_path)] == [1, 2, 3]
    assert json.loads((tmp_path / "config.json").read_text())["step_size"] == 0.02
    assert "baseline" in (tmp_path / "metrics.csv").read_text()
    whole, exported = last_state(tmp_path), policy.read_bytes()
    checkpoints_of(tmp_path)[-1].rename(tmp_path / "set aside")
    train(config | {"past_every": 1}, tmp_path, resume=True)
    assert same_tensors(last_state(tmp_path), whole)
    assert policy.read_bytes() == exported

    frozen = SMALL | {"updates": 1, "step_size": 0.0, "init": str(policy)}
    again = train(frozen, tmp_path / "next", method=Reinforce)
    assert not evaluate(again, policy, deals=100).samples.any()


def test_a_methods_keys_are_its_own(tmp_path):
    with pytest.raises(ConfigError, match=r'unknown key "clip".*Reinforce'):
        train({"updates": 1, "clip": 0.1}, tmp_path, method=Reinforce)
    with pytest.raises(ConfigError, match='did you mean "dmc"'):
        train({"updates": 1, "method": "dcm"}, tmp_path)
    with pytest.raises(ConfigError, match="not a subclass"):
        train({"updates": 1, "method": "py:json:loads"}, tmp_path)


@pytest.mark.release
def test_a_run_resumes_after_its_first_model_has_moved(tiny_run, tmp_path):
    (start := tmp_path / "start.onnx").write_bytes((tiny_run / "policy.onnx").read_bytes())
    config = SMALL | {"updates": 1, "init": str(start), "play_layers": [7]}
    train(config, tmp_path / "run")
    start.unlink()
    train(config | {"updates": 2}, tmp_path / "run", resume=True)
    assert int(checkpoints_of(tmp_path / "run")[-1].name) == 2


@pytest.mark.release
def test_deep_monte_carlo_learns_more_than_to_pass(tmp_path):
    settings = ["seconds=0", "hands=60000", "layers=[128]", "learning_rate=0.003", "eval_deals=20"]
    assert evaluate(train("dmc", tmp_path, overrides=settings), "random", deals=2000).mean > 1


@pytest.mark.release
def test_schedulers_and_containers_survive_resuming(tmp_path):
    train(SMALL | {"updates": 4}, tmp_path, method=Bookkeeper)
    whole = last_state(tmp_path)
    for folder in checkpoints_of(tmp_path)[-2:]:
        folder.rename(tmp_path / f"set aside {folder.name}")
    train(SMALL | {"updates": 4}, tmp_path, resume=True)
    assert same_tensors(last_state(tmp_path), whole)
    last = json.loads((tmp_path / "metrics.jsonl").read_text().splitlines()[-2])
    assert (last["count"], last["rate"]) == (4, 0.01 / 16)


@pytest.mark.parametrize(
    ("update", "reason"),
    [
        (lambda self, hands, _: Reinforce.update(self, hands, 0) | {"hands": 1}, "another name"),
        (lambda self, hands, _: [Reinforce.update(self, hands, 0) for _ in "12"], "only once"),
        (lambda self, hands, _: self.descend(self.optimizer), "no gradients"),
        (lambda self, hands, _: hands.play(lambda seen, masks: seen[:, 0]), "needs logits"),
    ],
)
def test_a_slip_in_a_method_is_named_before_anything_is_written(tmp_path, update, reason):
    with pytest.raises(ConfigError, match=reason):
        train(
            SMALL | {"updates": 1},
            tmp_path / "run",
            method=type("Slip", (Reinforce,), {"update": update}),
        )
    assert not (tmp_path / "run").exists()
