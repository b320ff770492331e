"""Every method and config trains with two players, when only its rules are changed."""

import json
from itertools import cycle

import numpy as np
import pytest
import torch
from helpers import ROOT, last_state, same_tensors, sets
from learners import learner_for

from euchre_env import ConfigError, Rules, evaluate
from euchre_env._util.checkpoints import checkpoints_of
from euchre_env.toolkit import CALLER, load_model
from euchre_training import load_run, play_games, train
from euchre_training.run.folder import load_config

pytestmark = pytest.mark.slow
CONFIGS = sorted(path.stem for path in (ROOT / "configs").glob("*.toml"))
PRESETS = "tiny", "small", "two-handed"
# A checkpoint after each update, though one of whole games may have fewer hands than were asked for.
BRIEF = {"updates": 2, "hands_per_update": 32, "eval_every": 1, "eval_deals": 2}


def learner_of(name, *overrides):
    config = load_config(name, ["hands_per_update=256", "rules=tiny", *overrides])
    return learner_for(config)


def uniform(observations, masks):
    return torch.zeros(masks.shape)


def test_two_players_play_for_points_unless_the_config_says_otherwise():
    assert load_config("mmd").reward == "win-chance"
    assert load_config("mmd", ["rules=small"]).reward == "points"
    assert load_config("mmd", ["rules=small", "reward=win-chance"]).reward == "win-chance"


def test_a_config_for_four_loses_the_players_who_need_four_and_says_so(capsys):
    config = load_config("among-strangers", ["rules=tiny"])
    assert (config.partners, config.opponents) == ({"self": 1}, {"self": 0.3})
    assert config.eval_opponent == "rules"
    assert 'eval_opponent = "rules"' in capsys.readouterr().err
    assert load_config("champion", ["rules=tiny"]).opponents == {"self": 0.85, "rules": 0.15}


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("partners=rules", '"partners" has no meaning with two players'),
        ("opponents=strangers", "strangers plays only with four"),
        ("eval_opponent=champion-1", "champion-1 plays only with four"),
        ("rules=[tiny,any]", "mixes games of two players and of four"),
        ("encoding=1", "encoding 1 cannot serve two players"),
        ("init=champion-1", "which champion-1 does not read"),
    ],
)
def test_what_two_players_cannot_use_is_refused_by_name(refused, tmp_path, setting, cause):
    assert cause in refused("train", "ppo", "--out", "run", *sets("rules=tiny", setting))
    assert not (tmp_path / "run").exists()


def test_the_encoding_of_two_players_is_refused_for_four():
    with pytest.raises(ConfigError, match="encoding 3 is for two players"):
        learner_of("dmc", "rules=standard", "encoding=3")


def test_the_learner_holds_one_seat_against_a_pool_and_both_against_itself():
    learner = learner_of("mmd", "opponents=[self,past,random]")
    hands = learner.play.deal(np.random.default_rng(0))
    played = hands.play(uniform)
    assert set(played.hands[played.games.to_act == 1]) <= set(
        np.flatnonzero(hands.seating[:, 1] == CALLER)
    )
    assert set(played.games.to_act) == set(hands.games.dealer) == {0, 1}
    assert len(set(hands.seating[:, 1])) == 3
    points = hands.games.points[played.hands]
    assert played.returns.tolist() == np.where(played.games.to_act, -points, points).tolist()


def test_the_bids_of_two_players_are_counted_in_rounds_of_two_turns():
    learner = learner_of("mmd", "hands_per_update=4096")
    hands = learner.play.deal(np.random.default_rng(0))
    hands.play(uniform)
    bids = learner.play.record(hands, learner.method.policy(), 1)
    assert bids["bids/round_one_call"] == pytest.approx(0.75, abs=0.03)
    assert bids["bids/round_two_call"] == pytest.approx(0.25, abs=0.03)
    assert not any("alone" in name for name in bids)


