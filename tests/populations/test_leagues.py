"""A method changes the run's pools, learns how it does with each member, and resumes exactly."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, bot, last_state, same_tensors
from learners import learner_for
from own_methods import Reinforce

from euchre_env import ConfigError, evaluate, exploitability
from euchre_env._util.checkpoints import checkpoints_of
from euchre_env._util.user_code import name_of
from euchre_env.toolkit import CALLER
from euchre_training import load_run, train
from euchre_training.run.folder import load_config

pytestmark = pytest.mark.slow
STORED = ROOT / "tests/stored"
BRIEF = {"hands_per_update": 32, "layers": [4], "eval_deals": 2, "eval_every": 96}
LEAGUE = BRIEF | {"updates": 6, "snapshot_every": 1, "most_snapshots": 2}


def learner_of(name, **settings):
    config = load_config(name, {"layers": [4], "hands_per_update": 200} | settings)
    return learner_for(config)


def one_update(learner):
    """Its hands, once they are played, and its metrics."""
    update, kept = learner.method.update, []
    learner.method.update = lambda hands, _: kept.append(hands) or update(hands, 0)
    metrics = learner.update(0)
    del learner.method.update
    return kept[0], metrics


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("plain-ppo", {"partners": ["self", "random"]}),
        ("plain-ppo", {"rules": "tiny"}),
        ("recurrent", {"partners": ["self", "random"], "players_per_seat": 9}),
    ],
)
def test_the_results_with_each_member_are_those_of_its_hands(name, settings):
    learner = learner_of(name, opponents={"self": 1, "rules": 2, "random": 1}, **settings)
    hands, metrics = one_update(learner)
    points = (hands.in_games.finished if hands.in_games else hands.games).points
    names = np.array([*(agent.name for agent in hands.others), "self"])[hands.seating]
    seats = {"opponents": [1]} if "rules" in settings else {"partners": [0], "opponents": [1, 3]}
    for role, places in seats.items():
        for label, member in getattr(hands, role).items():
            share = (names[:, places] == label).mean(1)
            assert metrics[f"{role}/{label}/share"] == pytest.approx(share.mean())
            mean = np.average(points, weights=share)
            assert metrics[f"{role}/{label}/points_per_hand"] == pytest.approx(mean)
            assert member.wins == share @ (points > 0) + share @ (points == 0) / 2
    assert any(key.startswith("partners/") for key in metrics) == ("partners" in seats)


def test_the_results_follow_the_hands_into_the_shards_of_ppo():
    config = load_config("quick", ["opponents=[random,rules]", "hands_per_update=1024"])
    metrics = learner_for(config).update(0)
    assert (
        metrics["opponents/random/points_per_hand"]
        > metrics["opponents/rules/points_per_hand"] + 0.4
    )


def test_a_change_holds_from_the_next_update_and_a_snapshot_stays_frozen():
    learner = learner_of("plain-ppo", learn="play", helper="rules")
    hands, _ = one_update(learner)
    hands.opponents.add(learner.method.policy(), "first", weight=3)
    hands.partners.add("pool:rules,random")
    del hands.partners["self"]
    hands.partners["random"].weight = 0
    frozen = hands.opponents["first"].agent.traits.models[0].digest()
    hands, metrics = one_update(learner)
    assert metrics["opponents/first/share"] == pytest.approx(0.75, abs=0.1)
    assert metrics["partners/rules/share"] == 1
    assert hands.help.helped == [CALLER, hands.others.index(hands.opponents["first"].agent)]
    hands.opponents.add(learner.method.policy(), "second")
    digests = [hands.opponents[n].agent.traits.models[0].digest() for n in ("first", "second")]
    assert digests[0] == frozen != digests[1]


def test_a_slip_with_a_pool_is_named():
    learner = learner_of("plain-ppo", rules="tiny")
    hands, _ = one_update(learner)
    for pool, player, cause in [
        (hands.partners, "rules", "no partners"),
        (hands.opponents, learner.method.policy(), "a module and a name"),
        (hands.opponents, "strangers-test", "test stranger"),
    ]:
        with pytest.raises(ConfigError, match=cause):
            pool.add(player)
    with pytest.raises(ConfigError, match=r"must be a Member.*\.weight"):
        hands.opponents["self"] = 2.0
    hands.opponents["self"].weight = np.nan
    with pytest.raises(ConfigError, match="opponents"):
        learner.update(0)


def test_the_league_meets_most_the_members_that_it_beats_least():
    learner = learner_of("league", opponents=["random", "rules"], self_play=0.2, hardness=3)
    hands, _ = one_update(learner)
    league = hands.opponents
    easy, hard = (1 - (league[n].wins + 10) / (league[n].hands + 20) for n in ("random", "rules"))
    learner.update(0)  # in which the method reads those results
    assert league["rules"].weight / league["random"].weight == pytest.approx((hard / easy) ** 3)
    assert hard > easy
    assert league["self"].weight == pytest.approx(0.2 * sum(m.weight for m in league.values()))


@pytest.mark.parametrize("rules", ["standard", pytest.param("tiny", marks=pytest.mark.release)])
def test_a_league_resumes_bit_for_bit(rules, tmp_path):
    settings = LEAGUE | {"rules": rules, "opponents": ["self", "rules"]}
    train("league", tmp_path, overrides=settings)
    whole, last = last_state(tmp_path), load_run(tmp_path).metrics[-1]
    assert len(json.loads(whole["pools/opponents"].tobytes())) == 4
    assert last["opponents/update-3/share"] > 0
    checkpoints_of(tmp_path)[-1].rename(tmp_path / "set aside")
    train("league", tmp_path, overrides=settings, resume=True)
    assert same_tensors(last_state(tmp_path), whole)


@pytest.mark.release
def test_a_stored_league_resumes_with_its_members(tmp_path):
    run = shutil.copytree(STORED / "run-5", tmp_path / "run")
    train("league", run, overrides={"updates": 3}, resume=True)
    shares = {key: x for key, x in load_run(run).metrics[-1].items() if key.endswith("/share")}
    assert list(shares) == [f"opponents/{name}/share" for name in ("self", "rules", "update-2")]
    assert all(shares.values())


@pytest.mark.release
def test_no_private_path_or_command_names_a_member_and_a_changed_one_is_noticed(tmp_path):
    private = tmp_path / "hunter2" / "pool"
    for name in "a", "b", "late":
        shutil.copytree(STORED / "run-1", private / name)
    late = (private / "late").rename(private.parent / "a")
    command = bot(private.parent, "answer(request['legal'][0])") + " --key hunter2"

    class Recruiter(Reinforce):
        def update(self, hands, progress):
            metrics = super().update(hands, progress)
            if len(hands.opponents) == 2:
                hands.opponents["b"].weight = 2  # which the rehearsal must have too
                hands.opponents.add(late)
                hands.partners.add(command)
            return metrics

    config = {"updates": 3, "hands_per_update": 32, "eval_deals": 2, "checkpoint_seconds": 0}
    config |= {"opponents": str(private), "method": name_of(Recruiter)}
    train(config, run := tmp_path / "run")
    columns = {key for key in load_run(run).metrics[-1] if key.endswith("/share")}
    assert {f"opponents/{name}/share" for name in ("a", "b", "a #2")} < columns
    assert any("(outside bot)" in key for key in columns)
    assert not [path for path in run.rglob("*.*") if b"hunter2" in path.read_bytes()]

    whole = last_state(run)
    checkpoints_of(run)[-1].rename(tmp_path / "set aside")
    train(config, run, resume=True)
    assert same_tensors(last_state(run), whole)
    shutil.copy(STORED / "run-3/policy.onnx", late)
    with pytest.raises(ConfigError, match="a #2 has changed since it joined the opponents"):
        train(config | {"updates": 4}, run, resume=True)


def test_a_run_may_not_join_its_own_pool(tmp_path):
    shutil.copytree(STORED / "run-1", tmp_path / "first")
    with pytest.raises(ConfigError, match="would become a member"):
        train("league", tmp_path / "second", overrides={"opponents": f"pool:rules,{tmp_path}"})


@pytest.mark.release
def test_a_league_on_two_ranks_counts_the_hands_of_both_and_resumes_bit_for_bit(tmp_path):
    (tmp_path / "twice.py").write_text(
        "import os, pathlib\n"
        "from euchre_training import train\n"
        f"train('league', 'run', overrides={LEAGUE | {'eval_every': 192}})\n"
        "if os.environ['RANK'] == '0':\n"
        "    os.makedirs('whole/checkpoints')\n"
        "    os.rename('run/checkpoints/0000006', 'whole/checkpoints/0000006')\n"
        "train('league', 'run', resume=True)\n"
    )
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    torchrun += ["--local-addr", "127.0.0.1", "--nproc-per-node", "2"]
    subprocess.run([*torchrun, "twice.py"], cwd=tmp_path, check=True, timeout=600)
    assert same_tensors(state := last_state(tmp_path / "run"), last_state(tmp_path / "whole"))
    hands = [member[3] for member in json.loads(state["pools/partners"].tobytes())]
    assert hands == [2 * BRIEF["hands_per_update"]]


@pytest.mark.release
@pytest.mark.parametrize("name", ["league", "expert-iteration"])
def test_a_copy_of_the_method_on_the_public_names_alone_learns_tiny(name, tmp_path):
    source = (ROOT / f"training/methods/{name.replace('-', '_')}.py").read_text()
    (tmp_path / "mine.py").write_text(re.sub(r"(?m)^from \.\S+", "from euchre_training", source))
    method = f"py:{tmp_path / 'mine.py'}:{name.title().replace('-', '')}"
    settings = {"rules": "tiny", "hands": 20_000, "eval_deals": 2, "method": method}
    assert exploitability(train(name, tmp_path / "run", overrides=settings), "tiny") < 0.2


@pytest.mark.release
def test_the_manuals_populations_and_search_train(tmp_path):
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/training.md").read_text("utf-8"), re.DOTALL
    )
    names = {"train": train, "load_run": load_run}
    exec(
        "\n".join(block for block in blocks if re.search("(?m)^(class|def co_play)", block)), names
    )
    brief = {"updates": 3, "hands_per_update": 32, "eval_deals": 2, "eval_every": 32}

    def members(policy):
        return [key for key in load_run(policy.parent).metrics[-1] if key.endswith("/share")]

    assert len(members(names["co_play"]("dmc", tmp_path / "co-play", seeds=2, **brief))) == 6
    fictitious = train(brief, tmp_path / "fictitious", method=names["Fictitious"])
    assert members(fictitious) == ["opponents/update-1/share"]
    policy = train(
        brief | {"updates": 200, "eval_every": 0}, tmp_path / "all", method=names["AllActions"]
    )
    assert evaluate(policy, "random", deals=500).mean > 0.5
