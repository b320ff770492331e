"""`A+B`, where one calls and the other plays: exported, advising, and learnt a part at a time."""

import pytest
from helpers import ROOT, TINY, last_state, plays_as, same_tensors, sets, weights_of

from euchre_env import AgentError, Game, advise, evaluate
from euchre_env._util.checkpoints import checkpoints_of
from euchre_env.toolkit import load_model, state
from euchre_training import load_run, train
from euchre_training.methods.dmc import DeepMonteCarlo

pytestmark = pytest.mark.slow
release = pytest.mark.release
SMALL, REMEMBERING = ROOT / "tests/stored/run-1", ROOT / "tests/stored/memory-2.onnx"


@pytest.mark.parametrize(
    ("pair", "model_format"),
    [
        (f"{SMALL}+champion-1", "1"),
        (f"rules+{SMALL}", "3"),
        (f"{SMALL}+champion", "4"),  # their encodings differ
        (f"{SMALL}+{REMEMBERING}", "4"),
        (f"{REMEMBERING}+{SMALL}", "4"),
    ],
    ids=["one graph", "rules", "two encodings", "memory in play", "memory in calling"],
)
def test_an_exported_pair_plays_as_the_pair_does(euchre, pair, model_format):
    assert euchre("export", pair, "pair.onnx")[0] == 0
    assert load_model("pair.onnx").metadata["model_format"] == model_format
    assert plays_as("pair.onnx", pair)
    assert not any(plays_as("pair.onnx", half) for half in pair.split("+"))


def test_a_half_can_be_taken_from_an_exported_pair(euchre):
    euchre("export", f"champion+{SMALL}", "first.onnx")
    euchre("export", "champion-1+first.onnx", "second.onnx")
    assert plays_as("second.onnx", f"champion-1+{SMALL}")


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        ("rules+random", "neither rules nor random is a model"),
        ("champion+", "each side"),
        ("champion+py:bot.py:Bot", "is a program"),
        (f"champion+{SMALL}:temperature=1", "options"),
    ],
)
def test_a_pair_that_no_file_can_hold_is_refused(refused, tmp_path, pair, cause):
    assert cause in refused("export", pair, "pair.onnx")
    assert not (tmp_path / "pair.onnx").exists()


def test_an_export_never_replaces_one_of_its_halves(euchre, refused, tmp_path):
    euchre("export", SMALL, "half.onnx")
    before = (tmp_path / "half.onnx").read_bytes()
    refused("export", "half.onnx+rules", "half.onnx", "--overwrite")
    assert (tmp_path / "half.onnx").read_bytes() == before


def test_advice_takes_its_bids_from_one_half_and_plays_them_out_with_the_other():
    view = Game(seed=1).view()

    def advice(model, figure="points"):
        options = advise(view, model=model, deals=64)["actions"]
        return {option["action"]: option[figure] for option in options}

    pair = f"{SMALL}+champion-1"
    assert advice(pair, "probability") == pytest.approx(advice(SMALL, "probability"), abs=1e-5)
    assert advice(f"{SMALL}+{SMALL}") == advice(SMALL) != advice(pair)
    assert set(advice(f"rules+{SMALL}")) == set(view.legal)
    with pytest.raises(AgentError, match="has a memory"):
        advice(f"{SMALL}+{REMEMBERING}")


@release
def test_a_run_starts_from_the_calling_of_one_model_and_the_play_of_another(tiny_run, tmp_path):
    wider = train("quick", tmp_path / "wider", overrides=[*TINY, "updates=1", "play_layers=[24]"])
    pair = f"{tiny_run}+{wider}"
    settings = [*TINY, "updates=2", "learning_rate=0", "checkpoint_seconds=0", f"init={pair}"]
    policy = train("quick", tmp_path / "joined", overrides=settings)
    for part, source in ("calling", tiny_run), ("play", wider):
        for name, weights in weights_of(source, part).items():
            assert weights_of(policy, part)[name] == pytest.approx(weights, abs=1e-6)
    train("quick", tmp_path / "joined", overrides=["updates=3"], resume=True)
    assert load_run(tmp_path / "joined").config["play_layers"] == [24]


@pytest.mark.parametrize("learn", ["calling", pytest.param("play", marks=release)])
@pytest.mark.release
def test_a_learner_beside_a_helper_makes_only_its_own_choices(tmp_path, learn):
    is_bid = []

    class Watched(DeepMonteCarlo):
        def update(self, hands, progress):
            played = hands.play(lambda seen, _: self.values(seen))
            is_bid.extend(played.games.phase < state.DISCARDING)
            return {}

    config = {"updates": 1, "layers": [8], "hands_per_update": 64, "eval_deals": 20}
    policy = train(config | {"learn": learn, "helper": "rules"}, tmp_path, method=Watched)
    assert set(is_bid) == {learn == "calling"}
    assert plays_as(policy, f"{policy}+rules" if learn == "calling" else f"rules+{policy}")
    with pytest.raises(AgentError, match=f"learnt only {learn}"):
        evaluate(f"{policy}+{policy}", "rules", deals=2)


@release
@pytest.mark.parametrize("learn", ["calling", "play"])
def test_ppo_learns_its_part_beside_rules(tmp_path, learn):
    settings = {"seconds": 0, "updates": 30, "hands_per_update": 512, "eval_deals": 20}
    policy = train("quick", tmp_path, overrides=settings | {"learn": learn, "helper": "rules"})
    untaught = "random+rules" if learn == "calling" else "rules+random"
    floor = evaluate(untaught, "rules", deals=2000).mean
    assert evaluate(policy, "rules", deals=2000).mean > floor / 2


@release
def test_a_run_beside_a_model_holds_it_and_resumes_exactly(euchre, tmp_path):
    settings = "updates=3", "checkpoint_seconds=0", "learn=calling", f"helper={SMALL}"
    pool = 'opponents=["self", "past"]'
    assert euchre("train", "quick", "--out", "run", *sets(*settings, pool))[0] == 0
    run = tmp_path / "run"
    assert plays_as(run, f"{run}+{SMALL}")
    whole = last_state(run)
    checkpoints_of(run)[-1].rename(tmp_path / "set aside")
    train("quick", run, resume=True)
    assert same_tensors(last_state(run), whole)


@release
def test_two_parts_that_were_learnt_apart_are_joined_and_go_on(euchre):
    for part in "calling", "play":
        settings = sets("updates=2", f"learn={part}", "helper=rules")
        assert euchre("train", "quick", "--out", part, *settings)[0] == 0
    assert euchre("export", "calling+play", "both.onnx")[0] == 0
    assert plays_as("both.onnx", "calling+play")
    assert euchre("train", "quick", "--out", "on", *sets("updates=1", "init=both.onnx"))[0] == 0
    polish = sets("updates=1", "init=play", "helper=rules")
    assert euchre("train", "polish", "--out", "polished", *polish)[0] == 0
    assert plays_as("polished", "rules+polished")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        (["helper=rules"], 'set learn = "calling"'),
        (["learn=play"], 'needs a "helper"'),
        (["learn=play", "helper=rulez"], "rulez"),
        ([f"init={SMALL}+rules"], "no network to start the play from"),
        (["init=champion-1+champion"], "encoding"),
    ],
)
def test_a_run_with_a_part_missing_is_refused(refused, tmp_path, settings, cause):
    assert cause in refused("train", "quick", "--out", "run", *sets("updates=1", *settings))
    assert not (tmp_path / "run").exists()