def test_whole_games_have_two_seats():
    learner = learner_of("recurrent")
    hands = learner.play.deal(np.random.default_rng(0))
    events = play_games(hands, learner.method.network.step, torch.zeros(64))
    finished = hands.in_games.finished
    assert len(events.sequences) == 2 * (finished.score.max(1) >= 10).sum()
    assert len(events.observations) - len(events.decisions) == 2 * len(finished)


def test_nfsp_explores_less_and_less_whatever_its_budget():
    method = learner_of("nfsp").method
    method.updates = 99
    assert method.epsilon(progress=0.01) == pytest.approx(method.config.exploration / 10)
    assert learner_of("nfsp", "rules=standard").method.epsilon(progress=0.5) == pytest.approx(0.05)


@pytest.mark.parametrize(("rules", "has_pull"), [("tiny", False), ("standard", True)])
def test_the_magnet_of_mmd_lets_go_by_the_end_of_a_two_handed_run(rules, has_pull):
    log_policy = torch.tensor([[0.7, 0.3]]).log()
    penalty, _ = learner_of("mmd", f"rules={rules}").method.penalty(log_policy, log_policy, 1)
    assert bool(penalty) == has_pull


@pytest.mark.release
def test_a_run_on_tiny_logs_the_exploitability_that_the_benchmark_finds(euchre, tmp_path):
    settings = [f"--set={key}={x}" for key, x in (BRIEF | {"rules": "tiny", "layers": 8}).items()]
    status, printed, complaint = euchre("train", "mmd", "--out", "run", *settings)
    assert status == 0, complaint
    first, last = (row["eval/exploitability"] for row in load_run(tmp_path / "run").metrics)
    report = json.loads(euchre("benchmark", "run", "--json")[1])
    assert (
        first != last == pytest.approx(report["tracks"]["exploitability"]["points_per_hand"], 1e-4)
    )
    assert f"Exploitability: {last:.4f}" in printed
    assert report["row"] == f"| `run` | 1 | `tiny` | {last:+.4f} |"


@pytest.mark.release
def test_exploitability_can_be_left_to_the_last_evaluation(tmp_path):
    train("dmc", tmp_path, overrides=BRIEF | {"rules": "tiny", "eval_exploitability": "last"})
    assert ["eval/exploitability" in row for row in load_run(tmp_path).metrics] == [False, True]


@pytest.mark.release
@pytest.mark.parametrize(
    ("name", "rules", "cause"),
    [("dmc", "two-handed", "not two-handed"), ("recurrent", "small", "without a memory")],
)
def test_exploitability_that_cannot_be_logged_is_refused_at_once(name, rules, cause, tmp_path):
    with pytest.raises(ConfigError, match=cause):
        train(name, tmp_path / "run", overrides={"rules": rules, "eval_exploitability": "last"})
    assert not (tmp_path / "run").exists()


@pytest.mark.release
@pytest.mark.parametrize(("name", "most"), [("ppo", 0.01), ("mmd", 0.04), ("nfsp", 0.2)])
def test_a_method_comes_near_the_equilibrium_of_tiny(name, most, tmp_path):
    train(name, tmp_path, overrides={"rules": "tiny", "hands": 60_000, "eval_deals": 2})
    assert load_run(tmp_path).evaluation()["eval/exploitability"] < most


@pytest.mark.release
@pytest.mark.parametrize(("name", "rules"), list(zip(CONFIGS, cycle(PRESETS))))
def test_a_config_trains_resumes_and_plays_with_two_players(name, rules, tmp_path):
    policy = train(name, tmp_path, overrides=BRIEF | {"rules": rules, "positions": ""})
    whole = last_state(tmp_path)
    checkpoints_of(tmp_path)[-1].rename(tmp_path / "set aside")
    train(name, tmp_path, resume=True)
    if load_run(tmp_path).config["method"] != "playouts":  # whose replay is not saved
        assert same_tensors(last_state(tmp_path), whole)
    assert load_model(policy).encoding.version == 3
    assert evaluate(policy, "random", deals=2).rules == Rules.preset(rules)
