"""A checkpoint keeps a method's state whole, or the method is refused before it trains."""

import copy
import enum
import json
import random
import shutil
import threading
from collections import defaultdict, deque, namedtuple
from dataclasses import dataclass

import numpy as np
import pytest
import safetensors.torch
import torch
from helpers import ROOT
from learners import learner_for
from own_methods import Reinforce
from torch import nn

from euchre_env import ConfigError
from euchre_env._util.user_code import name_of
from euchre_training import load_run, train
from euchre_training.run.checkpoint import packed
from euchre_training.run.folder import validated

pytestmark = pytest.mark.slow
Step = namedtuple("Transition", "seen reward")  # under another name than its own
Stage = enum.Enum("Stage", "EARLY LATE")


@dataclass(slots=True)
class Tally:
    total: float = 0
    owner: object = None


def method_with(start, step):
    """`step` changes the state, and gives a number that depends on all of it."""

    class Keeper(Reinforce):
        def __init__(self, setup):
            super().__init__(setup)
            vars(self).update(start(self))

        def update(self, hands, progress):
            return super().update(hands, progress) | {"sign": step(self)}

    return Keeper


def learner_of(method):
    config = validated({"updates": 9, "hands_per_update": 16, "method": name_of(method)}, "a test")
    return learner_for(config)


def replay(self):
    self._steps.append(Step(np.random.default_rng(len(self._steps)).random(2), torch.rand(())))
    return sum(step.seen.sum() + step.reward for step in self._steps)


def league(self):
    self.pool.append(copy.deepcopy(self.net))
    self.rival = self.pool[0]
    self.rival.bias.data += 1
    return sum(member.bias.sum() for member in self.pool).item()


def new_response(self):
    self.earlier.append(self.net)
    self.net = copy.deepcopy(self.net)
    self.optimizer = torch.optim.Adam(self.net.parameters(), 0.1)
    return sum(member.bias.sum() for member in self.earlier).item()


def odds_and_ends(self):
    self.word += "a"
    self.seen.add(len(self.word))
    self.by_stage[self.stage].append(np.uint8(3))
    self.stage, self.tally = Stage.LATE, Tally(self.tally.total + 1, self)
    late = self.by_stage[Stage.LATE]
    return sum(self.seen) + len(late) + self.tally.owner.tally.total + sum(x.nbytes for x in late)


def draws(self):
    return self.a.random() + self.b.random() + self.c.rand() + torch.rand((), generator=self.d)


def cycle(self):
    self.schedule.step()
    self.net.temperature *= 0.5
    return self.net.temperature


def start_cycle(self):
    self.net.temperature = 1.0
    return {"schedule": torch.optim.lr_scheduler.OneCycleLR(self.optimizer, 0.1, total_steps=9)}


def start_weight(self):
    weight = torch.ones(2, requires_grad=True)
    return {"weight": weight, "tuner": torch.optim.Adam([weight], 0.1)}


def tune_weight(self):
    self.weight.square().sum().backward()
    self.descend(self.tuner)
    return self.weight.sum().item()


def start_views(self):
    table, block = np.zeros((2, 3)), torch.zeros(4)
    return {"table": table, "row": table[1], "block": block, "half": block[2:]}


def through_views(self):
    self.row += 1
    self.half += 1
    return self.table.sum() + self.block.sum()


def call_lazy(self):
    return self.lazy(torch.rand(3)).sum().item()


def slow_steps(self):
    (self.scale * self.spare(torch.rand(3))).sum().backward()
    return (self.scale.grad + self.spare.weight.grad.sum()).item()


@pytest.mark.parametrize(
    ("start", "step"),
    [
        (lambda _: {"_steps": deque(maxlen=3)}, replay),
        (lambda self: {"pool": [], "rival": self.net}, league),
        (lambda _: {"pool": nn.ModuleList()}, league),
        (lambda _: {"pool": deque(maxlen=3)}, league),
        (lambda _: {"earlier": []}, new_response),
        (
            lambda _: (
                {"word": "", "seen": set(), "by_stage": defaultdict(list)}
                | {"stage": Stage.EARLY, "tally": Tally()}
            ),
            odds_and_ends,
        ),
        (
            lambda _: (
                {"a": np.random.default_rng(0), "b": random.Random(0)}
                | {"c": np.random.RandomState(0), "d": torch.Generator()}
            ),
            draws,
        ),
        (start_cycle, cycle),
        (start_weight, tune_weight),
        (start_views, through_views),
        (lambda _: {"lazy": nn.LazyLinear(2)}, call_lazy),
        (
            lambda _: {"scale": torch.ones((), requires_grad=True), "spare": nn.LazyLinear(2)},
            slow_steps,
        ),
    ],
)
def test_a_new_instance_goes_on_as_the_saved_one_does(start, step):
    whole, resumed = (learner_of(method_with(start, step)) for _ in range(2))
    for _ in range(2):
        whole.update(0)
    resumed.restore(safetensors.torch.load(packed(whole.tensors())), 2)
    assert [resumed.update(0) for _ in range(3)] == [whole.update(0) for _ in range(3)]
    assert packed(resumed.tensors()) == packed(whole.tensors())


def test_the_decisions_of_earlier_updates_are_kept():
    class Replayer(Reinforce):
        def update(self, hands, progress):
            self.played = hands.play(lambda seen, _: self.net(seen))

    whole, resumed = learner_of(Replayer), learner_of(Replayer)
    whole.update(0)
    resumed.restore(safetensors.torch.load(packed(whole.tensors())), 1)
    assert torch.equal(resumed.method.played.masks, whole.method.played.masks)
    assert np.array_equal(resumed.method.played.following(), whole.method.played.following())


@pytest.mark.parametrize(
    "make",
    [
        lambda _: threading.Lock(),
        lambda _: iter([1, 2]),
        lambda _: b"bytes",
        lambda _: ROOT,
        lambda _: (ring := []).append(ring) or ring,
        lambda _: [lambda: 1],
        lambda _: [nn.Linear(3, 5)],
        lambda self: torch.optim.SGD(self.net.parameters()),
    ],
)
def test_what_could_not_be_restored_is_refused_before_training(tmp_path, make):
    method = method_with(lambda _: {}, lambda self: setattr(self, "odd", make(self)) or 0)
    with pytest.raises(ConfigError, match=r'cannot keep "odd" .* scratch = \["odd"\]'):
        train({"updates": 1}, tmp_path / "run", method=method)
    assert not (tmp_path / "run").exists()
    method.scratch = ["odd"]
    (learner := learner_of(method)).update(0)
    learner_of(method).restore(learner.tensors(), 1)


@pytest.mark.parametrize("stored", ["run-3", "run-4"])
def test_a_stored_checkpoint_resumes_with_all_that_it_held(tmp_path, monkeypatch, stored):
    monkeypatch.chdir(ROOT / "tests")
    shutil.copytree(ROOT / "tests/stored" / stored, run := tmp_path / "run")
    config = json.loads((run / "source.json").read_text())["settings"]
    train(config | {"updates": 3}, run, resume=True)
    last = load_run(run).metrics[-1]
    assert (last["count"], last["recent"], last["rate"]) == (3, 2, 0.01 / 8)
