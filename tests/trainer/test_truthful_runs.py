"""A run does what its settings and its log say, and its files hold nothing private."""

import base64
import json
import shutil
import sys

import onnx
import pytest
from helpers import ROOT, TINY, last_state, position, weights_of
from own_methods import Reinforce
from torch import nn

from euchre_env import ConfigError, evaluate, write_positions
from euchre_env._util.intervals import Estimate
from euchre_env.toolkit import load_model
from euchre_training import load_run, train
from euchre_training.run.folder import load_config
from euchre_training.run.monitor import share_spent
from euchre_training.setup import private
from euchre_training.setup.hardware import Hardware
from euchre_training.setup.ranks import Ranks

pytestmark = pytest.mark.slow
SMALL = {"method": "dmc", "layers": [8], "hands_per_update": 16, "eval_deals": 2, "updates": 1}


@pytest.mark.parametrize(
    ("name", "overrides", "budget"),
    [
        ("quick", ["hands=5000000"], (0, 5_000_000, 0)),
        ("quick", ["updates=9", "seconds=60"], (9, 0, 60)),
        ("dmc", ["seconds=60"], (0, 0, 60)),
        ("dmc", ["seconds=0"], (0, 500_000, 0)),
    ],
)
def test_a_budget_that_is_set_takes_the_place_of_the_configs(name, overrides, budget):
    config = load_config(name, overrides)
    assert (config.updates, config.hands, config.seconds) == budget


def test_the_schedules_end_with_whichever_budget_ends_the_run():
    budget = {"updates": 100, "hands": 1000, "seconds": 10}
    clocks = (10, 500, 0), (10, 500, 6), (10, 500, 9), (10, 500, 10), (100, 500, 0)
    spent = [share_spent(budget, dict(zip(budget, clock, strict=True))) for clock in clocks]
    assert spent == pytest.approx([0.5, 0.5, 0.8, 1, 1])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("hands=5e4", 50_000),
        ("hands=1.5E6", 1_500_000),
        ("hands=50_000", 50_000),
        ("seed=007", 7),
        ("learning_rate=.003", 0.003),
        ("seconds=60.", 60),
        ("light_critic=False", False),
        ("light_critic=FALSE", False),
        ("light_critic=no", False),
        ("play_layers=64,32", [64, 32]),
        ("play_layers=(64, 32)", [64, 32]),
        ("play_layers=64", [64]),
        ("play_entropy=[.1,.01]", [0.1, 0.01]),
        ("opponents=[self,past]", {"self": 1, "past": 1}),
        ("opponents={self=.5,rules=.5}", {"self": 0.5, "rules": 0.5}),
        ("opponents={'self': .5}", {"self": 0.5}),
        ("init=2024", "2024"),
        ("init=runs/.5", "runs/.5"),
        (r"init=C:\runs\a", r"C:\runs\a"),
    ],
)
def test_a_setting_is_read_as_it_was_meant(typed, meant):
    assert getattr(load_config("quick", [typed]), typed.partition("=")[0]) == meant


@pytest.mark.parametrize(
    "typed", ["hands=50.000", "hands=1.5", "hands=1,500", "hands=True", "clip=0,3", "seconds=nan"]
)
def test_a_number_in_doubt_is_refused(typed):
    with pytest.raises(ConfigError, match=f'"{typed.partition("=")[0]}" is'):
        load_config("quick", [typed])


@pytest.mark.parametrize("overrides", [[], ["device=auto"]])
def test_a_gpu_is_used_only_when_asked_for(monkeypatch, overrides):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.device_count", lambda: 1)
    assert Hardware(load_config("quick", overrides), Ranks()).device.type == "cpu"


@pytest.mark.release
def test_only_hands_that_were_played_are_logged(tmp_path):
    class Idler(Reinforce):
        def update(self, hands, progress):
            return super().update(hands, progress) if progress else {}

    config, seen = {"hands_per_update": 16, "eval_deals": 2}, []
    with pytest.raises(ConfigError, match="plays none of its hands"):
        train(config | {"hands": 99}, tmp_path, method=Idler)
    train(config | {"updates": 2}, tmp_path, method=Idler, callback=seen.append)
    assert [(row["hands"], "bids/pass_out" in row) for row in seen] == [(0, False), (16, True)]
    assert last_state(tmp_path)["outcomes"].sum() == 16


@pytest.mark.release
@pytest.mark.parametrize("method", ["ppo", "playouts"])
def test_batch_normalisation_follows_what_its_network_sees(tmp_path, method):
    means = []

    class Noting(nn.BatchNorm1d):
        def forward(self, observations):
            if self.training:
                means.append(observations.mean(0).numpy())
            return super().forward(observations)

    def network(inputs, actions):
        return nn.Sequential(Noting(inputs, momentum=1), nn.Linear(inputs, actions))

    settings = [*TINY, "updates=1", f"method={method}"]
    policy = train("quick", tmp_path, overrides=settings, network=network)
    for part, mean in zip(("calling", "play"), means[-2:], strict=True):
        assert mean.sum() > 5  # at least the cards in hand
        assert weights_of(policy, part)[f"{part}.module.0.running_mean"] == pytest.approx(
            mean, abs=1e-5
        )


@pytest.mark.release
def test_with_patience_the_policy_is_the_best_one(tmp_path, monkeypatch):
    strengths = iter([0, 0.1, 0.5, 0.3, 0.2, 0.4])  # the first is the rehearsal's
    measure = "euchre_training.run.monitor.strength"
    monkeypatch.setattr(measure, lambda *_: Estimate(next(strengths, 0), 0.01))
    config = SMALL | {"updates": 9, "eval_every": 16, "patience": 3, "keep_checkpoints": 2}
    for resume in False, True:
        assert load_model(train(config, tmp_path, resume=resume)).metadata["hands"] == "32"
    run = load_run(tmp_path)
    assert [int(path.name) for path in run.checkpoints] == [2, 4, 5]
    assert "+0.500" in repr(run)
    assert not (tmp_path / "policy-before-resume.onnx").exists()


@pytest.mark.release
def test_a_file_that_has_changed_is_noticed_on_resuming(tmp_path):
    positions, rival, judge = (tmp_path / name for name in ("p.jsonl", "rival.onnx", "judge.onnx"))
    write_positions([position("pass").view()], positions)
    for path in rival, judge:
        shutil.copy(ROOT / "tests/stored/run-1/policy.onnx", path)
    config = SMALL | {"positions": positions, "opponents": rival, "eval_opponent": judge}
    train(config, run := tmp_path / "run")

    other_model = (ROOT / "tests/stored/run-2/policy.onnx").read_bytes()
    other_position = json.dumps(position("pass, pass").view().to_dict()).encode()
    for key, path, changed in (
        ("positions", positions, other_position),
        ("opponents", rival, other_model),
    ):
        before = path.read_bytes()
        path.write_bytes(changed)
        with pytest.raises(ConfigError, match=f'what "{key}" names has changed'):
            train(config, run, resume=True)
        path.write_bytes(before)

    positions.write_text(json.dumps([json.loads(positions.read_text())], indent=2))
    judge.write_bytes(other_model)
    train(config | {"updates": 2}, run, resume=True)
    first = load_run(run).metrics[0]
    assert sum(key.startswith("eval/points_per_hand against ") for key in first) == 1


@pytest.mark.release
def test_a_model_that_met_the_test_strangers_says_so_and_passes_it_on(tmp_path):
    first = train(SMALL | {"eval_opponent": "pool:rules,strangers-test"}, tmp_path / "first")
    train(SMALL, first.parent, overrides={"updates": 2, "eval_opponent": "rules"}, resume=True)
    heir = train(SMALL | {"init": first}, tmp_path / "heir")
    assert [load_model(path).metadata["test_strangers"] for path in (first, heir)] == [
        "true",
        "true",
    ]
    fair = train(SMALL | {"partners": "strangers"}, tmp_path / "fair")
    assert "test_strangers" not in load_model(fair).metadata


@pytest.mark.release
def test_no_file_of_a_run_holds_a_key_or_a_path_and_it_still_resumes(tmp_path, monkeypatch, passer):
    monkeypatch.setattr(private, "_folder", lambda: tmp_path / "state")
    bot, run = f"{passer} --api-key SESAME", tmp_path / "run"
    (config := tmp_path / "mine.toml").write_text("\n".join([*TINY, "updates=1"]))
    secrets = {"eval_opponent": bot, "opponents": [bot, "self"], "learn": "play", "helper": bot}
    train(config, run, overrides=secrets, network=f"py:{ROOT / 'tests/nets.py'}:Small")
    monkeypatch.setattr(private, "_TEXTS", {})  # as in a new process
    train(config, run, overrides={"updates": 2, "eval_opponent": "rules"}, resume=True)
    assert load_run(run).config["helper"] == bot

    shared = [path.read_bytes() for path in run.rglob("*") if path.is_file()]
    for secret in "SESAME", tmp_path.parent.name, str(ROOT), sys.prefix:
        assert not any(secret.encode() in content for content in shared), secret
    assert "outside bot" in str(onnx.load(run / "policy.onnx").metadata_props)

    shutil.rmtree(tmp_path / "state")  # as on another machine
    monkeypatch.setattr(private, "_TEXTS", {})
    with pytest.raises(ConfigError, match="give it again with --set"):
        train(config, run, resume=True)
    again = secrets | {"updates": 3, "eval_opponent": "rules"}
    train(config, run, overrides=again, network=f"py:{ROOT / 'tests/nets.py'}:Small", resume=True)
    assert load_run(run).metrics[-1]["updates"] == 3


@pytest.mark.parametrize("name", ["{}", "{}+rules", "champion-1+{}", "champion+{}", "held.onnx"])
def test_an_export_drops_the_commands_and_paths_that_an_earlier_release_kept(euchre, name):
    def save(path, source, **changes):
        model = onnx.load(ROOT / "tests/stored" / source)
        metadata = {entry.key: entry.value for entry in model.metadata_props}
        onnx.helper.set_model_props(model, metadata | changes)
        onnx.save(model, path)

    config = json.dumps({"opponents": {"exec:bot --key SESAME": 1}, "init": "/SESAME/a/b.onnx"})
    origin = json.dumps(["/SESAME/a/first.onnx", {"config": config}])
    save("old.onnx", "run-1/policy.onnx", config=config, play_origin=origin)
    held = base64.b64encode(load_model("old.onnx").content).decode()
    save("held.onnx", "pair-4.onnx", helper_model=held)

    assert euchre("export", name.format("old.onnx"), "new.onnx")[0] == 0
    new = load_model("new.onnx")
    contents = new.content + (new.helper.content if new.helper else b"")
    assert b"SESAME" not in contents
    assert b"bot (outside bot)" in contents
    assert not evaluate("new.onnx", name.format("old.onnx"), deals=20).samples.any()
